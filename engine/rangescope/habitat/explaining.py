"""Taking the local term apart, and putting each part into words."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.habitat import catalogue, features, plateaus, term, treeline, uplands
from rangescope.habitat.birds import Birds, seasonal_heights, seasonal_use
from rangescope.habitat.explanation import ElevationResponse, Factor, LocalExplanation, Measurement
from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION, LAND
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITATS, Habits, Strengths
from rangescope.habitat.layers import elevation_shares
from rangescope.habitat.seasons import BREEDING, SEASONS
from rangescope.habitat.sites import Sites
from rangescope.habitat.suitability import HABITATS_IN_COVER
from rangescope.weeks import ALL_WEEKS, WEEKS

_USES = (
    "not among its habitats",
    "a habitat that it sometimes uses",
    "a habitat that it often uses",
    "its main habitat",
)
_WHEN = ("when breeding", "between seasons", "when wintering")
_WEEKS = np.array(ALL_WEEKS)
_NEAR = 0.4
_SLIGHT = 0.05  # log-odds that are left in the balance
_RESPONSE_STEP_M = 50


class _Year(NamedTuple):
    """Turns what holds in each of a bird's seasons into what holds in each week, at one site."""

    shares: Floats  # [weeks, SEASONS]
    applied: float  # how far the site counts as land

    def weekly(self, by_season: Tensor) -> Floats:
        """[1, SEASONS or 1, n] to [weeks, n]."""
        return np.asarray(self.applied * self.shares @ by_season[0].expand(len(SEASONS), -1).numpy())

    def factor(self, title: str, texts: list[str], by_season: Tensor) -> Factor:
        weekly_text = tuple(texts[season] for season in self.shares.argmax(axis=1)) if len(set(texts)) > 1 else ()
        return Factor(title, texts[BREEDING], self.weekly(by_season).ravel(), weekly_text)


def explain(site: Sites, habits: Habits | None, strengths: Strengths) -> LocalExplanation:
    """For one site, and the habits of one bird, if they are known."""
    nothing = np.zeros(WEEKS, np.float32)
    row = site.here.numpy()
    if not row[0, LAND]:
        at_sea = nothing + (0 if habits is None else Birds.of(habits).log_odds_at_sea.item())
        if at_sea.any():
            return LocalExplanation(
                (), {}, (Factor("The sea", "open sea, not among its habitats", at_sea),), None, at_sea
            )
        return LocalExplanation((), {}, (), None, nothing, "Nothing is measured at sea, so the regional value stands.")
    values = {layer: float(layer.read(row)[0]) for layer in catalogue.MEASURED}
    measured = tuple(Measurement(layer.name, value, layer.text(value)) for layer, value in values.items())
    covers = sorted(zip(COVERS, row[0, COVER].tolist(), strict=True), key=lambda pair: -pair[1])
    cover = {name: share for name, share in covers if share >= 0.005}
    if habits is None:
        reason = "The habits of this species are not known, so its regional value stands."
        return LocalExplanation(measured, cover, (), None, nothing, reason)

    bird = Birds.of(habits)
    total = term.log_odds(site, bird, strengths, _WEEKS[:, None]).expand(WEEKS, 1, 1).flatten().numpy()
    shares = term.shares_of_seasons(site, bird, _WEEKS[:, None])[..., 0, 0].T.numpy()
    year = _Year(shares, term.ashore(site, bird).item())
    parts = term.parts(site, bird, strengths)
    here = values[catalogue.ELEVATION_LAYER]
    usual = seasonal_heights(habits, site.climate_lat.item())[0].numpy()
    metres, suitability = _response(site, bird, here, usual.max())
    by_height = year.weekly(strengths.elevation * suitability + parts.elevation_around)
    response = ElevationResponse(metres, by_height, tuple(usual[BREEDING].tolist()), here, year.shares @ usual)
    of_cover = [_cover_text(cover, row[0], use) for use in seasonal_use(habits)[0].long().tolist()]
    # The regional value already allows for the surroundings, so each factor is measured against them.
    factors = [
        year.factor("Elevation", _elevation_texts(site, here, usual), parts.elevation + parts.elevation_around),
        year.factor("Land cover", of_cover, parts.cover + parts.cover_around),
        Factor("Finer detail", _finer_text(values), year.weekly(parts.finer).ravel()),
        *_high_ground_factor(site, habits, year.applied),
        *_treeline_factor(site, habits, year.applied),
    ]
    # The rest is the bird's level, and any cut to the highest log-odds.
    rest = total - sum(factor.log_odds for factor in factors)
    factors.append(Factor("Balance", "sets the other factors against the rest of its range", rest))
    return LocalExplanation(measured, cover, tuple(factors), response, total)


def _high_ground_factor(site: Sites, habits: Habits, applied: float) -> list[Factor]:
    """If it matters to this bird at this site."""
    log_odds = applied * (uplands.rise_km(site) * uplands.log_odds_of_a_rise(habits.use[:, BREEDING])).item()
    if log_odds < _SLIGHT:
        return []
    text = "above the land around it, where checklists hold more birds of wild ground"
    return [Factor("High ground", text, np.full(WEEKS, log_odds, np.float32))]


def _treeline_factor(site: Sites, habits: Habits, applied: float) -> list[Factor]:
    """If it matters to this bird at this site."""
    on_open_tops = treeline.log_odds_on_open_tops(habits.use[:, BREEDING], habits.at_sea)
    log_odds = applied * (treeline.open_tops(site) * on_open_tops).sum().item()
    if abs(log_odds) < _SLIGHT:
        return []
    verb = "suits it" if log_odds > 0 else "lacks its main habitats"
    return [Factor("Treeline", f"open ground above the trees, which {verb}", np.full(WEEKS, log_odds, np.float32))]


def _response(site: Sites, bird: Birds, here: float, ceiling: float) -> tuple[Floats, Tensor]:
    """Rising heights, and the logarithms of their suitabilities [1, SEASONS, heights]."""
    top = min(max(ceiling + 1200, here + 400, 2000), BANDS_M[-1])
    metres = np.union1d(np.arange(0, top, _RESPONSE_STEP_M), [here]).astype(np.float32)
    at_each_height = site[np.zeros(len(metres), np.int64)]
    at_each_height.here[:, ELEVATION] = torch.from_numpy(elevation_shares(metres))
    return metres, term.elevation_suitability(at_each_height, bird).log()


def _elevation_texts(site: Sites, here: float, usual: Floats) -> list[str]:
    """For each of SEASONS, from its usual lowest and highest metres."""
    is_on_plateau = plateaus.on_the_floor(site.here[:, ELEVATION], site.valley_floor_m).item() > _NEAR
    here = round(here / 10) * 10
    texts = []
    for low, high in (50 * np.rint(usual / 50).astype(int)).tolist():
        side = "above" if here > high else "below" if here < low and low > 0 else "inside"
        if side == "above" and is_on_plateau and low <= plateaus.LOWLAND_M:
            side = "on a plateau's floor, which counts as inside"
        texts.append(f"{here:,} m, {side} its usual {low:,} to {high:,}")
    return texts if len(set(texts)) == 1 else [f"{text} {when}" for text, when in zip(texts, _WHEN, strict=True)]


def _finer_text(values: dict[catalogue.MeasuredLayer, float]) -> str:
    relief = catalogue.RELIEF_LAYER.text(values[catalogue.RELIEF_LAYER])
    greenness = f"{values[catalogue.LOWEST_GREENNESS_LAYER]:.2f} to {values[catalogue.PEAK_GREENNESS_LAYER]:.2f}"
    return f"how birds like it respond to this exact cover, {relief} of relief, and greenness of {greenness}"


def _cover_text(cover: dict[str, float], row: Floats, levels: list[int]) -> str:
    use = dict(zip(HABITATS, levels, strict=True))
    commonest, share = next(iter(cover.items()))
    clauses = [commonest if share > 0.8 else f"mostly {commonest}" if share > 0.5 else f"partly {commonest}"]
    if commonest != list(COVERS)[features.UNKNOWN_COVER]:
        contents = HABITATS_IN_COVER[commonest]
        chief = max(contents, key=contents.__getitem__)
        liked = max(contents, key=lambda habitat: contents[habitat] * use[habitat] ** 2)
        if use[liked] > use[chief]:
            clauses[0] += f", with some {liked}, {_USES[use[liked]]}"
        else:
            counted_as = ", which counts as bare ground" if commonest == "snow and ice" else ""
            clauses[0] += f"{counted_as}, {_USES[use[chief]]}"
    for habitat, column in ((FRESH_WATER, features.WATERSIDE), (COAST, features.SHORE)):
        if (level := use[HABITATS[habitat]]) >= 2:
            clauses.append(f"{'near' if row[column] > _NEAR else 'away from'} {HABITATS[habitat]}, {_USES[level]}")
    return "; ".join(clauses)
