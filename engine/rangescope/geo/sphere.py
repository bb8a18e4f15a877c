"""Coordinates on the globe. Latitude always comes before longitude, and both are degrees."""

import numpy as np
from numpy.typing import ArrayLike

from rangescope.arrays import Floats
from rangescope.errors import InputError

EARTH_RADIUS_KM = 6371.0072  # the sphere with the area of the WGS 84 ellipsoid
DEGREES = "EPSG:4326"

Bounds = tuple[float, float, float, float]  # west, south, east, north
WORLD_BOUNDS = (-180.0, -90.0, 180.0, 90.0)


def checked_coordinates(lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats]:
    """As arrays, if every one is a number on the globe."""
    try:
        lats = np.asarray(lat, dtype=np.float64)
        lons = np.asarray(lon, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("Latitude and longitude must be numbers, in decimal degrees.") from None
    for name, values, limit in (("Latitude", lats, 90), ("Longitude", lons, 180)):
        outside = values[~(np.abs(values) <= limit)]
        if outside.size:
            swapped = limit == 90 and (np.abs(lons) <= 90).all() and (np.abs(lats) <= 180).all()
            hint = "Are latitude and longitude swapped?" if swapped else "Give decimal degrees."
            raise InputError(f"{name} {outside[0]:g} is outside -{limit} to {limit}. {hint}")
    return lats, lons


def checked_box(west: float, south: float, east: float, north: float) -> Bounds:
    """Check a user's box. If its east is less than its west it crosses 180 degrees, and east is given past 180."""
    checked_coordinates([south, north], [west, east])
    if south >= north:
        raise InputError(f"South ({south:g}) must be below north ({north:g}). The order is west south east north.")
    if east < west:
        east += 360
    if east == west:
        raise InputError("West and east are the same longitude. The order is west south east north.")
    return west, south, east, north


def wrap_longitude(lon: ArrayLike) -> Floats:
    """Into -180 to 180."""
    return within_one_turn(np.asarray(lon, dtype=np.float64) + 180) - 180


def within_one_turn(degrees: Floats) -> Floats:
    """`degrees % 360`, which numpy computes several times slower."""
    within: Floats = degrees - 360 * np.floor(degrees / 360)
    return within


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """[..., 3], with z through the North Pole."""
    phi = np.radians(lat)
    lam = np.radians(lon)
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def even_points(count: int) -> tuple[Floats, Floats]:
    """A Fibonacci spiral, in which each point stands for the same area."""
    turns = np.arange(count) + 0.5
    golden_angle = 180 * (3 - 5**0.5)
    return np.degrees(np.arcsin(1 - 2 * turns / count)), wrap_longitude(turns * golden_angle)


def format_coordinates(lat: float, lon: float) -> str:
    """With hemispheres, so that a lost sign shows: "50.83° N, 12.92° E"."""
    return f"{abs(lat):.2f}° {'S' if lat < 0 else 'N'}, {abs(lon):.2f}° {'W' if lon < 0 else 'E'}"


def narrowest_box(lat: Floats, lon: Floats, margin: float) -> Bounds:
    """West, south, east and north around points. East lies beyond west, past 180 if need be."""
    ordered = np.sort(lon)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    west = float(ordered[(gaps.argmax() + 1) % len(ordered)])
    east = west + 360 - float(gaps.max())
    south = max(float(lat.min()) - margin, -90)
    north = min(float(lat.max()) + margin, 90)
    return west - margin, south, east + margin, north
