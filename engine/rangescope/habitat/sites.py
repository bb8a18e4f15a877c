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
from rangescope.habitat.layers import valley_floor_m


@dataclass(frozen=True, eq=False)
class Sites:
    """What is measured at some footprints. It serves every bird."""

    here: Tensor  # [sites, FEATURE_COUNT]
    around: Tensor  # the same, for the surroundings as birders visit them
    climate_lat: Tensor
    treeline_m: Tensor
    valley_floor_m: Tensor
    best: bool

    @classmethod
    def at(cls, footprints: Footprints, here: Tensor, around: Tensor) -> Self:
        lat = footprints.lat.astype(np.float32)
        lon = wrap_longitude(footprints.lon).astype(np.float32)
        climate_lat = climate_latitude(lat, lon)
        by_place = climate_lat, treeline_m(climate_lat), valley_floor_m(footprints.lat, footprints.lon)
        return cls._of([here, around, *map(torch.from_numpy, by_place)], footprints.best)

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        columns = zip(*(part._columns for part in parts), strict=True)
        return cls._of([torch.cat(column) for column in columns], parts[0].best)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self._columns)

    def __len__(self) -> int:
        return len(self.here)

    def __getitem__(self, chosen: slice | Integers | Tensor) -> Self:
        return self._of([column[chosen] for column in self._columns], self.best)

    @property
    def _columns(self) -> list[Tensor]:
        return [self.here, self.around, self.climate_lat, self.treeline_m, self.valley_floor_m]

    @classmethod
    def _of(cls, columns: list[Tensor], best: bool) -> Self:
        here, around, climate_lat, treeline, valley_floor = columns
        return cls(here, around, climate_lat, treeline, valley_floor, best)
