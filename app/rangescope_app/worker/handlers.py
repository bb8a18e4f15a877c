"""Each request as calls into the engine. A handler yields its replies, and None wherever it can pause."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.places import describe_place
from rangescope.layers import points, regional
from rangescope.layers.catalogue import Layer
from rangescope.layers.habitat import explain_habitat
from rangescope.layers.inputs import explain_inputs
from rangescope.layers.readout import point_values
from rangescope.layers.selection import Selection
from rangescope.layers.tiles import TileCache
from rangescope.models.devices import device_name
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope_app.worker import messages as m
from rangescope_app.worker.scheduler import Reply
from rangescope_app.worker.searching import suggest_places, suggest_species
from rangescope_app.worker.user_files import find_records, open_area

if TYPE_CHECKING:
    from rangescope.geo.areas import Area

# Encoding this many cells takes long enough to be worth a coarse picture first.
_PREVIEW_ABOVE_CELLS = 6000
_PREVIEW_ABOVE_COSTLY_CELLS = 600


class Handlers:
    def __init__(self, device: str) -> None:
        self._tiles = TileCache()
        self._model: Callable[[m.ModelRef], Model] = lru_cache(4)(lambda ref: _open(ref.source, device))

    def handle(self, request: m.Request, reply: Reply) -> Iterator[object]:
        """`reply` serves work that cannot yield. A subclass of a request is matched before its parent."""
        match request:
            case m.OpenModel(ref):
                model = self._model(ref)
                yield m.OpenedModel(model.info, device_name(model.evaluator.device))
            case m.WarmUp(ref):
                yield from _warm_up(self._model(ref))
            case m.FindSpecies(ref, name):
                yield _find_species(self._model(ref), name)
            case m.SearchSpecies(ref, query, language):
                yield suggest_species(self._model(ref).info.species, query, language)
            case m.SearchPlaces(query):
                yield suggest_places(query)
            case m.VisibleFrame():
                yield from self._visible_frame(request)
            case m.OtherWeeks(subject, lattice, weeks):
                model = self._model(subject.model)
                yield from self._tiles.frames(model, subject.layer, lattice, weeks, subject.land_only)
            case m.Probe(subjects, lat, lon):
                yield [_probe(self._model(subject.model), subject.layer, lat, lon) for subject in subjects]
            case m.AskHabitat(ref, lat, lon, species):
                yield explain_habitat(self._model(ref), lat, lon, species)
            case m.AskInputs(ref, lat, lon, species):
                yield explain_inputs(self._model(ref), lat, lon, species)
            case m.AskPlace(ref, lat, lon):
                yield m.PlaceAnswer(points.answer_at(self._model(ref), lat, lon), describe_place(lat, lon))
            case m.FindRangeCore(ref, species):
                yield (yield from regional.range_core(self._model(ref), species))
            case m.OpenArea(source):
                area = open_area(source)
                yield m.OpenedArea(area.name, area.km2, area.bounds, area.outline())
            case m.AskOccupancy(ref, source, species, threshold):
                cells = _cells(open_area(source), regional.OCCUPANCY_CELLS)
                yield (yield from regional.occupied_km2(self._model(ref), cells, species, threshold))
            case m.AskArea(ref, source):
                cells = _cells(open_area(source), regional.RANKING_CELLS)
                yield (yield from regional.area_answer(self._model(ref), cells))
            case m.FindRecords(path, species):
                yield find_records(path, species)
            case m.RunJob(ref, job):
                yield job.run(self._model(ref), reply)
            case m.RunCommand(ref, arguments):  # INTERIM
                from rangescope_app.worker.commands import run_command

                run_command(arguments, self._model(ref), reply)
            case m.DownloadModel(release):
                from rangescope.downloads.models import download_model

                yield download_model(release, reply)
            case m.ImportModel(path):
                from rangescope.downloads.models import import_model

                yield import_model(path)
            case _:
                raise TypeError(f"no handler for {request!r}")

    def _visible_frame(self, request: m.VisibleFrame) -> Iterator[object]:
        model = self._model(request.subject.model)
        layer = request.subject.layer
        # A model of one period has few tiles to keep, so its sea is computed too, and is ready for the first gull.
        land_only = request.subject.land_only and model.info.periods.weekly
        if request.preview and self._is_slow(model, request, land_only):
            yield from self._tiles.frames(model, layer, request.preview, [request.week], land_only)
        yield from self._tiles.frames(model, layer, request.lattice, [request.week], land_only)

    def _is_slow(self, model: Model, request: m.VisibleFrame, land_only: bool) -> bool:
        info = model.info
        kind = request.subject.layer.kind
        needs_many_weeks = info.periods.weekly and not kind.weekly
        if needs_many_weeks or (kind.needs_every_species and not info.costly_cells):
            return True
        week = request.week if info.periods.weekly else info.weeks[0]
        missing = self._tiles.missing_cells(model, request.lattice, week, land_only)
        return missing >= (_PREVIEW_ABOVE_COSTLY_CELLS if info.costly_cells else _PREVIEW_ABOVE_CELLS)


def _open(source: str, device: str) -> Model:
    model = open_model(source, device)
    if not model.info.costly_cells:
        model.shrink_blocks()  # a few percent slower, for shorter pauses and less memory
    return model


def _warm_up(model: Model) -> Iterator[None]:
    describe_place(0, 0)
    yield
    if not model.info.costly_cells:
        points.answer_at(model, 0, 0)
    yield
    yield from model.info.species.prepare_search()


def _probe(model: Model, layer: Layer, lat: float, lon: float) -> Floats:
    selection = Selection.single(model.info, layer)
    return point_values(model, selection, np.array([lat]), np.array([lon]))[0, :, 0]


def _find_species(model: Model, name: str) -> m.FoundSpecies:
    try:
        return m.FoundSpecies(model.info.species.index(name))
    except InputError as error:
        return m.FoundSpecies(None, str(error))


@lru_cache(4)
def _cells(area: "Area", count: int) -> regional.Cells:
    return area.cells(count)
