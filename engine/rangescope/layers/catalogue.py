"""The layers that a model can be mapped as. Nothing here imports torch, so a front end can list and check them."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

from rangescope.errors import InputError, ModelError
from rangescope.models.card import Feature, ModelInfo
from rangescope.species import Species
from rangescope.text import fold
from rangescope.weeks import week_label

DEFAULT_THRESHOLD = 0.03
FEATURE_PREFIX = "environment:"
SEASON_CLASSES = ("Absent", "All year", "Summer only (Jun–Jul)", "Winter only (Dec–Jan)", "On passage")
NOT_COVERED = "Not covered"
NO_HABITAT_HEAD = "has no habitat head, so it has no gate to show. The starter model has one."

Mask = Literal["auto", "land", "none"]
Scale = Literal["value", "count", "week", "seasons", "gate", "feature"]


@dataclass(frozen=True)
class LayerKind:
    title: str
    explanation: str
    scale: Scale = "value"
    weekly: bool = True
    of_species: bool = True
    uses_threshold: bool = False
    needs_habitat_head: bool = False
    needs_every_species: bool = False


KINDS = {
    "range": LayerKind("Range", "The model's value for the species in the week, from 0 to 1."),
    "year": LayerKind("Year maximum", "The highest of the species' 48 weekly values.", weekly=False),
    "peak": LayerKind(
        "Peak week",
        "The week in which the species' value is highest, wherever it reaches the threshold.",
        "week",
        weekly=False,
        uses_threshold=True,
    ),
    "seasons": LayerKind(
        "Seasons",
        "Whether the species' mean reaches the threshold in June and July, in December and January, or in both; "
        "on passage, only some other week does. Summer and winter are the northern ones everywhere.",
        "seasons",
        weekly=False,
        uses_threshold=True,
    ),
    "richness": LayerKind(
        "Richness",
        "How many species reach the threshold in the week.",
        "count",
        of_species=False,
        uses_threshold=True,
        needs_every_species=True,
    ),
    "effort": LayerKind(
        "Reporting effort",
        "The mean of the ten highest values. It is low where the model learned from few reports. "
        "In a model that is already corrected for effort, such as the starter, it shows where that was not enough.",
        needs_every_species=True,
        of_species=False,
    ),
    "corrected": LayerKind(
        "Range, corrected for effort",
        "The value divided by the reporting effort (taken as at least 0.02), up to 1. "
        "It restores ranges where few people report.",
        needs_every_species=True,
    ),
    "gate": LayerKind(
        "Habitat gate",
        "The share of the prediction that comes from place and week directly. A high gate means less habitat "
        "influence. On the map it fades out where the species is absent.",
        "gate",
        needs_habitat_head=True,
    ),
    "direct": LayerKind(
        "Direct only", "The value from place and week alone, as if the gate were 1.", needs_habitat_head=True
    ),
    "habitat": LayerKind(
        "Habitat only",
        "The value from the predicted environment alone, as if the gate were 0.",
        needs_habitat_head=True,
    ),
}
_SEASONAL_KINDS = {
    "range": replace(KINDS["range"], explanation="The model's value for the species in its season, from 0 to 1."),
    "richness": replace(KINDS["richness"], explanation="How many species reach the threshold in the season."),
}


@dataclass(frozen=True)
class Layer:
    """All that decides a layer's values, and nothing else, so that equal layers mean equal maps."""

    name: str
    kind: LayerKind
    species: int | None = None
    threshold: float | None = None
    feature: int | None = None

    @classmethod
    def of(
        cls,
        info: ModelInfo,
        name: str,
        species: str | int | Species | None = None,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> Self:
        check_threshold(threshold)
        kinds = layer_kinds(info)
        found = name if name in kinds else next((known for known in kinds if fold(known) == fold(name)), None)
        if found is None and name in KINDS:
            lack = f"is for one season, so it has no {name} layer. Choose from: {', '.join(kinds)}."
            raise ModelError(f"{info.card.name} {NO_HABITAT_HEAD if KINDS[name].needs_habitat_head else lack}")
        if found is None:
            raise InputError(f"There is no layer {name!r}. Choose from: {', '.join(kinds)}.")
        kind = kinds[found]
        if kind.of_species and species is None:
            raise InputError(f"The {found} layer is of one species. Name it.")
        features = [FEATURE_PREFIX + feature.name for feature in info.features]
        return cls(
            found,
            kind,
            info.species.index(species) if kind.of_species and species is not None else None,
            threshold if kind.uses_threshold else None,
            features.index(found) if found in features else None,
        )

    def feature_in(self, info: ModelInfo) -> Feature | None:
        return None if self.feature is None else info.features[self.feature]

    def masks_sea(self, info: ModelInfo, mask: Mask) -> bool:
        """Under "auto", the sea is hidden for everything but a seabird."""
        if mask not in ("auto", "land", "none"):
            raise InputError(f"The mask {mask!r} is not known. Choose auto, land or none.")
        at_sea = self.species is not None and info.species[self.species].is_seabird
        return mask == "land" or (mask == "auto" and not at_sea)

    def format(self, info: ModelInfo, value: float) -> str:
        """One of its values, in words or figures."""
        if math.isnan(value):
            return NOT_COVERED
        if self.feature is not None:
            return info.features[self.feature].format(value)
        match self.kind.scale:
            case "count":
                return f"{value:,.0f} species"
            case "week":
                return f"Peak in {week_label(int(value)).replace('Week', 'week')}" if value else "Absent"
            case "seasons":
                return SEASON_CLASSES[int(value)]
            case _:
                return format_value(value)


def layer_kinds(info: ModelInfo) -> dict[str, LayerKind]:
    """The layers that this model has, by name."""
    if info.season:
        return {name: replace(kind, weekly=False) for name, kind in _SEASONAL_KINDS.items()}
    kinds = {name: kind for name, kind in KINDS.items() if info.has_habitat_head or not kind.needs_habitat_head}
    return kinds | {FEATURE_PREFIX + feature.name: _feature_kind(feature) for feature in info.features}


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold {threshold:g} is outside 0 to 1.")


def format_value(value: float) -> str:
    """A value from 0 to 1. Small ones keep their digits, and are never rounded to nothing."""
    return "<0.001" if value < 0.001 else f"{value:.3f}" if value < 0.0995 else f"{value:.2f}"


def _feature_kind(feature: Feature) -> LayerKind:
    explanation = f"{feature.name} ({feature.unit}) as the model predicts it from place and week; not a measurement."
    return LayerKind(feature.name, explanation, "feature", of_species=False)
