"""What local habitat has measured."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Integers
from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import wrap_longitude
from rangescope.habitat.climate import climate_latitude, treeline_m


@dataclass(frozen=True, eq=False)
class Sites:
    """What is measured at some footprints. It serves every bird."""

    here: Tensor  # [sites, FEATURE_COUNT]
    around: Tensor  # the same, for the surroundings as birders visit them
    climate_lat: Tensor
    treeline_m: Tensor
    best: bool

    @classmethod
    def at(cls, footprints: Footprints, here: Tensor, around: Tensor) -> Self:
        lat = footprints.lat.astype(np.float32)
        lon = wrap_longitude(footprints.lon).astype(np.float32)
        climate_lat = climate_latitude(lat, lon)
        treeline = treeline_m(climate_lat)
        return cls(here, around, torch.from_numpy(climate_lat), torch.from_numpy(treeline), footprints.best)

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        here = torch.cat([part.here for part in parts])
        around = torch.cat([part.around for part in parts])
        climate_lat = torch.cat([part.climate_lat for part in parts])
        return cls(here, around, climate_lat, torch.cat([part.treeline_m for part in parts]), parts[0].best)

    @property
    def nbytes(self) -> int:
        return self.here.nbytes + self.around.nbytes + self.climate_lat.nbytes + self.treeline_m.nbytes

    def __len__(self) -> int:
        return len(self.here)

    def __getitem__(self, chosen: slice | Integers | Tensor) -> Self:
        columns = self.here, self.around, self.climate_lat, self.treeline_m
        here, around, climate_lat, treeline = (column[chosen] for column in columns)
        return type(self)(here, around, climate_lat, treeline, self.best)
