"""The equations of the local term.

Suitability is a sum over a site's shares of elevation bands, or of kinds of cover. So a large cell gets the mean of its
parts' suitabilities, and keeps a mountain bird that its mean height would lose.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.habitat import features
from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION, LAND
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITATS, Habits, Strengths
from rangescope.habitat.sites import Sites
from rangescope.weeks import WEEKS

HIGHEST_LOG_ODDS = 1.5
FINER_FEATURES = slice(COVER.start, LAND)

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
_USE_WEIGHTS = torch.tensor([0.0, 0.22, 0.61, 1.0])
_CONTENTS = torch.tensor([[HABITATS_IN_COVER[cover].get(habitat, 0.0) for habitat in HABITATS] for cover in COVERS])
_BANDS_KM = torch.from_numpy(BANDS_M / 1000)
_LEAST_ELEVATION_SUITABILITY = 0.001
_LEAST_COVER_SUITABILITY = 0.02
# A regional value is never so low that it makes up for surroundings with no habitat at all.
_LEAST_AROUND = 0.1
_LAND_BIRD_AT_SEA = -2.0
_ON_AN_ICE_SHEET = -3.0  # a glacier has rock beside it, and an ice sheet has none
_ICE = COVER.start + list(COVERS).index("snow and ice")
_UNMAPPED_PONDS = 0.2  # most fresh water is too small to be on the map
_LOWLAND_M = 100  # a bird that comes down this far has no lower limit
_KNOT_DEGREES = 6  # heights that vary with latitude are worked out at this spacing
_AWAY_FREEDOM = 0.6  # how much of its tie to its breeding heights a full migrant loses outside that season
_ENOUGH_FOR_BEST = 0.01  # a share of a footprint that counts as having that habitat
_LEAST_BEST_COVER = 0.5
_BEST_FINER_GAIN = 0.3  # the finer part is known only as a mean, which the best place exceeds


class Parts(NamedTuple):
    """Log-odds [sites, birds], which add up to the term in the breeding season."""

    elevation: Tensor
    elevation_around: Tensor
    cover: Tensor
    cover_around: Tensor
    finer: Tensor
    level: Tensor


def parts(sites: Sites, habits: Habits, strengths: Strengths) -> Parts:
    here = sites.here
    finer = (here[:, FINER_FEATURES] - strengths.finer_around * sites.around[:, FINER_FEATURES]) @ habits.preferences.T
    if sites.best:
        here = (here / _ENOUGH_FOR_BEST).clamp_(max=1)
        here[:, features.SHORE : LAND] = (sites.here[:, features.SHORE : LAND] * 4).clamp_(max=1)
        finer = finer.clamp_(min=0).add_(_BEST_FINER_GAIN)
    elevation, elevation_around = elevation_suitability(sites.lat, habits, here, sites.around)
    cover = cover_suitability(here, habits).clamp(min=_LEAST_BEST_COVER if sites.best else 0)
    ice_sheet = (sites.here[:, _ICE] * sites.around[:, _ICE]) ** 8
    return Parts(
        elevation=elevation.log_() * strengths.elevation,
        elevation_around=elevation_around.clamp_(min=_LEAST_AROUND).log_() * -strengths.elevation_around,
        cover=(cover.log_() * strengths.cover).addr_(ice_sheet, 1 - habits.at_sea, alpha=_ON_AN_ICE_SHEET),
        cover_around=cover_suitability(sites.around, habits).clamp_(min=_LEAST_AROUND).log_() * -strengths.cover_around,
        finer=finer,
        level=habits.level.expand_as(finer),
    )


def log_odds(sites: Sites, habits: Habits, strengths: Strengths, weeks: Tensor) -> Tensor:
    """[weeks or 1, sites, birds]. `weeks` broadcasts against [1, sites]."""
    found = parts(sites, habits, strengths)
    by_height = found.elevation.add_(found.elevation_around)
    total = found.cover.add_(found.cover_around).add_(found.finer).add_(found.level).add_(by_height).unsqueeze(0)
    if habits.migration.any():
        total = torch.addcmul(total, freedom(habits, weeks), by_height, value=-1)
    return total.clamp_(max=HIGHEST_LOG_ODDS).lerp_(at_sea(habits), 1 - ashore(sites, habits))


def freedom(habits: Habits, weeks: Tensor) -> Tensor:
    """[*weeks.shape, birds]: the share of its tie to its breeding heights that each bird has lost."""
    year = torch.arange(1, WEEKS + 1).unsqueeze(1)
    from_midsummer = ((year - habits.midsummer + WEEKS / 2) % WEEKS - WEEKS / 2).abs()
    return (((from_midsummer - 8) / 1.5).sigmoid() * (_AWAY_FREEDOM * habits.migration))[weeks - 1]


def ashore(sites: Sites, habits: Habits) -> Tensor:
    """[sites, birds]: how far each site counts as land. For a land bird, a cell with any land is that land."""
    land = sites.here[:, LAND, None]
    return torch.lerp((land > 0).float(), (land > 0.999).float() if sites.best else land, habits.at_sea)


def at_sea(habits: Habits) -> Tensor:
    """[birds]: the term where there is no land. Seabirds and birds of the coast keep their regional values."""
    of_the_sea = torch.maximum(habits.at_sea, _USE_WEIGHTS[habits.use[:, COAST].long()])
    return (of_the_sea - 1).mul(-_LAND_BIRD_AT_SEA)


def usual_heights(habits: Habits, latitude: float) -> Tensor:
    """[birds, 2]: the usual lowest and highest metres at a latitude, north or south."""
    nearer, farther = habits.heights.unbind(dim=1)
    way = (abs(latitude) - nearer[:, 2:]) / (farther[:, 2:] - nearer[:, 2:]).clamp(min=1)
    return torch.lerp(nearer[:, :2], farther[:, :2], way.clamp(0, 1))


def elevation_suitability(lat: Tensor, habits: Habits, *rows: Tensor) -> list[Tensor]:
    """[sites, birds] for each table of features."""
    if torch.equal(habits.heights[:, 0], habits.heights[:, 1]):
        bands = _band_suitability(habits, 0)
        sums = [one[:, ELEVATION] @ bands for one in rows]
    else:
        sums = [torch.empty(len(lat), len(habits.level)) for _ in rows]
        position = lat.abs() / _KNOT_DEGREES
        knots = position.long()
        for knot in np.flatnonzero(np.bincount(knots.numpy())).tolist():
            sites = (knots == knot).nonzero().squeeze(1)
            way = (position[sites] - knot).unsqueeze(1)
            bands = torch.cat([_band_suitability(habits, (knot + step) * _KNOT_DEGREES) for step in (0, 1)])
            for total, one in zip(sums, rows, strict=True):
                shares = one[:, ELEVATION][sites]
                total[sites] = torch.cat([shares * (1 - way), shares * way], dim=1) @ bands
    return [total.clamp_(_LEAST_ELEVATION_SUITABILITY, 1) for total in sums]


def _band_suitability(habits: Habits, latitude: float) -> Tensor:
    """[bands, birds], which is 1 in each bird's best band."""
    low, high = usual_heights(habits, latitude).T
    above_its_floor = (5 * (_BANDS_KM[:, None] - low / 1000) + 1.5).sigmoid()
    below_its_ceiling = (4.5 * (high / 1000 - _BANDS_KM[:, None]) + 1).sigmoid()
    suitability: Tensor = torch.where(low > _LOWLAND_M, above_its_floor, 1) * below_its_ceiling
    return suitability.div(suitability[1:].amax(dim=0)).add(_LEAST_ELEVATION_SUITABILITY)


def cover_suitability(rows: Tensor, habits: Habits) -> Tensor:
    """[sites, birds] from features [sites, FEATURE_COUNT]."""
    use = _USE_WEIGHTS[habits.use.long()].T
    weights = torch.zeros(LAND - COVER.start, len(habits.level))
    weights[: len(COVERS)] = (_CONTENTS.unsqueeze(2) * use).amax(dim=1)
    weights[: len(COVERS)] += _LEAST_COVER_SUITABILITY + _UNMAPPED_PONDS * use[FRESH_WATER]
    weights[features.WATERSIDE - COVER.start] = (1 - _UNMAPPED_PONDS) * use[FRESH_WATER]
    weights[features.SHORE - COVER.start] = use[COAST]
    return (rows[:, COVER.start : LAND] @ weights).clamp_(_LEAST_COVER_SUITABILITY, 1)
