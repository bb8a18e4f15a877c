"""Painting one map. A new week only colours a frame; everything else is kept as pictures and laid over it."""

from dataclasses import replace

from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from rangescope.geo.viewport import Viewport
from rangescope.layers.frames import Frame
from rangescope_app.window.map_frames import CELL
from rangescope_app.window.map import captions, marks
from rangescope_app.window.map.basemap import Basemap, BasemapRenderer, BasemapSpec
from rangescope_app.window.map.colours import coloured
from rangescope_app.window.map.scene import Caption, Scene, scene_for
from rangescope_app.window.session import Session, Side
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES


class MapCanvas(QWidget):
    painted = Signal()

    def __init__(self, session: Session, side: Side, basemaps: BasemapRenderer) -> None:
        super().__init__()
        self.session, self._side, self._basemaps = session, side, basemaps
        self.scene = Scene(Caption())
        self.frame: Frame | None = None  # as last painted
        self._image, self._contour, self._overlay, self._captions = QImage(), QPainterPath(), QImage(), QImage()
        self._coverage: QPainterPath | None = None
        self._needs_paint, self._image_watch, self._overlay_watch, self._captions_watch = (ChangeDetector() for _ in range(4))
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        session.changed.connect(self._on_change)
        basemaps.changed.connect(self.update)

    @property
    def viewport(self) -> Viewport:
        """The view on screen. While the world turns, it is the basemap's, which cannot simply be slid along."""
        wanted, basemap = self.session.viewport, self._basemaps.latest
        return basemap.spec.viewport if basemap and basemap.spec.viewport.projection != wanted.projection else wanted

    def paintEvent(self, event: QPaintEvent) -> None:
        state, basemap, viewport = self.session.state, self._basemaps.latest, self.viewport
        with QPainter(self) as painter:
            if basemap is None or basemap.spec.viewport != viewport or self.width() != viewport.width:
                painter.fillRect(self.rect(), QColor(THEMES[state.theme].space))
            if basemap is None:
                return
            self._lay(painter, basemap, basemap.ground)
            self._draw_data(painter, basemap)
            self._refresh_overlay(basemap)
            painter.drawImage(0, 0, self._overlay)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if records := self._side is self.session.main and self.session.records.result:
                now = records.in_week[self.session.week - 1] if self.session.week else slice(None)
                marks.draw_dots(painter, viewport, records.lat[now], records.lon[now], 6, basemap.spec.ink)
            if state.place and not state.area:
                across, down, visible = viewport.pixels_of(*state.place)
                if visible:
                    marks.draw_pin(painter, QPointF(float(across), float(down)))
            self.draw_tools(painter, basemap.spec)
            self._refresh_captions(basemap.spec)
            painter.drawImage(0, 0, self._captions)
        self.painted.emit()

    def draw_tools(self, painter: QPainter, spec: BasemapSpec) -> None:
        """For a subclass to show what the user is in the middle of."""

    def _on_change(self) -> None:
        if self.isHidden():
            return
        session, state = self.session, self.session.state
        theme = THEMES[state.theme]
        self._basemaps.want(
            BasemapSpec(session.viewport, self.devicePixelRatioF(), theme, state.backdrop, state.labels)
        )
        scene = scene_for(session, self._side)
        if scene.out_of_step:
            scene = replace(scene, frames=self.scene.frames if scene.caption == self.scene.caption else ())
        self.scene = scene
        looks = session.viewport, state.opacity, state.place, state.area, state.records and state.week
        if self._needs_paint.changed(self.scene, *looks, same=(session.records.result, session.area.result)):
            self.update()

    def _lay(self, painter: QPainter, basemap: Basemap, image: QImage) -> None:
        """One of the basemap's pictures, slid and stretched if the view has moved since it was drawn."""
        drawn = basemap.spec.viewport
        if drawn == self.viewport:
            painter.drawImage(0, 0, image)
        else:
            painter.drawImage(self._box(*drawn.to_plane([0, drawn.width], [0, drawn.height])), image)

    def _box(self, x: ArrayLike, y: ArrayLike) -> QRectF:
        (left, right), (top, bottom) = self.viewport.to_pixels(x, y)
        return QRectF(QPointF(left, top), QPointF(right, bottom))

    def _draw_data(self, painter: QPainter, basemap: Basemap) -> None:
        scene, scale, viewport = self.scene, self.scene.caption.scale, self.viewport
        if not scene.frames or not scale:
            self.frame = None
            self._image_watch.changed()
            return
        turned = scene.frames[0].lattice.projection != viewport.projection
        if self._image_watch.changed(scene.frames, scale, scene.outline_at, turned and viewport):
            frame = scene.frames[0].minus(scene.frames[1]) if len(scene.frames) > 1 else scene.frames[0]
            self.frame = frame.on(viewport.lattice(CELL)) if turned else frame
            self._image = coloured(scale, self.frame.values)
            level = scene.outline_at
            self._contour = QPainterPath() if level is None else marks.contour(self.frame.values[0], level)
            self._coverage = marks.coverage(self.frame.values[0]) if scene.outline_coverage else None
        assert self.frame is not None
        lattice = self.frame.lattice
        (left, top), (rows, columns) = lattice.corner, lattice.shape
        box = self._box([left, left + columns * lattice.step], [top, top - rows * lattice.step])
        painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setOpacity(self.session.state.opacity)
        painter.drawImage(box, self._image)
        painter.setOpacity(1)
        if self._coverage is not None:
            marks.draw_not_covered(painter, self._coverage, box, lattice.shape, basemap.spec.ink)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        marks.draw_contour(painter, self._contour, box, lattice.shape, basemap.spec.ink)
        painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing, False)

    def _refresh_overlay(self, basemap: Basemap) -> None:
        """All of the map that lies over the data and is the same in every week."""
        session, viewport, ink = self.session, self.viewport, basemap.spec.ink
        records, area = session.records.result if self._side is session.main else None, session.area.result
        looks = viewport, self.size(), self.devicePixelRatioF(), self.scene.land_only
        if not self._overlay_watch.changed(*looks, same=(basemap, records, area)):
            return
        self._overlay = self._cleared(self._overlay)
        with QPainter(self._overlay) as painter:
            if self.scene.land_only:
                self._lay(painter, basemap, basemap.sea)
            self._lay(painter, basemap, basemap.lines)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if area:
                marks.draw_area(painter, viewport, area.outline, ink)
            if records:
                marks.draw_dots(painter, viewport, records.lat, records.lon, 2, ink)

    def _refresh_captions(self, spec: BasemapSpec) -> None:
        viewport, caption, theme = self.viewport, self.scene.caption, spec.theme
        if not self._captions_watch.changed(viewport, self.size(), self.devicePixelRatioF(), caption, theme, spec.ink):
            return
        self._captions = self._cleared(self._captions)
        with QPainter(self._captions) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if caption.title:
                captions.draw_title(painter, self.width(), caption.title, caption.subtitle, caption.italic, theme)
            if caption.scale:
                captions.draw_legend(painter, self.height(), caption.scale, list(caption.notes), theme, spec.ink)
            captions.draw_scale_bar(painter, viewport, caption.credit, theme)
            if caption.message:
                captions.draw_message(painter, QRectF(self.rect()), caption.message, theme)

    def _cleared(self, image: QImage) -> QImage:
        ratio = self.devicePixelRatioF()
        if image.size() != self.size() * ratio:
            image = QImage(self.size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(ratio)
        image.fill(Qt.GlobalColor.transparent)
        return image
