"""The offline basemap, projected: outlines as pixels, and backdrops as pictures."""

import math
from functools import cache, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rangescope.arrays import Flags, Floats
from rangescope.geo.packed import Runs, load_runs
from rangescope.geo.sphere import wrap_longitude
from rangescope.geo.viewport import Viewport
from rangescope_resources import FOLDER

Outline = Literal["land", "coast", "lakes", "borders", "states", "rivers"]
Backdrop = Literal["relief", "satellite"]

# The zoom at which each level of detail begins.
DETAIL_ZOOMS = {"coarse": 0, "medium": 71, "fine": 88}


def outline(name: Outline, viewport: Viewport) -> Runs:
    detail = [level for level, zoom in DETAIL_ZOOMS.items() if viewport.zoom >= zoom][-1]
    return load_runs("basemap.npz", f"{name}.{detail}")


def preload(name: Outline) -> None:
    """So that zooming in never waits for a file."""
    for detail in DETAIL_ZOOMS:
        _ = load_runs("basemap.npz", f"{name}.{detail}").bounds


@cache
def graticule(spacing: int = 30) -> Runs:
    along = np.linspace(0, spacing, spacing + 1)
    corners = [(lon, lat) for lon in range(-180, 180, spacing) for lat in range(-90, 90, spacing)]
    lines = [np.column_stack([lon + along * east, lat + along * (1 - east)]) for lon, lat in corners for east in (0, 1)]
    return Runs(np.concatenate(lines), np.arange(len(lines) + 1) * len(along))


def projected(runs: Runs, viewport: Viewport) -> tuple[Floats, Floats, Flags]:
    """The runs in view, as pixels, and whether each point joins the next. Runs may overhang the world's edge."""
    projection, (west, south, east, north) = viewport.projection, runs.bounds.T
    lowest, highest, leftmost, rightmost = viewport.window
    # A run that straddles the edge of a flat map appears at both sides.
    middle = (west + east) / 2
    shift = wrap_longitude(middle - projection.meridian) - middle
    shifts = shift + np.array([[0]] if projection.name == "globe" else [[0], [-360], [360]])
    copies, chosen = np.nonzero(
        (north >= lowest) & (south <= highest) & (east + shifts >= leftmost) & (west + shifts <= rightmost)
    )
    lengths = np.diff(runs.starts)[chosen]
    ends = np.cumsum(lengths)
    points = runs.points[np.arange(lengths.sum()) + np.repeat(runs.starts[chosen] - ends + lengths, lengths)]
    x, y, visible = projection.project(points[:, 1], points[:, 0] + np.repeat(shifts[copies, chosen], lengths))
    joined = np.ones(len(x), dtype=bool)
    joined[ends - 1] = False
    if projection.name == "globe" and len(x):
        kept = np.repeat(np.logical_or.reduceat(visible, ends - lengths), lengths)
        x, y, joined = x[kept], y[kept], joined[kept]
    return *viewport.to_pixels(x, y), joined


def backdrop(name: Backdrop, viewport: Viewport, pixel_ratio: float) -> NDArray[np.uint8]:
    """A picture [rows, columns, channels] to stretch over the viewport."""
    with Image.open(FOLDER / f"{name}.jpg") as image:
        texel_pixels = viewport.scale * 2 * math.pi / image.width
    texture = _texture(name, 2 ** max(0, math.floor(-math.log2(texel_pixels * pixel_ratio))))
    step = max(1.0, texel_pixels / 3)
    rows, columns = math.ceil(viewport.height / step), math.ceil(viewport.width / step)
    across, down = ((np.arange(n) + 0.5) * size / n for n, size in ((columns, viewport.width), (rows, viewport.height)))
    lat, lon, _ = viewport.projection.inverse(*viewport.to_plane(across, down[:, None]))
    height, width, channels = texture.shape
    row = ((90 - lat.astype(np.float32)) * (height / 180) - 0.5).clip(0, height - 1.001)
    column = ((lon.astype(np.float32) + 180) * (width / 360) - 0.5).clip(0, width - 1.001)
    first, texels = row.astype(np.int32) * width + column.astype(np.int32), texture.reshape(-1, channels)
    right, below = (column % 1)[..., None], (row % 1)[..., None]
    upper, lower = (
        texels.take(start, axis=0) * (1 - right) + texels.take(start + 1, axis=0) * right
        for start in (first, first + width)
    )
    picture: NDArray[np.uint8] = (upper + (lower - upper) * below + 0.5).astype(np.uint8)
    return picture


@lru_cache(maxsize=2)
def _texture(name: Backdrop, reduction: int) -> NDArray[np.uint8]:
    with Image.open(FOLDER / f"{name}.jpg") as image:
        image.draft(None, (image.width // reduction, image.height // reduction))
        return np.atleast_3d(np.asarray(image))
