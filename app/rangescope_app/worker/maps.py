"""Answering a map's requests from its kept tiles."""

import threading
from collections.abc import Iterator
from importlib import import_module

import numpy as np

from rangescope.geo.footprints import Footprints
from rangescope.geo.land import distance_map
from rangescope.geo.lattice import Lattice
from rangescope.layers.cores import on_one_core
from rangescope.layers.looking_ahead import read_ahead
from rangescope.layers.tiles import TileCache
from rangescope.models.model import Model
from rangescope_app.worker import messages as m

_DEGREES_APART = 30  # closer than the blocks in which the coarsest habitat file is read


class Maps:
    def __init__(self) -> None:
        self._tiles = TileCache()

    def frames(self, request: m.VisibleFrame | m.OtherWeeks | m.FillIn, model: Model) -> Iterator[object]:
        _, layer, land_only = request.subject
        match request:
            case m.VisibleFrame():
                steps = self._visible_frame(request, model)
            case m.OtherWeeks():
                steps = self._tiles.playable_frames(model, layer, request.lattice, request.weeks, land_only)
            case m.FillIn():
                steps = self._fill_in(request, model)
        # Only reading out many species takes products that are large enough for torch's own threads.
        return steps if layer.kind.needs_every_species else on_one_core(steps)

    def look_ahead(self, model: Model, lattice: Lattice) -> Iterator[None]:
        yield from on_one_core(self._tiles.measure(model, lattice))
        yield from on_one_core(read_ahead(model, lattice))

    def _visible_frame(self, request: m.VisibleFrame, model: Model) -> Iterator[object]:
        layer = request.subject.layer
        # A model of one period has few tiles to keep, so its sea is computed too, and is ready for the first gull.
        land_only = request.subject.land_only and model.info.periods.weekly
        lattice = request.lattice
        if not request.preview:
            yield from self._tiles.frames(model, layer, lattice, [request.week], land_only)
            return
        for frame in self._tiles.previewed_frame(model, layer, lattice, request.week, land_only, request.preview):
            yield frame
            if frame and frame.draft and frame.lattice == lattice:
                yield m.Urgency.PAST_A_DRAFT

    def _fill_in(self, request: m.FillIn, model: Model) -> Iterator[object]:
        _, layer, land_only = request.subject
        if not model.info.periods.weekly:
            return
        yield from self._tiles.fill(model, request.lattice, request.weeks[:1], land_only)
        # The week on screen is put right first. The next pan or zoom comes sooner than the rest of the year is seen.
        visible = [week for week in request.drafted_weeks if week == request.weeks[0]]
        others = request.drafted_weeks[len(visible) :]
        if visible:
            yield from self._tiles.frames(model, layer, request.lattice, visible, land_only)
        yield from self._tiles.prepare_drafts(model, request.weeks[:1])
        if others:
            yield from self._tiles.frames(model, layer, request.lattice, others, land_only)
        yield from self._tiles.prepare_drafts(model, request.weeks)
        yield from self._tiles.fill(model, request.lattice, request.weeks, land_only)


def begin_reading_for_first_map() -> None:
    """Read what any map with local habitat needs, on a thread of its own. A map reports any file that fails."""
    threading.Thread(target=_read_for_first_map, daemon=True).start()


def _read_for_first_map() -> None:
    # Opening the model enters these modules by the same one, so the two threads cannot import them in a circle.
    import_module("rangescope.habitat.local")
    from rangescope.habitat.habits import shipped_habits
    from rangescope.habitat.layers import Layers

    distance_map("land")
    shipped_habits()
    lat, lon = np.meshgrid(np.arange(-60.0, 90, _DEGREES_APART), np.arange(-180.0, 180, _DEGREES_APART))
    Layers().around(Footprints.at(lat.ravel(), lon.ravel()))
