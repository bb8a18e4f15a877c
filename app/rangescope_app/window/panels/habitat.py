"""The Habitat tab: what is measured at the chosen place and what it does for a species, and then the gate."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QScrollArea, QVBoxLayout, QWidget

from rangescope.habitat.catalogue import ELEVATION_LAYER
from rangescope.habitat.explanation import LocalExplanation
from rangescope.layers.answers import HabitatExplanation
from rangescope.layers.catalogue import LOCAL, NO_HABITAT_HEAD, format_value
from rangescope.models.card import Feature, ModelInfo
from rangescope.models.registry.catalogue import STARTER
from rangescope.weeks import week_label
from rangescope_app.window.panels.environment import environment_rows
from rangescope_app.window.panels.gate import GateSection
from rangescope_app.window.panels.layer_rows import EnvironmentRows
from rangescope_app.window.panels.local_factors import LocalFactors
from rangescope_app.window.session import Session
from rangescope_app.window.theme import THEMES
from rangescope_app.window.widgets import keep_keys, label

_EDGE_OF_RANGE = 0.95  # a range limit below this is worth a word
_COVERS_NAMED = 3
_HINT = "Click one place on the map to see what is measured there, and what that does for the species."


class HabitatPanel(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.title = label(bold=True)
        self.words = label(size=13, wrap=True)
        self.offer_habitat = QPushButton("Switch local habitat on")
        self.offer_starter = QPushButton("Switch to the starter model")
        self.factors = LocalFactors()
        self.gate = GateSection()
        self._environment_title = label("The environment here", bold=True)
        self._environment_title.setContentsMargins(0, 8, 0, 0)
        self.environment = EnvironmentRows()
        self._lay_out()
        self.offer_habitat.clicked.connect(self._use_local_habitat)
        self.offer_starter.clicked.connect(self._use_starter)
        self.factors.total_clicked.connect(self._map_local_term)
        for rows in (self.gate.blend, self.environment):
            rows.layer_chosen.connect(self._map_layer)

    def refresh(self) -> None:
        session = self._session
        info = session.main.info
        chosen = session.main.chosen
        explanation = session.habitat.result
        self.offer_habitat.setVisible(bool(info and info.takes_local_habitat and not info.local_habitat))
        self.offer_starter.setVisible(bool(info and not info.explains_habitat))
        if explanation is None or chosen is None or info is None:
            for section in (self.factors, self.gate, self._environment_title, self.environment):
                section.hide()
            self.title.setText("Habitat")
            self.words.setText(self._why_empty())
            return
        theme = THEMES[session.state.theme]
        week = session.week or int(explanation.result.argmax()) + 1
        self.title.setText(f"{chosen.name_in(session.state.language)} · {week_label(week)}")
        self.words.setText(_opening_words(explanation, week))

        # Beyond the range limit the parts of a value mean nothing.
        in_range = explanation.limit != 0
        local = explanation.local
        self.factors.setVisible(bool(in_range and local and local.factors))
        if in_range and local and local.factors:
            self.factors.explain(local, week, _outcome(explanation, week), theme)
        self.gate.setVisible(bool(in_range and explanation.blend))
        if in_range and explanation.blend:
            self.gate.explain(explanation.blend, explanation.regional, week, theme)
        rows = environment_rows(local.measured if local else (), _predictions(info, explanation, week))
        self.environment.show_rows(rows, theme)
        for widget in (self._environment_title, self.environment):
            widget.setVisible(bool(rows))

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
        for section in (self.factors, self.gate, self._environment_title, self.environment):
            layout.addWidget(section)
        layout.addStretch(1)
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setAccessibleName("Habitat")

    def _why_empty(self) -> str:
        info = self._session.main.info
        if info and not info.explains_habitat:
            return f"Local habitat is off, and {info.card.name} {NO_HABITAT_HEAD}"
        return self._session.why_no_explanation(self._session.habitat) or _HINT

    def _use_local_habitat(self) -> None:
        self._session.store.update(local_habitat=True)

    def _use_starter(self) -> None:
        self._session.store.update(model=STARTER)

    def _map_local_term(self) -> None:
        self._map_layer(LOCAL)

    def _map_layer(self, name: str) -> None:
        self._session.store.update(layer=name)


def _opening_words(explanation: HabitatExplanation, week: int) -> str:
    """What is measured here, and why no factors follow, if none do."""
    local = explanation.local
    sentences = []
    if local and local.measured:
        sentences.append(_measured_here(local))
    if explanation.limit == 0:
        sentences.append("This place is outside its range, so its value is 0 whatever the habitat.")
    elif local is None:
        value = format_value(float(explanation.result[week - 1]))
        sentences.append(f"Its value is {value}. Local habitat is off, so nothing measured plays a part.")
    elif local.reason:
        sentences.append(local.reason)
    if explanation.limit and explanation.limit < _EDGE_OF_RANGE:
        sentences.append(f"This is the edge of its range, which leaves {explanation.limit:.0%} of its regional value.")
    return " ".join(sentences)


def _measured_here(local: LocalExplanation) -> str:
    elevation = next(one.text for one in local.measured if one.name == ELEVATION_LAYER.name)
    commonest = list(local.cover.items())[:_COVERS_NAMED]
    covers = ", ".join(f"{share:.0%} {name}" for name, share in commonest)
    return f"Measured here: {elevation}; {covers}."


def _outcome(explanation: HabitatExplanation, week: int) -> str:
    regional = format_value(float(explanation.regional[week - 1]))
    result = format_value(float(explanation.result[week - 1]))
    return f"The region gives it {regional}, and the land here makes that {result}"


def _predictions(info: ModelInfo, explanation: HabitatExplanation, week: int) -> dict[Feature, float]:
    if explanation.blend is None:
        return {}
    return dict(zip(info.features, explanation.blend.environment[week - 1].tolist(), strict=True))
