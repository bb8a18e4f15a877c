"""What part of the world a figure's maps show."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rangescope.geo.lattice import LEVELS_PER_DOUBLING
from rangescope.geo.projections import Projection, ProjectionName
from rangescope.geo.sphere import Bounds, wrap_longitude
from rangescope.geo.viewport import MAX_ZOOM, Camera, Viewport

_MARGIN = 1.06
# Cut at the Bering Strait, and for Mercator short of the poles.
_WORLD = (-170, -90, 190, 90)
_MERCATOR_WORLD = (-170, -60, 190, 80)


@dataclass(frozen=True)
class Framing:
    """A camera, and the width and height in its plane of what must be shown. A view has no height of its own."""

    camera: Camera
    width: float
    height: float | None

    @classmethod
    def of_view(cls, projection: ProjectionName, lat: float, lon: float, degrees: float) -> "Framing":
        return cls(Camera(projection).centred(lat, lon), math.radians(degrees), None)

    @classmethod
    def of_box(cls, projection: ProjectionName, box: Bounds | None) -> "Framing":
        """With a margin. The box's east may pass 180, and None is the world."""
        west, south, east, north = box or (_MERCATOR_WORLD if projection == "mercator" else _WORLD)
        lat = (south + north) / 2
        lon = float(wrap_longitude((west + east) / 2))
        plane = Projection(projection, lon, lat)
        x, y, _ = plane.project(np.linspace(south, north, 33)[:, None], np.linspace(-0.5, 0.5, 33) * (east - west))
        if projection == "globe":  # which turns to face its middle, where a flat map slides
            height = 2 * float(np.abs(y).max())
        else:
            lat = float(plane.inverse(0, (y.min() + y.max()) / 2)[0])
            height = float(np.ptp(y))
        camera = Camera(projection).centred(lat, lon)
        return cls(camera, _MARGIN * (float(np.ptp(x)) + 1e-9), _MARGIN * (height + 1e-9))

    @property
    def aspect(self) -> float | None:
        return self.width / self.height if self.height else None

    def viewport(self, width: float, height: float) -> Viewport:
        """A viewport of this shape and about this many pixels.

        Zooms come in steps, so it is the number of pixels that gives way to make the fit exact.
        """
        aspect = width / height
        half_width, half_height = Projection(self.camera.projection).extent
        whole_world = _MARGIN * 2 * max(half_width, half_height * aspect)
        across = min(max(self.width, (self.height or 0) * aspect), whole_world)
        zoom = min(math.ceil(LEVELS_PER_DOUBLING * math.log2(width / across)), MAX_ZOOM)
        growth = max(across * 2 ** (zoom / LEVELS_PER_DOUBLING) / width, 1)
        return Viewport(replace(self.camera, zoom=zoom), round(width * growth), round(height * growth))
