"""The rows of the export form. Each turns what it holds into values of a job's options."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton, QWidget

from rangescope.errors import InputError
from rangescope_app.window.widgets import row

Values = dict[str, Any]  # by the options' names
Reader = Callable[[str], Values]


class Field(QObject):
    """A line to type in, or a list to choose from, or both. An empty one leaves its options at their defaults."""

    changed = Signal()

    def __init__(
        self,
        title: str,
        options: tuple[str, ...],
        *,
        read: Reader | None = None,
        choices: Mapping[str, Values] | None = None,
        text: str = "",
        hint: str = "",
        files: str = "",
    ) -> None:
        """It sets these `options`. `choices` are keyed by what is shown, and `read` takes any other text.

        With a filter for `files`, it has a button to browse for one.
        """
        super().__init__()
        self.title = title
        self.options = options
        self._read = read
        self._choices = dict(choices or {})
        self._files = files
        self.box = self._combo_box() if choices else self._line_edit()
        self.box.setAccessibleName(self.name)
        self.line = self.box.lineEdit() if isinstance(self.box, QComboBox) else self.box
        if self.line:
            self.line.setPlaceholderText(hint)
        self.widget: QWidget = self.box
        if files:
            self.widget = row((self.box, 1), browse_button(self._browse))
            self.widget.setFocusProxy(self.box)
        if text:
            self.text = text

    @property
    def name(self) -> str:
        """Its title, without the mark of its shortcut."""
        return self.title.replace("&", "")

    @property
    def text(self) -> str:
        return (self.box.currentText() if isinstance(self.box, QComboBox) else self.box.text()).strip()

    @text.setter
    def text(self, text: str) -> None:
        if isinstance(self.box, QComboBox):
            self.box.setCurrentText(text)
        else:
            self.box.setText(text)

    def values(self) -> Values:
        if self.text in self._choices:
            return self._choices[self.text]
        if not (self._read and self.text):
            return {}
        try:
            return self._read(self.text)
        except InputError as error:
            raise InputError(str(error), options=self.options) from None

    def _combo_box(self) -> QComboBox:
        box = QComboBox(editable=self._read is not None)
        box.addItems(list(self._choices))
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.currentTextChanged.connect(self.changed)
        return box

    def _line_edit(self) -> QLineEdit:
        line = QLineEdit()
        line.textChanged.connect(self.changed)
        return line

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self.box, self.name, "", self._files)
        self.text = path or self.text


def typed(title: str, option: str, parse: Callable[[str], Any] = str, **details: Any) -> Field:
    """A field for one option, whose value is what `parse` makes of the text. `details` go to `Field`."""
    return Field(title, (option,), read=lambda text: {option: parse(text)}, **details)


def choices_of(option: str, titles: Mapping[Any, str]) -> dict[str, Values]:
    """A field's choices, from the title of each value of one option."""
    return {title: {option: value} for value, title in titles.items()}


def browse_button(browse: Callable[[], None]) -> QPushButton:
    button = QPushButton("Browse…")
    button.setAutoDefault(False)
    button.clicked.connect(browse)
    return button
