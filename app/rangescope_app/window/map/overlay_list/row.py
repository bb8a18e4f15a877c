"""One of the user's layers in their list: its symbol and name, its opacity, and what can be done with it."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QLinearGradient, QPainter, QPixmap
from PySide6.QtWidgets import QCheckBox, QGridLayout, QSlider, QToolButton, QWidget

from rangescope.overlays.drawings import Contents, Sightings
from rangescope.overlays.overlay import Overlay
from rangescope.text import counted
from rangescope_app.window.icons import icon
from rangescope_app.window.map.overlay_painter import RECORD_SIZE, draw_diamonds
from rangescope_app.window.painting import pen
from rangescope_app.window.theme import Theme, colour, font
from rangescope_app.window.widgets import keep_keys, label, menu_text, tip
from rangescope_app.worker.messages import Failure

SLIDER_WIDTH = 84
_NAME_WIDTH = 150
_SYMBOL = 16
_SYMBOL_SHARPNESS = 3


def opacity_slider(name: str) -> QSlider:
    """In percent."""
    slider = QSlider(Qt.Orientation.Horizontal)
    slider.setRange(10, 100)
    slider.setSingleStep(10)
    slider.setPageStep(20)
    slider.setFixedWidth(SLIDER_WIDTH)
    _name(slider, name)
    return slider


def show_share(slider: QSlider, share: float) -> None:
    """Without passing for a move by the user."""
    slider.blockSignals(True)
    slider.setValue(round(100 * share))
    slider.blockSignals(False)


class IconButton(QToolButton):
    def __init__(self, icon_name: str, name: str) -> None:
        super().__init__()
        self.icon_name = icon_name
        self.setIconSize(QSize(16, 16))
        _name(self, name, Qt.Key.Key_Space)

    def colour_icon(self, theme: Theme) -> None:
        self.setIcon(icon(self.icon_name, color=theme.muted, color_active=theme.text))


class OverlayRow(QWidget):
    edited = Signal(dict)  # new values for fields of the overlay

    def __init__(self, overlay: Overlay) -> None:
        super().__init__()
        name = overlay.name
        self.shown = QCheckBox()
        self.shown.setFont(font(13))
        self.shown.setText(
            menu_text(self.shown.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH))
        )
        self.shown.setAccessibleName(f"Show {name}")
        self.shown.setToolTip(tip(overlay.path))
        keep_keys(self.shown, Qt.Key.Key_Space)
        self.ask = QToolButton()
        self.ask.setText("Ask")
        self.ask.setObjectName("ask")
        _name(self.ask, f"Ask about a polygon of {name}", Qt.Key.Key_Space)
        self.go_to = IconButton("mdi6.fit-to-screen-outline", f"Go to {name}")
        self.remove = IconButton("mdi6.close", f"Remove {name}")
        self.opacity = opacity_slider(f"Opacity of {name}")
        self.detail = label(size=12, muted=True)

        layout = QGridLayout(self)
        layout.setContentsMargins(0, 4, 0, 2)
        layout.setSpacing(0)
        layout.addWidget(self.shown, 0, 0, 1, 2)
        for column, button in enumerate((self.ask, self.go_to, self.remove), 2):
            layout.addWidget(button, 0, column)
        layout.addWidget(self.detail, 1, 0)
        layout.addWidget(self.opacity, 1, 1, 1, 4, Qt.AlignmentFlag.AlignRight)
        layout.setColumnStretch(0, 1)
        self.detail.setIndent(_SYMBOL + 4)
        self.shown.clicked.connect(self._on_shown)
        self.opacity.valueChanged.connect(self._on_opacity)

    @property
    def controls(self) -> list[QWidget]:
        """In the order in which Tab reaches them."""
        return [self.shown, self.ask, self.go_to, self.remove, self.opacity]

    def show_overlay(
        self, overlay: Overlay, contents: Contents | None, failure: Failure | None, sightings: Sightings | None
    ) -> None:
        self.shown.setChecked(overlay.visible)
        show_share(self.opacity, overlay.opacity)
        self.ask.setVisible(bool(contents and contents.polygons and overlay.visible))
        self.go_to.setEnabled(contents is not None)
        self.detail.setText("Cannot be read" if failure else _detail(overlay, contents, sightings))
        self.detail.setToolTip(tip(failure.message) if failure else "")

    def show_symbol(self, overlay: Overlay, tint: str | None, theme: Theme) -> None:
        self.shown.setIcon(_symbol(overlay, tint, theme))
        for button in (self.go_to, self.remove):
            button.colour_icon(theme)

    def _on_shown(self, visible: bool) -> None:
        self.edited.emit({"visible": visible})

    def _on_opacity(self, percent: int) -> None:
        self.edited.emit({"opacity": percent / 100})


def _name(control: QWidget, name: str, *own_keys: Qt.Key) -> None:
    control.setAccessibleName(name)
    control.setToolTip(tip(name))
    keep_keys(control, *own_keys)


def _detail(overlay: Overlay, contents: Contents | None, sightings: Sightings | None) -> str:
    if contents is None:
        return "Opening…"
    if overlay.kind == "records":
        return "Records" if sightings is None or len(sightings.lat) else "No records of this species"
    if contents.scale:
        lowest, highest = contents.scale.ticks.values()
        return f"Light {lowest}, dark {highest}"
    if overlay.kind == "raster":
        return "In its own colours"
    return counted(contents.polygons, "polygon") if contents.polygons else "Lines or points"


def _symbol(overlay: Overlay, tint: str | None, theme: Theme) -> QIcon:
    """As the map draws it."""
    picture = QPixmap(_SYMBOL * _SYMBOL_SHARPNESS, _SYMBOL * _SYMBOL_SHARPNESS)
    picture.setDevicePixelRatio(_SYMBOL_SHARPNESS)
    picture.fill(Qt.GlobalColor.transparent)
    box = QRectF(2, 3, _SYMBOL - 4, _SYMBOL - 6)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if tint is None:
            greys = QLinearGradient(box.topLeft(), QPointF(box.right(), box.top()))
            greys.setColorAt(0, colour(theme.muted, 0.15))
            greys.setColorAt(1, colour(theme.muted))
            painter.fillRect(box, greys)
        elif overlay.kind == "records":
            middle = np.array([_SYMBOL / 2])
            draw_diamonds(painter, middle, middle, RECORD_SIZE, tint)
        else:
            painter.setPen(pen(tint, 2))
            painter.drawRect(box)
    return QIcon(picture)
