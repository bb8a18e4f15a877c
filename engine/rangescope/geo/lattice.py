"""The cells at which a map is evaluated: a block of whole tiles in a projection's plane."""

from dataclasses import dataclass

import numpy as np

from rangescope.arrays import Flags, Floats
from rangescope.geo.projections import Projection

TILE = 16  # cells along a tile's side
LEVELS_PER_DOUBLING = 8


@dataclass(frozen=True)
class Lattice:
    """Rows count downwards from the plane's origin, and columns to the right."""

    projection: Projection
    level: int  # a cell's side halves every `LEVELS_PER_DOUBLING` levels
    tile_rows: range
    tile_columns: range

    @property
    def step(self) -> float:
        """A cell's side, in Earth radii."""
        return float(2 ** (-self.level / LEVELS_PER_DOUBLING))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.tile_rows) * TILE, len(self.tile_columns) * TILE

    @property
    def corner(self) -> tuple[float, float]:
        """x and y of the top left corner."""
        return self.tile_columns.start * TILE * self.step, -self.tile_rows.start * TILE * self.step

    def centres(self) -> tuple[Floats, Floats, Flags]:
        """Latitude and longitude [rows, columns], and which cells touch the world."""
        left, top = self.corner
        rows, columns = self.shape
        x = left + (np.arange(columns) + 0.5) * self.step
        y = top - (np.arange(rows) + 0.5) * self.step
        return self.projection.inverse(x, y[:, None], margin=1.5 * self.step)

    def resampled(self, values: Floats, target: "Lattice") -> Floats:
        """Values [..., rows, columns] on another lattice, by the nearest cell. NaN where this one does not reach."""
        if target == self:
            return values
        lat, lon, inside = target.centres()
        x, y, visible = self.projection.forward(lat, lon)
        left, top = self.corner
        rows, columns = self.shape
        row = np.floor((top - y) / self.step).astype(int)
        column = np.floor((x - left) / self.step).astype(int)
        covered = inside & visible & (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
        return np.where(covered, values[..., row.clip(0, rows - 1), column.clip(0, columns - 1)], np.nan)
