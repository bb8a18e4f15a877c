"""An open model: its description, and the evaluator that turns places into latents and latents into values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.models.card import ModelInfo

# Values for every species are read out this many points at a time, to stay within the processor's cache.
_ALL_SPECIES_ROWS = {"cpu": 256, "cuda": 16_384}


class Evaluator(Protocol):
    """Latents are float32 on `device`, and serve every species. They are NaN where the model does not cover a point."""

    kind: str  # its name in a model file
    device: torch.device
    block_rows: int  # how many cell-weeks to encode at once
    compact_dtype: torch.dtype  # the smallest type in which latents still give the right colours on a map

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        """Every cell in every week, as blocks [some weeks, cells, latent] in the order of `weeks`."""

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        """Each point in its own week: [points, latent]."""

    def read(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        """[..., latent] to values from 0 to 1, [..., species]: every species, or those indexed.

        Indices are [k] for all points, or [groups, k] for latents [groups, n, latent].
        """

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """The configuration and tensors that rebuild it."""


@dataclass(frozen=True)
class Model:
    info: ModelInfo
    evaluator: Evaluator
    serial: int = field(default_factory=count().__next__)  # never reused, so that caches can key on it

    @property
    def all_species_rows(self) -> int:
        return _ALL_SPECIES_ROWS[self.evaluator.device.type]

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32, device=self.evaluator.device)

    def indices(self, species: Sequence[int] | Integers) -> Tensor:
        return torch.tensor(species, dtype=torch.int64, device=self.evaluator.device)

    def point_latents(self, lat: Floats, lon: Floats, week: Integers) -> Iterator[tuple[slice, Tensor]]:
        """Scattered points, each in its own week, as blocks [points, latent]."""
        for start in range(0, len(lat), self.evaluator.block_rows):
            points = slice(start, start + self.evaluator.block_rows)
            yield points, self.evaluator.encode_points(*(self.tensor(values[points]) for values in (lat, lon, week)))

    def cell_latents(
        self, lat: Floats, lon: Floats, weeks: Sequence[int], at_most: int | None = None
    ) -> Iterator[tuple[slice, Iterator[Tensor]]]:
        """Every cell in every week, in bounded memory: some cells at a time, with their blocks from `encode`."""
        step = min(self.evaluator.block_rows, at_most or self.evaluator.block_rows)
        for start in range(0, len(lat), step):
            cells = slice(start, start + step)
            yield cells, self.evaluator.encode(self.tensor(lat[cells]), self.tensor(lon[cells]), weeks)

    def year_latents(self, lat: float, lon: float) -> Tensor:
        """One place in each of `info.weeks`: [weeks, latent]."""
        return torch.cat(list(self.evaluator.encode(self.tensor([lat]), self.tensor([lon]), self.info.weeks)))[:, 0]
