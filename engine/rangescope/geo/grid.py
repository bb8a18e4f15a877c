"""Regular grids, in degrees or in any other coordinate system."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.sphere import DEGREES, WORLD_BOUNDS, Bounds, checked_box, wrap_longitude

MAX_CELLS = 700_000_000  # the world at 0.01 degrees
DEFAULT_DEGREES = 0.5
_DEFAULT_METRES = 50_000


@dataclass(frozen=True)
class Grid:
    """Square cells, north up, in the units of `crs`. `west` and `north` are outer edges; values belong to cell centres.

    A grid in degrees that crosses 180 keeps counting eastwards, so `east` may exceed 180.
    """

    west: float
    north: float
    resolution: float
    rows: int
    columns: int
    crs: str = DEGREES

    @classmethod
    def from_bounds(
        cls, west: float, south: float, east: float, north: float, resolution: float, crs: str = DEGREES
    ) -> Self:
        """Cover a box, which is always in degrees, from its north-west corner. West beyond east crosses 180 degrees.

        In another `crs`, the resolution is in its units, and cell edges fall on multiples of it.
        """
        west, south, east, north = checked_box(west, south, east, north)
        if not _is_degrees(crs):
            return cls._projected((west, south, east, north), resolution, crs)
        check_degrees(resolution)
        _check_size(east - west, north - south, resolution, "degrees")

        def cells(extent: float, room: float) -> int:
            # Rounded first, so that 0.3 / 0.1 is 3. No centre may pass the pole, or go round the world twice.
            return max(1, min(math.ceil(round(extent / resolution, 6)), math.floor(room / resolution + 0.5)))

        rows = cells(north - south, north + 90)
        return cls(west, max(north, resolution / 2 - 90), resolution, rows, cells(east - west, 360))

    @classmethod
    def covering(cls, bounds: Bounds | None = None, resolution: float | None = None, crs: str = DEGREES) -> Self:
        """`from_bounds`, widened so that cell edges fall on multiples of the resolution, as other rasters' do.

        By default it is of all that the coordinate system is meant for, in cells of about 50 km.
        """
        resolution = default_resolution(crs) if resolution is None else resolution
        if not _is_degrees(crs):
            from rangescope.geo.crs import area_of_use

            return cls.from_bounds(*(bounds or area_of_use(crs) or WORLD_BOUNDS), resolution, crs)
        bounds = bounds or WORLD_BOUNDS
        exact = cls.from_bounds(*bounds, resolution)
        west = max(math.floor(round(exact.west / resolution, 6)) * resolution, -180)
        north = min(math.ceil(round(exact.north / resolution, 6)) * resolution, 90)
        if bounds[2] < bounds[0] and west <= bounds[2]:  # widening would close the ring round the world
            west = bounds[0]
        return cls.from_bounds(round(west, 9), bounds[1], bounds[2], round(north, 9), resolution)

    @classmethod
    def _projected(cls, box: Bounds, resolution: float, crs: str) -> Self:
        from rangescope.geo.crs import projected_bounds, unit_name

        if not 0 < resolution < math.inf:
            raise InputError(f"The resolution {resolution:g} must be above 0.")
        left, bottom, right, top = projected_bounds(crs, *box)
        _check_size(right - left, top - bottom, resolution, f"(its unit is the {unit_name(crs)})")
        column, row = math.floor(left / resolution), math.ceil(top / resolution)
        rows, columns = row - math.floor(bottom / resolution), math.ceil(right / resolution) - column
        return cls(column * resolution, row * resolution, resolution, max(rows, 1), max(columns, 1), crs)

    @property
    def in_degrees(self) -> bool:
        return self.crs == DEGREES

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def east(self) -> float:
        return self.west + self.columns * self.resolution

    @property
    def south(self) -> float:
        return self.north - self.rows * self.resolution

    @property
    def x(self) -> Floats:
        """Of the columns' centres, always rising."""
        return self.west + (np.arange(self.columns) + 0.5) * self.resolution

    @property
    def y(self) -> Floats:
        return self.north - (np.arange(self.rows) + 0.5) * self.resolution

    @property
    def latitudes(self) -> Floats:
        """Of the rows of a grid in degrees."""
        return self.centres(np.arange(self.rows) * self.columns)[0]

    @property
    def longitudes(self) -> Floats:
        return self.centres(np.arange(self.columns))[1]

    def centres(self, cells: Integers | None = None) -> tuple[Floats, Floats]:
        """Latitude and longitude of every cell, row by row, or of those numbered. NaN off the edge of the world."""
        rows, columns = np.divmod(np.arange(self.size) if cells is None else cells, self.columns)
        x, y = self.west + (columns + 0.5) * self.resolution, self.north - (rows + 0.5) * self.resolution
        if self.in_degrees:
            return np.maximum(y, -90), wrap_longitude(x)
        from rangescope.geo.crs import places_at

        return places_at(self.crs, x, y)

    def locate(self, lat: Floats, lon: Floats) -> tuple[Integers, Integers]:
        """Row and column of the cells of a grid in degrees that hold these points, which must lie on it."""
        rows = ((self.north - lat) / self.resolution).astype(np.int64)
        columns = ((lon - self.west) % 360 / self.resolution).astype(np.int64)
        return rows.clip(0, self.rows - 1), columns.clip(0, self.columns - 1)

    def windows(self, side: int) -> Iterator[tuple[int, int, "Grid"]]:
        """Square parts of the grid, each with its first row and column."""
        for row in range(0, self.rows, side):
            for column in range(0, self.columns, side):
                west, north = self.west + column * self.resolution, self.north - row * self.resolution
                rows, columns = min(side, self.rows - row), min(side, self.columns - column)
                yield row, column, replace(self, west=west, north=north, rows=rows, columns=columns)


def check_degrees(resolution: float) -> None:
    if not 0 < resolution <= 90:
        raise InputError(f"The resolution {resolution:g} must be above 0 and at most 90 degrees.")


def default_resolution(crs: str) -> float:
    if _is_degrees(crs):
        return DEFAULT_DEGREES
    from rangescope.geo.crs import unit_metres

    return float(f"{_DEFAULT_METRES / unit_metres(crs):.1g}")


def _is_degrees(crs: str) -> bool:
    if crs == DEGREES:  # the usual case needs no PROJ
        return True
    from rangescope.geo.crs import parse_crs

    return parse_crs(crs).equals(DEGREES, ignore_axis_order=True)


def _check_size(width: float, height: float, resolution: float, unit: str) -> None:
    if max(width / resolution, 1) * max(height / resolution, 1) > MAX_CELLS:
        raise InputError(
            f"That box at a resolution of {resolution:g} {unit} has more than {MAX_CELLS:,} cells. "
            "Choose a coarser resolution or a smaller area."
        )
