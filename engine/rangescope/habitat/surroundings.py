"""The land around a place, as birders visit it.

A geomodel learns from checklists, and most of those come from towns, farms, valleys and the water's edge. Its value
therefore stands for those parts of a region, and not for the forest or the summits that may cover most of it.
"""

import numpy as np

from rangescope.arrays import Floats
from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION, FEATURE_COUNT, SHORE, WATERSIDE

# How many times more often than forest, area for area, each is visited.
_VISITS_BY_COVER = {
    "town": 30,
    "cropland": 4,
    "mixed farmland": 4,
    "wetland": 4,
    "open water": 4,
    "bare ground": 0.3,
    "snow and ice": 0.3,
}
_VISITS_BY_THE_WATER = 4
_FEWER_VISITS_M = 1200  # visits fall by a factor of e over this height
_NO_LAND = 1e-12

_VISITS = np.ones(FEATURE_COUNT, np.float32)
_VISITS[ELEVATION] = np.exp(-BANDS_M.clip(min=0) / _FEWER_VISITS_M)
_VISITS[COVER] = [_VISITS_BY_COVER.get(cover, 1) for cover in COVERS]
_VISITS[[SHORE, WATERSIDE]] = _VISITS_BY_THE_WATER

# A row of features times `_TOTALS`, plus `_LEAST_TOTALS`, gives the visits among which each feature is a share.
_TOTALS = np.zeros((FEATURE_COUNT, FEATURE_COUNT), np.float32)
_LEAST_TOTALS = np.ones(FEATURE_COUNT, np.float32)
for _group in (ELEVATION, COVER):
    _TOTALS[_group, _group] = _VISITS[_group, None]
    _LEAST_TOTALS[_group] = _NO_LAND
_TOTALS[[SHORE, WATERSIDE], [SHORE, WATERSIDE]] = _VISITS_BY_THE_WATER - 1


def as_visited(around: Floats) -> Floats:
    """[sites, FEATURE_COUNT], from shares of the land to shares of the visits."""
    visited: Floats = around * _VISITS / (around @ _TOTALS + _LEAST_TOTALS)
    return visited
