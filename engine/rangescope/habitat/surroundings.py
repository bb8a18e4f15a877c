"""The land around a place, as birders visit it.

A geomodel learns from checklists, and most of those come from towns, farms, valleys and the water's edge. Its value
therefore stands for those parts of a region, and not for the forest or the summits that may cover most of it.
"""

import torch
from torch import Tensor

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

_VISITS = torch.ones(FEATURE_COUNT)
_VISITS[ELEVATION] = (torch.from_numpy(BANDS_M).clamp(min=0) / -_FEWER_VISITS_M).exp()
_VISITS[COVER] = torch.tensor([_VISITS_BY_COVER.get(cover, 1) for cover in COVERS])
_VISITS[[SHORE, WATERSIDE]] = _VISITS_BY_THE_WATER


def as_visited(around: Tensor) -> Tensor:
    """[sites, FEATURE_COUNT], from shares of the land to shares of the visits."""
    visits = around * _VISITS
    for group in (ELEVATION, COVER):
        visits[:, group].div_(visits[:, group].sum(dim=1, keepdim=True).add_(_NO_LAND))
    for nearness in (SHORE, WATERSIDE):
        visits[:, nearness].div_(visits[:, nearness] + (1 - around[:, nearness]))
    return visits
