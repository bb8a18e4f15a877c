"""The geomodel's fast path: the network's own modules, rearranged so that nothing is computed twice."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self

import msgspec
import torch
from torch import Tensor
from torch.nn.functional import embedding

from rangescope.models.card import Capabilities
from rangescope.models.devices import block_values, to_device
from rangescope.models.evaluator import Blend, Evaluator
from rangescope.models.geomodel.ceilings import Ceilings
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.explain import blend_of
from rangescope.models.geomodel.network import Geomodel, Heads, Latents
from rangescope.models.kernels.swapping import check_depth, frozen
from rangescope.weeks import WEEKS


class GeomodelEvaluator(Evaluator):
    """Its latents are the four parts of the network's `Latents`, side by side."""

    kind = "geomodel"
    may_spoil_week_48 = True
    smooth_km = 5.0  # at which 999 values in 1,000 stay within one step of 8-bit colour

    def __init__(self, config: GeomodelConfig, weights: dict[str, Tensor], device: torch.device) -> None:
        """Raises RuntimeError if the weights are not exactly those that the configuration describes."""
        with torch.device("meta"):
            network = Geomodel(config)
        self.network = frozen(network, weights, device)
        self.device = device
        self.n_species = config.n_species
        self.block_rows = block_values(device) // config.width
        self.capabilities = Capabilities(explains_gate=config.habitat_head is not None, takes_local_habitat=True)
        self._year = self.network.encoder.season(torch.arange(1.0, WEEKS + 1, device=device))
        self._widths = [part.shape[-1] for part in self.network.latents(torch.zeros(1, config.width, device=device))]

    @classmethod
    def restore(cls, fields: dict[str, Any], weights: dict[str, Tensor], device: torch.device) -> Self:
        config = msgspec.convert(fields, GeomodelConfig)
        heads = [head for head in (config.species_head, config.environment_head, config.habitat_head) if head]
        check_depth(config.blocks + sum(abs(head.blocks) for head in heads), weights)
        return cls(config, weights, device)

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return asdict(self.network.config), dict(self.network.state_dict())

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        place = self.network.encoder.place(lat, lon)
        season = self._season(to_device(weeks, torch.int64, self.device).unsqueeze(1))
        for cells in place.split(max(1, self.block_rows // len(weeks))):
            yield self._latents(cells, season)

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        return self._latents(self._places(lat, lon), self._season(week.long()))

    def log_odds(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        return self.heads(latents, species).logits

    def heads(self, latents: Tensor, species: Tensor | None = None) -> Heads:
        return self.network.read_out(self.parts(latents), species)

    def blend(self, latents: Tensor, species: Tensor | None) -> Blend:
        return blend_of(self.heads(latents, species))

    def gate(self, latents: Tensor, species: Tensor | None) -> Tensor:
        return self.network.gate(self.parts(latents), species)

    def environment(self, latents: Tensor) -> Tensor:
        return self.parts(latents).environment

    def log_odds_ceilings(self, latents: Tensor, species: Tensor | None) -> Tensor:
        low = latents.amin(dim=0)
        high = latents.amax(dim=0)
        return self._ceilings.highest(self.parts((low + high) / 2), self.parts((high - low) / 2), species)

    def parts(self, latents: Tensor) -> Latents:
        return Latents(*latents.split(self._widths, dim=-1))

    @cached_property
    def _ceilings(self) -> Ceilings:
        return Ceilings(self.network, self.device)

    def _places(self, lat: Tensor, lon: Tensor) -> Tensor:
        """A run of points at one place, such as a site in each of its weeks, shares the first block."""
        if not lat.is_cuda:  # a GPU would have to wait to hear how many runs there are
            starts_run = torch.ones_like(lat, dtype=torch.bool)
            starts_run[1:] = (lat[1:] != lat[:-1]) | (lon[1:] != lon[:-1])
            if not starts_run.all():
                places = self.network.encoder.place(lat[starts_run], lon[starts_run])
                return embedding(starts_run.cumsum(0) - 1, places)
        return self.network.encoder.place(lat, lon)

    def _season(self, weeks: Tensor) -> list[tuple[Tensor, Tensor]]:
        rows = weeks - 1
        return [(embedding(rows, scale), embedding(rows, shift)) for scale, shift in self._year]

    def _latents(self, place: Tensor, season: list[tuple[Tensor, Tensor]]) -> Tensor:
        latents = self.network.latents(self.network.encoder(place, season))
        return torch.cat(latents, dim=-1) if any(self._widths[1:]) else latents.direct
