"""Build habits.npz: each bird's model-labelled habits, and what the open surveys teach about birds like it.

    python resources/recipes/habitat_habits.py DATA [--validate]

`--validate` instead scores the settings on regions that were held out of the fit.
"""

import argparse
import re
from dataclasses import astuple, replace
from pathlib import Path

import duckdb
import numpy as np
import torch
from descriptions import BREEDING, INTRODUCED, PASSAGE, RESIDENT, WINTER, Description, descriptions, world_ground
from habitat_heights import FURTHER_FALL_IN_WINTER, fall_of, heights_by_climate
from habitat_leanings import (
    FREQUENT_USE,
    FULL_MIGRANT,
    leanings,
    shunning_cities,
    shunning_dry_ground,
    shunning_the_interior,
    shunning_the_wild,
)
from habitat_preferences import SURVEYS, learn_preferences, read_survey, validate
from habitat_winters import in_winter, labelled_winters
from starter import living_birds
from starter_journeys import labelled_dates
from starter_labels import rows_by_name
from starter_priors import breeds_in_the_north
from starter_teacher import Teacher
from torch import Tensor

from rangescope.geo.footprints import Footprints
from rangescope.habitat import features, seasons, term
from rangescope.habitat.birds import Birds
from rangescope.habitat.features import FINER_FEATURES
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITS_FILE, MAIN_USE, Habits, Strengths
from rangescope.habitat.local import LocalHabitat
from rangescope.habitat.sites import Sites
from rangescope.species import SpeciesList
from rangescope.weeks import WEEKS

STRENGTHS = Strengths(elevation=1.2, elevation_around=0.45, cover=0.5, cover_around=0.3, finer_around=0.25)
_LETTERS = "FWSGCTAMB"  # in the order of HABITATS
_CATEGORIES = ("Habitat", "Habitat.Density", "Trophic.Niche", "Primary.Lifestyle")
_SAMPLES_A_RANGE = 40
_BEST_OF_RANGE = 0.85
_HIGHEST_LIFT = 1.5
_CLIMB_M = 500  # between the floors of its two seasons
_FAR_SOUTH = -25
_COASTAL_SHARE = 0.3
_OFFSET = 0.1  # specialists gain in their own habitat, so this holds the sum of a list's rates
_IN_SUMMER = RESIDENT + BREEDING
_IN_WINTER = RESIDENT + WINTER


def habitat_use(description: Description) -> list[int]:
    """For each of HABITATS, from 0 for never to 3 for its main one."""
    use = [
        min(sum(3 - rank for rank, letters in enumerate(description.habitats) if letter in letters), 3)
        for letter in _LETTERS
    ]
    if "O" in description.habitats[0]:  # a pixel of the shore is partly sea, and seabirds are watched from it
        use[COAST] = 3
    return use


def labelled_habits(birds: SpeciesList, described: list[Description], local: LocalHabitat) -> Habits:
    ground = world_ground(1.0)
    elevations, habitats = labelled_winters(birds)
    wintering = [in_winter(one, elevations.get(n), habitats.get(n)) for n, one in enumerate(described)]
    shuns_snow = torch.tensor([n in elevations for n in range(len(described))])
    keeps_heights = torch.tensor(
        [one.heights == other.heights for one, other in zip(described, wintering, strict=True)]
    )
    summer_heights = heights_by_climate(described, _IN_SUMMER, local)
    winter_heights = heights_by_climate(wintering, _IN_WINTER, local)
    winter_heights = summer_heights.where((keeps_heights & ~shuns_snow).view(-1, 1, 1), winter_heights)
    fall = torch.tensor([fall_of(one) for one in described])

    def migration(description: Description) -> float:
        moving = len(ground.covered(description, BREEDING + WINTER + PASSAGE))
        return 0.0 if not moving else max(moving / len(ground.covered(description, RESIDENT + "BWP")), 0.4)

    def is_southern(description: Description) -> bool:
        if BREEDING in description.sections or WINTER in description.sections:
            return not breeds_in_the_north(description, ground)
        return bool(ground.lat[ground.covered(description, RESIDENT)].sum() < 0)

    def breeds_far_south(description: Description) -> bool:
        return bool((ground.lat[ground.covered(description, RESIDENT + INTRODUCED)] < _FAR_SOUTH).any())

    southern = torch.tensor([is_southern(one) for one in described])
    return Habits(
        heights=torch.stack([summer_heights, winter_heights], dim=1),
        fall=torch.stack([fall, fall + FURTHER_FALL_IN_WINTER * shuns_snow], dim=1),
        use=torch.tensor([list(map(habitat_use, year)) for year in zip(described, wintering, strict=True)]).float(),
        level=torch.zeros(len(described), 2),
        migration=torch.tensor([migration(one) for one in described]),
        passages=passages(birds, southern),
        in_both_hemispheres=(torch.tensor([breeds_far_south(one) for one in described]) & ~southern).float(),
        at_sea=torch.tensor([one.at_sea for one in described]).float(),
        preferences=torch.zeros(len(described), FINER_FEATURES.stop - FINER_FEATURES.start),
    )


def passages(birds: SpeciesList, is_southern: Tensor) -> Tensor:
    """As `Habits.passages`: a migrant's labelled dates, and else the usual ones of its hemisphere."""
    weeks = torch.tensor(seasons.USUAL_PASSAGES) + WEEKS / 2 * is_southern.unsqueeze(1)
    rows = rows_by_name(birds)
    for name, since_new_year in labelled_dates().items():
        weeks[rows[name]] = torch.tensor(since_new_year).floor() + 1
    return weeks


def range_samples(described: list[Description], kinds: str, local: LocalHabitat) -> Sites:
    """`_SAMPLES_A_RANGE` places at which each bird has these kinds of presence, bird by bird."""
    random = np.random.default_rng(0)
    places = []
    for description in described:
        for step in (0.5, 0.1):
            ground = world_ground(step)
            inside = ground.covered(description, kinds)
            inside = inside if len(inside) else ground.covered(description)
            if len(inside) > _SAMPLES_A_RANGE or "S" in description.sections:
                break
        chosen = random.choice(inside, _SAMPLES_A_RANGE)
        places.append((ground.lat[chosen], ground.lon[chosen]))
    return local.measure(Footprints.at(*np.concatenate(places, axis=1)))


def traits_of(data: Path, birds: SpeciesList, habits: Habits, samples: Sites) -> Tensor:
    """[birds, traits], standardised: its labels, AVONET's traits, and the mean of the land in its range."""
    table = duckdb.execute("FROM read_parquet(?)", [str(data / "species/avonet_ebird.parquet")]).fetchnumpy()
    columns = [np.log(np.ma.filled(table[name], np.nan)) for name in ("Mass", "Hand-Wing.Index")]
    for name in _CATEGORIES:
        values = np.array([str(value) for value in table[name]])
        columns += [values == value for value in np.unique(values) if (values == value).sum() > 100]
    avonet = np.nan_to_num(np.stack(columns, axis=1))
    by_genus = {re.sub(" .*", "", name): row for row, name in enumerate(table["Species2"])}
    by_bird = {birds.match(name): row for row, name in enumerate(table["Species2"])}
    rows = [by_bird.get(n, by_genus.get(re.sub(" .*", "", one.scientific_name))) for n, one in enumerate(birds)]
    known = torch.tensor(np.stack([avonet.mean(axis=0) if row is None else avonet[row] for row in rows])).float()
    in_range = samples.here[:, FINER_FEATURES].view(len(birds), _SAMPLES_A_RANGE, -1).mean(dim=1)
    heights = (habits.heights[:, 0, 0, :2].clamp(min=0) / 1000).sqrt()
    traits = torch.cat([habits.use[:, 0], heights, known, in_range], dim=1)
    return ((traits - traits.mean(dim=0)) / traits.std(dim=0).clamp(min=0.05)).clamp(-3, 3)


def within_reason(preferences: Tensor, habits: Habits) -> Tensor:
    """The surveys hold few birds of the shore or of open water, so what they teach may not contradict those labels."""
    covers = list(features.COVERS)
    wet = [covers.index("wetland"), features.OPEN_WATER, features.WATERSIDE - FINER_FEATURES.start]
    coastal = [features.SHORE - FINER_FEATURES.start, features.COASTAL - FINER_FEATURES.start]
    use = habits.use.amax(dim=1)
    kept = preferences * torch.where(use[:, COAST] == MAIN_USE, _COASTAL_SHARE, 1).unsqueeze(1)
    for habitat, columns in ((FRESH_WATER, wet), (COAST, coastal)):
        kept[:, columns] = kept[:, columns].where(use[:, habitat, None] < FREQUENT_USE, kept[:, columns].clamp(min=0))
    kept[:, features.UNKNOWN_COVER] = 0
    return kept


def levels(habits: Habits, summer_samples: Sites, winter_samples: Sites) -> Tensor:
    """As `Habits.level`. It centres the finer part on a bird's range, and lifts a bird that nothing there suits."""
    birds = Birds.of(habits)
    # A migrant's regional value does not understate it as a resident's does, and a seabird is seldom seen from land.
    highest_lift = _HIGHEST_LIFT * (1 - 0.7 * habits.migration) * (1 - habits.at_sea)
    # Most of a shorebird's range is inland of its habitat, and rightly low.
    highest_lift *= habits.use[..., COAST].amax(dim=1) < MAIN_USE

    summer_floors, winter_floors = habits.heights[..., 0].amax(dim=2).unbind(dim=1)
    climbs_to_breed = summer_floors - winter_floors >= _CLIMB_M

    # Where such a bird stays all year, a second level would put a false step into its year.
    is_alike_all_year = habits.migration < FULL_MIGRANT
    for summer_labels, winter_labels in (habits.heights.flatten(2).unbind(dim=1), habits.use.unbind(dim=1)):
        is_alike_all_year &= (summer_labels == winter_labels).all(dim=1)

    def level(bird: int, samples: Sites, season: int) -> Tensor:
        sites = samples[bird * _SAMPLES_A_RANGE : (bird + 1) * _SAMPLES_A_RANGE]
        parts = term.parts(sites, birds[np.array([bird])], STRENGTHS)
        labelled = (parts.elevation + parts.elevation_around + parts.cover + parts.cover_around)[0, season]
        lift = (-labelled.quantile(_BEST_OF_RANGE)).clamp(min=0).minimum(highest_lift[bird])
        if season == seasons.BREEDING and climbs_to_breed[bird]:
            # It leaves the valleys' checklists as it does, so its surroundings count twice where it breeds.
            suitability = (parts.elevation[0, season] / STRENGTHS.elevation).exp()
            lift = lift.maximum(suitability @ parts.elevation_around[0, season] / suitability.sum())
        return lift - parts.finer.quantile(0.6) - _OFFSET

    found = torch.empty(len(birds), 2)
    for bird in range(len(birds)):
        found[bird] = level(bird, summer_samples, seasons.BREEDING)
        if birds.changes[bird] and not is_alike_all_year[bird]:
            found[bird, 1] = level(bird, winter_samples, seasons.WINTER)
    return found


def main(data: Path, only_validate: bool) -> None:
    birds = living_birds()
    local = LocalHabitat(birds)
    habits = labelled_habits(birds, descriptions(), local)
    samples = range_samples(descriptions(), _IN_SUMMER, local)
    traits = traits_of(data, birds, habits, samples)
    teacher = Teacher(data)
    surveys = [read_survey(data, name, birds, local, teacher) for name in SURVEYS]
    if only_validate:
        validate(surveys, habits, traits, STRENGTHS)
        return
    preferences = within_reason(learn_preferences(surveys, habits, traits, STRENGTHS), habits)
    preferences += leanings(birds) + shunning_cities(habits)
    habits = replace(habits, preferences=(preferences * 32).round() / 32)  # rounded, they pack to a third
    level = levels(habits, samples, range_samples(descriptions(), _IN_WINTER, local))
    # These birds' regional values come from the towns, the waters and the coast, so no level makes up for the rest.
    shunned = shunning_the_wild(habits) + shunning_dry_ground(habits) + shunning_the_interior(habits)
    write(birds, replace(habits, level=level, preferences=habits.preferences + shunned))


def write(birds: SpeciesList, habits: Habits) -> None:
    names = np.frombuffer("\n".join(one.scientific_name for one in birds).encode(), np.uint8)
    columns = {name: column.half().numpy() for name, column in vars(habits).items()}
    np.savez_compressed(HABITS_FILE, names=names, strengths=np.array(astuple(STRENGTHS)), **columns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with models/, surveys/ and species/")
    parser.add_argument("--validate", action="store_true")
    arguments = parser.parse_args()
    main(arguments.data, arguments.validate)
