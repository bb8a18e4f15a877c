"""Small painted tables for the Habitat tab, in which a click on a row maps its layer."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from rangescope.layers.catalogue import format_value
from rangescope_app.window.painting import RIGHT, draw_text, fill_rounded
from rangescope_app.window.theme import THEMES, Theme, font
from rangescope_app.window.widgets import tip

ROW_HEIGHT = 22


class LayerRows(QWidget):
    """Rows under a line of column headings. A subclass paints them, and says which layer a click is on."""

    layer_chosen = Signal(str)

    def __init__(self, name: str, explanation: str) -> None:
        super().__init__()
        self.theme = THEMES["light"]
        self._count = 0
        self.setAccessibleName(name)
        self.setToolTip(tip(explanation))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def box(self, row: int, left: float = 0, width: float = 1) -> QRectF:
        """`left` and `width` are shares of the widget's width. The headings are row -1."""
        return QRectF(left * self.width(), (row + 1) * ROW_HEIGHT, width * self.width(), ROW_HEIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = int(event.position().y() // ROW_HEIGHT) - 1
        if 0 <= row < self._count and (layer := self._layer_at(row, event.position().x() / self.width())):
            self.layer_chosen.emit(layer)

    def _layer_at(self, row: int, across: float) -> str | None:
        raise NotImplementedError

    def _rows_changed(self, descriptions: list[str], theme: Theme) -> None:
        """`descriptions` has one for each row, for screen readers."""
        self.theme = theme
        self._count = len(descriptions)
        self.setFixedHeight((self._count + 1) * ROW_HEIGHT)
        self.setAccessibleDescription("; ".join(descriptions))
        self.update()


class BlendRow(NamedTuple):
    title: str
    layer: str | None
    value: float
    top: float  # the value of a full bar
    weight: str
    colour: str


class BlendRows(LayerRows):
    def __init__(self) -> None:
        super().__init__(
            "How the two predictions blend",
            "The two are blended as log-odds: gate × direct + (1 − gate) × habitat. So the blend lies between them, "
            "but is not their plain average. Click a row to map it.",
        )
        self.rows: list[BlendRow] = []

    def show_rows(self, rows: list[BlendRow], theme: Theme) -> None:
        self.rows = rows
        self._rows_changed([f"{row.title} {format_value(row.value)}" for row in rows], theme)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_text(painter, self.box(-1, 0.7, 0.15), "Value", font(12), theme.muted, RIGHT)
            draw_text(painter, self.box(-1, 0.85, 0.15), "Weight", font(12), theme.muted, RIGHT)
            for number, row in enumerate(self.rows):
                draw_text(painter, self.box(number, 0, 0.25), row.title, font(13, bold=True), row.colour)
                bar = self.box(number, 0.25, 0.45).adjusted(0, 7, 0, -7)
                fill_rounded(painter, bar, theme.raised, 4)
                bar.setWidth(bar.width() * row.value / row.top)
                fill_rounded(painter, bar, row.colour, 4)
                draw_text(painter, self.box(number, 0.7, 0.15), format_value(row.value), font(13), theme.text, RIGHT)
                draw_text(painter, self.box(number, 0.85, 0.15), row.weight, font(13), theme.text, RIGHT)

    def _layer_at(self, row: int, across: float) -> str | None:
        return self.rows[row].layer


class Reading(NamedTuple):
    text: str  # with its unit
    layer: str


class EnvironmentRow(NamedTuple):
    title: str
    measured: Reading | None
    predicted: Reading | None


class EnvironmentRows(LayerRows):
    """What is measured at a place, beside what the regional model predicts there."""

    _PREDICTED_FROM = 0.72  # as a share of the width

    def __init__(self) -> None:
        super().__init__(
            "The measured and the predicted environment",
            "Measured values are read from maps of the land. Predicted ones are the regional model's own guess from "
            "the coordinates, and are smooth over hundreds of kilometres. Click a value to map it.",
        )
        self.rows: list[EnvironmentRow] = []

    def show_rows(self, rows: list[EnvironmentRow], theme: Theme) -> None:
        self.rows = rows
        self._rows_changed([_described(row) for row in rows], theme)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self.theme
        split = self._PREDICTED_FROM
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)

            def measured_box(number: int) -> QRectF:
                return self.box(number, 0.4, split - 0.4).adjusted(0, 0, -10, 0)

            def predicted_box(number: int) -> QRectF:
                return self.box(number, split, 1 - split).adjusted(0, 0, -8, 0)

            if any(row.measured for row in self.rows):
                draw_text(painter, measured_box(-1), "Measured", font(12, bold=True), theme.text, RIGHT)
            if any(row.predicted for row in self.rows):
                column = self.box(-1, split, 1 - split).united(self.box(len(self.rows) - 1, split, 1 - split))
                fill_rounded(painter, column, theme.raised, 6)
                draw_text(painter, predicted_box(-1), "Predicted", font(12, italic=True), theme.muted, RIGHT)
            for number, row in enumerate(self.rows):
                draw_text(painter, self.box(number, 0, 0.52), row.title, font(13), theme.text)
                if row.measured:
                    draw_text(painter, measured_box(number), row.measured.text, font(13), theme.text, RIGHT)
                if row.predicted:
                    italic = font(13, italic=True)
                    draw_text(painter, predicted_box(number), row.predicted.text, italic, theme.muted, RIGHT)

    def _layer_at(self, row: int, across: float) -> str | None:
        clicked = self.rows[row]
        if across >= self._PREDICTED_FROM:
            reading = clicked.predicted or clicked.measured
        else:
            reading = clicked.measured or clicked.predicted
        return reading.layer if reading else None


def _described(row: EnvironmentRow) -> str:
    readings = {"measured": row.measured, "predicted": row.predicted}
    return row.title + "".join(f", {source} {reading.text}" for source, reading in readings.items() if reading)
