"""Adding a score and a status to each row of BirdNET's results. The table is read twice, and never held whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from pathlib import Path

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.birdnet.recordings import Circumstances, Given, Locator, Setting
from rangescope.birdnet.results import NEW_COLUMNS, ResultTable
from rangescope.errors import InputError
from rangescope.exports.base import Estimate, Export, Progress, no_progress, part_of
from rangescope.exports.birdnet.detections import (
    HEADER_ROW,
    OTHER_ROW,
    PROGRESS_ROWS,
    SILENT_ROW,
    Detections,
    read_detections,
)
from rangescope.exports.provenance import model_text
from rangescope.exports.wording import counted, some_of
from rangescope.files import AnyPath, atomic_write
from rangescope.layers.catalogue import threshold_for
from rangescope.layers.points import highest_of_pairs, within_earshot
from rangescope.models.model import Model
from rangescope.species import Match
from rangescope.surveys.whereabouts import check_places, places_notes

_BYTES_A_SECOND = 2.5e7
_GROWTH = 1.2  # the copy's size over the table's


class Status(IntEnum):
    EXPECTED = 0
    UNLIKELY = 1
    NOT_IN_MODEL = 2
    NOT_COVERED = 3


_STATUS_TEXTS = ("expected", "unlikely", "not in model", "not covered")


class AnnotationExport(Export):
    def __init__(
        self, model: Model, results: AnyPath, path: AnyPath, given: Given, threshold: float | None, overwrite: bool
    ) -> None:
        super().__init__([path], overwrite)
        self._model = model
        self._table = ResultTable(Path(results))
        self._threshold = threshold_for(model.info, threshold)
        self._given = given
        self._outcome = ""

    @property
    def description(self) -> str:
        return self._outcome or f"{self._table.path.name} with a score and a status in each row"

    def estimate(self) -> Estimate:
        self._settings(read_detections(self._table, no_progress, PROGRESS_ROWS))  # so that a missing place shows now
        return Estimate(self._table.size * _GROWTH, self._table.size / _BYTES_A_SECOND)

    def write(self, progress: Progress) -> None:
        info = self._model.info
        found = read_detections(self._table, part_of(progress, 0, 0.4))
        settings = self._settings(found)
        species = found.species()
        matches = info.species.matches(species)

        # For each detection, the number of its name, and of its setting.
        names = np.frombuffer(found.name_of_row, np.intc)
        names = names[names >= 0]
        setting_numbers = np.frombuffer(found.circumstances_of_detection, np.intc)

        scores = self._scores(settings, matches, setting_numbers, names, part_of(progress, 0.4, 0.6))
        statuses = self._statuses(scores, matches, names)
        self._copy(found, self._new_cells(scores, statuses, found.decimal_mark), part_of(progress, 0.6, 1))

        self._outcome = f"{counted(len(scores), 'detection')} at {self._threshold:g}: {_tally(statuses)}"
        uses = np.bincount(setting_numbers, minlength=len(settings)).tolist()
        self._note_sources("Places", (setting.place_source for setting in settings), uses)
        self._note_sources("Dates", (setting.time_source for setting in settings), uses)
        if not self._given.sites:  # a table of sites has its own notes
            self.notes += places_notes([("A recorder", *setting.place) for setting in settings])
        if silent := found.name_of_row.count(SILENT_ROW):
            self.notes.append(f"Left blank, since nothing was detected: {counted(silent, 'row')}.")
        self.notes += self._table.notes
        if unknown := {str(species[name]) for name in np.unique(names[statuses == Status.NOT_IN_MODEL])}:
            self.notes.append(f"Not in the model: {some_of(sorted(unknown))}.")
        self.notes.append(f"By {model_text(info)}. {info.card.short_credit}.")

    def _settings(self, found: Detections) -> list[Setting]:
        """The place and weeks of each of the distinct circumstances."""
        distinct = [Circumstances(*(cell.strip() for cell in cells)) for cells in found.circumstances]
        locator = Locator(self._table.path.absolute(), (one.date for one in distinct), self._given)
        settings = []
        for circumstances, line in zip(distinct, found.first_lines, strict=True):
            try:
                settings.append(locator.setting(circumstances))
            except InputError as error:
                raise InputError(f"{self._table.path.name}, line {line}: {error}", options=error.options) from None
        return settings

    def _scores(
        self,
        settings: list[Setting],
        matches: list[Match],
        setting_numbers: Integers,
        names: Integers,
        progress: Progress,
    ) -> Floats:
        """For each detection, the highest value of its species in its weeks. NaN where the model has none."""
        # A visit is a place with its weeks. Many recordings share one.
        visits: dict[tuple[tuple[float, float], tuple[int, ...]], int] = {}
        visit_of_setting = np.array(
            [visits.setdefault((setting.place, setting.weeks), len(visits)) for setting in settings], dtype=np.int64
        )
        lat, lon = np.array([place for place, _ in visits]).reshape(-1, 2).T
        spans = [self._model.info.span(weeks) for _, weeks in visits]

        # Each distinct pair of a visit and a name is scored once.
        keys = visit_of_setting[setting_numbers] * len(matches) + names
        pairs, pair_of_detection = np.unique(keys, return_inverse=True)
        pair_visits, pair_names = np.divmod(pairs, max(len(matches), 1))
        first_species = np.array([match.rows[0] if match.rows else -1 for match in matches], dtype=np.int64)
        check_places(
            self._model,
            lat[pair_visits],
            lon[pair_visits],
            first_species[pair_names],
            self._table.path.name,
            self._threshold,
            each_place=True,
        )

        # A class that was split has several species, and takes the highest of their values.
        asking_pairs, species = _species_of(pair_names, matches)
        heard = within_earshot(lat, lon)
        values = highest_of_pairs(self._model, heard, spans, pair_visits[asking_pairs], species, progress)
        scores = np.full(len(pairs), np.nan, dtype=np.float32)
        np.fmax.at(scores, asking_pairs, values)
        return scores[pair_of_detection]

    def _statuses(self, scores: Floats, matches: list[Match], names: Integers) -> Integers:
        """A class that the model knows only in part may be expected, but is never unlikely."""
        partly_known = np.array([bool(match.rows) for match in matches], dtype=bool)[names]
        wholly_known = np.array([match.whole for match in matches], dtype=bool)[names]
        return np.select(
            [scores >= self._threshold, partly_known & np.isnan(scores), wholly_known],
            [Status.EXPECTED, Status.NOT_COVERED, Status.UNLIKELY],
            Status.NOT_IN_MODEL,
        )

    def _new_cells(self, scores: Floats, statuses: Integers, decimal_mark: str) -> Iterator[str]:
        """What each detection gains. A score is rounded down, so that it never seems to reach a threshold it missed."""
        separator = self._table.separator
        with_comma = decimal_mark == "," and separator != ","
        scored = {Status.EXPECTED.value, Status.UNLIKELY.value}
        for start in range(0, len(scores), PROGRESS_ROWS):
            rows = slice(start, start + PROGRESS_ROWS)
            rounded = np.floor(scores[rows].astype(np.float64) * 1e6) / 1e6
            for score, status in zip(rounded.tolist(), statuses[rows].tolist(), strict=True):
                text = f"{score:.6f}" if status in scored else ""
                if with_comma:
                    text = text.replace(".", ",")
                yield f"{text}{separator}{_STATUS_TEXTS[status]}"

    def _copy(self, found: Detections, new_cells: Iterator[str], progress: Progress) -> None:
        table = self._table
        unscored = {HEADER_ROW: table.separator.join(NEW_COLUMNS), SILENT_ROW: table.separator}
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft, table.open(draft, "w") as out:
            out.write(table.title())
            # Rows that a running recorder has added since the first reading are left for the next run.
            for count, (name, (_, text, cells)) in enumerate(zip(found.name_of_row, table.records(), strict=False)):
                if count % PROGRESS_ROWS == 0:
                    progress(count / len(found.name_of_row))
                if name == OTHER_ROW:
                    out.write(text)
                    continue
                body = text.rstrip("\r\n")
                padding = table.separator * (found.width - len(cells) + 1)
                added = next(new_cells) if name >= 0 else unscored[name]
                out.write(f"{body}{padding}{added}{text[len(body) :]}")

    def _note_sources(self, subject: str, sources: Iterable[str], uses: list[int]) -> None:
        rows = Counter[str]()
        for source, count in zip(sources, uses, strict=True):
            rows[source] += count
        if rows:
            listed = "; ".join(f"{source} ({counted(count, 'row')})" for source, count in rows.most_common())
            self.notes.append(f"{subject} from {listed}.")


def _species_of(names: Integers, matches: list[Match]) -> tuple[Integers, Integers]:
    """Every species of every name, in order: the name's position among `names`, and the species' index."""
    most = max((len(match.rows) for match in matches), default=0)
    table = np.full((len(matches), most), -1, dtype=np.int32)
    for name, match in enumerate(matches):
        table[name, : len(match.rows)] = match.rows
    positions, columns = np.nonzero((table >= 0)[names])
    return positions, table[names[positions], columns].astype(np.int64)


def _tally(statuses: Integers) -> str:
    counts = np.bincount(statuses, minlength=len(Status))
    parts = [f"{count:,} {text}" for count, text in zip(counts, _STATUS_TEXTS, strict=True) if count]
    return ", ".join(parts) or "none"
