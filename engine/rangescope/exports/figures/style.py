"""How a figure looks, and what part of the world it shows. Nothing here imports a plotting library."""

import math
import re
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from rangescope.errors import InputError
from rangescope.exports.suffixes import FILMS
from rangescope.geo.inks import ThemeName
from rangescope.geo.lattice import LEVELS_PER_DOUBLING
from rangescope.geo.projections import Projection, ProjectionName
from rangescope.geo.sphere import Bounds, checked_coordinates, wrap_longitude
from rangescope.geo.viewport import MAX_ZOOM, Camera, Viewport
from rangescope.layers.colours import ColourMap
from rangescope.taxonomy import ENGLISH, translations

DEFAULT_SIZES = {".png": "2400x1600", ".pdf": "18x12cm", ".gif": "900x600", ".mp4": "1920x1080"}
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4}
_LEAST_SIDE, _MAX_ASPECT, _MAX_PIXELS, _MAX_FILM_PIXELS = 200, 4, 100_000_000, 4096 * 2304
_MARGIN = 1.06


@dataclass(frozen=True)
class FigureStyle:
    size: str | tuple[int, int] | None = None  # pixels, or text such as "1920x1080" or "18x12cm"
    dpi: float = 300
    title: str | None = None
    projection: ProjectionName = "equal-earth"
    theme: ThemeName = "light"
    colours: ColourMap = "plasma"
    ceiling: float = 1.0  # the value at the top of the colours
    labels: bool = True
    language: str = ENGLISH
    fps: int = 8
    view: tuple[float, float, float] | None = None  # the latitude and longitude of the middle, and degrees across

    def __post_init__(self) -> None:
        for name, choices in (("projection", ProjectionName), ("theme", ThemeName), ("colours", ColourMap)):
            if getattr(self, name) not in get_args(choices):
                raise InputError(f"The {name} must be one of: {', '.join(get_args(choices))}.")
        for name, low, high in (("dpi", 30, 2400), ("fps", 1, 50), ("ceiling", 1e-6, 1)):
            if not low <= getattr(self, name) <= high:
                raise InputError(f"The {name} {getattr(self, name):g} is outside {low:g} to {high:g}.")
        translations(self.language)
        if self.view:
            checked_coordinates(*self.view[:2])
            if not 0 < self.view[2] < math.inf:
                raise InputError("The view must be more than 0 degrees across.")

    def pixels(self, suffix: str) -> tuple[int, int]:
        text = "x".join(map(str, self.size)) if isinstance(self.size, tuple | list) else self.size
        number = r"(\d+(?:[.,]\d+)?)"
        found = re.fullmatch(
            rf"\s*{number}\s*[x×]\s*{number}\s*(px|in|cm|mm|)\s*", (text or DEFAULT_SIZES[suffix]).lower()
        )
        if not found:
            raise InputError(f"Cannot read the size {text!r}. Write it as 1920x1080, 18x12cm or 7x5in.")
        scale = self.dpi / _PER_INCH[found[3]] if found[3] in _PER_INCH else 1
        width, height = (round(float(side.replace(",", ".")) * scale) for side in found.groups()[:2])
        most = _MAX_FILM_PIXELS if suffix in FILMS else _MAX_PIXELS
        if min(width, height) < max(_LEAST_SIDE, max(width, height) / _MAX_ASPECT) or width * height > most:
            raise InputError(
                f"The size would be {width:,} × {height:,} pixels. Each side needs {_LEAST_SIDE} or more, and at least "
                f"a quarter of the other, and the whole may have {most:,}."
            )
        return (width + width % 2, height + height % 2) if suffix == ".mp4" else (width, height)  # as H.264 needs

    def viewport(self, box: Bounds | None, width: float, height: float) -> Viewport:
        """About this many pixels, of just this shape, around a box whose east may pass 180; by default, the world.

        Zooms come in steps, so it is the number of pixels that gives way to make the fit exact.
        """
        if self.view:
            camera, across = Camera(self.projection).centred(*self.view[:2]), math.radians(self.view[2])
        else:
            camera, (wide, tall) = self._framing(box)
            across = _MARGIN * max(wide, tall * width / height)
        across = min(across, _MARGIN * max(*(2 * np.array(Projection(self.projection).extent) * (1, width / height))))
        zoom = min(math.ceil(LEVELS_PER_DOUBLING * math.log2(width / across)), MAX_ZOOM)
        growth = max(across * 2 ** (zoom / LEVELS_PER_DOUBLING) / width, 1)
        return Viewport(replace(camera, zoom=zoom), round(width * growth), round(height * growth))

    def aspect(self, box: Bounds | None) -> float | None:
        """The width over the height of what must be shown, if that is known."""
        return None if self.view else float(np.divide(*self._framing(box)[1]))

    def _framing(self, box: Bounds | None) -> tuple[Camera, tuple[float, float]]:
        west, south, east, north = box or (-170, -90, 190, 90)
        if self.projection == "mercator" and not box:
            south, north = -60, 80
        lat, lon = (south + north) / 2, float(wrap_longitude((west + east) / 2))
        plane = Projection(self.projection, lon, lat)
        x, y, _ = plane.project(np.linspace(south, north, 33)[:, None], np.linspace(-0.5, 0.5, 33) * (east - west))
        if self.projection != "globe":  # which turns to face its middle, where a flat map slides
            lat = float(plane.inverse(0, (y.min() + y.max()) / 2)[0])
        tall = 2 * np.abs(y).max() if self.projection == "globe" else np.ptp(y)
        return Camera(self.projection).centred(lat, lon), (float(np.ptp(x)) + 1e-9, float(tall) + 1e-9)
