"""Place names on the basemap: as many as fit, the most populous first."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QPainter

from rangescope.geo.places import gazetteer
from rangescope.geo.viewport import Viewport
from rangescope_app.window.painting import draw_haloed, pen, text_width
from rangescope_app.window.theme import Theme, colour, font

_COUNTRY_ZOOMS = range(72, 100)
_TOWNS_FROM_ZOOM = 80
_PIXELS_A_LABEL = 20_000
_CANDIDATES = 300


def draw_labels(painter: QPainter, viewport: Viewport, ink: Theme) -> None:
    if viewport.zoom < _COUNTRY_ZOOMS.start:
        return
    places, taken = gazetteer(), list[QRectF]()
    halo, whole = colour(ink.land, 0.6), QRectF(0, 0, viewport.width, viewport.height)
    spaced = QFont(font(11, bold=True))
    spaced.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, 1.1)

    def claim(box: QRectF) -> bool:
        room = len(taken) < viewport.width * viewport.height / _PIXELS_A_LABEL and whole.contains(box)
        if free := room and not any(box.intersects(other) for other in taken):
            taken.append(box.adjusted(-26, -16, 26, 16))
        return free

    if viewport.zoom in _COUNTRY_ZOOMS:
        least = 2e7 / 2 ** ((viewport.zoom - _COUNTRY_ZOOMS.start) / 3)
        countries = np.argsort(-places.population[: places.countries])
        for name, at in _in_view(countries[places.population[countries] >= least], viewport):
            width = text_width(name.upper(), spaced)
            if claim(QRectF(at.x() - width / 2, at.y() - 7, width, 14)):
                draw_haloed(painter, at + QPointF(-width / 2, 4), name.upper(), spaced, colour(ink.text, 0.72), halo)
    if viewport.zoom >= _TOWNS_FROM_ZOOM:
        south, north, *_ = viewport.window
        towns = places.regions + np.flatnonzero(
            (places.lat >= south)[places.regions :] & (places.lat <= north)[places.regions :]
        )
        least = 6e5 / 2 ** ((viewport.zoom - _TOWNS_FROM_ZOOM) / 3)
        for name, at in _in_view(towns[places.population[towns] >= least], viewport):
            if claim(QRectF(at.x() - 3, at.y() - 8, text_width(name, font(13)) + 10, 16)):
                painter.setPen(pen(colour(ink.land, 0.9)))
                painter.setBrush(colour(ink.text, 0.9))
                painter.drawEllipse(at, 2.5, 2.5)
                draw_haloed(painter, at + QPointF(6, 4), name, font(13), colour(ink.text), halo)


def _in_view(rows: np.ndarray, viewport: Viewport) -> Iterator[tuple[str, QPointF]]:
    places = gazetteer()
    across, down, visible = viewport.pixels_of(places.lat[rows], places.lon[rows])
    for position in np.flatnonzero(visible)[:_CANDIDATES]:
        yield places.names[rows[position]], QPointF(across[position], down[position])
