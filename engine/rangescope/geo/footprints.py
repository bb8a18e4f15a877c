"""The ground that a question is about: a point, a map's cell, or the earshot of a recorder."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rangescope.arrays import Flags, Floats, Integers
from rangescope.geo.sphere import EARTH_RADIUS_KM, wrap_longitude

KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180


@dataclass(frozen=True, eq=False)
class Footprints:
    """Squares of ground, each given by its centre in degrees and its side in kilometres. A side of 0 is a point."""

    lat: Floats
    lon: Floats
    side_km: Floats
    best: bool = False  # whether each stands for the best place within it, and not for its mean

    @classmethod
    def at(cls, lat: ArrayLike, lon: ArrayLike, side_km: ArrayLike = 0.0, *, best: bool = False) -> Self:
        """From numbers or arrays, which broadcast against each other and are flattened."""
        columns = np.broadcast_arrays(*(np.asarray(column, dtype=np.float64) for column in (lat, lon, side_km)))
        lats, lons, sides = (column.flatten() for column in columns)
        return cls(lats, lons, sides, best)

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, chosen: slice | Integers | Flags) -> Self:
        return type(self)(self.lat[chosen], self.lon[chosen], self.side_km[chosen], self.best)

    def half_sides(self) -> tuple[Floats, Floats]:
        """In degrees of latitude, and of longitude."""
        half = self.side_km / KM_PER_DEGREE / 2
        return half, np.minimum(half / np.maximum(np.cos(np.radians(self.lat)), 0.1), 180)

    def points(self, across: int) -> tuple[Floats, Floats]:
        """Latitudes and longitudes [footprints, across squared], spread evenly, from the centre outwards."""
        if across == 1:
            return self.lat[:, None].clip(-90, 90), wrap_longitude(self.lon[:, None])
        offsets = (np.indices((across, across)).reshape(2, -1) * 2 + 1) / across - 1
        north, east = offsets[:, np.argsort(np.hypot(*offsets), kind="stable")]
        half_lat, half_lon = self.half_sides()
        lat = self.lat[:, None] + north * half_lat[:, None]
        lon = self.lon[:, None] + east * half_lon[:, None]
        return lat.clip(-90, 90), wrap_longitude(lon)
