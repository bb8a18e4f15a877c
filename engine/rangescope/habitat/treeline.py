"""Ground above the trees, which holds no woods or farms, and which snow closes for half of the year.

A regional value comes from the valleys, where people are, and says little of the summits between them.
"""

import numpy as np
import torch
from torch import Tensor

from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION
from rangescope.habitat.habits import HABITATS, USE_WEIGHTS, Habits
from rangescope.habitat.sites import Sites
from rangescope.weeks import WEEKS

# Metres by degrees from the equator. In the tropics it is the snowline, since waders winter on the highest lakes.
_TREELINE_M = {23: 5000, 30: 4000, 40: 3000, 47: 2100, 60: 900, 70: 500}
_WIDTH_M = 600  # over which the ground goes from open to closed
_DEGREES = np.arange(91)
_LINE_M = np.interp(_DEGREES, list(_TREELINE_M), list(_TREELINE_M.values()))
_IS_ABOVE = torch.from_numpy((BANDS_M - _LINE_M[:, None]) / _WIDTH_M + 0.5).float().clamp(0, 1)  # [degrees, bands]
_NORTHERN_MIDWINTER = 3
_HALF_WINTER_WEEKS = 10
_FULL_MIGRANT_IN_SNOW = -2.0
_IS_WOODED = torch.tensor([float("forest" in cover or "trees" in cover) for cover in COVERS])
_ABOVE_THE_TREES = {"grassland": 1, "bare ground": 1, "fresh water": 1, "the coast": 1, "scrub": 0.6}
_IS_ABOVE_THE_TREES = torch.tensor([_ABOVE_THE_TREES.get(habitat, 0.0) for habitat in HABITATS])
_WITHOUT_ITS_HABITATS = -1.5


def share_above(sites: Sites) -> Tensor:
    """[sites]: how much of each lies above the trees. Its best place is there only if all of it is."""
    degrees = sites.lat.abs().clamp(max=len(_DEGREES) - 1.001)
    nearer = degrees.long()
    is_above = torch.lerp(_IS_ABOVE[nearer], _IS_ABOVE[nearer + 1], (degrees - nearer).unsqueeze(1))
    share = (sites.here[:, ELEVATION] * is_above).sum(dim=1).clamp_(max=1)
    return share**8 if sites.best else share


def treeless_log_odds(share: Tensor, here: Tensor, habits: Habits) -> Tensor:
    """[sites, birds], for sites with that `share` above the trees and these features.

    Inland, forest climbs higher than its latitude suggests, so the measured cover must agree.
    """
    treeless = share * (1 - here[:, COVER] @ _IS_WOODED)
    at_home = (USE_WEIGHTS[habits.use.long()] * _IS_ABOVE_THE_TREES).amax(dim=1).maximum(habits.at_sea)
    return torch.outer(treeless, _WITHOUT_ITS_HABITATS * (1 - at_home))


def snow_log_odds(share: Tensor, lat: Tensor, habits: Habits, weeks: Tensor) -> Tensor:
    """[weeks, sites, birds], for sites with that `share` above the trees. `weeks` broadcasts against [1, sites]."""
    midwinter = _NORTHERN_MIDWINTER + (lat < 0) * (WEEKS // 2)
    apart = (weeks - midwinter).abs()
    is_winter = ((_HALF_WINTER_WEEKS - torch.minimum(apart, WEEKS - apart)) / 1.5).sigmoid()
    # Many partial migrants, such as accentors, stay on the mountain, so they lose far less.
    return (share * is_winter).unsqueeze(2) * (_FULL_MIGRANT_IN_SNOW * habits.migration.square())
