"""Each request as calls into the engine. A handler yields its replies, and None wherever it can pause."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.places import describe_place, find_places
from rangescope.layers import areas, points, regional
from rangescope.layers.catalogue import Layer, masks_sea
from rangescope.layers.cores import one_core
from rangescope.layers.habitat import explain_habitat
from rangescope.layers.inputs import explain_inputs
from rangescope.layers.readout import point_values
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.models.devices import device_name
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.registry.catalogue import STARTER
from rangescope_app.worker import messages as m
from rangescope_app.worker.listing import ListingRequest, answer_listing
from rangescope_app.worker.maps import Maps, begin_reading_for_first_map
from rangescope_app.worker.overlay_messages import OverlayRequest
from rangescope_app.worker.scheduler import Reply
from rangescope_app.worker.searching import regions_around, suggest_places, suggest_species
from rangescope_app.worker.season import SeasonChecker, SeasonRequest
from rangescope_app.worker.targets import FindBestPlaces, find_best_places
from rangescope_app.worker.user_files import open_area

if TYPE_CHECKING:
    from rangescope.geo.areas import Area


class Handlers:
    def __init__(self, device: str) -> None:
        self._device = device
        self._seasons = SeasonChecker()
        self._maps = Maps()
        self._file = lru_cache(4)(self._open_file)
        self._model = lru_cache(4)(self._open_model)
        self._cells = lru_cache(2)(self._cut_into_cells)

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
            case m.VisibleFrame(subject) | m.OtherWeeks(subject) | m.FillIn(subject):
                yield from self._maps.frames(request, self._model(subject.model))
            case m.LookAhead(ref, lattice):
                yield from self._maps.look_ahead(self._model(ref), lattice)
            case m.Probe(subjects, lat, lon):
                yield [_probe(self._model(subject.model), subject.layer, lat, lon) for subject in subjects]
            case m.AskHabitat(ref, lat, lon, species):
                yield explain_habitat(self._model(ref), lat, lon, species)
            case m.AskInputs(ref, lat, lon, species):
                yield explain_inputs(self._model(ref), lat, lon, species)
            case m.AskPlace(ref, lat, lon):
                yield _answer_at(self._model(ref), lat, lon)
            case m.FindRangeCore(ref, species):
                yield (yield from regional.range_core(self._model(ref), species))
            case m.OpenArea(source):
                area = open_area(source)
                yield m.OpenedArea(area.name, area.km2, area.bounds, area.outline(), tuple(area.notes))
            case m.AskOccupancy():
                yield (yield from self._occupancy(request))
            case m.AskArea(ref, source, mask):
                yield (yield from areas.area_answer(self._model(ref), self._cells(ref, open_area(source)), mask))
            case ListingRequest(ref):
                yield from answer_listing(request, self._model(ref))
            case OverlayRequest():
                from rangescope_app.worker import overlays

                yield overlays.answer(request, lambda ref: self._model(ref).info)
            case FindBestPlaces(ref):
                yield (yield from find_best_places(request, self._model(ref)))
            case SeasonRequest(ref):
                yield from self._seasons.answer(request, self._model(ref))
            case m.RunJob(ref, job):
                yield job.run(self._model(ref), reply)
            case m.DownloadModel(release):
                from rangescope.downloads.models import download_model

                yield download_model(release, reply)
            case m.ImportModel(path):
                from rangescope.downloads.models import import_model

                yield import_model(path)
            case _:
                raise TypeError(f"no handler for {request!r}")

    def _open_file(self, source: str, _modified: int) -> Model:
        if source == STARTER:
            begin_reading_for_first_map()  # unpacking its range limits leaves Python and the other cores free
        model = open_model(source, self._device)
        if not model.info.costly_cells:
            model.shrink_blocks()  # a few percent slower, for shorter pauses and less memory
        return model

    def _open_model(self, ref: m.ModelRef) -> Model:
        """With local habitat on or off, it is the same network, and so keeps its tiles."""
        model = self._file(ref.source, ref.modified)
        by_default = model.info.local_habitat is not None
        wanted = by_default if ref.local_habitat is None else ref.local_habitat
        if wanted == by_default and not (ref.elevation or ref.land_cover):
            return model
        return model.with_local_habitat(wanted, ref.elevation, ref.land_cover)

    def _cut_into_cells(self, ref: m.ModelRef, area: "Area") -> areas.AreaCells:
        return areas.area_cells(self._model(ref).info, area)

    def _occupancy(self, request: m.AskOccupancy) -> Steps[m.Occupancy]:
        model = self._model(request.model)
        cells = self._cells(request.model, open_area(request.area))
        km2 = yield from areas.occupied_km2(model, cells, request.species, request.threshold, request.mask)
        land_only = masks_sea(model.info.species[request.species], request.mask)
        return m.Occupancy(km2, cells.km2_for(land_only), land_only)


def _warm_up(model: Model) -> Iterator[None]:
    regions_around(0, 0)
    yield
    find_places("no such place")
    yield
    if not model.info.costly_cells:
        _answer_at(model, 0, 0)
    yield
    yield from model.info.species.prepare_search()


@one_core()
def _answer_at(model: Model, lat: float, lon: float) -> m.PlaceAnswer:
    return m.PlaceAnswer(points.answer_at(model, lat, lon), describe_place(lat, lon), regions_around(lat, lon))


@one_core()
def _probe(model: Model, layer: Layer, lat: float, lon: float) -> Floats:
    selection = Selection.single(model.info, layer)
    return point_values(model, selection, np.array([lat]), np.array([lon]))[0, :, 0]


def _find_species(model: Model, name: str) -> m.FoundSpecies:
    try:
        found = model.info.species.find(name)
    except InputError as error:
        return m.FoundSpecies(None, str(error))
    return m.FoundSpecies(found.row, found.note)
