"""Tables that Rangescope creates, as delimited text or Parquet."""

import csv
import io
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from rangescope.layers.selection import Selection
from rangescope.models.card import ModelInfo

_SQL_TYPES = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE"}

Row = Mapping[str, object]


def band_columns(info: ModelInfo, selection: Selection) -> list[dict[str, Any]]:
    """What names each band of each layer, in that order."""
    species = [info.species[row]._asdict() for row in selection.species] or [{}]
    return [
        names | {"layer": selection.layer.name, "period": band.name} | ({"week": band.week} if band.week else {})
        for names in species
        for band in selection.bands
    ]


def as_delimited(rows: Iterable[Row], delimiter: str = ",") -> str:
    text = io.StringIO()
    _write_rows(text, rows, delimiter, for_spreadsheets=True)
    return text.getvalue()


def write_table(path: Path, rows: Iterable[Row], tags: Mapping[str, str]) -> None:
    """Streams the rows, whose first gives the columns and their types. NaN is written as missing."""
    is_parquet, rows = path.suffix.lower() == ".parquet", iter(rows)
    first, text_path = next(rows), path.with_suffix(".txt") if is_parquet else path
    with text_path.open("w", encoding="utf-8", newline="") as file:
        _write_rows(file, chain([first], rows), ",", for_spreadsheets=not is_parquet)
    if is_parquet:
        _to_parquet(text_path, path, {name: _SQL_TYPES[type(cell)] for name, cell in first.items()}, tags)


def _write_rows(file: TextIO, rows: Iterable[Row], delimiter: str, *, for_spreadsheets: bool) -> None:
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    for number, row in enumerate(rows):
        if not number:
            writer.writerow(row)
        cells = [cell if cell == cell else None for cell in row.values()]
        writer.writerow(map(_inert, cells) if for_spreadsheets else cells)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _to_parquet(source: Path, target: Path, types: Mapping[str, str], tags: Mapping[str, str]) -> None:
    import duckdb

    from rangescope.tables.reading import literal_path, quoted

    def struct(fields: Mapping[str, str]) -> str:
        return "{" + ", ".join(f"{quoted(name)}: {quoted(text)}" for name, text in fields.items()) + "}"

    rows = f"read_csv({literal_path(source)}, auto_detect = false, header = true, columns = {struct(types)})"
    try:
        with duckdb.connect(config={"memory_limit": "500MB", "temp_directory": str(target.parent)}) as database:
            database.execute(f"COPY (FROM {rows}) TO {quoted(target)} (COMPRESSION zstd, KV_METADATA {struct(tags)})")
    except duckdb.IOException as error:
        raise OSError(str(error)) from error
