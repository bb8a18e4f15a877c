"""What a model can show of its own working. Nothing here imports torch."""

from dataclasses import dataclass

from rangescope.arrays import Floats
from rangescope.models.rasters.shapes import RasterShape


@dataclass(frozen=True)
class InputExplanation:
    """What a model read from its rasters at one place, and what each input did for one species.

    Attributes:
        shapes: Each raster's name, channels, units and size.
        chips: By the raster's name, [channels, size, size] in its own units. NaN where there is no data.
        ecoregion: The name of the place's ecoregion, or "" if the model reads none.
        value: The species' value there.
        moves: For each input: the value, less what it would be with that input blanked.
    """

    shapes: tuple[RasterShape, ...]
    chips: dict[str, Floats]
    ecoregion: str
    value: float
    moves: dict[str, float]
