"""A bird's three seasons, in each of which it may keep to other heights and habitats."""

import numpy as np

from rangescope.arrays import Floats
from rangescope.weeks import WEEKS

SEASONS = BREEDING, PASSAGE, WINTER = range(3)

# The first and last weeks of a northern bird's passage to its breeding grounds, and of its passage back.
USUAL_PASSAGES = (12, 16, 32, 40)

_WEEKS_TO_BREEDING = 4  # from the end of a passage until a bird is wholly in the next season
_WEEKS_TO_WINTER = 3
# A northern bird that also breeds in the south takes on the seasons there, from the first latitude to the second.
_TURNING_LATITUDES = (-15, -25)


def season_shares(passages: Floats) -> Floats:
    """[SEASONS, weeks from 0 to 48, birds], which add up to 1. Each row of `passages` is like `USUAL_PASSAGES`."""
    first_out, last_out, first_back, last_back = passages.T
    # Even a small share empties the lowlands of a mountain breeder, so it starts slowly and lets the last birds pass.
    breeding = _between(last_out, first_back, _WEEKS_TO_BREEDING) ** 2
    winter = _between(last_back, first_out + WEEKS, _WEEKS_TO_WINTER)
    return np.stack([breeding, 1 - breeding - winter, winter]).astype(np.float32)


def _between(start: Floats, end: Floats, rising_weeks: int) -> Floats:
    """[weeks, birds]: 0 until the start and from the end, and 1 well between them."""
    since_start = (np.arange(WEEKS + 1)[:, None] - start) % WEEKS
    share: Floats = (np.minimum(since_start, end - start - since_start) / rising_weeks).clip(0, 1)
    return share


def southern_share(lat: Floats) -> Floats:
    """From 0 to 1: how far a bird that breeds in both hemispheres keeps the southern seasons at each latitude."""
    first, second = _TURNING_LATITUDES
    return ((lat - first) / (second - first)).clip(0, 1)
