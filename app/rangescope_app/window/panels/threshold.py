"""The one threshold: a logarithmic slider, a box for any other value, and a way back to the model's default."""

from bisect import bisect_right

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSlider, QToolButton, QWidget
from superqt.utils import signals_blocked

from rangescope.tables.numbers import number_in
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.widgets import keep_keys, label, tip

_STEPS = (
    0.001, 0.002, 0.003, 0.005, 0.007,
    0.01, 0.015, 0.02, 0.03, 0.05, 0.07,
    0.1, 0.15, 0.2, 0.3, 0.5, 0.7, 0.9,
)  # fmt: skip
_EXPLANATION = (
    "A species is expected where its value reaches this. It sets the list, richness, seasons, the outline and "
    "occupied area."
)


class ThresholdControl(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown = ChangeDetector()
        self._steps = list(_STEPS)  # with the model's default among them
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setPageStep(3)
        self.slider.setAccessibleName("Threshold")
        keep_keys(self.slider)
        self.box = QLineEdit()
        self.box.setFixedWidth(62)
        self.box.setAccessibleName("Threshold, as a number from 0 to 1")
        self.reset = QToolButton()
        self.reset.setText("Reset")
        self.reset.setProperty("square", True)
        self.reset.setAccessibleName("Go back to the model's default threshold")
        keep_keys(self.reset, Qt.Key.Key_Space)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (label("Threshold", size=13, muted=True), self.slider, self.box, self.reset):
            layout.addWidget(widget)
        # The slider must not change its length under the pointer when the button appears.
        policy = self.reset.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.reset.setSizePolicy(policy)
        self.slider.valueChanged.connect(self._on_slide)
        self.box.editingFinished.connect(self._on_typed)
        self.reset.clicked.connect(self._use_default)
        session.changed.connect(self._show)
        self._show()

    @property
    def _default(self) -> float | None:
        info = self._session.main.info
        return info.threshold if info else None

    def _choose(self, threshold: float) -> None:
        self._session.store.update(threshold=None if threshold == self._default else threshold)

    def _use_default(self) -> None:
        self._session.store.update(threshold=None)

    def _on_slide(self, step: int) -> None:
        self._choose(self._steps[step])

    def _on_typed(self) -> None:
        """An empty box means the default. Anything else but a number from 0 to 1 leaves the threshold as it is."""
        text = self.box.text().strip()
        typed = number_in(text)
        if not text:
            self._use_default()
        elif typed is not None and 0 <= typed <= 1:
            self._choose(typed)
        self._shown.forget()
        self._show()

    def _show(self) -> None:
        state = self._session.state
        threshold = self._session.main.threshold
        default = self._default
        if not self._shown.changed(state.threshold, default):
            return
        self.box.setText("" if threshold is None else f"{threshold:g}")
        self.reset.setVisible(state.threshold is not None)
        self._steps = sorted(_STEPS if default is None else {*_STEPS, default})
        with signals_blocked(self.slider):
            self.slider.setRange(0, len(self._steps) - 1)
            self.slider.setValue(bisect_right(self._steps, threshold or 0) - 1)
        about_default = "" if default is None else f" This model's default is {default:g}."
        self.setToolTip(tip(_EXPLANATION + about_default))
