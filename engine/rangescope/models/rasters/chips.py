"""What was read for some places, and how it becomes the network's input."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rangescope.arrays import Flags, Floats
from rangescope.models.devices import to_device, uploaded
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
        gappy = [_mostly_known(chips) for chips in self.rasters.values() if np.isnan(chips).any()]
        return np.asarray(np.all([self._in_an_ecoregion(), *gappy], axis=0))

    def batch(self, config: MitreeConfig, device: torch.device) -> dict[str, Tensor]:
        """Standardised, with gaps at the training mean. An ecoregion that training never saw is unknown."""
        return self._standardised(config, device, self._rasters_on(config, device))

    def batch_and_cover(self, config: MitreeConfig, device: torch.device) -> tuple[dict[str, Tensor], Tensor]:
        """`batch` and `covered` for a GPU, which searches the chips far faster than the host, and is not waited for."""
        rasters, covered = self._rasters_on(config, device), to_device(self._in_an_ecoregion(), torch.bool, device)
        for chips in rasters.values():
            covered &= _mostly_known(chips)
        return self._standardised(config, device, rasters), covered

    def _in_an_ecoregion(self) -> Flags:
        places = len(next(iter(self.rasters.values())))
        return np.ones(places, dtype=bool) if self.ecoregions is None else np.asarray(self.ecoregions != "")

    def _rasters_on(self, config: MitreeConfig, device: torch.device) -> dict[str, Tensor]:
        return {raster.name: uploaded(torch.from_numpy(self.rasters[raster.name]), device) for raster in config.rasters}

    def _standardised(
        self, config: MitreeConfig, device: torch.device, rasters: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        batch = {}
        for raster in config.rasters:
            mean, spread = to_device([raster.mean, raster.spread], torch.float32, device)[..., None, None]
            batch[raster.name] = (rasters[raster.name] - mean).div_(spread).nan_to_num_()
        if config.ecoregions:
            assert self.ecoregions is not None
            known = np.array(config.ecoregions)
            order = np.argsort(known)
            nearest = order[np.searchsorted(known, self.ecoregions, sorter=order).clip(max=len(known) - 1)]
            batch[ECOREGION] = to_device((nearest + 1) * (known[nearest] == self.ecoregions), torch.int64, device)
        return batch


def _mostly_known(chips: Any) -> Any:
    """For an array or a tensor."""
    return ((chips != chips).sum((2, 3)) <= chips.shape[2] ** 2 * (1 - _LEAST_KNOWN_SHARE)).all(1)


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
