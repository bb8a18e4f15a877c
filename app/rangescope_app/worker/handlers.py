"""Each request as calls into the engine. A handler yields its replies, and None wherever it can pause."""

import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rangescope import taxonomy
from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.coordinates import parse_coordinates
from rangescope.geo.places import Place, describe_place, find_places
from rangescope.geo.sphere import format_coordinates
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
from rangescope.species import Species, SpeciesList
from rangescope.weeks import ALL_WEEKS, WEEKS
from rangescope_app.worker import messages as m

if TYPE_CHECKING:
    from rangescope.geo.areas import Area
    from rangescope.surveys.observations import Observations

# Encoding this many cells takes long enough to be worth a coarse picture first.
_PREVIEW_ABOVE_CELLS = 6000
_RECORD_CELL_DEGREES = 0.01
_MAX_RECORDS_DRAWN = 100_000
# Offered when the search box is empty: great migrations, and some that stay at home.
_SHOWCASE = (
    "Hirundo rustica", "Limosa lapponica", "Sterna paradisaea", "Hylocichla mustelina", "Ciconia ciconia",
    "Buteo swainsoni", "Archilochus colubris", "Falco amurensis", "Setophaga striata", "Merops apiaster",
    "Ardenna grisea", "Nucifraga columbiana",
)  # fmt: skip


class Handlers:
    def __init__(self, device: str) -> None:
        self._tiles = TileCache()
        self._model: Callable[[m.ModelRef], Model] = lru_cache(4)(lambda ref: _open(ref.source, device))
        self._reading = threading.Lock()

    def handle(self, request: m.Request, reply: Callable[[object], None]) -> Iterator[object]:
        """`reply` serves work that cannot yield. A subclass of a request is matched before its parent."""
        match request:
            case m.OpenModel(ref):
                yield m.OpenedModel(self._model(ref).info, device_name(self._model(ref).evaluator.device))
            case m.WarmUp(ref):
                yield from _warm_up(self._model(ref))
            case m.FindSpecies(ref, name):
                yield _find_species(self._model(ref), name)
            case m.SearchSpecies(ref, query, language):
                yield _search_species(self._model(ref).info.species, query, language)
            case m.SearchPlaces(query):
                yield _search_places(query)
            case m.VisibleFrame():
                yield from self._visible_frame(request)
            case m.OtherWeeks(subject, lattice, weeks):
                yield from self._tiles.frames(
                    self._model(subject.model), subject.layer, lattice, weeks, subject.land_only
                )
            case m.Probe(subjects, lat, lon):
                yield [_probe(self._model(one.model), one.layer, lat, lon) for one in subjects]
            case m.AskHabitat(ref, lat, lon, species):
                yield explain_habitat(self._model(ref), lat, lon, species)
            case m.AskInputs(ref, lat, lon, species):
                yield explain_inputs(self._model(ref), lat, lon, species)
            case m.AskPlace(ref, lat, lon):
                yield m.PlaceAnswer(points.answer_at(self._model(ref), lat, lon), describe_place(lat, lon))
            case m.FindRangeCore(ref, species):
                yield (yield from regional.range_core(self._model(ref), species))
            case m.OpenArea(source):
                area = _area(source)
                yield m.OpenedArea(area.name, area.km2, area.bounds, area.outline())
            case m.AskOccupancy(ref, source, species, threshold):
                cells = _cells(_area(source), regional.OCCUPANCY_CELLS)
                yield (yield from regional.occupied_km2(self._model(ref), cells, species, threshold))
            case m.AskArea(ref, source):
                yield (yield from regional.area_answer(self._model(ref), _cells(_area(source), regional.RANKING_CELLS)))
            case m.FindRecords(path, species):
                with self._reading:  # a second species waits for the file, instead of reading it too
                    observations = _observations(path, _modified(path))
                yield _records(observations, species)
            case m.RunCommand(ref, arguments):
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
        (ref, layer, land_only), weeks = request.subject, [request.week]
        model = self._model(ref)
        quick = (
            layer.kind.weekly
            and not layer.kind.needs_every_species
            and self._tiles.missing_cells(model, request.lattice, request.week, land_only) < _PREVIEW_ABOVE_CELLS
        )
        if model.info.season:  # it costs far more a cell, but has only one week
            land_only = False  # its sea is mostly not covered, and is then ready for the first gull
            quick = (
                self._tiles.missing_cells(model, request.lattice, model.info.weeks[0], land_only)
                < _PREVIEW_ABOVE_CELLS / 10
            )
        if request.preview and not quick:
            yield from self._tiles.frames(model, layer, request.preview, weeks, land_only)
        yield from self._tiles.frames(model, layer, request.lattice, weeks, land_only)


def _open(source: str, device: str) -> Model:
    model = open_model(source, device)
    if not model.info.season:
        model.shrink_blocks()  # a few percent slower, for shorter pauses and less memory
    return model


def _warm_up(model: Model) -> Iterator[None]:
    describe_place(0, 0)
    yield
    if not model.info.season:
        points.answer_at(model, 0, 0)
    yield
    yield from model.info.species.prepare_search()


def _probe(model: Model, layer: Layer, lat: float, lon: float) -> Floats:
    return point_values(model, Selection.single(model.info, layer), np.array([lat]), np.array([lon]))[0, :, 0]


def _find_species(model: Model, name: str) -> m.FoundSpecies:
    try:
        return m.FoundSpecies(model.info.species.index(name))
    except InputError as error:
        return m.FoundSpecies(None, str(error))


def _search_species(known: SpeciesList, query: str, language: str) -> list[m.Suggestion]:
    rows = known.search(query, language) if query.strip() else [known.match(name) for name in _SHOWCASE]
    found = [known[row] for row in rows if row is not None]
    suggestions = [m.Suggestion(one.name_in(language), one.scientific_name, one, italic=True) for one in found]
    # A real bird that the model lacks must say so, rather than give way to a look-alike.
    bird = taxonomy.bird_named(query)
    if bird and known.match(bird.scientific_name, bird.common_name) is None:
        absent = Species(bird.code, bird.scientific_name, bird.common_name)
        suggestions.insert(0, m.Suggestion(bird.common_name, f"{bird.scientific_name}: not in this model", absent))
    return suggestions or [m.Suggestion("No species found", "Try its scientific name", None)]


def _search_places(query: str) -> list[m.Suggestion]:
    try:
        point = parse_coordinates(query)
    except InputError as error:
        cause, _, way_out = str(error).partition(". ")
        return [m.Suggestion(cause, way_out, None)]
    if point:
        name = format_coordinates(*point)
        return [m.Suggestion(name, describe_place(*point), Place(name, "", *point, None))]
    return [
        m.Suggestion(one.name, one.within if one.region is None else f"{one.within or 'Country'} · whole area", one)
        for one in find_places(query)
    ] or [m.Suggestion("No place found", "Try a larger town, or latitude and longitude", None)]


def _records(observations: "Observations", species: Species | None) -> m.Records:
    sites = observations.sites_with(species) if species else np.empty(0, dtype=int)
    sites = sites[:: 1 + len(sites) // _MAX_RECORDS_DRAWN]
    in_week = (np.array(ALL_WEEKS)[:, None] - observations.first_week[sites]) % WEEKS < observations.week_count[sites]
    commonest = observations.species[int(np.bincount(observations.found, minlength=1).argmax())]
    return m.Records(observations.lat[sites], observations.lon[sites], in_week, str(observations.report), commonest)


def _modified(source: str) -> int:
    return Path(source).stat().st_mtime_ns if Path(source).is_file() else 0


def _area(ref: m.AreaRef) -> "Area":
    return _open_area(ref, _modified(ref.source))


@lru_cache(2)
def _open_area(ref: m.AreaRef, _modified: int) -> "Area":
    from rangescope.geo.areas import Area

    return Area.from_ring("Drawn area", *np.transpose(ref.corners)) if ref.corners else Area.find(ref.source)


@lru_cache(4)
def _cells(area: "Area", count: int) -> regional.Cells:
    return area.cells(count)


@lru_cache(1)
def _observations(path: str, _modified: int) -> "Observations":
    from rangescope.surveys.reading import read_observations

    return read_observations(path, _RECORD_CELL_DEGREES)
