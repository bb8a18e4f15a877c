"""What a user asks to have computed: a layer, for some species, in some weeks. Nothing here imports torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, NamedTuple, Self, cast

from rangescope.errors import InputError
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, KINDS, Layer
from rangescope.models.card import ModelInfo
from rangescope.species import Species
from rangescope.weeks import ALL_WEEKS, When, is_year, period_label, season_label, week_label

Summary = Literal["mean", "max"]
SpeciesName = str | int | Species
SpeciesNames = SpeciesName | Sequence[SpeciesName] | None
EVERY_SPECIES = "all"

_SUMMARY_TITLES = {"mean": "Mean", "max": "Maximum"}


class Band(NamedTuple):
    name: str
    week: int | None = None


@dataclass(frozen=True)
class Selection:
    layers: tuple[Layer, ...]  # one for each species, and otherwise alike
    weeks: tuple[int, ...]  # those that must be computed
    summary: Summary | None = None
    season: str | None = None  # of a seasonal model

    @classmethod
    def of(
        cls,
        info: ModelInfo,
        layer: str = "range",
        species: SpeciesNames = None,
        weeks: When | None = None,
        summary: Summary | None = None,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> Self:
        if summary not in (None, *_SUMMARY_TITLES):
            raise InputError(f"The summary {summary!r} is not known. Choose mean or max.")
        names = species_named(info, species)
        kind, chosen = Layer.of(info, layer, names[0], threshold).kind, info.weeks_in(weeks)
        if is_year(weeks) and kind.weekly and not summary:
            if kind is not KINDS["range"]:
                raise InputError(
                    f"The {layer} layer has no single value for the whole year. "
                    "Choose weeks from 1 to 48, or a summary: mean or max."
                )
            layer = "year"
        if summary and not kind.weekly and not info.season:
            raise InputError(f"The {layer} layer is already of the whole year, so it takes no summary.")
        layers = _layers(info, layer, names, threshold)
        if not layers[0].kind.weekly:
            return cls(layers, info.weeks, None, info.season)
        return cls(layers, tuple(dict.fromkeys(chosen)) if summary else chosen, summary)

    @classmethod
    def single(cls, info: ModelInfo, layer: Layer, weeks: Sequence[int] = ALL_WEEKS) -> Self:
        return cls((layer,), tuple(weeks) if layer.kind.weekly else info.weeks, None, info.season)

    def distinct(self) -> Self:
        """For a file, in which a species that was named twice is wanted once."""
        return replace(self, layers=tuple(dict.fromkeys(self.layers)))

    @property
    def layer(self) -> Layer:
        return self.layers[0]

    @property
    def species(self) -> list[int]:
        return [layer.species for layer in self.layers if layer.species is not None]

    @property
    def period(self) -> str:
        return season_label(self.season) if self.season else period_label(self.weeks)

    @property
    def by_week(self) -> bool:
        return self.layer.kind.weekly and not self.summary

    @property
    def bands(self) -> list[Band]:
        if self.by_week:
            return [Band(week_label(week), week) for week in self.weeks]
        if self.summary:
            return [Band(f"{_SUMMARY_TITLES[self.summary]}, {self.period}")]
        return [Band(self.period if self.season else self.layer.kind.title)]


def _layers(info: ModelInfo, name: str, species: Sequence[SpeciesName | None], threshold: float) -> tuple[Layer, ...]:
    first = Layer.of(info, name, species[0], threshold)
    if first.species is None:
        return (first,)
    return tuple(replace(first, species=info.species.index(one)) for one in species if one is not None)


def is_many(species: SpeciesNames) -> bool:
    return not (species is None or isinstance(species, str | Integral | Species)) or species == EVERY_SPECIES


def species_named(info: ModelInfo, species: SpeciesNames) -> Sequence[SpeciesName | None]:
    names: list[Any] = [species] if isinstance(species, str) or not is_many(species) else list(cast(Any, species))
    return range(len(info.species)) if names == [EVERY_SPECIES] else names or [None]
