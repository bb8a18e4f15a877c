"""What a model says of one place or area. Nothing here imports torch, so a front end can rank and re-rank at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.models.mitree.config import RasterShape
from rangescope.weeks import WEEKS

# A migrant has arrived once it reaches this share of its own peak: stragglers alone can pass the threshold all year.
_STAY_SHARE = 0.25


class SpeciesRank(NamedTuple):
    value: float
    rank: int
    best_week: int
    best_value: float


@dataclass(frozen=True)
class Answer:
    """Every species through the year. A `week` of None means the year: the maximum over the 48 weeks.

    A seasonal model's has one row, and is asked with None.
    """

    values: Floats  # [48 or 1, species]
    gate: Floats | None = None  # the same shape

    @property
    def covered(self) -> bool:
        """If not, every value is NaN and the ranking is empty."""
        return not np.isnan(self.values[0, 0])

    @property
    def is_seasonal(self) -> bool:
        return len(self.values) == 1

    def at(self, week: int | None) -> Floats:
        if week and self.is_seasonal:
            raise InputError("A seasonal model has no weeks. Ask with None, for its season.")
        return self._highest if week is None else self.values[week - 1]

    def during(self, weeks: Sequence[int]) -> "Answer":
        """With every other week at 0, so that its "year" is these weeks."""
        if self.is_seasonal:
            return self
        return Answer(self.values * np.isin(np.arange(1, WEEKS + 1), weeks)[:, None], self.gate)

    def gate_at(self, week: int | None) -> Floats | None:
        """For the year, each species' gate in its best week."""
        if self.gate is None:
            return None
        return self.gate[week - 1] if week else self.gate[self.best_weeks - 1, np.arange(self.gate.shape[1])]

    def ranking(self, week: int | None, threshold: float) -> Integers:
        """The species that reach the threshold, highest first."""
        values = self.at(week)
        listed = np.flatnonzero(values >= threshold)
        return listed[np.argsort(-values[listed], kind="stable")]

    def ranks(self, week: int | None) -> Integers:
        """Each species' place in the ranking, from 1."""
        ranks = np.zeros(self.values.shape[1], dtype=np.int64)
        ranks[self.ranking(week, 0)] = np.arange(1, len(ranks) + 1)
        return ranks

    def standing(self, species: int, week: int | None) -> SpeciesRank:
        value, rank = float(self.at(week)[species]), int(self.ranks(week)[species])
        return SpeciesRank(value, rank, int(self.best_weeks[species]), float(self._highest[species]))

    def stays(self, species: int, threshold: float) -> list[tuple[int, int]]:
        """The first and last week of each stay, which may run over New Year. A resident has the one stay (1, 48)."""
        curve = self.values[:, species]
        present = curve >= max(threshold, _STAY_SHARE * self._highest[species])
        if present.all():
            return [(1, WEEKS)]
        arrivals, departures = (np.flatnonzero(present & ~np.roll(present, shift)) + 1 for shift in (1, -1))
        if len(arrivals) and departures[0] < arrivals[0]:
            departures = np.roll(departures, -1)
        return list(zip(arrivals.tolist(), departures.tolist(), strict=True))

    @cached_property
    def best_weeks(self) -> Integers:
        weeks: Integers = self.values.argmax(axis=0) + 1
        return weeks

    @cached_property
    def _highest(self) -> Floats:
        highest: Floats = self.values.max(axis=0)
        return highest


@dataclass(frozen=True)
class AreaAnswer:
    mean: Answer  # weighted by area
    highest: Answer  # at each species' best place in the area
    km2: float  # of the area, as far as the model covers it


@dataclass(frozen=True)
class Explanation:
    """Each array has a row a point. The result's logit is gate * direct_logits + (1 - gate) * habitat_logits."""

    gate: Floats  # [points, species]; a high gate means less habitat influence
    direct_logits: Floats
    habitat_logits: Floats
    environment: Floats  # [points, features], in each feature's own unit


@dataclass(frozen=True)
class HabitatExplanation:
    """One species at one place, through the year."""

    gate: Floats  # [48]
    direct: Floats  # [48], from 0 to 1, as are the next two
    habitat: Floats
    result: Floats
    environment: Floats  # [48, features], in each feature's own unit
    pushes: Floats  # [48, features]: what each adds to the habitat logit, beside the world's land


@dataclass(frozen=True)
class InputExplanation:
    """What a MiTREE read at one place, and what each input did for one species."""

    shapes: tuple[RasterShape, ...]
    chips: dict[str, Floats]  # [channels, size, size] in their own units; NaN where there is no data
    ecoregion: str
    value: float
    moves: dict[str, float]  # for each input: the value, less what it is with that input's tokens blanked


class RangeCore(NamedTuple):
    """Where and when a species' value is highest, and a box around most of its range (east may pass 180)."""

    value: float
    lat: float
    lon: float
    week: int
    bounds: tuple[float, float, float, float]
