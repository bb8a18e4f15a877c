"""MiTREE's fast path. Where the inputs or the season do not reach, latents and values are NaN: not covered."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, Self

import msgspec
import numpy as np
import torch
from torch import Tensor

from rangescope.models.card import Capabilities
from rangescope.models.devices import block_values, to_device
from rangescope.models.evaluator import Evaluator
from rangescope.models.explanations import InputExplanation
from rangescope.models.kernels.operations import output_rows
from rangescope.models.kernels.swapping import check_depth, frozen
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.explain import explain_inputs
from rangescope.models.mitree.network import Mitree, ResNetEmbedding
from rangescope.models.periods import Periods
from rangescope.models.rasters.chips import Chips, ChipSource, DeviceChips, require_source

# How much of a block one place takes, in widths of the network. A ResNet's large chips come to a GPU in smaller
# blocks, so that uploading one overlaps computing another.
_WIDTHS_A_PLACE = 21
_WIDTHS_WITH_LARGE_UPLOADS = 64
_FEWEST_PLACES = 64
_FINEST_KM = 2.8  # for the finest inputs; a place's chips overlap its neighbours' below this


class MitreeEvaluator(Evaluator):
    kind = "mitree"
    value_phrase = "share of visits that find it"

    def __init__(self, config: MitreeConfig, weights: dict[str, Tensor], device: torch.device) -> None:
        """Raises RuntimeError if the weights are not exactly those that the configuration describes."""
        with torch.device("meta"):
            network = Mitree(config)
        self.network = frozen(network, weights, device)
        self.config = config
        self.device = device
        self.n_species = config.n_species
        self.needs = config.needs
        self.source: ChipSource | None = None
        self.capabilities = Capabilities(
            periods=Periods(config.season),
            partial_coverage=True,
            resolution_km=_FINEST_KM,
            costly_cells=True,
            explains_inputs=not config.stacked,
        )
        has_resnet = any(isinstance(module, ResNetEmbedding) for module in self.network.modules())
        widths = _WIDTHS_WITH_LARGE_UPLOADS if has_resnet and device.type == "cuda" else _WIDTHS_A_PLACE
        self.block_rows = max(_FEWEST_PLACES, block_values(device) // widths // config.width)

    @classmethod
    def restore(cls, fields: dict[str, Any], weights: dict[str, Tensor], device: torch.device) -> Self:
        config = msgspec.convert(fields, MitreeConfig)
        check_depth(config.layers, weights)
        return cls(config, weights, device)

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return asdict(self.config), dict(self.network.state_dict())

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        week = to_device(weeks, torch.int64, self.device).unsqueeze(1)
        yield self._in_season(self._encode_places(lat, lon), week)

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        return self._in_season(self._encode_places(lat, lon), week)

    def encode_sites(self, chips: Chips, week: Tensor) -> Tensor:
        chips.check_fit(self.needs)
        return self._in_season(self.encode_chips(chips), week)

    def encode_chips(self, chips: Chips, kept: Tensor | None = None) -> Tensor:
        """[places, latent]. `kept` [places, inputs] is 0 where an input is to be blanked."""
        if self.device.type == "cuda":
            return self._encode_on_device(chips.uploaded(self.device), kept)
        covered = chips.covered()
        latents = torch.full((len(covered), self.config.width), torch.nan, device=self.device)
        if covered.any():
            batch = (chips if covered.all() else chips[covered]).batch(self.needs, self.device)
            latents[torch.from_numpy(covered)] = self.network.latents(batch, kept, fast=True)
        return latents

    def log_odds(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        return output_rows(self.network.output, latents, species)

    def explain_inputs(self, lat: float, lon: float, species: int) -> InputExplanation:
        return explain_inputs(self, lat, lon, species)

    def _encode_distinct(self, chips: Chips) -> Tensor:
        """Places that lie much closer together than the inputs' pixels often have the very same chips."""
        firsts, sets = chips.distinct()
        if len(firsts) == len(sets):
            return self.encode_chips(chips)
        return self.encode_chips(chips[firsts])[torch.from_numpy(sets)]

    def _encode_on_device(self, chips: DeviceChips, kept: Tensor | None = None) -> Tensor:
        latents = self.network.latents(chips.batch(self.needs), kept, fast=True)
        return torch.where(chips.covered()[:, None], latents, torch.nan)

    def _in_season(self, latents: Tensor, week: Tensor) -> Tensor:
        """NaN in the weeks outside its season. `week` broadcasts against the latents' places."""
        season = to_device(self.capabilities.periods.covered_weeks, week.dtype, self.device)
        return torch.where(torch.isin(week, season).unsqueeze(-1), latents, torch.nan)

    def _encode_places(self, lat: Tensor, lon: Tensor) -> Tensor:
        source = require_source(self.source)
        lats = lat.double().cpu().numpy()
        lons = lon.double().cpu().numpy()
        near = np.flatnonzero(source.may_cover(lats, lons))
        latents = torch.full((len(lats), self.config.width), torch.nan, device=self.device)
        if not len(near):
            return latents
        if self.device.type == "cuda":
            chips = source.cut_on(self.device, lats[near], lons[near])
            latents[to_device(near, torch.int64, self.device)] = self._encode_on_device(chips)
        elif inside := source.cut_in_ecoregions(lats[near], lons[near]):
            rows, its_chips = inside
            latents[torch.from_numpy(near[rows])] = self._encode_distinct(its_chips)
        return latents
