"""MiTREE's fast path. Where the inputs or the season do not reach, latents and values are NaN: not covered."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rangescope.errors import ModelError
from rangescope.models.devices import block_values, to_device
from rangescope.models.kernels.operations import output_rows
from rangescope.models.kernels.swapping import frozen
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.network import Mitree, ResNetEmbedding
from rangescope.models.rasters.chips import Chips, ChipSource
from rangescope.weeks import SEASONS

# How much of a block one place takes, in widths of the network. A ResNet's large chips come to a GPU in smaller
# blocks, so that uploading one overlaps computing another.
_WIDTHS_A_PLACE, _WIDTHS_WITH_LARGE_UPLOADS = 21, 64


class MitreeEvaluator:
    kind = "mitree"
    compact_dtype = torch.float16

    def __init__(self, config: MitreeConfig, weights: dict[str, Tensor], device: torch.device) -> None:
        """Raises RuntimeError if the weights are not exactly those that the configuration describes."""
        with torch.device("meta"):
            self.network = Mitree(config)
        self.network = frozen(self.network, weights, device)
        self.config, self.device = config, device
        large = device.type == "cuda" and any(isinstance(one, ResNetEmbedding) for one in self.network.modules())
        widths = _WIDTHS_WITH_LARGE_UPLOADS if large else _WIDTHS_A_PLACE
        self.block_rows = max(64, block_values(device) // widths // config.width)
        self.source: ChipSource | None = None

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        in_season = to_device([week in SEASONS[self.config.season] for week in weeks], torch.bool, self.device)
        yield torch.where(in_season[:, None, None], self._at(lat, lon), torch.nan)

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        in_season = torch.isin(week, torch.tensor(SEASONS[self.config.season], device=self.device))
        return torch.where(in_season[:, None], self._at(lat, lon), torch.nan)

    def encode_chips(self, chips: Chips, kept: Tensor | None = None) -> Tensor:
        if self.device.type == "cuda":
            batch, known = chips.batch_and_cover(self.config, self.device)
            return torch.where(known[:, None], self.network.latents(batch, kept, fast=True), torch.nan)
        covered = chips.covered()
        latents = torch.full((len(covered), self.config.width), torch.nan, device=self.device)
        if covered.any():
            batch = (chips if covered.all() else chips[covered]).batch(self.config, self.device)
            latents[torch.from_numpy(covered)] = self.network.latents(batch, kept, fast=True)
        return latents

    def read(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        return output_rows(self.network.output, latents, species).sigmoid_()

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return asdict(self.config), dict(self.network.state_dict())

    def checked(self, chips: Chips) -> Chips:
        """Chips that come without a description, as SatBird's do, must at least have the model's shapes."""
        for raster in self.config.rasters:
            if raster.name not in chips.rasters or chips.rasters[raster.name].shape[1:3] != (
                len(raster.channels),
                raster.size,
            ):
                raise ModelError(f"This MiTREE was trained on another kind of {raster.name} than these sites have.")
        if self.config.ecoregions and chips.ecoregions is None:
            raise ModelError("This MiTREE needs ecoregions. Describe them with --inputs.")
        return chips

    def require_source(self) -> ChipSource:
        if self.source is None:
            raise ModelError(
                "This MiTREE has no inputs to read. Put their description beside it, as a .toml file of the same name."
            )
        return self.source

    def _at(self, *place: Tensor) -> Tensor:
        source, (lat, lon) = self.require_source(), (degrees.double().cpu().numpy() for degrees in place)
        near = np.flatnonzero(source.may_cover(lat, lon))
        latents = torch.full((len(lat), self.config.width), torch.nan, device=self.device)
        if len(near):
            latents[to_device(near, torch.int64, self.device)] = self.encode_chips(source.cut(lat[near], lon[near]))
        return latents
