"""Adding a score and a status to each row of BirdNET's results. The table is read twice, and never held whole."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.birdnet.classifier import Match, completed, match_classes
from rangescope.birdnet.recordings import Circumstances, Given, Locator, Place, Setting
from rangescope.birdnet.results import CIRCUMSTANCES, NAMES, NEW_COLUMNS, ResultTable
from rangescope.errors import InputError
from rangescope.exports.job import Estimate, Export, Progress, counted, part_of, some_of
from rangescope.files import AnyPath, atomic_write
from rangescope.layers.catalogue import check_threshold
from rangescope.layers.points import paired_values
from rangescope.models.model import Model
from rangescope.species import Species, parse_label

STATUSES = ("expected", "unlikely", "not in model", "not covered")
_HEADER, _OTHER = -1, -2  # in place of a name's number, for rows that are no detection
_PROGRESS_ROWS = 20_000
_BYTES_A_SECOND, _GROWTH = 2.5e7, 1.2

Cells = tuple[str, ...]


@dataclass
class _Rows:
    """Each row as two numbers: those of its species' cells and of its circumstances, among the distinct ones."""

    width: int
    names: dict[Cells, int] = field(default_factory=dict)
    circumstances: dict[Cells, int] = field(default_factory=dict)
    first_lines: list[int] = field(default_factory=list)  # of each of the circumstances
    name_numbers: "array[int]" = field(default_factory=lambda: array("i"))
    circumstance_numbers: "array[int]" = field(default_factory=lambda: array("i"))
    decimal_mark: str = "."


class AnnotationExport(Export):
    def __init__(
        self, model: Model, results: AnyPath, path: AnyPath, given: Given, threshold: float, overwrite: bool
    ) -> None:
        check_threshold(threshold)
        super().__init__([path], overwrite)
        self._model, self._table, self._threshold = model, ResultTable(Path(results)), threshold
        self._given, self._outcome = given, ""

    @property
    def description(self) -> str:
        return self._outcome or f"{self._table.path.name} with a score and a status in each row"

    def estimate(self) -> Estimate:
        self._settings(self._read(lambda _: None, _PROGRESS_ROWS))  # so that a missing place shows now
        return Estimate(self._table.size * _GROWTH, self._table.size / _BYTES_A_SECOND)

    def write(self, progress: Progress) -> None:
        rows = self._read(part_of(progress, 0, 0.4))
        settings, species = self._settings(rows), [_species(*cells) for cells in rows.names]
        matches = match_classes(self._model.info.species, species)
        names = np.frombuffer(rows.name_numbers, np.intc)
        detections = names >= 0
        circumstances = np.frombuffer(rows.circumstance_numbers, np.intc)
        scores = self._scores(settings, matches, circumstances, names[detections], part_of(progress, 0.4, 0.6))
        whole, has_rows = np.array([(one.whole, bool(one.rows)) for one in matches], bool).reshape(-1, 2).T
        not_covered = has_rows[names[detections]] & np.isnan(scores)
        statuses = np.select([scores >= self._threshold, not_covered, whole[names[detections]]], [0, 3, 1], 2)
        self._copy(rows, self._cells(rows, scores, statuses), part_of(progress, 0.6, 1))

        counts = np.bincount(statuses, minlength=len(STATUSES))
        tally = [f"{count:,} {status}" for count, status in zip(counts, STATUSES, strict=True) if count]
        self._outcome = f"{counted(len(scores), 'detection')} at {self._threshold:g}: {', '.join(tally) or 'none'}"
        self._note_sources(settings, np.bincount(circumstances, minlength=len(settings)))
        if unknown := {str(species[number]) for number in np.unique(names[detections][statuses == 2])}:
            self.notes.append(f"Not in the model: {some_of(sorted(unknown))}.")
        self.notes.append(f"By {self._model.info.card.name}. {self._model.info.card.short_credit}.")

    def _read(self, progress: Progress, limit: int | None = None) -> _Rows:
        table = self._table
        rows, header, read = _Rows(len(table.keys)), None, 0
        name_cells, circumstance_cells = (_getter(table, columns) for columns in (NAMES, CIRCUMSTANCES))
        confidence = table.column("confidence")
        for count, (line, text, cells) in enumerate(table.records()):
            read += len(text)
            if count % _PROGRESS_ROWS == 0:
                progress(read / table.size)
                if count == limit:
                    break
            if len(cells) != len(table.keys):
                rows.width = max(rows.width, len(cells))
                if table.has_header and "".join(cells[len(table.keys) :]).strip():
                    raise InputError(
                        f"{table.path.name}, line {line} has more cells than the header. "
                        "Put quotation marks around any cell that holds the separator."
                    )
                cells += [""] * (len(table.keys) - len(cells))
            cells.append("")  # what a missing column reads
            names = name_cells(cells)
            header = names if table.has_header and not count else header
            if names == header or not "".join(names).strip() or cells[0] == "\\":  # Audacity's line of frequencies
                rows.name_numbers.append(_HEADER if names == header else _OTHER)
                continue
            if confidence is not None and "," in cells[confidence]:
                rows.decimal_mark = ","
            rows.name_numbers.append(rows.names.setdefault(names, len(rows.names)))
            number = rows.circumstances.setdefault(circumstance_cells(cells), len(rows.circumstances))
            rows.circumstance_numbers.append(number)
            if number == len(rows.first_lines):
                rows.first_lines.append(line)
        return rows

    def _settings(self, rows: _Rows) -> list[Setting]:
        distinct = [Circumstances(*(cell.strip() for cell in cells)) for cells in rows.circumstances]
        locator, settings = Locator(self._table.path.name, (one.date for one in distinct), self._given), []
        for circumstances, line in zip(distinct, rows.first_lines, strict=True):
            try:
                settings.append(locator.setting(circumstances))
            except InputError as error:
                raise InputError(f"{self._table.path.name}, line {line}: {error}") from None
        return settings

    def _scores(
        self,
        settings: list[Setting],
        matches: list[Match],
        circumstances: Integers,
        names: Integers,
        progress: Progress,
    ) -> Floats:
        """For each detection, the highest value of its species in its weeks. NaN where the model has none."""
        info, spots = self._model.info, dict[tuple[Place, tuple[int, ...]], int]()
        numbers = np.array([spots.setdefault(one[:2], len(spots)) for one in settings], dtype=np.int64)
        pairs, inverse = np.unique(numbers[circumstances] * len(matches) + names, return_inverse=True)
        spot, name = np.divmod(pairs, max(len(matches), 1))
        # A class that was split has several species, each of which is asked about.
        parts = np.array([len(one.rows) for one in matches], dtype=np.int64)
        owners = np.repeat(np.arange(len(pairs)), parts[name])
        within = np.arange(len(owners)) - np.searchsorted(owners, owners)
        species = np.array([row for one in matches for row in one.rows], dtype=np.int64)
        species = species[(np.cumsum(parts) - parts)[name[owners]] + within]
        lat, lon = np.array([place for place, _ in spots]).reshape(-1, 2).T
        spans = [info.span(weeks) for _, weeks in spots]
        scores = np.full(len(pairs), np.nan, dtype=np.float32)
        np.fmax.at(scores, owners, paired_values(self._model, lat, lon, spans, spot[owners], species, progress))
        return scores[inverse]

    def _cells(self, rows: _Rows, scores: Floats, statuses: Integers) -> Iterator[str]:
        """What each detection gains. A score is rounded down, so that it never seems to reach a threshold it missed."""
        separator, comma = self._table.separator, rows.decimal_mark == "," and self._table.separator != ","
        for start in range(0, len(scores), _PROGRESS_ROWS):
            part = slice(start, start + _PROGRESS_ROWS)
            rounded = np.floor(scores[part].astype(np.float64) * 1e6) / 1e6
            for score, status in zip(rounded.tolist(), statuses[part].tolist(), strict=True):
                text = f"{score:.6f}" if status < 2 else ""
                yield f"{text.replace('.', ',') if comma else text}{separator}{STATUSES[status]}"

    def _copy(self, rows: _Rows, additions: Iterator[str], progress: Progress) -> None:
        table, separator = self._table, self._table.separator
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft, table.open(draft, "w") as out:
            out.write(table.title())
            # Rows that a running recorder has added since the first reading are left for the next run.
            for count, (kind, (_, text, cells)) in enumerate(zip(rows.name_numbers, table.records(), strict=False)):
                if count % _PROGRESS_ROWS == 0:
                    progress(count / len(rows.name_numbers))
                if kind == _OTHER:
                    out.write(text)
                    continue
                body, gained = text.rstrip("\r\n"), separator.join(NEW_COLUMNS) if kind == _HEADER else next(additions)
                out.write(f"{body}{separator * (rows.width - len(cells) + 1)}{gained}{text[len(body) :]}")

    def _note_sources(self, settings: list[Setting], uses: Integers) -> None:
        for subject, position in (("Places", 2), ("Dates", 3)):
            sources = Counter[object]()
            for setting, count in zip(settings, uses.tolist(), strict=True):
                sources[setting[position]] += count
            if sources:
                listed = "; ".join(f"{source} ({counted(count, 'row')})" for source, count in sources.most_common())
                self.notes.append(f"{subject} from {listed}.")


def _getter(table: ResultTable, columns: dict[str, tuple[str, ...]]) -> Callable[[list[str]], Cells]:
    positions = [table.column(*names) for names in columns.values()]
    return itemgetter(*(-1 if position is None else position for position in positions))


def _species(*cells: str) -> Species:
    code, scientific, common, label = (" ".join(_decoded(cell).split()) for cell in cells)
    named = Species(code, scientific, common or scientific) if scientific or common else parse_label(label)
    return completed(named._replace(code=code))


def _decoded(cell: str) -> str:
    """Safe to print, whatever bytes it came from."""
    return cell.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
