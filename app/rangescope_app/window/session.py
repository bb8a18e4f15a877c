"""Turns the state into requests. It runs after every change and every answer, and asks only for what differs."""

from typing import Any

import msgspec
from PySide6.QtCore import QObject, QTimer, Signal

from rangescope.choosing import SpeciesChoice
from rangescope.geo.viewport import Viewport
from rangescope.layers.answers import Answer, HabitatExplanation, InputExplanation
from rangescope.layers.catalogue import NOT_COVERED, RANGE
from rangescope.models.card import BIRDNET_THRESHOLD
from rangescope.models.periods import Periods
from rangescope.species import Species
from rangescope_app.window.answer_query import AnswerQuery
from rangescope_app.window.jobs import Jobs, Query
from rangescope_app.window.list_queries import ListQueries
from rangescope_app.window.overlay_queries import OverlayQueries
from rangescope_app.window.side import Side
from rangescope_app.window.state import ChangeDetector, Store, ViewState
from rangescope_app.worker import messages as m

_STILL_MS = 80  # without a pan or zoom, before the other weeks start
_REST_MS = 200  # without any change of picture, before finer cells


class Session(QObject):
    changed = Signal()

    def __init__(self, store: Store, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.store = store
        self.jobs = jobs
        self.main = Side(jobs, "first")
        self.second = Side(jobs, "second")
        self.sides = self.main, self.second
        self.here = AnswerQuery(jobs, "chosen")
        self.place = self.here.point
        self.area = self.here.area
        self.in_area = self.here.in_area
        self.lists = ListQueries(jobs, self.main)
        self.habitat: Query[HabitatExplanation] = self._query("habitat")
        self.inputs: Query[InputExplanation] = self._query("inputs")
        self.occupancy: Query[m.Occupancy] = self._query("occupancy")
        self.overlays = OverlayQueries(jobs)
        self._warm_up: Query[None] = self._query("warm up")
        self._map_size = 900, 700
        self.viewport = Viewport(store.state.camera, *self._map_size)
        self._playing = False
        self._dragging = False
        self._fitting = False
        self._closed = False
        self._until_still = self._timer(_STILL_MS)
        self._until_rest = self._timer(_REST_MS)
        self._view = ChangeDetector()
        self._picture = ChangeDetector()
        for source in (store, self.main, self.second, self.here, self.overlays, self.lists):
            source.changed.connect(self.resolve)

    @property
    def state(self) -> ViewState:
        return self.store.state

    @property
    def periods(self) -> Periods:
        """Those of the main model. Until it is open, the weeks."""
        return self.main.info.periods if self.main.info else Periods()

    @property
    def threshold(self) -> float:
        """The one in force for the main model."""
        threshold = self.main.threshold
        return BIRDNET_THRESHOLD if threshold is None else threshold

    @property
    def week(self) -> int | None:
        """The week that answers are for; None while the layer is of the whole year, or the model has no weeks."""
        kind = self.main.kind_of(self.state.layer)
        whole_year = kind is not None and not kind.weekly and not kind.constant
        return self.state.week if self.periods.weekly and not whole_year else None

    @property
    def map_week(self) -> int:
        """Beside a model of one period, a weekly one shows the middle of that period."""
        return self.state.week if self.periods.weekly else self.periods.weeks[0]

    @property
    def answer(self) -> Answer | None:
        """For the chosen place or area, if the model covers it."""
        answer = self.here.answer
        return answer if answer and answer.covered else None

    @property
    def not_covered(self) -> str | None:
        """A sentence that says so, if the model does not cover the chosen place or area."""
        info = self.main.info
        if info is None or self.here.answer is None or self.here.answer.covered:
            return None
        if info.validation:
            return f"{info.card.name} learned from no place like this one, so it has no values here."
        return f"The inputs of {info.card.name} do not reach here, so it has no values."

    @property
    def answer_failure(self) -> m.Failure | None:
        return self.main.opening.failure or self.here.failure

    @property
    def active_sides(self) -> tuple[Side, ...]:
        return self.sides if self.state.comparison else (self.main,)

    @property
    def shows_difference(self) -> bool:
        """Weeks and classes cannot be subtracted, so those layers are always side by side."""
        if not (self.state.comparison and self.state.comparison.difference):
            return False
        kind = self.main.kind_of(self.state.layer)
        return kind is None or kind.quantity.has_mean

    @property
    def picture_ready(self) -> bool:
        return all(side.frames.ready or side.problem for side in self.active_sides)

    @property
    def idle(self) -> bool:
        return not (self.jobs.busy or self._until_still.isActive() or self._until_rest.isActive())

    def why_no_explanation(self, explanation: Query[Any]) -> str | None:
        """Why the Habitat or Inputs tab is empty, if that needs saying."""
        if failure := explanation.failure or self.main.opening.failure:
            return f"Failed: {failure.message}"
        if self.main.missing_species:
            return self.main.missing_species
        if self.not_covered:
            return f"{NOT_COVERED}. {self.not_covered}"
        return "Working…" if explanation.busy or self.place.busy else None

    def ready_weeks(self) -> frozenset[int]:
        """Those that every weekly map has a frame for."""
        weekly = [side for side in self.active_sides if side.subject and side.subject.layer.kind.weekly]
        if not weekly:
            return frozenset()
        return frozenset.intersection(*(side.frames.ready_weeks() for side in weekly))

    def choose_species(self, species: Species, **changes: Any) -> None:
        """Choosing one leaves a layer that would not show it. Other `changes` to the view are made in the same step."""
        kind = self.main.kind_of(self.state.layer)
        layer = self.state.layer if kind and kind.of_species else RANGE
        if self._compares_two_models:
            assert self.state.comparison is not None
            changes["comparison"] = msgspec.structs.replace(self.state.comparison, species=species.scientific_name)
        self.store.update(species=species.scientific_name, layer=layer, **changes)

    def choose_all(self) -> None:
        self.store.update(birds=SpeciesChoice(), unlike=None)

    def flip_target(self, species: Species) -> None:
        """Add it to the targets, or take it off."""
        name = species.scientific_name
        others = tuple(target for target in self.state.targets if target != name)
        self.store.update(targets=others if name in self.state.targets else (*others, name))

    def choose_row(self, index: int) -> None:
        """`choose_species` by its index in the main model."""
        if self.main.info:
            self.choose_species(self.main.info.species[index])

    def flip_row(self, index: int) -> None:
        """`flip_target` by its index in the main model."""
        if self.main.info:
            self.flip_target(self.main.info.species[index])

    def set_map_size(self, width: int, height: int) -> None:
        self._map_size = width, height
        self.resolve()

    def set_playing(self, playing: bool) -> None:
        self._playing = playing
        self.resolve()

    def set_dragging(self, dragging: bool) -> None:
        self._dragging = dragging
        self.resolve()

    def set_fitting(self, fitting: bool) -> None:
        """A fit needs the processor more than the work that nobody waits for."""
        self._fitting = fitting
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
        state = self.state
        self.main.resolve(state)
        if other := state.comparison:
            self.second.resolve(state.but(model=other.model, species=other.species), self.week)
        else:
            self.second.resolve(None)
        model = self.main.ref if self.main.info else None
        self.here.ask(model, state.asked, state)
        self._resolve_maps()  # before the less urgent requests, since an idle worker begins on the first that comes
        self.lists.resolve(state)
        self._resolve_explanations(model)
        self._resolve_occupancy(model)
        self.overlays.resolve(state.overlays, self.viewport, self.main)
        self._warm_up.ask(m.WarmUp(model) if model else None)
        self.changed.emit()

    @property
    def _compares_two_models(self) -> bool:
        """Whether the two maps are of one species, which each model may know by another name."""
        other = self.state.comparison
        if other is None or other.model == self.state.model:
            return False
        names = {side.chosen.reference_name if side.chosen else None for side in self.sides}
        return other.species == self.state.species or (len(names) == 1 and None not in names)

    def _resolve_explanations(self, model: m.ModelRef | None) -> None:
        place = None if self.state.area else self.state.place
        info = self.main.info
        species = self.main.species
        habitat = None
        inputs = None
        if model and place and info and species is not None and self.state.tab == "habitat" and self.answer:
            if info.explains_inputs:
                inputs = m.AskInputs(model, *place, species)
            if info.explains_habitat:
                habitat = m.AskHabitat(model, *place, species)
        self.habitat.ask(habitat)
        self.inputs.ask(inputs)

    def _resolve_occupancy(self, model: m.ModelRef | None) -> None:
        area = self.state.area if self.area.result else None
        if model and area and self.main.species is not None:
            self.occupancy.ask(m.AskOccupancy(model, area, self.state.mask, self.main.species, self.threshold))
        else:
            self.occupancy.ask(None)

    def _resolve_maps(self) -> None:
        state = self.state
        if self._view.changed(state.camera, self._map_size):
            self.viewport = Viewport(state.camera, *self._map_size)
            self._until_still.start()
        if self._picture.changed(self.viewport, state.week, [side.subject for side in self.sides]):
            self._until_rest.start()
        moving = self._until_still.isActive() or self._dragging
        resting = not (moving or self._playing or self._until_rest.isActive())
        for side in self.sides:
            finer = resting and _needs_one_week(side)
            side.frames.show(
                side.subject, self.viewport, self.map_week, moving=moving, resting=finer, fills_in=not self._fitting
            )

    def _query(self, channel: str) -> Query[Any]:
        query: Query[Any] = Query(self.jobs, channel)
        query.changed.connect(self.resolve)
        return query

    def _timer(self, milliseconds: int) -> QTimer:
        timer = QTimer(self, singleShot=True, interval=milliseconds)
        timer.timeout.connect(self.resolve)
        return timer


def _needs_one_week(side: Side) -> bool:
    """A layer of the whole year costs 48 weeks, which is too much to compute again in finer cells."""
    if not side.subject or not side.info:
        return False
    kind = side.subject.layer.kind
    return kind.weekly or kind.constant or not side.info.periods.weekly
