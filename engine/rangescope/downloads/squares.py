"""The squares of a fixed lattice that lie near an area or some sites. Neighbours and later runs share them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from rangescope.downloads.sentinel import Box
from rangescope.errors import InputError
from rangescope.geo.areas import Area
from rangescope.surveys.places import PlaceTable

MAX_AREA_SQUARES = 150_000
MAX_SQUARES = 600_000


def squares_near(where: Area | PlaceTable, side: float, reach: float) -> list[Box]:
    """Both `side` and `reach` are in degrees of latitude."""
    if isinstance(where, Area):
        if where.geometry.area / side**2 > MAX_AREA_SQUARES:
            raise InputError(f"{where.name} is too large for 10 m imagery. Give a smaller area, or a list of sites.")
        shapes = shapely.get_parts(where.geometry)
    else:
        shapes = shapely.points(where.lon, where.lat)
    cells: set[tuple[int, int]] = set()
    for shape in shapes:
        cells.update(_cells_near(shape, side, reach))
        if len(cells) > MAX_SQUARES:
            raise InputError("There are too many sites to fetch imagery for at once. Split them by region.")

    def edge(number: int) -> float:
        return round(number * side, 6)

    return [(edge(column), edge(row), edge(column + 1), edge(row + 1)) for column, row in sorted(cells)]


def _cells_near(shape: Any, side: float, reach: float) -> Iterator[tuple[int, int]]:
    west, south, east, north = shape.bounds
    reach_east = reach / max(math.cos(math.radians(max(abs(south), abs(north)))), 0.05)
    columns = np.arange(math.floor((west - reach_east) / side), math.floor((east + reach_east) / side) + 1)
    wests = columns * side - reach_east
    easts = (columns + 1) * side + reach_east
    for row in range(math.floor((south - reach) / side), math.floor((north + reach) / side) + 1):
        boxes = shapely.box(wests, row * side - reach, easts, (row + 1) * side + reach)
        yield from ((column, row) for column in columns[shapely.intersects(boxes, shape)].tolist())
