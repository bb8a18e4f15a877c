"""Drawing the basemap, once for each view and off the interface thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from PySide6.QtCore import QObject, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath

from rangescope.geo import basemap
from rangescope.geo.packed import Runs
from rangescope.geo.places import gazetteer
from rangescope.geo.viewport import Viewport
from rangescope_app.window.map.labels import draw_labels
from rangescope_app.window.painting import hairline, path_of
from rangescope_app.window.theme import THEMES, Theme, colour

# Qt holds Python's lock while it draws, so long lines are drawn in parts, between which the window can run.
_POINTS_AT_ONCE = 3000


@dataclass(frozen=True)
class BasemapSpec:
    viewport: Viewport
    pixel_ratio: float
    theme: Theme
    backdrop: Literal["plain", "relief", "satellite"]
    labels: bool

    @property
    def ink(self) -> Theme:
        """The satellite picture is dark in either theme."""
        return THEMES["dark"] if self.backdrop == "satellite" else self.theme


@dataclass(frozen=True)
class Basemap:
    """The data goes between `ground` and `lines`. Drawing `sea` over the data masks it along the exact coast."""

    spec: BasemapSpec
    ground: QImage
    sea: QImage
    lines: QImage


class BasemapRenderer(QObject):
    """Draws the newest spec, and skips any that went by meanwhile."""

    changed = Signal()
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.latest: Basemap | None = None
        self._wanted: BasemapSpec | None = None
        self.busy = False
        self._thread = ThreadPoolExecutor(1)
        self._finished.connect(self._on_finished, Qt.ConnectionType.QueuedConnection)

    def want(self, spec: BasemapSpec) -> None:
        if spec != self._wanted:
            self._wanted = spec
            self._start()

    def close(self) -> None:
        self._wanted = None
        self._thread.shutdown(cancel_futures=True)

    def _start(self) -> None:
        if not self.busy and self._wanted and (self.latest is None or self.latest.spec != self._wanted):
            self.busy = True
            self._thread.submit(render, self._wanted).add_done_callback(self._finished.emit)

    def _on_finished(self, drawn: Future[Basemap]) -> None:
        if self._wanted is None:  # the window has closed
            return
        if self.latest is None:
            for name in get_args(basemap.Outline):
                self._thread.submit(basemap.preload, name)
            self._thread.submit(gazetteer)
        self.busy = False
        self.latest = drawn.result()
        self._start()
        self.changed.emit()


def render(spec: BasemapSpec) -> Basemap:
    viewport, ink = spec.viewport, spec.ink
    whole = QRectF(0, 0, viewport.width, viewport.height)
    land, lakes = (
        _path(basemap.outline("land", viewport), viewport),
        _path(basemap.outline("lakes", viewport), viewport),
    )
    # The land's pieces overlap nowhere but are wound either way.
    land.setFillRule(Qt.FillRule.WindingFill)

    ground, sea = _canvas(spec, QColor(ink.land)), _canvas(spec, QColor(ink.sea))
    if spec.backdrop != "plain":
        with QPainter(ground) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(whole, _backdrop(spec))
        sea = ground.copy() if spec.backdrop == "satellite" else sea
    with QPainter(sea) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _stroke(painter, basemap.graticule(), viewport, colour(ink.coast, 0.16))
        # Without antialiasing the pieces meet with no seam; the coastline hides the steps.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        painter.fillPath(land, Qt.GlobalColor.black)
    with QPainter(ground) as painter:
        painter.drawImage(0, 0, sea)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if spec.backdrop != "satellite":
            painter.fillPath(lakes, QColor(ink.sea))
    with QPainter(sea) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(lakes, QColor(ink.sea))
    return Basemap(spec, ground, sea, _lines(spec, whole))


def _lines(spec: BasemapSpec, whole: QRectF) -> QImage:
    viewport, ink, image = spec.viewport, spec.ink, _canvas(spec, QColor(0, 0, 0, 0))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for name, tint, opacity in ink.strokes(viewport.zoom):
            # A hairline is thinner on a sharper screen, so it is made stronger.
            strength = 1 - (1 - opacity) ** spec.pixel_ratio
            _stroke(painter, basemap.outline(name, viewport), viewport, colour(tint, strength))
        x, y = viewport.to_pixels(*viewport.projection.outline())
        edge = path_of(x.clip(-1e4, 1e4), y.clip(-1e4, 1e4))
        beyond = QPainterPath(edge)
        beyond.addRect(whole.adjusted(-2e4, -2e4, 2e4, 2e4))
        painter.fillPath(beyond, QColor(spec.theme.space))
        painter.strokePath(edge, hairline(colour(ink.coast, 0.6)))
        if spec.labels:
            draw_labels(painter, viewport, ink)
    return image


def _canvas(spec: BasemapSpec, fill: QColor) -> QImage:
    width, height = (round(side * spec.pixel_ratio) for side in (spec.viewport.width, spec.viewport.height))
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(spec.pixel_ratio)
    image.fill(fill)
    return image


def _path(runs: Runs, viewport: Viewport) -> QPainterPath:
    return path_of(*basemap.projected(runs, viewport))


def _stroke(painter: QPainter, runs: Runs, viewport: Viewport, tint: QColor) -> None:
    x, y, joined = basemap.projected(runs, viewport)
    painter.setPen(hairline(tint))
    for start in range(0, len(x), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE + 1)
        painter.drawPath(path_of(x[part], y[part], joined[part]))


def _backdrop(spec: BasemapSpec) -> QImage:
    assert spec.backdrop != "plain"
    pixels = basemap.backdrop(spec.backdrop, spec.viewport, spec.pixel_ratio)
    rows, columns, channels = pixels.shape
    if spec.backdrop == "satellite":
        return QImage(pixels.data, columns, rows, columns * channels, QImage.Format.Format_RGB888).copy()
    # The relief is grey, and is tinted from the theme's shadow to its land so that it stays quiet.
    shades = ("#8d8a84", "#ffffff") if spec.theme.name == "light" else ("#0b0d10", "#434c58")
    shadow, light = (np.array(QColor(shade).getRgb()) for shade in shades)
    mix = np.interp(np.arange(256), (70, 245), (0, 1))[:, None]
    image = QImage(pixels.data, columns, rows, columns, QImage.Format.Format_Indexed8)
    image.setColorTable([QColor(*rgb).rgb() for rgb in (shadow + (light - shadow) * mix).astype(int).tolist()])
    return image.convertToFormat(QImage.Format.Format_RGB32)
