"""The finer preferences that come from birds' labels, because the surveys cannot teach them."""

import tomllib
from collections.abc import Mapping

import torch
from starter_labels import LABELS
from torch import Tensor

from rangescope.habitat import features
from rangescope.habitat.features import FINER_FEATURES
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITATS, MAIN_USE, Habits
from rangescope.species import SpeciesList

# Log-odds for the birds of leanings.toml.
_IN_CONIFERS = 0.7
_ON_STEEP_GROUND = -1.2
_IN_A_CITY = torch.tensor([-1.1, -0.5, 0, 0])  # for each level of a bird's use of towns
# For a bird of towns. Savanna is also what MODIS calls many suburbs and villages.
_IN_THE_WILD = {
    "conifer forest": -0.5,
    "evergreen broadleaf forest": -0.5,
    "deciduous or mixed forest": -0.5,
    "open forest": -0.5,
    "savanna or scattered trees": -0.25,
    "shrubland": -0.5,
    "grassland": -0.5,
    "bare ground": -0.5,
    "snow and ice": -0.5,
}
_ON_DRY_GROUND = {"shrubland": -0.5, "bare ground": -0.5}
_FAR_INLAND = -2.0
FULL_MIGRANT = 0.7
FREQUENT_USE = 2


def leanings(birds: SpeciesList) -> Tensor:
    """[birds, finer features]: preferences that a bird's traits do not show, so that no survey can teach them."""
    labels = tomllib.loads((LABELS / "leanings.toml").read_text("utf-8"))
    taxa = [{one.scientific_name, one.scientific_name.split()[0], one.family} for one in birds]
    if unknown := set().union(*labels.values()).difference(*taxa):
        raise ValueError(f"AviList does not have these taxa of leanings.toml: {', '.join(sorted(unknown))}.")
    has = {name: torch.tensor([not own.isdisjoint(named) for own in taxa]) for name, named in labels.items()}
    preferences = torch.zeros(len(birds), features.FEATURE_COUNT)
    preferences[has["conifers"], features.COVER.start + list(features.COVERS).index("conifer forest")] = _IN_CONIFERS
    preferences[has["level_ground"] & ~has["torrents"], features.RELIEF] = _ON_STEEP_GROUND
    return preferences[:, FINER_FEATURES]


def shunning_cities(habits: Habits) -> Tensor:
    """[birds, finer features]. The surveys have next to no sites in cities, so they cannot teach this.

    A city's ponds still hold waterbirds, and its parks the migrants of the woods.
    """
    use = habits.use.amax(dim=1)
    is_of_the_water = use[:, [FRESH_WATER, COAST]].amax(dim=1) >= FREQUENT_USE
    is_of_the_woods = use[:, [HABITATS.index("forest"), HABITATS.index("woodland")]].amax(dim=1) >= FREQUENT_USE
    is_spared = is_of_the_water | (is_of_the_woods & (habits.migration > FULL_MIGRANT))
    in_a_city = _IN_A_CITY[use[:, HABITATS.index("towns")].long()]
    return _for_covers({"town": in_a_city}, ~is_spared)


def shunning_the_wild(habits: Habits) -> Tensor:
    """[birds, finer features], for birds whose only main habitats are towns and the woods and fields around them."""
    is_main = dict(zip(HABITATS, (habits.use[:, 0] == MAIN_USE).T, strict=True))
    wild = [is_main[habitat] for habitat in HABITATS if habitat not in ("towns", "woodland", "farmland")]
    is_of_towns = is_main["towns"] & ~torch.stack(wild).any(dim=0)
    return _for_covers(_IN_THE_WILD, is_of_towns)


def shunning_dry_ground(habits: Habits) -> Tensor:
    """[birds, finer features], for birds of fresh water. Deserts lack the unmapped ponds that other land is granted.

    Migrants are spared, because MODIS calls the tundra, with all its pools, shrubland or bare ground too.
    """
    use = habits.use.amax(dim=1)
    dry = [HABITATS.index(habitat) for habitat in ("scrub", "grassland", "bare ground")]
    needs_water = (use[:, FRESH_WATER] == MAIN_USE) & (use[:, dry].amax(dim=1) < FREQUENT_USE)
    is_resident = habits.migration == 0
    return _for_covers(_ON_DRY_GROUND, needs_water & is_resident)


def shunning_the_interior(habits: Habits) -> Tensor:
    """[birds, finer features], for seabirds with no habitat but the coast. A colony's regional value spreads inland."""
    use = habits.use.amax(dim=1)
    keeps_to_the_sea = (habits.at_sea > 0) & (use.sum(dim=1) == use[:, COAST])
    # All land loses it, and nearness to the coast gives it back.
    preferences = _for_covers(dict.fromkeys(features.COVERS, _FAR_INLAND), keeps_to_the_sea)
    preferences[keeps_to_the_sea, features.COASTAL - FINER_FEATURES.start] = -_FAR_INLAND
    return preferences


def _for_covers(log_odds: Mapping[str, float | Tensor], applies: Tensor) -> Tensor:
    """[birds, finer features]: each cover's log-odds, for the birds to which they apply."""
    preferences = torch.zeros(len(applies), FINER_FEATURES.stop - FINER_FEATURES.start)
    for cover, weight in log_odds.items():
        preferences[:, list(features.COVERS).index(cover)] = weight * applies
    return preferences
