"""The week slider, which also shows the months and which weeks are ready."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider

from rangescope.weeks import ALL_WEEKS, MONTHS, SEASONS, WEEKS, week_label
from rangescope_app.window.painting import CENTRE, draw_text, pen
from rangescope_app.window.playback import Playback
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES, colour, font
from rangescope_app.window.widgets import tip

_INSET, _TRACK_Y = 6, 13


class WeekSlider(QSlider):
    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._session, self._playback, self._watch = session, playback, ChangeDetector()
        self.setRange(1, WEEKS)
        self.setPageStep(4)
        self.setMinimumSize(300, 42)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Week")
        self.setToolTip(
            tip("Each month has four weeks; the fourth starts on the 22nd. Filled marks are ready to play.")
        )
        self.valueChanged.connect(self._choose)
        session.changed.connect(self._on_change)

    def centre_of(self, week: int) -> QPointF:
        return QPointF(_INSET + (week - 0.5) * self._week_width, _TRACK_Y)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._choose(min(max(int((event.position().x() - _INSET) / self._week_width) + 1, 1), WEEKS))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, week, ready = THEMES[self._session.state.theme], self._session.week, self._session.ready_weeks()
        if season := self._session.season:
            ready = frozenset(SEASONS[season])
        tints, step = (colour(theme.rule), colour(theme.accent, 0.55)), self._week_width
        with QPainter(self) as painter:
            for one in ALL_WEEKS:
                left, right = (round(_INSET + edge * step) for edge in (one - 1, one))
                painter.fillRect(left, _TRACK_Y - 3, right - left - (1 if one % 4 else 4), 6, tints[one in ready])
            for month, name in enumerate(MONTHS):
                now = (week - 1) // 4 == month if week else bool(season) and 4 * month + 1 in ready
                box = QRectF(_INSET + 4 * month * step, 24, 4 * step - 4, 16)
                draw_text(painter, box, name, font(13, bold=now), theme.text if now else theme.muted, CENTRE)
            if week:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(pen(theme.text if self.hasFocus() else theme.surface, 2))
                painter.setBrush(colour(theme.accent))
                painter.drawEllipse(self.centre_of(week) - QPointF(0.5, 0), 8.5, 8.5)

    @property
    def _week_width(self) -> float:
        return (self.width() - 2 * _INSET) / WEEKS

    def _choose(self, week: int) -> None:
        self._playback.set_playing(False)
        self._playback.go_to(week)

    def _on_change(self) -> None:
        state = self._session.state
        if self._watch.changed(
            state.week, self._session.week, self._session.ready_weeks(), state.theme, self._session.season
        ):
            self.blockSignals(True)
            self.setValue(state.week)
            self.blockSignals(False)
            self.setAccessibleDescription(week_label(state.week))
            self.update()
