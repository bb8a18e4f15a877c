"""The frames of one map: which to ask for, and the best that has come for each week."""

from functools import lru_cache

from PySide6.QtCore import QObject, QTimer, Signal

from rangescope.geo.lattice import Lattice
from rangescope.geo.viewport import Viewport
from rangescope.layers.frames import Frame
from rangescope.weeks import ALL_WEEKS
from rangescope_app.window.jobs import Jobs, Query
from rangescope_app.window.state import ChangeDetector
from rangescope_app.worker.messages import Failure, FillIn, FinerFrame, LookAhead, OtherWeeks, Subject, VisibleFrame

# A cell's side in pixels
CELL = 4
RESTING_CELL = 2
_PREVIEW_CELL = 8
_YEAR_PREVIEW_CELL = 16
_GATHERING_MS = 30  # the year's frames come in bursts, and each announcement has the whole window look at itself again

_lattice = lru_cache(16)(Viewport.lattice)


class MapFrames(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs, name: str) -> None:
        super().__init__(jobs)
        self._subject: Subject | None = None
        self._lattice: Lattice | None = None
        self._week: int | None = None  # None for a layer that has no weeks
        self._by_week: dict[int | None, Frame] = {}
        self._ready: set[int | None] = set()  # the weeks whose frames are on the present lattice
        self._last_shown: Frame | None = None
        self._other_weeks_wanted = ChangeDetector()
        self._visible: Query[Frame] = Query(jobs, f"{name} visible")
        self._finer: Query[Frame] = Query(jobs, f"{name} finer")
        self._other_weeks: Query[Frame] = Query(jobs, f"{name} other weeks")
        self._fill_in: Query[Frame] = Query(jobs, f"{name} fill in")
        self._look_ahead: Query[None] = Query(jobs, f"{name} look ahead")
        self._queries = self._visible, self._finer, self._other_weeks, self._fill_in, self._look_ahead
        self._visible.answered.connect(self._on_frame)
        for source in (self._other_weeks, self._fill_in):
            source.answered.connect(self._on_frame_of_the_year)
        self._until_announced = QTimer(self, singleShot=True, interval=_GATHERING_MS)
        self._until_announced.timeout.connect(self.changed)
        for query in (self._visible, self._finer, self._look_ahead):
            query.changed.connect(self.changed)
        self._other_weeks.changed.connect(self._on_other_weeks)

    @property
    def current(self) -> Frame | None:
        """The week's frame or, for the moment until it comes, the last one of the same subject."""
        if self.failure:
            self._last_shown = None
        else:
            self._last_shown = self._finer.result or self._by_week.get(self._week, self._last_shown)
        return self._last_shown

    @property
    def failure(self) -> Failure | None:
        return self._visible.failure

    @property
    def ready(self) -> bool:
        return self._week in self._ready

    def ready_weeks(self) -> frozenset[int]:
        return frozenset(week for week in self._ready if week)

    def drafted_weeks(self) -> frozenset[int]:
        """The ready weeks whose exact frames have yet to come."""
        return frozenset(week for week in self.ready_weeks() if self._by_week[week].draft)

    def show(
        self,
        subject: Subject | None,
        viewport: Viewport,
        week: int,
        *,
        moving: bool,
        resting: bool,
        fills_in: bool = True,
    ) -> None:
        """The other weeks wait until the map stops `moving`, and finer cells until the week is `resting` too."""
        if subject != self._subject:
            self._subject = subject
            self._by_week = {}
            self._ready = set()
            self._last_shown = None
        lattice = _lattice(viewport, CELL)
        if lattice != self._lattice:
            self._lattice = lattice
            self._ready = {week for week, frame in self._by_week.items() if frame.lattice == lattice}
        if subject is None:
            self._ask_nothing()
            return
        weekly = subject.layer.kind.weekly
        self._week = week if weekly else None
        if not weekly:
            week = ALL_WEEKS[0]  # any will do, and the same one keeps the request the same
        preview = _lattice(viewport, _PREVIEW_CELL if weekly else _YEAR_PREVIEW_CELL)
        self._ask_visible(VisibleFrame(subject, lattice, week, preview))
        self._ask_look_ahead(LookAhead(subject.model, lattice), wanted=self.ready and not moving)
        self._ask_other_weeks(subject, lattice, week, wanted=weekly and not moving)
        # A year that comes as quickly as one species' does is not held up by finer cells.
        awaits_the_year = self._other_weeks.busy and subject.layer.kind.reads_only_values
        finer = FinerFrame(subject, _lattice(viewport, RESTING_CELL), week)
        awaits_the_week = not self.ready or self._visible.busy
        self._finer.ask(finer if resting and not (awaits_the_week or awaits_the_year) else None)
        is_playable = self.ready and not moving and not self._other_weeks.busy
        has_gaps = subject.layer.kind.zero_beyond_limits
        self._ask_fill_in(subject, lattice, week, wanted=fills_in and is_playable and has_gaps)

    def _ask_visible(self, request: VisibleFrame) -> None:
        """A request goes on past its own draft. The drafts of other weeks are replaced by the filling in."""
        is_draft = self.ready and self._by_week[self._week].draft
        goes_on = is_draft and (self._week is None or request == self._visible.request)
        self._visible.ask(request if goes_on or not self.ready else None)

    def _ask_look_ahead(self, request: LookAhead, *, wanted: bool) -> None:
        """Once for each view, after its first picture."""
        self._look_ahead.ask(request if wanted or request == self._look_ahead.request else None)

    def _ask_other_weeks(self, subject: Subject, lattice: Lattice, week: int, *, wanted: bool) -> None:
        """Once for each subject and view, and not again as the week moves on."""
        changed = self._other_weeks_wanted.changed(subject, lattice, wanted)
        if not wanted:
            self._other_weeks.ask(None)
        elif changed or not self._other_weeks.request:
            in_playing_order = ALL_WEEKS[week:] + ALL_WEEKS[:week]
            missing = tuple(one for one in in_playing_order if one not in self._ready)
            self._other_weeks.ask(OtherWeeks(subject, lattice, missing))

    def _ask_fill_in(self, subject: Subject, lattice: Lattice, week: int, *, wanted: bool) -> None:
        """Once for each subject and view."""
        asked = self._fill_in.request
        if not wanted:
            self._fill_in.ask(None)
        elif not isinstance(asked, FillIn) or (asked.subject, asked.lattice) != (subject, lattice):
            weeks = ALL_WEEKS[week - 1 :] + ALL_WEEKS[: week - 1]
            drafted = tuple(sorted(self.drafted_weeks(), key=weeks.index))
            self._fill_in.ask(FillIn(subject, lattice, weeks, drafted))

    def _ask_nothing(self) -> None:
        for query in self._queries:
            query.ask(None)
        self._other_weeks_wanted.forget()

    def _on_other_weeks(self) -> None:
        if not self._other_weeks.busy:
            self.changed.emit()

    def _on_frame_of_the_year(self, frame: Frame) -> None:
        self._on_frame(frame)
        if frame.week == self._week:
            self.changed.emit()
        elif not self._until_announced.isActive():
            self._until_announced.start()

    def _on_frame(self, frame: Frame) -> None:
        if frame.week in self._ready:
            replaces_a_draft = self._by_week[frame.week].draft and frame.lattice == self._lattice
            if not replaces_a_draft:
                return
        self._by_week[frame.week] = frame
        if frame.lattice == self._lattice:
            self._ready.add(frame.week)
