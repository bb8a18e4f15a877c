"""Keeping a season's rows on disk between reading and writing, so that no original is read twice."""

import pickle
from collections.abc import Iterator
from typing import IO

from rangescope.birdnet.season import ReadRows
from rangescope.exports.birdnet.annotated_tables import JoinedTable, TableShape


class Spool:
    """In a nameless temporary file that only this run can reach."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.clear()

    def clear(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self._name: str | None = None
        self._shapes: dict[object, TableShape] = {}  # distinct, since most tables share one
        self._tables: list[TableShape] = []
        self._batch_counts: list[int] = []
        self.joined = JoinedTable()

    def add(self, rows: ReadRows) -> None:
        if rows.batch.file != self._name:
            self._end_table()
            self._name = rows.batch.file
            self._tables.append(TableShape(rows.batch.form))
            self._batch_counts.append(0)
        self._tables[-1].include(rows.batch)
        self._batch_counts[-1] += 1
        pickler = pickle.Pickler(self._file, pickle.HIGHEST_PROTOCOL)
        pickler.fast = True  # rows hold no cycles, and noting each line in case it recurs takes most of the time
        pickler.dump(rows)

    def finish(self) -> None:
        self._end_table()
        self._file.seek(0)

    def tables(self) -> Iterator[tuple[TableShape, Iterator[ReadRows]]]:
        """After `finish`. Each table's rows must be gone through before the next table is taken."""
        for shape, count in zip(self._tables, self._batch_counts, strict=True):
            yield shape, (pickle.load(self._file) for _ in range(count))

    def _end_table(self) -> None:
        if self._tables:
            shape = self._tables[-1]
            self._tables[-1] = self._shapes.setdefault((shape.form, shape.width, shape.has_decimal_comma), shape)
            self.joined.include(shape)
