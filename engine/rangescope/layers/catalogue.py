"""The layers that a model can be mapped as. Nothing here imports torch, so a front end can list and check them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Self

from rangescope.errors import InputError, ModelError
from rangescope.layers.colours import ColourScale
from rangescope.layers.kinds import (
    EXPECTED,
    FEATURE_PREFIX,
    KINDS,
    LOCAL,
    MEASURED_KINDS,
    MEASURED_PREFIX,
    NO_LOCAL_HABITAT,
    RANGE,
    UNCERTAINTY,
    YEAR,
    LayerKind,
    predicted_kinds,
)
from rangescope.layers.quantities import Look, Quantity, format_value, round_up
from rangescope.layers.seasons import SEASON_CLASSES
from rangescope.models.card import NO_HABITAT_HEAD, ModelInfo
from rangescope.species import ChosenSpecies, Species
from rangescope.text import fold

# Front ends import all that they need of layers from here.
__all__ = [
    "EXPECTED",
    "FEATURE_PREFIX",
    "KINDS",
    "LOCAL",
    "MEASURED_PREFIX",
    "NOT_COVERED",
    "NO_HABITAT_HEAD",
    "RANGE",
    "SEASON_CLASSES",
    "UNCERTAINTY",
    "YEAR",
    "Layer",
    "LayerKind",
    "Mask",
    "check_threshold",
    "format_value",
    "layer_kinds",
    "masks_sea",
    "threshold_for",
]  # fmt: skip

NOT_COVERED = "Not covered"

Mask = Literal["auto", "land", "none"]

_LOWEST_CEILING = 0.001  # a species' own scale never stretches noise below this into a range
_BEST_HABITAT_ODDS = 2.5  # about how far its best habitat multiplies a species' odds


@dataclass(frozen=True)
class Layer:
    """All that decides a layer's values, and nothing else, so that equal layers mean equal maps."""

    name: str
    kind: LayerKind
    species: int | None = None
    threshold: float | None = None

    @classmethod
    def of(
        cls,
        info: ModelInfo,
        name: str,
        species: str | int | Species | None = None,
        threshold: float | None = None,
        among: ChosenSpecies | None = None,
    ) -> Self:
        """It keeps the species, the threshold and the species to count `among` only if they decide its values."""
        threshold = threshold_for(info, threshold)
        name, kind = _find_kind(info, name)
        if kind.counts_species and among is not None and among.label:
            kind = kind.counting(among, info)
        index = None
        if kind.of_species:
            if species is None:
                raise InputError(f"The {name} layer is of one species. Name it.", options=["species"])
            index = info.species.index(species)
        return cls(name, kind, index, threshold if kind.uses_threshold else None)

    def masks_sea(self, info: ModelInfo, mask: Mask) -> bool:
        if mask == "auto" and self.kind.of_seabirds:
            return False
        return masks_sea(None if self.species is None else info.species[self.species], mask)

    def format(self, info: ModelInfo, value: float) -> str:
        """One of its values, in words or figures."""
        return NOT_COVERED if math.isnan(value) else self.kind.quantity.format(value)

    def default_ceiling(self, info: ModelInfo) -> float:
        """The value at the top of its colours: a round number near the species' peak, if the model knows that."""
        if info.ranges is None or self.species is None or not self.kind.has_ceiling:
            return 1.0
        peak = float(info.ranges.peak[self.species])
        if info.local_habitat:
            peak = _BEST_HABITAT_ODDS * peak / (1 - peak + _BEST_HABITAT_ODDS * peak)
        return min(round_up(max(peak, _LOWEST_CEILING)), 1.0)

    def colours(self, info: ModelInfo, colour_map: str, dark: bool, ceiling: float | None = None) -> ColourScale:
        """Its colour scale on a dark or a light backdrop. Equal arguments give the very same object."""
        title = self.kind.title
        if self.threshold is not None:
            title += f", threshold {self.threshold:g}"
        look = Look(
            title=title,
            colour_map=colour_map,
            dark=dark,
            ceiling=ceiling or self.default_ceiling(info),
            threshold=info.threshold,
            value_phrase=info.value_phrase,
            lifts_low_values=info.ranges is not None and self.kind.has_ceiling,
        )
        return _colours(self.kind.quantity, look)


def layer_kinds(info: ModelInfo) -> dict[str, LayerKind]:
    """The layers that this model has, by name."""
    kinds = {name: kind for name, kind in _every_kind(info).items() if not kind.lacking(info)}
    if info.periods.weekly:
        return kinds
    return {name: kind.for_one_season() for name, kind in kinds.items()}


def masks_sea(species: Species | None, mask: Mask) -> bool:
    """Whether the sea is left out. Under "auto" it is, for everything but a seabird."""
    if mask not in ("auto", "land", "none"):
        raise InputError(f"The mask {mask!r} is not known. Choose auto, land or none.", options=["mask"])
    if mask == "auto":
        return species is None or not species.is_seabird
    return mask == "land"


def threshold_for(info: ModelInfo, threshold: float | None) -> float:
    """The one that was given, checked, or else the model's own."""
    if threshold is None:
        return info.threshold
    check_threshold(threshold)
    return threshold


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold {threshold:g} is outside 0 to 1.")


def _every_kind(info: ModelInfo) -> dict[str, LayerKind]:
    return KINDS | MEASURED_KINDS | predicted_kinds(info.features)


def _find_kind(info: ModelInfo, name: str) -> tuple[str, LayerKind]:
    """The name as the catalogue spells it, and its kind."""
    offered = layer_kinds(info)
    if name in offered:
        return name, offered[name]
    for known, kind in _every_kind(info).items():
        if fold(known) != fold(name):
            continue
        if known in offered:
            return known, offered[known]
        reason = kind.lacking(info)
        if reason == NO_LOCAL_HABITAT:
            raise ModelError(f"{info.card.name} {reason} Switch it on.", options=["local_habitat"])
        choices = "" if reason == NO_HABITAT_HEAD else f" Choose from: {', '.join(offered)}."
        raise ModelError(f"{info.card.name} {reason}{choices}")
    raise InputError(f"There is no layer {name!r}. Choose from: {', '.join(offered)}.")


@lru_cache(16)
def _colours(quantity: Quantity, look: Look) -> ColourScale:
    return quantity.colours(look)
