"""Coordinate systems other than latitude and longitude. A model takes any point, so nothing is ever warped."""

import math
from functools import lru_cache

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.sphere import DEGREES, EARTH_RADIUS_KM, Bounds, unit_vectors, wrap_longitude

_MESH = 257  # points each way at which a box is projected
# Past the edge of the world a projection's inverse often gives some place, but one that does not lead back.
_ROUND_TRIP_METRES = 50


@lru_cache(8)
def parse_crs(text: str) -> CRS:
    try:
        crs = CRS.from_user_input(text)
        Transformer.from_crs(DEGREES, crs)
    except ProjError:
        raise InputError(
            f"{text!r} is not a coordinate system of the Earth that PROJ knows. Give a code such as EPSG:8857.",
            options=["crs"],
        ) from None
    if crs.is_compound or not (crs.is_projected or crs.is_geographic):
        message = f"{crs.name} is not a system for flat maps. Give a projected one, such as EPSG:8857."
        raise InputError(message, options=["crs"])
    return crs


@lru_cache(8)
def is_degrees(crs: str) -> bool:
    """Whether it is latitude and longitude on WGS 84, under any name."""
    return parse_crs(crs).equals(DEGREES, ignore_axis_order=True)


def unit_name(crs: str) -> str:
    return str(parse_crs(crs).axis_info[0].unit_name)


def unit_metres(crs: str) -> float:
    """The length of one of the system's units. An angle is measured along the equator."""
    system = parse_crs(crs)
    factor = float(system.axis_info[0].unit_conversion_factor)  # to radians, or to metres
    return factor * EARTH_RADIUS_KM * 1000 if system.is_geographic else factor


def area_of_use(crs: str) -> Bounds | None:
    area = parse_crs(crs).area_of_use
    return area.bounds if area else None


def places_at(crs: str, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Latitude and longitude; NaN off the edge of the world."""
    lon, lat = _transformer(crs).transform(x, y, direction="INVERSE")
    again_x, again_y = _transformer(crs).transform(lon, lat)
    with np.errstate(invalid="ignore"):
        real = (np.hypot(again_x - x, again_y - y) * unit_metres(crs) < _ROUND_TRIP_METRES) & (np.abs(lat) <= 90)
        return np.where(real, lat, np.nan), np.where(real, wrap_longitude(lon), np.nan)


def positions_of(crs: str, lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
    """x and y; infinite where the system cannot show a place."""
    x, y = _transformer(crs).transform(lon, lat)
    return x, y


def projected_bounds(crs: str, west: float, south: float, east: float, north: float) -> Bounds:
    """The least and greatest x and y of a box in degrees. Its inside counts too, since it may hold a pole or a seam."""
    lat = np.repeat(np.linspace(south, north, _MESH), _MESH)
    lon = np.tile(np.linspace(west, east, _MESH), _MESH)
    lon = np.where(lon > 180, lon - 360, lon)
    x, y = positions_of(crs, lat, lon)
    back = unit_vectors(*places_at(crs, x, y))
    real = (back * unit_vectors(lat, lon)).sum(axis=1) > math.cos(1e-4)
    if not real.any():
        message = f"{parse_crs(crs).name} cannot show that area. Choose another coordinate system."
        raise InputError(message, options=["crs"])
    return float(x[real].min()), float(y[real].min()), float(x[real].max()), float(y[real].max())


@lru_cache(8)
def _transformer(crs: str) -> Transformer:
    return Transformer.from_crs(DEGREES, parse_crs(crs), always_xy=True)
