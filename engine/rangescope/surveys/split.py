"""Spatial splits. Neighbouring sites are alike, so whole blocks of the map are held out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rangescope.arrays import Flags, Floats
from rangescope.errors import InputError
from rangescope.geo.grid import Grid


@dataclass(frozen=True)
class SpatialSplit:
    """Depends only on place, so tables that share sites are split alike."""

    share: float = 0.1
    block_degrees: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.share < 1:
            raise InputError(f"The share held out, {self.share:g}, must be at least 0 and below 1.")
        if not 0.1 <= self.block_degrees <= 90:
            raise InputError(f"Blocks of {self.block_degrees:g} degrees are outside 0.1 to 90.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed {self.seed} is outside 0 to {2**32 - 1}.")

    def held_out(self, lat: Floats, lon: Floats) -> Flags:
        blocks, chosen = self._blocks
        return chosen[blocks.locate(lat, lon)]

    @cached_property
    def _blocks(self) -> tuple[Grid, Flags]:
        blocks = Grid.from_bounds(-180, -90, 180, 90, self.block_degrees)
        # RandomState, because numpy promises that its stream never changes.
        return blocks, np.random.RandomState(self.seed).random_sample(blocks.shape) < self.share
