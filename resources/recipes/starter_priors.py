"""The rates that a description alone suggests, for birds and places of which the teacher has too few records."""

from typing import NamedTuple

import numpy as np
import torch
from descriptions import AT_SEA, BREEDING, INTRODUCED, PASSAGE, RESIDENT, WINTER, Description, Ground
from torch import Tensor

from rangescope.training.environment import Environment
from rangescope.weeks import ALL_WEEKS, WEEKS

KINDS = (RESIDENT, INTRODUCED, BREEDING, WINTER, PASSAGE, AT_SEA)
# For each class of commonness: a little under the middle of the class, since not all of a range is its core.
FAIR_RATES = np.array([0.003, 0.018, 0.032, 0.075, 0.17, 0.3])
# The same for the endemics of a small island, which is all core, and where few species share the land.
ISLAND_RATES = np.array([0.003, 0.018, 0.04, 0.11, 0.27, 0.5])
# Beyond this latitude a bird breeds in the local summer, whichever hemisphere has most of its kind.
REVERSED_LATITUDE = 8

_COVER = {
    "F": ("Conifer forest", "Broadleaf and mixed forest"),
    "W": ("Savanna and open woodland",),
    "S": ("Shrubland",),
    "G": ("Grassland",),
    "C": ("Cropland",),
    "B": ("Bare ground",),
}
_USE = (1.0, 0.6, 0.25)
_UNUSED = 0.08
_ANYWHERE = 0.35  # for water and towns, which are too small to show in the environment
_ELEVATION_SLACK_M = 700
_ON_PASSAGE = 0.4
_AT_SEA = 0.5
_MID_YEAR = 25  # the week in the middle of a northern bird's stay on its breeding grounds


class Stays(NamedTuple):
    """Each is [weeks, places, birds], from 0 to 1: when a bird would be there if it had that kind of presence."""

    breeding: Tensor
    winter: Tensor
    passage: Tensor


class Surroundings:
    """How well places suit a bird, at the environment's quarter of a degree."""

    def __init__(self, environment: Environment, ground: Ground) -> None:
        values = np.nan_to_num(environment.at(ground.lat, ground.lon))
        real = {one.name: values[:, n] * one.spread + one.mean for n, one in enumerate(environment.features)}
        self._elevation = real["Elevation"]
        self._cover = np.stack([sum(real[name] for name in names) for names in _COVER.values()], axis=1).clip(0) + 1
        self._cover /= self._cover.sum(axis=1, keepdims=True)
        self._free_of_ice = 1 - (real["Snow and ice"] / 100).clip(0, 0.97)

    def suitability(self, description: Description, places: np.ndarray) -> np.ndarray:
        use = np.full(len(_COVER), _ANYWHERE if set("AMTO") & set("".join(description.habitats[:2])) else _UNUSED)
        for letters, weight in zip(description.habitats, _USE, strict=True):
            use = np.maximum(use, [weight * (letter in letters) for letter in _COVER])
        low, high = description.elevation
        beyond = np.maximum(low - self._elevation[places], self._elevation[places] - high).clip(0)
        at_its_height = 0.1 + 0.9 * np.exp(-((beyond / _ELEVATION_SLACK_M) ** 2))
        return self._cover[places] @ use * at_its_height * (1 if description.at_sea else self._free_of_ice[places])


def breeds_in_the_north(description: Description, ground: Ground) -> bool:
    """Whether it keeps the seasons of the northern hemisphere."""
    breeding = ground.covered(description, BREEDING)
    winter = ground.covered(description, WINTER)
    resident = ground.covered(description, RESIDENT)
    if len(breeding) and len(winter):
        return bool(ground.lat[breeding].mean() > ground.lat[winter].mean())
    if len(winter) and len(resident):
        return bool(ground.lat[resident].mean() > ground.lat[winter].mean())
    return not len(breeding) or bool(ground.lat[breeding].mean() > 0)


def usual_stays(lat: np.ndarray, northern: Tensor) -> Stays:
    """For migrants whose dates are not labelled. `northern` is [birds]."""
    middle = torch.where(northern, _MID_YEAR, _MID_YEAR + WEEKS // 2)
    weeks = torch.tensor(ALL_WEEKS).view(-1, 1, 1)
    from_middle = ((weeks - middle + WEEKS // 2) % WEEKS - WEEKS // 2).abs().expand(-1, len(lat), -1)
    # A stay on the breeding grounds is shorter towards the poles.
    half_stay = torch.from_numpy(np.interp(np.abs(lat), (25, 70), (12.5, 6.5))).float().unsqueeze(1)
    return Stays(
        breeding=(half_stay - from_middle).sigmoid(),
        winter=(from_middle - 11.5).sigmoid(),
        passage=(-(((from_middle - 10) / 3) ** 2)).exp(),
    )


def in_the_other_hemisphere(lat: Tensor, northern: Tensor) -> Tensor:
    """Whether places have the opposite seasons to most of a bird's breeding range. The two broadcast."""
    return torch.where(northern, -lat, lat) > REVERSED_LATITUDE


def presence(kinds: Tensor, stays: Stays) -> Tensor:
    """[weeks, places, birds] from 0 to 1. `kinds` is [places, birds], with a bit for each of KINDS."""
    curves = {
        RESIDENT: 1,
        INTRODUCED: 0.7,
        BREEDING: stays.breeding,
        WINTER: stays.winter,
        PASSAGE: _ON_PASSAGE * stays.passage,
        AT_SEA: _AT_SEA,
    }
    present = torch.zeros(WEEKS, *kinds.shape)
    for bit, kind in enumerate(KINDS):
        present = present.maximum((kinds >> bit & 1) * curves[kind])
    return present
