"""From latents to values. Every number that a model gives comes through `Block`.

    value = sigmoid(regional log-odds + local habitat's log-odds) * range limit

The last two parts are optional. Both ways of skipping species here are exact: a species beyond its range limit is 0
by definition, and one whose ceiling is below a floor cannot reach it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor

from rangescope.errors import ModelError
from rangescope.geo.footprints import Footprints
from rangescope.layers import effort
from rangescope.layers.ground import Ground
from rangescope.matrices import columns_of, is_by_column
from rangescope.models.card import NO_HABITAT_HEAD
from rangescope.models.evaluator import Blend, Gated, PredictsEnvironment, Uncertain
from rangescope.models.model import Model

_FEWEST_WEEKS_FOR_CEILINGS = 6  # they cost as much as reading two weeks
_ROUNDING = 0.999  # a ceiling this near the floor may reach it in FP32
_REACHED_WITHIN_LIMITS = 1e-3  # by the ceilings of 19 in 20 of the species whose range limits reach a place
_MANY_SPECIES = 64  # from here it pays to find out which are present
# Fewer species are possible in a smaller patch of cells, but each patch has its overhead.
_PATCH_CELLS = 128
_PATCH_SMALL_CELLS = 1024
_SMALL_CELL_KM = 15
_PATCH_CELLS_WITH_CEILINGS = 96
_PATCH_ROWS = 8


class SomeSpecies(NamedTuple):
    """Values for some of a block's cells and species. The other species are too low to matter there."""

    cells: slice
    species: Tensor | None  # None stands for every species
    values: Tensor  # [weeks, cells, species]


@dataclass(frozen=True, eq=False)
class Block:
    """Some cells in some weeks, encoded. Wherever `species` is taken, None stands for every species."""

    latents: Tensor  # [weeks, cells, latent]
    ground: Ground

    @property
    def model(self) -> Model:
        return self.ground.model

    @property
    def weeks(self) -> int:
        return self.latents.shape[0]

    def __len__(self) -> int:
        return self.latents.shape[1]

    def __getitem__(self, cells: slice) -> Self:
        return type(self)(self.latents[:, cells], self.ground[cells])

    def split(self, cells_at_once: int) -> Iterator[tuple[slice, Self]]:
        if cells_at_once >= len(self):
            yield slice(0, len(self)), self
            return
        for start in range(0, len(self), cells_at_once):
            cells = slice(start, min(start + cells_at_once, len(self)))
            yield cells, self[cells]

    def prepared_for(self, species: Tensor, limit: Tensor | None = None) -> Self:
        """See `Ground.prepared_for`."""
        return type(self)(self.latents, self.ground.prepared_for(species, limit))

    def cells_in_cache(self, species_count: int) -> int:
        """For how many cells so many species can be read while their values stay in the processor's cache."""
        room = self.model.all_species_rows * len(self.model.info.species)
        cells = max(room / (self.weeks * max(species_count, 1)), 1)
        # Powers of two divide a patch evenly, and recur, so that they need no new kernels.
        return 1 << math.ceil(math.log2(cells))

    def covered(self) -> Tensor:
        """[weeks, cells]"""
        return self.latents[..., 0].isfinite()

    def values(self, species: Tensor | None) -> Tensor:
        """[weeks, cells, species], from 0 to 1, or NaN where the model does not cover a cell."""
        if self.model.limits is None or not _are_many(species) or self.ground.is_prepared_for(species):
            return self.value_of(self.log_odds(species), species)
        return self._values_of_those_present(species)

    def log_odds(self, species: Tensor | None) -> Tensor:
        """The regional ones, [weeks, cells, species]."""
        if self.model.has_local_detail and _are_many(species):
            return self._log_odds_by_cell(species)
        return self.model.evaluator.log_odds(self.latents, species)

    def value_of(self, log_odds: Tensor, species: Tensor | None) -> Tensor:
        """The values for these regional log-odds, which are overwritten."""
        return self.ground.values(log_odds, species)

    def regional_value_of(self, log_odds: Tensor, species: Tensor | None) -> Tensor:
        """The same without local habitat."""
        return self.ground.regional_values(log_odds, species)

    def blend(self, species: Tensor | None) -> Blend:
        """The habitat head's parts."""
        return _gated(self.model).blend(self.latents, species)

    def gate(self, species: Tensor | None) -> Tensor:
        """[weeks, cells, species], without the two log-odds that it blends."""
        return _gated(self.model).gate(self.latents, species)

    def uncertainty(self, species: Tensor | None) -> Tensor:
        """[weeks, cells, species]: how far apart a fitted model's members are."""
        assert isinstance(self.model.evaluator, Uncertain)
        return self.model.evaluator.uncertainty(self.latents, species)

    def environment(self) -> Tensor:
        """[weeks, cells, features] as the model predicts them: each in its own unit, and within its trained span."""
        assert isinstance(self.model.evaluator, PredictsEnvironment)
        features = self.model.info.features
        mean = self.model.tensor([feature.mean for feature in features])
        spread = self.model.tensor([feature.spread for feature in features])
        low = self.model.tensor([-math.inf if feature.low is None else feature.low for feature in features])
        high = self.model.tensor([math.inf if feature.high is None else feature.high for feature in features])
        return torch.addcmul(mean, self.model.evaluator.environment(self.latents), spread).clamp(low, high)

    def count_reaching(self, threshold: float) -> Tensor:
        """[weeks, cells]: how many species reach the threshold."""
        if threshold == 0:
            counts = self.latents.new_full(self.latents.shape[:2], len(self.model.info.species))
        else:
            counts = torch.cat([some.values.ge_(threshold).sum(dim=2) for some in self.above(threshold)], dim=1)
        return counts.masked_fill_(~self.covered(), torch.nan)

    def reporting_effort(self) -> Tensor:
        """[weeks, cells]"""
        count = len(self.model.info.species)
        levels = [effort.reporting_effort(some.values.flatten(0, 1), count) for some in self.above(0)]
        by_week = torch.cat([level.view(self.weeks, -1) for level in levels], dim=1)
        return by_week.masked_fill_(~self.covered(), torch.nan)

    def corrected_for_effort(self, species: Tensor) -> Tensor:
        return effort.corrected(self.values(species), self.reporting_effort())

    def above(self, floor: float, patch_cells: int | None = None) -> Iterator[SomeSpecies]:
        """Part by part, the values of every species that is above 0 and reaches the floor, and of some others.

        Cells that follow each other should lie close together. If they do not, give a small `patch_cells`.
        """
        for patch, block in self.split(patch_cells or self._patch_cells(floor)):
            species, limit = block._candidates(floor)
            count = len(self.model.info.species) if species is None else len(species)
            if species is not None and not block._prunes_after_reading(floor):
                block = block.prepared_for(species, limit)
            for cells, part in block.split(block.cells_in_cache(count)):
                within_self = slice(patch.start + cells.start, patch.start + cells.stop)
                yield SomeSpecies(within_self, *part._values_above(floor, species))

    def above_here_and_on(self, other: Ground, floor: float) -> Iterator[tuple[SomeSpecies, Tensor]]:
        """`above`, each part with its values on other ground that has the same centres. One read-out serves both."""
        for patch, block in self.split(self._patch_cells(floor)):
            twin = type(self)(block.latents, other[patch])
            species = _either(block._candidates(floor)[0], twin._candidates(floor)[0])
            count = len(self.model.info.species) if species is None else len(species)
            if species is not None:
                block = block.prepared_for(species)
                twin = twin.prepared_for(species)
            for cells, part in block.split(block.cells_in_cache(count)):
                within_self = slice(patch.start + cells.start, patch.start + cells.stop)
                log_odds = part._log_odds_by_cell(species)
                on_other = twin[cells].value_of(log_odds.clone(), species)
                yield SomeSpecies(within_self, species, part.value_of(log_odds, species)), on_other

    def _candidates(self, floor: float) -> tuple[Tensor | None, Tensor | None]:
        """Species among which are all that are above 0 and reach the floor here, and their limits if looked up."""
        species = self.ground.present()
        if self._uses_ceilings(floor):
            assert self.model.ceilings is not None
            kept, limit = self._may_reach(floor, self.model.ceilings.log_odds_ceilings(self.latents, species), species)
            if species is None:
                return (None if len(kept) > len(self.model.info.species) / 2 else kept), None
            return species[kept], limit
        if species is None or self.latents.is_cuda or self._prunes_after_reading(floor):
            return species, None
        limit = self.ground.limit(species)
        assert limit is not None
        kept = limit.amax(dim=0).nonzero().flatten()
        return species[kept], limit.index_select(1, kept)

    def spread(self, values: Tensor, species: Tensor | None) -> Tensor:
        """[..., some species] to [..., every species], with 0 for the others."""
        if species is None:
            return values
        everything = values.new_zeros(*values.shape[:-1], len(self.model.info.species))
        return everything.index_copy_(values.dim() - 1, species, values)

    def _uses_ceilings(self, floor: float) -> bool:
        # On a GPU, waiting to hear which species remain would cost more than reading them all.
        possible = self.model.ceilings is not None and not self.latents.is_cuda
        return possible and self._is_telling(floor) and self.weeks >= _FEWEST_WEEKS_FOR_CEILINGS

    def _is_telling(self, floor: float) -> bool:
        """Whether many of the species that may be present stay below it."""
        return floor > (0 if self.model.limits is None else _REACHED_WITHIN_LIMITS)

    def _prunes_after_reading(self, floor: float) -> bool:
        """Limits and local habitat cost more than a read-out, so they are spared the species that are too low."""
        is_costly = self.model.has_local_detail and not self.latents.is_cuda
        return is_costly and self._is_telling(floor) and not self._uses_ceilings(floor)

    def _patch_cells(self, floor: float) -> int:
        if self._uses_ceilings(floor):
            return _PATCH_CELLS_WITH_CEILINGS
        if self.model.limits is None or self.latents.is_cuda:
            return len(self)
        return _PATCH_SMALL_CELLS if _are_small(self.ground.footprints) else _PATCH_CELLS

    def _may_reach(self, floor: float, ceilings: Tensor, species: Tensor | None) -> tuple[Tensor, Tensor | None]:
        """The columns of regional ceilings [cells, species] that may reach the floor in any cell, and their limits."""
        highest = self._highest_values(ceilings, self._most_from_habitat)
        kept = _reaching(highest, floor)
        limit = self.ground.limit(kept if species is None else species[kept])
        if limit is None:
            return kept, None
        within_limits = _reaching(highest[kept] * limit.amax(dim=0), floor)
        return kept[within_limits], limit.index_select(1, within_limits)

    def _values_above(self, floor: float, species: Tensor | None) -> tuple[Tensor | None, Tensor]:
        if not self._prunes_after_reading(floor):
            return species, self.value_of(self._log_odds_by_cell(species), species)
        # In one week, much of local habitat's work is to pick out species, which is quickest if each lies together.
        if self.weeks == 1 and self.model.habitat is not None:
            log_odds = self.model.evaluator.log_odds(self.latents, species)
        else:
            log_odds = self._log_odds_by_cell(species)
        # Local habitat costs less than a range limit, so it comes first, and rules more species out.
        species, log_odds = self._without_the_low(floor, species, log_odds, self._most_from_habitat)
        if (local := self.ground.local_log_odds(species, by_species=is_by_column(log_odds[0]))) is not None:
            log_odds.add_(local)
            if self.model.limits is not None:
                species, log_odds = self._without_the_low(floor, species, log_odds, 0)
        by_cell = log_odds.flatten(0, 1).contiguous().view(log_odds.shape)  # as the range limits are
        return species, self.regional_value_of(by_cell, species)

    def _without_the_low(
        self, floor: float, species: Tensor | None, log_odds: Tensor, boost: float
    ) -> tuple[Tensor, Tensor]:
        """The species that reach the floor somewhere if `boost` is added to their log-odds, and those log-odds."""
        rows = log_odds.flatten(0, 1)  # columns are picked from a matrix four times as fast
        kept = _reaching(self._highest_values(rows, boost), floor)
        log_odds = columns_of(rows, kept).unflatten(0, (self.weeks, len(self)))
        return (kept if species is None else species[kept]), log_odds

    def _highest_values(self, log_odds: Tensor, boost: float) -> Tensor:
        """[rows, species] to [species], before range limits."""
        if self.model.info.partial_coverage:
            log_odds = log_odds.nan_to_num(-math.inf)
        return (log_odds.amax(dim=0) + boost).sigmoid_()

    @property
    def _most_from_habitat(self) -> float:
        """In log-odds."""
        return 0.0 if self.model.habitat is None else self.model.habitat.highest_log_odds

    def _log_odds_by_cell(self, species: Tensor | None) -> Tensor:
        """With each cell's species together in memory, as the limits and local habitat have them."""
        rows = self.model.evaluator.log_odds(self.latents.flatten(0, 1), species)
        return rows.view(self.weeks, len(self), rows.shape[1])

    def _values_of_those_present(self, species: Tensor | None) -> Tensor:
        present = self.ground.present()
        assert present is not None
        if species is None:
            columns = chosen = present
        else:
            columns = torch.isin(species, present).nonzero().flatten()
            chosen = species[columns]
        count = len(self.model.info.species) if species is None else len(species)
        values = self.latents.new_zeros(self.weeks, len(self), count)
        values.index_copy_(2, columns, self.value_of(self.log_odds(chosen), chosen))
        if self.model.info.partial_coverage:
            values[~self.covered()] = torch.nan
        return values


def patch_rows(cells: Footprints, weeks: int) -> int:
    """How many of a grid's rows make `Block.above`'s patches about square, in which the fewest species are possible."""
    has_large_patches = weeks < _FEWEST_WEEKS_FOR_CEILINGS and _are_small(cells)
    return math.isqrt(_PATCH_SMALL_CELLS) if has_large_patches else _PATCH_ROWS


def _are_small(cells: Footprints) -> bool:
    return bool(0 < cells.side_km.max(initial=0) <= _SMALL_CELL_KM)


def _gated(model: Model) -> Gated:
    if not model.info.explains_gate or not isinstance(model.evaluator, Gated):
        raise ModelError(f"{model.info.card.name} {NO_HABITAT_HEAD}")
    return model.evaluator


def _either(some: Tensor | None, others: Tensor | None) -> Tensor | None:
    return None if some is None or others is None else torch.cat([some, others]).unique()


def _reaching(highest: Tensor, floor: float) -> Tensor:
    return (highest >= floor * _ROUNDING).nonzero().flatten()


def _are_many(species: Tensor | None) -> bool:
    return species is None or len(species) >= _MANY_SPECIES


def encoded(ground: Ground, latents: Iterator[Tensor] | None = None) -> Iterator[Block]:
    """Ground whose cells share their weeks, in blocks. It is encoded now, unless its `latents` are given."""
    if latents is None:
        latents = ground.model.encode(ground.footprints.lat, ground.footprints.lon, ground.weeks[:, 0].tolist())
    start = 0
    for some in latents:
        stop = start + some.shape[1]
        yield Block(some, ground[start:stop])
        start = stop


def unencoded(ground: Ground) -> Iterator[Block]:
    """The same with empty latents, for a layer that reads only the ground."""
    yield Block(torch.empty(len(ground.weeks), len(ground), 0, device=ground.model.evaluator.device), ground)
