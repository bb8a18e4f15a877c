"""Ground above the trees, which holds no woods or farms, and which snow closes for half of the year.

A regional value comes from the valleys, where people are, and says little of the summits between them.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION
from rangescope.habitat.habits import HABITATS, USE_WEIGHTS, Habits
from rangescope.habitat.sites import Sites
from rangescope.weeks import WEEKS

_WIDTH_M = 600  # over which the ground goes from open to closed
_BANDS = torch.from_numpy(BANDS_M / _WIDTH_M + 0.5)
_NORTHERN_MIDWINTER = 3
_HALF_WINTER_WEEKS = 10
_THAW_WEEKS = 7
_FULL_MIGRANT_IN_SNOW = -2.0
_IS_WOODED = torch.tensor([float("forest" in cover or "trees" in cover) for cover in COVERS])
_ABOVE_THE_TREES = {"grassland": 1, "bare ground": 1, "fresh water": 1, "the coast": 1, "scrub": 0.6}
_IS_ABOVE_THE_TREES = torch.tensor([_ABOVE_THE_TREES.get(habitat, 0.0) for habitat in HABITATS])
_WITHOUT_ITS_HABITATS = -2.5
# The grass and water of a bird of towns are lawns, pastures and ponds, unless it lives mainly on bare ground too.
_OF_THE_VALLEYS = 0.8
# A bird of the tops is on few of the valleys' checklists, and on most of those from above the trees.
_OF_THE_TOPS = 1.2
_MAIN = len(USE_WEIGHTS) - 1
_GRASSLAND = HABITATS.index("grassland")
_FARMLAND = HABITATS.index("farmland")
_TOWNS = HABITATS.index("towns")
_BARE_GROUND = HABITATS.index("bare ground")


class Summits(NamedTuple):
    """The parts of some sites that lie above the trees."""

    sites: Sites
    share: Tensor  # [sites]

    @staticmethod
    def of(sites: Sites) -> "Summits":
        share = _share_above(sites.here, sites.treeline_m)
        # A site's best place is up there only if nearly all of it is.
        return Summits(sites, share**8 if sites.best else share)

    def open_tops(self) -> Tensor:
        """[sites, 2]: the treeless share, and how much of that the region's own checklists do not stand for."""
        if not self.share.any():
            return torch.zeros(len(self.share), 2)
        # Inland, forest climbs higher than its latitude suggests, so the measured cover must agree.
        treeless = self.share * (1 - self.sites.here[:, COVER] @ _IS_WOODED)
        visited = _share_above(self.sites.around, self.sites.treeline_m)
        return torch.stack([treeless, (treeless - visited).clamp_(min=0)], dim=1)

    def snow(self, weeks: Tensor) -> Tensor:
        """[weeks, sites]: the share that winter has closed. `weeks` broadcasts against [1, sites]."""
        apart = (weeks - _NORTHERN_MIDWINTER - (self.sites.climate_lat < 0) * (WEEKS // 2)).abs()
        from_midwinter = torch.minimum(apart, WEEKS - apart)
        return self.share * ((_HALF_WINTER_WEEKS - from_midwinter) / _THAW_WEEKS + 0.5).clamp_(0, 1)


def _share_above(features: Tensor, treeline_m: Tensor) -> Tensor:
    is_above = torch.sub(_BANDS, treeline_m.unsqueeze(1), alpha=1 / _WIDTH_M).clamp_(0, 1)
    return is_above.mul_(features[:, ELEVATION]).sum(dim=1).clamp_(0, 1)


def log_odds_on_open_tops(habits: Habits) -> Tensor:
    """[birds, 2], for the two shares of `Summits.open_tops`."""
    is_main = habits.use == _MAIN
    use = USE_WEIGHTS.take(habits.use.long())
    at_home = (use * _IS_ABOVE_THE_TREES).amax(dim=1) * (1 - _OF_THE_VALLEYS * use[:, _TOWNS])
    at_home = at_home.maximum(is_main[:, _BARE_GROUND]).maximum(habits.at_sea)
    of_the_valleys = use[:, [_TOWNS, _FARMLAND]].amax(dim=1)
    of_the_tops = (is_main[:, _GRASSLAND] | is_main[:, _BARE_GROUND]) * (1 - of_the_valleys.square())
    return torch.stack([_WITHOUT_ITS_HABITATS * (1 - at_home), _OF_THE_TOPS * of_the_tops], dim=1)


def log_odds_in_snow(habits: Habits) -> Tensor:
    """[birds]. Many partial migrants, such as accentors, stay on the mountain, so they lose far less."""
    return _FULL_MIGRANT_IN_SNOW * habits.migration.square()
