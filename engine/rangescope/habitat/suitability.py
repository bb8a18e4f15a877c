"""How well each band of elevation and each kind of cover suits a bird, from 0 to 1."""

import torch
from torch import Tensor

from rangescope.habitat import features
from rangescope.habitat.climate import treeline_m
from rangescope.habitat.features import BANDS_M, COVER, COVERS, LAND
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITATS, USE_WEIGHTS

LEAST_FOR_ELEVATION = 0.001
LEAST_FOR_COVER = 0.01

# How much of each habitat a pixel of each cover holds. A pixel is 5 km wide, and has the name of its commonest cover.
HABITATS_IN_COVER: dict[str, dict[str, float]] = {
    "conifer forest": {"forest": 1, "woodland": 0.6},
    "evergreen broadleaf forest": {"forest": 1, "woodland": 0.45},
    "deciduous or mixed forest": {"forest": 1, "woodland": 0.8},
    "open forest": {"woodland": 1, "forest": 0.65, "scrub": 0.55, "farmland": 0.4},
    "savanna or scattered trees": {"woodland": 1, "scrub": 0.8, "grassland": 0.65, "farmland": 0.65, "forest": 0.3},
    "shrubland": {"scrub": 1, "grassland": 0.7, "bare ground": 0.7, "woodland": 0.4},
    "grassland": {"grassland": 1, "scrub": 0.7, "farmland": 0.7, "bare ground": 0.5, "woodland": 0.45},
    "wetland": {"fresh water": 1, "grassland": 0.5, "woodland": 0.5, "scrub": 0.4, "forest": 0.3},
    "cropland": {"farmland": 1, "grassland": 0.55, "towns": 0.55, "woodland": 0.4, "scrub": 0.4},
    "mixed farmland": {"farmland": 1, "woodland": 0.8, "towns": 0.65, "scrub": 0.6, "grassland": 0.5, "forest": 0.3},
    "town": {"towns": 1, "woodland": 0.45, "farmland": 0.4},
    "bare ground": {"bare ground": 1, "scrub": 0.35, "grassland": 0.3},
    "snow and ice": {"bare ground": 0.3},
    "open water": {"fresh water": 1},
    "land of unknown cover": dict.fromkeys(HABITATS, 0.8),
}
_CONTENTS = torch.tensor([[HABITATS_IN_COVER[cover].get(habitat, 0.0) for habitat in HABITATS] for cover in COVERS])
_BANDS_KM = torch.from_numpy(BANDS_M / 1000)
_UNMAPPED_PONDS = 0.2  # most fresh water is too small to be on the map
_LOWLAND_M = 100  # a bird that comes down this far has no lower limit
_STRAYING_KM = (0.3, 0.1)  # suitability is a half this far below the lowest floors, and below one of 1 km or more
_LOWEST_SHARE_OF_TREELINE = 0.15


def usual_heights(labelled: Tensor, fall: Tensor, latitude: float | Tensor) -> Tensor:
    """[birds, 2]: the usual lowest and highest metres at a climate latitude, north or south.

    `labelled` and `fall` are as `Habits` has them for one season. Latitudes [n, 1, 1] give [n, birds, 2].
    """
    nearer, farther = labelled.unbind(dim=1)
    latitude = torch.as_tensor(latitude, dtype=torch.float32).abs()
    way = (latitude - nearer[:, 2:]) / (farther[:, 2:] - nearer[:, 2:]).clamp(min=1)
    here, as_labelled = (torch.as_tensor(treeline_m(one.numpy())) for one in (latitude, farther[:, 2:]))
    fallen = (here / as_labelled).clamp(_LOWEST_SHARE_OF_TREELINE, 1) ** fall.unsqueeze(1)
    return torch.lerp(nearer[:, :2], farther[:, :2], way.clamp(0, 1)) * fallen


def of_bands(heights: Tensor) -> Tensor:
    """Usual heights [..., birds, 2] to [..., bands, birds], which is 1 in each bird's best band."""
    low, high = heights.unsqueeze(-3).unbind(dim=-1)
    bands_km = _BANDS_KM[:, None]
    # A floor of minus infinity is none at all.
    floor_km = torch.where(low > _LOWLAND_M, low / 1000, -torch.inf)
    # A bird of the foothills often strays to the plain, and a bird of the heights seldom to the foothills.
    halfway_km = floor_km - (_STRAYING_KM[0] - floor_km / 5).clamp(_STRAYING_KM[1], _STRAYING_KM[0])
    above_its_floor = (bands_km - halfway_km).mul_(7).sigmoid_()
    below_its_ceiling = (high / 1000 - bands_km).mul_(4.5).sigmoid_()
    suitability = above_its_floor.mul_(below_its_ceiling)
    return suitability.div_(suitability[..., 1:, :].amax(dim=-2, keepdim=True)).add_(LEAST_FOR_ELEVATION)


def of_covers(use: Tensor) -> Tensor:
    """From `Habits.use` for one season to [birds, finer features]: what each adds to the suitability of a site."""
    use = USE_WEIGHTS[use.long()].T.contiguous()
    weights = torch.zeros(LAND - COVER.start, use.shape[1])
    weights[: len(COVERS)] = (_CONTENTS.unsqueeze(2) * use).amax(dim=1)
    weights[: len(COVERS)] += LEAST_FOR_COVER + _UNMAPPED_PONDS * use[FRESH_WATER]
    weights[features.WATERSIDE - COVER.start] = (1 - _UNMAPPED_PONDS) * use[FRESH_WATER]
    weights[features.SHORE - COVER.start] = use[COAST]
    return weights.T.contiguous()
