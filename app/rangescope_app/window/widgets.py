"""Plain widgets, set up the same way everywhere."""

import html

from PySide6.QtCore import QEvent, QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QToolButton, QWidget
from superqt import QElidingLabel

from rangescope_app.window.theme import font

_ARROWS = Qt.Key.Key_Left, Qt.Key.Key_Right


def label(text: str = "", *, size: int = 14, bold: bool = False, muted: bool = False, wrap: bool = False) -> QLabel:
    """Its text is never read as markup. Text that is set later wraps or is cut short, and never widens the window."""
    if wrap or text:
        made = QLabel(wordWrap=wrap)
    else:
        made = QElidingLabel()
        made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setFont(font(size, bold=bold))
    made.setText(text)
    made.setProperty("muted", muted)
    return made


def as_heading(phrase: str) -> str:
    """With a capital first letter. Unlike `str.capitalize`, it leaves the other letters alone."""
    return phrase[:1].upper() + phrase[1:]


def tip(text: str) -> str:
    """A tooltip that wraps, and is never read as markup."""
    return f"<p>{html.escape(text)}</p>"


def button(action: QAction, *, with_text: bool = False) -> QToolButton:
    made = QToolButton()
    made.setDefaultAction(action)
    made.setAccessibleName(action.iconText())
    made.setIconSize(QSize(18, 18))
    made.setProperty("square", not with_text)
    style = Qt.ToolButtonStyle.ToolButtonTextOnly if with_text else Qt.ToolButtonStyle.ToolButtonIconOnly
    made.setToolButtonStyle(style)
    keep_keys(made, Qt.Key.Key_Space)
    return made


def row(*items: QWidget | tuple[QWidget, int] | None, margins: tuple[int, int] = (0, 0), name: str = "") -> QWidget:
    """Widgets side by side. A pair gives a widget's stretch, and None is empty space."""
    made = QWidget()
    made.setObjectName(name)
    layout = QHBoxLayout(made)
    layout.setContentsMargins(*margins, *margins)
    layout.setSpacing(8)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, tuple):
            layout.addWidget(*item)
        else:
            layout.addWidget(item)
    return made


def keep_keys(widget: QWidget, *keys: Qt.Key) -> None:
    """Space plays and the arrows step, but a control that was reached with Tab needs those keys itself."""
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.installEventFilter(_KeyKeeper(widget, keys or _ARROWS))


class _KeyKeeper(QObject):
    def __init__(self, parent: QWidget, keys: tuple[Qt.Key, ...]) -> None:
        super().__init__(parent)
        self._keys = keys

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and event.key() in self._keys:
            event.accept()
        return False


class MenuButton(QToolButton):
    """Drops a menu of commands, and shows the current choice."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setAccessibleName(name)
        keep_keys(self, Qt.Key.Key_Space)

    def set_title(self, title: str) -> None:
        if self.accessibleDescription() != title:
            self.setAccessibleDescription(title)
            self.setText(menu_text(self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, 190)))


def menu_text(text: str) -> str:
    """A menu or button would take & for the mark of a shortcut."""
    return text.replace("&", "&&")
