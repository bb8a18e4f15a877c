"""The geomodel's fast path: the network's own modules, rearranged so that nothing is computed twice."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from rangescope.models import kernels
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.network import Geomodel, Heads, Latents
from rangescope.weeks import WEEKS

# Activations per block: on a CPU they must stay in cache, and on a GPU they must fill it.
_BLOCK_VALUES = {"cpu": 1 << 19, "cuda": 1 << 25}


class GeomodelEvaluator:
    kind = "geomodel"
    compact_dtype = torch.float16

    def __init__(self, config: GeomodelConfig, weights: dict[str, Tensor], device: torch.device) -> None:
        """Raises RuntimeError if the weights are not exactly those that the configuration describes."""
        with torch.device("meta"):
            self.network = Geomodel(config)
        self.network = kernels.frozen(self.network, weights, device)
        self.device = device
        self.block_rows = _BLOCK_VALUES[device.type] // config.width
        self._year = self.network.encoder.season(torch.arange(1.0, WEEKS + 1, device=device))
        self._widths = [part.shape[-1] for part in self.network.latents(torch.zeros(1, config.width, device=device))]

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        place = self.network.encoder.place(lat, lon)
        rows = torch.tensor(weeks, device=self.device) - 1
        for chosen in rows.split(max(1, self.block_rows // len(lat))):
            yield self._latents(place, chosen.unsqueeze(1))

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        return self._latents(self.network.encoder.place(lat, lon), week.long() - 1)

    def read(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        return self.heads(latents, species).logits.sigmoid_()

    def heads(self, latents: Tensor, species: Tensor | None = None) -> Heads:
        return self.network.read_out(self.parts(latents), species)

    def parts(self, latents: Tensor) -> Latents:
        return Latents(*latents.split(self._widths, dim=-1))

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return asdict(self.network.config), dict(self.network.state_dict())

    def _latents(self, place: Tensor, week_rows: Tensor) -> Tensor:
        season = [(scale[week_rows], shift[week_rows]) for scale, shift in self._year]
        latents = self.network.latents(self.network.encoder(place, season))
        return torch.cat(latents, dim=-1) if any(self._widths[1:]) else latents.direct
