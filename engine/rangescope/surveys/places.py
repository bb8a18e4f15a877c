"""The places of any table that has some."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.sphere import checked_coordinates
from rangescope.surveys.whereabouts import middle_note
from rangescope.tables.coordinates import LatLon, has_place, place_columns
from rangescope.tables.darwin_core import ArchiveTable
from rangescope.tables.opening import open_table
from rangescope.tables.rows import Tally


@dataclass(frozen=True)
class PlaceTable:
    lat: Floats
    lon: Floats
    notes: tuple[str, ...] = ()  # where they were taken to be, and the rows that were left out


def read_places(path: AnyPath) -> PlaceTable:
    """Each distinct place. A row with none is counted, and one that cannot be read stops the reading."""
    table = open_table(Path(path), has_place, "latitude and longitude")
    if isinstance(table, ArchiveTable) and table.core and not has_place(table.header):
        table = table.core
    if not has_place(table.header):
        raise InputError(f"{table.name} needs a header with latitude and longitude.")
    columns = place_columns(table.header, table.name)
    positions = columns.columns
    by_cells: dict[tuple[str, ...], LatLon] = {}
    unplaced = Tally()
    for line, cells in table.rows():
        written = tuple(cells[column] for column in positions)
        if written not in by_cells and "".join(written).strip():
            try:
                by_cells[written] = columns.read(cells)
            except InputError as error:
                raise InputError(f"{table.name}, line {line}: {error}") from None
        if by_cells.get(written, (0, 0)) == (0, 0):
            unplaced.add(line)
    places = sorted(set(by_cells.values()) - {(0, 0)})
    if not places:
        raise InputError(f"No row of {table.name} has a place.")
    lat, lon = checked_coordinates(*np.transpose(places))
    left_out = unplaced.note("Left out for having no place, or 0, 0")
    return PlaceTable(lat, lon, (middle_note(lat, lon), *columns.notes, *table.notes, *left_out))
