"""The rasters that a model read at the chosen place, and how far each input moved the chosen species."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from rangescope.arrays import Floats
from rangescope.layers.answers import InputExplanation
from rangescope.layers.catalogue import format_value
from rangescope_app.window.painting import RIGHT, draw_signed_bar, draw_text
from rangescope_app.window.session import Session
from rangescope_app.window.theme import THEMES, Theme, font
from rangescope_app.window.widgets import as_heading, label, tip

_LINE_HEIGHT = 21
_BAR_SPACING = 32
_PICTURE_SIZE = 126


class RasterInputsPanel(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.title = label(bold=True)
        self.words = label(size=13, muted=True, wrap=True)
        self.sheet = _InputsSheet()
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(14, 10, 14, 8)
        for widget in (self.title, self.words, self.sheet):
            layout.addWidget(widget)
        layout.addStretch(1)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setAccessibleName("Inputs")

    def refresh(self) -> None:
        session = self._session
        explanation = session.inputs.result
        chosen = session.main.chosen
        self.sheet.setVisible(explanation is not None)
        if explanation and chosen:
            self.title.setText(f"{chosen.name_in(session.state.language)}: {format_value(explanation.value)}")
            self.words.setText("Each bar is how much higher or lower the value is than it would be without that input.")
            self.sheet.explain(explanation, THEMES[session.state.theme])
        else:
            hint = "Click one place on the map to see what it reads."
            self.title.setText("The model's inputs")
            self.words.setText(session.why_no_explanation(session.inputs) or hint)


class _InputsSheet(QWidget):
    """A picture of the place with a bar for each input beside it, and under them each channel's value."""

    def __init__(self) -> None:
        super().__init__()
        self._theme = THEMES["light"]
        self.chip = QImage()
        self.moves: dict[str, float] = {}
        self.lines: list[tuple[str, str | None]] = []  # a name and its value; a heading has none
        self.setAccessibleName("The inputs at this place")
        self.setToolTip(
            tip("Inputs overlap in what they tell, so the bars need not add up. Values are the chip's mean.")
        )

    def explain(self, explanation: InputExplanation, theme: Theme) -> None:
        self._theme = theme
        self.moves = explanation.moves
        # A model lists its image first, if it has one.
        self.chip = _picture(explanation.chips[explanation.shapes[0].name]) if explanation.shapes else QImage()
        self.lines = [("Ecoregion", None), (explanation.ecoregion, "")] if explanation.ecoregion else []
        for shape in explanation.shapes:
            across = f", {shape.size * shape.metres / 1000:,.3g} km across" if shape.metres else ""
            self.lines.append((as_heading(shape.name) + across, None))
            means = np.nanmean(explanation.chips[shape.name], axis=(1, 2)).tolist()
            for channel, mean, unit in zip(shape.channels, means, shape.units, strict=True):
                self.lines.append((channel, _amount(mean, unit)))
        self.setFixedHeight(self._lines_top + _LINE_HEIGHT * len(self.lines))
        self.setAccessibleDescription("; ".join(f"{name} {move:+.2f}" for name, move in self.moves.items()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(QRectF(0, 0, _PICTURE_SIZE, _PICTURE_SIZE), self.chip)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._draw_moves(painter)
            for number, (name, value) in enumerate(self.lines):
                box = QRectF(0, self._lines_top + _LINE_HEIGHT * number, self.width(), _LINE_HEIGHT)
                draw_text(painter, box, name, font(13, bold=value is None), self._theme.text)
                draw_text(painter, box, value or "", font(13), self._theme.muted, RIGHT)

    @property
    def _lines_top(self) -> int:
        return max(_PICTURE_SIZE, _BAR_SPACING * len(self.moves)) + 8

    def _draw_moves(self, painter: QPainter) -> None:
        left = 0 if self.chip.isNull() else _PICTURE_SIZE + 14
        longest = max([0.1, *map(abs, self.moves.values())])
        for number, (name, move) in enumerate(self.moves.items()):
            box = QRectF(left, _BAR_SPACING * number, self.width() - left, 18)
            draw_text(painter, box, as_heading(name), font(13), self._theme.text)
            draw_text(painter, box, f"{move:+z.2f}".replace("-", "−"), font(13), self._theme.text, RIGHT)
            draw_signed_bar(painter, QRectF(left, box.bottom() + 1, box.width(), 7), move / longest, self._theme)


def _picture(chip: Floats) -> QImage:
    """The first three channels as red, green and blue, stretched together so that their balance is kept."""
    colours = chip[:3] if len(chip) >= 3 else chip[[0, 0, 0]]
    low, high = np.nanpercentile(colours, (1, 99))
    low -= 0.2 * (high - low)
    shades = np.nan_to_num((colours - low) / (high - low + 1e-9)).clip(0, 1) * 225
    pixels = np.ascontiguousarray(shades.transpose(1, 2, 0), dtype=np.uint8)
    side = len(pixels)
    return QImage(pixels.data, side, side, 3 * side, QImage.Format.Format_RGB888).copy()


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 50 or unit == "%" else f"{value:.2f}"
    return f"{number} ({unit})" if any(character.isdigit() for character in unit) else f"{number} {unit}"
