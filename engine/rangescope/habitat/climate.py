"""How cold a place's mountains are, by the height at which their trees stop. The heights are model-labelled.

A place's climate latitude is the northern latitude at which trees usually stop as high as they do there. Scotland's is
about 67°, and Tasmania's 53°.
"""

import numpy as np

from rangescope.arrays import Flags, Floats

# Metres by latitude. In the tropics it is the snowline, since waders winter on the highest lakes. The oceans keep
# southern summers cool, so trees stop far lower there.
_IN_THE_NORTH_M = {23: 5000, 30: 4000, 40: 3000, 47: 2100, 60: 900, 70: 500, 78: 100}
_IN_THE_SOUTH_M = {-65: 100, -55: 600, -43: 1400, -36: 2000, -30: 3700, -23: 5000}

# Trees stop lower on small or windy ranges near the sea, and higher on great plateaus. Each has its latitude and
# longitude, how many degrees of each it reaches, and its treeline in metres.
_MOUNTAINS = {
    "Iceland": (65, -19, 4, 11, 300),
    "Scotland": (57, -4.5, 4, 7, 600),
    "Wales and Ireland": (53, -6, 3, 6, 650),
    "inland Scandinavia": (62, 11, 3, 5, 1000),
    "the Vosges and Black Forest": (48.3, 7.5, 1.2, 2, 1400),
    "the Sudetes": (50.5, 15, 2, 9, 1300),
    "the Carpathians": (47, 24, 3, 5, 1750),
    "northern Spain": (41.5, -3, 3, 7, 2100),
    "the Apennines": (42.5, 13.5, 2.5, 4, 1850),
    "the Balkans": (41.5, 22, 4, 5, 2100),
    "the Caucasus": (42.5, 43, 2, 5, 2400),
    "Qinghai": (37, 100, 3, 6, 3800),
    "the Altai and Mongolia": (48.5, 100, 5, 15, 2400),
    "Tibet": (30.5, 92, 4, 12, 4600),
    "Korea and Sikhote-Alin": (45, 133, 5, 6, 1600),
    "Honshu": (36.3, 137.8, 3.5, 5, 2500),
    "Hokkaido": (42.5, 142, 4, 5, 1450),
    "Kamchatka": (55, 159, 6, 8, 800),
    "southern Alaska": (59, -152, 3, 16, 550),
    "the Yukon": (62.5, -134, 4, 9, 1250),
    "the Oregon coast": (44, -124, 3, 1.6, 1900),
    "the fog belt of California": (38, -123, 3.5, 1.6, 1900),
    "the coast of southern California": (34.3, -119.9, 1.5, 1.7, 2000),
    "the Great Lakes": (47, -85, 4, 10, 1250),
    "Alberta": (53, -115, 5, 9, 2150),
    "the Rockies": (41, -109, 8, 10, 3350),
    "the southern Appalachians": (37, -81, 4, 5, 2300),
    "the northern Appalachians": (45.5, -70, 4, 7, 1250),
    "Newfoundland and Labrador": (51, -59, 6, 9, 650),
    "the Barren Grounds": (63, -88, 6, 18, 100),
    "southern Greenland": (62, -48, 6, 9, 100),
    "the Bering coast of Alaska": (60, -166, 9, 6, 150),
}

_NORTHERN_LAT, _NORTHERN_M = np.array(list(_IN_THE_NORTH_M.items())).T
_SOUTHERN_LAT, _SOUTHERN_M = np.array(list(_IN_THE_SOUTH_M.items())).T
_LAT, _LON, _LAT_REACH, _LON_REACH, _METRES = np.array(list(_MOUNTAINS.values()), np.float32).T
_FARTHEST = 2  # reaches


def _latitude_of(treeline: Floats) -> Floats:
    return np.interp(-treeline, -_NORTHERN_M, _NORTHERN_LAT).astype(np.float32)


# Degrees to add to a latitude.
_SOUTHERN_SHIFTS = -_latitude_of(_SOUTHERN_M) - _SOUTHERN_LAT
_SHIFTS = _latitude_of(_METRES) - _LAT


def treeline_m(climate_lat: Floats) -> Floats:
    return np.interp(np.abs(climate_lat), _NORTHERN_LAT, _NORTHERN_M).astype(np.float32)


def climate_latitude(lat: Floats, lon: Floats) -> Floats:
    """From float32 degrees. It is negative in the south."""
    if not len(lat):
        return lat
    southward = np.interp(lat, _SOUTHERN_LAT, _SOUTHERN_SHIFTS).astype(np.float32)
    climate_lat: Floats = (lat + southward).clip(min=-90)
    near = _is_near(lat, _LAT, _LAT_REACH) & _is_near(lon, _LON, _LON_REACH)
    if not near.any():
        return climate_lat
    squares = np.square((lat - _LAT[near, None]) / _LAT_REACH[near, None])
    squares += np.square((lon - _LON[near, None]) / _LON_REACH[near, None])
    # This bell is exactly 0 at its farthest, so a place has the same climate whatever is asked with it.
    weights = np.square(np.square((1 - squares / _FARTHEST**2).clip(min=0)))
    climate_lat += _SHIFTS[near] @ weights / weights.sum(axis=0).clip(min=1)
    return climate_lat


def _is_near(degrees: Floats, middles: Floats, reaches: Floats) -> Flags:
    is_near: Flags = np.abs(middles.clip(degrees.min(), degrees.max()) - middles) < _FARTHEST * reaches
    return is_near
