"""Small charts: curves through the 48 weeks, and a species' response to elevation."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from rangescope.arrays import Floats
from rangescope.weeks import ALL_WEEKS, MONTHS, WEEKS
from rangescope_app.window.painting import CENTRE, draw_text, pen, text_width
from rangescope_app.window.theme import THEMES, Theme, colour, font

Ticks = list[tuple[float, str]]


class Curve(NamedTuple):
    values: Floats
    colour: str
    filled: bool = False
    dashed: bool = False
    top: float | None = None  # of the right axis, if the curve is on that scale


def round_up(value: float) -> float:
    """The top of an axis that holds a positive value, and whose half is a round number too."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= value * (1 - 1e-9))


class _Chart(QWidget):
    """The plot is kept as a picture, so that moving a marker over it is cheap."""

    _MARGINS = 0, 8, 0, 0

    def __init__(self, name: str, height: int) -> None:
        super().__init__()
        self.setFixedHeight(height)
        self.setAccessibleName(name)
        self.curves: Sequence[Curve] = ()
        self._theme = THEMES["light"]
        self._picture = QPixmap()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._picture = QPixmap()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.curves:
            return
        if self._picture.isNull():
            self._plot.resize(self.size())
            self._plot.plotItem.layout.activate()  # an axis may have come or gone
            self._picture = self._plot.grab()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            self._draw_marker(painter, self._plot_area)

    @cached_property
    def _plot(self) -> pyqtgraph.PlotWidget:
        """Made for its first curve, since the window opens without any."""
        plot = pyqtgraph.PlotWidget(self, enableMenu=False)
        plot.hide()
        plot.hideButtons()
        plot.setAntialiasing(True)
        plot.plotItem.setContentsMargins(*self._MARGINS)
        for side in ("left", "bottom"):
            plot.getAxis(side).setStyle(tickFont=font(11), tickLength=0, hideOverlappingLabels=False)
        plot.getAxis("left").setWidth(40)
        return plot

    def clear(self) -> None:
        self.curves = ()
        self.update()

    @property
    def _plot_area(self) -> QRectF:
        area: QRectF = self._plot.getViewBox().sceneBoundingRect()
        return area

    def _draw_marker(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def _start_plot(
        self, curves: Sequence[Curve], theme: Theme, top: float, bottom_ticks: Ticks, left_ticks: Ticks
    ) -> None:
        self.curves = curves
        self._theme = theme
        self._picture = QPixmap()
        self._plot.clear()
        self._plot.setBackground(theme.surface)
        self._plot.setYRange(0, top * 1.02, padding=0)
        self._label_axis("bottom", bottom_ticks)
        self._label_axis("left", left_ticks)
        self.update()

    def _label_axis(self, side: str, ticks: Ticks) -> None:
        axis = self._plot.getAxis(side)
        axis.setTicks([ticks])
        axis.setPen(self._theme.rule)
        axis.setTextPen(self._theme.muted)

    def _add_curve(self, x: Floats, curve: Curve) -> None:
        style = Qt.PenStyle.DashLine if curve.dashed else Qt.PenStyle.SolidLine
        line = pyqtgraph.mkPen(curve.colour, width=1.8 * self.devicePixelRatioF(), style=style)
        fill = {"fillLevel": 0, "brush": colour(curve.colour, 0.16)} if curve.filled else {}
        self._plot.addItem(pyqtgraph.PlotCurveItem(x, curve.values, pen=line, antialias=True, **fill))


class YearChart(_Chart):
    """A click chooses the week."""

    week_chosen = Signal(int)

    def __init__(self, name: str, height: int) -> None:
        super().__init__(name, height)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._week: int | None = None

    def plot(self, curves: Sequence[Curve], theme: Theme, top: float = 1.0, threshold: float | None = None) -> None:
        months = [(4 * month + 2.5, name) for month, name in enumerate(MONTHS)]
        self._start_plot(curves, theme, top, months, [(value, short_number(value)) for value in (0, top / 2, top)])
        self._plot.setXRange(0.5, WEEKS + 0.5, padding=0)
        self._plot.hideAxis("right")
        if threshold is not None:
            self._plot.addLine(y=threshold, pen=pyqtgraph.mkPen(theme.muted, style=Qt.PenStyle.DotLine))
        # The year is a circle, so each end runs on into the other.
        weeks = np.array([0, *ALL_WEEKS, WEEKS + 1])
        for curve in curves:
            heights = curve.values if curve.top is None else curve.values / curve.top * top
            self._add_curve(weeks, curve._replace(values=np.pad(heights, 1, mode="wrap")))

    def label_right_axis(self, ticks: Ticks) -> None:
        """For a curve that has a scale of its own."""
        self._plot.showAxis("right")
        axis = self._plot.getAxis("right")
        axis.setStyle(tickFont=font(11), tickLength=0, hideOverlappingLabels=False)
        axis.setWidth(34)
        self._label_axis("right", ticks)

    def mark(self, week: int | None) -> None:
        if week != self._week:
            self._week = week
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.curves and event.buttons() & Qt.MouseButton.LeftButton:
            area = self._plot_area
            week = int((event.position().x() - area.left()) / area.width() * WEEKS) + 1
            self.week_chosen.emit(min(max(week, 1), WEEKS))

    def _draw_marker(self, painter: QPainter, area: QRectF) -> None:
        if self._week:
            x = round(area.left() + area.width() * (self._week - 0.5) / WEEKS)
            painter.setPen(pen(colour(self._theme.text, 0.7)))
            painter.drawLine(x, round(area.top()), x, round(area.bottom()))


class ElevationChart(_Chart):
    """A species' response to elevation, with its usual heights shaded and one place marked."""

    _MARGINS = 0, 18, 6, 0

    def __init__(self, name: str, height: int) -> None:
        super().__init__(name, height)
        self.marked_metres = 0.0
        self._marker = QPointF()  # in shares of the plot, from its bottom left

    def plot(self, metres: Floats, factors: Floats, usual: tuple[float, float], here: float, theme: Theme) -> None:
        """`factors` multiply the odds of the species, one for each of `metres`."""
        highest = min(float(metres[-1]), 1000 * math.ceil((max(usual[1], here) + 700) / 1000))
        step = 500 if highest <= 3000 else 1000
        heights = [(float(height), f"{height:,} m") for height in range(0, int(highest), step)]
        top = round_up(float(factors.max()))
        curve = Curve(factors, theme.accent, filled=True)
        self._start_plot([curve], theme, top, heights, [(value, f"×{value:g}") for value in (0, top / 2, top)])
        left = -0.04 * highest  # room for the first label
        self._plot.setXRange(left, highest, padding=0)
        band = pyqtgraph.LinearRegionItem(
            usual, brush=colour(theme.muted, 0.1), pen=pyqtgraph.mkPen(None), movable=False
        )
        self._plot.addItem(band)
        self._add_curve(metres, curve)
        self.marked_metres = here
        across = (min(max(here, 0), highest) - left) / (highest - left)
        self._marker = QPointF(across, float(np.interp(here, metres, factors)) / (top * 1.02))

    def _draw_marker(self, painter: QPainter, area: QRectF) -> None:
        theme = self._theme
        x = area.left() + area.width() * self._marker.x()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(pen(colour(theme.text, 0.7)))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        painter.setPen(pen(theme.surface, 1.5))
        painter.setBrush(colour(theme.text))
        painter.drawEllipse(QPointF(x, area.bottom() - area.height() * self._marker.y()), 4.5, 4.5)
        text = f"Here, {self.marked_metres:,.0f} m"
        width = text_width(text, font(12))
        left = min(max(x - width / 2, area.left()), area.right() - width)
        draw_text(painter, QRectF(left, area.top() - 17, width, 16), text, font(12), theme.text, CENTRE)


def short_number(value: float) -> str:
    """To two significant digits, with k for thousands and M for millions."""
    rounded = float(f"{value:.2g}")
    if rounded >= 1e6:
        return f"{rounded / 1e6:g}M"
    if rounded >= 1e3:
        return f"{rounded / 1e3:g}k"
    return f"{rounded:g}"
