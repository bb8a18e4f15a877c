"""Colour scales. Each is fixed, so that a colour means the same in every week and view."""

import math
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rangescope.arrays import Floats
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, SEASON_CLASSES, Layer
from rangescope.models.card import Feature
from rangescope.weeks import MONTHS, WEEKS
from rangescope_resources import FOLDER

ColourMap = Literal["plasma", "viridis", "inferno", "cividis"]
DIVERGING = "coolwarm"

_STEPS = 1024
_MAX_RICHNESS = 900
_LOWEST_GATE = 0.5
# From Okabe and Ito's colour-blind-safe set, in the order of the season classes.
_SEASON_COLOURS = ("#8e6bb8", "#d55e00", "#0072b2", "#f0d742")
# January, March and so on. The loop runs through light and dark, and blue and yellow, which colour blindness spares.
_YEAR_COLOURS = ("#3b3f8f", "#3f93cf", "#93d9d0", "#eed65c", "#d9822b", "#84353f")
# Where in its colour map each fixed scale fades in: clear at 0, and solid from here.
_SOLID_FROM = 0.16


@dataclass(frozen=True, eq=False)
class ColourScale:
    title: str
    colours: Floats  # [steps, 4]: red, green, blue and opacity, from 0 to 1
    low: float
    high: float
    ticks: dict[float, str] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)  # names and colours, shown instead of a bar
    root: bool = False  # colours follow the square root

    def position(self, values: Floats) -> Floats:
        """From 0 to 1 along the scale."""
        share: Floats = ((values - self.low) / (self.high - self.low)).clip(0, 1)
        return np.sqrt(share) if self.root else share

    def along(self, count: int) -> Floats:
        """Values that lie evenly along the scale."""
        return self.low + np.linspace(0, 1, count) ** (2 if self.root else 1) * (self.high - self.low)

    def pixels(self, values: Floats) -> NDArray[np.uint8]:
        """[channels, ...] to RGBA [..., 4]. NaN is clear, and so is a cell whose second channel is near 0."""
        steps = self.position(values[0]) * (len(self.colours) - 1) + 1.5
        pixels: NDArray[np.uint8] = self._table.take(np.nan_to_num(steps, copy=False).astype(np.int16), axis=0)
        if len(values) > 1:
            pixels[..., 3] = pixels[..., 3] * np.nan_to_num((values[1] - DEFAULT_THRESHOLD / 3) / 0.1).clip(0, 1)
        return pixels

    @cached_property
    def _table(self) -> NDArray[np.uint8]:
        """After a clear first entry for NaN."""
        return np.asarray(np.vstack([np.zeros(4), self.colours]) * 255 + 0.5, dtype=np.uint8)


@lru_cache(16)
def scale_for(layer: Layer, feature: Feature | None, colour_map: str, dark: bool, ceiling: float = 1.0) -> ColourScale:
    """`ceiling` is the top of a species' own scale. High values stand out from the backdrop: dark on light."""
    title, ramp = layer.kind.title, _ramp(colour_map, *((0.12, 1) if dark else (1, 0.04)))
    if layer.threshold is not None:
        title += f", threshold {layer.threshold:g}"
    match layer.kind.scale:
        case "count":
            ticks: dict[float, str] = {count: str(count) for count in (0, 25, 100, 250, 500)}
            return ColourScale(
                title, _faded(ramp), 0, _MAX_RICHNESS, ticks | {_MAX_RICHNESS: f"{_MAX_RICHNESS}+"}, root=True
            )
        case "week":
            # A cycle, since December lies beside January. Week 0 is "absent".
            anchors = _from_hex(*_YEAR_COLOURS, _YEAR_COLOURS[0])
            cycle = np.vstack([np.zeros(4), _blended(anchors, np.arange(WEEKS) / WEEKS)])
            return ColourScale(title, cycle, 0, WEEKS, {4 * month + 2.5: MONTHS[month] for month in range(0, 12, 2)})
        case "seasons":
            colours = np.vstack([np.zeros(4), np.column_stack([_from_hex(*_SEASON_COLOURS), np.full(4, 0.9)])])
            return ColourScale(
                title, colours, 0, 4, classes=dict(zip(SEASON_CLASSES[1:], _SEASON_COLOURS, strict=True))
            )
        case "gate":
            ticks = {_LOWEST_GATE: f"≤{_LOWEST_GATE:g} more habitat", 0.75: "0.75", 1: "less habitat 1"}
            return ColourScale(title, _ramp("viridis", 0.05, 0.97), _LOWEST_GATE, 1, ticks)
        case "feature":
            assert feature is not None
            low, high = _feature_span(feature)
            ticks = {value: feature.format(value, unit=False) for value in (low, (low + high) / 2, high)}
            return ColourScale(f"{title}, predicted ({feature.unit})", ramp, low, high, ticks)
        case _:
            ticks = {ceiling * share: f"{ceiling * share:.2g}" for share in (0, 0.25, 0.5, 0.75, 1)}
            return ColourScale(title + (", on its own scale" if ceiling != 1 else ""), _faded(ramp), 0, ceiling, ticks)


@lru_cache(4)
def difference_scale(scale: ColourScale) -> ColourScale:
    """Blue where the second map is higher, red where the first is, and clear where they agree."""
    reach = 200 if scale.root else (scale.high - scale.low) / (1 if scale.low == 0 else 2)
    colours = _ramp(DIVERGING, 0, 1)
    colours[:, 3] = (np.abs(np.linspace(-1, 1, _STEPS)) / 0.3).clip(0, 1)
    ticks = {-reach: f"−{reach:.3g} second", 0.0: "same", reach: f"first +{reach:.3g}"}
    return ColourScale(f"{scale.title.split(', on its')[0]}: first minus second", colours, -reach, reach, ticks)


def plain_scale(colour_map: str, low: float, high: float, *, reverse: bool = False) -> ColourScale:
    ticks = {value: f"{value:g}" for value in (low, (low + high) / 2, high)}
    return ColourScale("", _ramp(colour_map, reverse, not reverse), low, high, ticks)


def _ramp(name: str, start: float, stop: float) -> Floats:
    return _blended(_colour_map(name), np.linspace(start, stop, _STEPS))


@cache
def _colour_map(name: str) -> Floats:
    with np.load(FOLDER / "colour_maps.npz") as maps:
        return np.asarray(maps[name] / 255)


def _from_hex(*names: str) -> Floats:
    return np.array([[channel / 255 for channel in bytes.fromhex(name[1:])] for name in names])


def _blended(anchors: Floats, shares: Floats) -> Floats:
    """Opaque colours at shares of the way through some evenly spaced ones."""
    channels = [np.interp(shares, np.linspace(0, 1, len(anchors)), channel) for channel in anchors.T]
    return np.column_stack([*channels, np.ones(len(shares))])


def _faded(colours: Floats) -> Floats:
    opacity = ((np.linspace(0, 1, len(colours)) - 0.004) / _SOLID_FROM).clip(0, 1) ** 0.75
    return np.column_stack([colours[:, :3], opacity])


def _feature_span(feature: Feature) -> tuple[float, float]:
    if feature.unit == "%":
        return 0, 100
    low = max(feature.mean - 3 * feature.spread, -math.inf if feature.low is None else feature.low)
    high = min(feature.mean + 3 * feature.spread, math.inf if feature.high is None else feature.high)
    step = 2 * 10 ** math.floor(math.log10((high - low) / 4))
    return round(low / step) * step, round(high / step) * step
