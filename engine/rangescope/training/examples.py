"""Training examples, and the thinning of species that makes them cheap.

Nearly all species are absent from any one region. So a batch is cut into groups of neighbouring points, and each group
is scored on the species that matter there plus a weighted sample of the rest. The expected loss stays the same.
"""

from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers

GROUP_SIZE = 64
SPECIES_PER_GROUP = 768
_ABSENT_PRIORITY = 0.01
_TOP_SPECIES = 60


class Examples(NamedTuple):
    """Points are [groups, n], `species` is [groups, k], and the rest are [groups, n, k] or broadcast to it."""

    lat: Tensor
    lon: Tensor
    week: Tensor
    species: Tensor
    targets: Tensor
    weights: Tensor
    offsets: Tensor  # added to the logits of both the targets and the model, to bring faint lists into focus

    def focused(self) -> "Examples":
        """With the offsets applied to the targets. Raising the odds on both sides leaves the best answer the same."""
        raised = self.targets * self.offsets.exp()
        return self._replace(targets=raised / (1 - self.targets + raised))


class Source(Protocol):
    known: Tensor  # [species]: whether it has anything to teach about each

    def draw(self, groups: int, random: np.random.Generator, *, held_out: bool) -> Examples | None:
        """Random examples, from the training or the held-out blocks. None if it has none there."""


def neighbourhoods(lat: Floats, lon: Floats) -> Integers:
    """Positions [groups, GROUP_SIZE], found by halving the points along whichever axis they spread over more."""

    def halve(points: Integers) -> list[Integers]:
        if len(points) <= GROUP_SIZE:
            return [points]
        axis = max((lat, lon), key=lambda degrees: degrees[points].std())
        ordered = points[np.argsort(axis[points])]
        middle = len(points) // GROUP_SIZE // 2 * GROUP_SIZE
        return halve(ordered[:middle]) + halve(ordered[middle:])

    return np.stack(halve(np.arange(len(lat))))


def thin_species(highest: Tensor, known: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Choose a group's species by priority sampling (Duffield, Lund and Thorup 2007): their indices and weights.

    `highest` is each species' highest target in the group. Species that are not `known` get no weight.
    """
    if len(highest) <= SPECIES_PER_GROUP:
        return torch.arange(len(highest), device=highest.device), known.float()
    importance = (highest.sqrt() + _ABSENT_PRIORITY) * known
    chance = torch.from_numpy(1 - random.random(len(highest), dtype=np.float32)).to(highest.device)
    priorities, order = (importance / chance).topk(SPECIES_PER_GROUP + 1)
    chosen = order[:-1]
    return chosen, (priorities[-1] / importance[chosen].clamp(min=_ABSENT_PRIORITY)).clamp(min=1) * known[chosen]


def favouring_the_top(examples: Examples, extra_weight: float) -> Examples:
    """A small network cannot fit everything. This spends more of it on the head of each list, which people read."""
    targets = examples.targets
    cut = targets.topk(min(_TOP_SPECIES, targets.shape[2]), sorted=False).values.amin(dim=2, keepdim=True)
    return examples._replace(weights=examples.weights * (1 + extra_weight * (targets >= cut)))
