"""Dividing an area at the coast."""

import shapely

from rangescope.geo.areas import Area
from rangescope.geo.land import distance_km
from rangescope.geo.masks import land_within
from rangescope.geo.polygons import within_world

# A small site on a coast is often a marsh, a mudflat or an islet that the coastline leaves in the sea.
_SMALLEST_DIVIDED_KM2 = 50
# An outline that follows the coast leaves slivers of sea, where the two were drawn differently.
_SLIVERS_SHARE = 0.005


def land_and_sea(area: Area) -> tuple[Area | None, Area | None]:
    """Either is None if the area has none. Lakes are land."""
    if area.is_land:
        return area, None
    if area.km2 < _SMALLEST_DIVIDED_KM2:
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(area.geometry)).T
        return (area, None) if distance_km(lat, lon)[0] == 0 else (None, area)
    land = land_within(area.geometry)
    if land.area == 0:
        return None, area
    if land.area > area.geometry.area * (1 - _SLIVERS_SHARE):
        return area, None
    sea = shapely.difference(area.geometry, land)
    return Area(area.name, within_world(land)), Area(area.name, within_world(sea))
