"""The frames of one map: which to ask for, and the best that has come for each week."""

from functools import lru_cache

from PySide6.QtCore import QObject, Signal

from rangescope.geo.lattice import Lattice
from rangescope.geo.viewport import Viewport
from rangescope.layers.frames import Frame
from rangescope.weeks import ALL_WEEKS
from rangescope_app.window.jobs import Jobs, Query
from rangescope_app.window.state import ChangeDetector
from rangescope_app.worker.messages import Failure, FinerFrame, OtherWeeks, Subject, VisibleFrame

# A cell's side in pixels
CELL, RESTING_CELL = 4, 2
_PREVIEW_CELL, _YEAR_PREVIEW_CELL = 8, 16

_lattice = lru_cache(16)(Viewport.lattice)


class MapFrames(QObject):
    changed = Signal()

    def __init__(self, jobs: Jobs, name: str) -> None:
        super().__init__(jobs)
        self.subject: Subject | None = None
        self._frames: dict[int | None, Frame] = {}
        self._shown: Frame | None = None
        self._lattice: Lattice | None = None
        self._week: int | None = None
        self._year_asked = ChangeDetector()
        self._queries: list[Query[Frame]] = [Query(jobs, f"{name} {part}") for part in ("visible", "finer", "year")]
        self._visible, self._finer, self._year = self._queries
        for query in (self._visible, self._year):
            query.answered.connect(self._on_frame)
        for query in self._queries:
            query.changed.connect(self.changed)

    @property
    def frame(self) -> Frame | None:
        """The week's frame or, for the moment until it comes, the last one of the same subject."""
        self._shown = None if self.failure else self._finer.result or self._frames.get(self._week, self._shown)
        return self._shown

    @property
    def failure(self) -> Failure | None:
        return self._visible.failure

    @property
    def ready(self) -> bool:
        return self._is_ready(self._week)

    def ready_weeks(self) -> frozenset[int]:
        return frozenset(week for week in self._frames if week and self._is_ready(week))

    def show(self, subject: Subject | None, viewport: Viewport, week: int, *, moving: bool, resting: bool) -> None:
        """The other weeks wait until the map stops `moving`, and finer cells until the week is `resting` too."""
        visible, finer, year = self._queries
        if subject != self.subject:
            self.subject, self._frames, self._shown = subject, {}, None
        lattice = self._lattice = _lattice(viewport, CELL)
        weekly = subject is not None and subject.layer.kind.weekly
        self._week, week = (week, week) if weekly else (None, 1)
        if subject is None:
            for query in self._queries:
                query.ask(None)
            self._year_asked.changed()
            return
        preview = _lattice(viewport, _PREVIEW_CELL if weekly else _YEAR_PREVIEW_CELL)
        visible.ask(None if self.ready else VisibleFrame(subject, lattice, week, preview))
        finer.ask(FinerFrame(subject, _lattice(viewport, RESTING_CELL), week) if resting and self.ready else None)
        go_on = weekly and not moving
        if self._year_asked.changed(subject, lattice, go_on) or (go_on and not year.request):
            ahead = ALL_WEEKS[week:] + ALL_WEEKS[:week]
            missing = tuple(one for one in ahead if not self._is_ready(one))
            year.ask(OtherWeeks(subject, lattice, missing) if go_on else None)

    def _is_ready(self, week: int | None) -> bool:
        return week in self._frames and self._frames[week].lattice == self._lattice

    def _on_frame(self, frame: Frame) -> None:
        if not self._is_ready(frame.week):
            self._frames[frame.week] = frame
