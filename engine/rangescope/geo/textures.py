"""Laying a picture in latitude and longitude over a view."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rangescope.arrays import Floats
from rangescope.geo.viewport import Viewport


def view_places(viewport: Viewport, step: float) -> tuple[Floats, Floats]:
    """Latitude and longitude [rows, columns] at the centres of squares of about `step` pixels that tile the view."""
    across = _centres(viewport.width, step)
    down = _centres(viewport.height, step)
    lat, lon, _ = viewport.projection.inverse(*viewport.to_plane(across, down[:, None]))
    return lat.astype(np.float32), lon.astype(np.float32)


def interpolated(texture: NDArray[Any], rows: Floats, columns: Floats) -> Floats:
    """A texture [rows, columns, channels] at positions that count texels from its top left corner, bilinearly."""
    height, width, channels = texture.shape
    rows = (rows - 0.5).clip(0, height - 1.01)
    columns = (columns - 0.5).clip(0, width - 1.01)
    top = np.floor(rows)
    left = np.floor(columns)
    downwards = (rows - top)[..., None]
    rightwards = (columns - left)[..., None]
    top_left = top.astype(np.intp) * width + left.astype(np.intp)
    texels = texture.reshape(-1, channels)

    def along_row(first: NDArray[np.intp]) -> Floats:
        mixed: Floats = texels.take(first, axis=0) * (1 - rightwards) + texels.take(first + 1, axis=0) * rightwards
        return mixed

    upper = along_row(top_left)
    lower = along_row(top_left + width)
    values: Floats = upper + (lower - upper) * downwards
    return values


def _centres(pixels: int, step: float) -> Floats:
    count = math.ceil(pixels / step)
    return (np.arange(count) + 0.5) * (pixels / count)
