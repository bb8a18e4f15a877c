"""Turns the state into requests. It runs after every change and every answer, and asks only for what differs."""

from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from rangescope.arrays import Floats
from rangescope.errors import RangescopeError
from rangescope.geo.viewport import Viewport
from rangescope.layers.answers import Answer, AreaAnswer, HabitatExplanation, InputExplanation, RangeCore
from rangescope.layers.catalogue import KINDS, NOT_COVERED, Layer
from rangescope.models.card import ModelInfo
from rangescope.models.registry.catalogue import path_of
from rangescope.species import Species
from rangescope_app.window.map_frames import MapFrames
from rangescope_app.window.jobs import Jobs, Query
from rangescope_app.window.state import Store, ViewState, ChangeDetector
from rangescope_app.worker import messages as m

_STILL_MS = 80  # without a pan or zoom, before the other weeks start
_REST_MS = 200  # without any change of picture, before finer cells


def model_ref(source: str) -> m.ModelRef:
    path = path_of(source)
    return m.ModelRef(source, path.stat().st_mtime_ns if path.is_file() else 0)


class Side(QObject):
    """One model, species and layer: the map, or one half of a comparison."""

    changed = Signal()

    def __init__(self, jobs: Jobs, name: str) -> None:
        super().__init__(jobs)
        self.ref: m.ModelRef | None = None
        self.subject: m.Subject | None = None
        self.species: int | None = None
        self.problem: str | None = None  # why there is nothing to map
        self.opening: Query[m.OpenedModel] = Query(jobs, f"{name} model")
        self.finding: Query[m.FoundSpecies] = Query(jobs, f"{name} species")
        self.range_core: Query[RangeCore] = Query(jobs, f"{name} range_core")
        self.frames = MapFrames(jobs, name)
        for part in (self.opening, self.finding, self.range_core, self.frames):
            part.changed.connect(self.changed)

    @property
    def info(self) -> ModelInfo | None:
        return self.opening.result.info if self.opening.result else None

    @property
    def chosen(self) -> Species | None:
        return self.info.species[self.species] if self.info and self.species is not None else None

    def resolve(self, source: str | None, species: str, state: ViewState, week: int | None = None) -> None:
        """`week` is the one that it must cover."""
        if source is None or self.ref is None or self.ref.source != source:
            self.ref = model_ref(source) if source else None
        self.opening.ask(m.OpenModel(self.ref) if self.ref else None)
        self.species = self._find(species)
        self.subject, self.problem = self._subject(state, week)
        ref = self.ref if state.species_scale else None
        self.range_core.ask(m.FindRangeCore(ref, self.species) if ref and self.species is not None else None)

    def _find(self, name: str) -> int | None:
        exact = self.info.species.row_of(name) if self.info else None
        self.finding.ask(m.FindSpecies(self.ref, name) if self.ref and self.info and exact is None else None)
        return self.finding.result.row if self.finding.result else exact

    def _subject(self, state: ViewState, week: int | None) -> tuple[m.Subject | None, str | None]:
        failure = self.opening.failure or self.finding.failure
        if failure or not self.ref or not self.info:
            return None, failure.message if failure else None
        if self.species is None and state.layer in KINDS and KINDS[state.layer].of_species:
            return None, self.finding.result.why_not if self.finding.result else None
        try:
            layer = Layer.of(self.info, state.layer, self.species, state.threshold)
            self.info.check_covers([week] if week else [])
        except RangescopeError as error:
            return None, str(error)
        return m.Subject(self.ref, layer, layer.masks_sea(self.info, state.mask)), None


class Session(QObject):
    changed = Signal()

    def __init__(self, store: Store, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.store, self.jobs = store, jobs
        self.sides = Side(jobs, "first"), Side(jobs, "second")
        self.main = self.sides[0]
        self.place: Query[m.PlaceAnswer] = Query(jobs, "place")
        self.habitat: Query[HabitatExplanation] = Query(jobs, "habitat")
        self.inputs: Query[InputExplanation] = Query(jobs, "inputs")
        self.area: Query[m.OpenedArea] = Query(jobs, "area")
        self.in_area: Query[AreaAnswer] = Query(jobs, "in area")
        self.occupancy: Query[Floats] = Query(jobs, "occupancy")
        self.records: Query[m.Records] = Query(jobs, "records")
        self._warm_up: Query[None] = Query(jobs, "warm up")
        self._map_size = 900, 700
        self._playing = self._dragging = self._closed = False
        self._still, self._rest = self._timer(_STILL_MS), self._timer(_REST_MS)
        self._view_watch, self._picture_watch = ChangeDetector(), ChangeDetector()
        self.viewport = Viewport(store.state.camera, *self._map_size)
        sources = self.place, self.habitat, self.area, self.in_area, self.occupancy, self.records, self._warm_up
        for source in (store, *self.sides, self.inputs, *sources):
            source.changed.connect(self.resolve)

    @property
    def state(self) -> ViewState:
        return self.store.state

    @property
    def week(self) -> int | None:
        """The week that answers are for; None while the layer is of the whole year, or the model of a season."""
        kind = KINDS.get(self.state.layer)
        return self.state.week if (kind is None or kind.weekly) and not self.season else None

    @property
    def season(self) -> str | None:
        return self.main.info.season if self.main.info else None

    @property
    def map_week(self) -> int:
        """Beside a seasonal model, a weekly one shows the middle of that season."""
        return self.main.info.weeks[0] if self.main.info and self.season else self.state.week

    @property
    def answer(self) -> Answer | None:
        """For the chosen place or area, if the model covers it."""
        return self._answer if self._answer and self._answer.covered else None

    @property
    def not_covered(self) -> str | None:
        if self._answer and not self._answer.covered and self.main.info:
            return f"The inputs of {self.main.info.card.name} do not reach here, so it has no values."
        return None

    @property
    def _answer(self) -> Answer | None:
        if self.in_area.result:
            return self.in_area.result.mean if self.state.area_measure == "mean" else self.in_area.result.highest
        return self.place.result.answer if self.place.result else None

    @property
    def answer_failure(self) -> m.Failure | None:
        return self.main.opening.failure or self.place.failure or self.area.failure or self.in_area.failure

    @property
    def active_sides(self) -> tuple[Side, ...]:
        return self.sides if self.state.comparison else self.sides[:1]

    @property
    def shows_difference(self) -> bool:
        """Weeks and classes cannot be subtracted, so those layers are always side by side."""
        comparison, kind = self.state.comparison, KINDS.get(self.state.layer)
        return bool(comparison and comparison.difference) and (kind is None or kind.scale not in ("week", "seasons"))

    @property
    def picture_ready(self) -> bool:
        return all(side.frames.ready or side.problem for side in self.active_sides)

    @property
    def idle(self) -> bool:
        return not (self.jobs.busy or self._still.isActive() or self._rest.isActive())

    def why_no_explanation(self, story: Query[Any]) -> str | None:
        """Why the Habitat or Inputs tab is empty, if that needs saying."""
        if failure := story.failure or self.main.opening.failure:
            return f"Failed: {failure.message}"
        if self.main.finding.result and self.main.chosen is None:
            return self.main.finding.result.why_not
        if self.not_covered:
            return f"{NOT_COVERED}. {self.not_covered}"
        return "Working…" if story.busy or self.place.busy else None

    def ready_weeks(self) -> frozenset[int]:
        ready = [
            side.frames.ready_weeks() for side in self.active_sides if side.subject and side.subject.layer.kind.weekly
        ]
        return frozenset.intersection(*ready) if ready else frozenset()

    def choose_species(self, species: Species) -> None:
        """Choosing one leaves a layer that would not show it."""
        kind = KINDS.get(self.state.layer)
        layer = self.state.layer if kind and kind.of_species else "range"
        self.store.update(species=species.scientific_name, layer=layer)

    def set_map_size(self, width: int, height: int) -> None:
        self._map_size = width, height
        self.resolve()

    def set_playing(self, playing: bool) -> None:
        self._playing = playing
        self.resolve()

    def set_dragging(self, dragging: bool) -> None:
        self._dragging = dragging
        self.resolve()

    def retry(self) -> None:
        self.jobs.forget_failures()
        self.resolve()

    def close(self) -> None:
        self._closed = True
        self.jobs.close()

    def resolve(self) -> None:
        if self._closed:
            return
        state, (first, second) = self.state, self.sides
        first.resolve(state.model, state.species, state)
        other = state.comparison
        second.resolve(other.model if other else None, other.species if other else "", state, self.week)
        self._resolve_answers()
        self._resolve_maps()
        self._warm_up.ask(m.WarmUp(first.ref) if first.ref and first.info else None)
        self.changed.emit()

    def _resolve_answers(self) -> None:
        state, info, species = self.state, self.main.info, self.main.species
        ref, place = self.main.ref if info else None, None if state.area else state.place
        self.place.ask(m.AskPlace(ref, *place) if ref and place else None)
        inspected = (ref, *place, species) if state.tab == "habitat" and ref and place and species is not None else None
        self.habitat.ask(m.AskHabitat(*inspected) if inspected and info and info.has_habitat_head else None)
        self.inputs.ask(m.AskInputs(*inspected) if inspected and self.season and self.answer else None)
        self.area.ask(m.OpenArea(state.area) if state.area else None)
        area = state.area if self.area.result else None
        self.in_area.ask(m.AskArea(ref, area) if ref and area else None)
        occupied = (ref, area, species) if ref and area and species is not None else None
        self.occupancy.ask(m.AskOccupancy(*occupied, state.threshold) if occupied else None)
        self.records.ask(m.FindRecords(state.records, self.main.chosen) if state.records and info else None)

    def _resolve_maps(self) -> None:
        state = self.state
        if self._view_watch.changed(state.camera, self._map_size):
            self.viewport = Viewport(state.camera, *self._map_size)
            self._still.start()
        if self._picture_watch.changed(self.viewport, state.week, [side.subject for side in self.sides]):
            self._rest.start()
        moving = self._still.isActive() or self._dragging
        resting = not (moving or self._playing or self._rest.isActive())
        for side in self.sides:
            # A layer of the whole year costs 48 weeks, too much to compute four times over.
            one_week = bool(side.subject and side.info and (side.subject.layer.kind.weekly or side.info.season))
            side.frames.show(side.subject, self.viewport, self.map_week, moving=moving, resting=resting and one_week)

    def _timer(self, milliseconds: int) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(self.resolve)
        return timer
