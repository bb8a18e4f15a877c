"""Regular latitude-longitude grids."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.sphere import checked_coordinates, wrap_longitude

WORLD_BOUNDS = (-180.0, -90.0, 180.0, 90.0)
MAX_CELLS = 700_000_000  # the world at 0.01 degrees


@dataclass(frozen=True)
class Grid:
    """Square cells, north up. `west` and `north` are outer edges; values belong to cell centres.

    A grid that crosses 180 degrees keeps counting eastwards, so `east` may exceed 180.
    """

    west: float
    north: float
    resolution: float
    rows: int
    columns: int

    @classmethod
    def from_bounds(cls, west: float, south: float, east: float, north: float, resolution: float) -> Self:
        """Cover a box from its north-west corner. West beyond east crosses 180 degrees."""
        checked_coordinates([south, north], [west, east])
        if not 0 < resolution <= 90:
            raise InputError(f"The resolution {resolution:g} must be above 0 and at most 90 degrees.")
        if south >= north:
            raise InputError(f"South ({south:g}) must be below north ({north:g}). The order is west south east north.")
        width = east - west if east >= west else east - west + 360
        if width == 0:
            raise InputError("West and east are the same longitude. The order is west south east north.")
        if (north - south) / resolution * (width / resolution) > MAX_CELLS:
            raise InputError(
                f"That box at {resolution:g} degrees has more than {MAX_CELLS:,} cells. "
                "Choose a coarser resolution or a smaller area."
            )

        def cells(extent: float, room: float) -> int:
            # Rounded first, so that 0.3 / 0.1 is 3. No centre may pass the pole, or go round the world twice.
            return max(1, min(math.ceil(round(extent / resolution, 6)), math.floor(room / resolution + 0.5)))

        rows = cells(north - south, north + 90)
        return cls(west, max(north, resolution / 2 - 90), resolution, rows, cells(width, 360))

    @classmethod
    def covering(cls, bounds: tuple[float, float, float, float], resolution: float) -> Self:
        """`from_bounds`, widened so that cell edges fall on multiples of the resolution, as other rasters' do."""
        exact = cls.from_bounds(*bounds, resolution)
        west = max(math.floor(round(exact.west / resolution, 6)) * resolution, -180)
        north = min(math.ceil(round(exact.north / resolution, 6)) * resolution, 90)
        if bounds[2] < bounds[0] and west <= bounds[2]:  # widening would close the ring round the world
            west = bounds[0]
        return cls.from_bounds(round(west, 9), bounds[1], bounds[2], round(north, 9), resolution)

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
    def latitudes(self) -> Floats:
        return np.maximum(self.north - (np.arange(self.rows) + 0.5) * self.resolution, -90)

    @property
    def longitudes(self) -> Floats:
        return wrap_longitude(self.west + (np.arange(self.columns) + 0.5) * self.resolution)

    def centres(self) -> tuple[Floats, Floats]:
        """Latitude and longitude of every cell, row by row."""
        return np.repeat(self.latitudes, self.columns), np.tile(self.longitudes, self.rows)

    def locate(self, lat: Floats, lon: Floats) -> tuple[Integers, Integers]:
        """Row and column of the cells that hold these points, which must lie on the grid."""
        rows = ((self.north - lat) / self.resolution).astype(np.int64)
        columns = ((lon - self.west) % 360 / self.resolution).astype(np.int64)
        return rows.clip(0, self.rows - 1), columns.clip(0, self.columns - 1)

    def windows(self, side: int) -> Iterator[tuple[int, int, "Grid"]]:
        """Square parts of the grid, each with its first row and column."""
        for row in range(0, self.rows, side):
            for column in range(0, self.columns, side):
                west, north = self.west + column * self.resolution, self.north - row * self.resolution
                rows, columns = min(side, self.rows - row), min(side, self.columns - column)
                yield row, column, Grid(west, north, self.resolution, rows, columns)
