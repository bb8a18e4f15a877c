"""Playing the weeks."""

import time

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from rangescope.layers.catalogue import RANGE
from rangescope.weeks import WEEKS
from rangescope_app.window.session import Session


class Playback(QObject):
    changed = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._due = 0.0  # when the next week is, by the monotonic clock
        self.playing = False
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def set_playing(self, playing: bool) -> None:
        if playing == self.playing:
            return
        state = self._session.state
        if playing:
            self.go_to(1 if state.week == WEEKS and not state.loop else state.week)
        self.playing = playing
        self._due = time.monotonic()
        self._session.set_playing(playing)
        self._schedule()
        self.changed.emit(playing)

    def step(self, weeks: int) -> None:
        self.set_playing(False)
        self.go_to((self._session.state.week - 1 + weeks) % WEEKS + 1)

    def go_to(self, week: int) -> None:
        """Choosing a week leaves a layer that has none."""
        session = self._session
        session.store.update(week=week, layer=session.state.layer if session.week else RANGE)

    def _schedule(self) -> None:
        # Counted from when the last frame was due, so that drawing time does not slow the pace.
        self._due = max(self._due + 1 / self._session.state.speed, time.monotonic())
        self._timer.start(max(0, round(1000 * (self._due - time.monotonic()))))

    def _tick(self) -> None:
        state = self._session.state
        if not self.playing:
            return
        if self._session.week is None or (state.week == WEEKS and not state.loop):
            self.set_playing(False)
            return
        if self._session.picture_ready:  # a slow model plays slowly, rather than skip weeks
            self._session.store.update(week=state.week % WEEKS + 1)
        self._schedule()
