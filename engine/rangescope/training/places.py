"""The places at which teachers are asked."""

from functools import cache

import numpy as np
import torch

from rangescope.arrays import Floats
from rangescope.geo.land import WORLD, distance_map

# Shares of the points drawn on land, on land weighted towards islands and coasts, near land, and anywhere.
_MIXTURE = (0.72, 0.08, 0.08, 0.12)
_NEAR_LAND_KM = 500


def sample_points(count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Places all over the world, most of them on land."""
    rows, columns = np.divmod(np.searchsorted(_cumulative_chances(), random.random(count)), WORLD.columns)
    lat = WORLD.north - (rows + random.random(count)) * WORLD.resolution
    return lat, WORLD.west + (columns + random.random(count)) * WORLD.resolution


@cache
def _cumulative_chances() -> Floats:
    distance = distance_map("ice_free_land")
    area = np.cos(np.radians(WORLD.latitudes))[:, None]
    land = distance == 0
    share_nearby = torch.nn.functional.avg_pool2d(torch.from_numpy(land).float()[None], 17, 1, 8)[0].numpy()
    islands_and_coasts = land / np.maximum(share_nearby, 1e-3) ** 1.5
    near_land = ~land & (distance < _NEAR_LAND_KM)
    kinds = land, islands_and_coasts, near_land, np.ones(WORLD.shape)
    chances = np.sum(
        [share * kind * area / (kind * area).sum() for share, kind in zip(_MIXTURE, kinds, strict=True)], 0
    )
    cumulative: Floats = np.cumsum(chances)
    cumulative /= cumulative[-1]
    return cumulative
