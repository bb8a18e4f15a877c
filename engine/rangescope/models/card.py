"""What a model says about itself. Nothing here imports torch, so a front end can hold it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rangescope.arrays import Flags
from rangescope.errors import InputError
from rangescope.species import SpeciesList
from rangescope.weeks import ALL_WEEKS, SEASONS, When, choose_weeks, season_label

NOT_STATED = "Not stated"


@dataclass(frozen=True)
class Card:
    name: str
    meaning: str = NOT_STATED
    data: str = NOT_STATED
    resolution: str = NOT_STATED
    accuracy: str = NOT_STATED
    licence: str = NOT_STATED
    credit: str = NOT_STATED

    @property
    def short_credit(self) -> str:
        return self.credit.split(";")[0]

    def sections(self) -> dict[str, str]:
        """Headings and texts, for display."""
        return {
            "What its values mean": self.meaning,
            "How it was made": self.data,
            "Resolution": self.resolution,
            "Accuracy": self.accuracy,
            "Licence": self.licence,
            "Credit": self.credit,
        }


@dataclass(frozen=True)
class Feature:
    """One output of the environment head. Its real value is `mean + spread * output`, kept within `low` to `high`."""

    name: str
    unit: str = "standardised"
    mean: float = 0.0
    spread: float = 1.0
    low: float | None = None
    high: float | None = None

    def format(self, value: float, *, unit: bool = True) -> str:
        decimals = 0 if self.spread >= 20 or self.unit == "%" else 1 if self.spread >= 2 else 2
        return f"{round(value, decimals) + 0.0:,.{decimals}f} {self.unit if unit else ''}".strip()


@dataclass(frozen=True)
class ModelInfo:
    card: Card
    species: SpeciesList
    features: tuple[Feature, ...] = ()
    has_habitat_head: bool = False
    season: str | None = None  # the only one that it covers; None for a model of all 48 weeks

    @property
    def weeks(self) -> tuple[int, ...]:
        """Those that make up its whole year. One stands for a season, in which every week is the same."""
        return (SEASONS[self.season][3],) if self.season else ALL_WEEKS

    @property
    def summary(self) -> str:
        head = f"{'with' if self.has_habitat_head else 'without'} a habitat head"
        return f"{len(self.species):,} species, {f'in {season_label(self.season)}' if self.season else head}"

    def weeks_in(self, when: When | None) -> tuple[int, ...]:
        """The weeks to compute for what a user asked. A seasonal model answers for its season, or for "the year"."""
        chosen = choose_weeks(when)
        if self.season and chosen != ALL_WEEKS:
            self.check_covers(chosen)
        return self.weeks if self.season else chosen

    def span(self, weeks: tuple[int, ...]) -> tuple[int, ...]:
        """`weeks_in` for one of many rows: outside a seasonal model's season, the row gets NaN instead of an error."""
        return self.weeks if len(weeks) == len(ALL_WEEKS) else weeks

    def covers(self, week: ArrayLike) -> Flags:
        return np.isin(week, SEASONS[self.season] if self.season else ALL_WEEKS)

    def check_covers(self, week: ArrayLike) -> None:
        if self.season and not self.covers(week).all():
            raise InputError(f"Not covered: {self.card.name} knows only {season_label(self.season)}.")
