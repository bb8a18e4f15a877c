"""A bird's three seasons, in each of which it may keep to other heights and habitats."""

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.weeks import WEEKS

SEASONS = BREEDING, PASSAGE, WINTER = range(3)

# The weeks at which a northern bird is wholly in a season. Between them it goes evenly from one to the next.
_NORTHERN_YEAR = {9: WINTER, 13: PASSAGE, 14: PASSAGE, 18: BREEDING, 30: BREEDING, 34: PASSAGE, 39: PASSAGE, 44: WINTER}


# A northern bird that also breeds in the south takes on the seasons there, from the first latitude to the second.
_TURNING_LATITUDES = (-15, -25)


def _shares() -> Floats:
    weeks = np.arange(WEEKS + 1)[:, None] + [0, WEEKS // 2]
    season = np.interp(weeks, list(_NORTHERN_YEAR), list(_NORTHERN_YEAR.values()), period=WEEKS)
    shares: Floats = (1 - np.abs(season[..., None] - SEASONS)).clip(min=0).astype(np.float32)
    return shares


_SHARES = _shares()


def season_shares(weeks: Integers) -> Floats:
    """[*weeks.shape, 2, SEASONS], which add up to 1: for a bird that breeds in the north, and then in the south."""
    return _SHARES.take(weeks, axis=0)


def southern_share(lat: Floats) -> Floats:
    """From 0 to 1: how far a bird that breeds in both hemispheres keeps the southern seasons at each latitude."""
    first, second = _TURNING_LATITUDES
    return ((lat - first) / (second - first)).clip(0, 1)
