"""Which cells of a grid touch land, or an area."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from rasterio.features import rasterize
from rasterio.transform import from_origin

from rangescope.arrays import Flags
from rangescope.geo import crs
from rangescope.geo.areas import Area
from rangescope.geo.grid import Grid
from rangescope.geo.packed import load_runs
from rangescope.geo.sphere import EARTH_RADIUS_KM, Bounds, narrowest_box

_MAX_LOOKUP_CELLS = 16_000_000


def touches_land(grid: Grid) -> Flags:
    """Any part of a cell counts, so that coasts and small islands keep their values. Lakes are land."""
    return _touches(grid, land_polygons())


def touches_area(grid: Grid, area: Area) -> Flags:
    return _touches(grid, shapely.get_parts(area.geometry))


@cache
def land_polygons() -> Any:
    """The basemap's land, as an array of shapely polygons. They have no holes, and none is wider than 5 degrees."""
    rings = load_runs("basemap.npz", "land.fine")
    offsets = rings.starts, np.arange(len(rings.starts))
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, rings.points, offsets)


_land = land_polygons  # INTERIM


def _touches(grid: Grid, polygons: Any) -> Flags:
    if grid.in_degrees:
        return _rasterized(polygons, grid.west, grid.north, grid.resolution, grid.shape)
    return _touches_projected(grid, polygons)


def _rasterized(polygons: Any, left: float, top: float, step: float, shape: tuple[int, int]) -> Flags:
    """Which cells of `step` degrees, counted from a north-west corner, touch any of the polygons."""
    bottom = top - shape[0] * step
    right = left + shape[1] * step
    touched = np.zeros(shape, dtype=bool)
    west, south, east, north = shapely.bounds(polygons).T
    for turn in (-360, 0, 360):  # cells that cross 180 degrees meet the world twice
        near = (west + turn < right) & (east + turn > left) & (south < top) & (north > bottom)
        if near.any():
            transform = from_origin(left - turn, top, step, step)
            touched |= rasterize(_as_geojson(polygons[near]), shape, transform=transform, all_touched=True) > 0
    return touched


def _touches_projected(grid: Grid, polygons: Any) -> Flags:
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
    west, south, east, north = box = narrowest_box(lat, lon, margin=2 * step)
    step = max(step, math.sqrt((east - west) * (north - south) / _MAX_LOOKUP_CELLS))
    shape = int((north - south) / step) + 1, int((east - west) / step) + 1
    lookup = _rasterized(polygons, west, north, step, shape)
    quarters = np.zeros(on_the_globe.shape, dtype=bool)
    quarters[on_the_globe] = lookup[((north - lat) / step).astype(int), ((lon - west) % 360 / step).astype(int)]

    touched: Flags = np.any(quarters.reshape(grid.rows, 2, grid.columns, 2), axis=(1, 3))
    _mark_vertices(touched, grid, polygons, box)
    return touched


def _mark_vertices(touched: Flags, grid: Grid, polygons: Any, box: Bounds) -> None:
    """An island can slip between the quarters' centres, so the cells that hold its vertices count too."""
    west, south, east, north = box
    lon, lat = shapely.get_coordinates(polygons).T
    near = (lat >= south) & (lat <= north) & ((lon - west) % 360 <= east - west)
    lat = lat[near]
    lon = lon[near]
    x, y = crs.positions_of(grid.crs, lat, lon)
    inside = (x >= grid.west) & (x < grid.east) & (y > grid.south) & (y <= grid.north)
    touched[grid.locate(lat[inside], lon[inside])] = True


def _as_geojson(polygons: Any) -> Iterator[dict[str, Any]]:
    """Many times faster than shapely's own conversion."""
    _, points, (ring_starts, polygon_starts) = shapely.to_ragged_array(polygons)
    rings = np.split(points, ring_starts[1:-1])
    for first, last in pairwise(polygon_starts.tolist()):
        yield {"type": "Polygon", "coordinates": [ring.tolist() for ring in rings[first:last]]}
