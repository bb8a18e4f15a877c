"""Ground above the trees, which holds no woods or farms.

A regional value comes from the valleys, where people are, and says little of the summits between them.
"""

import torch
from torch import Tensor

from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION
from rangescope.habitat.habits import HABITATS, MAIN_USE, SETTLED, USE_WEIGHTS
from rangescope.habitat.sites import Sites

_WIDTH_M = 600  # over which the ground goes from open to closed
_BANDS = torch.from_numpy(BANDS_M / _WIDTH_M + 0.5)
_IS_WOODED = torch.tensor([float("forest" in cover or "trees" in cover) for cover in COVERS])
_ABOVE_THE_TREES = {"grassland": 1, "bare ground": 1, "fresh water": 1, "the coast": 1, "scrub": 0.6}
_IS_ABOVE_THE_TREES = torch.tensor([_ABOVE_THE_TREES.get(habitat, 0.0) for habitat in HABITATS])
_WITHOUT_ITS_HABITATS = -2.5
# The grass and water of a bird of towns are lawns, pastures and ponds, unless it lives mainly on bare ground too.
_OF_THE_VALLEYS = 0.8
# A bird of the tops is on few of the valleys' checklists, and on most of those from above the trees.
_OF_THE_TOPS = 1.2
_GRASSLAND = HABITATS.index("grassland")
_TOWNS = HABITATS.index("towns")
_BARE_GROUND = HABITATS.index("bare ground")


def open_tops(sites: Sites) -> Tensor:
    """[sites, 2]: the treeless share, and how much of that the region's own checklists do not stand for."""
    is_above = bands_above(sites.treeline_m)
    share = _share_of(is_above, sites.here)
    if not share.any():
        return torch.zeros(len(sites), 2)
    if sites.best:  # a site's best place is up there only if nearly all of it is
        share = share**8
    # Inland, forest climbs higher than its latitude suggests, so the measured cover must agree.
    treeless = share * (1 - sites.here[:, COVER] @ _IS_WOODED)
    return torch.stack([treeless, (treeless - _share_of(is_above, sites.around)).clamp_(min=0)], dim=1)


def bands_above(treeline_m: Tensor) -> Tensor:
    """[treelines, bands]: how far each band is above the trees, from 0 to 1."""
    return torch.sub(_BANDS, treeline_m.unsqueeze(1), alpha=1 / _WIDTH_M).clamp_(0, 1)


def _share_of(bands: Tensor, features: Tensor) -> Tensor:
    return (bands * features[:, ELEVATION]).sum(dim=1).clamp_(0, 1)


def log_odds_on_open_tops(use: Tensor, is_seabird: Tensor) -> Tensor:
    """[birds, 2], for the two shares of `open_tops`, from each bird's use of HABITATS."""
    is_main = use == MAIN_USE
    use = USE_WEIGHTS.take(use.long())
    at_home = (use * _IS_ABOVE_THE_TREES).amax(dim=1) * (1 - _OF_THE_VALLEYS * use[:, _TOWNS])
    at_home = at_home.maximum(is_main[:, _BARE_GROUND]).maximum(is_seabird)
    of_the_valleys = use[:, SETTLED].amax(dim=1)
    of_the_tops = (is_main[:, _GRASSLAND] | is_main[:, _BARE_GROUND]) * (1 - of_the_valleys.square())
    return torch.stack([_WITHOUT_ITS_HABITATS * (1 - at_home), _OF_THE_TOPS * of_the_tops], dim=1)
