"""What local habitat has measured."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Integers
from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import wrap_longitude
from rangescope.habitat.treeline_heights import treeline_m


@dataclass(frozen=True, eq=False)
class Sites:
    """What is measured at some footprints. It serves every bird."""

    here: Tensor  # [sites, FEATURE_COUNT]
    around: Tensor  # the same, for the surroundings
    lat: Tensor
    treeline_m: Tensor
    best: bool

    @classmethod
    def at(cls, footprints: Footprints, here: Tensor, around: Tensor) -> Self:
        lat = footprints.lat.astype(np.float32)
        lon = wrap_longitude(footprints.lon).astype(np.float32)
        return cls(here, around, torch.from_numpy(lat), torch.from_numpy(treeline_m(lat, lon)), footprints.best)

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        here = torch.cat([part.here for part in parts])
        around = torch.cat([part.around for part in parts])
        lat = torch.cat([part.lat for part in parts])
        return cls(here, around, lat, torch.cat([part.treeline_m for part in parts]), parts[0].best)

    @property
    def nbytes(self) -> int:
        return self.here.nbytes + self.around.nbytes + self.lat.nbytes + self.treeline_m.nbytes

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, chosen: slice | Integers | Tensor) -> Self:
        return type(self)(self.here[chosen], self.around[chosen], self.lat[chosen], self.treeline_m[chosen], self.best)
