"""Ground that stands above the land around it.

A regional value comes mostly from the valleys, where a checklist is filled with birds of towns and farms. Higher up, a
bird of wild ground is on more checklists than that value suggests, for as long as the height suits it.
"""

import torch
from torch import Tensor

from rangescope.habitat.features import BANDS_M, ELEVATION
from rangescope.habitat.habits import COAST, FRESH_WATER, MAIN_USE, SETTLED, USE_WEIGHTS
from rangescope.habitat.sites import Sites

_BANDS_KM = torch.from_numpy(BANDS_M / 1000)
_HIGHEST_RISE_KM = 1  # the surveys have no sites beyond this
_LOG_ODDS_A_KM = 0.7


def rise_km(sites: Sites) -> Tensor:
    """[sites, 1]: how far each is above its surroundings as birders visit them."""
    rise = (sites.here[:, ELEVATION] - sites.around[:, ELEVATION]) @ _BANDS_KM
    return rise.clamp_(0, _HIGHEST_RISE_KM).unsqueeze(1)


def log_odds_of_a_rise(use: Tensor) -> Tensor:
    """[birds, 1] for each kilometre, from each bird's use of HABITATS. A waterbird follows only its water."""
    of_settled_ground = USE_WEIGHTS.take(use[:, SETTLED].amax(dim=1).long())
    is_land_bird = use[:, [FRESH_WATER, COAST]].amax(dim=1) < MAIN_USE
    return (_LOG_ODDS_A_KM * (1 - of_settled_ground) * is_land_bird).unsqueeze(1)
