"""The shape of a MiTREE, and of what it reads."""

from dataclasses import dataclass
from typing import Literal

IMAGE, SOIL, CLIMATE, ECOREGION = "image", "soil", "climate", "ecoregion"
RASTERS = (IMAGE, SOIL, CLIMATE)

Tokeniser = Literal["resnet", "patch"]
# Width, layers and heads
PRESETS = {"paper": (512, 12, 8), "small": (256, 4, 4), "tiny": (128, 2, 4)}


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
class MitreeConfig:
    n_species: int
    season: str
    rasters: tuple[RasterShape, ...]
    ecoregions: tuple[str, ...] = ()  # none: no ecoregion token
    ecoregion_level: str = ""
    width: int = 512
    layers: int = 12
    heads: int = 8
    image_tokeniser: Tokeniser = "resnet"
    stacked: bool = False  # the baseline: every raster enlarged to the image's size, through one ResNet

    @property
    def inputs(self) -> list[str]:
        """In the order of their tokens."""
        return [raster.name for raster in self.rasters] + [ECOREGION] * bool(self.ecoregions)
