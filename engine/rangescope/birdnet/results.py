"""A table of BirdNET's results, read so that every row can be written back byte for byte."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, TextIO

from rangescope.errors import InputError
from rangescope.tables.coordinates import LATITUDE, LONGITUDE, DegreeColumns, place_columns
from rangescope.tables.dates import date_columns, holds_dates
from rangescope.tables.delimited import Dialect, TextTable, first_lines
from rangescope.tables.headings import Header, heading_key
from rangescope.tables.opening import only_table, texts_in
from rangescope.tables.rows import TOO_FEW_CELLS, Tally
from rangescope.tables.text_files import TextFile

MAX_BYTES = 10_000_000_000
NEW_COLUMNS = ("range_score", "range_status")
# What each column may be called, by the Analyzer's tables, Raven, Kaleidoscope, BirdNET-Pi and Chirpity.
NAMES = {
    "code": ("speciescode",),
    "scientific": ("scientificname", "sciname", "latinname"),
    "common": ("commonname", "comname", "top1match"),
    "label": ("speciesname", "label", "species"),
}
# The columns of place and date are found by the rules for every table, and then go by the first of these keys.
CIRCUMSTANCES = {
    "lat": ("lat",),
    "lat_hemisphere": ("lathemisphere",),
    "lon": ("lon",),
    "lon_hemisphere": ("lonhemisphere",),
    "date": ("date",),
    "week": ("week",),
    "site": ("site", "siteid", "sitename", "station", "recorder", "recorderid"),
    "root": ("indir",),
    "folder": ("folder",),
    "file": ("file", "filepath", "beginpath", "beginfile", "infile", "filename", "input"),
}
_USUAL_DATES = ("date", "datetime", "timestamp", "detectionstart", "detectiondate", "recordingdate", "begindate")
_NUMBER = r'[\s"]*\d+(?:[.,]\d*)?[\s"]*'
# Tables without a header, known by a row.
_HEADLESS = {
    rf"{_NUMBER}([\t;,]){_NUMBER}\1\W*[^\W\d]": ("start", "end", "label", "confidence"),  # Audacity
    r"\d{4}-\d\d-\d\d([\t;,])[\d:]+\1": (  # BirdNET-Pi
        "date", "time", "sciname", "comname", "confidence", "lat", "lon", "cutoff", "week", "sens", "overlap",
    ),
}  # fmt: skip
_PASS_THROUGH = "surrogateescape"  # bytes that the encoding lacks are written back unchanged


class ResultTable:
    """A workbook, or a packed file, is read and written back as the text that it holds."""

    def __init__(self, path: Path) -> None:
        files = texts_in(path)
        if any(file.size > MAX_BYTES for file in files):
            raise InputError(f"{path.name} is larger than {MAX_BYTES // 10**9} GB. Split it.")
        tables = [table for file in files if (table := TextTable.find(file, _is_header) or _headless(file))]
        if not tables:
            raise InputError(
                f"{path.name} is not a table of BirdNET's results that Rangescope knows. It needs a header with a "
                "species' name or code, or Audacity's labels."
            )
        self._table = only_table(path, tables)
        header = self._table.header
        if header.has(heading_key(NEW_COLUMNS[0])):
            raise InputError(f"{path.name} already has a {NEW_COLUMNS[0]} column. Annotate the original table.")
        self.path = path
        self.size = max(self._table.file.size, 1)
        self.has_header = self._table.dialect.header_lines > 0
        self.separator = self._table.dialect.separator
        self.keys = header.keys
        self._found, other_dates = _place_and_date_columns(header, path.name)
        # A detection's own start, end and length say nothing of the season.
        within_recording = header.matching("(begin|start|end|stop)?time|end|detectionend|enddate")
        used = [column for keys in CIRCUMSTANCES.values() if (column := self.column(*keys)) is not None]
        self._column_notes = header.unused_note([*used, *within_recording], other_dates)
        self.notes = self._column_notes  # complete once the records have been read

    def column(self, *keys: str) -> int | None:
        """The position of the first of these columns that the table has."""
        if keys[0] in self._found:
            return self._found[keys[0]]
        return self._table.header.column(*keys)

    def open(self, path: Path, mode: Literal["w"]) -> TextIO:
        """Open the copy, which has the table's own encoding."""
        return path.open(mode, encoding=self._table.file.encoding, errors=_PASS_THROUGH, newline="")

    def title(self) -> str:
        """All that stands above the header."""
        with self._table.file.open(_PASS_THROUGH) as file:
            return "".join(islice(file, self._table.dialect.title_lines))

    def records(self) -> Iterator[tuple[int, str, list[str]]]:
        """From the header on: each row's line number, its text with its line end, and its cells."""
        most_cells = self._table.most_cells
        least_cells = self._table.least_cells
        short = Tally()
        for record in self._table.records(self._table.dialect.title_lines, _PASS_THROUGH):
            line, _, cells = record
            if not least_cells <= len(cells) <= most_cells and self.has_header and "".join(cells).strip():
                if len(cells) > most_cells:
                    raise self._table.too_many_cells(line)
                short.add(line)
            yield record
        self.notes = [*self._column_notes, *short.note(TOO_FEW_CELLS)]


def _is_header(header: Header) -> bool:
    return len(header) > 2 and any(header.has(*keys) for keys in NAMES.values())


def _headless(file: TextFile) -> TextTable | None:
    for number, line in enumerate(first_lines(file)):
        for pattern, keys in _HEADLESS.items():
            if found := re.match(pattern, line):
                return TextTable(file, Dialect(found[1], '"', number, 0), list(keys))
    return None


def _place_and_date_columns(header: Header, name: str) -> tuple[dict[str, int | None], list[int]]:
    """Their positions by their keys in `CIRCUMSTANCES`, and every column of dates."""
    found: dict[str, int | None] = dict.fromkeys(("lat", "lathemisphere", "lon", "lonhemisphere", "date"))
    if LATITUDE.columns_in(header) and LONGITUDE.columns_in(header):
        place = place_columns(header, name)
        assert isinstance(place, DegreeColumns)
        for key, angle in (("lat", place.lat), ("lon", place.lon)):
            if angle.heading_letter or len(angle.numbers) > 1:
                raise InputError(f"In {name}, write {header.named(angle.numbers)} as one column of signed degrees.")
            found[key] = angle.numbers[0]
            found[f"{key}hemisphere"] = angle.hemisphere
    # "Start (s)" counts seconds, which a long recording could make look like a spreadsheet's dates.
    offsets = header.matching("(begin|start|end|stop)(time)?|detectionend|enddate|from|to")
    dates = [column for column in date_columns(header) if column not in offsets or holds_dates(header, column)]
    usual = [column for column in header.columns(*_USUAL_DATES, "start", "starttime") if column in dates]
    if not usual and len(dates) > 1:
        raise InputError(f"{name} has several dates ({header.named(dates)}). Call the one that counts date.")
    found["date"] = next(iter(usual or dates), None)
    return found, dates
