"""Which cells of a grid touch land, or an area."""

from functools import cache
from typing import Any

import numpy as np
import shapely
from rasterio.features import rasterize
from rasterio.transform import from_origin

from rangescope.arrays import Flags
from rangescope.geo.areas import Area
from rangescope.geo.grid import Grid
from rangescope.geo.packed import load_runs


def touches_land(grid: Grid) -> Flags:
    """Any part of a cell counts, so that coasts and small islands keep their values. Lakes are land."""
    return _touches(grid, _land())


def touches_area(grid: Grid, area: Area) -> Flags:
    return _touches(grid, shapely.get_parts(area.geometry))


def _touches(grid: Grid, polygons: Any) -> Flags:
    touched = np.zeros(grid.shape, dtype=bool)
    west, south, east, north = shapely.bounds(polygons).T
    for turn in (0, 360):  # a grid that crosses 180 degrees meets the world twice
        near = (west + turn < grid.east) & (east + turn > grid.west) & (south < grid.north) & (north > grid.south)
        if near.any():
            transform = from_origin(grid.west - turn, grid.north, grid.resolution, grid.resolution)
            touched |= (
                rasterize(map(_as_geojson, polygons[near]), grid.shape, transform=transform, all_touched=True) > 0
            )
    return touched


def _as_geojson(polygon: Any) -> dict[str, Any]:
    """Several times faster than shapely's own conversion."""
    rings = [shapely.get_coordinates(ring).tolist() for ring in shapely.get_rings(polygon)]
    return {"type": "Polygon", "coordinates": rings}


@cache
def _land() -> Any:
    """The basemap's land, which has no holes."""
    rings = load_runs("basemap.npz", "land.fine")
    offsets = rings.starts, np.arange(len(rings.starts))
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, rings.points, offsets)
