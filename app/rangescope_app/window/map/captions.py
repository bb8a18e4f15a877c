"""What lies on top of the map: title, legend, scale bar, and messages."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter

from rangescope.geo.viewport import Viewport
from rangescope.layers.colours import ColourScale
from rangescope_app.window.map.colours import coloured
from rangescope_app.window.painting import CENTRE, draw_text, fill_rounded, pen, text_width
from rangescope_app.window.theme import Theme, colour, font

_EDGE, _PAD = 14, 12
_BAR_WIDTH = 232
_MESSAGE_WIDTH = 420


def draw_title(painter: QPainter, width: float, title: str, subtitle: str, italic: bool, theme: Theme) -> None:
    large, small = font(22, bold=True), font(15, italic=italic)
    needed = min(max(text_width(title, large), text_width(subtitle, small)), width - 110)
    _card(painter, QRectF(_EDGE, _EDGE, needed + 2 * _PAD, 62), theme)
    draw_text(painter, QRectF(_EDGE + _PAD, _EDGE + 7, needed, 28), title, large, theme.text)
    draw_text(painter, QRectF(_EDGE + _PAD, _EDGE + 34, needed, 20), subtitle, small, theme.muted)


def draw_legend(
    painter: QPainter, height: float, scale: ColourScale, notes: list[str], theme: Theme, ink: Theme
) -> None:
    """`notes` are lines about other marks on the map. Colours are shown over the land of `ink`, as the map has them."""
    body = 19 * len(scale.classes) if scale.classes else 30
    width = max(_BAR_WIDTH, text_width(scale.title, font(13, bold=True)), *(text_width(one, font(12)) for one in notes))
    tall = 36 + body + 17 * len(notes)
    card = QRectF(_EDGE, height - _EDGE - tall, width + 2 * _PAD, tall)
    _card(painter, card, theme)
    left, top = card.left() + _PAD, card.top() + 29
    draw_text(painter, QRectF(left, card.top() + 7, width, 18), scale.title, font(13, bold=True), theme.text)
    for row, (name, tint) in enumerate(scale.classes.items()):
        fill_rounded(painter, QRectF(left, top + 19 * row + 2, 20, 12), tint, 3)
        draw_text(painter, QRectF(left + 28, top + 19 * row, width - 28, 16), name, font(13), theme.text)
    if not scale.classes:
        bar = QRectF(left, top, width, 11)
        painter.fillRect(bar, colour(ink.land))
        painter.drawImage(bar, coloured(scale, scale.along(256)[None, None]))
        for value, label in scale.ticks.items():
            x, room = left + width * float(scale.position(np.array(value))), text_width(label, font(12))
            box = QRectF(min(max(x - room / 2, left), left + width - room), top + 14, room, 15)
            draw_text(painter, box, label, font(12), theme.muted, CENTRE)
    for row, note in enumerate(notes):
        draw_text(painter, QRectF(left, top + body + 17 * row + 1, width, 16), note, font(12), theme.muted)


def draw_scale_bar(painter: QPainter, viewport: Viewport, credit: str, theme: Theme) -> None:
    """True at the map's centre."""
    km_per_pixel = max(viewport.km_per_pixel(), 1e-4)
    power = 10 ** math.floor(math.log10(100 * km_per_pixel))
    km = max(step * power for step in (1, 2, 5) if step * power <= 100 * km_per_pixel)
    length, label = km / km_per_pixel, f"{km:,g} km"
    # A narrow map has no room for the credit beside the legend.
    credit = credit if viewport.width > 640 else ""
    width = max(length + 8 + text_width(label, font(12)), min(text_width(credit, font(11)), 300))
    tall = 41 if credit else 26
    card = QRectF(viewport.width - _EDGE - width - 2 * _PAD, viewport.height - _EDGE - tall, width + 2 * _PAD, tall)
    _card(painter, card, theme)
    left, y = card.left() + _PAD, card.top() + 16
    painter.setPen(pen(theme.text, 1.2))
    painter.drawPolyline(
        [QPointF(left, y - 5), QPointF(left, y), QPointF(left + length, y), QPointF(left + length, y - 5)]
    )
    draw_text(painter, QRectF(left + length + 8, y - 11, width, 16), label, font(12), theme.text)
    draw_text(painter, QRectF(left, y + 5, width, 15), credit, font(11), theme.muted)


def draw_message(painter: QPainter, whole: QRectF, message: str, theme: Theme) -> None:
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    box = QFontMetricsF(font(15)).boundingRect(
        QRectF(0, 0, min(_MESSAGE_WIDTH, whole.width() - 60), 400), flags, message
    )
    box.moveCenter(whole.center())
    _card(painter, box.adjusted(-18, -12, 18, 12), theme)
    painter.setFont(font(15))
    painter.setPen(colour(theme.text))
    painter.drawText(box.adjusted(-1, 0, 1, 0), flags, message)


def _card(painter: QPainter, box: QRectF, theme: Theme) -> None:
    fill_rounded(painter, box, colour(theme.space, 0.94), 8)
