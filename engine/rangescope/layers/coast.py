"""Dividing an area at the coast."""

import shapely

from rangescope.geo.areas import Area, within_world
from rangescope.geo.land import distance_km
from rangescope.geo.masks import land_polygons

# The coast is drawn to a few kilometres, so it cannot say how much of a smaller area near it is land.
_SMALLEST_DIVIDED_KM2 = 50
# An outline that follows the coast leaves slivers of sea, where the two were drawn differently.
_SLIVERS_SHARE = 0.005


def land_and_sea(area: Area) -> tuple[Area | None, Area | None]:
    """Either is None if the area has none. Lakes are land."""
    if area.km2 < _SMALLEST_DIVIDED_KM2:
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(area.geometry)).T
        return (area, None) if distance_km(lat, lon)[0] == 0 else (None, area)
    polygons = land_polygons()
    shapely.prepare(area.geometry)
    near = polygons[shapely.intersects(area.geometry, shapely.envelope(polygons))]
    clipped = shapely.make_valid(shapely.clip_by_rect(near, *area.geometry.bounds), method="structure")
    coast = shapely.union_all(clipped)
    land = shapely.intersection(area.geometry, coast)
    if land.area == 0:
        return None, area
    if land.area > area.geometry.area * (1 - _SLIVERS_SHARE):
        return area, None
    sea = shapely.difference(area.geometry, coast)
    return Area(area.name, within_world(land)), Area(area.name, within_world(sea))
