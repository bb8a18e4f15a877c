"""What every table offers, and the account that is kept of its rows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rangescope.errors import InputError
from rangescope.tables.headings import Header

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

FIRST_ROWS = 200  # that a header keeps as examples
LINES_NAMED = 3
TOO_MANY_CELLS = "with more cells than the header"
TOO_FEW_CELLS = "With fewer cells than the header, so read as if the last were blank"
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")  # what a spreadsheet's last row may be
_UNIT = re.compile(
    r"(?i)|[-–]|\(\D*\)|\[\D*\]|°[nsew]?|(decimal )?deg(rees?)?(_\w+)?|dd|m|s|utc|[ymd]{2,4}[-/.][-/.ymd]+"
)
_CODE_FENCE = "```"  # closes a table that was copied from Markdown


@dataclass
class Tally:
    """How many rows something is true of, and the lines of the first few."""

    count: int = 0
    lines: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if len(self.lines) < LINES_NAMED:
            self.lines.append(line)

    def note(self, what: str) -> list[str]:
        """A sentence such as "Left out as totals: 1 row (line 9).", or none if there are no rows."""
        if not self.count:
            return []
        rows = "1 row" if self.count == 1 else f"{self.count:,} rows"
        return [f"{what}: {rows}{lines_text(self.lines, self.count)}."]


def lines_text(lines: Sequence[int], count: int) -> str:
    """Such as " (lines 3, 4, 9 and more)", for the first lines of `count` rows. Empty if none is known."""
    if not lines:
        return ""
    listed = ", ".join(map(str, lines))
    return f" ({'line' if count == 1 else 'lines'} {listed}{' and more' if count > len(lines) else ''})"


class Table(ABC):
    """A header and the rows beneath it, from a file of any kind."""

    def __init__(self, name: str, header: Header) -> None:
        self.name = name
        self.header = header
        self.notes: list[str] = []  # on how it was read; complete once its rows have been

    @property
    def least_cells(self) -> int:
        """That a whole row has: up to the last heading that is not blank."""
        return max((column + 1 for column, heading in enumerate(self.header.headings) if heading), default=0)

    @abstractmethod
    def raw_rows(self) -> Iterator[Row]:
        """Every row beneath the header, with the cells that it has."""

    def rows(self) -> Iterator[Row]:
        """The rows of data, each as wide as the header. A row that is wider stops the reading."""
        for line, cells in self.rows_of_any_width():
            if len(cells) > len(self.header):
                raise self.too_many_cells(line)
            yield line, cells

    def rows_of_any_width(self) -> Iterator[Row]:
        """The rows of data, each at least as wide as the header. The caller must deal with any that is wider.

        Blank rows are passed over. A row of units, repeated headers and a closing total are left out, and noted.
        """
        width = len(self.header)
        named_width = self.least_cells
        last_heading = self.header.headings[named_width - 1] if named_width else None
        short = Tally()
        repeated = Tally()
        units = Tally()
        totals = Tally()
        held: Row | None = None  # each row waits for the next, since only the last can be a total
        for line, cells in self.raw_rows():
            if not (cells and cells[0].strip()) and not "".join(cells).strip():
                continue
            if len(cells) == 1 and cells[0].strip() == _CODE_FENCE:
                continue
            is_first = held is None and not units.count
            if is_first and len(cells) >= named_width and all(_UNIT.fullmatch(cell.strip()) for cell in cells):
                units.add(line)
                continue
            if len(cells) < named_width:
                short.add(line)
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            if cells[named_width - 1].strip() == last_heading and Header(cells).keys == self.header.keys:
                repeated.add(line)
                continue
            if held:
                yield held
            held = line, cells
        if held and next(cell for cell in held[1] if cell.strip()).strip(" :").lower() in _SUMMARIES:
            totals.add(held[0])
        elif held:
            yield held
        self.notes += short.note(TOO_FEW_CELLS)
        self.notes += repeated.note("Left out as repeats of the header")
        self.notes += units.note("Left out as units")
        self.notes += totals.note("Left out as a total")

    def too_many_cells(self, line: int) -> InputError:
        return InputError(
            f"{self.name}, line {line} has more cells than the header. "
            "Put quotation marks around any cell that holds the separator, such as a number with a decimal comma."
        )
