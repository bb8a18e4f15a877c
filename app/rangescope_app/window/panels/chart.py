"""Curves through the 48 weeks. A click chooses the week."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QWidget

from rangescope.arrays import Floats
from rangescope.weeks import ALL_WEEKS, MONTHS, WEEKS
from rangescope_app.window.painting import pen
from rangescope_app.window.theme import Theme, colour, font


class Curve(NamedTuple):
    values: Floats
    colour: str
    filled: bool = False
    dashed: bool = False


class YearChart(QWidget):
    """The plot is kept as a picture, so that playing the weeks moves only a line."""

    week_chosen = Signal(int)

    def __init__(self, name: str, height: int) -> None:
        super().__init__()
        self.setFixedHeight(height)
        self.setAccessibleName(name)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.curves: Sequence[Curve] = ()
        self._week: int | None = None
        self._marker, self._picture = "black", QPixmap()
        self._plot = pyqtgraph.PlotWidget(self, enableMenu=False)
        self._plot.hide()
        self._plot.hideButtons()
        self._plot.setAntialiasing(True)
        self._plot.setXRange(0.5, WEEKS + 0.5, padding=0)
        self._plot.getAxis("bottom").setTicks([[(4 * month + 2.5, name) for month, name in enumerate(MONTHS)]])
        self._plot.plotItem.setContentsMargins(0, 8, 0, 0)
        for side in ("left", "bottom"):
            self._plot.getAxis(side).setStyle(tickFont=font(11), tickLength=0, hideOverlappingLabels=False)
        self._plot.getAxis("left").setWidth(40)

    def plot(self, curves: Sequence[Curve], theme: Theme, top: float = 1.0, threshold: float | None = None) -> None:
        self.curves, self._marker, self._picture = curves, theme.text, QPixmap()
        self._plot.clear()
        self._plot.setBackground(theme.surface)
        self._plot.setYRange(0, top * 1.02, padding=0)
        left, bottom = self._plot.getAxis("left"), self._plot.getAxis("bottom")
        left.setTicks([[(top * share, _short(top * share)) for share in (0, 0.5, 1)]])
        for axis in (left, bottom):
            axis.setPen(theme.rule)
            axis.setTextPen(theme.muted)
        if threshold is not None:
            self._plot.addLine(y=threshold, pen=pyqtgraph.mkPen(theme.muted, style=Qt.PenStyle.DotLine))
        for values, tint, filled, dashed in curves:
            line = pyqtgraph.mkPen(
                tint,
                width=1.8 * self.devicePixelRatioF(),
                style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine,
            )
            fill = {"fillLevel": 0, "brush": colour(tint, 0.16)} if filled else {}
            # The year is a circle, so each end runs on into the other.
            weeks, wrapped = np.array([0, *ALL_WEEKS, WEEKS + 1]), np.r_[values[-1], values, values[0]]
            self._plot.addItem(pyqtgraph.PlotCurveItem(weeks, wrapped, pen=line, antialias=True, **fill))
        self.update()

    def mark(self, week: int | None) -> None:
        if week != self._week:
            self._week = week
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._picture = QPixmap()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.curves:
            return
        if self._picture.isNull():
            self._plot.resize(self.size())
            self._picture = self._plot.grab()
        box = self._plot.getViewBox().sceneBoundingRect()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if self._week:
                x = round(box.left() + box.width() * (self._week - 0.5) / WEEKS)
                painter.setPen(pen(colour(self._marker, 0.7)))
                painter.drawLine(x, round(box.top()), x, round(box.bottom()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        box = self._plot.getViewBox().sceneBoundingRect()
        if self.curves and event.buttons() & Qt.MouseButton.LeftButton:
            week = int((event.position().x() - box.left()) / box.width() * WEEKS) + 1
            self.week_chosen.emit(min(max(week, 1), WEEKS))


def _short(value: float) -> str:
    size, suffix = next(((size, suffix) for size, suffix in ((1e6, "M"), (1e3, "k")) if value >= size), (1, ""))
    return f"{float(f'{value / size:.2g}'):g}{suffix}"
