"""Turning command records into actions and menus, and keeping them in step with the state."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from rangescope_app.window.icons import icon
from rangescope_app.window.theme import Theme
from rangescope_app.window.widgets import tip


@dataclass(frozen=True)
class Command:
    """A menu item."""

    title: str
    run: Callable[[], object]
    shortcut: str = ""  # alternatives are separated by "; "
    checked: Callable[[], bool] | None = None
    enabled: Callable[[], object] | None = None
    explanation: str = ""
    name: str = ""  # if a button or a test needs to find it
    icon: str = ""
    checked_icon: str = ""
    short_title: str = ""
    current_title: Callable[[], str] | None = None  # if it changes with the state


@dataclass(frozen=True)
class Menu:
    """None among its entries is a separator. Entries that depend on the state come from a function."""

    title: str
    entries: "list[Entry] | Callable[[], Iterable[Entry]]"
    name: str = ""


Entry = Command | Menu | None


class Actions(QObject):
    """The window's actions and menus. Those with a name can be looked up, to put on a button."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.named: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {}
        self._permanent: list[tuple[Command, QAction]] = []

    def build(self, description: Menu, parent: QWidget | None = None) -> QMenu:
        menu = QMenu(description.title, parent or self._window)
        menu.setToolTipsVisible(True)
        if description.name:
            self.menus[description.name] = menu
        if callable(description.entries):
            menu.aboutToShow.connect(partial(self._refill, menu, description.entries))
        else:
            self._permanent += self._fill(menu, description.entries)
            # Shortcuts then work whether or not the menu is in a menu bar.
            self._window.addActions([action for action in menu.actions() if not action.shortcut().isEmpty()])
        return menu

    def refresh(self) -> None:
        for command, action in self._permanent:
            _synchronise(command, action)

    def colour_icons(self, theme: Theme) -> None:
        for command, action in self._permanent:
            if command.icon:
                checked_icon = command.checked_icon or command.icon
                action.setIcon(icon(command.icon, on=checked_icon, color=theme.text, color_on=theme.accent))

    def _refill(self, menu: QMenu, entries: Callable[[], Iterable[Entry]]) -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        self._fill(menu, entries())

    def _fill(self, menu: QMenu, entries: Iterable[Entry]) -> list[tuple[Command, QAction]]:
        made = []
        for entry in entries:
            if isinstance(entry, Command):
                made.append((entry, self._action(entry, menu)))
            elif entry:
                menu.addMenu(self.build(entry, menu))
            else:
                menu.addSeparator()
        return made

    def _action(self, command: Command, menu: QMenu) -> QAction:
        action = menu.addAction(command.title)
        action.setShortcuts(QKeySequence.listFromString(command.shortcut) if command.shortcut else [])
        action.setCheckable(command.checked is not None)
        action.setIconVisibleInMenu(False)
        action.setIconText(command.short_title or action.iconText())
        if command.explanation:
            action.setToolTip(tip(command.explanation))
        if command.name:
            self.named[command.name] = action
        action.triggered.connect(lambda: self._run(command))
        _synchronise(command, action)
        return action

    def _run(self, command: Command) -> None:
        command.run()
        self.refresh()  # Qt has flipped the tick, even if the state stayed as it was


def _synchronise(command: Command, action: QAction) -> None:
    if command.current_title:
        action.setText(command.current_title())
    if command.checked:
        action.setChecked(command.checked())
    if command.enabled:
        action.setEnabled(bool(command.enabled()))
