"""The highest log-odds that a geomodel can give anywhere in a box of latents, by interval arithmetic."""

import torch
from torch import Tensor, nn

from rangescope.models.geomodel.network import Geomodel, Latents
from rangescope.models.kernels.operations import output_rows
from rangescope.models.kernels.swapping import frozen


class _Interval:
    """Bounds a linear layer's outputs, which stray from the middle's by at most |weights| times the reach."""

    def __init__(self, layer: nn.Module, device: torch.device) -> None:
        weight = layer.get_parameter("weight")
        outputs, inputs = weight.shape
        magnitudes = nn.Sequential(nn.Linear(inputs, outputs, device="meta"))
        self._layer = layer
        self._magnitudes = frozen(magnitudes, {"0.weight": weight.abs(), "0.bias": torch.zeros(outputs)}, device)[0]

    def middle_and_reach(self, middle: Tensor, reach: Tensor, species: Tensor | None) -> tuple[Tensor, Tensor]:
        return output_rows(self._layer, middle, species), output_rows(self._magnitudes, reach, species)

    def highest(self, middle: Tensor, reach: Tensor, species: Tensor | None) -> Tensor:
        centre, spread = self.middle_and_reach(middle, reach, species)
        return centre.add_(spread)


class Ceilings:
    def __init__(self, network: Geomodel, device: torch.device) -> None:
        self._direct = _Interval(network.species_head.output, device)
        self._gated = network.config.habitat_head is not None
        if self._gated:
            self._habitat = _Interval(network.habitat_species_head.output, device)
            self._gate = _Interval(network.species_gate, device)

    def highest(self, middle: Latents, reach: Latents, species: Tensor | None) -> Tensor:
        """[cells, species], for latents that lie within `reach` of `middle`."""
        direct = self._direct.highest(middle.direct, reach.direct, species)
        if not self._gated:
            return direct
        habitat = self._habitat.highest(middle.habitat, reach.habitat, species)
        gate, spread = self._gate.middle_and_reach(middle.gate, reach.gate, species)
        # The blend is linear in the gate, so it is highest at one end of the gate's interval.
        at_lowest_gate = torch.lerp(habitat, direct, (gate - spread).sigmoid_())
        at_highest_gate = torch.lerp(habitat, direct, (gate + spread).sigmoid_())
        return torch.maximum(at_lowest_gate, at_highest_gate)
