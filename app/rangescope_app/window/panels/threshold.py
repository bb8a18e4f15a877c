"""The one threshold: a logarithmic slider, and a box for any other value."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSlider, QWidget

from rangescope_app.window.state import Store
from rangescope_app.window.widgets import keep_keys, label, tip

_LADDER = [float(f"{digits}e{power}") for power in range(-4, 0) for digits in (1, 1.5, 2, 3, 5, 7)] + [0.9]


class ThresholdControl(QWidget):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._shown = store, -1.0
        self.slider, self.box = QSlider(Qt.Orientation.Horizontal), QLineEdit()
        self.slider.setRange(0, len(_LADDER) - 1)
        self.slider.setPageStep(3)
        self.slider.setAccessibleName("Threshold")
        keep_keys(self.slider)
        self.box.setFixedWidth(62)
        self.box.setAccessibleName("Threshold, as a number from 0 to 1")
        self.setToolTip(
            tip(
                "A species is expected where its value reaches this. It sets the list, richness, seasons, the outline "
                "and occupied area. BirdNET uses 0.03."
            )
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (label("Threshold", size=13, muted=True), self.slider, self.box):
            layout.addWidget(widget)
        self.slider.valueChanged.connect(self._on_slide)
        self.box.editingFinished.connect(self._on_typed)
        store.changed.connect(self._show)
        self._show()

    def _on_slide(self, rung: int) -> None:
        self._store.update(threshold=_LADDER[rung])

    def _on_typed(self) -> None:
        """Anything but a number from 0 to 1 gives way to the threshold that is in force."""
        try:
            typed = float(self.box.text().replace(",", "."))
        except ValueError:
            typed = math.nan
        self._shown = -1
        if 0 <= typed <= 1:
            self._store.update(threshold=typed)
        self._show()

    def _show(self) -> None:
        threshold = self._store.state.threshold
        if threshold != self._shown:
            self._shown = threshold
            self.box.setText(f"{threshold:g}")
            self.slider.blockSignals(True)
            self.slider.setValue(sum(rung <= threshold for rung in _LADDER[1:]))
            self.slider.blockSignals(False)
