"""An answer as the user has chosen to list it: which species, in what order, and their text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.choosing import Sort, in_order
from rangescope.choosing.special import times_text
from rangescope.layers.answers import Answer
from rangescope.layers.catalogue import format_value
from rangescope.layers.comparing import compared
from rangescope.layers.seasons import WHOLE_YEAR, stay_length, stay_text
from rangescope.species import ChosenSpecies, SpeciesList
from rangescope.taxonomy import IUCN_VERDICTS
from rangescope.text import fold
from rangescope.weeks import WEEKS, week_span

Column = Literal["rank", "species", "special", "value", "year", "gate", "target", "bars", "stay"]


@dataclass(frozen=True, eq=False)
class RankedSpecies:
    species: SpeciesList
    answer: Answer
    week: int | None  # None is the whole year
    threshold: float
    language: str
    among: ChosenSpecies | None = None
    elsewhere: Answer | None = None  # a place whose species are left out
    sort: Sort = "value"
    taxonomic_rank: Integers | None = None  # needed for that sort
    world_means: Floats | None = None  # needed for "special"

    @cached_property
    def values(self) -> Floats:
        return self.answer.at(self.week)

    @cached_property
    def gate(self) -> Floats | None:
        return self.answer.gate_at(self.week)

    @cached_property
    def ranked(self) -> Integers:
        """All the species that were chosen, highest value first."""
        ranked = self.answer.ranking(self.week, 0, self.among)
        if self.elsewhere is None:
            return ranked
        return compared(ranked, self.elsewhere.ranking(None, self.threshold)).only_here

    @cached_property
    def ranks(self) -> Integers:
        return self.answer.ranks(self.week)

    @cached_property
    def expected(self) -> int:
        """How many of `ranked` reach the threshold."""
        return int((self.values[self.ranked] >= self.threshold).sum())

    @cached_property
    def above_zero(self) -> int:
        return int((self.values[self.ranked] > 0).sum())

    @property
    def is_narrowed(self) -> bool:
        return self.among is not None or self.elsewhere is not None

    def in_order(self, indices: Integers) -> Integers:
        """Some of `ranked`, in the order that the user chose."""
        if self.sort == "taxonomic":
            assert self.taxonomic_rank is not None
            return indices[np.argsort(self.taxonomic_rank[indices])]
        return in_order(indices, self.sort, self.species, self.values, self.world_means)

    def bar_length(self, values: Floats) -> Floats:
        """From 0 to 1, the year's highest value here. The square root keeps the bars of scarce species visible."""
        lengths: Floats = np.sqrt(values / self._highest)
        return lengths

    def longest_stay(self, index: int) -> tuple[int, int] | None:
        return max(self.answer.stays(index, self.threshold), key=stay_length, default=None)

    def stay_lines(self, index: int) -> list[str]:
        """The dates of its two longest stays."""
        stays = sorted(self.answer.stays(index, self.threshold), key=stay_length, reverse=True)
        return [stay_text(stay) for stay in sorted(stays[:2])]

    def text(self, index: int, column: Column) -> str:
        match column:
            case "rank":
                return str(self.ranks[index])
            case "species":
                one = self.species[index]
                parts = one.name_in(self.language), one.scientific_name, one.family, IUCN_VERDICTS.get(one.iucn or "")
                return ", ".join(filter(None, parts))
            case "special":
                return "" if self.world_means is None else times_text(self.values[index] / self.world_means[index])
            case "value":
                return format_value(self.values[index])
            case "gate":
                return "" if self.gate is None else f"{self.gate[index]:.2f}"
            case "target":
                return "Add it to the targets, or take it off (T)"
            case "stay":
                return ", ".join(self.stay_lines(index))
            case _:
                return f"Best {week_span(int(self.answer.best_weeks[index]))}"

    def sort_key(self, index: int, column: Column) -> Any:
        match column:
            case "species":
                return fold(self.species[index].name_in(self.language))
            case "year":
                return self.answer.best_weeks[index]
            case "gate" if self.gate is not None:
                return self.gate[index]
            case "stay":  # migrants in order of arrival, then residents
                stay = self.longest_stay(index)
                return WEEKS + 1 if stay is None or stay == WHOLE_YEAR else stay[0]
            case _:
                return self.ranks[index]

    @cached_property
    def _highest(self) -> float:
        """Of the chosen species, so that a list of scarce birds has bars to read."""
        return float(self.answer.at(None)[self.ranked].max(initial=0)) or 1.0
