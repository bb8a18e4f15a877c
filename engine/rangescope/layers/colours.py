"""Colour scales, and the ramps that they are made of. A scale is the same in every week and view."""

from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rangescope.arrays import Floats
from rangescope_resources import FOLDER

ColourMap = Literal["plasma", "viridis", "inferno", "cividis"]
DIVERGING = "coolwarm"
STEPS = 1024


@dataclass(frozen=True, eq=False)
class ColourScale:
    title: str
    colours: Floats  # [steps, 4]: red, green, blue and opacity, from 0 to 1
    low: float
    high: float
    ticks: dict[float, str] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)  # names and colours, shown instead of a bar
    root: bool = False  # colours follow the square root
    meaning: str = ""  # what a value is, in a few words for the legend
    difference: float | None = None  # where the colours of a difference between two maps end; by default at `high`
    fade: tuple[float, float] = (0.0, 1.0)  # a cell is clear, and solid, where its second channel has these values

    def position(self, values: Floats) -> Floats:
        """From 0 to 1 along the scale."""
        share: Floats = ((values - self.low) / (self.high - self.low)).clip(0, 1)
        return np.sqrt(share) if self.root else share

    def along(self, count: int) -> Floats:
        """Values that lie evenly along the scale."""
        positions = np.linspace(0, 1, count)
        return self.low + (positions**2 if self.root else positions) * (self.high - self.low)

    def pixels(self, values: Floats) -> NDArray[np.uint8]:
        """[channels, ...] to RGBA [..., 4]. NaN is clear, and a second channel fades a cell out."""
        steps = self.position(values[0]) * (len(self.colours) - 1) + 1.5
        pixels: NDArray[np.uint8] = self._table.take(np.nan_to_num(steps, copy=False).astype(np.int16), axis=0)
        if len(values) > 1:
            clear, solid = self.fade
            pixels[..., 3] = pixels[..., 3] * np.nan_to_num((values[1] - clear) / (solid - clear)).clip(0, 1)
        return pixels

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        """The colours as bytes, after a clear first entry for NaN."""
        return np.asarray(np.vstack([np.zeros(4), self.colours]) * 255 + 0.5, dtype=np.uint8)


@lru_cache(4)
def difference_scale(scale: ColourScale) -> ColourScale:
    """Blue where the second map is higher, red where the first is, and clear where they agree."""
    reach = scale.difference or scale.high
    colours = ramp(DIVERGING, 0, 1)
    colours[:, 3] = (np.abs(np.linspace(-1, 1, STEPS)) / 0.3).clip(0, 1)
    ticks = {-reach: f"−{reach:.3g} second", 0.0: "same", reach: f"first +{reach:.3g}"}
    title = f"{scale.title}: first minus second"
    return ColourScale(title, colours, -reach, reach, ticks, meaning=scale.meaning, fade=scale.fade)


def plain_scale(colour_map: str, low: float, high: float, *, reverse: bool = False) -> ColourScale:
    ticks = {value: f"{value:g}" for value in (low, (low + high) / 2, high)}
    colours = ramp(colour_map, 1, 0) if reverse else ramp(colour_map, 0, 1)
    return ColourScale("", colours, low, high, ticks)


def ramp(colour_map: str, start: float, stop: float) -> Floats:
    """Opaque colours from a stretch of a colour map, which runs from 0 to 1."""
    return blended(_colour_map(colour_map), np.linspace(start, stop, STEPS))


def ramp_against(colour_map: str, dark: bool) -> Floats:
    """High values stand out from the backdrop: dark on a light one, and light on a dark one."""
    return ramp(colour_map, 0.12, 1) if dark else ramp(colour_map, 1, 0.04)


def faded(colours: Floats, clear_to: float = 0.004, solid_from: float = 0.164) -> Floats:
    """The same colours, fading in between two positions along them."""
    positions = np.linspace(0, 1, len(colours))
    opacity = ((positions - clear_to) / (solid_from - clear_to)).clip(0, 1) ** 0.75
    return np.column_stack([colours[:, :3], opacity])


def from_hex(*names: str) -> Floats:
    return np.array([[channel / 255 for channel in bytes.fromhex(name[1:])] for name in names])


def blended(anchors: Floats, shares: Floats) -> Floats:
    """Opaque colours at shares of the way through some evenly spaced ones."""
    channels = [np.interp(shares, np.linspace(0, 1, len(anchors)), channel) for channel in anchors.T]
    return np.column_stack([*channels, np.ones(len(shares))])


@cache
def _colour_map(name: str) -> Floats:
    with np.load(FOLDER / "colour_maps.npz") as maps:
        return np.asarray(maps[name] / 255)
