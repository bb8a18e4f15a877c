"""Problems and offers, shown above the map without stopping anything."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QHBoxLayout, QPushButton, QWidget

from rangescope_app.window.widgets import keep_keys, label


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setAccessibleName("Problem")
        self.message, self._log = label(wrap=True), ""
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.retry, self._copy, self.dismiss = (QPushButton(text) for text in ("Try again", "Copy details", "Dismiss"))
        self.take_up = QPushButton()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(14, 6, 14, 6)
        layout.addWidget(self.message, 1)
        for button in (self.take_up, self.retry, self._copy, self.dismiss):
            keep_keys(button, Qt.Key.Key_Space)
            layout.addWidget(button)
        self._copy.clicked.connect(self._copy_log)
        for button in (self.take_up, self.retry, self.dismiss):
            button.clicked.connect(self.hide)
        self.hide()

    def tell(self, message: str, log: str = "", *, can_retry: bool = False) -> None:
        self.message.setText(message)
        self.setAccessibleDescription(message)
        self._log = log
        self._copy.setVisible(bool(log))
        self.retry.setVisible(can_retry)
        self.take_up.hide()
        self._look_like("Problem")
        self.show()

    def offer(self, message: str, action: str) -> None:
        self.tell(message)
        self.take_up.setText(action)
        self.take_up.show()
        self._look_like("Offer")

    def _look_like(self, kind: str) -> None:
        self.setAccessibleName(kind)
        self.style().polish(self)  # the style sheet picks its colour by that name

    def _copy_log(self) -> None:
        QApplication.clipboard().setText(f"{self.message.text()}\n\n{self._log}")
