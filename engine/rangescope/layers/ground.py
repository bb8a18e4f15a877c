"""What a model's value takes from the ground itself: the range limits and the local habitat at some footprints."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Integers
from rangescope.geo.footprints import Footprints
from rangescope.models.devices import uploaded
from rangescope.models.kernels.operations import host_product
from rangescope.models.model import Model

if TYPE_CHECKING:
    from rangescope.habitat.sites import Sites

_MOST_PREPARED_VALUES = 1 << 23
_CURVE_BITS = 10  # places are ordered to about a third of a degree


class _Prepared(NamedTuple):
    species: Tensor
    limit: Tensor | None
    local_log_odds: Tensor | None


@dataclass(frozen=True, eq=False)
class Ground:
    """Some footprints in some weeks, with what local habitat measured there."""

    model: Model
    footprints: Footprints
    weeks: Integers  # [weeks, 1] if they are the same for every footprint, and otherwise [weeks, footprints]
    sites: "Sites | None"
    _prepared: _Prepared | None = None

    @classmethod
    def measured(cls, model: Model, footprints: Footprints, weeks: Integers) -> Self:
        sites = None if model.habitat is None else model.habitat.measure(footprints)
        return cls(model, footprints, weeks, sites)

    def __len__(self) -> int:
        return len(self.footprints)

    def __getitem__(self, cells: slice) -> Self:
        weeks = self.weeks if self.weeks.shape[1] == 1 else self.weeks[:, cells]
        sites = None if self.sites is None else self.sites[cells]
        prepared = None
        if self._prepared:
            species, limit, local = self._prepared
            prepared = _Prepared(
                species, None if limit is None else limit[cells], None if local is None else local[:, cells]
            )
        return type(self)(self.model, self.footprints[cells], weeks, sites, prepared)

    def prepared_for(self, species: Tensor, limit: Tensor | None = None) -> Self:
        """With these species' terms worked out for all its cells at once, which is quicker than part by part.

        Give their `limit` if it is known already.
        """
        if not 0 < len(species) * len(self) * len(self.weeks) <= _MOST_PREPARED_VALUES:
            return self
        if limit is None:
            limit = self.limit(species)
        return replace(self, _prepared=_Prepared(species, limit, self.local_log_odds(species)))

    def is_prepared_for(self, species: Tensor | None) -> bool:
        return self._prepared is not None and species is self._prepared.species

    def present(self) -> Tensor | None:
        """The species whose range limits may reach here, in rising order. None stands for every species."""
        if self.model.limits is None:
            return None
        return self._on_device(self.model.limits.present(self.footprints))

    def limit(self, species: Tensor | None) -> Tensor | None:
        """[cells, species], from 0 to 1. None for a model without range limits."""
        if self.model.limits is None:
            return None
        if self._prepared and self.is_prepared_for(species):
            return self._prepared.limit
        return self._on_device(self.model.limits.factor(self.footprints, species))

    def local_log_odds(self, species: Tensor | None, *, by_species: bool = False) -> Tensor | None:
        """[weeks or 1, cells, species]. None while local habitat is off.

        `by_species` asks for each species' cells to lie together in memory.
        """
        if self.model.habitat is None or self.sites is None:
            return None
        if self._prepared and self.is_prepared_for(species):
            return self._prepared.local_log_odds
        chosen = torch.arange(len(self.model.info.species)) if species is None else species.cpu()
        weeks = torch.from_numpy(self.weeks)
        return self._on_device(
            self.model.habitat.log_odds(self.sites, weeks, chosen, host_product, by_species=by_species)
        )

    def values(self, log_odds: Tensor, species: Tensor | None) -> Tensor:
        """From regional log-odds [weeks, cells, species], which are overwritten."""
        local = self.local_log_odds(species)
        return self.regional_values(log_odds if local is None else log_odds.add_(local), species)

    def regional_values(self, log_odds: Tensor, species: Tensor | None) -> Tensor:
        """The same without local habitat."""
        limit = self.limit(species)
        values = log_odds.sigmoid_()
        return values if limit is None else values.mul_(limit)

    def measured_layer(self, name: str) -> Tensor:
        """[cells], in the layer's own unit."""
        assert self.model.habitat is not None and self.sites is not None
        return self._on_device(self.model.habitat.measured(self.sites, name))

    def _on_device(self, tensor: Tensor) -> Tensor:
        return uploaded(tensor, self.model.evaluator.device)


def same_weeks(weeks: Sequence[int]) -> Integers:
    """As `Ground` takes the weeks that all its footprints share."""
    return np.array(weeks, dtype=np.int64)[:, None]


def nearby_order(footprints: Footprints) -> Integers:
    """An order along a Z-curve, in which a run of footprints lies close together and so has few species."""
    steps = (1 << _CURVE_BITS) - 1
    rows = ((footprints.lat + 90) / 360 * steps).astype(np.int64)
    columns = ((footprints.lon + 180) / 360 * steps).astype(np.int64)
    position = np.zeros(len(footprints), dtype=np.int64)
    for bit in range(_CURVE_BITS):
        position |= (rows >> bit & 1) << (2 * bit + 1)
        position |= (columns >> bit & 1) << (2 * bit)
    return np.argsort(position, kind="stable")
