"""How easily each survey finds each species.

Owls are seldom found on dawn road counts. Taught as truth, a June survey would remove them from the map for June.
With an offset of its own for each species, a survey teaches where a bird is, and not when or how readily it is found.
"""

import torch
from torch import Tensor, nn


class Detectability(nn.Module):
    def __init__(self, surveyed: Tensor, taught: Tensor) -> None:
        """`surveyed` is [surveys, species]: which each covers. `taught` is [species]: which a teacher knows."""
        super().__init__()
        self.offsets = nn.Parameter(torch.zeros(surveyed.shape, device=surveyed.device))
        # Where no teacher sets a species' level, the surveys' mean does. A lone survey then has no offset.
        self._shares_of_level = surveyed / surveyed.sum(dim=0).clamp(min=1) * ~taught

    def forward(self, survey: int) -> Tensor:
        """[species]: what to add to the model's log-odds, to get those of this survey."""
        return self.offsets[survey] - (self.offsets * self._shares_of_level).sum(dim=0)
