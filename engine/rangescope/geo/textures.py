"""Laying a picture in latitude and longitude over a view."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangescope.arrays import Flags, Floats
from rangescope.geo.sphere import within_one_turn
from rangescope.geo.viewport import Viewport

# Unprojecting costs far more than sampling, so it is done only at the corners of squares of samples, wherever straight
# lines between those stray by no more than a share of a texel.
_SQUARE = 8
_MOST_STRAY = 0.1
_SAMPLES_AT_ONCE = 1 << 16  # so that the temporaries stay in the processor's cache


class Texture(NamedTuple):
    """Values on square cells of latitude and longitude."""

    values: NDArray[Any]  # [rows, columns], and perhaps channels
    west: float
    north: float
    cell_degrees: float


def draped(texture: Texture, viewport: Viewport, step: float) -> Floats:
    """Its values at the centres of squares of about `step` pixels that tile the view, bilinearly."""
    height = math.ceil(viewport.height / step)
    width = math.ceil(viewport.width / step)

    def texels_at(down: Floats, across: Floats) -> Floats:
        """[2, ...]: rows and columns of the texture, for those of the result."""
        plane = viewport.to_plane((across + 0.5) * viewport.width / width, (down + 0.5) * viewport.height / height)
        lat, lon, _ = viewport.projection.inverse(*plane)
        degrees = np.stack([texture.north - lat, within_one_turn(lon - texture.west)])
        return (degrees / texture.cell_degrees).astype(np.float32)

    down = np.arange(0, height + _SQUARE, _SQUARE, dtype=np.float64)
    across = np.arange(0, width + _SQUARE, _SQUARE, dtype=np.float64)
    corners = texels_at(down[:, None], across)
    is_bent = _is_bent(corners)
    within = np.arange(_SQUARE)

    values = np.empty((height, width, *texture.values.shape[2:]), dtype=np.float32)
    squares_at_once = max(_SAMPLES_AT_ONCE // (width * _SQUARE), 1)
    for first in range(0, len(is_bent), squares_at_once):
        texels = _between(corners[:, first : first + squares_at_once + 1])
        rows, columns = np.nonzero(is_bent[first : first + squares_at_once])
        if len(rows):
            exact = texels_at(down[first + rows, None, None] + within[:, None], across[columns, None, None] + within)
            texels[:, rows, :, columns] = exact.swapaxes(0, 1)
        strip = values[first * _SQUARE : (first + squares_at_once) * _SQUARE]
        texels = texels.reshape(2, texels.shape[1] * _SQUARE, -1)[:, : len(strip), :width]
        strip[:] = _interpolated(texture.values, texels[0], texels[1])
    return values


def _is_bent(corners: Floats) -> Flags:
    """Which squares cannot be crossed by straight lines: those at a seam, near a pole, or on the globe's rim."""
    # A line strays from a curve by an eighth of its second difference.
    bend = np.zeros(corners.shape[1:], dtype=np.float32)
    bend[1:-1] += np.abs(np.diff(corners, 2, axis=1)).max(axis=0, initial=0)
    bend[:, 1:-1] += np.abs(np.diff(corners, 2, axis=2)).max(axis=0, initial=0)
    at_corners = bend > 8 * _MOST_STRAY
    is_bent: Flags = at_corners[:-1, :-1] | at_corners[:-1, 1:] | at_corners[1:, :-1] | at_corners[1:, 1:]
    return is_bent | (min(bend.shape) < 3)


def _between(corners: Floats) -> Floats:
    """[2, rows + 1, columns + 1] to [2, rows, a square's side, columns, a square's side]."""
    shares = np.arange(_SQUARE, dtype=np.float32) / _SQUARE
    edges = corners[..., :-1, None] + np.diff(corners, axis=2)[..., None] * shares
    between: Floats = np.diff(edges, axis=1)[:, :, None] * shares[:, None, None]
    between += edges[:, :-1, None]
    return between


def _interpolated(texture: NDArray[Any], rows: Floats, columns: Floats) -> Floats:
    """At positions that count texels from the top left corner."""
    height, width, *channels = texture.shape
    rows = (rows - 0.5).clip(0, height - 1.01)
    columns = (columns - 0.5).clip(0, width - 1.01)
    top = np.floor(rows)
    left = np.floor(columns)
    shape = *rows.shape, *(1 for _ in channels)
    downwards = (rows - top).reshape(shape)
    rightwards = (columns - left).reshape(shape)
    top_left = (top.astype(np.int32) * width + left.astype(np.int32)).astype(np.intp)
    texels = texture.reshape(-1, *channels)

    def along_row(offset: int) -> Floats:
        first, second = (texels[start:].take(top_left, axis=0, mode="clip") for start in (offset, offset + 1))
        return _mixed(first.astype(np.float32, copy=False), second.astype(np.float32, copy=False), rightwards)

    return _mixed(along_row(0), along_row(width), downwards)


def _mixed(first: Floats, second: Floats, share: Floats) -> Floats:
    """It overwrites `second`."""
    second -= first
    second *= share
    second += first
    return second
