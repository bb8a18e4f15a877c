"""The latents of a map's tiles, kept within a fixed budget. They serve every species, threshold and layer."""

import mmap
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.geo.lattice import TILE
from rangescope.layers.cores import Cores
from rangescope.layers.nodes import Nodes
from rangescope.layers.pieces import Piece, batches, joined
from rangescope.layers.store import Store
from rangescope.models.model import Model

KEPT_CELLS_AT_ONCE = 8192  # kept tiles are quick to read, so they go in larger batches
_STEPS_A_BATCH = 16  # of new tiles; some cores are idle at a batch's start and end


class TileJob(NamedTuple):
    """Some weeks of a map, which are encoded together."""

    model: Model
    weeks: Sequence[int]
    nodes: Nodes | None  # None if every cell is encoded
    number: int  # what a job has used is not dropped to make room for the same job

    def key(self, piece: Piece, week: int) -> Hashable:
        return self.model.serial, piece.key, week, self.nodes and self.nodes.across

    def encoded_points(self, piece: Piece) -> int:
        return self.nodes.a_tile if self.nodes else len(piece.positions)


class TileLatents:
    def __init__(self, budget_bytes: int, cores: Cores) -> None:
        self._store = Store(budget_bytes)
        self._cores = cores

    @property
    def used_bytes(self) -> int:
        return self._store.used_bytes

    def clear(self) -> None:
        self._store.clear()

    def new_cells_at_once(self, job: TileJob) -> int:
        if job.nodes:  # a batch's nodes are encoded with no pause
            cells = job.model.evaluator.block_rows // (len(job.weeks) * job.nodes.a_tile) * TILE**2
        else:
            cells = _STEPS_A_BATCH * self._cores.rows_a_step(job.model) // len(job.weeks)
        return min(cells, KEPT_CELLS_AT_ONCE)

    def holds(self, job: TileJob, piece: Piece) -> bool:
        return all(job.key(piece, week) in self._store for week in job.weeks)

    def of_cells(self, job: TileJob, batch: list[Piece]) -> Iterator[Tensor]:
        """Blocks [weeks, some cells, latent], in the order of the batch's cells."""
        if not job.nodes and not all(self.holds(job, piece) for piece in batch):
            yield from self.encode(job, batch)
            return
        # All are taken at once, since another job may push them out during a pause.
        by_week = self._at_points(job, batch)
        start = 0
        for some in batches(batch, job.model.evaluator.block_rows // len(job.weeks)):
            latents = _stacked([of_week[start : start + len(some)] for of_week in by_week])
            yield job.nodes.at_cells(latents, some) if job.nodes else latents
            start += len(some)

    def interpolated_log_odds(self, job: TileJob, batch: list[Piece], species: Tensor) -> Tensor:
        """[weeks, the batch's cells, species] from its nodes', which costs far less than interpolating latents."""
        assert job.nodes is not None
        return job.nodes.at_cells(job.model.evaluator.log_odds(_stacked(self._at_points(job, batch)), species), batch)

    def use(self, job: TileJob, kept: list[Piece]) -> list[list[Tensor]]:
        """By week and then by piece. The job will not drop them."""
        return [[self._store.use(job.key(piece, week), job.number) for piece in kept] for week in job.weeks]

    def encode(self, job: TileJob, batch: list[Piece]) -> Iterator[Tensor]:
        """The latents of the batch's cells or nodes, block by block. Each piece is kept as soon as it is whole."""
        waiting = deque(batch)
        unkept: list[Tensor] = []
        for block in self._cores.encode(job.model, *_places(job, batch), job.weeks):
            unkept.append(block.to(job.model.evaluator.compact_dtype))
            while waiting and (size := job.encoded_points(waiting[0])) <= sum(some.shape[1] for some in unkept):
                latents = torch.cat(unkept, dim=1) if len(unkept) > 1 else unkept[0]
                self._keep(job, waiting.popleft(), latents[:, :size])
                unkept = [latents[:, size:]]
            yield block

    def _at_points(self, job: TileJob, batch: list[Piece]) -> list[list[Tensor]]:
        """At the cells or nodes that are encoded, by week and then by piece."""
        if all(self.holds(job, piece) for piece in batch):
            return self.use(job, batch)
        sizes = [job.encoded_points(piece) for piece in batch]
        return [list(of_week.split(sizes)) for of_week in torch.cat(list(self.encode(job, batch)), dim=1)]

    def _keep(self, job: TileJob, piece: Piece, latents: Tensor) -> None:
        for week, of_week in zip(job.weeks, latents, strict=True):
            key = job.key(piece, week)
            if key in self._store:
                self._store.use(key, job.number)
            elif self._store.make_room(of_week.nbytes, job.number):
                self._store.add(key, _set_apart(of_week), job.number)


def _stacked(by_week: list[list[Tensor]]) -> Tensor:
    """[weeks, points, latent] in FP32."""
    rows = torch.cat([part for of_week in by_week for part in of_week])
    return rows.view(len(by_week), -1, rows.shape[1]).float()


def _places(job: TileJob, batch: list[Piece]) -> tuple[Floats, Floats]:
    if job.nodes:
        return job.nodes.places(batch)
    _, footprints = joined(batch)
    return footprints.lat, footprints.lon


def _set_apart(latents: Tensor) -> Tensor:
    """A copy in pages of its own. On the heap, thousands of small, lasting blocks would pin gigabytes."""
    if latents.is_cuda:
        return latents.clone()
    pages = mmap.mmap(-1, latents.nbytes, access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=latents.dtype).view(latents.shape).copy_(latents)
