"""Shipped outlines: runs of points, stored as small steps in thousandths of a degree so that they compress well."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope_resources import FOLDER

_UNITS_PER_DEGREE = 1000


@dataclass(frozen=True)
class Runs:
    """Lines or rings. Run i is points[starts[i]:starts[i + 1]]."""

    points: Floats  # [n, 2]: longitude, latitude
    starts: Integers

    @cached_property
    def bounds(self) -> Floats:
        """[runs, 4]: west, south, east, north."""
        first = self.starts[:-1]
        return np.hstack([np.minimum.reduceat(self.points, first), np.maximum.reduceat(self.points, first)])

    def packed(self, name: str) -> dict[str, Any]:
        units: Integers = np.round(self.points * _UNITS_PER_DEGREE).astype(np.int64)
        steps: Integers = np.diff(units, axis=0, prepend=0)
        # With signs folded into the lowest bit and like bytes kept together, the upper bytes are nearly all zero.
        folded = ((steps << 1) ^ (steps >> 31)).astype("<u4")
        return {f"{name}.steps": folded.view(np.uint8).T.copy(), f"{name}.lengths": np.diff(self.starts).astype("<i4")}


@cache
def load_runs(file: str, name: str) -> Runs:
    with np.load(FOLDER / file) as arrays:
        folded, lengths = arrays[f"{name}.steps"].T.copy().view("<i4"), arrays[f"{name}.lengths"]
    points = np.cumsum((folded >> 1) ^ -(folded & 1), axis=0) / _UNITS_PER_DEGREE
    return Runs(points, np.concatenate([[0], np.cumsum(lengths)]))
