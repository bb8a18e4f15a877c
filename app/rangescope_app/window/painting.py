"""Small drawing helpers that the map and the panels share."""

import numpy as np
import pyqtgraph
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from rangescope.arrays import Flags

LEFT, CENTRE, RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignHCenter, Qt.AlignmentFlag.AlignRight
_HALO = [QPointF(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


def path_of(x: ArrayLike, y: ArrayLike, joined: Flags | None = None) -> QPainterPath:
    connect = "all" if joined is None else joined
    path: QPainterPath = pyqtgraph.arrayToQPath(np.asarray(x), np.asarray(y), connect, finiteCheck=False)
    return path


def pen(colour: QColor | str, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    return QPen(QColor(colour), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def hairline(colour: QColor | str) -> QPen:
    """One device pixel wide, which Qt draws many times faster than any other width."""
    return QPen(QColor(colour), 0)


def text_width(text: str, font: QFont) -> float:
    return QFontMetricsF(font).horizontalAdvance(text)


def draw_text(
    painter: QPainter, box: QRectF, text: str, font: QFont, colour: QColor | str, align: Qt.AlignmentFlag = LEFT
) -> None:
    """One line, centred vertically, and shortened to fit."""
    painter.setFont(font)
    painter.setPen(QColor(colour))
    fitted = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1)
    painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, fitted)


def draw_haloed(painter: QPainter, at: QPointF, text: str, font: QFont, colour: QColor, halo: QColor) -> None:
    painter.setFont(font)
    painter.setPen(halo)
    for offset in _HALO:
        painter.drawText(at + offset, text)
    painter.setPen(colour)
    painter.drawText(at, text)


def fill_rounded(painter: QPainter, box: QRectF, colour: QColor | str, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)
    painter.setBrush(Qt.BrushStyle.NoBrush)
