"""The kinds of layer. Each says how it is read, summarised and faded, and its quantity says how it is coloured.

To add one, write a subclass of `LayerKind` and give it an entry in `KINDS`. Nothing here imports torch, so that a
front end can list and check layers: a read-out uses only the methods of the block and the tensors that it is given.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, Self

from rangescope.habitat.catalogue import MEASURED
from rangescope.layers import seasons
from rangescope.layers.quantities import (
    GateShare,
    LogOdds,
    MeasuredAmount,
    PredictedAmount,
    Quantity,
    SeasonClass,
    SpeciesCount,
    SummedValues,
    Value,
    WeekOfYear,
    round_up,
)
from rangescope.models.card import NO_HABITAT_HEAD, Feature, ModelInfo
from rangescope.species import ChosenSpecies, SpeciesList
from rangescope.text import some_of

if TYPE_CHECKING:
    from torch import Tensor

    from rangescope.layers.blocks import Block

RANGE = "range"
YEAR = "year"
LOCAL = "local"
EXPECTED = "expected"
UNCERTAINTY = "uncertainty"
FEATURE_PREFIX = "environment:"
MEASURED_PREFIX = "measured:"

NO_LOCAL_HABITAT = "has local habitat switched off, so it reads nothing of the land."


@dataclass(frozen=True)
class LayerKind(ABC):
    title: str
    explanation: str
    quantity: Quantity
    weekly: bool = True  # whether it has a band for each week
    among: ChosenSpecies | None = None  # for a kind that `counts_species`: which. None stands for all
    of_seabirds: bool = False  # whether most of those live at sea

    group: ClassVar[str] = ""  # a heading to list it under
    of_species: ClassVar[bool] = True
    counts_species: ClassVar[bool] = False  # whether it is of many species together, which may be chosen
    uses_threshold: ClassVar[bool] = False
    needs_every_species: ClassVar[bool] = False  # and so is slow to read
    zero_beyond_limits: ClassVar[bool] = False  # so that cells beyond a species' range limit need not be encoded
    reads_only_values: ClassVar[bool] = False  # whether `read` is just the species' values
    reads_only_ground: ClassVar[bool] = False  # whether `read` needs no latents, so that nothing is encoded
    has_ceiling: ClassVar[bool] = False  # whether its colours may end at the species' own highest value
    fades: ClassVar[bool] = False  # whether a map of it fades out where the species is unlikely
    takes_weeks: ClassVar[bool] = True  # whether it can be asked for part of the year
    constant: ClassVar[bool] = False  # whether it is the same in every week

    @abstractmethod
    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        """[weeks, cells, species], with a last dimension of 1 for a layer that is of no species."""

    def summarise(self, weekly: "Tensor", weeks: tuple[int, ...], threshold: float) -> "Tensor":
        """What `read` gave, as [layers, weeks, ...], to [layers, bands, ...]. Each week is its own band."""
        return weekly

    def fading(self, block: "Block", species: "Tensor") -> "Tensor":
        """For a kind that `fades`: the values [weeks, cells, species] that it fades by."""
        return block.values(species)

    def lacking(self, info: ModelInfo) -> str:
        """Why the model has no such layer, to follow its name, or "" if it has."""
        return ""

    def counting(self, chosen: ChosenSpecies, info: ModelInfo) -> Self:
        """For a kind that `counts_species`: the same of these alone, with colours to suit their number."""
        names = some_of([info.species[row].scientific_name for row in chosen.rows])
        return replace(
            self,
            title=f"{self.title}: {chosen.label}",
            explanation=f"{self.explanation} It is of {chosen.label}: {names}.",
            quantity=self._quantity_for(chosen, info),
            among=chosen,
            of_seabirds=_are_mostly_seabirds(info.species, chosen.rows),
        )

    def _quantity_for(self, chosen: ChosenSpecies, info: ModelInfo) -> Quantity:
        return self.quantity

    def for_one_season(self) -> Self:
        """As a model has it that tells no weeks apart."""
        return replace(self, weekly=False, explanation=self.explanation.replace("in the week", "in the season"))


class Range(LayerKind):
    zero_beyond_limits = True
    reads_only_values = True
    has_ceiling = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.values(species)


class OverWeeks(LayerKind):
    """One band, made from a species' weekly values."""

    zero_beyond_limits = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.values(species)

    @abstractmethod
    def summarise(self, weekly: "Tensor", weeks: tuple[int, ...], threshold: float) -> "Tensor": ...

    def lacking(self, info: ModelInfo) -> str:
        return _without_weeks(self, info)


class YearMaximum(OverWeeks):
    reads_only_values = True
    has_ceiling = True

    def summarise(self, weekly: "Tensor", weeks: tuple[int, ...], threshold: float) -> "Tensor":
        return weekly.amax(dim=1, keepdim=True)


class PeakWeek(OverWeeks):
    reads_only_values = True
    uses_threshold = True

    def summarise(self, weekly: "Tensor", weeks: tuple[int, ...], threshold: float) -> "Tensor":
        best_weeks = weekly.new_tensor(weeks)[weekly.argmax(dim=1, keepdim=True)]
        return _where_present(best_weeks, weekly, threshold)


class Seasons(OverWeeks):
    uses_threshold = True
    takes_weeks = False

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        """South of the equator the values are negated, since `summarise` sees nothing else of the place."""
        signs = block.model.tensor(1 - 2 * (block.ground.footprints.lat < 0))
        return block.values(species) * signs[:, None]

    def summarise(self, weekly: "Tensor", weeks: tuple[int, ...], threshold: float) -> "Tensor":
        values = weekly.abs().movedim(1, 0)
        peak = values.amax(dim=0)
        present = seasons.presence(values, values.amin(dim=0), peak, threshold)
        codes = seasons.season_codes(present, is_southern=weekly.amin(dim=1) < 0)
        return peak.where(peak.isnan(), codes).unsqueeze(1)


class Richness(LayerKind):
    of_species = False
    counts_species = True
    uses_threshold = True
    needs_every_species = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        if self.among is None:
            return block.count_reaching(threshold).unsqueeze(-1)
        return _total(block, self.among, lambda values: values.ge_(threshold))

    def _quantity_for(self, chosen: ChosenSpecies, info: ModelInfo) -> Quantity:
        return SpeciesCount(round_up(_most_together(len(chosen.rows))))


class ExpectedCount(LayerKind):
    of_species = False
    counts_species = True
    needs_every_species = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return _total(block, self.among, lambda values: values)

    def _quantity_for(self, chosen: ChosenSpecies, info: ModelInfo) -> Quantity:
        peak = 1.0 if info.ranges is None or not chosen.rows else float(info.ranges.peak[list(chosen.rows)].mean())
        return SummedValues(round_up(_most_together(len(chosen.rows)) * max(peak, info.threshold, 0.001)))


class ReportingEffort(LayerKind):
    of_species = False
    needs_every_species = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.reporting_effort().unsqueeze(-1)

    def lacking(self, info: ModelInfo) -> str:
        return _without_weeks(self, info)


class CorrectedRange(LayerKind):
    needs_every_species = True
    zero_beyond_limits = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.corrected_for_effort(species)

    def lacking(self, info: ModelInfo) -> str:
        return _without_weeks(self, info)


class Uncertainty(LayerKind):
    has_ceiling = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.uncertainty(species)

    def lacking(self, info: ModelInfo) -> str:
        return "" if info.validation else "was not fitted to records here, so it has no uncertainty layer."


class OfHabitatHead(LayerKind):
    def lacking(self, info: ModelInfo) -> str:
        return "" if info.explains_gate else NO_HABITAT_HEAD


class Gate(OfHabitatHead):
    fades = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.gate(species)


class DirectOnly(OfHabitatHead):
    zero_beyond_limits = True
    has_ceiling = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.regional_value_of(block.blend(species).direct, species)


class HabitatOnly(OfHabitatHead):
    zero_beyond_limits = True
    has_ceiling = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.regional_value_of(block.blend(species).habitat, species)


class OfLocalHabitat(LayerKind):
    def lacking(self, info: ModelInfo) -> str:
        if not info.takes_local_habitat:
            return "takes no local habitat."
        return "" if info.local_habitat else NO_LOCAL_HABITAT


class LocalTerm(OfLocalHabitat):
    fades = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        local = block.ground.local_log_odds(species)
        assert local is not None
        return local.expand(block.weeks, -1, -1)

    def fading(self, block: "Block", species: "Tensor") -> "Tensor":
        """By the regional value, so that the places which habitat rules out still show."""
        return block.regional_value_of(block.log_odds(species), species)


class Measured(OfLocalHabitat):
    """One of the layers that local habitat reads, named by its title."""

    group = "Measured habitat"
    of_species = False
    reads_only_ground = True
    takes_weeks = False
    constant = True

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.ground.measured_layer(self.title).expand(block.weeks, -1).unsqueeze(-1)


@dataclass(frozen=True)
class Predicted(LayerKind):
    """One output of a model's environment head."""

    column: int = 0

    group = "Predicted environment"
    of_species = False

    def read(self, block: "Block", species: "Tensor", threshold: float) -> "Tensor":
        return block.environment()[..., self.column, None]


KINDS: dict[str, LayerKind] = {
    RANGE: Range("Range", "The model's value for the species in the week, from 0 to 1.", Value()),
    YEAR: YearMaximum("Year maximum", "The highest of the species' weekly values.", Value(), weekly=False),
    "peak": PeakWeek(
        "Peak week",
        "The week in which the species' value is highest, wherever it reaches the threshold.",
        WeekOfYear(),
        weekly=False,
    ),
    "seasons": Seasons(
        "Seasons",
        "Whether the species is present at midsummer, at midwinter, at both, or only in between, judged against "
        "its own year there. South of the equator, summer is December and January.",
        SeasonClass(),
        weekly=False,
    ),
    "richness": Richness("Richness", "How many species reach the threshold in the week.", SpeciesCount()),
    EXPECTED: ExpectedCount(
        "Expected count",
        "The sum of the species' values in the week: how many to expect, where a value is the chance of finding one.",
        SummedValues(60),
    ),
    "effort": ReportingEffort(
        "Reporting effort",
        "The mean of the ten highest values. It is low where the model learned from few reports. "
        "In a model that is already corrected for effort, such as the starter, it shows where that was not enough.",
        Value("mean of the ten highest values"),
    ),
    "corrected": CorrectedRange(
        "Range, corrected for effort",
        "The value divided by the reporting effort (taken as at least 0.02), up to 1. "
        "It restores ranges where few people report.",
        Value("share of the ten highest values' mean"),
    ),
    UNCERTAINTY: Uncertainty(
        "Uncertainty",
        "The highest less the lowest of the values from the model's five members, which learned from different sites. "
        "It shows where more records would help, and not the errors that all the members share.",
        Value("gap between the members' values"),
    ),
    LOCAL: LocalTerm(
        "Effect of local habitat",
        "What the measured land adds to the species' log-odds: above 0 where it suits the species. "
        "On the map it fades out beyond the species' range.",
        LogOdds(),
    ),
    "gate": Gate(
        "Habitat gate",
        "The share of the prediction that comes from place and week directly. A high gate means less habitat "
        "influence. On the map it fades out where the species is absent.",
        GateShare(),
    ),
    "direct": DirectOnly(
        "Direct only", "The value from place and week alone, as if the gate were 1, before local habitat.", Value()
    ),
    "habitat": HabitatOnly(
        "Habitat only",
        "The value from the predicted environment alone, as if the gate were 0, before local habitat.",
        Value(),
    ),
}


MEASURED_KINDS: dict[str, LayerKind] = {
    MEASURED_PREFIX + layer.name: Measured(layer.name, layer.explanation, MeasuredAmount(layer.name), weekly=False)
    for layer in MEASURED
}


def predicted_kinds(features: tuple[Feature, ...]) -> dict[str, LayerKind]:
    kinds: dict[str, LayerKind] = {}
    for column, feature in enumerate(features):
        explanation = (
            f"{feature.name} ({feature.unit}) as the model predicts it from place and week; not a measurement."
        )
        quantity = PredictedAmount(feature)
        kinds[FEATURE_PREFIX + feature.name] = Predicted(feature.name, explanation, quantity, column=column)
    return kinds


def _total(block: "Block", among: ChosenSpecies | None, term: Callable[["Tensor"], "Tensor"]) -> "Tensor":
    """[weeks, cells, 1]: the sum of a term of each chosen species' value. NaN where the model covers nothing."""
    count = len(block.model.info.species)
    rows = range(count) if among is None else among.rows
    species = block.model.indices(rows)
    total = block.latents.new_zeros(block.weeks, len(block))
    if len(rows):
        for cells, part in block.split(block.cells_in_cache(len(rows))):
            total[:, cells] = term(part.values(species)).sum(dim=2)
    return total.masked_fill_(~block.covered(), math.nan).unsqueeze(-1)


@lru_cache(8)  # the window asks at every change
def _are_mostly_seabirds(species: SpeciesList, rows: tuple[int, ...]) -> bool:
    return 2 * sum(species[row].is_seabird for row in rows) > len(rows)


def _most_together(count: int) -> float:
    """About how many of so many chosen species live together where they are richest."""
    return max(min(count, 2.5 * math.sqrt(count)), count / 12, 1)


def _without_weeks(kind: LayerKind, info: ModelInfo) -> str:
    return "" if info.periods.weekly else f"is for one season, so it has no {kind.title.lower()} layer."


def _where_present(codes: "Tensor", weekly: "Tensor", threshold: float) -> "Tensor":
    """0 where the species reaches the threshold in no week, and NaN where the model has no value."""
    highest = weekly.amax(dim=1, keepdim=True)
    present = (highest >= threshold) & (highest > 0)
    return highest.where(highest.isnan(), codes * present)
