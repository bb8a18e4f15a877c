"""An open model: its description, and the evaluator that turns places into latents and latents into values."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Protocol, TypeVar

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.errors import ModelError
from rangescope.models.card import ModelInfo
from rangescope.models.devices import to_device

T = TypeVar("T")
Encoder = Callable[[slice], Iterator[Tensor]]  # gives the latents of some points, as an evaluator's `encode` does

_FEWEST_ROWS = 64
# Every species is read out for fewer points than are encoded at once, since there are so many more values to each.
_ALL_SPECIES_SHARE, _FEWEST_ALL_SPECIES_ROWS = 16, 64


class Evaluator(Protocol):
    """Latents are float32 on `device`, and serve every species. They are NaN where the model does not cover a point."""

    kind: str  # its name in a model file
    device: torch.device
    block_rows: int  # how many cell-weeks to encode at once
    compact_dtype: torch.dtype  # the smallest type in which latents still give the right colours on a map

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        """Every cell in every week, as blocks [weeks, some cells, latent] in the order of the cells."""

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
        return max(self.evaluator.block_rows // _ALL_SPECIES_SHARE, _FEWEST_ALL_SPECIES_ROWS)

    def tensor(self, values: ArrayLike) -> Tensor:
        return to_device(values, torch.float32, self.evaluator.device)

    def indices(self, species: Sequence[int] | Integers) -> Tensor:
        return to_device(species, torch.int64, self.evaluator.device)

    def encode(self, lat: Floats, lon: Floats, weeks: Sequence[int]) -> Iterator[Tensor]:
        return self.evaluator.encode(self.tensor(lat), self.tensor(lon), weeks)

    def encode_points(self, lat: Floats, lon: Floats, week: ArrayLike) -> Tensor:
        return self.evaluator.encode_points(self.tensor(lat), self.tensor(lon), self.tensor(week))

    def year_latents(self, lat: float, lon: float) -> Tensor:
        """One place in each of `info.weeks`: [weeks, latent]."""
        return next(self.evaluator.encode(self.tensor([lat]), self.tensor([lon]), self.info.weeks))[:, 0]

    def in_blocks(
        self, count: int, work: Callable[[slice], Iterable[tuple[int, T]]], rows_each: int = 1
    ) -> Iterator[tuple[slice, T]]:
        """Do some work for so many items, a block at a time, and yield each result with the items that it is for.

        `work` yields its results in order, each with how many items it covers. If the device runs out of memory,
        blocks shrink for good, and the work goes on from the first item that has no result.
        """
        done = 0
        while done < count:
            try:
                for size, result in work(
                    slice(done, min(done + max(self.evaluator.block_rows // rows_each, 1), count))
                ):
                    done += size
                    yield slice(done - size, done), result
            except torch.OutOfMemoryError:
                self.shrink_blocks()

    def shrink_blocks(self) -> None:
        if self.evaluator.block_rows <= _FEWEST_ROWS:
            raise ModelError("The GPU is out of memory. Close what else uses it, or use the device cpu.")
        self.evaluator.block_rows //= 2
