"""The floor of a wide plateau, which counts as lowland too.

A label says that a Barn Swallow seldom climbs above 1,500 m in cool climates, because higher ground is mostly steep and
wooded or bare. In Mongolia the lakes and pastures themselves are that high. A bird must still be within its range, and
have a regional value, to gain by this.
"""

import torch
from torch import Tensor

from rangescope.habitat.features import BANDS_M

LOWLAND_M = 300

_BANDS_M = torch.from_numpy(BANDS_M)
_LOWLAND_BAND = BANDS_M.tolist().index(LOWLAND_M)
_HIGH_ENOUGH_M = (300, 700)  # a floor begins to count at the first, and counts in full from the second
_TOO_HIGH_M = (2400, 3200)  # Tibet has birds of its own
_ABOVE_THE_FLOOR_M = (450, 1050)  # ground counts in full up to the first, and not at all from the second


def on_the_floor(bands: Tensor, floor_m: Tensor) -> Tensor:
    """[..., sites]: the share of each that counts as lowland, from its shares of the elevation bands."""
    is_plateau = _ramp(floor_m, *_HIGH_ENOUGH_M) - _ramp(floor_m, *_TOO_HIGH_M)
    is_near = 1 - _ramp(_BANDS_M - floor_m.unsqueeze(1), *_ABOVE_THE_FLOOR_M)
    return (is_near * bands).sum(dim=-1).mul_(is_plateau)


def with_lowland(bands: Tensor, floor_m: Tensor) -> Tensor:
    """The shares of the elevation bands, with a plateau's floor counted both at its height and as lowland."""
    if not (floor_m > _HIGH_ENOUGH_M[0]).any():
        return bands
    counted = bands.clone()
    counted[..., _LOWLAND_BAND] += on_the_floor(bands, floor_m)
    return counted


def _ramp(metres: Tensor, start: float, end: float) -> Tensor:
    return (metres - start).div_(end - start).clamp_(0, 1)
