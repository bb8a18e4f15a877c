"""A table of BirdNET's results, read so that every row can be written back byte for byte."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from rangescope.errors import InputError
from rangescope.surveys.formats import LATITUDE, LONGITUDE
from rangescope.tables.reading import column_key, find_header

MAX_BYTES = 10_000_000_000
NEW_COLUMNS = ("range_score", "range_status")
# What each column may be called, by the Analyzer's tables, Raven, Kaleidoscope and BirdNET-Pi.
NAMES = {
    "code": ("speciescode",),
    "scientific": ("scientificname", "sciname"),
    "common": ("commonname", "comname", "top1match"),
    "label": ("speciesname", "label", "species"),
}
CIRCUMSTANCES = {
    "lat": LATITUDE,
    "lon": LONGITUDE,
    "date": ("date", "datetime", "timestamp"),
    "week": ("week",),
    "site": ("site", "siteid", "recorder", "recorderid"),
    "root": ("indir",),
    "folder": ("folder",),
    "file": ("file", "filepath", "beginpath", "beginfile", "infile", "filename", "input"),
}
_NUMBER = r'[\s"]*\d+(?:[.,]\d*)?[\s"]*'
# Tables without a header, known by a row.
_HEADLESS = {
    rf"{_NUMBER}([\t;,]){_NUMBER}\1\W*[^\W\d]": ("start", "end", "label", "confidence"),  # Audacity
    r"\d{4}-\d\d-\d\d([\t;,])[\d:]+\1": (  # BirdNET-Pi
        "date", "time", "sciname", "comname", "confidence", "lat", "lon", "cutoff", "week", "sens", "overlap",
    ),
}  # fmt: skip


class ResultTable:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        self.path, self.size = path, path.stat().st_size
        if self.size > MAX_BYTES:
            raise InputError(f"{path.name} is larger than {MAX_BYTES // 10**9} GB. Split it.")
        dialect = find_header(path, lambda keys: len(keys) > 2 and any(keys & set(one) for one in NAMES.values()))
        self.has_header = bool(dialect.skip)
        self.separator, self.keys = dialect.delimiter, [column_key(name) for name in dialect.columns]
        self.lines_above = dialect.skip - 1
        if not self.has_header:
            self.lines_above, self.separator, self.keys = self._headless()
        if column_key(NEW_COLUMNS[0]) in self.keys:
            raise InputError(f"{path.name} already has a {NEW_COLUMNS[0]} column. Annotate the original table.")

    def column(self, *names: str) -> int | None:
        return next((self.keys.index(name) for name in names if name in self.keys), None)

    def open(self, path: Path, mode: str = "r") -> TextIO:
        """Bytes that are not UTF-8, as in a table that Excel saved, pass through unchanged."""
        return path.open("w" if mode == "w" else "r", encoding="utf-8", errors="surrogateescape", newline="")

    def title(self) -> str:
        """All that stands above the header."""
        with self.open(self.path) as file:
            return "".join(islice(file, self.lines_above))

    def records(self) -> Iterator[tuple[int, str, list[str]]]:
        """From the header on: each row's line number, its text with its line end, and its cells."""
        taken: list[str] = []

        def lines(file: TextIO) -> Iterator[str]:
            for line in islice(file, self.lines_above, None):
                taken.append(line)
                yield line.removeprefix("\ufeff")

        with self.open(self.path) as file:
            reader = csv.reader(lines(file), delimiter=self.separator, skipinitialspace=True, strict=True)
            try:
                for cells in reader:
                    yield self.lines_above + reader.line_num, "".join(taken), cells
                    taken.clear()
            except csv.Error as error:
                line = self.lines_above + reader.line_num - len(taken) + 1
                raise InputError(f"{self.path.name}, line {line}: {error}. Mend its quotation marks.") from None

    def _headless(self) -> tuple[int, str, list[str]]:
        with self.open(self.path) as file:
            for number, line in enumerate(islice(iter(lambda: file.readline(100_000), ""), 30)):
                for pattern, keys in _HEADLESS.items():
                    if found := re.match(pattern, line.removeprefix("\ufeff")):
                        return number, found[1], list(keys)
        raise InputError(
            f"{self.path.name} is not a table of BirdNET's results that Rangescope knows. It needs a header with a "
            "species' name or code, or Audacity's labels, as UTF-8 text."
        )
