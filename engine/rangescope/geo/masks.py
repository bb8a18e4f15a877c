"""Which cells of a grid touch land, or an area."""

import math
from collections.abc import Iterator
from dataclasses import replace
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
from rangescope.geo.sphere import EARTH_RADIUS_KM, narrowest_box

_MAX_LOOKUP_CELLS = 16_000_000


def touches_land(grid: Grid) -> Flags:
    """Any part of a cell counts, so that coasts and small islands keep their values. Lakes are land."""
    return _touches(grid, _land())


def touches_area(grid: Grid, area: Area) -> Flags:
    return _touches(grid, shapely.get_parts(area.geometry))


def _touches(grid: Grid, polygons: Any) -> Flags:
    if not grid.in_degrees:
        return _touches_projected(grid, polygons)
    touched = np.zeros(grid.shape, dtype=bool)
    west, south, east, north = shapely.bounds(polygons).T
    for turn in (-360, 0, 360):  # a grid that crosses 180 degrees meets the world twice
        near = (west + turn < grid.east) & (east + turn > grid.west) & (south < grid.north) & (north > grid.south)
        if near.any():
            transform = from_origin(grid.west - turn, grid.north, grid.resolution, grid.resolution)
            touched |= rasterize(_as_geojson(polygons[near]), grid.shape, transform=transform, all_touched=True) > 0
    return touched


def _touches_projected(grid: Grid, polygons: Any) -> Flags:
    """By looking up each cell's quarters in a mask in degrees. Projecting the polygons would tear them at any seam."""
    quarters = replace(grid, resolution=grid.resolution / 2, rows=2 * grid.rows, columns=2 * grid.columns)
    lat, lon = quarters.centres()
    touched, real = np.zeros(quarters.size, dtype=bool), np.isfinite(lat)
    if not real.any():
        return np.zeros(grid.shape, dtype=bool)
    step = math.degrees(quarters.resolution * crs.unit_metres(grid.crs) / 1000 / EARTH_RADIUS_KM)
    west, south, east, north = narrowest_box(lat[real], lon[real], margin=2 * step)
    step = max(step, math.sqrt((east - west) * (north - south) / _MAX_LOOKUP_CELLS))
    lookup = Grid(west, north, step, math.ceil((north - south) / step), math.ceil((east - west) / step))
    touched[real] = _touches(lookup, polygons)[lookup.locate(lat[real], lon[real])]
    cells: Flags = np.any(touched.reshape(grid.rows, 2, grid.columns, 2), axis=(1, 3))
    # An island can slip between the quarters' centres, so its corners count too.
    lon, lat = shapely.get_coordinates(polygons).T
    near = (lat >= south) & (lat <= north) & ((lon - west) % 360 <= east - west)
    x, y = crs.positions_of(grid.crs, lat[near], lon[near])
    inside = (x >= grid.west) & (x < grid.east) & (y > grid.south) & (y <= grid.north)
    rows, columns = (
        (offsets / grid.resolution).astype(int) for offsets in (grid.north - y[inside], x[inside] - grid.west)
    )
    cells[rows.clip(max=grid.rows - 1), columns.clip(max=grid.columns - 1)] = True
    return cells


def _as_geojson(polygons: Any) -> Iterator[dict[str, Any]]:
    """Many times faster than shapely's own conversion."""
    _, points, (ring_starts, polygon_starts) = shapely.to_ragged_array(polygons)
    rings = np.split(points, ring_starts[1:-1])
    for first, last in pairwise(polygon_starts.tolist()):
        yield {"type": "Polygon", "coordinates": [ring.tolist() for ring in rings[first:last]]}


@cache
def _land() -> Any:
    """The basemap's land, which has no holes."""
    rings = load_runs("basemap.npz", "land.fine")
    offsets = rings.starts, np.arange(len(rings.starts))
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, rings.points, offsets)
