"""What was read for some places, and how it becomes the network's input."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from rangescope.arrays import Flags, Floats
from rangescope.models.mitree.config import ECOREGION, MitreeConfig, RasterShape

_LEAST_KNOWN_SHARE = 0.5


@dataclass(frozen=True)
class Chips:
    rasters: dict[str, Floats]  # [places, channels, size, size] in their own units; NaN where there is no data
    ecoregions: NDArray[np.str_] | None = None  # [places]; empty outside every polygon

    def __getitem__(self, rows: NDArray[np.generic] | slice) -> "Chips":
        ecoregions = None if self.ecoregions is None else self.ecoregions[rows]  # type: ignore[index]
        return Chips({name: chips[rows] for name, chips in self.rasters.items()}, ecoregions)  # type: ignore[index]

    def covered(self) -> Flags:
        """Places that lie in an ecoregion, and have at least half of every channel's chip."""
        checks = [] if self.ecoregions is None else [self.ecoregions != ""]
        for chips in self.rasters.values():
            gaps = np.isnan(chips)
            missing = gaps.sum(axis=(2, 3)).max(axis=1) if gaps.any() else np.zeros(len(chips))
            checks.append(missing <= chips.shape[2] ** 2 * (1 - _LEAST_KNOWN_SHARE))
        return np.asarray(np.all(checks, axis=0))

    def batch(self, config: MitreeConfig, device: torch.device) -> dict[str, torch.Tensor]:
        """Standardised, with gaps at the training mean. An ecoregion that training never saw is unknown."""
        batch = {}
        for raster in config.rasters:
            mean, spread = (
                torch.tensor(values, device=device)[:, None, None] for values in (raster.mean, raster.spread)
            )
            batch[raster.name] = (
                (torch.from_numpy(self.rasters[raster.name]).to(device) - mean).div_(spread).nan_to_num_()
            )
        if config.ecoregions:
            assert self.ecoregions is not None
            numbers = {code: number for number, code in enumerate(config.ecoregions, 1)}
            batch[ECOREGION] = torch.tensor([numbers.get(code, 0) for code in self.ecoregions.tolist()], device=device)
        return batch


class ChipSource(Protocol):
    path: Path  # of its description

    def cut(self, lat: Floats, lon: Floats) -> Chips: ...

    def may_cover(self, lat: Floats, lon: Floats) -> Flags:
        """A quick test, which spares cutting chips far outside the inputs."""

    def ecoregion_name(self, code: str) -> str: ...


def misfit(expected: RasterShape, given: RasterShape) -> str | None:
    """Why an input cannot stand in for the one that a model was trained on."""
    if [name.casefold() for name in given.channels] != [name.casefold() for name in expected.channels]:
        return f"needs the channels {', '.join(expected.channels)}, in that order, not {', '.join(given.channels)}"
    for channel, wanted, unit in zip(expected.channels, expected.units, given.units, strict=True):
        if unit.casefold() != wanted.casefold():
            return f"needs {channel} in {wanted!r}, not in {unit!r}"
    if given.size != expected.size or not np.isclose(given.metres, expected.metres, rtol=0.1):
        return f"needs size = {expected.size} and metres = {expected.metres:g}, not {given.size} and {given.metres:g}"
    return None
