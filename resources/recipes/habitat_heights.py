"""The climate in which each bird's labelled heights hold, and how they fall in colder places.

A Blackbird's label says that it climbs to 2,000 m. It does so in the south, and not in Scotland.
"""

import numpy as np
import torch
from descriptions import Description, world_ground
from torch import Tensor

from rangescope.geo.footprints import KM_PER_DEGREE, Footprints
from rangescope.habitat.climate import climate_latitude
from rangescope.habitat.features import BANDS_M, ELEVATION
from rangescope.habitat.local import LocalHabitat

_CELL_DEGREES = 0.5
_SUMMIT_SHARE = 0.01  # of a cell
_NEAR_THE_CEILING = 0.8
_WARMEST_SHARE = 0.2  # of the cells that reach that high
_EDGE_OF_THE_TROPICS = 30
_LATITUDE_STEP = 3  # birds with the same heights are worked out once
# Powers of the treeline's height. A bird of open ground can live above the trees, so its heights fall less.
_FALL = 1.1
_FALL_ON_OPEN_GROUND = 0.25
FURTHER_FALL_IN_WINTER = 0.7  # the snow comes down faster than the treeline does


def heights_by_climate(described: list[Description], kinds: str, local: LocalHabitat) -> Tensor:
    """As `Habits.heights` for one season, in which a bird has these kinds of presence.

    A label with no latitude holds on the warmest mountains of the range that reach so high.
    """
    ground = world_ground(_CELL_DEGREES)
    sites = local.measure(Footprints.at(ground.lat, ground.lon, _CELL_DEGREES * KM_PER_DEGREE))
    summits_m = np.where(sites.here[:, ELEVATION] > _SUMMIT_SHARE, BANDS_M, 0).max(axis=1)
    climates = sites.climate_lat.abs().numpy()
    heights = np.array([one.heights for one in described], np.float32)
    for description, (_, ceilings, latitudes) in zip(described, heights.transpose(0, 2, 1), strict=True):
        places = ground.covered(description, kinds)
        if not len(places):
            latitudes[:] = 90  # its range is too small to span two climates
        elif not latitudes.any():
            high_enough = _NEAR_THE_CEILING * min(ceilings[0], summits_m[places].max())
            warmest = np.quantile(climates[places[summits_m[places] >= high_enough]], _WARMEST_SHARE)
            latitudes[:] = np.ceil(max(warmest, _EDGE_OF_THE_TROPICS) / _LATITUDE_STEP) * _LATITUDE_STEP
        elif ground.lat[places].mean() < 0:
            latitudes[:] = -climate_latitude(-latitudes, np.zeros(2, np.float32))
    return torch.from_numpy(heights)


def fall_of(description: Description) -> float:
    main, frequent, _ = description.habitats
    is_of_open_ground = "B" in main + frequent or ("G" in main and "T" not in main + frequent)
    return _FALL_ON_OPEN_GROUND if is_of_open_ground else _FALL
