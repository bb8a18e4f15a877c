"""The map's projections, on the unit sphere.

They are written out, not taken from pyproj, because the map needs them to run on past the edge of the world, so that
shapes and cells which straddle it can be drawn whole and then trimmed.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rangescope.arrays import Flags, Floats
from rangescope.geo.sphere import wrap_longitude

ProjectionName = Literal["equal-earth", "mercator", "globe"]

# Equal Earth (Šavrič, Patterson and Jenny 2018)
_A1 = 1.340264
_A2 = -0.081106
_A3 = 0.000893
_A4 = 0.003796
_M = math.sqrt(3) / 2
_MERCATOR_LIMIT = 85.0511


@dataclass(frozen=True)
class Projection:
    """A way to lay the world flat. Its x and y are in Earth radii, with y upwards."""

    name: ProjectionName = "equal-earth"
    meridian: float = 0.0
    tilt: float = 0.0  # the latitude that the globe faces

    @property
    def extent(self) -> tuple[float, float]:
        """Half the world's width and height."""
        if self.name == "globe":
            return 1.0, 1.0
        return float(self.project(0, 180)[0]), float(self.project(90, 0)[1])

    def forward(self, lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats, Flags]:
        """x, y, and whether the place can be seen."""
        return self.project(lat, wrap_longitude(np.subtract(lon, self.meridian)))

    def project(self, lat: ArrayLike, east: ArrayLike) -> tuple[Floats, Floats, Flags]:
        """`forward` for degrees east of the meridian, which may pass 180. The globe's far side lands on its rim."""
        phi, lam = np.broadcast_arrays(np.radians(lat), np.radians(east))
        if self.name == "globe":
            return self._onto_globe(phi, lam)
        if self.name == "mercator":
            limit = math.radians(_MERCATOR_LIMIT)
            return lam, np.arcsinh(np.tan(np.clip(phi, -limit, limit))), np.abs(phi) <= limit
        theta = np.arcsin(_M * np.sin(phi))
        return lam * np.cos(theta) / (_M * _slope(theta)), _height(theta), np.ones(phi.shape, dtype=bool)

    def inverse(self, x: ArrayLike, y: ArrayLike, margin: float = 0.0) -> tuple[Floats, Floats, Flags]:
        """Latitude, longitude, and whether the point is within `margin` of the world. `x` and `y` broadcast."""
        x = np.asarray(x, dtype=np.float64)
        y = np.asarray(y, dtype=np.float64)
        if self.name == "globe":
            phi, lam = self._off_globe(x, y)
            inside = x**2 + y**2 <= (1 + margin) ** 2
        else:
            top = self.extent[1]
            phi, stretch = self._parallel(np.clip(y, -top, top))
            lam = x / stretch
            inside = (np.abs(y) <= top + margin) & (np.abs(x) <= math.pi * stretch + 2 * margin)
        lon = wrap_longitude(np.degrees(lam) + self.meridian)
        return np.broadcast_to(np.degrees(phi), lon.shape), lon, inside

    def outline(self) -> tuple[Floats, Floats]:
        """The edge of the world, as a ring."""
        if self.name == "globe":
            angles = np.linspace(0, 2 * math.pi, 721)
            return np.cos(angles), np.sin(angles)
        lat = np.linspace(-90, 90, 361)
        east = np.full_like(lat, 180)
        # Up the eastern edge, down the western, and back to the start.
        x, y, _ = self.project(np.concatenate([lat, lat[::-1], [-90]]), np.concatenate([east, -east, [180]]))
        return x, y

    def _onto_globe(self, phi: Floats, lam: Floats) -> tuple[Floats, Floats, Flags]:
        """The orthographic projection, from radians."""
        tilt = math.radians(self.tilt)
        towards = np.cos(phi) * np.cos(lam)
        up = np.sin(phi)
        x = np.cos(phi) * np.sin(lam)
        y = math.cos(tilt) * up - math.sin(tilt) * towards
        visible = math.sin(tilt) * up + math.cos(tilt) * towards >= 0
        radius = np.where(visible, 1, np.maximum(np.hypot(x, y), 1e-9))
        return x / radius, y / radius, visible

    def _off_globe(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Its inverse, in radians. A point beyond the rim gets the nearest place on it."""
        tilt = math.radians(self.tilt)
        radius = np.hypot(x, y)
        depth = np.sqrt(np.maximum(1 - radius**2, 0))
        shrink = np.maximum(radius, 1)
        x = x / shrink
        y = y / shrink
        phi = np.arcsin(np.clip(depth * math.sin(tilt) + y * math.cos(tilt), -1, 1))
        lam = np.arctan2(x, depth * math.cos(tilt) - y * math.sin(tilt))
        return phi, lam

    def _parallel(self, y: Floats) -> tuple[Floats, Floats]:
        """The latitude, in radians, at a height on a flat map, and the length there of a radian of longitude."""
        if self.name == "mercator":
            return np.arctan(np.sinh(y)), np.ones_like(y)
        theta = y / _A1
        for _ in range(5):  # Newton's method
            theta = theta - (_height(theta) - y) / _slope(theta)
        return np.arcsin(np.clip(np.sin(theta) / _M, -1, 1)), np.cos(theta) / (_M * _slope(theta))


def _height(theta: Floats) -> Floats:
    """Equal Earth's y at a parametric latitude."""
    square = theta * theta
    return theta * (_A1 + _A2 * square + square * square * square * (_A3 + _A4 * square))


def _slope(theta: Floats) -> Floats:
    """The derivative of `_height`."""
    square = theta * theta
    return _A1 + 3 * _A2 * square + square * square * square * (7 * _A3 + 9 * _A4 * square)
