"""Drawing the basemap, once for each view and off the interface thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath

from rangescope.geo import basemap
from rangescope.geo.gazetteer import gazetteer
from rangescope.geo.packed import CompactRuns, Runs
from rangescope.geo.shading import hill_shading, preload_elevation
from rangescope.geo.viewport import Viewport
from rangescope_app.window.map.labels import Name, draw_town_dots, names_in
from rangescope_app.window.painting import hairline, path_of
from rangescope_app.window.theme import THEMES, Theme, colour

# Qt holds Python's lock while it draws, so long lines are drawn in parts, between which the window can run.
_POINTS_AT_ONCE = 3000
_FAR = 1e4  # pixels; well beyond any map's edge
_PRELOAD_MS = 400  # after a basemap is drawn, by when its data usually is too
_CLEAR = QColor(0, 0, 0, 0)


@dataclass(frozen=True)
class BasemapSpec:
    """All that decides how a basemap looks."""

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
    """Pictures of the view's size. From the bottom up, a map is `ground`, the data, `shading`, `sea` and `lines`.

    `sea` is clear on land, so it is drawn only to mask the data along the exact coast. The `names` go on top.
    """

    spec: BasemapSpec
    ground: QImage
    sea: QImage
    lines: QImage
    names: tuple[Name, ...]
    shading: QImage | None = None

    @property
    def lacks_shading(self) -> bool:
        return self.spec.backdrop == "relief" and self.shading is None


class BasemapRenderer(QObject):
    """Draws the newest spec, and skips any that went by meanwhile."""

    changed = Signal()
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.latest: Basemap | None = None
        self.busy = False
        self._wanted: BasemapSpec | None = None
        self._may_preload = False
        self._thread = ThreadPoolExecutor(1)
        self._preloader = ThreadPoolExecutor(1)  # so that the next view does not wait behind a file
        self._until_preload = QTimer(self, singleShot=True, interval=_PRELOAD_MS)
        self._until_preload.timeout.connect(self._start_preloading)
        self._finished.connect(self._on_finished, Qt.ConnectionType.QueuedConnection)

    def want(self, spec: BasemapSpec) -> None:
        if spec != self._wanted:
            self._wanted = spec
            self._start()

    def allow_preloading(self) -> None:
        """From now on, what closer views need is read behind. Until the first range is there, that would delay it."""
        if not self._may_preload:
            self._may_preload = True
            self._start()

    def close(self) -> None:
        self._wanted = None
        self._until_preload.stop()
        self._thread.shutdown(cancel_futures=True)
        self._preloader.shutdown(cancel_futures=True)

    def _start(self) -> None:
        if self.busy or self._wanted is None:
            return
        if self.latest is None:  # the first map does not wait for the elevation to be read
            drawing = self._thread.submit(_render_flat, self._wanted)
        elif self.latest.spec != self._wanted:
            drawing = self._thread.submit(render, self._wanted)
        elif self.latest.lacks_shading:
            drawing = self._thread.submit(_shaded, self.latest)
        else:
            self._until_preload.start()
            return
        self.busy = True
        self._until_preload.stop()
        drawing.add_done_callback(self._finished.emit)

    def _start_preloading(self) -> None:
        if self._wanted and self._may_preload:
            self._preloader.submit(_preload, self._wanted)

    def _on_finished(self, drawn: Future[Basemap]) -> None:
        if self._wanted is None:  # the window has closed
            return
        self.busy = False
        self.latest = drawn.result()
        self._start()
        self.changed.emit()


def render(spec: BasemapSpec) -> Basemap:
    flat = _render_flat(spec)
    return _shaded(flat) if flat.lacks_shading else flat


def _preload(spec: BasemapSpec) -> None:
    """Read what a closer view will need, and drop what it will not."""
    gazetteer()
    if spec.backdrop == "relief":
        preload_elevation()
    if spec.backdrop != "satellite":
        basemap.forget_satellite_picture()
    basemap.preload_outlines()


def _render_flat(spec: BasemapSpec) -> Basemap:
    """All but the shading."""
    lakes = _path(basemap.outline("lakes", spec.viewport), spec.viewport)
    ground = _canvas(spec, QColor(spec.ink.land))
    if spec.backdrop == "satellite":
        with QPainter(ground) as painter:
            picture = basemap.satellite_picture(spec.viewport, spec.pixel_ratio)
            _stretch(painter, picture, QImage.Format.Format_RGB888, spec.viewport)
        sea = ground.copy()
    else:
        sea = _canvas(spec, QColor(spec.ink.sea))
    _cut_out_land(sea, spec)
    with QPainter(sea) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if spec.backdrop == "satellite":  # the picture's own lakes are put back
            painter.setClipPath(lakes)
            painter.drawImage(0, 0, ground)
        else:
            painter.fillPath(lakes, QColor(spec.ink.sea))
    with QPainter(ground) as painter:
        painter.drawImage(0, 0, sea)
    names = names_in(spec.viewport, spec.pixel_ratio, spec.ink) if spec.labels else ()
    return Basemap(spec, ground, sea, _lines(spec, names), names)


def _cut_out_land(sea: QImage, spec: BasemapSpec) -> None:
    """Draw the graticule on the sea, and make the land clear."""
    viewport = spec.viewport
    land = _path(basemap.outline("land", viewport), viewport)
    land.setFillRule(Qt.FillRule.WindingFill)  # so that pieces which overlap leave no gap
    with QPainter(sea) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _stroke(painter, basemap.graticule(), viewport, colour(spec.ink.coast, 0.16))
        # Without antialiasing the pieces meet with no seam; the coastline hides the steps.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
        painter.fillPath(land, Qt.GlobalColor.black)


def _shaded(flat: Basemap) -> Basemap:
    spec = flat.spec
    shading = _canvas(spec, _CLEAR)
    with QPainter(shading) as painter:
        pixels = hill_shading(spec.viewport, spec.pixel_ratio, dark=spec.theme.name == "dark")
        _stretch(painter, pixels, QImage.Format.Format_RGBA8888, spec.viewport)
        # The elevation is coarser than the shore, so slopes would run on into the water.
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOut)
        painter.drawImage(0, 0, flat.sea)
    return replace(flat, shading=shading)


def _lines(spec: BasemapSpec, names: tuple[Name, ...]) -> QImage:
    viewport = spec.viewport
    image = _canvas(spec, _CLEAR)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for name, tint, opacity in spec.ink.strokes(viewport.zoom):
            # A hairline is thinner on a sharper screen, so it is made stronger.
            strength = 1 - (1 - opacity) ** spec.pixel_ratio
            _stroke(painter, basemap.outline(name, viewport), viewport, colour(tint, strength))
        _cover_beyond_world(painter, spec)
        draw_town_dots(painter, names, spec.ink)
    return image


def _cover_beyond_world(painter: QPainter, spec: BasemapSpec) -> None:
    """Shapes run on past the edge of the world, so all beyond it is painted over."""
    x, y = spec.viewport.to_pixels(*spec.viewport.projection.outline())
    edge = path_of(x.clip(-_FAR, _FAR), y.clip(-_FAR, _FAR))
    beyond = QPainterPath(edge)
    beyond.addRect(QRectF(-2 * _FAR, -2 * _FAR, 4 * _FAR, 4 * _FAR))
    painter.fillPath(beyond, QColor(spec.theme.space))
    painter.strokePath(edge, hairline(colour(spec.ink.coast, 0.6)))


def _canvas(spec: BasemapSpec, fill: QColor) -> QImage:
    width = round(spec.viewport.width * spec.pixel_ratio)
    height = round(spec.viewport.height * spec.pixel_ratio)
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(spec.pixel_ratio)
    image.fill(fill)
    return image


def _path(runs: CompactRuns, viewport: Viewport) -> QPainterPath:
    return path_of(*basemap.projected(runs, viewport))


def _stroke(painter: QPainter, runs: Runs | CompactRuns, viewport: Viewport, tint: QColor) -> None:
    x, y, joined = basemap.projected(runs, viewport)
    painter.setPen(hairline(tint))
    for start in range(0, len(x), _POINTS_AT_ONCE):
        part = slice(start, start + _POINTS_AT_ONCE + 1)
        painter.drawPath(path_of(x[part], y[part], joined[part]))


def _stretch(painter: QPainter, pixels: NDArray[np.uint8], layout: QImage.Format, viewport: Viewport) -> None:
    """Draw [rows, columns, channels] over the whole view."""
    rows, columns, channels = pixels.shape
    image = QImage(pixels.data, columns, rows, columns * channels, layout)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    # Qt scales this format fastest.
    premultiplied = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    painter.drawImage(QRectF(0, 0, viewport.width, viewport.height), premultiplied)
