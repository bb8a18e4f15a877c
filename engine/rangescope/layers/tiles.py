"""Frames for a map, built from tiles that are kept within a fixed budget.

A tile's latents serve every species, threshold and layer, and what local habitat measured there serves every week too.
So only a new place, zoom or week needs the encoder.
"""

import mmap
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.geo.footprints import Footprints
from rangescope.geo.lattice import TILE, Lattice
from rangescope.layers.blocks import Block, encoded
from rangescope.layers.catalogue import Layer
from rangescope.layers.frames import Frame
from rangescope.layers.ground import Ground, same_weeks
from rangescope.layers.nodes import Nodes
from rangescope.layers.pieces import Piece, batches, joined, pieces_of
from rangescope.layers.readout import read_weekly, summarised
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.layers.store import Store
from rangescope.models.model import Model

if TYPE_CHECKING:
    from rangescope.habitat.sites import Sites

DEFAULT_BUDGET_BYTES = 300_000_000
# Weeks encoded together share the encoder's first block, but become ready together too.
WEEKS_AT_ONCE = 8
_MEASURED_SHARE = 0.25  # of the budget again, for what local habitat measured
_KEPT_CELLS_AT_ONCE = 8192  # kept tiles are quick to read, so they go in larger batches


class _Job(NamedTuple):
    model: Model
    weeks: Sequence[int]
    nodes: Nodes | None  # None if every cell is encoded
    number: int  # what a job has used is not dropped to make room for the same job

    def key(self, piece: Piece, week: int) -> Hashable:
        return self.model.serial, piece.key, week, self.nodes and self.nodes.across

    def encoded_points(self, piece: Piece) -> int:
        return self.nodes.a_tile if self.nodes else len(piece.positions)


class TileCache:
    def __init__(self, budget_bytes: int = DEFAULT_BUDGET_BYTES) -> None:
        self._latents = Store(budget_bytes)
        self._sites = Store(int(budget_bytes * _MEASURED_SHARE))
        self._job_numbers = count()

    @property
    def used_bytes(self) -> int:
        """By latents."""
        return self._latents.used_bytes

    def missing_cells(self, model: Model, lattice: Lattice, week: int, land_only: bool) -> int:
        """How many places would have to be encoded."""
        job = _Job(model, [week], Nodes.of(model, lattice), next(self._job_numbers))
        pieces = pieces_of(lattice, land_only)
        return sum(job.encoded_points(piece) for piece in pieces if not self._is_kept(job, piece))

    def frames(
        self, model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool
    ) -> Iterator[Frame | None]:
        """A frame for each of `weeks`, or one for a layer of the whole year. None marks a chance to pause."""
        number = next(self._job_numbers)
        nodes = Nodes.of(model, lattice)
        selection = Selection.single(model.info, layer, weeks)
        year = []
        for start in range(0, len(selection.weeks), WEEKS_AT_ONCE):
            job = _Job(model, selection.weeks[start : start + WEEKS_AT_ONCE], nodes, number)
            values = yield from self._values(job, layer, lattice, land_only)
            if layer.kind.weekly:
                yield from (Frame(lattice, week, one) for week, one in zip(job.weeks, values, strict=True))
            else:
                year.append(values)
        if year:
            yield Frame(lattice, None, summarised(selection, np.concatenate(year)))

    def _values(self, job: _Job, layer: Layer, lattice: Lattice, land_only: bool) -> Steps[Floats]:
        """[weeks, channels, rows, columns]"""
        channels = 2 if layer.kind.fades else 1
        values = np.full((len(job.weeks), channels, np.prod(lattice.shape)), np.nan, dtype=np.float32)
        kept: list[Piece] = []
        missing: list[Piece] = []
        for piece in pieces_of(lattice, land_only):
            (kept if self._is_kept(job, piece) else missing).append(piece)
        new_cells_at_once = job.model.evaluator.block_rows
        if job.nodes:
            tiles_at_once = job.model.evaluator.block_rows // (len(job.weeks) * job.nodes.a_tile)
            new_cells_at_once = min(tiles_at_once * TILE**2, _KEPT_CELLS_AT_ONCE)
        # Kept tiles go first, so that new ones do not push them out just before they are needed.
        for batch in [*batches(kept, _KEPT_CELLS_AT_ONCE), *batches(missing, new_cells_at_once)]:
            while True:
                try:
                    yield from self._read_batch(job, layer, batch, values)
                    break
                except torch.OutOfMemoryError:
                    job.model.shrink_blocks()
                    self._latents.clear()
        return values.reshape(len(job.weeks), channels, *lattice.shape)

    def _read_batch(self, job: _Job, layer: Layer, batch: list[Piece], values: Floats) -> Steps[None]:
        """Fills in its cells of `values`, which is [weeks, channels, the lattice's cells]."""
        positions, footprints = joined(batch)
        species = job.model.indices([] if layer.species is None else [layer.species])
        ground = Ground(job.model, footprints, same_weeks(job.weeks), self._measured(job, batch))
        start = 0
        for block in encoded(ground.prepared_for(species), self._cell_latents(job, batch, footprints)):
            values[..., positions[start : start + len(block)]] = _channels(layer, block, species).cpu().numpy()
            start += len(block)
            yield

    def _is_kept(self, job: _Job, piece: Piece) -> bool:
        return all(job.key(piece, week) in self._latents for week in job.weeks)

    def _measured(self, job: _Job, batch: list[Piece]) -> "Sites | None":
        habitat = job.model.habitat
        if habitat is None:
            return None
        kept = [piece for piece in batch if (habitat, piece.key) in self._sites]
        sites = {piece.key: self._sites.use((habitat, piece.key), job.number) for piece in kept}
        missing = [piece for piece in batch if piece.key not in sites]
        if missing:
            _, footprints = joined(missing)
            measured = habitat.measure(footprints)
            start = 0
            for piece in missing:
                stop = start + len(piece.positions)
                # By indices, which copies: a slice would keep the whole batch in memory.
                sites[piece.key] = measured[np.arange(start, stop)]
                if self._sites.make_room(sites[piece.key].nbytes, job.number):
                    self._sites.add((habitat, piece.key), sites[piece.key], job.number)
                start = stop
        parts = [sites[piece.key] for piece in batch]
        whole: Sites = type(parts[0]).concatenate(parts)
        return whole

    def _cell_latents(self, job: _Job, batch: list[Piece], footprints: Footprints) -> Iterator[Tensor]:
        """Blocks [weeks, some cells, latent], in the order of the batch's cells."""
        if all(self._is_kept(job, piece) for piece in batch):
            # All are taken at once, since another job may push them out during a pause.
            by_week = [[self._latents.use(job.key(piece, week), job.number) for piece in batch] for week in job.weeks]
        elif job.nodes:
            at_nodes = torch.cat(list(self._encode(job, batch, *job.nodes.places(batch))), dim=1)
            by_week = [list(of_week.split(job.nodes.a_tile)) for of_week in at_nodes]
        else:
            yield from self._encode(job, batch, footprints.lat, footprints.lon)
            return
        start = 0
        for some in batches(batch, job.model.evaluator.block_rows // len(job.weeks)):
            parts = [part for of_week in by_week for part in of_week[start : start + len(some)]]
            latents = torch.cat(parts).unflatten(0, (len(job.weeks), -1)).float()
            yield job.nodes.at_cells(latents, some) if job.nodes else latents
            start += len(some)

    def _encode(self, job: _Job, batch: list[Piece], lat: Floats, lon: Floats) -> Iterator[Tensor]:
        """The latents of the batch's cells or nodes, block by block. They are kept once the last block is there."""
        compact = []
        done = 0
        for block in job.model.encode(lat, lon, job.weeks):
            compact.append(block.to(job.model.evaluator.compact_dtype))
            done += block.shape[1]
            if done == len(lat):
                self._keep(job, batch, torch.cat(compact, dim=1))
            yield block

    def _keep(self, job: _Job, batch: list[Piece], latents: Tensor) -> None:
        sizes = [job.encoded_points(piece) for piece in batch]
        for week, of_week in zip(job.weeks, latents, strict=True):
            for piece, of_piece in zip(batch, of_week.split(sizes), strict=True):
                key = job.key(piece, week)
                if key not in self._latents and self._latents.make_room(of_piece.nbytes, job.number):
                    self._latents.add(key, _set_apart(of_piece), job.number)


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
