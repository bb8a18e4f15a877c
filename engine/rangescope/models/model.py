"""An open model: its description, and the evaluator that turns places into latents and latents into values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.models.card import ModelInfo

# Values for every species are read out this many points at a time, to stay within the processor's cache.
_ALL_SPECIES_ROWS = {"cpu": 256, "cuda": 16_384}


class Evaluator(Protocol):
    """Latents are float32 on `device`, and serve every species."""

    kind: str  # its name in a model file
    device: torch.device
    block_rows: int  # how many cell-weeks to encode at once
    compact_dtype: torch.dtype  # the smallest type in which latents still give the right colours on a map

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        """Every cell in every week, as blocks [some weeks, cells, latent] in the order of `weeks`."""

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        """Each point in its own week: [points, latent]."""

    def read(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        """[..., latent] to values from 0 to 1, [..., species]: every species, or those indexed."""

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        """The configuration and tensors that rebuild it."""


@dataclass(frozen=True)
class Model:
    info: ModelInfo
    evaluator: Evaluator

    @property
    def all_species_rows(self) -> int:
        return _ALL_SPECIES_ROWS[self.evaluator.device.type]

    def tensor(self, values: Floats | Integers) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self.evaluator.device)

    def indices(self, species: Sequence[int] | Integers) -> Tensor:
        return torch.tensor(species, dtype=torch.int64, device=self.evaluator.device)

    def point_latents(self, lat: Floats, lon: Floats, week: Integers) -> Iterator[tuple[slice, Tensor]]:
        """Scattered points, each in its own week, as blocks [points, latent]."""
        for start in range(0, len(lat), self.evaluator.block_rows):
            points = slice(start, start + self.evaluator.block_rows)
            yield points, self.evaluator.encode_points(*(self.tensor(values[points]) for values in (lat, lon, week)))

    def cell_latents(self, lat: Floats, lon: Floats, weeks: Sequence[int]) -> Iterator[tuple[slice, slice, Tensor]]:
        """Every cell in every week, in bounded memory: positions in `weeks`, cells, and [weeks, cells, latent]."""
        for start in range(0, len(lat), self.evaluator.block_rows):
            cells, done = slice(start, start + self.evaluator.block_rows), 0
            for latents in self.evaluator.encode(self.tensor(lat[cells]), self.tensor(lon[cells]), weeks):
                yield slice(done, done + len(latents)), cells, latents
                done += len(latents)
