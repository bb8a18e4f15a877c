"""The map's mouse and keyboard: pan, zoom, ask, and draw an area."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QApplication

from rangescope_app.window.map import marks
from rangescope_app.window.map.basemap import BasemapRenderer, BasemapSpec
from rangescope_app.window.map.canvas import MapCanvas
from rangescope_app.window.session import Session
from rangescope_app.window.side import Side
from rangescope_app.worker.messages import AreaRef

_WHEEL_UNITS_A_STEP = 30  # a notch is 120


class MapView(MapCanvas):
    hovered = Signal(object)  # latitude and longitude, or None
    drawing_changed = Signal(bool)

    def __init__(self, session: Session, side: Side, basemaps: BasemapRenderer) -> None:
        super().__init__(session, side, basemaps)
        self._pressed_at: QPointF | None = None
        self._pointer: QPointF | None = None
        self._dragged = False
        self._by_keyboard = False
        self._wheel = 0
        self._corners: list[tuple[float, float]] | None = None  # of an area that is being drawn
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMinimumSize(280, 240)
        self.setAccessibleName("Map")
        self.setAccessibleDescription("Shift and an arrow pans, plus and minus zoom, and Enter asks about the centre.")

    @property
    def drawing(self) -> bool:
        return self._corners is not None

    def set_drawing(self, drawing: bool) -> None:
        if drawing != self.drawing:
            self._corners = [] if drawing else None
            self.drawing_changed.emit(drawing)
            self.update()

    def pan(self, across: float, down: float) -> None:
        self._by_keyboard = True
        self.session.store.update(camera=self.session.viewport.panned(across, down).settled())

    def zoom(self, steps: int, about: QPointF | None = None) -> None:
        at = self._middle() if about is None else about
        self.session.store.update(camera=self.session.viewport.zoomed(steps, at.x(), at.y()).settled())

    def draw_tools(self, painter: QPainter, spec: BasemapSpec) -> None:
        if self._corners:
            across, down, _ = self.viewport.pixels_of(*zip(*self._corners, strict=True))
            points = [QPointF(x, y) for x, y in zip(across, down, strict=True)]
            marks.draw_corners(painter, points if self._pointer is None else [*points, self._pointer], spec.ink)
        if self._by_keyboard and self.hasFocus():
            marks.draw_crosshair(painter, self._middle(), spec.ink)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.position()
            self._dragged = False
            self._by_keyboard = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = at = event.position()
        if self._pressed_at is None:
            self.hovered.emit(self.viewport.place_at(at.x(), at.y()))
            if self._corners:
                self.update()
            return
        moved = self._pressed_at - at
        if not self._dragged and moved.manhattanLength() >= QApplication.startDragDistance() / 2:
            self._dragged = True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.session.set_dragging(True)
        if self._dragged:
            self._pressed_at = at
            self.session.store.update(camera=self.session.viewport.panned(moved.x(), moved.y()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._pressed_at is None:
            return
        self._pressed_at = None
        if not self._dragged:
            self._choose(event.position())
            return
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.session.store.update(camera=self.session.state.camera.settled())
        self.session.set_dragging(False)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._corners is not None:
            self._finish_area()
        elif event.button() == Qt.MouseButton.LeftButton:
            self.zoom(8, event.position())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._wheel += event.angleDelta().y()
        steps = int(self._wheel / _WHEEL_UNITS_A_STEP)
        self._wheel -= steps * _WHEEL_UNITS_A_STEP
        if steps:
            self.zoom(steps, event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        enter = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        adds_a_corner = self._by_keyboard and self._middle_is_new()
        if enter and self.drawing and not adds_a_corner:
            self._finish_area()
        elif enter:
            self._choose(self._middle())
        elif key == Qt.Key.Key_Escape and self._corners is not None:
            self.set_drawing(False)
        elif key == Qt.Key.Key_Backspace and self._corners:
            self._corners.pop()
            self.update()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._by_keyboard = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        super().focusInEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.hovered.emit(None)

    def _middle(self) -> QPointF:
        return QPointF(self.width() / 2, self.height() / 2)

    def _middle_is_new(self) -> bool:
        return not self._corners or self._place_at(self._middle()) != self._corners[-1]

    def _place_at(self, at: QPointF) -> tuple[float, float] | None:
        place = self.viewport.place_at(at.x(), at.y())
        return (round(place[0], 4), round(place[1], 4)) if place else None

    def _choose(self, at: QPointF) -> None:
        place = self._place_at(at)
        if place and self._corners is not None:
            self._corners.append(place)
            self.update()
        elif place:
            self.session.store.update(place=place, area=None)

    def _finish_area(self) -> None:
        corners = tuple(dict.fromkeys(self._corners or ()))
        if len(corners) >= 3:
            self.set_drawing(False)
            self.session.store.update(area=AreaRef(corners=corners))
