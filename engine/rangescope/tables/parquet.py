"""Tables in Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from rangescope.errors import InputError
from rangescope.tables.headings import Header
from rangescope.tables.rows import FIRST_ROWS, Row, Table
from rangescope.tables.sql import literal_path

SUFFIXES = (".parquet", ".geoparquet")
_BATCH_ROWS = 10_000


class ParquetTable(Table):
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.source = f"read_parquet({literal_path(path)})"
        with self._as_text(f"LIMIT {FIRST_ROWS}") as result:
            headings = [column[0] for column in result.description]
            super().__init__(path.name, Header(headings, result.fetchall()))

    def raw_rows(self) -> Iterator[Row]:
        """A row's line is its number, from 1."""
        numbers = count(1)
        with self._as_text() as result:
            while batch := result.fetchmany(_BATCH_ROWS):
                yield from ((next(numbers), list(row)) for row in batch)

    @contextmanager
    def _as_text(self, limit: str = "") -> Iterator[Any]:
        import duckdb

        try:
            with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
                database.execute("SET enable_geoparquet_conversion = false")
                yield database.execute(f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') AS '\\0' FROM {self.source} {limit}")
        except duckdb.Error as error:
            raise InputError(f"Cannot read {self.name} as Parquet: {error}. Save it again.") from error
