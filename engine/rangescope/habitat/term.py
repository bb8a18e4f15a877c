"""The equations of the local term.

Suitability is a sum over a site's shares of elevation bands, or of kinds of cover. So a large cell gets the mean of its
parts' suitabilities, and keeps a mountain bird that its mean height would lose.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from rangescope.habitat import features, treeline
from rangescope.habitat.climate import treeline_m
from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION, LAND
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITATS, USE_WEIGHTS, Habits, Strengths
from rangescope.habitat.sites import Sites
from rangescope.matrices import columns_of
from rangescope.weeks import WEEKS

Product = Callable[[Tensor, Tensor], Tensor]  # from [n, width] and [k, width] to [n, k], as `linear` is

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
_CONTENTS = torch.tensor([[HABITATS_IN_COVER[cover].get(habitat, 0.0) for habitat in HABITATS] for cover in COVERS])
_BANDS_KM = torch.from_numpy(BANDS_M / 1000)
_LEAST_ELEVATION_SUITABILITY = 0.001
_LEAST_COVER_SUITABILITY = 0.01
# A regional value is never so low that it makes up for surroundings with no habitat at all.
_LEAST_AROUND = 0.1
_LAND_BIRD_AT_SEA = -2.0
_ON_AN_ICE_SHEET = -3.0  # a glacier has rock beside it, and an ice sheet has none
_ICE = COVER.start + list(COVERS).index("snow and ice")
_TRACE_OF_ICE = 0.1  # with less, the term for an ice sheet is lost in rounding
_UNMAPPED_PONDS = 0.2  # most fresh water is too small to be on the map
_LOWLAND_M = 100  # a bird that comes down this far has no lower limit
_KNOT_DEGREES = 6  # heights that vary with latitude are worked out at this spacing
_KNOTS = torch.arange(90 // _KNOT_DEGREES + 2) * _KNOT_DEGREES
_LOWEST_SHARE_OF_TREELINE = 0.15
_AWAY_FREEDOM = 0.6  # how much of its tie to its breeding heights a full migrant loses outside that season
_ENOUGH_FOR_BEST = 0.01  # a share of a footprint that counts as having that habitat
_LEAST_BEST_COVER = 0.5
_ALL_LAND = 0.999999  # shares that add up to 1 may fall a little short of it
_BEST_FINER_GAIN = 0.3  # the finer part is known only as a mean, which the best place exceeds


class _Weights(NamedTuple):
    """Birds with the same heights are one class, and so are those with the same use of habitats."""

    bands: Tensor  # [knots, classes of heights, bands]: the suitability of each
    constant_up_to: Tensor  # [classes of heights]: the last knot that is the same as the equator's
    covers: Tensor  # [classes of use, finer features]


@dataclass(frozen=True, eq=False)
class Birds(Habits):
    """Habits, with the weights that follow from them. The birds of a place fall into a third as many classes."""

    heights_class: Tensor
    use_class: Tensor
    on_open_tops: Tensor  # log-odds
    weights: _Weights

    @staticmethod
    def of(habits: Habits) -> "Birds":
        if isinstance(habits, Birds):
            return habits
        by_heights, heights_class = _classes(habits, torch.column_stack([habits.heights.flatten(1), habits.fall]))
        by_use, use_class = _classes(habits, torch.column_stack([habits.use, habits.at_sea]))
        heights = usual_heights(by_heights, _KNOTS[:, None, None])
        weights = _Weights(
            bands=_band_suitability(heights).mT.contiguous(),
            constant_up_to=(heights == heights[0]).all(dim=2).cumprod(dim=0).sum(dim=0) - 1,
            covers=_cover_weights(by_use).T.contiguous(),
        )
        return Birds(
            **vars(habits),
            heights_class=heights_class,
            use_class=use_class,
            on_open_tops=treeline.log_odds_on_open_tops(by_use)[use_class],
            weights=weights,
        )


class _ByClass(NamedTuple):
    values: list[Tensor]  # [sites, classes] for each table of features
    columns: Tensor  # each bird's among those classes

    def each(self) -> list[Tensor]:
        """[sites, birds] for each table."""
        return [columns_of(values, self.columns) for values in self.values]

    def total(self) -> Tensor:
        """[sites, birds], of the sites' part and their surroundings'. The first of those is overwritten."""
        here, around = self.values
        return columns_of(here.add_(around), self.columns)


class Parts(NamedTuple):
    """Log-odds [sites, birds], which add up to the term in the breeding season and below the treeline."""

    elevation: Tensor
    elevation_around: Tensor
    cover: Tensor
    cover_around: Tensor
    finer: Tensor
    level: Tensor


def parts(sites: Sites, habits: Habits, strengths: Strengths) -> Parts:
    birds = Birds.of(habits)
    by_heights, by_use = _labelled_parts(sites, birds, strengths, linear)
    elevation, elevation_around = by_heights.each()
    cover, cover_around = by_use.each()
    _add_ice_sheets(cover, sites, birds)
    finer = _finer_part(sites, habits, strengths, linear)
    return Parts(elevation, elevation_around, cover, cover_around, finer, habits.level.expand_as(finer))


def log_odds(sites: Sites, habits: Habits, strengths: Strengths, weeks: Tensor, product: Product = linear) -> Tensor:
    """[weeks or 1, sites, birds]. `weeks` broadcasts against [1, sites].

    `product` may be a quicker kernel. The result lies in memory as its results do: site by site, or bird by bird.
    """
    if not sites.here[:, LAND].any():
        return at_sea(habits).repeat(len(weeks) if habits.migration.any() else 1, len(sites), 1)
    birds = Birds.of(habits)
    elevation, cover = _labelled_parts(sites, birds, strengths, product)
    by_height = elevation.total()
    summits = treeline.Summits.of(sites)
    total = cover.total().add_(_linear_parts(summits, birds, strengths, product)).add_(by_height)
    _add_ice_sheets(total, sites, birds)
    total = total.unsqueeze(0)
    if habits.migration.any():
        has_summits = bool(summits.share.any())
        if has_summits:  # up there a migrant keeps its tie
            by_height.mul_(1 - summits.share.unsqueeze(1))
        lost = freedom(habits, weeks)
        total = torch.addcmul(total, lost, by_height, value=-1, out=total if len(weeks) == 1 else None)
        if has_summits and (snow := summits.snow(weeks)).any():
            total.addcmul_(snow.unsqueeze(2), treeline.log_odds_in_snow(habits))
    total.clamp_(max=HIGHEST_LOG_ODDS)
    if (sites.here[:, LAND] >= _ALL_LAND).all():
        return total
    return total.lerp_(at_sea(habits), 1 - ashore(sites, habits))


def _labelled_parts(sites: Sites, birds: Birds, strengths: Strengths, product: Product) -> tuple[_ByClass, _ByClass]:
    """The log-odds of elevation and of cover, each for the sites and for their surroundings."""
    here = sites.here
    if sites.best:
        here = (here / _ENOUGH_FOR_BEST).clamp_(max=1)
        here[:, features.SHORE : LAND] = (sites.here[:, features.SHORE : LAND] * 4).clamp_(max=1)

    tables = here, sites.around

    elevation = _elevation_sums(sites.climate_lat, birds, tables, product)
    _log_of_power(elevation.values[0], _LEAST_ELEVATION_SUITABILITY, strengths.elevation)
    _log_of_power(elevation.values[1], _LEAST_AROUND, -strengths.elevation_around)

    classes, columns = _distinct(birds.use_class)
    weights = birds.weights.covers.index_select(0, classes)
    cover = [product(table[:, FINER_FEATURES], weights) for table in tables]
    _log_of_power(cover[0], _LEAST_BEST_COVER if sites.best else _LEAST_COVER_SUITABILITY, strengths.cover)
    _log_of_power(cover[1], _LEAST_AROUND, -strengths.cover_around)
    return elevation, _ByClass(cover, columns)


def _add_ice_sheets(total: Tensor, sites: Sites, habits: Habits) -> None:
    """To log-odds [sites, birds]."""
    ice = sites.here[:, _ICE] * sites.around[:, _ICE]
    if (ice > _TRACE_OF_ICE).any():
        total.addr_(ice**8, 1 - habits.at_sea, alpha=_ON_AN_ICE_SHEET)


def _linear_parts(summits: treeline.Summits, birds: Birds, strengths: Strengths, product: Product) -> Tensor:
    """[sites, birds]: the finer part, the treeline's and each bird's level. One product is quicker than three."""
    sites = summits.sites
    shares = [summits.open_tops(), torch.ones(len(sites), 1)]
    weights = [birds.on_open_tops, birds.level.unsqueeze(1)]
    if sites.best:
        finer = _finer_part(sites, birds, strengths, product)
        return finer.addmm_(torch.cat(shares, dim=1), torch.cat(weights, dim=1).T)
    shares.append(finer_contrast(sites, strengths))
    weights.append(birds.preferences)
    return product(torch.cat(shares, dim=1), torch.cat(weights, dim=1))


def _finer_part(sites: Sites, habits: Habits, strengths: Strengths, product: Product) -> Tensor:
    """[sites, birds]"""
    finer = product(finer_contrast(sites, strengths), habits.preferences)
    return finer.clamp_(min=0).add_(_BEST_FINER_GAIN) if sites.best else finer


def finer_contrast(sites: Sites, strengths: Strengths) -> Tensor:
    """[sites, finer features], which the birds' preferences weigh."""
    return torch.sub(sites.here[:, FINER_FEATURES], sites.around[:, FINER_FEATURES], alpha=strengths.finer_around)


def _log_of_power(sums: Tensor, least: float, exponent: float) -> None:
    """In place, for the suitabilities that these sums give, which are from `least` to 1."""
    suitabilities = sums.clamp_(least, 1).numpy()
    np.log(suitabilities, out=suitabilities)  # three times as fast as torch's
    sums.mul_(exponent)


def freedom(habits: Habits, weeks: Tensor) -> Tensor:
    """[*weeks.shape, birds]: the share of its tie to its breeding heights that each bird has lost."""
    distinct, rows = _distinct(weeks)
    apart = (distinct.unsqueeze(1) - habits.midsummer).abs_()
    from_midsummer = torch.minimum(apart, WEEKS - apart)
    lost = ((from_midsummer - 8) / 1.5).sigmoid_() * (_AWAY_FREEDOM * habits.migration)
    return torch.nn.functional.embedding(rows, lost)


def ashore(sites: Sites, habits: Habits) -> Tensor:
    """[sites, birds]: how far each site counts as land. For a land bird, a cell with any land is that land."""
    land = sites.here[:, LAND, None]
    return torch.lerp((land > 0).float(), (land > 0.999).float() if sites.best else land, habits.at_sea)


def at_sea(habits: Habits) -> Tensor:
    """[birds]: the term where there is no land. Seabirds and birds of the coast keep their regional values."""
    of_the_sea = torch.maximum(habits.at_sea, USE_WEIGHTS[habits.use[:, COAST].long()])
    return (of_the_sea - 1).mul(-_LAND_BIRD_AT_SEA)


def usual_heights(habits: Habits, latitude: float | Tensor) -> Tensor:
    """[birds, 2]: the usual lowest and highest metres at a climate latitude, north or south.

    Latitudes [n, 1, 1] give [n, birds, 2].
    """
    nearer, farther = habits.heights.unbind(dim=1)
    latitude = torch.as_tensor(latitude, dtype=torch.float32).abs()
    way = (latitude - nearer[:, 2:]) / (farther[:, 2:] - nearer[:, 2:]).clamp(min=1)
    here, as_labelled = (torch.as_tensor(treeline_m(one.numpy())) for one in (latitude, farther[:, 2:]))
    fallen = (here / as_labelled).clamp(_LOWEST_SHARE_OF_TREELINE, 1) ** habits.fall.unsqueeze(1)
    return torch.lerp(nearer[:, :2], farther[:, :2], way.clamp(0, 1)) * fallen


def elevation_suitability(lat: Tensor, habits: Habits, *tables: Tensor) -> Tensor:
    """[tables, sites, birds] from tables of features, each [sites, FEATURE_COUNT]."""
    sums = _elevation_sums(lat, Birds.of(habits), tables, linear)
    return torch.stack(sums.each()).clamp_(_LEAST_ELEVATION_SUITABILITY, 1)


def _elevation_sums(lat: Tensor, birds: Birds, tables: Sequence[Tensor], product: Product) -> _ByClass:
    """Where a bird's heights vary with latitude, a site lies between its suitabilities at the two nearest knots."""
    classes, columns = _distinct(birds.heights_class)
    bands = birds.weights.bands
    shares = [table[:, ELEVATION] for table in tables]
    position = lat.abs() / _KNOT_DEGREES
    if not len(lat) or (birds.weights.constant_up_to.index_select(0, classes) >= position.max()).all():
        at_the_equator = bands[0].index_select(0, classes)
        return _ByClass([product(some, at_the_equator) for some in shares], columns)

    def weights_from(knot: int) -> Tensor:
        return torch.cat([bands[knot].index_select(0, classes), bands[knot + 1].index_select(0, classes)], dim=1)

    knots = position.long()
    way = position.frac().unsqueeze(1)
    shares = [torch.cat([some * (1 - way), some * way], dim=1) for some in shares]
    # Most patches of sites lie between the same two knots. The sites that do not are worked out again.
    counts = np.bincount(knots.numpy())
    commonest = int(counts.argmax())
    weights = weights_from(commonest)
    sums = [product(some, weights) for some in shares]
    for knot in np.flatnonzero(counts).tolist():
        if knot != commonest:
            sites = (knots == knot).nonzero().squeeze(1)
            weights = weights_from(knot)
            for total, some in zip(sums, shares, strict=True):
                total.index_copy_(0, sites, linear(some.index_select(0, sites), weights))
    return _ByClass(sums, columns)


def _distinct(numbers: Tensor) -> tuple[Tensor, Tensor]:
    """As `unique` with its inverse, for small whole numbers, which need no sorting."""
    is_used = np.bincount(numbers.numpy().ravel()) > 0
    positions = is_used.cumsum() - 1
    return torch.from_numpy(np.flatnonzero(is_used)), torch.from_numpy(positions[numbers.numpy()])


def _classes(habits: Habits, traits: Tensor) -> tuple[Habits, Tensor]:
    """One bird for each distinct row of `traits`, and each bird's number among those."""
    rows = traits.contiguous().numpy()
    as_bytes = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()  # these sort far faster than rows do
    _, firsts, numbers = np.unique(as_bytes, return_index=True, return_inverse=True)
    return habits[torch.from_numpy(firsts)], torch.from_numpy(numbers)


def _band_suitability(heights: Tensor) -> Tensor:
    """Usual heights [..., birds, 2] to [..., bands, birds], which is 1 in each bird's best band."""
    low, high = heights.unsqueeze(-3).unbind(dim=-1)
    bands_km = _BANDS_KM[:, None]
    # A floor of minus infinity is none at all.
    floor_km = torch.where(low > _LOWLAND_M, low / 1000, -torch.inf)
    above_its_floor = (bands_km - floor_km).mul_(5).add_(1.5).sigmoid_()
    below_its_ceiling = (high / 1000 - bands_km).mul_(4.5).add_(0.5).sigmoid_()
    suitability = above_its_floor.mul_(below_its_ceiling)
    return suitability.div_(suitability[..., 1:, :].amax(dim=-2, keepdim=True)).add_(_LEAST_ELEVATION_SUITABILITY)


def _cover_weights(habits: Habits) -> Tensor:
    """[finer features, birds]: what each adds to the suitability of a site's cover."""
    use = USE_WEIGHTS[habits.use.long()].T.contiguous()
    weights = torch.zeros(LAND - COVER.start, len(habits.level))
    weights[: len(COVERS)] = (_CONTENTS.unsqueeze(2) * use).amax(dim=1)
    weights[: len(COVERS)] += _LEAST_COVER_SUITABILITY + _UNMAPPED_PONDS * use[FRESH_WATER]
    weights[features.WATERSIDE - COVER.start] = (1 - _UNMAPPED_PONDS) * use[FRESH_WATER]
    weights[features.SHORE - COVER.start] = use[COAST]
    return weights
