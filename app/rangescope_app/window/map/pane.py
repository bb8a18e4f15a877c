"""One map, or two side by side. They share the session's camera, so they move together."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from rangescope_app.window.map.basemap import BasemapRenderer
from rangescope_app.window.map.overlay_list.card import OverlayCard
from rangescope_app.window.map.view import MapView
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector

_GAP = 2
_MARGIN = 14
_SCALE_BAR_ROOM = 62
_LEGEND_ROOM = 120
_SMALL_MAP = QSize(640, 400)


class MapPane(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.basemaps = BasemapRenderer(self)
        self.views = [MapView(session, side, self.basemaps) for side in session.sides]
        self.main = self.views[0]
        for view in self.views:
            view.setParent(self)
        self.views[1].setAccessibleName("Map of the comparison")
        self.views[1].hide()
        self._corner = QWidget(self)
        self.buttons = QVBoxLayout(self._corner)
        self.buttons.setSpacing(4)
        self.buttons.setContentsMargins(0, _MARGIN, _MARGIN, 0)
        self._is_small = ChangeDetector()
        self.overlays = OverlayCard(session, self.main, self)
        self.overlays.resized.connect(self._place_overlays)
        self.setMinimumSize(2 * self.main.minimumWidth() + _GAP, self.main.minimumHeight())
        session.changed.connect(self._on_change)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._session.overlays.pixel_ratio = self.devicePixelRatioF()
            self._session.resolve()
        return super().event(event)

    @property
    def _is_split(self) -> bool:
        return self._session.state.comparison is not None and not self._session.shows_difference

    def _on_change(self) -> None:
        if self._session.picture_ready:
            self.basemaps.allow_preloading()
        was_split = not self.views[1].isHidden()
        if self._is_split != was_split:
            self._arrange()

    def _arrange(self) -> None:
        width = (self.width() - _GAP) // 2 if self._is_split else self.width()
        for number, view in enumerate(self.views):
            view.setGeometry(number * (width + _GAP), 0, width, self.height())
        self.views[1].setVisible(self._is_split)
        self._corner.adjustSize()
        self._corner.move(self.width() - self._corner.width(), 0)
        self._place_overlays()
        self._session.overlays.pixel_ratio = self.devicePixelRatioF()
        self._session.set_map_size(width, self.height())

    def _place_overlays(self) -> None:
        """Between the buttons and the scale bar or, on a small map, above the legend. It scrolls if it must."""
        is_small = self.width() < _SMALL_MAP.width() or self.height() < _SMALL_MAP.height()
        if self._is_small.changed(is_small):
            self.overlays.set_folded(is_small)
        right = self._corner.x() - _GAP if is_small else self.width() - _MARGIN
        top = _MARGIN if is_small else self._corner.height() + _MARGIN
        bottom = self.height() - (_LEGEND_ROOM if is_small else _SCALE_BAR_ROOM)
        self.overlays.setFixedHeight(min(self.overlays.wanted_height, bottom - top))
        self.overlays.move(right - self.overlays.width(), bottom - self.overlays.height())
