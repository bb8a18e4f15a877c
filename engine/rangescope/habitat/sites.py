"""What local habitat has measured."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from rangescope.arrays import Integers


@dataclass(frozen=True, eq=False)
class Sites:
    """What is measured at some footprints. It serves every bird."""

    here: Tensor  # [sites, FEATURE_COUNT]
    around: Tensor  # the same, for the surroundings
    lat: Tensor
    best: bool

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        here = torch.cat([part.here for part in parts])
        around = torch.cat([part.around for part in parts])
        return cls(here, around, torch.cat([part.lat for part in parts]), parts[0].best)

    @property
    def nbytes(self) -> int:
        return self.here.nbytes + self.around.nbytes + self.lat.nbytes

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, chosen: slice | Integers | Tensor) -> Self:
        return type(self)(self.here[chosen], self.around[chosen], self.lat[chosen], self.best)
