"""Users' tables as DuckDB views, streamed from disk: delimited text, Parquet, and zipped or Darwin Core archives."""

import csv
import errno
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from xml.etree import ElementTree

import duckdb

from rangescope.errors import InputError, OutputError

_HEADER_SEARCH_LINES = 30
_MEMORY = "700MB"


class Dialect(NamedTuple):
    columns: list[str]
    delimiter: str
    quote: str
    skip: int


def column_key(name: str) -> str:
    """A column's name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def quoted(text: object) -> str:
    """As an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


class Workspace:
    """A scratch database that spills to disk, so that memory stays level however large the files are."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        settings: dict[str, str | bool | int | float | list[str]] = {
            "memory_limit": _MEMORY,
            "threads": 2,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        self.db = duckdb.connect(folder / "scratch.duckdb", config=settings)
        self.db.execute("SET enable_progress_bar = false")

    def view(self, name: str, path: Path, is_header: Callable[[set[str]], bool]) -> set[str]:
        """Make `path` readable as the view `name`, and give its columns as `column_key` spells them.

        `is_header` tells the header from any title above it. Text columns stay text.
        """
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        if path.suffix.lower() in (".parquet", ".geoparquet"):
            self.db.execute("SET enable_geoparquet_conversion = false")
            source = f"read_parquet({literal_path(path)})"
            columns = self.db.sql(f"FROM {source}").columns
        else:
            path, dialect = self._unzip(path) if path.suffix.lower() == ".zip" else (path, None)
            dialect = dialect or find_header(path, is_header)
            source, columns = _read_csv(path, dialect), dialect.columns
        keys = _distinct_keys(columns)
        names = ", ".join(f'"{key}"' for key in keys)
        self.db.execute(f"CREATE OR REPLACE VIEW {name} AS FROM {source} AS file({names})")
        return set(keys)

    def _unzip(self, path: Path) -> tuple[Path, Dialect | None]:
        try:
            with zipfile.ZipFile(path) as archive:
                meta = next((name for name in archive.namelist() if name.rpartition("/")[2] == "meta.xml"), None)
                if meta:
                    core, dialect = _darwin_core(archive.read(meta))
                    member = meta.removesuffix("meta.xml") + core
                else:
                    member, dialect = max(archive.infolist(), key=lambda info: info.file_size).filename, None
                with archive.open(member) as packed, (self._folder / "table.txt").open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
        except (zipfile.BadZipFile, KeyError, ValueError, ElementTree.ParseError) as error:
            raise InputError(f"{path.name} is not a whole archive of records ({error}). Download it again.") from error
        return self._folder / "table.txt", dialect


@contextmanager
def workspace(subject: Path) -> Iterator[Workspace]:
    """A `Workspace` in which DuckDB's errors are blamed on the file `subject`."""
    with TemporaryDirectory(prefix="rangescope-") as folder:
        try:
            space = Workspace(Path(folder))
            with closing(space.db):
                yield space
        except (duckdb.Error, OSError) as error:
            cause = " ".join(str(error).split("Possible")[0].split())[:300]
            if getattr(error, "errno", None) == errno.ENOSPC or re.search("Could not (write|fsync)", cause):
                raise OutputError(
                    f"Reading {subject.name} needs scratch files. Check that {Path(folder).parent} has room."
                ) from error
            raise InputError(f"Cannot read {subject.name}: {cause} Save it again as UTF-8 text or Parquet.") from error


def literal_path(path: Path) -> str:
    """DuckDB takes a path for a pattern."""
    return quoted(re.sub(r"([*?\[])", r"[\1]", str(path.resolve())))


def _distinct_keys(columns: Sequence[str]) -> list[str]:
    keys = [column_key(name) for name in columns]
    return [key if key and key not in keys[:number] else f"_{number}" for number, key in enumerate(keys)]


def _read_csv(path: Path, dialect: Dialect) -> str:
    columns = ", ".join(f"c{number}: 'VARCHAR'" for number in range(len(dialect.columns)))
    # Short rows are padded, not dropped, so that they are counted among those skipped.
    return (
        f"read_csv({literal_path(path)}, auto_detect = false, header = false, skip = {dialect.skip}, "
        f"columns = {{{columns}}}, delim = {quoted(dialect.delimiter)}, quote = {quoted(dialect.quote)}, "
        f"escape = {quoted(dialect.quote)}, null_padding = true, strict_mode = false, "
        f"parallel = {not dialect.quote})"
    )


def find_header(path: Path, is_header: Callable[[set[str]], bool]) -> Dialect:
    """If there is none, `skip` is 0."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(islice(iter(lambda: file.readline(100_000), ""), _HEADER_SEARCH_LINES), 1):
            if "\0" in line:  # UTF-16 or not text, though its letters might still spell a header
                break
            for delimiter in "\t,;|":
                columns = next(csv.reader([line], delimiter=delimiter), [])
                if is_header({column_key(name) for name in columns}):
                    # eBird and GBIF put tabs between fields and never quote them, so their text holds stray quotes.
                    return Dialect(columns, delimiter, "" if delimiter == "\t" and '"' not in line else '"', number)
    return Dialect(["unknown"], ",", '"', 0)


def _darwin_core(meta: bytes) -> tuple[str, Dialect]:
    """The core file and its layout, with the defaults of the Darwin Core text guide."""
    core = ElementTree.fromstring(meta).find("{*}core")
    location = None if core is None else core.findtext("{*}files/{*}location")
    if core is None or not location:
        raise ValueError("meta.xml names no core file")
    terms = {
        int(field.attrib["index"]): field.attrib["term"].rpartition("/")[2]
        for field in core.iterfind("{*}field[@index]")
    }
    return location.strip(), Dialect(
        columns=[terms.get(index, "") for index in range(max(terms) + 1)],
        delimiter=core.get("fieldsTerminatedBy", ",").replace("\\t", "\t"),
        quote=core.get("fieldsEnclosedBy", '"'),
        skip=int(core.get("ignoreHeaderLines", "0")),
    )
