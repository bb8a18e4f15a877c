"""The geomodel's fast path: the network's own modules, rearranged so that nothing is computed twice."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from rangescope.models.devices import block_values, to_device
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.network import Geomodel, Heads, Latents
from rangescope.models.kernels.swapping import frozen
from rangescope.weeks import WEEKS


class GeomodelEvaluator:
    kind = "geomodel"
    compact_dtype = torch.float16

    def __init__(self, config: GeomodelConfig, weights: dict[str, Tensor], device: torch.device) -> None:
        """Raises RuntimeError if the weights are not exactly those that the configuration describes."""
        with torch.device("meta"):
            self.network = Geomodel(config)
        self.network = frozen(self.network, weights, device)
        self.device = device
        self.block_rows = block_values(device) // config.width
        self._year = self.network.encoder.season(torch.arange(1.0, WEEKS + 1, device=device))
        self._widths = [part.shape[-1] for part in self.network.latents(torch.zeros(1, config.width, device=device))]

    def encode(self, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
        place = self.network.encoder.place(lat, lon)
        season = self._season(to_device(weeks, torch.int64, self.device).unsqueeze(1))
        for cells in place.split(max(1, self.block_rows // len(weeks))):
            yield self._latents(cells, season)

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        return self._latents(self.network.encoder.place(lat, lon), self._season(week.long()))

    def read(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        return self.heads(latents, species).logits.sigmoid_()

    def heads(self, latents: Tensor, species: Tensor | None = None) -> Heads:
        return self.network.read_out(self.parts(latents), species)

    def logit_ceilings(self, latents: Tensor) -> Tensor:
        """[weeks, cells, latent] to [cells, species]: a logit that no week passes, by interval arithmetic."""
        low, high = latents.amin(dim=0), latents.amax(dim=0)
        middle, reach, layers = self.parts((low + high) / 2), self.parts((high - low) / 2), self._outputs
        centres = [layer(part) for (layer, _), part in zip(layers, middle, strict=False)]
        spreads = [magnitudes(part) for (_, magnitudes), part in zip(layers, reach, strict=False)]
        direct: Tensor = centres[0].add_(spreads[0])
        if len(layers) == 1:
            return direct
        habitat, gates = centres[1].add_(spreads[1]), (centres[2] - spreads[2], centres[2] + spreads[2])
        return torch.maximum(*(torch.lerp(habitat, direct, gate.sigmoid_()) for gate in gates))

    def parts(self, latents: Tensor) -> Latents:
        return Latents(*latents.split(self._widths, dim=-1))

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return asdict(self.network.config), dict(self.network.state_dict())

    @cached_property
    def _outputs(self) -> list[tuple[nn.Module, nn.Module]]:
        """Each last layer, in the order of `Latents`, beside one with the magnitudes of its weights."""
        network, layers = self.network, [self.network.species_head.output]
        layers += [network.habitat_species_head.output, network.species_gate] if network.config.habitat_head else []
        pairs: list[tuple[nn.Module, nn.Module]] = []
        for layer in layers:
            weight = layer.get_parameter("weight")
            magnitudes = nn.Sequential(nn.Linear(weight.shape[1], len(weight), bias=False, device="meta"))
            pairs.append((layer, frozen(magnitudes, {"0.weight": weight.abs()}, self.device)))
        return pairs

    def _season(self, weeks: Tensor) -> list[tuple[Tensor, Tensor]]:
        return [(scale[weeks - 1], shift[weeks - 1]) for scale, shift in self._year]

    def _latents(self, place: Tensor, season: list[tuple[Tensor, Tensor]]) -> Tensor:
        latents = self.network.latents(self.network.encoder(place, season))
        return torch.cat(latents, dim=-1) if any(self._widths[1:]) else latents.direct
