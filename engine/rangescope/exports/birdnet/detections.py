"""The first reading of a table of results: which rows are detections, of what, and in which circumstances.

A table may have a hundred million rows but few distinct names and circumstances, so each row is kept as two numbers.
"""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter

from rangescope.birdnet.classifier import completed
from rangescope.birdnet.results import CIRCUMSTANCES, NAMES, ResultTable
from rangescope.exports.base import Progress
from rangescope.species import Species, parse_label

# In place of a name's number, for rows that are no detection.
HEADER_ROW = -1
OTHER_ROW = -2
SILENT_ROW = -3  # BirdNET's row for a recording in which it detected nothing
PROGRESS_ROWS = 20_000
_NO_CALL = "nocall"
_AUDACITY_FREQUENCIES = "\\"  # starts the line that Audacity writes under a label

Cells = tuple[str, ...]


@dataclass
class Detections:
    width: int  # the most cells in any row
    names: dict[Cells, int] = field(default_factory=dict)  # the distinct cells that name a species, numbered
    circumstances: dict[Cells, int] = field(default_factory=dict)  # likewise, the cells of place and time
    first_lines: list[int] = field(default_factory=list)  # where each of the circumstances first occurs
    name_of_row: "array[int]" = field(default_factory=lambda: array("i"))
    circumstances_of_detection: "array[int]" = field(default_factory=lambda: array("i"))
    decimal_mark: str = "."

    def species(self) -> list[Species]:
        """One for each of `names`."""
        return [_species(cells) for cells in self.names]


def read_detections(table: ResultTable, progress: Progress, limit: int | None = None) -> Detections:
    """`limit` stops the reading early, and is a multiple of `PROGRESS_ROWS`."""
    found = Detections(len(table.keys))
    name_cells = _getter(table, NAMES)
    circumstance_cells = _getter(table, CIRCUMSTANCES)
    confidence = table.column("confidence")
    header = None
    characters = 0
    for count, (line, text, cells) in enumerate(table.records()):
        characters += len(text)
        if count % PROGRESS_ROWS == 0:
            progress(characters / table.size)
            if count == limit:
                break
        if len(cells) != len(table.keys):
            found.width = max(found.width, len(cells))
            cells += [""] * (len(table.keys) - len(cells))
        cells.append("")  # what a missing column reads
        names = name_cells(cells)
        if count == 0 and table.has_header:
            header = names
        if names == header:  # joined tables repeat it
            found.name_of_row.append(HEADER_ROW)
            continue
        if not "".join(names).strip() or cells[0] == _AUDACITY_FREQUENCIES:
            found.name_of_row.append(OTHER_ROW)
            continue
        if _NO_CALL in names:
            found.name_of_row.append(SILENT_ROW)
            continue
        if confidence is not None and "," in cells[confidence]:
            found.decimal_mark = ","
        found.name_of_row.append(found.names.setdefault(names, len(found.names)))
        number = found.circumstances.setdefault(circumstance_cells(cells), len(found.circumstances))
        found.circumstances_of_detection.append(number)
        if number == len(found.first_lines):
            found.first_lines.append(line)
    return found


def _getter(table: ResultTable, columns: dict[str, tuple[str, ...]]) -> Callable[[list[str]], Cells]:
    """Picks those columns from a row. For one that the table lacks, it picks the last cell."""
    positions = [table.column(*headings) for headings in columns.values()]
    return itemgetter(*(-1 if position is None else position for position in positions))


def _species(cells: Cells) -> Species:
    code, scientific, common, label = map(_tidied, cells)
    named = Species(code, scientific, common or scientific) if scientific or common else parse_label(label)
    return completed(Species(code, named.scientific_name, named.common_name))


def _tidied(cell: str) -> str:
    """With single spaces, and safe to print whatever bytes it came from."""
    return " ".join(cell.encode("utf-8", "surrogateescape").decode("utf-8", "replace").split())
