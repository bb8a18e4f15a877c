"""A fitted model's equations. It has several members, each of which learned without one fold of the sites.

All species share a member's hidden units, so a rare species borrows the gradients that the common ones reveal.
"""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from rangescope.models.fitted.encoding import POSITION_INPUTS, SEASON_INPUTS
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.network import Mitree
from rangescope.models.rasters.shapes import RasterShape

Method = Literal["habitat", "mitree"]

MEMBERS = 5
_WIDTHS: dict[Method, int] = {"habitat": 128, "mitree": 64}
_MITREE_LAYERS = 2
_MITREE_HEADS = 4
# Position is given as it is, and as waves in random directions, from the region's width down to a sixteenth of it.
_POSITION_GAIN = 6.0
_WAVES = 48
_FINEST_WAVES = 16
_PLACE_INPUTS = POSITION_INPUTS + 2 * _WAVES + SEASON_INPUTS
_FIRST_STARTER_WEIGHT = 0.5


@dataclass(frozen=True)
class NetworkShape:
    method: Method
    species: int
    groups: tuple[int, ...]  # how many of the layers' inputs each of a MiTREE's tokens reads
    wave_gain: float = 1.0  # less where the records are too few to show a pattern in space


class Perceptrons(nn.Module):
    """Two hidden layers for each member, run as one batch of matrix products."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            _random((MEMBERS, rows, width), 0.7 / math.sqrt(rows)) for rows in (inputs, width)
        )
        self.biases = nn.ParameterList(torch.zeros(MEMBERS, 1, width) for _ in self.weights)

    def forward(self, x: Tensor) -> Tensor:
        for weight, bias in zip(self.weights, self.biases, strict=True):
            x = nn.functional.silu(torch.baddbmm(bias, x, weight))
        return x


class Mitrees(nn.Module):
    """A MiTREE for each member, with a token for each group of inputs."""

    def __init__(self, groups: tuple[int, ...], width: int) -> None:
        super().__init__()
        self._groups = list(groups)
        self._names = [f"group {number}" for number in range(len(groups))]
        rasters = tuple(
            RasterShape(name, channels=("",) * count, units=("",) * count, size=1, metres=0.0)
            for name, count in zip(self._names, groups, strict=True)
        )
        config = MitreeConfig(1, "", rasters, width=width, layers=_MITREE_LAYERS, heads=_MITREE_HEADS)
        self.members = nn.ModuleList(Mitree(config) for _ in range(MEMBERS))
        for member in self.members:
            del member.output  # the ensemble has the read-out

    def forward(self, x: Tensor) -> Tensor:
        latents = []
        for member, inputs in zip(self.members, x, strict=True):
            assert isinstance(member, Mitree)
            chips = inputs[..., None, None].split(self._groups, dim=1)
            latents.append(member.latents(dict(zip(self._names, chips, strict=True)), fast=not self.training))
        return torch.stack(latents)


class Ensemble(nn.Module):
    waves: Tensor

    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        width = _WIDTHS[shape.method]
        groups = (*shape.groups, _PLACE_INPUTS)
        self.body = Mitrees(groups, width) if shape.method == "mitree" else Perceptrons(sum(groups), width)
        frequencies = torch.logspace(0, math.log10(_FINEST_WAVES), _WAVES, device="cpu")
        self.register_buffer("waves", _random((MEMBERS, POSITION_INPUTS, _WAVES), frequencies))
        self.output = nn.Parameter(torch.zeros(MEMBERS, width, shape.species))
        self.intercepts = nn.Parameter(torch.zeros(MEMBERS, 1, shape.species))
        # How far the starter is followed: by all species, and by each beyond that.
        self.starter_weight = nn.Parameter(torch.full((MEMBERS, 1, 1), _FIRST_STARTER_WEIGHT))
        self.own_starter_weights = nn.Parameter(torch.zeros(MEMBERS, 1, shape.species))

    def inputs(self, layers: Tensor, position: Tensor, season: Tensor) -> Tensor:
        """[members, places, inputs]. Each argument is [places, its inputs], or has a first dimension of members."""
        angles = position @ self.waves
        waves = torch.cat([angles.sin(), angles.cos()], dim=-1) * self.shape.wave_gain
        parts = (layers, position * (_POSITION_GAIN * self.shape.wave_gain), waves, season)
        return torch.cat([part.expand(MEMBERS, -1, -1) for part in parts], dim=-1)

    def hidden(self, inputs: Tensor) -> Tensor:
        """[members, places, width]"""
        hidden: Tensor = self.body(inputs)
        return hidden

    @property
    def starter_weights(self) -> Tensor:
        """[members, 1, species]"""
        return self.starter_weight + self.own_starter_weights

    def log_odds(self, hidden: Tensor, starter_level: Tensor) -> Tensor:
        """[members, places, species]. `starter_level` broadcasts against that."""
        return torch.baddbmm(self.intercepts, hidden, self.output).addcmul(self.starter_weights, starter_level)


def _random(shape: tuple[int, ...], spread: float | Tensor) -> Tensor:
    """A network that is about to be loaded is built without values, and arithmetic on it would import the compiler."""
    values = torch.empty(shape)
    return values if values.is_meta else values.normal_() * spread
