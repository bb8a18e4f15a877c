"""The Habitat tab's section on local habitat: what each factor does to a species' odds at one place."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from rangescope.habitat.explanation import LocalExplanation
from rangescope_app.window.painting import RIGHT, draw_signed_bar, draw_text
from rangescope_app.window.panels.chart import ElevationChart
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES, Theme, font
from rangescope_app.window.widgets import as_heading, label, tip

_SHORTEST_FULL_BAR = math.log(4)  # so that small effects look small


class LocalFactors(QWidget):
    total_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._plotted = ChangeDetector()
        self.rows: list[FactorRow] = []
        self.total = FactorRow()
        self.total.setCursor(Qt.CursorShape.PointingHandCursor)
        self.total.setToolTip(
            tip("The factors multiply the species' odds, which for a small value is the value. Click to map this.")
        )
        self.total.clicked.connect(self.total_clicked)
        self.chart = ElevationChart("The species' response to elevation", 124)
        self.chart.setToolTip(tip("The elevation factor at each height. The shaded band is its usual heights now."))
        self._factors = QVBoxLayout()
        self._factors.setSpacing(5)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 0)
        layout.setSpacing(5)
        layout.addLayout(self._factors)
        layout.addWidget(self.total)
        layout.addWidget(self.chart)

    def explain(self, local: LocalExplanation, week: int, outcome: str, theme: Theme) -> None:
        """`outcome` says in words what the factors together do to the value."""
        while len(self.rows) < len(local.factors):
            self.rows.append(FactorRow())
            self._factors.addWidget(self.rows[-1])
        for number, row in enumerate(self.rows):
            row.setVisible(number < len(local.factors))
        # One scale for the whole year, so that bars move only when their factors do.
        parts = [local.log_odds, *(factor.log_odds for factor in local.factors)]
        full_bar = max(float(np.abs(parts).max()), _SHORTEST_FULL_BAR)
        for row, factor in zip(self.rows, local.factors, strict=False):
            words = factor.weekly_text[week - 1] if factor.weekly_text else factor.text
            row.show_factor(factor.title, words, float(factor.log_odds[week - 1]), full_bar, theme)
        self.total.show_factor("Together", outcome, float(local.log_odds[week - 1]), full_bar, theme)

        response = local.response
        self.chart.setVisible(response is not None)
        if response and self._plotted.changed(theme, response.log_odds[week - 1].tobytes(), by_identity=(response,)):
            factors = np.exp(response.log_odds[week - 1])
            low, high = response.weekly_usual[week - 1].tolist()
            self.chart.plot(response.metres, factors, (low, high), response.here, theme)


class FactorRow(QWidget):
    """A line with a title, a bar and a multiplier, and a sentence under it."""

    clicked = Signal()
    _LINE_HEIGHT = 19

    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.log_odds = 0.0
        self._full_bar = 1.0
        self._theme = THEMES["light"]
        self.words = label(size=13, muted=True, wrap=True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, self._LINE_HEIGHT, 0, 0)
        layout.addWidget(self.words)

    @property
    def multiplier(self) -> str:
        """To two significant digits, and never with an exponent."""
        return "×" + np.format_float_positional(math.exp(self.log_odds), 2, fractional=False, trim="-")

    def show_factor(self, title: str, words: str, log_odds: float, full_bar: float, theme: Theme) -> None:
        self.title = title
        self.log_odds = log_odds
        self._full_bar = full_bar
        self._theme = theme
        self.words.setText(as_heading(words))
        self.setAccessibleName(f"{title} {self.multiplier}")
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        line = QRectF(0, 0, self.width(), self._LINE_HEIGHT)
        track = QRectF(0.42 * line.width(), 6, 0.42 * line.width(), 7)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_text(painter, line, self.title, font(13, bold=True), self._theme.text)
            draw_signed_bar(painter, track, self.log_odds / self._full_bar, self._theme)
            draw_text(painter, line, self.multiplier, font(13, bold=True), self._theme.text, RIGHT)
