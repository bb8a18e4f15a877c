"""The habitat gate inspector."""

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QScrollArea, QVBoxLayout, QWidget

from rangescope.layers.answers import HabitatExplanation
from rangescope.layers.catalogue import FEATURE_PREFIX, NO_HABITAT_HEAD, format_value
from rangescope.models.card import Feature
from rangescope.models.registry.catalogue import STARTER
from rangescope.weeks import week_label
from rangescope_app.window.painting import CENTRE, RIGHT, draw_text, fill_rounded
from rangescope_app.window.panels.chart import Curve, YearChart
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES, Theme, colour, font
from rangescope_app.window.widgets import keep_keys, label, row, tip

_ROW = 22
_MARGIN = 14


class HabitatPanel(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._watch = session, ChangeDetector()
        self.title, self.words = label(bold=True), label(size=13, muted=True, wrap=True)
        self.offer = QPushButton("Switch to the starter model")
        keep_keys(self.offer, Qt.Key.Key_Space)
        self.offer.clicked.connect(self._use_starter)
        self.blend, self.features = _Blend(), _Features()
        self.chart = YearChart("The gate and both predictions through the year", 130)
        for rows in (self.blend, self.features):
            rows.layer_chosen.connect(self._map_layer)
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 10, 0, 8)
        layout.setSpacing(6)
        for text in (self.title, self.words):
            text.setContentsMargins(_MARGIN, 0, _MARGIN, 0)
            layout.addWidget(text)
        layout.addWidget(self.offer, alignment=Qt.AlignmentFlag.AlignHCenter)
        for widget in (self.blend, row((self.chart, 1), margins=(8, 0)), self.features):
            layout.addWidget(widget)
        layout.addStretch(1)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setAccessibleName("Habitat")

    def refresh(self) -> None:
        session, state, info = self._session, self._session.state, self._session.main.info
        story, chosen, theme = session.habitat.result, session.main.chosen, THEMES[state.theme]
        self.offer.setVisible(bool(info and not info.has_habitat_head))
        for widget in (self.blend, self.chart, self.features):
            widget.setVisible(story is not None)
        if story is None or chosen is None or info is None:
            self.title.setText("The habitat gate")
            self.words.setText(self._why_empty())
            return
        week = session.week or int(story.result.argmax()) + 1
        gate = float(story.gate[week - 1])
        self.title.setText(f"{chosen.name_in(state.language)} · {week_label(week)}")
        self.words.setText(
            f"The gate is {gate:.2f}: {gate:.0%} of this prediction comes directly from place and week, and "
            f"{1 - gate:.0%} from the habitat that the model expects here. A high gate means less habitat influence."
        )
        self.blend.show_week(story, week, theme)
        self.features.show_week(story, week, theme, info.features)
        if self._watch.changed(theme, by_identity=(story,)):
            curves = [Curve(story.result, theme.accent, filled=True), Curve(story.gate, theme.muted, dashed=True)]
            self.chart.plot([Curve(story.direct, theme.direct), Curve(story.habitat, theme.habitat), *curves], theme)

    def _why_empty(self) -> str:
        session, info = self._session, self._session.main.info
        if info and not info.has_habitat_head:
            return f"{info.card.name} {NO_HABITAT_HEAD}"
        hint = "Click one place on the map to see how much habitat shapes its prediction."
        return session.why_no_explanation(session.habitat) or hint

    def _use_starter(self) -> None:
        self._session.store.update(model=STARTER)

    def _map_layer(self, name: str) -> None:
        self._session.store.update(layer=name)


class _LayerRows(QWidget):
    """Painted rows under a heading. A click on one maps it."""

    layer_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.theme = THEMES["light"]
        self.layers: list[str] = []
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def box(self, line: int, left: float, width: float) -> QRectF:
        """`left` and `width` are shares of the room. The heading is row -1."""
        room = self.width() - 2 * _MARGIN
        return QRectF(_MARGIN + left * room, (line + 1) * _ROW, width * room, _ROW)

    def set_rows(self, layers: list[str], description: str, theme: Theme) -> None:
        self.layers, self.theme = layers, theme
        self.setFixedHeight((len(layers) + 1) * _ROW)
        self.setAccessibleDescription(description)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if 0 <= (line := int(event.position().y() // _ROW) - 1) < len(self.layers):
            self.layer_chosen.emit(self.layers[line])


class _Blend(_LayerRows):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, float, str, str]] = []  # name, value, weight, colour
        self.setAccessibleName("How the two predictions blend")
        self.setToolTip(
            tip(
                "The two are blended as log-odds: gate × direct + (1 − gate) × habitat. So the result lies between "
                "them, but is not their plain average. Click a row to map it."
            )
        )

    def show_week(self, story: HabitatExplanation, week: int, theme: Theme) -> None:
        gate, direct, habitat, result = (
            float(one[week - 1]) for one in (story.gate, story.direct, story.habitat, story.result)
        )
        self.rows = [
            ("Direct", direct, f"{gate:.0%}", theme.direct),
            ("Habitat", habitat, f"{1 - gate:.0%}", theme.habitat),
            ("Result", result, "", theme.accent),
            ("Gate (dashed)", gate, "", theme.muted),
        ]
        description = "; ".join(f"{name} {format_value(value)}" for name, value, *_ in self.rows)
        self.set_rows(["direct", "habitat", "range", "gate"], description, theme)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_text(painter, self.box(-1, 0.7, 0.15), "Value", font(12), theme.muted, RIGHT)
            draw_text(painter, self.box(-1, 0.85, 0.15), "Weight", font(12), theme.muted, RIGHT)
            for line, (name, value, weight, tint) in enumerate(self.rows):
                draw_text(painter, self.box(line, 0, 0.25), name, font(13, bold=True), tint)
                fill_rounded(painter, self.box(line, 0.25, 0.47).adjusted(0, 7, 0, -7), theme.raised, 4)
                fill_rounded(painter, self.box(line, 0.25, 0.47 * value).adjusted(0, 7, 0, -7), tint, 4)
                draw_text(painter, self.box(line, 0.7, 0.15), format_value(value), font(13), theme.text, RIGHT)
                draw_text(painter, self.box(line, 0.85, 0.15), weight, font(13), theme.text, RIGHT)


class _Features(_LayerRows):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[tuple[str, str, float]] = []  # name, value with its unit, push
        self.setAccessibleName("The predicted environment")
        self.setToolTip(
            tip(
                "The environment as the model predicts it, not as measured. A bar shows how far a feature moves the "
                "habitat prediction's log-odds from the world's average. Features stand in for one another, so this "
                "is association, not cause. Click a row to map it."
            )
        )

    def show_week(self, story: HabitatExplanation, week: int, theme: Theme, features: tuple[Feature, ...]) -> None:
        # Ordered by the whole year, so that rows keep their places as the weeks play.
        order = np.argsort(-story.pushes.mean(axis=0)).tolist()
        values, pushes = story.environment[week - 1].tolist(), story.pushes[week - 1].tolist()
        self.rows = [(features[one].name, features[one].format(values[one]), pushes[one]) for one in order]
        description = "; ".join(f"{name} {value}, push {push:+.1f}" for name, value, push in self.rows)
        self.set_rows([FEATURE_PREFIX + name for name, *_ in self.rows], description, theme)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, reach = self.theme, max(1.0, *(abs(push) for *_, push in self.rows), 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_text(painter, self.box(-1, 0, 0.6), "Predicted environment", font(13, bold=True), theme.text)
            draw_text(painter, self.box(-1, 0.66, 0.34), "← lowers · raises →", font(12), theme.muted, CENTRE)
            for line, (name, value, push) in enumerate(self.rows):
                draw_text(painter, self.box(line, 0, 0.44), name, font(13), theme.text)
                draw_text(painter, self.box(line, 0.36, 0.28), value, font(13), theme.muted, RIGHT)
                painter.fillRect(self.box(line, 0.83, 0.003), colour(theme.rule))
                bar = self.box(line, 0.83, 0.16 * push / reach).normalized().adjusted(0, 6, 0, -6)
                fill_rounded(painter, bar, theme.habitat if push > 0 else theme.muted, 2)
                beside = self.box(line, 0.7, 0.12) if push > 0 else self.box(line, 0.845, 0.12)
                number = f"{push:+.1f}".replace("-", "−") if abs(push) >= 0.05 else ""
                draw_text(
                    painter, beside, number, font(11), theme.muted, RIGHT if push > 0 else Qt.AlignmentFlag.AlignLeft
                )
