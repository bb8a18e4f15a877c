"""Frames for a map, built from tiles that are kept within a fixed budget.

A tile's latents serve every species, threshold and layer, and what local habitat measured there serves every week too.
So only a new place, zoom or week needs the encoder.
"""

import mmap
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.geo.footprints import Footprints
from rangescope.geo.lattice import Lattice
from rangescope.layers.blocks import Block, encoded
from rangescope.layers.catalogue import Layer
from rangescope.layers.frames import Frame
from rangescope.layers.ground import Ground, same_weeks
from rangescope.layers.pieces import Piece, batches, joined, pieces_of
from rangescope.layers.readout import read_weekly, summarised
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.models.model import Model

if TYPE_CHECKING:
    from rangescope.habitat.sites import Sites

DEFAULT_BUDGET_BYTES = 300_000_000
# Weeks encoded together share the encoder's first block, but become ready together too.
WEEKS_AT_ONCE = 8
_MEASURED_SHARE = 0.25  # of the budget again, for what local habitat measured
_KEPT_CELLS_AT_ONCE = 8192  # kept tiles are quick to read, so they go in larger batches
_ENTRY_OVERHEAD_BYTES = 8000  # its last page and its Python objects; it also bounds the number of mappings


class _Entry(NamedTuple):
    content: Any
    size: int  # in bytes
    job: int  # the last that used it


class _Store:
    """Drops the least recently used entries to stay within its budget."""

    def __init__(self, budget_bytes: int) -> None:
        self._budget = budget_bytes
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()
        self.used_bytes = 0

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def use(self, key: Hashable, job: int) -> Any:
        content, size, _ = self._entries.pop(key)
        self._entries[key] = _Entry(content, size, job)
        return content

    def make_room(self, nbytes: int, job: int) -> bool:
        while self.used_bytes + nbytes + _ENTRY_OVERHEAD_BYTES > self._budget:
            # A year that outgrows the budget keeps its first weeks, the nearest ones, instead of dropping them in turn.
            if not self._entries or next(iter(self._entries.values())).job == job:
                return False
            _, oldest = self._entries.popitem(last=False)
            self.used_bytes -= oldest.size
        return True

    def add(self, key: Hashable, content: Any, job: int) -> None:
        entry = _Entry(content, content.nbytes + _ENTRY_OVERHEAD_BYTES, job)
        self._entries[key] = entry
        self.used_bytes += entry.size

    def clear(self) -> None:
        self._entries.clear()
        self.used_bytes = 0


class TileCache:
    def __init__(self, budget_bytes: int = DEFAULT_BUDGET_BYTES) -> None:
        self._latents = _Store(budget_bytes)
        self._sites = _Store(int(budget_bytes * _MEASURED_SHARE))
        self._jobs = count()

    @property
    def used_bytes(self) -> int:
        """By latents."""
        return self._latents.used_bytes

    def missing_cells(self, model: Model, lattice: Lattice, week: int, land_only: bool) -> int:
        """How many cells would have to be encoded."""
        pieces = pieces_of(lattice, land_only)
        return sum(len(piece.positions) for piece in pieces if not self._is_kept(model, piece, [week]))

    def frames(
        self, model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool
    ) -> Iterator[Frame | None]:
        """A frame for each of `weeks`, or one for a layer of the whole year. None marks a chance to pause."""
        job = next(self._jobs)
        selection = Selection.single(model.info, layer, weeks)
        year = []
        for start in range(0, len(selection.weeks), WEEKS_AT_ONCE):
            group = selection.weeks[start : start + WEEKS_AT_ONCE]
            values = yield from self._values(model, layer, lattice, group, land_only, job)
            if layer.kind.weekly:
                yield from (Frame(lattice, week, one) for week, one in zip(group, values, strict=True))
            else:
                year.append(values)
        if year:
            yield Frame(lattice, None, summarised(selection, np.concatenate(year)))

    def _values(
        self, model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool, job: int
    ) -> Steps[Floats]:
        """[weeks, channels, rows, columns]"""
        channels = 2 if layer.kind.fades else 1
        values = np.full((len(weeks), channels, np.prod(lattice.shape)), np.nan, dtype=np.float32)
        kept: list[Piece] = []
        missing: list[Piece] = []
        for piece in pieces_of(lattice, land_only):
            (kept if self._is_kept(model, piece, weeks) else missing).append(piece)
        # Kept tiles go first, so that new ones do not push them out just before they are needed.
        for batch in [*batches(kept, _KEPT_CELLS_AT_ONCE), *batches(missing, model.evaluator.block_rows)]:
            while True:
                try:
                    yield from self._read_batch(model, layer, batch, weeks, job, values)
                    break
                except torch.OutOfMemoryError:
                    model.shrink_blocks()
                    self._latents.clear()
        return values.reshape(len(weeks), channels, *lattice.shape)

    def _read_batch(
        self, model: Model, layer: Layer, batch: list[Piece], weeks: Sequence[int], job: int, values: Floats
    ) -> Steps[None]:
        """Fills in its cells of `values`, which is [weeks, channels, the lattice's cells]."""
        positions, footprints = joined(batch)
        species = model.indices([] if layer.species is None else [layer.species])
        ground = Ground(model, footprints, same_weeks(weeks), self._measured(model, batch, job)).prepared_for(species)
        if all(self._is_kept(model, piece, weeks) for piece in batch):
            latents = self._kept_latents(model, batch, weeks, job)
        else:
            latents = self._new_latents(model, batch, footprints, weeks, job)
        start = 0
        for block in encoded(ground, latents):
            values[..., positions[start : start + len(block)]] = _channels(layer, block, species).cpu().numpy()
            start += len(block)
            yield

    def _is_kept(self, model: Model, piece: Piece, weeks: Sequence[int]) -> bool:
        return all(_latents_key(model, piece, week) in self._latents for week in weeks)

    def _measured(self, model: Model, batch: list[Piece], job: int) -> "Sites | None":
        habitat = model.habitat
        if habitat is None:
            return None
        kept = [piece for piece in batch if (habitat, piece.key) in self._sites]
        sites = {piece.key: self._sites.use((habitat, piece.key), job) for piece in kept}
        missing = [piece for piece in batch if piece.key not in sites]
        if missing:
            measured = habitat.measure(joined(missing)[1])
            start = 0
            for piece in missing:
                stop = start + len(piece.positions)
                # By indices, which copies: a slice would keep the whole batch in memory.
                sites[piece.key] = measured[np.arange(start, stop)]
                if self._sites.make_room(sites[piece.key].nbytes, job):
                    self._sites.add((habitat, piece.key), sites[piece.key], job)
                start = stop
        parts = [sites[piece.key] for piece in batch]
        whole: Sites = type(parts[0]).concatenate(parts)
        return whole

    def _kept_latents(self, model: Model, batch: list[Piece], weeks: Sequence[int], job: int) -> Iterator[Tensor]:
        """Blocks [weeks, some cells, latent], in the order of the batch's cells."""
        # All are taken at once, since another job may push them out during a pause.
        kept = {
            piece.key: [self._latents.use(_latents_key(model, piece, week), job) for week in weeks] for piece in batch
        }
        for some in batches(batch, max(model.evaluator.block_rows // len(weeks), 1)):
            parts = [kept[piece.key][row] for row in range(len(weeks)) for piece in some]
            yield torch.cat(parts).unflatten(0, (len(weeks), -1)).float()

    def _new_latents(
        self, model: Model, batch: list[Piece], footprints: Footprints, weeks: Sequence[int], job: int
    ) -> Iterator[Tensor]:
        """The same, from the encoder. They are kept once the last block is there."""
        compact = []
        done = 0
        for block in model.encode(footprints.lat, footprints.lon, weeks):
            compact.append(block.to(model.evaluator.compact_dtype))
            done += block.shape[1]
            if done == len(footprints):
                self._keep(model, batch, weeks, torch.cat(compact, dim=1), job)
            yield block

    def _keep(self, model: Model, batch: list[Piece], weeks: Sequence[int], latents: Tensor, job: int) -> None:
        sizes = [len(piece.positions) for piece in batch]
        for week, of_week in zip(weeks, latents, strict=True):
            for piece, of_piece in zip(batch, of_week.split(sizes), strict=True):
                key = _latents_key(model, piece, week)
                if key not in self._latents and self._latents.make_room(of_piece.nbytes, job):
                    self._latents.add(key, _set_apart(of_piece), job)


def _channels(layer: Layer, block: Block, species: Tensor) -> Tensor:
    """[weeks, channels, cells]"""
    channels = [read_weekly(layer, block, species)[0]]
    if layer.kind.fades:
        channels.append(layer.kind.fading(block, species)[..., 0])
    return torch.stack(channels, dim=1)


def _set_apart(latents: Tensor) -> Tensor:
    """A copy in pages of its own. On the heap, thousands of small, lasting blocks would pin gigabytes."""
    if latents.is_cuda:
        return latents.clone()
    pages = mmap.mmap(-1, latents.nbytes, access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=latents.dtype).view(latents.shape).copy_(latents)


def _latents_key(model: Model, piece: Piece, week: int) -> Hashable:
    return model.serial, piece.key, week
