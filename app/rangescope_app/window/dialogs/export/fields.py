"""The rows of the export form. Each turns what it holds into arguments of a command."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QPushButton, QWidget

from rangescope_app.window.widgets import row

Arguments = list[str]
Reader = Callable[[str], Arguments]


class Field(QObject):
    """A line to type in, or a list to choose from, or both. An empty one gives no arguments.

    `choices` maps what is shown to its arguments; `read` takes any other text.
    """

    changed = Signal()

    def __init__(
        self,
        title: str,
        read: Reader | None = None,
        text: str = "",
        *,
        choices: Mapping[str, Arguments] | None = None,
        hint: str = "",
        files: str = "",
    ) -> None:
        """With a filter for `files`, it has a button to browse for one."""
        super().__init__()
        self.title, self._read, self._choices, self._files = title, read, dict(choices or {}), files
        self.box: QComboBox | QLineEdit = QComboBox(editable=read is not None) if choices else QLineEdit()
        self.box.setAccessibleName(title.replace("&", ""))
        if isinstance(self.box, QComboBox):
            self.box.addItems(list(self._choices))
            self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self.box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            self.box.currentTextChanged.connect(self.changed)
        else:
            self.box.textChanged.connect(self.changed)
        self.line = self.box.lineEdit() if isinstance(self.box, QComboBox) else self.box
        if self.line:
            self.line.setPlaceholderText(hint)
        self.box.setToolTip(hint)
        self.widget: QWidget = row((self.box, 1), browse_button(self._browse)) if files else self.box
        self.widget.setFocusProxy(self.box if files else None)  # type: ignore[arg-type]
        if text:
            self.text = text

    @property
    def text(self) -> str:
        return (self.box.currentText() if isinstance(self.box, QComboBox) else self.box.text()).strip()

    @text.setter
    def text(self, text: str) -> None:
        (self.box.setCurrentText if isinstance(self.box, QComboBox) else self.box.setText)(text)

    def arguments(self) -> Arguments:
        if self.text in self._choices:
            return self._choices[self.text]
        return self._read(self.text) if self._read and self.text else []

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self.box, self.box.accessibleName(), "", self._files)
        self.text = path or self.text


def browse_button(browse: Callable[[], None]) -> QPushButton:
    button = QPushButton("Browse…")
    button.setAutoDefault(False)
    button.clicked.connect(browse)
    return button


def option(name: str, default: str | None = None) -> Reader:
    return lambda text: [] if text == default else [name, text]


def number(name: str, default: str | None = None) -> Reader:
    return lambda text: option(name, default)(text.replace(",", "."))


def path_or_text(name: str) -> Reader:
    return lambda text: [name, absolute(text) if text.startswith("~") else text]


def names(name: str) -> Reader:
    """A file of names, or names with commas or semicolons between them."""

    def read(text: str) -> Arguments:
        listed = [absolute(text)] if text.lower().endswith(".txt") else re.split(r"\s*[,;]\s*", text)
        return [argument for one in listed if one for argument in (name, one)]

    return read


def absolute(text: str) -> str:
    """A name without a folder is in the user's own, since a window has no working folder that users know of."""
    return str(Path.home() / re.sub(r"^~[/\\]?", "", text))


def choices_of(name: str, titles: Mapping[str, str], default: str) -> dict[str, Arguments]:
    """From each value's title."""
    return {title: option(name, default)(value) for value, title in titles.items()}


def figures(values: Sequence[float]) -> Arguments:
    return [f"{round(value, 4) + 0.0:.10g}" for value in values]
