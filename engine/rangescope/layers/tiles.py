"""Frames for a map, built from tiles of latents that are kept within a fixed budget.

Latents serve every species, threshold and layer, so only a new place, zoom or week needs the encoder.
"""

import mmap
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.geo.land import distance_km
from rangescope.geo.lattice import TILE, Lattice
from rangescope.geo.sphere import EARTH_RADIUS_KM
from rangescope.layers.catalogue import Layer
from rangescope.layers.frames import Frame
from rangescope.layers.readout import read_weekly, summarised
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.models.model import Model

DEFAULT_BUDGET_BYTES = 300_000_000
# Weeks encoded together share the encoder's first block, but become ready together too.
WEEKS_AT_ONCE = 8
_ENTRY_OVERHEAD_BYTES = 8000  # its last page and its Python objects; it also bounds the number of mappings


class _Piece(NamedTuple):
    """A tile's cells near land, or its cells at sea, which a land species never needs."""

    key: Hashable
    at_sea: bool
    positions: Integers  # in the flattened lattice
    lat: Floats
    lon: Floats


class TileCache:
    def __init__(self, budget_bytes: int = DEFAULT_BUDGET_BYTES) -> None:
        self._budget, self.used_bytes = budget_bytes, 0
        # Least recently used first. Each holds the number of the job that last used it.
        self._entries: OrderedDict[Hashable, tuple[Tensor, int]] = OrderedDict()
        self._jobs = count()

    def missing_cells(self, model: Model, lattice: Lattice, week: int, land_only: bool) -> int:
        pieces = _wanted(lattice, land_only)
        return sum(len(piece.lat) for piece in pieces if _key(model, piece, week) not in self._entries)

    def frames(
        self, model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool
    ) -> Iterator[Frame | None]:
        """A frame for each of `weeks`, or one for a layer of the whole year. None marks a chance to pause."""
        job, year = next(self._jobs), []
        weeks = weeks if layer.kind.weekly else model.info.weeks
        for start in range(0, len(weeks), WEEKS_AT_ONCE):
            group = weeks[start : start + WEEKS_AT_ONCE]
            values = yield from self._values(model, layer, lattice, group, land_only, job)
            if layer.kind.weekly:
                yield from (Frame(lattice, week, one) for week, one in zip(group, values, strict=True))
            else:
                year.append(values)
        if year:
            yield Frame(lattice, None, summarised(Selection.single(model.info, layer), np.concatenate(year)))

    def _values(
        self, model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool, job: int
    ) -> Steps[Floats]:
        """[weeks, channels, rows, columns]"""
        channels = 2 if layer.name == "gate" else 1
        values = np.full((len(weeks), channels, np.prod(lattice.shape)), np.nan, dtype=np.float32)
        pieces = _wanted(lattice, land_only)
        kept = {piece.key for piece in pieces if all(_key(model, piece, week) in self._entries for week in weeks)}
        # Kept tiles go first, so that new ones do not push them out just before they are needed.
        for wanted in (True, False):
            for batch in _batches([piece for piece in pieces if (piece.key in kept) == wanted], model):
                positions, done = np.concatenate([piece.positions for piece in batch]), 0
                while done < len(positions):
                    try:
                        done = 0
                        for latents in self._latents(model, batch, weeks, job):
                            cells, done = positions[done : done + latents.shape[1]], done + latents.shape[1]
                            values[..., cells] = _channels(model, layer, latents).cpu().numpy()
                            yield
                    except torch.OutOfMemoryError:
                        model.shrink_blocks()
                        self._entries.clear()
                        self.used_bytes = 0
        return values.reshape(len(weeks), channels, *lattice.shape)

    def _latents(self, model: Model, batch: list[_Piece], weeks: Sequence[int], job: int) -> Iterator[Tensor]:
        """Blocks [weeks, some cells, latent], in the order of the batch's cells."""
        keys = [[_key(model, piece, week) for piece in batch] for week in weeks]
        if all(key in self._entries for row in keys for key in row):
            kept = torch.cat([self._use(key, job) for row in keys for key in row]).unflatten(0, (len(weeks), -1))
            yield from (block.float() for block in kept.split(max(model.evaluator.block_rows // len(weeks), 1), dim=1))
            return
        lat, lon = np.concatenate([piece.lat for piece in batch]), np.concatenate([piece.lon for piece in batch])
        blocks, counted = [], 0
        for block in model.encode(lat, lon, weeks):
            blocks.append(block.to(model.evaluator.compact_dtype))
            counted += block.shape[1]
            if counted == len(lat):
                for row, latents in zip(keys, torch.cat(blocks, dim=1), strict=True):
                    for key, part in zip(row, latents.split([len(piece.lat) for piece in batch]), strict=True):
                        self._keep(key, part, job)
            yield block

    def _use(self, key: Hashable, job: int) -> Tensor:
        latents, _ = self._entries.pop(key)
        self._entries[key] = latents, job
        return latents

    def _keep(self, key: Hashable, latents: Tensor, job: int) -> None:
        if key in self._entries:
            return
        size = latents.nbytes + _ENTRY_OVERHEAD_BYTES
        while self.used_bytes + size > self._budget:
            # A year that outgrows the budget keeps its first weeks, the nearest ones, instead of chasing its own tail.
            if not self._entries or next(iter(self._entries.values()))[1] == job:
                return
            self.used_bytes -= self._entries.popitem(last=False)[1][0].nbytes + _ENTRY_OVERHEAD_BYTES
        self._entries[key] = _set_apart(latents), job
        self.used_bytes += size


def _channels(model: Model, layer: Layer, latents: Tensor) -> Tensor:
    """[weeks, channels, cells]"""
    species = model.indices([] if layer.species is None else [layer.species])
    values = read_weekly(model, layer, latents, species)[0]
    fading = [model.evaluator.read(latents, species)[..., 0]] if layer.name == "gate" else []
    return torch.stack([values, *fading], dim=1)


def _set_apart(latents: Tensor) -> Tensor:
    """In pages of its own. On the heap, thousands of small, lasting blocks would pin gigabytes of freed memory."""
    if latents.is_cuda:
        return latents.clone()
    pages = mmap.mmap(-1, latents.nbytes, access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=latents.dtype).view(latents.shape).copy_(latents)


def _key(model: Model, piece: _Piece, week: int) -> Hashable:
    return model.serial, piece.key, week


def _wanted(lattice: Lattice, land_only: bool) -> list[_Piece]:
    return [piece for piece in _pieces(lattice) if not (land_only and piece.at_sea)]


@lru_cache(maxsize=8)
def _pieces(lattice: Lattice) -> list[_Piece]:
    lat, lon, inside = lattice.centres()
    positions = np.flatnonzero(inside)
    lat, lon = lat.ravel()[positions], lon.ravel()[positions]
    # Colours blend between neighbouring cells, so the coast needs a cell's worth of sea.
    at_sea = distance_km(lat, lon) > 1.4 * lattice.step * EARTH_RADIUS_KM + 30
    rows, columns = np.divmod(positions, lattice.shape[1])
    numbers = (rows // TILE * len(lattice.tile_columns) + columns // TILE) * 2 + at_sea
    order = np.argsort(numbers, kind="stable")
    distinct, starts = np.unique(numbers[order], return_index=True)
    plane, pieces = repr((lattice.projection, lattice.level)), []
    for number, cells in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
        row, column = divmod(number // 2, len(lattice.tile_columns))
        key = plane, lattice.tile_rows[row], lattice.tile_columns[column], number % 2
        pieces.append(_Piece(key, bool(number % 2), positions[cells], lat[cells], lon[cells]))
    return pieces


def _batches(pieces: list[_Piece], model: Model) -> Iterator[list[_Piece]]:
    batch: list[_Piece] = []
    cells = 0
    for piece in pieces:
        if batch and cells + len(piece.lat) > model.evaluator.block_rows:
            yield batch
            batch, cells = [], 0
        batch.append(piece)
        cells += len(piece.lat)
    if batch:
        yield batch
