"""Taking the local term apart, and putting each part into words."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.habitat import catalogue, features, term, treeline
from rangescope.habitat.explanation import ElevationResponse, Factor, LocalExplanation, Measurement
from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION, FEATURE_COUNT, LAND
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITATS, Habits, Strengths
from rangescope.habitat.layers import elevation_shares
from rangescope.habitat.sites import Sites
from rangescope.habitat.term import HABITATS_IN_COVER
from rangescope.weeks import ALL_WEEKS, WEEKS

_USES = (
    "not among its habitats",
    "a habitat that it sometimes uses",
    "a habitat that it often uses",
    "its main habitat",
)
_NEAR = 0.4
_SLIGHT = 0.05  # log-odds that are left in the balance
_RESPONSE_STEP_M = 50


def explain(site: Sites, habits: Habits | None, strengths: Strengths) -> LocalExplanation:
    """For one site, and the habits of one bird, if they are known."""
    nothing = np.zeros(WEEKS, np.float32)
    row = site.here.numpy()
    if not row[0, LAND]:
        at_sea = nothing + (0 if habits is None else term.at_sea(habits).item())
        if at_sea.any():
            return LocalExplanation(
                (), {}, (Factor("The sea", "open sea, not among its habitats", at_sea),), None, at_sea
            )
        return LocalExplanation((), {}, (), None, nothing, "Nothing is measured at sea, so the regional value stands.")
    values = {layer: float(layer.read(row)[0]) for layer in catalogue.MEASURED}
    measured = tuple(Measurement(layer.name, value, layer.text(value)) for layer, value in values.items())
    shares = sorted(zip(COVERS, row[0, COVER].tolist(), strict=True), key=lambda pair: -pair[1])
    cover = {name: share for name, share in shares if share >= 0.005}
    if habits is None:
        reason = "The habits of this species are not known, so its regional value stands."
        return LocalExplanation(measured, cover, (), None, nothing, reason)

    weeks = torch.tensor(ALL_WEEKS).unsqueeze(1)
    total = term.log_odds(site, habits, strengths, weeks).expand(WEEKS, 1, 1).flatten().numpy()
    applied = np.full(WEEKS, term.ashore(site, habits).item(), np.float32)
    summits = treeline.Summits.of(site)
    tie = applied * (1 - (term.freedom(habits, weeks) * (1 - summits.share)).flatten().numpy())
    parts = term.parts(site, habits, strengths)
    response = _response(site, habits, strengths.elevation * tie, values[catalogue.ELEVATION_LAYER])
    response = replace(response, log_odds=response.log_odds + (parts.elevation_around.item() * tie)[:, None])
    # The regional value already allows for the surroundings, so each factor is measured against them.
    texts = {layer: layer.text(value) for layer, value in values.items()}
    finer = (
        f"how birds like it respond to this exact cover, {texts[catalogue.RELIEF_LAYER]} of relief, and "
        f"greenness of {values[catalogue.LOWEST_GREENNESS_LAYER]:.2f} to {values[catalogue.PEAK_GREENNESS_LAYER]:.2f}"
    )
    factors = [
        Factor("Elevation", _elevation_text(response, habits), (parts.elevation + parts.elevation_around).item() * tie),
        Factor("Land cover", _cover_text(cover, row[0], habits), (parts.cover + parts.cover_around).item() * applied),
        Factor("Finer detail", finer, parts.finer.item() * applied),
    ]
    factors += _factors_above_the_trees(summits, habits, weeks, applied)
    # The rest is the bird's level, and any cut to the highest log-odds.
    rest = total - sum(factor.log_odds for factor in factors)
    factors.append(Factor("Balance", "sets the other factors against the rest of its range", rest))
    return LocalExplanation(measured, cover, tuple(factors), response, total)


def _factors_above_the_trees(summits: treeline.Summits, habits: Habits, weeks: Tensor, applied: Floats) -> list[Factor]:
    """Those that matter to this bird at this site."""
    treeless = applied * (summits.open_tops() * treeline.log_odds_on_open_tops(habits)).sum().item()
    verb = "suits it" if treeless.max() > 0 else "lacks its main habitats"
    snow = applied * (summits.snow(weeks) * treeline.log_odds_in_snow(habits)).flatten().numpy()
    factors = (
        Factor("Treeline", f"open ground above the trees, which {verb}", treeless),
        Factor("Winter", "above the trees, which migrants leave when the snow comes", snow),
    )
    return [factor for factor in factors if np.abs(factor.log_odds).max() >= _SLIGHT]


def _response(site: Sites, habits: Habits, strength: Floats, here: float) -> ElevationResponse:
    low, high = term.usual_heights(habits, site.climate_lat.item())[0].tolist()
    top = min(max(high + 1200, here + 400, 2000), BANDS_M[-1])
    metres = np.union1d(np.arange(0, top, _RESPONSE_STEP_M), [here]).astype(np.float32)
    rows = torch.zeros(len(metres), FEATURE_COUNT)
    rows[:, ELEVATION] = torch.from_numpy(elevation_shares(metres))
    (suitability,) = term.elevation_suitability(site.climate_lat.expand(len(metres)), habits, rows)
    return ElevationResponse(metres, np.outer(strength, suitability.log().numpy()), (low, high), here)


def _elevation_text(response: ElevationResponse, habits: Habits) -> str:
    low, high = (round(metres / 50) * 50 for metres in response.usual)
    here = round(response.here / 10) * 10
    side = "above" if here > high else "below" if here < low and low > 0 else "inside"
    season = " when breeding" if habits.migration.item() else ""
    return f"{here:,} m, {side} its usual {low:,} to {high:,}{season}"


def _cover_text(cover: dict[str, float], row: Floats, habits: Habits) -> str:
    use = dict(zip(HABITATS, habits.use[0].long().tolist(), strict=True))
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
