"""The Habitat tab: what is measured at the chosen place and what it does for a species, and then the gate."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QScrollArea, QVBoxLayout, QWidget

from rangescope.layers.answers import HabitatExplanation
from rangescope.layers.catalogue import FEATURE_PREFIX, NO_HABITAT_HEAD, format_value
from rangescope.models.card import ModelInfo
from rangescope.models.registry.catalogue import STARTER
from rangescope.weeks import week_label
from rangescope_app.window.panels.gate import GateSection
from rangescope_app.window.panels.layer_rows import EnvironmentRow, EnvironmentRows, Reading
from rangescope_app.window.session import Session
from rangescope_app.window.theme import THEMES
from rangescope_app.window.widgets import keep_keys, label

_HINT = "Click one place on the map to see what is measured there, and what that does for the species."


class HabitatPanel(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.title = label(bold=True)
        self.words = label(size=13, muted=True, wrap=True)
        self.offer_habitat = QPushButton("Switch local habitat on")
        self.offer_starter = QPushButton("Switch to the starter model")
        self.gate = GateSection()
        self.environment = EnvironmentRows()
        self._lay_out()
        self.offer_habitat.clicked.connect(self._use_local_habitat)
        self.offer_starter.clicked.connect(self._use_starter)
        for rows in (self.gate.blend, self.environment):
            rows.layer_chosen.connect(self._map_layer)

    def refresh(self) -> None:
        session = self._session
        info = session.main.info
        chosen = session.main.chosen
        explanation = session.habitat.result
        self.offer_habitat.setVisible(bool(info and info.takes_local_habitat and not info.local_habitat))
        self.offer_starter.setVisible(bool(info and not info.explains_habitat))
        self.gate.setVisible(bool(explanation and explanation.blend and explanation.limit != 0))
        self.environment.setVisible(explanation is not None)
        if explanation is None or chosen is None or info is None:
            self.title.setText("Habitat")
            self.words.setText(self._why_empty())
            return
        theme = THEMES[session.state.theme]
        week = session.week or int(explanation.result.argmax()) + 1
        self.title.setText(f"{chosen.name_in(session.state.language)} · {week_label(week)}")
        self.words.setText(_summary(explanation, week))
        if explanation.blend:
            self.gate.explain(explanation.blend, explanation.regional, week, theme)
        self.environment.show_rows(_environment_rows(info, explanation, week), theme)

    def _lay_out(self) -> None:
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(14, 10, 14, 8)
        layout.setSpacing(6)
        layout.addWidget(self.title)
        layout.addWidget(self.words)
        for offer in (self.offer_habitat, self.offer_starter):
            keep_keys(offer, Qt.Key.Key_Space)
            layout.addWidget(offer, alignment=Qt.AlignmentFlag.AlignLeft)
        layout.addWidget(self.gate)
        layout.addWidget(self.environment)
        layout.addStretch(1)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setAccessibleName("Habitat")

    def _why_empty(self) -> str:
        info = self._session.main.info
        if info and not info.explains_habitat:
            return f"{info.card.name} {NO_HABITAT_HEAD}"
        return self._session.why_no_explanation(self._session.habitat) or _HINT

    def _use_local_habitat(self) -> None:
        self._session.store.update(local_habitat=True)

    def _use_starter(self) -> None:
        self._session.store.update(model=STARTER)

    def _map_layer(self, name: str) -> None:
        self._session.store.update(layer=name)


def _summary(explanation: HabitatExplanation, week: int) -> str:
    if explanation.limit == 0:
        return "This place is outside its range, so its value is 0 whatever the habitat."
    value = format_value(float(explanation.result[week - 1]))
    if explanation.local is None:
        words = f"Its value is {value}. Local habitat is off, so nothing measured plays a part."
    else:
        regional = format_value(float(explanation.regional[week - 1]))
        words = f"The region gives it {regional}, and the land here makes that {value}."
    if explanation.limit is not None and explanation.limit < 0.95:
        words += f" This is the edge of its range, which leaves {explanation.limit:.0%} of the value."
    return words


def _environment_rows(info: ModelInfo, explanation: HabitatExplanation, week: int) -> list[EnvironmentRow]:
    predicted = {}
    if explanation.blend:
        for feature, value in zip(info.features, explanation.blend.environment[week - 1].tolist(), strict=True):
            predicted[feature.name] = Reading(feature.format(value), FEATURE_PREFIX + feature.name)
    return [EnvironmentRow(title, None, reading) for title, reading in predicted.items()]
