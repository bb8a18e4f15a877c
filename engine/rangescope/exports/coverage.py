"""A selection's values over a grid, part by part, with the sea and all outside an area left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from rangescope.arrays import Flags, Floats
from rangescope.errors import InputError
from rangescope.exports.job import Progress, provenance, timed
from rangescope.geo.areas import Area
from rangescope.geo.grid import Grid
from rangescope.geo.land import distance_km
from rangescope.geo.masks import touches_area, touches_land
from rangescope.layers.catalogue import Mask
from rangescope.layers.readout import OnBlock, grid_values, point_values
from rangescope.layers.selection import Selection
from rangescope.models.model import Model

_MASK_WINDOW = 512
_SURVEYED_CELLS = 4000
_TIMED_CELL_WEEKS, _TIMED_VALUES = 25_000, 4_000_000


@dataclass(frozen=True)
class Part:
    """A window of a grid. Its masks take a bit a cell, so that those of a whole world can be held at once."""

    row: int
    column: int
    grid: Grid
    wanted_bits: NDArray[np.uint8]
    land_bits: NDArray[np.uint8]

    @property
    def cost(self) -> int:
        return int(np.bitwise_count(self.wanted_bits).sum())

    def values(
        self, model: Model, selection: Selection, land_only: Flags, on_block: OnBlock = lambda _: None
    ) -> Floats:
        """[layers, bands, rows, columns]"""
        wanted, land = (
            np.unpackbits(bits, count=self.grid.size).reshape(self.grid.shape).astype(bool)
            for bits in (self.wanted_bits, self.land_bits)
        )
        values = grid_values(model, selection, self.grid, wanted, on_block)
        if (wanted & ~land).any():
            np.copyto(values, np.nan, where=land_only[:, None, None, None] & ~land)
        return values


class Sample(NamedTuple):
    cells: float  # how many of the whole job have values
    seconds: float  # to compute them all
    values: Floats  # [layers, bands, a few cells]


@dataclass(frozen=True)
class Coverage:
    model: Model
    selection: Selection
    grid: Grid
    mask: Mask = "auto"
    area: Area | None = None

    @property
    def land_only(self) -> Flags:
        """For each layer."""
        return np.array([layer.masks_sea(self.model.info, self.mask) for layer in self.selection.layers])

    @property
    def value_count(self) -> int:
        return self.grid.size * len(self.selection.layers) * len(self.selection.bands)

    def provenance(self, **settings: object) -> dict[str, str]:
        land_only = self.land_only
        mask = "land" if land_only.all() else "auto" if land_only.any() else "none"
        return provenance(self.model.info, self.selection, mask=mask, area=self.area and self.area.name, **settings)

    def parts(self, side: int, progress: Progress) -> list[Part]:
        """`side` is a power of two, up to 512."""
        parts, land_only = [], self.land_only
        for top, left, window in self.grid.windows(_MASK_WINDOW):
            progress(0)
            wanted = touches_area(window, self.area) if self.area else np.ones(window.shape, dtype=bool)
            land = touches_land(window) if land_only.any() and wanted.any() else wanted
            wanted = wanted & land if land_only.all() else wanted
            for row, column, grid in window.windows(side):
                bits = (np.packbits(cells[row : row + side, column : column + side]) for cells in (wanted, land))
                parts.append(Part(top + row, left + column, grid, *bits))
        if not any(part.cost for part in parts):
            raise InputError("Every cell would be masked, as sea or as outside the area. Check the box, or mask none.")
        return parts

    def windows(self, side: int, progress: Progress) -> Iterator[tuple[Part, Floats]]:
        parts, land_only = self.parts(side, progress), self.land_only
        total, done, any_covered = sum(part.cost for part in parts), 0, False

        def advance(cells: int) -> None:
            nonlocal done
            done += cells
            progress(done / total)

        for part in parts:
            values = part.values(self.model, self.selection, land_only, advance)
            any_covered = any_covered or not np.isnan(values[:, 0]).all()
            yield part, values
        check_covered(any_covered)

    def sample(self) -> Sample:
        lat, lon = self.grid.centres(np.random.default_rng(0).integers(self.grid.size, size=_SURVEYED_CELLS))
        lat, lon = lat[np.isfinite(lat)], lon[np.isfinite(lat)]
        wanted = shapely.intersects_xy(self.area.geometry, lon, lat) if self.area else np.ones(len(lat), dtype=bool)
        if self.land_only.all():
            wanted &= distance_km(lat, lon) == 0
        cells = self.grid.size * wanted.sum() / _SURVEYED_CELLS
        return sample_of(self.model, self.selection, lat[wanted], lon[wanted], cells)


def check_covered(any_covered: bool) -> None:
    if not any_covered:
        raise InputError("Not covered: the model's inputs reach none of those cells. Check the box.")


def sample_of(model: Model, selection: Selection, lat: Floats, lon: Floats, cells: float) -> Sample:
    """Times a few of the places, to tell how long so many `cells` would take on this machine."""
    cell_weeks = min(_TIMED_CELL_WEEKS, _TIMED_VALUES // len(selection.layers))
    count = min(max(cell_weeks // len(selection.weeks), 8), model.evaluator.block_rows)
    lat, lon = lat[:count], lon[:count]
    values = point_values(model, selection, lat, lon)  # the first run also prepares the kernels
    seconds = timed(lambda: point_values(model, selection, lat, lon))
    return Sample(cells, seconds * cells / max(len(lat), 1), values)
