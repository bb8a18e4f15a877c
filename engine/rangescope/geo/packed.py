"""Shipped outlines: runs of points, stored as small steps in thousandths of a degree so that they compress well."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope_resources import FOLDER

UNITS_PER_DEGREE = 1000


@dataclass(frozen=True)
class Runs:
    """Lines or rings. Run i is points[starts[i]:starts[i + 1]]."""

    points: Floats  # [n, 2]: longitude, latitude
    starts: Integers

    @classmethod
    def from_lines(cls, lines: Any) -> Self:
        """From an array of shapely lines or rings."""
        import shapely

        return cls(shapely.get_coordinates(lines), _starts(shapely.get_num_coordinates(lines)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.starts)

    @cached_property
    def bounds(self) -> Floats:
        """[runs, 4]: west, south, east, north."""
        first = self.starts[:-1]
        return np.hstack([np.minimum.reduceat(self.points, first), np.maximum.reduceat(self.points, first)])

    def take(self, numbers: Integers) -> "Runs":
        """The runs with these numbers, which may repeat."""
        lengths = self.lengths[numbers]
        starts = _starts(lengths)
        positions = np.arange(starts[-1]) + np.repeat(self.starts[numbers] - starts[:-1], lengths)
        return Runs(self.points.take(positions, axis=0), starts)

    def packed(self, name: str) -> dict[str, Any]:
        """The arrays from which `load_runs` reads them back."""
        units: Integers = np.round(self.points * UNITS_PER_DEGREE).astype(np.int64)
        steps: Integers = np.diff(units, axis=0, prepend=0)
        # With signs folded into the lowest bit and like bytes kept together, the upper bytes are nearly all zero.
        folded = ((steps << 1) ^ (steps >> 31)).astype("<u4")
        return {
            f"{name}.steps": folded.view(np.uint8).T.copy(),
            f"{name}.lengths": self.lengths.astype("<i4"),
        }


class CompactRuns:
    """Runs that are kept in whole units, in half the memory. They give the same numbers as `Runs` do."""

    def __init__(self, in_units: Runs) -> None:
        self._in_units = in_units
        self.lengths = in_units.lengths
        self.bounds: Floats = in_units.bounds / UNITS_PER_DEGREE

    def take(self, numbers: Integers) -> Runs:
        return _in_degrees(self._in_units.take(numbers))


@cache
def load_runs(file: str, name: str) -> Runs:
    return _in_degrees(_read_units(file, name))


@cache
def load_compact_runs(file: str, name: str) -> CompactRuns:
    return CompactRuns(_read_units(file, name))


def _in_degrees(in_units: Runs) -> Runs:
    return Runs(in_units.points / UNITS_PER_DEGREE, in_units.starts)


def _read_units(file: str, name: str) -> Runs:
    with np.load(FOLDER / file) as arrays:
        folded = np.stack(arrays[f"{name}.steps"], axis=1).view("<i4")
        lengths = arrays[f"{name}.lengths"]
    steps = (folded >> 1) ^ -(folded & 1)
    return Runs(np.cumsum(steps, axis=0, dtype=np.int32), _starts(lengths))


def _starts(lengths: Integers) -> Integers:
    return np.append(0, np.cumsum(lengths))
