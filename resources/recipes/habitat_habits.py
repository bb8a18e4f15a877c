"""Build habits.npz: each bird's model-labelled habits, and what the open surveys teach about birds like it.

    python resources/recipes/habitat_habits.py DATA [--validate]

`--validate` instead scores the settings on regions that were held out of the fit.
"""

import argparse
import re
import tomllib
from dataclasses import astuple, replace
from pathlib import Path

import duckdb
import numpy as np
import torch
from descriptions import BREEDING, PASSAGE, RESIDENT, WINTER, Description, descriptions, world_ground
from habitat_heights import fall_of, heights_by_climate
from habitat_preferences import SURVEYS, learn_preferences, read_survey, validate
from starter import living_birds
from starter_labels import LABELS
from starter_priors import breeds_in_the_north
from starter_teacher import Teacher
from torch import Tensor

from rangescope.geo.footprints import Footprints
from rangescope.habitat import features, term
from rangescope.habitat.habits import COAST, FRESH_WATER, HABITS_FILE, Habits, Strengths
from rangescope.habitat.local import LocalHabitat
from rangescope.habitat.sites import Sites
from rangescope.habitat.term import FINER_FEATURES
from rangescope.species import SpeciesList

STRENGTHS = Strengths(elevation=0.8, elevation_around=0.4, cover=0.5, cover_around=0.3, finer_around=0.25)
_LETTERS = "FWSGCTAMB"  # in the order of HABITATS
_CATEGORIES = ("Habitat", "Habitat.Density", "Trophic.Niche", "Primary.Lifestyle")
_SAMPLES_A_RANGE = 40
_BEST_OF_RANGE = 0.85
_HIGHEST_LIFT = 1.5
_COASTAL_SHARE = 0.3
_OFFSET = 0.1  # specialists gain in their own habitat, so this holds the sum of a list's rates
_NORTHERN_MIDSUMMER = 24
# Log-odds for the birds of leanings.toml.
_IN_CONIFERS = 0.7
_ON_STEEP_GROUND = -1.2


def habitat_use(description: Description) -> list[int]:
    """For each of HABITATS, from 0 for never to 3 for its main one."""
    use = [
        min(sum(3 - rank for rank, letters in enumerate(description.habitats) if letter in letters), 3)
        for letter in _LETTERS
    ]
    if "O" in description.habitats[0]:  # a pixel of the shore is partly sea, and seabirds are watched from it
        use[COAST] = 3
    return use


def labelled_habits(described: list[Description], local: LocalHabitat) -> Habits:
    ground = world_ground(1.0)
    northern = torch.tensor([breeds_in_the_north(one, ground) for one in described])

    def migration(description: Description) -> float:
        moving = len(ground.covered(description, BREEDING + WINTER + PASSAGE))
        return 0.0 if not moving else max(moving / len(ground.covered(description, RESIDENT + "BWP")), 0.4)

    return Habits(
        heights=heights_by_climate(described, local),
        fall=torch.tensor([fall_of(one) for one in described]),
        use=torch.tensor([habitat_use(one) for one in described]).float(),
        migration=torch.tensor([migration(one) for one in described]),
        midsummer=torch.where(northern, _NORTHERN_MIDSUMMER, 2 * _NORTHERN_MIDSUMMER).float(),
        at_sea=torch.tensor([one.at_sea for one in described]).float(),
        preferences=torch.zeros(len(described), FINER_FEATURES.stop - FINER_FEATURES.start),
        level=torch.zeros(len(described)),
    )


def range_samples(described: list[Description], local: LocalHabitat) -> Sites:
    """`_SAMPLES_A_RANGE` places in each bird's breeding range, bird by bird."""
    random = np.random.default_rng(0)
    places = []
    for description in described:
        for step in (0.5, 0.1):
            ground = world_ground(step)
            inside = ground.covered(description, "RB")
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
    heights = (habits.heights[:, 0, :2].clamp(min=0) / 1000).sqrt()
    traits = torch.cat([habits.use, heights, known, in_range], dim=1)
    return ((traits - traits.mean(dim=0)) / traits.std(dim=0).clamp(min=0.05)).clamp(-3, 3)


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


def within_reason(preferences: Tensor, habits: Habits) -> Tensor:
    """The surveys hold few birds of the shore or of open water, so what they teach may not contradict those labels."""
    covers = list(features.COVERS)
    wet = [covers.index("wetland"), features.OPEN_WATER, features.WATERSIDE - FINER_FEATURES.start]
    coastal = [features.SHORE - FINER_FEATURES.start, features.COASTAL - FINER_FEATURES.start]
    kept = preferences * torch.where(habits.use[:, COAST] == 3, _COASTAL_SHARE, 1).unsqueeze(1)
    for habitat, columns in ((FRESH_WATER, wet), (COAST, coastal)):
        kept[:, columns] = kept[:, columns].where(habits.use[:, habitat, None] < 2, kept[:, columns].clamp(min=0))
    kept[:, features.UNKNOWN_COVER] = 0
    return kept


def levels(habits: Habits, samples: Sites) -> Tensor:
    """Each bird's constant. It centres the finer part on the bird's range, and lifts one that nothing there suits."""
    found = []
    for bird in range(len(habits.level)):
        sites = samples[bird * _SAMPLES_A_RANGE : (bird + 1) * _SAMPLES_A_RANGE]
        parts = term.parts(sites, habits[torch.tensor([bird])], STRENGTHS)
        labelled = parts.elevation + parts.elevation_around + parts.cover + parts.cover_around
        # A migrant's breeding grounds say little of the rest of its year, and a seabird is seldom seen from land.
        highest_lift = _HIGHEST_LIFT * (1 - 0.7 * habits.migration[bird]) * (1 - habits.at_sea[bird])
        if habits.use[bird, COAST] == 3:  # most of its range is inland of its habitat, and rightly low
            highest_lift = highest_lift * 0
        lift = (-labelled.quantile(_BEST_OF_RANGE)).clamp(min=0).minimum(highest_lift)
        found.append(lift - parts.finer.quantile(0.6) - _OFFSET)
    return torch.stack(found)


def main(data: Path, only_validate: bool) -> None:
    birds = living_birds()
    local = LocalHabitat(birds)
    habits = labelled_habits(descriptions(), local)
    samples = range_samples(descriptions(), local)
    traits = traits_of(data, birds, habits, samples)
    teacher = Teacher(data)
    surveys = [read_survey(data, name, birds, local, teacher) for name in SURVEYS]
    if only_validate:
        validate(surveys, habits, traits, STRENGTHS)
        return
    preferences = within_reason(learn_preferences(surveys, habits, traits, STRENGTHS), habits) + leanings(birds)
    habits = replace(habits, preferences=(preferences * 32).round() / 32)  # rounded, they pack to a third
    write(birds, replace(habits, level=levels(habits, samples)))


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
