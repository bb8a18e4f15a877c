"""The rasters that a model was trained on, and whether others can stand in for them. Nothing here imports torch."""

import math
from dataclasses import dataclass

IMAGE = "image"
SOIL = "soil"
CLIMATE = "climate"
ECOREGION = "ecoregion"
RASTERS = (IMAGE, SOIL, CLIMATE)  # the usual ones; a model may name others


@dataclass(frozen=True)
class RasterShape:
    """One input as the model was trained on it. A chip is `size` by `size` samples, `metres` apart, north up."""

    name: str
    channels: tuple[str, ...]
    units: tuple[str, ...]
    size: int
    metres: float
    mean: tuple[float, ...] = ()
    spread: tuple[float, ...] = ()


@dataclass(frozen=True)
class InputNeeds:
    """All that a model reads at a place."""

    rasters: tuple[RasterShape, ...]
    ecoregions: tuple[str, ...] = ()  # the codes that it knows; none if it reads no ecoregion
    ecoregion_level: str = ""


def misfit(expected: RasterShape, given: RasterShape) -> str | None:
    """Why an input cannot stand in for the one that a model was trained on, or None if it can."""
    if [name.casefold() for name in given.channels] != [name.casefold() for name in expected.channels]:
        return f"needs the channels {', '.join(expected.channels)}, in that order, not {', '.join(given.channels)}"
    for channel, wanted, unit in zip(expected.channels, expected.units, given.units, strict=True):
        if unit.casefold() != wanted.casefold():
            return f"needs {channel} in {wanted!r}, not in {unit!r}"
    if given.size != expected.size or not math.isclose(given.metres, expected.metres, rel_tol=0.1):
        return f"needs size = {expected.size} and metres = {expected.metres:g}, not {given.size} and {given.metres:g}"
    return None
