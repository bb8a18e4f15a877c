"""Which cells of a grid touch land, or an area."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely
from rasterio.features import rasterize
from rasterio.transform import from_origin

from rangescope.arrays import Flags, Floats, Integers
from rangescope.geo import crs
from rangescope.geo.areas import Area
from rangescope.geo.basemap import DETAILS
from rangescope.geo.grid import Grid
from rangescope.geo.packed import Runs
from rangescope.geo.sphere import EARTH_RADIUS_KM, Bounds, narrowest_box

_MAX_LOOKUP_CELLS = 16_000_000
_TOLERANCES_A_CELL = 6  # a coast may stray by a sixth of a cell
_MOST_COAST_VERTICES = 30_000


def touches_land(grid: Grid) -> Flags:
    """Any part of a cell counts, so that coasts and small islands keep their values. Lakes are land."""
    return _touches(grid, _land_cells)


def touches_area(grid: Grid, area: Area) -> Flags:
    return _touches(grid, partial(_polygon_cells, shapely.get_parts(area.geometry)))


def land_within(geometry: Any) -> Any:
    """The part of a shapely geometry, in degrees, that is land. The larger it is, the simpler the coast."""
    shapely.prepare(geometry)
    for detail in reversed(DETAILS[1:]):
        rings = detail.runs("land")
        near = _near(rings.bounds, geometry.bounds)
        near = near[shapely.intersects(geometry, shapely.box(*rings.bounds[near].T))]
        if rings.lengths[near].sum() <= _MOST_COAST_VERTICES:
            break
    clipped = shapely.clip_by_rect(_filled(rings.take(near)), *geometry.bounds)
    land = shapely.disjoint_subset_union_all(shapely.make_valid(clipped, method="structure"))
    return shapely.intersection(geometry, land)


class _Cells(NamedTuple):
    """Square cells in degrees. Unlike a grid's, they may overhang a pole, or go round the world more than once."""

    west: float
    north: float
    step: float
    shape: tuple[int, int]

    @property
    def bounds(self) -> Bounds:
        return self.west, self.north - self.shape[0] * self.step, self.west + self.shape[1] * self.step, self.north

    def locate(self, points: Floats) -> tuple[Integers, Integers]:
        """The row and column of each of the points [n, 2] that is in a cell."""
        rows = np.floor((self.north - points[:, 1]) / self.step).astype(np.int64)
        columns = np.floor((points[:, 0] - self.west) / self.step).astype(np.int64)
        inside = (rows >= 0) & (rows < self.shape[0]) & (columns >= 0) & (columns < self.shape[1])
        return rows[inside], columns[inside]


# Gives which cells some shapes touch, and the shapes' vertices [n, 2] thereabouts. It need not wrap at 180 degrees.
_Painter = Callable[[_Cells], tuple[Flags, Floats]]


def _land_cells(cells: _Cells) -> tuple[Flags, Floats]:
    """Coarse cells are filled from a simpler coast, which is faster. The finest coast's vertices add every islet."""
    suitable = (detail for detail in DETAILS if detail.tolerance * _TOLERANCES_A_CELL <= cells.step)
    rings = next(suitable, DETAILS[-1]).runs("land")
    touched = _rasterized(_as_geojson(rings.take(_near(rings.bounds, cells.bounds))), cells)
    finest = DETAILS[-1].runs("land")
    vertices = finest.take(_near(finest.bounds, cells.bounds)).points
    # A vertex on the very edge of a cell, as those of a coast cut along whole degrees are, does not enter it.
    on_whole_degree = (vertices == np.round(vertices)).any(axis=1)
    vertices = vertices[~on_whole_degree]
    touched[cells.locate(vertices)] = True
    return touched, vertices


def _polygon_cells(polygons: Any, cells: _Cells) -> tuple[Flags, Floats]:
    near = polygons[_near(shapely.bounds(polygons), cells.bounds)]
    if not len(near):
        return np.zeros(cells.shape, dtype=bool), np.empty((0, 2))
    _, points, (ring_starts, polygon_starts) = shapely.to_ragged_array(near)
    return _rasterized(_as_geojson(Runs(points, ring_starts), polygon_starts), cells), points


def _touches(grid: Grid, painter: _Painter) -> Flags:
    if grid.in_degrees:
        return _round_the_world(painter, _Cells(grid.west, grid.north, grid.resolution, grid.shape))[0]
    return _touches_projected(grid, painter)


def _round_the_world(painter: _Painter, cells: _Cells) -> tuple[Flags, Floats]:
    """Cells that cross 180 degrees meet the world twice."""
    west, _, east, _ = cells.bounds
    turns = [turn for turn in (-360, 0, 360) if west + turn < 180 and east + turn > -180]
    touched, vertices = zip(*(painter(cells._replace(west=west + turn)) for turn in turns), strict=True)
    return np.logical_or.reduce(touched), np.concatenate(vertices)


def _touches_projected(grid: Grid, painter: _Painter) -> Flags:
    """Look up each cell's quarters in a mask in degrees. Projecting the polygons would tear them at any seam."""
    half = grid.resolution / 2
    x, y = np.meshgrid(
        grid.west + (np.arange(2 * grid.columns) + 0.5) * half,
        grid.north - (np.arange(2 * grid.rows) + 0.5) * half,
    )
    lat, lon = crs.places_at(grid.crs, x, y)
    on_the_globe = np.isfinite(lat)
    if not on_the_globe.any():
        return np.zeros(grid.shape, dtype=bool)
    lat = lat[on_the_globe]
    lon = lon[on_the_globe]

    step = math.degrees(half * crs.unit_metres(grid.crs) / 1000 / EARTH_RADIUS_KM)
    west, south, east, north = narrowest_box(lat, lon, margin=2 * step)
    step = max(step, math.sqrt((east - west) * (north - south) / _MAX_LOOKUP_CELLS))
    shape = int((north - south) / step) + 1, int((east - west) / step) + 1
    lookup, vertices = _round_the_world(painter, _Cells(west, north, step, shape))
    quarters = np.zeros(on_the_globe.shape, dtype=bool)
    quarters[on_the_globe] = lookup[((north - lat) / step).astype(int), ((lon - west) % 360 / step).astype(int)]

    touched: Flags = np.any(quarters.reshape(grid.rows, 2, grid.columns, 2), axis=(1, 3))
    _mark_vertices(touched, grid, vertices, step / _TOLERANCES_A_CELL)
    return touched


def _mark_vertices(touched: Flags, grid: Grid, vertices: Floats, spacing: float) -> None:
    """An island can slip between the quarters' centres, so the cells that hold its vertices count too."""
    # Projecting is slow, so of neighbours within a square of `spacing` degrees only the first is kept.
    squares = np.floor(vertices / spacing)
    lon, lat = vertices[np.diff(squares, axis=0, prepend=np.inf).any(axis=1)].T
    x, y = crs.positions_of(grid.crs, lat, lon)
    inside = (x >= grid.west) & (x < grid.east) & (y > grid.south) & (y <= grid.north)
    rows = ((grid.north - y[inside]) / grid.resolution).astype(int)
    columns = ((x[inside] - grid.west) / grid.resolution).astype(int)
    touched[rows.clip(max=grid.rows - 1), columns.clip(max=grid.columns - 1)] = True


def _near(boxes: Floats, bounds: Bounds) -> Integers:
    """The numbers of the boxes [n, 4] that overlap the bounds."""
    west, south, east, north = bounds
    return np.flatnonzero((boxes[:, 0] < east) & (boxes[:, 2] > west) & (boxes[:, 1] < north) & (boxes[:, 3] > south))


def _filled(rings: Runs) -> Any:
    if not len(rings):
        return np.empty(0, dtype=object)
    offsets = rings.starts, np.arange(len(rings) + 1)
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, rings.points, offsets)


def _rasterized(shapes: list[dict[str, Any]], cells: _Cells) -> Flags:
    if not shapes:
        return np.zeros(cells.shape, dtype=bool)
    transform = from_origin(cells.west, cells.north, cells.step, cells.step)
    touched: Flags = rasterize(shapes, cells.shape, transform=transform, all_touched=True, dtype="uint8") > 0
    return touched


def _as_geojson(rings: Runs, polygon_starts: Integers | None = None) -> list[dict[str, Any]]:
    """Many times faster than shapely's own conversion. By default each ring is a polygon of its own."""
    points = rings.points.tolist()
    outlines = [points[first:last] for first, last in pairwise(rings.starts.tolist())]
    starts = range(len(rings) + 1) if polygon_starts is None else polygon_starts.tolist()
    return [{"type": "Polygon", "coordinates": outlines[first:last]} for first, last in pairwise(starts)]
