"""Regular grids, in degrees or in any other coordinate system."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Self

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.sphere import DEGREES, WORLD_BOUNDS, Bounds, checked_box, within_one_turn, wrap_longitude

MAX_CELLS = 700_000_000  # the world at 0.01 degrees
DEFAULT_DEGREES = 0.5
_DEFAULT_METRES = 50_000
_ROUNDING_DEGREES = 1e-6


@dataclass(frozen=True)
class Grid:
    """Square cells in rows and columns, north up. A value belongs to the centre of its cell.

    `Grid.from_bounds` and `Grid.covering` make one from a box. A grid in degrees that crosses 180 keeps counting
    eastwards, so its `east` may exceed 180.

    Attributes:
        west: The outer edge of the first column, in the units of `crs`.
        north: The outer edge of the first row, in the same units.
        resolution: The side of a cell, in the same units.
        rows: How many cells there are from north to south.
        columns: How many cells there are from west to east.
        crs: The coordinate system, such as `"EPSG:8857"`. By default it is latitude and longitude.

    Raises:
        InputError: If the resolution is not above 0, there are no cells or too many, or some lie off the globe.
    """

    west: float
    north: float
    resolution: float
    rows: int
    columns: int
    crs: str = DEGREES

    def __post_init__(self) -> None:
        if not all(isinstance(edge, Real) and math.isfinite(edge) for edge in (self.west, self.north)):
            raise InputError(f"A grid's west and north must be numbers, not {self.west!r} and {self.north!r}.")
        if not all(isinstance(count, Integral) and count > 0 for count in self.shape):
            raise InputError(
                f"A grid's rows and columns must be whole numbers above 0, not {self.rows!r} and {self.columns!r}."
            )
        if self.size > MAX_CELLS:
            raise InputError(f"A grid has at most {MAX_CELLS:,} cells. Choose a coarser resolution or a smaller area.")
        if _is_degrees(self.crs):
            object.__setattr__(self, "crs", DEGREES)  # however it was spelt
            self._check_on_the_globe()
        else:
            _check_positive(self.resolution)

    def _check_on_the_globe(self) -> None:
        check_degrees(self.resolution)
        # An edge may overhang, as long as the cell's centre does not.
        overhang = self.resolution / 2 + _ROUNDING_DEGREES
        if self.north > 90 + overhang or self.south < -90 - overhang:
            raise InputError(
                f"A grid from latitude {self.north:g} to {self.south:g} passes a pole. Keep it within -90 to 90."
            )
        if self.west < -360 or self.east > 540 + overhang or self.east - self.west > 360 + overhang:
            raise InputError(
                f"A grid from longitude {self.west:g} to {self.east:g} does not fit the globe. "
                "Start it within -180 to 180, and go round at most once."
            )

    @classmethod
    def from_bounds(
        cls, west: float, south: float, east: float, north: float, resolution: float, crs: str = DEGREES
    ) -> Self:
        """Cover a box with cells, starting from its north-west corner.

        Args:
            west: The box's western longitude. The box is in degrees, whatever the `crs`.
            south: Its southern latitude.
            east: Its eastern longitude. If this is less than `west`, the box crosses 180 degrees.
            north: Its northern latitude.
            resolution: The side of a cell, in the units of `crs`.
            crs: The coordinate system. In a projected one, cell edges fall on multiples of the resolution.

        Returns:
            The smallest such grid that covers the box.

        Raises:
            InputError: If the box, resolution or coordinate system cannot be used, or there would be too many cells.
        """
        west, south, east, north = checked_box(west, south, east, north)
        if not _is_degrees(crs):
            return cls._projected((west, south, east, north), resolution, crs)
        check_degrees(resolution)
        _check_size(east - west, north - south, resolution, "degrees")

        def cells(extent: float, room: float) -> int:
            needed = math.ceil(round(extent / resolution, 6))  # rounded first, so that 0.3 / 0.1 is 3
            # No centre may pass the pole, or go round the world twice.
            fitting = math.floor(room / resolution + 0.5)
            return max(1, min(needed, fitting))

        rows = cells(north - south, room=north + 90)
        columns = cells(east - west, room=360)
        return cls(west, max(north, resolution / 2 - 90), resolution, rows, columns)

    @classmethod
    def covering(cls, bounds: Bounds | None = None, resolution: float | None = None, crs: str = DEGREES) -> Self:
        """Cover a box with cells whose edges fall on multiples of the resolution, as other rasters' do.

        Args:
            bounds: West, south, east and north, in degrees. By default, all that the coordinate system is meant for.
            resolution: The side of a cell, in the units of `crs`. By default it is about 50 km.
            crs: The coordinate system.

        Returns:
            A grid that may reach up to one cell beyond the box.

        Raises:
            InputError: If the box, resolution or coordinate system cannot be used, or there would be too many cells.
        """
        if resolution is None:
            resolution = default_resolution(crs)
        if not _is_degrees(crs):
            from rangescope.geo.crs import area_of_use

            return cls.from_bounds(*(bounds or area_of_use(crs) or WORLD_BOUNDS), resolution, crs)
        west, south, east, north = bounds or WORLD_BOUNDS
        exact = cls.from_bounds(west, south, east, north, resolution)
        aligned_west = max(math.floor(round(exact.west / resolution, 6)) * resolution, -180)
        aligned_north = min(math.ceil(round(exact.north / resolution, 6)) * resolution, 90)
        if aligned_west <= east < west:  # widening would close the ring round the world
            aligned_west = west
        return cls.from_bounds(round(aligned_west, 9), south, east, round(aligned_north, 9), resolution)

    @classmethod
    def _projected(cls, box: Bounds, resolution: float, crs: str) -> Self:
        from rangescope.geo.crs import projected_bounds, unit_name

        _check_positive(resolution)
        left, bottom, right, top = projected_bounds(crs, *box)
        _check_size(right - left, top - bottom, resolution, f"(its unit is the {unit_name(crs)})")
        # The outer edges, counted in cells from the system's origin.
        west = math.floor(left / resolution)
        north = math.ceil(top / resolution)
        rows = north - math.floor(bottom / resolution)
        columns = math.ceil(right / resolution) - west
        return cls(west * resolution, north * resolution, resolution, max(rows, 1), max(columns, 1), crs)

    @property
    def in_degrees(self) -> bool:
        """Whether its coordinate system is latitude and longitude."""
        return self.crs == DEGREES

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and columns."""
        return self.rows, self.columns

    @property
    def size(self) -> int:
        """How many cells it has."""
        return int(self.rows) * int(self.columns)

    @property
    def east(self) -> float:
        """The outer edge of the last column."""
        return self.west + self.columns * self.resolution

    @property
    def south(self) -> float:
        """The outer edge of the last row."""
        return self.north - self.rows * self.resolution

    @property
    def x(self) -> Floats:
        """The centre of each column, in the units of `crs`. They always rise, even past 180 degrees."""
        return self.west + (np.arange(self.columns) + 0.5) * self.resolution

    @property
    def y(self) -> Floats:
        """The centre of each row, in the units of `crs`, from north to south."""
        return self.north - (np.arange(self.rows) + 0.5) * self.resolution

    @property
    def latitudes(self) -> Floats:
        """The latitude of each row. In a projected grid, it holds for the first column only."""
        return self.centres(np.arange(self.rows) * self.columns)[0]

    @property
    def longitudes(self) -> Floats:
        """The longitude of each column, within -180 to 180. In a projected grid, it holds for the first row only."""
        return self.centres(np.arange(self.columns))[1]

    def centres(self, cells: Integers | None = None) -> tuple[Floats, Floats]:
        """Find where cells are on the globe.

        Args:
            cells: Their numbers, counted row by row from 0. By default, every cell.

        Returns:
            The latitude and the longitude of each centre. Both are NaN off the edge of a projected world.
        """
        rows, columns = np.divmod(np.arange(self.size) if cells is None else cells, self.columns)
        x = self.west + (columns + 0.5) * self.resolution
        y = self.north - (rows + 0.5) * self.resolution
        if self.in_degrees:
            return y.clip(-90, 90), wrap_longitude(x)
        from rangescope.geo.crs import places_at

        return places_at(self.crs, x, y)

    def locate(self, lat: Floats, lon: Floats) -> tuple[Integers, Integers]:
        """Find the cells that hold some points.

        Args:
            lat: The points' latitudes. They must lie on the grid; any other point gets a cell at its edge.
            lon: Their longitudes.

        Returns:
            The row and the column of each point.
        """
        if self.in_degrees:
            southwards = self.north - lat
            eastwards = within_one_turn(lon - self.west)
        else:
            from rangescope.geo.crs import positions_of

            x, y = positions_of(self.crs, lat, lon)
            southwards = np.clip(self.north - y, 0, self.north - self.south)
            eastwards = np.clip(x - self.west, 0, self.east - self.west)
        rows = (southwards / self.resolution).astype(np.int64)
        columns = (eastwards / self.resolution).astype(np.int64)
        return rows.clip(0, self.rows - 1), columns.clip(0, self.columns - 1)

    def windows(self, side: int) -> Iterator[tuple[int, int, "Grid"]]:
        """Cut the grid into squares, so that a large one can be worked through in parts.

        Args:
            side: The most cells that a part has each way.

        Yields:
            The first row of a part, its first column, and the part as a grid of its own.
        """
        for row in range(0, self.rows, side):
            for column in range(0, self.columns, side):
                part = replace(
                    self,
                    west=self.west + column * self.resolution,
                    north=self.north - row * self.resolution,
                    rows=min(side, self.rows - row),
                    columns=min(side, self.columns - column),
                )
                yield row, column, part


def check_degrees(resolution: float) -> None:
    if not (isinstance(resolution, Real) and 0 < resolution <= 90):
        raise InputError(f"The resolution {resolution} must be above 0 and at most 90 degrees.", options=["resolution"])


def default_resolution(crs: str) -> float:
    """A round number of the system's units that is about 50 km."""
    if _is_degrees(crs):
        return DEFAULT_DEGREES
    from rangescope.geo.crs import unit_metres

    return float(f"{_DEFAULT_METRES / unit_metres(crs):.1g}")


def _is_degrees(crs: str) -> bool:
    if crs == DEGREES:  # the usual case needs no PROJ
        return True
    from rangescope.geo.crs import is_degrees

    return is_degrees(crs)


def _check_positive(resolution: float) -> None:
    if not (isinstance(resolution, Real) and 0 < resolution < math.inf):
        raise InputError(f"The resolution {resolution} must be above 0.", options=["resolution"])


def _check_size(width: float, height: float, resolution: float, unit: str) -> None:
    if max(width / resolution, 1) * max(height / resolution, 1) > MAX_CELLS:
        raise InputError(
            f"That box at a resolution of {resolution:g} {unit} has more than {MAX_CELLS:,} cells. "
            "Choose a coarser resolution or a smaller area.",
            options=["resolution"],
        )
