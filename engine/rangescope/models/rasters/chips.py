"""What was read from rasters for some places, and how it becomes a network's input."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rangescope.arrays import Flags, Floats, Integers
from rangescope.errors import ModelError
from rangescope.models.devices import to_device, uploaded
from rangescope.models.rasters.shapes import ECOREGION, RasterShape

_LEAST_KNOWN_SHARE = 0.5


class Standardisation(Protocol):
    """`InputNeeds`, or a configuration that has the same fields."""

    @property
    def rasters(self) -> tuple[RasterShape, ...]: ...

    @property
    def ecoregions(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Chips:
    rasters: dict[str, Floats]  # [places, channels, size, size] in their own units; NaN where there is no data
    ecoregions: NDArray[np.str_] | None = None  # [places]; empty outside every polygon

    def __getitem__(self, rows: Integers | Flags | slice) -> "Chips":
        ecoregions = None if self.ecoregions is None else self.ecoregions[rows]
        return Chips({name: chips[rows] for name, chips in self.rasters.items()}, ecoregions)

    def covered(self) -> Flags:
        """Places that lie in an ecoregion, and have at least half of every channel's chip."""
        covered = _in_an_ecoregion(self)
        for chips in self.rasters.values():
            if np.isnan(chips).any():
                covered &= _mostly_known(chips)
        return covered

    def distinct(self) -> tuple[Integers, Integers]:
        """The first place of each set whose chips are the same, and for every place, the number of its set."""
        parts = [chips.reshape(len(chips), -1) for chips in self.rasters.values()]
        if self.ecoregions is not None:
            parts.append(np.unique(self.ecoregions, return_inverse=True)[1][:, None].astype(np.float32))
        rows = np.concatenate(parts, axis=1)
        as_bytes = np.ascontiguousarray(rows).view((np.void, rows[0].nbytes)).ravel()
        _, firsts, sets = np.unique(as_bytes, return_index=True, return_inverse=True)
        return firsts, sets

    def check_fit(self, needs: Standardisation) -> None:
        """Chips that come without a description, as SatBird's do, must at least have the model's shapes."""
        for raster in needs.rasters:
            chips = self.rasters.get(raster.name)
            if chips is None or chips.shape[1:3] != (len(raster.channels), raster.size):
                raise ModelError(f"This model was trained on another kind of {raster.name} than these sites have.")
        if needs.ecoregions and self.ecoregions is None:
            raise ModelError("This model needs ecoregions. Describe them in its inputs.", options=["inputs"])

    def batch(self, needs: Standardisation, device: torch.device) -> dict[str, Tensor]:
        """Standardised, with gaps at the training mean. An ecoregion that training never saw is unknown."""
        needed = Chips({raster.name: self.rasters[raster.name] for raster in needs.rasters}, self.ecoregions)
        return needed.uploaded(device).batch(needs)

    def uploaded(self, device: torch.device) -> "DeviceChips":
        rasters = {name: uploaded(torch.from_numpy(chips), device) for name, chips in self.rasters.items()}
        return DeviceChips(rasters, self.ecoregions)


@dataclass(frozen=True)
class DeviceChips:
    """`Chips` whose rasters are on a device."""

    rasters: dict[str, Tensor]
    ecoregions: NDArray[np.str_] | None

    @property
    def device(self) -> torch.device:
        return next(iter(self.rasters.values())).device

    def covered(self) -> Tensor:
        """A GPU searches the chips far faster than the host, and is not waited for."""
        covered = to_device(_in_an_ecoregion(self), torch.bool, self.device)
        for chips in self.rasters.values():
            covered &= _mostly_known(chips)
        return covered

    def batch(self, needs: Standardisation) -> dict[str, Tensor]:
        device = self.device
        batch = {}
        for raster in needs.rasters:
            mean, spread = to_device([raster.mean, raster.spread], torch.float32, device)[..., None, None]
            batch[raster.name] = (self.rasters[raster.name] - mean).div_(spread).nan_to_num_()
        if needs.ecoregions:
            batch[ECOREGION] = to_device(self._ecoregion_numbers(needs.ecoregions), torch.int64, device)
        return batch

    def _ecoregion_numbers(self, codes: tuple[str, ...]) -> Integers:
        """Each place's position among the codes, from 1, or 0 if its code is not one of them."""
        assert self.ecoregions is not None
        known = np.array(codes)
        order = np.argsort(known)
        nearest = order[np.searchsorted(known, self.ecoregions, sorter=order).clip(max=len(known) - 1)]
        return np.where(known[nearest] == self.ecoregions, nearest + 1, 0)


class ChipSource(Protocol):
    path: Path  # of its description

    def cut(self, lat: Floats, lon: Floats) -> Chips: ...

    def cut_in_ecoregions(self, lat: Floats, lon: Floats) -> tuple[Integers, Chips] | None:
        """The rows of the places that the ecoregions do not rule out, and their chips. None if there are none."""

    def cut_on(self, device: torch.device, lat: Floats, lon: Floats) -> DeviceChips:
        """The same chips, cut on the device where that is possible."""

    def may_cover(self, lat: Floats, lon: Floats) -> Flags:
        """A quick test, which spares cutting chips far outside the inputs."""

    def ecoregion_name(self, code: str) -> str: ...


def require_source(source: ChipSource | None) -> ChipSource:
    if source is None:
        raise ModelError(
            "This model has no inputs to read. Put their description beside it, as a .toml file of the same name.",
            options=["inputs"],
        )
    return source


def _in_an_ecoregion(chips: Chips | DeviceChips) -> Flags:
    places = len(chips.rasters[next(iter(chips.rasters))])
    return np.ones(places, dtype=bool) if chips.ecoregions is None else np.asarray(chips.ecoregions != "")


def _mostly_known(chips: Any) -> Any:
    """Whether each place has at least half of every channel's chip. It takes an array or a tensor."""
    gaps = (chips != chips).sum((2, 3))
    return (gaps <= chips.shape[2] ** 2 * (1 - _LEAST_KNOWN_SHARE)).all(1)
