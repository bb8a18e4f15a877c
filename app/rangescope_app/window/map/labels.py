"""Place names on the basemap."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QFont, QPainter

from rangescope.geo.labels import Label, place_labels
from rangescope.geo.viewport import Viewport
from rangescope_app.window.painting import draw_haloed, pen, text_width
from rangescope_app.window.theme import Theme, colour, font


def draw_labels(painter: QPainter, viewport: Viewport, ink: Theme) -> None:
    halo, spaced = colour(ink.land, 0.6), QFont(font(11, bold=True))
    spaced.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 1.1)

    def width_of(label: Label) -> float:
        return text_width(label.text, spaced if label.is_country else font(13))

    for label in place_labels(viewport, width_of):
        at = QPointF(label.across, label.down)
        if label.is_country:
            start = at + QPointF(-width_of(label) / 2, 4)
            draw_haloed(painter, start, label.text, spaced, colour(ink.text, 0.72), halo)
        else:
            painter.setPen(pen(colour(ink.land, 0.9)))
            painter.setBrush(colour(ink.text, 0.9))
            painter.drawEllipse(at, 2.5, 2.5)
            draw_haloed(painter, at + QPointF(6, 4), label.text, font(13), colour(ink.text), halo)
