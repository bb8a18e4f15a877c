"""Each bird's habits: model-labelled heights and habitats, and finer preferences that were learned from surveys."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rangescope.habitat.layers import HABITAT_FOLDER

HABITATS = ("forest", "woodland", "scrub", "grassland", "farmland", "towns", "fresh water", "the coast", "bare ground")
FRESH_WATER = HABITATS.index("fresh water")
COAST = HABITATS.index("the coast")
SETTLED = [HABITATS.index("farmland"), HABITATS.index("towns")]
USE_WEIGHTS = torch.tensor([0.0, 0.22, 0.61, 1.0])  # for each level of `Habits.use`
MAIN_USE = len(USE_WEIGHTS) - 1
HABITS_FILE = HABITAT_FOLDER / "habits.npz"


@dataclass(frozen=True, eq=False)
class Habits:
    """Each has a row for each bird. The first four then have one for its breeding season, and one for its winter."""

    heights: Tensor  # [birds, 2, 2, 3]: the usual lowest and highest metres at a climate latitude, and at a colder one
    fall: Tensor  # beyond that, its heights fall as this power of the treeline's
    use: Tensor  # [birds, 2, HABITATS]: 3 for a main habitat, 2 for a frequent one, 1 for an occasional one, or 0
    level: Tensor  # log-odds that keep the bird's regional value in the best of its range
    migration: Tensor  # from 0 for a resident to 1 for a bird that leaves all of its breeding range
    passages: Tensor  # [birds, 4]: weeks, as `seasons.USUAL_PASSAGES` has them
    in_both_hemispheres: Tensor  # 1 for a northern bird that breeds in the south too, as Skylark does in New Zealand
    at_sea: Tensor  # 1 for a seabird, else 0
    preferences: Tensor  # [birds, finer features]: log-odds for each

    def __getitem__(self, birds: Tensor) -> Self:
        return type(self)(*(column.index_select(0, birds) for column in vars(self).values()))


@dataclass(frozen=True)
class Strengths:
    """What is shared by all birds. Each exponent is of a suitability from 0 to 1."""

    elevation: float
    elevation_around: float
    cover: float
    cover_around: float
    finer_around: float  # the share of the surroundings' finer features that is taken off the site's


@cache
def shipped_habits() -> tuple[dict[str, int], Habits, Strengths]:
    """The row of each bird by its reference name, the rows, and the strengths that go with them."""
    with np.load(HABITS_FILE) as arrays:
        rows = {name: row for row, name in enumerate(arrays["names"].tobytes().decode().split("\n"))}
        habits = Habits(*(torch.from_numpy(arrays[field.name]).float() for field in fields(Habits)))
        return rows, habits, Strengths(*arrays["strengths"].tolist())
