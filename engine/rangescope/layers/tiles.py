"""Frames for a map, built from tiles that are kept within a fixed budget.

Only the cells within a species' range limit are computed for it. The other tiles can be filled in behind, so that the
next species needs no encoder.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.geo.lattice import Lattice
from rangescope.layers.blocks import Block, encoded, unencoded
from rangescope.layers.catalogue import Layer
from rangescope.layers.cores import Cores
from rangescope.layers.frames import Frame
from rangescope.layers.ground import Ground, same_weeks
from rangescope.layers.node_mesh import NodeMesh
from rangescope.layers.nodes import Nodes
from rangescope.layers.own_tiles import OwnPieces, likely, within_limit
from rangescope.layers.pieces import Piece, batches, joined, pieces_of
from rangescope.layers.readout import read_weekly, summarised
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.layers.tile_latents import KEPT_CELLS_AT_ONCE, TileJob, TileLatents
from rangescope.layers.tile_sites import TileSites
from rangescope.layers.world_nodes import Draft, WorldNodes
from rangescope.models.model import Model

T = TypeVar("T")

DEFAULT_BUDGET_BYTES = 95_000_000  # for latents: a week of a view that is all land, in both sizes of cell
# Weeks encoded together share the encoder's first block, but become ready together too.
WEEKS_AT_ONCE = 8
# Shares of the budget again: for what local habitat measured, and for the world's nodes.
_MEASURED_SHARE = 0.52
_NODES_SHARE = 1.0
# Encoding more cell-weeks than these takes long enough to be worth a draft or a coarse picture first.
_QUICK_YEAR = 20_000
_QUICK_DRAFTED_PICTURE = 1500
_QUICK_PICTURE = 6000
_QUICK_COSTLY_PICTURE = 600
# Measuring more cells than these takes long enough to be worth a coarse draft, which delays the sharp one by a third.
_QUICK_NEW_CELLS = 70_000
_DRAFT_SHARE = 0.6  # of the work: the most that a draft may take


class _Map(NamedTuple):
    """What some frames are of, and how they are computed."""

    model: Model
    layer: Layer
    lattice: Lattice
    selection: Selection
    own: OwnPieces
    nodes: Nodes | None  # None if every cell is encoded
    is_draft: bool = False
    interpolation: Draft | None = None  # for a draft that takes its regional log-odds from the world's nodes


class TileCache:
    def __init__(self, budget_bytes: int = DEFAULT_BUDGET_BYTES) -> None:
        cores = Cores()
        self._latents = TileLatents(budget_bytes, cores)
        self._sites = TileSites(int(budget_bytes * _MEASURED_SHARE))
        self._world = WorldNodes(int(budget_bytes * _NODES_SHARE), cores)
        self._job_numbers = count()

    @property
    def used_bytes(self) -> int:
        """By the tiles' latents."""
        return self._latents.used_bytes

    def frames(
        self, model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool
    ) -> Iterator[Frame | None]:
        """A frame for each of `weeks`, or one for a layer of the whole year. None marks a chance to pause."""
        yield from self._frames((yield from _planned(model, layer, lattice, weeks, land_only)))

    def previewed_frame(
        self, model: Model, layer: Layer, lattice: Lattice, week: int, land_only: bool, preview: Lattice
    ) -> Iterator[Frame | None]:
        """`frames` for one week. If that takes a while, a frame on the coarser lattice, a draft or both come first."""
        exact = yield from _planned(model, layer, lattice, [week], land_only)
        work = self._cell_weeks_to_encode(exact)
        draft = self._interpolated(exact) if work > _QUICK_DRAFTED_PICTURE else exact
        if draft.is_draft and self._cell_weeks_to_encode(draft) < _DRAFT_SHARE * work:
            unmeasured = self._sites.unmeasured(model, draft.own.pieces)
            if sum(len(piece.positions) for piece in unmeasured) > _QUICK_NEW_CELLS:
                coarse = yield from _planned(model, layer, preview, [week], land_only)
                yield from self._frames(self._interpolated(coarse))
            yield from self._frames(draft)
        elif _is_slow(exact, work):
            yield from self.frames(model, layer, preview, [week], land_only)
        yield from self._frames(exact)

    def playable_frames(
        self, model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool
    ) -> Iterator[Frame | None]:
        """`frames` of a weekly layer, or drafts of them where those come much sooner.

        For a model without range limits, these drafts leave out the tiles in which the species is unlikely.
        """
        exact = yield from _planned(model, layer, lattice, weeks, land_only)
        if layer.kind.reads_only_values and (work := self._cell_weeks_to_encode(exact)) > _QUICK_YEAR:
            yield None
            draft = self._interpolated(exact)
            if exact.own.limit is None and self._cell_weeks_to_encode(draft) > _QUICK_YEAR:
                pieces = yield from likely(model, layer, exact.own.pieces)
                own = exact.own._replace(pieces=pieces, trimmed=pieces)
                draft = self._interpolated(exact._replace(own=own, is_draft=True))
            if self._cell_weeks_to_encode(draft) < _DRAFT_SHARE * work:
                yield from self._frames(draft)
                return
        yield from self._frames(exact)

    def prepare_drafts(self, model: Model, weeks: Sequence[int]) -> Steps[None]:
        """Encode the world's nodes, so that a draft of these weeks needs no encoder wherever the map goes on land."""
        if model.evaluator.smooth_km:
            with suppress(torch.OutOfMemoryError):
                yield from self._world.prepare(model, weeks, next(self._job_numbers))

    def measure(self, model: Model, lattice: Lattice) -> Steps[None]:
        """Have local habitat measure all the land in view, so that no other species waits for that."""
        job = next(self._job_numbers)
        for batch in batches(self._sites.unmeasured(model, pieces_of(lattice, land_only=True)), KEPT_CELLS_AT_ONCE):
            self._sites.of_cells(model, batch, job)
            yield

    def fill(self, model: Model, lattice: Lattice, weeks: Sequence[int], land_only: bool) -> Steps[None]:
        """Encode and measure every tile in these weeks, the first ones first, for as long as the budget lasts."""
        pieces = pieces_of(lattice, land_only)
        for job in self._jobs(model, weeks, Nodes.of(model, lattice)):
            kept, missing = self._kept_and_missing(job, pieces)
            self._latents.use(job, kept)
            yield
            for batch in batches(missing, self._latents.new_cells_at_once(job)):
                self._sites.of_cells(job.model, batch, job.number)
                yield
                try:
                    for _ in self._latents.encode(job, batch):
                        yield
                except torch.OutOfMemoryError:
                    return
                if not self._latents.holds(job, batch[-1]):
                    return

    def _interpolated(self, wanted: _Map) -> _Map:
        """As a draft from the world's nodes, or as it is if the layer or the model does not allow that."""
        model = wanted.model
        if not (wanted.layer.kind.reads_only_values and model.evaluator.smooth_km and wanted.own.pieces):
            return wanted
        _, cells = joined(wanted.own.trimmed)
        mesh = NodeMesh.around(cells, wanted.lattice.projection.meridian)
        return wanted._replace(is_draft=True, interpolation=self._world.draft(model, mesh, wanted.selection.weeks))

    def _frames(self, wanted: _Map) -> Iterator[Frame | None]:
        lattice = wanted.lattice
        jobs = self._jobs(wanted.model, wanted.selection.weeks, wanted.nodes)
        at_nodes: Sequence[Tensor | None] = [None] * len(jobs)
        if wanted.interpolation:
            assert wanted.layer.species is not None
            reading = partial(self._world.log_odds, wanted.model, wanted.interpolation, wanted.layer.species)
            log_odds = yield from self._within_memory(wanted.model, partial(reading, next(self._job_numbers)))
            at_nodes = log_odds.split(WEEKS_AT_ONCE)
        year = []
        for job, its_nodes in zip(jobs, at_nodes, strict=True):
            values = yield from self._values(job, wanted, its_nodes)
            values = values.reshape(*values.shape[:2], *lattice.shape)
            if wanted.layer.kind.weekly:
                for week, of_week in zip(job.weeks, values, strict=True):
                    yield Frame(lattice, week, of_week, wanted.is_draft)
            else:
                year.append(values)
        if year:
            yield Frame(lattice, None, summarised(wanted.selection, np.concatenate(year)), wanted.is_draft)

    def _jobs(self, model: Model, weeks: Sequence[int], nodes: Nodes | None) -> list[TileJob]:
        number = next(self._job_numbers)
        starts = range(0, len(weeks), WEEKS_AT_ONCE)
        return [TileJob(model, weeks[start : start + WEEKS_AT_ONCE], nodes, number) for start in starts]

    def _values(self, job: TileJob, wanted: _Map, at_nodes: Tensor | None) -> Steps[Floats]:
        """[weeks, channels, the lattice's cells]. A draft has its log-odds `at_nodes` of its mesh."""
        channels = 2 if wanted.layer.kind.fades else 1
        values = np.tile(wanted.own.background, (len(job.weeks), channels, 1))
        pieces = self._needed(job, wanted.own)
        # Kept tiles go first, so that new ones do not push them out just before they are needed. Even a draft takes
        # them, so that what was on screen before a pan stays as it was.
        kept, missing = self._kept_and_missing(job, pieces)
        to_read = list(batches(kept, KEPT_CELLS_AT_ONCE))
        if at_nodes is None:
            to_read += batches(missing, self._latents.new_cells_at_once(job))
        for batch in to_read:
            yield from self._within_memory(job.model, partial(self._read_batch, job, wanted, batch, values))
        if at_nodes is not None and missing:
            assert wanted.interpolation is not None
            mesh = wanted.interpolation.mesh
            surface = mesh.surface(at_nodes)
            # Cutting a piece down saves only encoding. Beyond the mesh, the range limit makes any log-odds 0.
            for batch in batches([piece.whole for piece in missing], KEPT_CELLS_AT_ONCE):
                positions, ground, species = yield from self._ground(job, wanted, batch)
                log_odds = mesh.at(surface, ground.footprints).unsqueeze(-1)
                values[..., positions] = ground.values(log_odds, species).mT.cpu().numpy()
        return values

    def _within_memory(self, model: Model, work: Callable[[], Steps[T]]) -> Steps[T]:
        """Do it again in smaller blocks, for as long as the device runs out of memory."""
        while True:
            try:
                return (yield from work())
            except torch.OutOfMemoryError:
                model.shrink_blocks()
                self._latents.clear()

    def _ground(self, job: TileJob, wanted: _Map, batch: list[Piece]) -> Steps[tuple[Integers, Ground, Tensor]]:
        """The positions of the batch's cells, their ground, and the species for which that has been prepared."""
        positions, footprints = joined(batch)
        species = job.model.indices([] if wanted.layer.species is None else [wanted.layer.species])
        limit = None if wanted.own.limit is None else job.model.tensor(wanted.own.limit[positions, None])
        sites = self._sites.of_cells(job.model, batch, job.number)
        ground = Ground(job.model, footprints, same_weeks(job.weeks), sites)
        yield
        ground = ground.prepared_for(species, limit)
        yield
        return positions, ground, species

    def _read_batch(self, job: TileJob, wanted: _Map, batch: list[Piece], values: Floats) -> Steps[None]:
        """Fills in its cells of `values`."""
        layer = wanted.layer
        positions, ground, species = yield from self._ground(job, wanted, batch)
        if job.nodes and layer.kind.reads_only_values:
            log_odds = self._latents.interpolated_log_odds(job, batch, species)
            values[..., positions] = ground.values(log_odds, species).mT.cpu().numpy()
            yield
            return
        start = 0
        blocks = (
            unencoded(ground) if layer.kind.reads_only_ground else encoded(ground, self._latents.of_cells(job, batch))
        )
        for block in blocks:
            values[..., positions[start : start + len(block)]] = _channels(layer, block, species).cpu().numpy()
            start += len(block)
            yield

    def _needed(self, job: TileJob, own: OwnPieces) -> list[Piece]:
        """The pieces, each cut down to the range limit if it has yet to be encoded and that saves enough."""
        if job.nodes:
            return own.pieces
        pairs = zip(own.pieces, own.trimmed, strict=True)
        return [whole if cut is whole or self._latents.holds(job, whole) else cut for whole, cut in pairs]

    def _kept_and_missing(self, job: TileJob, pieces: list[Piece]) -> tuple[list[Piece], list[Piece]]:
        kept: list[Piece] = []
        missing: list[Piece] = []
        for piece in pieces:
            (kept if self._latents.holds(job, piece) else missing).append(piece)
        return kept, missing

    def _cell_weeks_to_encode(self, wanted: _Map) -> int:
        if wanted.layer.kind.reads_only_ground:
            return 0
        if wanted.interpolation:
            return self._world.node_weeks_to_encode(wanted.model, wanted.interpolation)
        work = 0
        for job in self._jobs(wanted.model, wanted.selection.weeks, wanted.nodes):
            _, missing = self._kept_and_missing(job, self._needed(job, wanted.own))
            work += len(job.weeks) * sum(map(job.encoded_points, missing))
        return work


def _planned(model: Model, layer: Layer, lattice: Lattice, weeks: Sequence[int], land_only: bool) -> Steps[_Map]:
    own = yield from within_limit(model, layer, lattice, pieces_of(lattice, land_only))
    return _Map(model, layer, lattice, Selection.single(model.info, layer, weeks), own, Nodes.of(model, lattice))


def _is_slow(wanted: _Map, cell_weeks: int) -> bool:
    costly_cells = wanted.model.info.costly_cells
    if len(wanted.selection.weeks) > 1 or (wanted.layer.kind.needs_every_species and not costly_cells):
        return True
    return cell_weeks >= (_QUICK_COSTLY_PICTURE if costly_cells else _QUICK_PICTURE)


def _channels(layer: Layer, block: Block, species: Tensor) -> Tensor:
    """[weeks, channels, cells]"""
    channels = [read_weekly(layer, block, species)[0]]
    if layer.kind.fades:
        channels.append(layer.kind.fading(block, species)[..., 0])
    return torch.stack(channels, dim=1)
