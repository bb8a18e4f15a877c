"""The week slider, which also shows the months and which weeks are ready."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSlider
from superqt.utils import signals_blocked

from rangescope.weeks import ALL_WEEKS, MONTHS, WEEKS, week_label
from rangescope_app.window.painting import CENTRE, draw_text, pen
from rangescope_app.window.playback import Playback
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES, colour, font
from rangescope_app.window.widgets import tip

_INSET = 6
_TRACK_Y = 13


class WeekSlider(QSlider):
    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._session = session
        self._playback = playback
        self._shown = ChangeDetector()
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
            week = int((event.position().x() - _INSET) / self._week_width) + 1
            self._choose(min(max(week, 1), WEEKS))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = THEMES[self._session.state.theme]
        week = self._session.week
        periods = self._session.periods
        if periods.weekly:
            filled = self._session.ready_weeks()
            shown_weeks = [week] if week else []
        else:
            filled = frozenset(periods.covered_weeks)
            shown_weeks = list(filled)
        shown_months = {(shown - 1) // 4 for shown in shown_weeks}
        filled_tint = colour(theme.accent, 0.55)
        empty_tint = colour(theme.rule)
        step = self._week_width
        with QPainter(self) as painter:
            for mark in ALL_WEEKS:
                left = round(_INSET + (mark - 1) * step)
                gap = 1 if mark % 4 else 4  # wider at a month's end
                width = round(_INSET + mark * step) - left - gap
                painter.fillRect(left, _TRACK_Y - 3, width, 6, filled_tint if mark in filled else empty_tint)
            for month, name in enumerate(MONTHS):
                now = month in shown_months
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
        session = self._session
        state = session.state
        if self._shown.changed(state.week, state.theme, session.week, session.ready_weeks(), session.periods):
            with signals_blocked(self):
                self.setValue(state.week)
            self.setAccessibleDescription(week_label(state.week))
            self.update()
