"""Tables as text, with a separator between the cells."""

import csv
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple, Self

from rangescope.errors import InputError
from rangescope.tables.headings import Header
from rangescope.tables.rows import BATCH_ROWS, FIRST_ROWS, Batch, Row, Table
from rangescope.tables.text_files import TextFile

IsHeader = Callable[[Header], bool]

_SEPARATORS = "\t,;|"
_HEADER_SEARCH_LINES = 30
_LONGEST_HEADER = 100_000
_SCANNED_AT_ONCE = 1 << 16  # characters
# eBird and GBIF put tabs between cells and never quote them, so their text holds stray quotation marks.
_NEVER_QUOTED = ("gbifid", "samplingeventidentifier")


class Dialect(NamedTuple):
    separator: str
    quote: str  # empty if cells are never quoted
    title_lines: int  # above the header, or above the first row if there is no header
    header_lines: int


class Block(NamedTuple):
    """Some rows in order, each with its text as it is in the file."""

    lines: Sequence[int]  # that each row starts on
    texts: list[str]
    rows: list[list[str]]

    def part(self, rows: slice) -> "Block":
        return Block(self.lines[rows], self.texts[rows], self.rows[rows])

    def followed_by(self, later: "Block") -> "Block":
        return Block([*self.lines, *later.lines], self.texts + later.texts, self.rows + later.rows)


class _LineFeed:
    """Gives a CSV reader the first line of a row, and any more that it asks for. Most rows need no such reader."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._first: str | None = None
        self._taken: list[str] = []

    def start_row(self, line: str) -> list[str]:
        """Gives the list in which the row's lines will gather."""
        self._first = line.removeprefix("\ufeff")
        self._taken = [line]
        return self._taken

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._first
        self._first = None
        if line is None:
            line = next(self._lines)
            self._taken.append(line)
        return line


class TextTable(Table):
    def __init__(self, file: TextFile, dialect: Dialect, headings: list[str]) -> None:
        super().__init__(file.name, Header(headings))
        self.file = file
        self.dialect = dialect
        first_rows = self._first_rows()
        # Some programs end every row with a separator, but not the header.
        self._has_closing_separator = len(first_rows) > 1 and all(row[len(headings) :] == [""] for row in first_rows)
        self.header = Header(headings, first_rows)

    @classmethod
    def find(cls, file: TextFile, is_header: IsHeader) -> Self | None:
        """The table under the first line that `is_header` accepts, with any separator. A title may stand above."""
        lines = first_lines(file)
        for number in range(len(lines)):
            readings = [_as_header(lines, number, separator) for separator in _SEPARATORS]
            accepted = [(header, dialect) for header, dialect in readings if is_header(header)]
            if accepted:
                header, dialect = max(accepted, key=lambda reading: len(reading[0]))
                return cls(file, dialect, header.headings)
        return None

    @property
    def most_cells(self) -> int:
        """That a sound row can have. Any beyond the header's is blank."""
        return len(self.header) + 1 if self._has_closing_separator else len(self.header)

    def is_plain(self) -> bool:
        """Whether each line after the first is a whole row of data, with nothing to unquote, mend or leave out.

        This takes a fifth as long as splitting the lines into cells.
        """
        if (self.dialect.title_lines, self.dialect.header_lines) != (0, 1) or self.least_cells < 2:
            return False
        ends: list[str] = []
        with self.file.open() as file:
            is_from_windows = file.readline().endswith("\r\n")
            while text := file.read(_SCANNED_AT_ONCE) + file.readline():
                if not self._are_plain(text, is_from_windows):
                    return False
                ends = [ends[0] if ends else text.partition("\n")[0], text.rstrip("\r\n").rpartition("\n")[2]]
        return bool(ends) and self._are_data(*(line.rstrip("\r\n").split(self.dialect.separator) for line in ends))

    def _are_plain(self, text: str, is_from_windows: bool) -> bool:
        """For some whole lines."""
        separator = self.dialect.separator
        # A byte-order mark, a byte that the encoding lacks, and the sign of a repeated header.
        marks = "\ufeff", "\ufffd", self.header.headings[self.least_cells - 1]
        if self._has_quotes(text) or any(mark in text for mark in marks):
            return False
        if re.search(f"\n[\\s{re.escape(separator)}]", f"\n{text}"):  # a row that may be blank
            return False
        line_end = "\r\n" if is_from_windows else "\n"
        if not text.endswith(("\r", "\n")):
            text += line_end
        if is_from_windows and text.count("\r\n") != text.count("\n"):
            return False
        # Without their cells, all the lines must be alike.
        bare_line = (separator * (len(self.header) - 1) + line_end).encode()
        bare = text.encode().translate(None, bytes(set(range(256)) - {*bare_line, *b"\r"}))
        return bare == bare_line * (len(bare) // len(bare_line))

    def raw_rows(self) -> Iterator[Row]:
        for batch in self.raw_batches():
            yield from zip(*batch, strict=True)

    def raw_batches(self) -> Iterator[Batch]:
        width = len(self.header)
        for lines, _, rows in self.blocks(self.dialect.title_lines + self.dialect.header_lines):
            if self._has_closing_separator:
                rows = [cells[:width] if cells[width:] == [""] else cells for cells in rows]
            yield Batch(lines, rows)

    def records(self, skipped_lines: int, errors: str = "replace") -> Iterator[tuple[int, str, list[str]]]:
        """After some lines, each row's line number, its text with its line end, and its cells."""
        for block in self.blocks(skipped_lines, errors):
            yield from zip(*block, strict=True)

    def blocks(self, skipped_lines: int, errors: str = "replace") -> Iterator[Block]:
        """The same, many rows at a time."""
        with self.file.open(errors) as file:
            lines = islice(file, skipped_lines, None)
            number = skipped_lines + 1
            while some := list(islice(lines, BATCH_ROWS)):
                if rows := self._as_a_row_each(some):
                    yield Block(range(number, number + len(some)), some, rows)
                    number += len(some)
                else:
                    number = yield from self._row_by_row(iter(some), lines, number)

    def _as_a_row_each(self, lines: list[str]) -> list[list[str]] | None:
        """The cells of some lines, if plainly each is one whole row."""
        text = "".join(lines)
        if "\ufeff" in text:
            return None
        if not self._has_quotes(text):
            separator = self.dialect.separator
            return [line.rstrip("\r\n").split(separator) for line in lines]
        with suppress(csv.Error):
            rows = list(self._reader(lines))
            if len(rows) == len(lines) and all(rows):
                return rows
        return None

    def _row_by_row(self, lines: Iterator[str], later: Iterator[str], number: int) -> Generator[Block, None, int]:
        """The rows that start in `lines`, and may run on into `later` ones. Gives the number of the next line."""
        feed = _LineFeed(chain(lines, later))
        reader = self._reader(feed)
        numbers: list[int] = []
        block = Block(numbers, [], [])
        for line in lines:
            taken = feed.start_row(line)
            try:
                cells = self._cells_of_row(reader, taken, number)
            except InputError:
                yield block  # the rows before the damage are sound
                raise
            numbers.append(number)
            block.texts.append("".join(taken))
            block.rows.append(cells)
            number += len(taken)
        yield block
        return number

    def _cells_of_row(self, reader: Iterator[list[str]], taken: list[str], number: int) -> list[str]:
        """`taken` holds the row's first line, and gains any others as they are read."""
        if not self._has_quotes(taken[0]):
            return taken[0].removeprefix("\ufeff").rstrip("\r\n").split(self.dialect.separator)
        try:
            cells = next(reader)
        except csv.Error as error:
            raise self._bad_quotes(number, f"a quotation mark opens a cell and does not close it ({error})") from None
        if len(taken) > 1 and self._count_rows_among(taken) > 1:
            end = number + len(taken) - 1
            raise self._bad_quotes(number, f"a quoted cell runs on to line {end}, over what look like rows")
        return cells

    def _has_quotes(self, text: str) -> bool:
        return bool(self.dialect.quote) and self.dialect.quote in text

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        quote = self.dialect.quote or '"'
        return csv.reader(lines, delimiter=self.dialect.separator, quotechar=quote, skipinitialspace=True, strict=True)

    def _bad_quotes(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}. Mend its quotation marks.")

    def _count_rows_among(self, lines: Iterable[str]) -> int:
        """Two stray quotation marks make valid CSV, in which one cell swallows the rows between them."""
        count = 0
        for line in lines:
            cells = line.split(self.dialect.separator)
            with_digits = sum(bool(re.search(r"\d", cell)) for cell in cells)
            count += len(cells) >= len(self.header) and with_digits >= 2
        return count

    def _first_rows(self) -> list[list[str]]:
        rows: list[list[str]] = []
        # Damage is reported when the rows are read in earnest.
        with suppress(InputError):
            for _, _, cells in islice(self.records(self.dialect.title_lines + self.dialect.header_lines), FIRST_ROWS):
                if "".join(cells).strip():
                    rows.append(cells)
        return rows


def _as_header(lines: list[str], number: int, separator: str) -> tuple[Header, Dialect]:
    reader = csv.reader(lines[number:], delimiter=separator, skipinitialspace=True)
    try:
        headings = next(reader)
    except csv.Error:
        headings = []
    header_lines = reader.line_num
    first_rows: list[list[str]] = []
    with suppress(csv.Error):
        first_rows += islice(reader, 1)
    header = Header(headings, first_rows)
    is_unquoted = separator == "\t" and header.has(*_NEVER_QUOTED) and '"' not in lines[number]
    return header, Dialect(separator, "" if is_unquoted else '"', number, header_lines)


def first_lines(file: TextFile) -> list[str]:
    """Those among which a header is looked for."""
    with file.open() as text:
        lines = islice(iter(lambda: text.readline(_LONGEST_HEADER), ""), _HEADER_SEARCH_LINES)
        return [line.removeprefix("\ufeff") for line in lines]
