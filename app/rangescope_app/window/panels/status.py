"""The status bar: the exact value under the pointer, the device, and how much of the year is ready."""

from PySide6.QtWidgets import QStatusBar

from rangescope.arrays import Floats
from rangescope.geo.sphere import format_coordinates
from rangescope.weeks import WEEKS
from rangescope_app.window.jobs import Query
from rangescope_app.window.session import Session
from rangescope_app.window.widgets import label
from rangescope_app.worker.messages import Probe


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pointer: tuple[float, float] | None = None
        self._probe: Query[list[Floats]] = Query(session.jobs, "probe")
        self._probe.changed.connect(self._refresh)
        self.readout = label(size=13)
        self.progress = label(" ", size=13, muted=True)
        self.readout.setContentsMargins(10, 0, 0, 0)
        self.progress.setContentsMargins(0, 0, 10, 0)
        self.addWidget(self.readout, 1)
        self.addPermanentWidget(self.progress)
        self.setSizeGripEnabled(False)
        session.changed.connect(self._refresh)

    def point_at(self, place: tuple[float, float] | None) -> None:
        self._pointer = place
        self._refresh()

    def _refresh(self) -> None:
        self._refresh_readout()
        opened = self._session.main.opening.result
        self.progress.setText(f"{opened.device}  ·  {self._progress_text()}" if opened else "")

    def _progress_text(self) -> str:
        session = self._session
        if not any(side.subject for side in session.active_sides):
            return "Nothing mapped"
        if session.main.subject and session.main.subject.layer.kind.weekly:
            return f"{len(session.ready_weeks())}/{WEEKS} weeks"
        return "Ready" if session.picture_ready else "Computing…"

    def _refresh_readout(self) -> None:
        subjects = tuple(side.subject for side in self._session.active_sides if side.subject)
        wanted = Probe(subjects, *self._pointer) if self._pointer and subjects else None
        asked = self._probe.request
        relevant = asked if wanted and isinstance(asked, Probe) and asked.subjects == subjects else None
        if relevant and self._probe.result:
            self._show(relevant, self._probe.result)
        elif not relevant or self._probe.failure:
            self.readout.setText(format_coordinates(*self._pointer) if self._pointer else "")
        # One at a time: were each move to cancel the last, a moving pointer would never get a value.
        if not (relevant and self._probe.busy):
            self._probe.ask(wanted)

    def _show(self, probe: Probe, years: list[Floats]) -> None:
        sides = [side for side in self._session.active_sides if side.subject]
        values = []
        for side, subject, year in zip(sides, probe.subjects, years, strict=True):
            value = year[self._session.map_week - 1] if len(year) > 1 else year[0]
            if side.info:
                values.append(subject.layer.format(side.info, float(value)))
        self.readout.setText(f"{format_coordinates(probe.lat, probe.lon)}     {'  |  '.join(values)}")
