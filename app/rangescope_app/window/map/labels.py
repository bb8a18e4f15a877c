"""Place names on the basemap."""

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath

from rangescope.geo.labels import Label, place_labels
from rangescope.geo.viewport import Viewport
from rangescope_app.window.painting import pen, text_width
from rangescope_app.window.theme import Theme, colour, font

_HALO_OPACITY = 0.9  # names must be legible on both ends of a colour map
_HALO_WIDTH = 3.6
_DOT_RADIUS = 2.5
_BASELINE = 4  # pixels below a label's middle


def draw_labels(painter: QPainter, viewport: Viewport, ink: Theme) -> None:
    halo = colour(ink.land, _HALO_OPACITY)
    town_font = font(13)
    country_font = QFont(font(11, bold=True))
    country_font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 1.1)

    def width_of(label: Label) -> float:
        return text_width(label.text, country_font if label.is_country else town_font)

    for label in place_labels(viewport, width_of):
        at = QPointF(label.across, label.down)
        if label.is_country:
            start = at + QPointF(-width_of(label) / 2, _BASELINE)
            _draw_name(painter, start, label.text, country_font, colour(ink.text, 0.72), halo)
        else:
            painter.setPen(pen(halo))
            painter.setBrush(colour(ink.text, 0.9))
            painter.drawEllipse(at, _DOT_RADIUS, _DOT_RADIUS)
            _draw_name(painter, at + QPointF(6, _BASELINE), label.text, town_font, colour(ink.text), halo)


def _draw_name(painter: QPainter, start: QPointF, text: str, typeface: QFont, tint: QColor, halo: QColor) -> None:
    letters = QPainterPath()
    letters.addText(start, typeface, text)
    painter.strokePath(letters, pen(halo, _HALO_WIDTH))
    painter.setFont(typeface)
    painter.setPen(tint)
    painter.drawText(start, text)
