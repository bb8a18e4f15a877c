"""What a MiTREE read at the chosen place, and how far each input moved the chosen species."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from rangescope.arrays import Floats
from rangescope.layers.answers import InputExplanation
from rangescope.layers.catalogue import format_value
from rangescope.models.mitree.config import IMAGE
from rangescope_app.window.painting import RIGHT, draw_text, fill_rounded
from rangescope_app.window.session import Session
from rangescope_app.window.theme import THEMES, Theme, colour, font
from rangescope_app.window.widgets import label, tip

_ROW, _CHIP = 21, 126
_TITLES = {"image": "Image", "soil": "Soil or ground", "climate": "Climate", "ecoregion": "Ecoregion"}


class RasterInputsPanel(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.title, self.words, self.sheet = label(bold=True), label(size=13, muted=True, wrap=True), _Sheet()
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
        session, story, chosen = self._session, self._session.inputs.result, self._session.main.chosen
        self.sheet.setVisible(story is not None)
        if story and chosen:
            self.title.setText(f"{chosen.name_in(session.state.language)}: {format_value(story.value)}")
            self.words.setText("Each bar is how much higher or lower the value is than it would be without that input.")
            self.sheet.show_story(story, THEMES[session.state.theme])
        else:
            self.title.setText("The model's inputs")
            self.words.setText(
                session.why_no_explanation(session.inputs) or "Click one place on the map to see what it reads."
            )


class _Sheet(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._theme, self.chip = THEMES["light"], QImage()
        self.moves: dict[str, float] = {}
        self.lines: list[tuple[str, str | None]] = []  # a heading has no value
        self.setAccessibleName("The inputs at this place")
        self.setToolTip(
            tip("Inputs overlap in what they tell, so the bars need not add up. Values are the chip's mean.")
        )

    def show_story(self, story: InputExplanation, theme: Theme) -> None:
        self._theme, self.moves = theme, story.moves
        self.chip = _picture(story.chips[IMAGE]) if IMAGE in story.chips else QImage()
        self.lines = [("Ecoregion", None), (story.ecoregion, "")] if story.ecoregion else []
        for shape in story.shapes:
            across = f", {shape.size * shape.metres / 1000:,.3g} km across" if shape.metres else ""
            self.lines.append((_TITLES[shape.name] + across, None))
            means = np.nanmean(story.chips[shape.name], axis=(1, 2)).tolist()
            self.lines += [
                (name, _amount(mean, unit)) for name, mean, unit in zip(shape.channels, means, shape.units, strict=True)
            ]
        self.setFixedHeight(_CHIP + 8 + _ROW * len(self.lines))
        self.setAccessibleDescription("; ".join(f"{name} {move:+.2f}" for name, move in story.moves.items()))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, width, left = self._theme, self.width(), 0 if self.chip.isNull() else _CHIP + 14
        reach, middle = max([0.1, *map(abs, self.moves.values())]), (left + width) / 2
        with QPainter(self) as painter:
            painter.drawImage(QRectF(0, 0, _CHIP, _CHIP), self.chip)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, (name, move) in enumerate(self.moves.items()):
                box = QRectF(left, 32 * row, width - left, 18)
                draw_text(painter, box, _TITLES[name], font(13), theme.text)
                draw_text(painter, box, f"{round(move, 2) + 0.0:+.2f}".replace("-", "−"), font(13), theme.text, RIGHT)
                fill_rounded(painter, QRectF(left, box.bottom() + 1, box.width(), 7), theme.raised, 3)
                bar = QRectF(middle, box.bottom() + 1, box.width() / 2 * move / reach, 7).normalized()
                fill_rounded(painter, bar, theme.habitat if move > 0 else theme.muted, 3)
                painter.fillRect(QRectF(middle, box.bottom(), 1, 9), colour(theme.muted))
            for row, (name, value) in enumerate(self.lines):
                box = QRectF(0, _CHIP + 8 + _ROW * row, width, _ROW)
                draw_text(painter, box, name, font(13, bold=value is None), theme.text)
                draw_text(painter, box, value or "", font(13), theme.muted, RIGHT)


def _picture(chip: Floats) -> QImage:
    """The first three channels as red, green and blue, stretched together so that their balance is kept."""
    colours = chip[:3] if len(chip) >= 3 else chip[[0, 0, 0]]
    low, high = np.nanpercentile(colours, (1, 99))
    low -= 0.2 * (high - low)
    shades = np.nan_to_num((colours - low) / (high - low + 1e-9)).clip(0, 1) * 225
    pixels = np.ascontiguousarray(shades.transpose(1, 2, 0), dtype=np.uint8)
    return QImage(pixels.data, len(pixels), len(pixels), 3 * len(pixels), QImage.Format.Format_RGB888).copy()


def _amount(value: float, unit: str) -> str:
    number = f"{value:,.0f}" if abs(value) >= 50 or unit == "%" else f"{value:.2f}"
    return f"{number} ({unit})" if any(character.isdigit() for character in unit) else f"{number} {unit}"
