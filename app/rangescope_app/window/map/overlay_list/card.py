"""The list of the user's own layers: a card on the map, which is there only while they have some."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QVBoxLayout, QWidget

from rangescope.overlays.drawings import Sightings
from rangescope.overlays.overlay import Overlay, colours_of, opacity_over
from rangescope_app.window.map.overlay_list.asking import PolygonAsker
from rangescope_app.window.map.overlay_list.row import IconButton, OverlayRow, opacity_slider, show_share
from rangescope_app.window.map.view import MapView
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES, Theme
from rangescope_app.window.widgets import label, row

_WIDTH = 290
_PADDING = 10
_BORDER = 1


class OverlayCard(QFrame):
    add_wanted = Signal()
    resized = Signal()  # it needs another height

    def __init__(self, session: Session, view: MapView, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._view = view
        self._asker = PolygonAsker(session, view)
        self._listed = ChangeDetector()
        self._look = ChangeDetector()
        self._facts = ChangeDetector()
        self.rows: dict[str, OverlayRow] = {}  # by path, the topmost layer first

        self.add = IconButton("mdi6.plus", "Add layers…")
        self.fold = IconButton("mdi6.chevron-down", "Fold or unfold the list of layers")
        self.model_opacity = opacity_slider("Opacity of the model's colours")
        self._heading = row(label("Your layers", size=13, bold=True), None, self.add, self.fold)
        self._list = QWidget()
        self._list_layout = QVBoxLayout(self._list)
        self._scroller = QScrollArea(widgetResizable=True)
        self._lay_out()
        self.add.clicked.connect(self.add_wanted)
        self.fold.clicked.connect(self._flip_folded)
        self.model_opacity.valueChanged.connect(self._on_model_opacity)
        session.changed.connect(self._on_change)

    @property
    def wanted_height(self) -> int:
        listed = 0 if self._scroller.isHidden() else self._list.sizeHint().height()
        return self._heading.sizeHint().height() + listed + _PADDING + 2 * _BORDER

    def begin(self) -> None:
        """Put the keyboard on the topmost layer."""
        self.set_folded(False)
        if self.rows:
            next(iter(self.rows.values())).shown.setFocus(Qt.FocusReason.TabFocusReason)

    def set_folded(self, folded: bool) -> None:
        if folded != self._scroller.isHidden():
            self._scroller.setHidden(folded)
            self.fold.icon_name = "mdi6.chevron-up" if folded else "mdi6.chevron-down"
            self.fold.colour_icon(THEMES[self._session.state.theme])
            self.resized.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._view.setFocus()
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        self.setObjectName("overlays")
        self.setFixedWidth(_WIDTH)
        self.hide()
        self._list_layout.setContentsMargins(0, 0, 0, 0)
        self._list_layout.setSpacing(0)
        self._list_layout.addWidget(
            row(label("The model's colours", size=13), None, self.model_opacity, margins=(0, 4))
        )
        self._scroller.setWidget(self._list)
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(_PADDING, _PADDING // 2, _PADDING, _PADDING // 2)
        layout.setSpacing(0)
        layout.addWidget(self._heading)
        layout.addWidget(self._scroller)

    def _on_change(self) -> None:
        state = self._session.state
        listed = [(overlay.path, overlay.kind) for overlay in state.overlays]
        is_new_list = self._listed.changed(listed)
        if is_new_list:
            self._make_rows()
        if not listed:
            return
        if self._look.changed(listed, state.theme):
            self._show_look(THEMES[state.theme])
        self._show_facts()
        if is_new_list:
            self.resized.emit()

    def _make_rows(self) -> None:
        overlays = self._session.state.overlays
        if self.isAncestorOf(self.window().focusWidget()):
            self._view.setFocus()
        for old in self.rows.values():
            self._list_layout.removeWidget(old)
            old.hide()
            old.deleteLater()
        self.rows = {overlay.path: self._row_for(overlay) for overlay in reversed(overlays)}
        for number, made in enumerate(self.rows.values()):
            self._list_layout.insertWidget(number, made)
            made.show()
        listed_controls = [control for made in self.rows.values() for control in made.controls]
        for earlier, later in pairwise([self.add, self.fold, *listed_controls, self.model_opacity]):
            self.setTabOrder(earlier, later)
        self._look.forget()
        self._facts.forget()
        self.setVisible(bool(overlays))

    def _row_for(self, overlay: Overlay) -> OverlayRow:
        made = OverlayRow(overlay)
        made.edited.connect(partial(self._edit, overlay.path))
        made.remove.clicked.connect(partial(self._remove, overlay.path))
        made.go_to.clicked.connect(partial(self._go_to, overlay))
        made.ask.clicked.connect(partial(self._asker.ask, overlay))
        return made

    def _show_look(self, theme: Theme) -> None:
        self.setStyleSheet(f"""
            #overlays {{ background: {theme.surface}; border: {_BORDER}px solid {theme.rule}; border-radius: 8px; }}
            QToolButton {{ border: 1px solid transparent; padding: 1px; border-radius: 4px; }}
            #ask {{ border-color: {theme.rule}; padding: 0 1px; font-size: 12px; }}
            QToolButton:focus, #ask:focus {{ border-color: {theme.accent}; }}
        """)
        overlays = self._session.state.overlays
        colours = colours_of(overlays)
        for overlay in overlays:
            self.rows[overlay.path].show_symbol(overlay, colours.get(overlay), theme)
        self.add.colour_icon(theme)
        self.fold.colour_icon(theme)

    def _show_facts(self) -> None:
        state = self._session.state
        queries = self._session.overlays
        sightings = queries.drawings(state.overlays, Sightings)
        facts = [(queries.contents(one), queries.failure(one), sightings.get(one)) for one in state.overlays]
        if self._facts.changed(state.overlays, state.opacity, by_identity=sum(facts, ())):
            show_share(self.model_opacity, state.opacity)
            for overlay, known in zip(state.overlays, facts, strict=True):
                self.rows[overlay.path].show_overlay(overlay, *known)

    def _flip_folded(self) -> None:
        self.set_folded(not self._scroller.isHidden())

    def _edit(self, path: str, changes: dict[str, Any]) -> None:
        overlays = self._session.state.overlays
        edited = tuple(replace(overlay, **changes) if overlay.path == path else overlay for overlay in overlays)
        self._session.store.update(overlays=edited)

    def _remove(self, path: str) -> None:
        """The model's colours are solid again once the raster that they were thinned for has gone."""
        state = self._session.state
        kept = tuple(overlay for overlay in state.overlays if overlay.path != path)
        opacity = opacity_over(kept) if state.opacity == opacity_over(state.overlays) else state.opacity
        self._session.store.update(overlays=kept, opacity=opacity)

    def _go_to(self, overlay: Overlay) -> None:
        if contents := self._session.overlays.contents(overlay):
            self._session.store.update(camera=self._session.viewport.framing(*contents.bounds))

    def _on_model_opacity(self, percent: int) -> None:
        self._session.store.update(opacity=percent / 100)
