"""The equations of the local term.

Suitability is a sum over a site's shares of elevation bands, or of kinds of cover. So a large cell gets the mean of its
parts' suitabilities, and keeps a mountain bird that its mean height would lose.

Tables here have a row for each bird or class, since whole rows are picked out far faster than columns.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, linear

from rangescope.arrays import Floats, Integers
from rangescope.habitat import features, plateaus, treeline, uplands
from rangescope.habitat.birds import KNOT_DEGREES, Birds
from rangescope.habitat.features import COVER, COVERS, ELEVATION, FINER_FEATURES, LAND
from rangescope.habitat.habits import Strengths
from rangescope.habitat.seasons import BREEDING, SEASONS, southern_share
from rangescope.habitat.sites import Sites
from rangescope.habitat.suitability import LEAST_FOR_COVER, LEAST_FOR_ELEVATION

Product = Callable[[Tensor, Tensor], Tensor]  # from [n, width] and [k, width] to [n, k], as `linear` is

HIGHEST_LOG_ODDS = 1.5

# A regional value is never so low that it makes up for surroundings with no habitat at all.
_LEAST_AROUND = 0.1
_ON_AN_ICE_SHEET = -3.0  # a glacier has rock beside it, and an ice sheet has none
_ICE = COVER.start + list(COVERS).index("snow and ice")
_TRACE_OF_ICE = 0.1  # with less, the term for an ice sheet is lost in rounding
_ENOUGH_FOR_BEST = 0.01  # a share of a footprint that counts as having that habitat
_LEAST_BEST_COVER = 0.5
_ALL_LAND = 0.999999  # shares that add up to 1 may fall a little short of it
_BEST_FINER_GAIN = 0.3  # the finer part is known only as a mean, which the best place exceeds
_EACH_SEASON = np.eye(len(SEASONS), dtype=np.float32)


class Parts(NamedTuple):
    """Log-odds [birds, SEASONS, sites], or what broadcasts to that. They leave out high ground and the treeline."""

    elevation: Tensor
    elevation_around: Tensor
    cover: Tensor
    cover_around: Tensor
    finer: Tensor
    level: Tensor


def parts(sites: Sites, birds: Birds, strengths: Strengths) -> Parts:
    heights, heights_rows = _distinct(birds.heights_class)
    uses, use_rows = _distinct(birds.use_class)
    elevation, elevation_around, cover, cover_around = _log_suitabilities(sites, birds, heights, uses, linear)
    cover = strengths.cover * cover[use_rows]
    for in_one_season in cover.unbind(dim=1):
        _add_ice_sheets(in_one_season, sites, birds)
    return Parts(
        strengths.elevation * elevation[heights_rows],
        -strengths.elevation_around * elevation_around[heights_rows],
        cover,
        -strengths.cover_around * cover_around[use_rows],
        _finer_part(sites, birds, strengths, linear).unsqueeze(1),
        torch.from_numpy(birds.levels).unsqueeze(2),
    )


def log_odds(
    sites: Sites,
    birds: Birds,
    strengths: Strengths,
    weeks: Integers,
    product: Product = linear,
    by_species: bool = False,
) -> Tensor:
    """[weeks or 1, sites, birds]. `weeks` broadcasts against [1, sites], and `product` may be a quicker kernel.

    The result lies in memory site by site, unless `by_species` lets it lie as it was worked out.
    """
    changes = bool(birds.changes.any())
    if not sites.here[:, LAND].any():
        return torch.from_numpy(birds.log_odds_at_sea).repeat(len(weeks) if changes else 1, len(sites), 1)
    shares = shares_of_seasons(sites, birds, weeks if changes else weeks[:1, :1])
    if shares.shape[1:3] == (1, 1):
        total = _in_seasons(sites, birds, strengths, shares[:, 0, 0].T.numpy()[None], product).mT
        total = total if by_species else total.contiguous()
    else:
        total = _through_the_year(sites, birds, strengths, shares, product)
    total.clamp_(max=HIGHEST_LOG_ODDS)
    if (sites.here[:, LAND] >= _ALL_LAND).all():
        return total
    return total.lerp_(torch.from_numpy(birds.log_odds_at_sea), 1 - ashore(sites, birds))


def shares_of_seasons(sites: Sites, birds: Birds, weeks: Integers) -> Tensor:
    """[SEASONS, weeks, sites or 1, birds]: how far each bird is in each of its seasons."""
    if (weeks == weeks[:, :1]).all():
        weeks = weeks[:, :1]
    calendars = birds.calendars.numpy()
    shares = calendars.take(birds.calendar, axis=2).take(weeks, axis=1)
    if (birds.calendar == birds.calendar_in_the_south).all():
        return torch.from_numpy(shares)
    southern = southern_share(sites.climate_lat.numpy())[:, None]
    if not southern.any():
        return torch.from_numpy(shares)
    in_the_south = calendars.take(birds.calendar_in_the_south, axis=2).take(weeks, axis=1)
    return torch.from_numpy(in_the_south if (southern == 1).all() else shares + southern * (in_the_south - shares))


def _through_the_year(sites: Sites, birds: Birds, strengths: Strengths, shares: Tensor, product: Product) -> Tensor:
    """The term in the breeding season, plus the `shares` of what passage and winter change."""
    mixes = (_EACH_SEASON - _EACH_SEASON[BREEDING])[:, None] * birds.changes[:, None]
    mixes[BREEDING] = _EACH_SEASON[BREEDING]
    breeding, to_passage, to_winter = _in_seasons(sites, birds, strengths, mixes, product).mT.contiguous()
    _, on_passage, in_winter = shares
    return torch.addcmul(breeding, on_passage, to_passage).addcmul_(in_winter, to_winter)


def _in_seasons(sites: Sites, birds: Birds, strengths: Strengths, mixes: Floats, product: Product) -> Tensor:
    """[mixes, birds, sites], from the weights [mixes, birds, SEASONS] of each bird's seasons.

    Only the first mix has the parts that are the same all year.
    """
    mix, bird, season = mixes.nonzero()
    heights, heights_rows = _distinct(birds.heights_class[bird, season])
    uses, use_rows = _distinct(birds.use_class[bird, season])
    elevation, elevation_around, cover, cover_around = _log_suitabilities(sites, birds, heights, uses, product)
    table = torch.empty(len(heights) + len(uses) + 1, len(sites))
    of_heights, of_uses, ones = table.split([len(heights), len(uses), 1])
    torch.sub(elevation, elevation_around, alpha=strengths.elevation_around / strengths.elevation, out=of_heights)
    torch.sub(cover, cover_around, alpha=strengths.cover_around / strengths.cover, out=of_uses)
    ones.fill_(1)

    # Each of a bird's seasons takes three rows of the table, and one pass adds them all up.
    rows = np.stack([heights_rows, use_rows + len(heights), np.full(len(bird), len(table) - 1)], axis=1)
    weights = mixes[mix, bird, season, None] * np.array([strengths.elevation, strengths.cover, 1], np.float32)
    weights[:, -1] *= birds.levels[bird, season]
    starts = rows.shape[1] * np.searchsorted(mix * len(birds) + bird, np.arange(len(mixes) * len(birds)))
    totals = embedding_bag(
        torch.from_numpy(rows.ravel()),
        table,
        torch.from_numpy(starts),
        mode="sum",
        per_sample_weights=torch.from_numpy(weights.ravel()),
    )
    totals = totals.view(len(mixes), len(birds), len(sites))
    totals[0].add_(_linear_parts(sites, birds, strengths, product))
    _add_ice_sheets(totals[0], sites, birds)
    return totals


def _log_suitabilities(sites: Sites, birds: Birds, heights: Tensor, uses: Tensor, product: Product) -> list[Tensor]:
    """[classes, sites] for these classes: of elevation here and around, and then of cover."""
    here = sites.here
    if sites.best:
        here = (here / _ENOUGH_FOR_BEST).clamp_(max=1)
        here[:, features.SHORE : LAND] = (sites.here[:, features.SHORE : LAND] * 4).clamp_(max=1)
    both = torch.stack([here, sites.around])  # one product serves the two
    elevation = _elevation_sums(both[..., ELEVATION], sites, birds, heights, product)
    cover = product(birds.covers.index_select(0, uses), both[..., FINER_FEATURES].flatten(0, 1))
    least_cover = _LEAST_BEST_COVER if sites.best else LEAST_FOR_COVER
    return [*_logs(elevation, LEAST_FOR_ELEVATION), *_logs(cover, least_cover)]


def _logs(sums: Tensor, least_here: float) -> Sequence[Tensor]:
    """In place, from sums [classes, sites here and then around] to the logarithms of the two suitabilities."""
    here, around = sums.tensor_split(2, dim=1)
    here.clamp_(least_here, 1)
    around.clamp_(_LEAST_AROUND, 1)
    np.log(sums.numpy(), out=sums.numpy())  # three times as fast as torch's
    return here, around


def _add_ice_sheets(total: Tensor, sites: Sites, birds: Birds) -> None:
    """To log-odds [birds, sites]."""
    ice = sites.here[:, _ICE] * sites.around[:, _ICE]
    if (ice > _TRACE_OF_ICE).any():
        total.addr_(torch.from_numpy(1 - birds.is_seabird), ice**8, alpha=_ON_AN_ICE_SHEET)


def _linear_parts(sites: Sites, birds: Birds, strengths: Strengths, product: Product) -> Tensor:
    """[birds, sites]: the parts of high ground, and the finer one. One product is quicker than two."""
    high = torch.cat([treeline.open_tops(sites), uplands.rise_km(sites)], dim=1)
    weights = torch.from_numpy(birds.linear_weights)
    if sites.best:
        return _finer_part(sites, birds, strengths, product).addmm_(weights[:, : high.shape[1]], high.T)
    return product(weights, torch.cat([high, finer_contrast(sites, strengths)], dim=1))


def _finer_part(sites: Sites, birds: Birds, strengths: Strengths, product: Product) -> Tensor:
    """[birds, sites]"""
    contrast = finer_contrast(sites, strengths)
    finer = product(torch.from_numpy(birds.linear_weights[:, -contrast.shape[1] :]), contrast)
    return finer.clamp_(min=0).add_(_BEST_FINER_GAIN) if sites.best else finer


def finer_contrast(sites: Sites, strengths: Strengths) -> Tensor:
    """[sites, finer features], which the birds' preferences weigh."""
    return torch.sub(sites.here[:, FINER_FEATURES], sites.around[:, FINER_FEATURES], alpha=strengths.finer_around)


def ashore(sites: Sites, birds: Birds) -> Tensor:
    """[sites, birds]: how far each site counts as land. For a land bird, a cell with any land is that land."""
    land = sites.here[:, LAND, None]
    for_a_seabird = (land > 0.999).float() if sites.best else land
    return torch.lerp((land > 0).float(), for_a_seabird, torch.from_numpy(birds.is_seabird))


def elevation_suitability(sites: Sites, birds: Birds) -> Tensor:
    """[birds, SEASONS, sites]"""
    heights, rows = _distinct(birds.heights_class)
    sums = _elevation_sums(sites.here[None, :, ELEVATION], sites, birds, heights, linear)
    return sums[rows].clamp_(LEAST_FOR_ELEVATION, 1)


def _elevation_sums(shares: Tensor, sites: Sites, birds: Birds, classes: Tensor, product: Product) -> Tensor:
    """From shares [tables, sites, bands] to [classes, tables x sites].

    Where a bird's heights vary with latitude, a site lies between its suitabilities at the two nearest knots.
    """
    shares = plateaus.with_lowland(shares, sites.valley_floor_m)
    position = sites.climate_lat.abs() / KNOT_DEGREES
    if not len(sites) or (birds.constant_up_to.index_select(0, classes) >= position.max()).all():
        return product(birds.bands[0].index_select(0, classes), shares.flatten(0, 1))

    first, last = int(position.min()), int(position.max()) + 1
    nearness = (1 - (position.unsqueeze(1) - torch.arange(first, last + 1)).abs_()).clamp_(min=0)  # [sites, knots]
    weights = birds.bands[first : last + 1].index_select(1, classes)
    # The nearness goes into whichever is the smaller, the shares or the sums.
    if len(classes) > shares.shape[2]:
        by_knot = shares.unsqueeze(2) * nearness.unsqueeze(2)
        return product(weights.transpose(0, 1).flatten(1), by_knot.flatten(2).flatten(0, 1))
    sums = product(weights.flatten(0, 1), shares.flatten(0, 1)).view(*weights.shape[:2], *shares.shape[:2])
    return sums.mul_(nearness.T.contiguous()[:, None, None]).sum(dim=0).flatten(1)


def _distinct(numbers: Integers) -> tuple[Tensor, Integers]:
    """As `unique` with its inverse, for small whole numbers, which need no sorting."""
    is_used = np.bincount(numbers.ravel()) > 0
    positions = is_used.cumsum() - 1
    return torch.from_numpy(np.flatnonzero(is_used)), positions[numbers]
