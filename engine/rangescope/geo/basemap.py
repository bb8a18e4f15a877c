"""The offline basemap, projected: outlines as pixels, and the satellite picture."""

import math
from functools import cache, lru_cache
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rangescope.arrays import Flags, Floats
from rangescope.geo.packed import CompactRuns, Runs, load_compact_runs
from rangescope.geo.sphere import wrap_longitude
from rangescope.geo.textures import Texture, draped
from rangescope.geo.viewport import Viewport
from rangescope_resources import FOLDER

Outline = Literal["land", "coast", "lakes", "borders", "states", "rivers"]

CREDIT = "GSHHG · Natural Earth · GeoNames"
_SATELLITE = FOLDER / "satellite.jpg"
_SAMPLES_A_TEXEL = 3  # zoomed in further, the picture is stretched rather than sampled
_ROWS_AT_ONCE = 128


class Detail(NamedTuple):
    """One level of detail of the outlines."""

    name: str
    from_zoom: int
    tolerance: float  # how far a line may stray from its source, in degrees

    def runs(self, outline: Outline) -> CompactRuns:
        return load_compact_runs("basemap.npz", f"{outline}.{self.name}")


DETAILS = (
    Detail("coarse", 0, 0.12),
    Detail("medium", 71, 0.04),
    Detail("fine", 87, 0.012),
    Detail("finest", 101, 0.002),
)


def outline(name: Outline, viewport: Viewport) -> CompactRuns:
    """At the level of detail that suits the view."""
    return [detail for detail in DETAILS if detail.from_zoom <= viewport.zoom][-1].runs(name)


def preload_outlines() -> None:
    """Read every level of detail, so that zooming in does not wait for the file."""
    for detail in DETAILS:
        for name in get_args(Outline):
            detail.runs(name)


@cache
def graticule(spacing: int = 30) -> Runs:
    """Meridians and parallels, cut where they cross."""
    along = np.arange(spacing + 1.0)
    still = np.zeros_like(along)
    lines = []
    for lon in range(-180, 180, spacing):
        for lat in range(-90, 90, spacing):
            lines.append(np.column_stack([lon + still, lat + along]))
            lines.append(np.column_stack([lon + along, lat + still]))
    return Runs(np.concatenate(lines), np.arange(len(lines) + 1) * len(along))


def projected(runs: Runs | CompactRuns, viewport: Viewport) -> tuple[Floats, Floats, Flags]:
    """The runs in view, as pixels, and whether each point joins the next. Runs may overhang the world's edge."""
    projection = viewport.projection
    west, south, east, north = runs.bounds.T
    lowest, highest, leftmost, rightmost = viewport.window
    numbers = np.flatnonzero((north >= lowest) & (south <= highest))
    west = west[numbers]
    east = east[numbers]

    # Each run moves whole to the map's meridian. One that straddles the edge of a flat map appears at both sides.
    middle = (west + east) / 2
    turns = [[0]] if projection.name == "globe" else [[0], [-360], [360]]
    shifts = wrap_longitude(middle - projection.meridian) - middle + np.array(turns)
    copies, chosen = np.nonzero((east + shifts >= leftmost) & (west + shifts <= rightmost))
    shown = runs.take(numbers[chosen])

    lon, lat = shown.points.T
    x, y, visible = projection.project(lat, lon + np.repeat(shifts[copies, chosen], shown.lengths))
    joined = np.ones(len(x), dtype=bool)
    joined[shown.starts[1:] - 1] = False
    if projection.name == "globe" and len(x):
        on_near_side = np.repeat(np.logical_or.reduceat(visible, shown.starts[:-1]), shown.lengths)
        x = x[on_near_side]
        y = y[on_near_side]
        joined = joined[on_near_side]
    return *viewport.to_pixels(x, y), joined


def satellite_picture(viewport: Viewport, pixel_ratio: float) -> NDArray[np.uint8]:
    """RGB [rows, columns, 3], to stretch over the viewport."""
    with Image.open(_SATELLITE) as image:
        texel_pixels = viewport.scale * 2 * math.pi / image.width
    halvings = max(0, math.floor(-math.log2(texel_pixels * pixel_ratio)))
    texels = _satellite_texture(2**halvings)
    texture = Texture(texels, west=-180, north=90, cell_degrees=360 / texels.shape[1])
    colours = draped(texture, viewport, step=max(1.0, texel_pixels / _SAMPLES_A_TEXEL))
    picture: NDArray[np.uint8] = (colours + 0.5).astype(np.uint8)
    return picture


def forget_satellite_picture() -> None:
    """Free its memory, for when another backdrop is shown."""
    _satellite_texture.cache_clear()


@lru_cache(maxsize=2)
def _satellite_texture(reduction: int) -> NDArray[np.uint8]:
    with Image.open(_SATELLITE) as image:
        image.draft(None, (image.width // reduction, image.height // reduction))
        # Converting it whole would take two more copies of it.
        texels = np.empty((image.height, image.width, 3), dtype=np.uint8)
        for top in range(0, image.height, _ROWS_AT_ONCE):
            bottom = min(top + _ROWS_AT_ONCE, image.height)
            texels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)))
        return texels
