"""Latents at whole steps of latitude and longitude, from which a map's drafts interpolate the regional log-odds.

The nodes are the same in every view and projection, and a few weeks stand for the year. So once they are encoded, a
draft of any species, place and week needs no encoder. Nothing but a map's colours may come from them.
"""

from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats, Integers
from rangescope.geo.footprints import Footprints
from rangescope.geo.land import WORLD, distance_map
from rangescope.layers.cores import Cores
from rangescope.layers.node_mesh import NodeMesh, cubic_weights, places_of
from rangescope.layers.steps import Steps
from rangescope.layers.store import Store
from rangescope.models.model import Model
from rangescope.weeks import WEEKS

# Between these, colours stray on average a quarter as far as they do between the coarsest nodes. Week 48, which may be
# spoilt, is not among them.
_WEEKS_APART = 4
KEY_WEEKS = tuple(range(2, WEEKS, _WEEKS_APART))
_PREPARED_LATITUDES = -60, 80  # the ice beyond them would add half as many nodes again
_PREPARED_COAST_KM = 50
_SPARE_NODES = 500  # in a week's table, so that a pan which adds a few does not copy all the others


class Draft(NamedTuple):
    """Which nodes a map's cells lie between, and in which weeks they are read."""

    mesh: NodeMesh
    weeks: tuple[int, ...]
    weeks_read: tuple[int, ...]  # the same, or else the key weeks around them

    def mixing(self) -> Floats:
        """[weeks, weeks read]"""
        if self.weeks == self.weeks_read:
            return np.eye(len(self.weeks))
        return _from_key_weeks(self.weeks)[:, [KEY_WEEKS.index(week) for week in self.weeks_read]]


class _Week:
    """The nodes of one spacing that have been encoded in one week. They stay on the host."""

    def __init__(self, node_count: int) -> None:
        self._rows = np.full(node_count, -1, dtype=np.int32)
        self._latents = torch.empty(0, 0)  # with room for more rows than are filled
        self._count = 0

    @property
    def nbytes(self) -> int:
        return self._rows.nbytes + self._latents.nbytes

    def lacks(self, nodes: Integers) -> Flags:
        return self._rows[nodes] < 0

    def add(self, nodes: Integers, latents: Tensor, still_to_come: int) -> None:
        count = self._count + len(nodes)
        if count > len(self._latents):
            larger = latents.new_empty(count + min(count, still_to_come) + _SPARE_NODES, latents.shape[1])
            larger[: self._count] = self._latents[: self._count] if self._count else 0
            self._latents = larger
        self._latents[self._count : count] = latents
        self._rows[nodes] = np.arange(self._count, count)
        self._count = count

    def at(self, nodes: Integers) -> Tensor:
        return self._latents.index_select(0, torch.from_numpy(self._rows[nodes]))


class WorldNodes:
    def __init__(self, budget_bytes: int, cores: Cores) -> None:
        self._store = Store(budget_bytes)
        self._cores = cores

    @property
    def used_bytes(self) -> int:
        return self._store.used_bytes

    def draft(self, model: Model, mesh: NodeMesh, weeks: Sequence[int]) -> Draft:
        """From the weeks themselves or from key weeks, whichever leaves less to encode."""
        weeks = tuple(weeks)
        choices = [Draft(mesh, weeks, weeks)]
        if model.info.periods.weekly:
            is_read = _from_key_weeks(weeks).any(axis=0)
            choices.append(Draft(mesh, weeks, tuple(np.array(KEY_WEEKS)[is_read].tolist())))
        return min(choices, key=lambda choice: self.node_weeks_to_encode(model, choice))

    def node_weeks_to_encode(self, model: Model, draft: Draft) -> int:
        nodes = draft.mesh.nodes
        kept = (self._store.get((model.serial, draft.mesh.spacing, week)) for week in draft.weeks_read)
        return sum(len(nodes) if of_week is None else int(of_week.lacks(nodes).sum()) for of_week in kept)

    def log_odds(self, model: Model, draft: Draft, species: int, job: int) -> Steps[Tensor]:
        """[the draft's weeks, its mesh's nodes]"""
        mesh = draft.mesh
        by_week = yield from self._encoded(model, mesh, draft.weeks_read, job, only_to_keep=False)
        read = []
        for of_week in by_week:
            latents = of_week.at(mesh.nodes).to(model.evaluator.device).float()
            read.append(model.evaluator.log_odds(latents, model.indices([species]))[:, 0])
            yield
        return model.tensor(draft.mixing()) @ torch.stack(read)

    def prepare(self, model: Model, weeks: Sequence[int], job: int) -> Steps[None]:
        """Encode what drafts of these weeks need over all the land, for as long as the budget lasts."""
        weeks_read = min(weeks, KEY_WEEKS, key=len)
        yield from self._encoded(model, _mesh_over_land(), weeks_read, job, only_to_keep=True)

    def _encoded(
        self, model: Model, mesh: NodeMesh, weeks: Sequence[int], job: int, *, only_to_keep: bool
    ) -> Steps[list[_Week]]:
        """Each week with all the mesh's nodes. What has been encoded is kept even if the job is dropped midway."""
        keys = [(model.serial, mesh.spacing, week) for week in weeks]
        by_week = [self._store.use(key, job) if key in self._store else _Week(mesh.world_count) for key in keys]
        while True:
            lacking = np.array([of_week.lacks(mesh.nodes) for of_week in by_week])
            if not lacking.any():
                return by_week
            # Nodes that lack the same weeks are encoded together, since those share the encoder's first block.
            its_weeks = lacking[:, lacking.any(axis=0).argmax()]
            rows = np.flatnonzero(its_weeks).tolist()
            nodes = mesh.nodes[lacking[rows].all(axis=0)]
            done = 0
            for block in self._cores.encode(model, *places_of(nodes, mesh.spacing), [weeks[row] for row in rows]):
                some = nodes[done : done + block.shape[1]]
                done += len(some)
                for row, latents in zip(rows, block.to("cpu", model.evaluator.compact_dtype), strict=True):
                    by_week[row].add(some, latents, int(lacking[row].sum()) - done)
                    if not self._keep(keys[row], by_week[row], job) and only_to_keep:
                        return by_week
                yield
                # Another job may have added some during the pause.
                if not all(by_week[row].lacks(nodes[done:]).all() for row in rows):
                    break

    def _keep(self, key: Hashable, of_week: _Week, job: int) -> bool:
        """At its present size. Gives whether there was room."""
        self._store.discard(key)
        has_room = self._store.make_room(of_week.nbytes, job)
        if has_room:
            self._store.add(key, of_week, job)
        return has_room


def _from_key_weeks(weeks: Sequence[int]) -> Floats:
    """[weeks, key weeks]"""
    return cubic_weights((np.array(weeks) - KEY_WEEKS[0]) / _WEEKS_APART, len(KEY_WEEKS))


@cache
def _mesh_over_land() -> NodeMesh:
    rows, columns = np.nonzero(distance_map("land")[::2, ::2] <= _PREPARED_COAST_KM)
    places = Footprints.at(WORLD.y[2 * rows], WORLD.x[2 * columns])
    south, north = _PREPARED_LATITUDES
    return NodeMesh.around(places[(places.lat > south) & (places.lat < north)], meridian=0)
