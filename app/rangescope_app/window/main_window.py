"""The main window: it lays the parts out, and connects those that must know of each other."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMainWindow, QSplitter, QVBoxLayout, QWidget

from rangescope.errors import RangescopeError
from rangescope.models.registry import catalogue
from rangescope_app.window import storage, theme
from rangescope_app.window.actions import Actions
from rangescope_app.window.menus import Menus
from rangescope_app.window.dialogs.export.dialog import ExportDialog
from rangescope_app.window.dialogs.export.outputs import OUTPUTS
from rangescope_app.window.dialogs.models import ModelsDialog
from rangescope_app.window.dialogs.reading import about_dialog, card_dialog
from rangescope_app.window.jobs import Jobs, Query
from rangescope_app.window.map.pane import MapPane
from rangescope_app.window.navigation import Navigator
from rangescope_app.window.opener import KINDS, Opener
from rangescope_app.window.panels.banner import Banner
from rangescope_app.window.panels.bars import TimeBar, TopBar
from rangescope_app.window.panels.sidebar import Sidebar
from rangescope_app.window.panels.status import StatusBar
from rangescope_app.window.playback import Playback
from rangescope_app.window.session import Session
from rangescope_app.window.state import Store, ChangeDetector
from rangescope_app.window.widgets import button
from rangescope_app.worker.messages import Failure
from rangescope_app.worker.process import WorkerProcess

_NEWS_MS = 10_000
_OFFICIAL_MODEL = (
    "This is Rangescope's own model of birds. The official BirdNET Geomodel has more species, "
    "other animals among them, and is a free download."
)
_DRAWING_HELP = "Click the corners of an area. Double-click or press Enter to finish, or Escape to give up."


class MainWindow(QMainWindow):
    def __init__(self, worker: WorkerProcess, settings: storage.WindowSettings, settings_path: Path | None) -> None:
        """Settings are written to `settings_path` on closing, unless it is None."""
        theme.install_style()
        super().__init__()
        self.settings_path, self._theme_watch, self._commands_watch = settings_path, ChangeDetector(), ChangeDetector()
        jobs, store = Jobs(worker), Store(settings.view)
        for owned in (jobs, store):
            owned.setParent(self)
        self.session = Session(store, jobs)
        self.playback, self.navigator = Playback(self.session), Navigator(self.session)
        self.opener = Opener(self.session, self.navigator, settings.recent)
        self._exporting: tuple[Query[Any], Query[Any]] = Query(jobs, "export trial"), Query(jobs, "export")
        self._adding: Query[float | str] = Query(jobs, "adding a model")
        self._mentioned = settings.official_model_mentioned
        self.top, self.banner, self.maps = TopBar(self.session), Banner(), MapPane(self.session)
        self.sidebar, self.time = Sidebar(self.session, self.playback), TimeBar(self.session, self.playback)
        self.status, self.commands = StatusBar(self.session), Actions(self)
        self._lay_out()
        self._connect()
        self.setWindowTitle("Rangescope")
        self.setAcceptDrops(True)
        self.resize(1400, 900)
        self.maps.main.setFocus()
        self.session.resolve()

    @property
    def finished_drawing(self) -> bool:
        return self.session.idle and self.sidebar.settled and not self.maps.basemaps.busy

    def ask_to_open(self, kind: str | None = None) -> None:
        patterns = {name: " ".join(f"*{suffix}" for suffix in suffixes) for name, suffixes in KINDS.items()}
        offered = (
            {kind: patterns[kind]} if kind else {"All that Rangescope opens": " ".join(patterns.values()), **patterns}
        )
        filters = ";;".join(f"{name} ({pattern})" for name, pattern in offered.items())
        path, _ = QFileDialog.getOpenFileName(self, "Open", self._last_folder(), filters)
        if path:
            self.opener.open(path)

    def ask_to_save_view(self) -> None:
        dialog = QFileDialog(self, "Save the view", self._last_folder(), f"Views (*{storage.VIEW_SUFFIX})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(storage.VIEW_SUFFIX)
        dialog.fileSelected.connect(self.save_view)
        self._open_dialog(dialog)

    def save_view(self, path: str) -> None:
        try:
            storage.write_view(Path(path), self.session.state)
        except RangescopeError as error:
            self.banner.tell(str(error))
        else:
            self.opener.remember(path)
            self._announce(f"Saved {path}")

    def export(self, output: str = OUTPUTS[0].title) -> None:
        self.playback.set_playing(False)
        self._open_dialog(ExportDialog(self, self.session, *self._exporting, output))

    def show_models(self, first: str | None = None) -> None:
        self.playback.set_playing(False)
        dialog = ModelsDialog(self, self.session.store, self._adding, first or self.session.state.model)
        dialog.chosen.connect(self.opener.open)
        self._open_dialog(dialog)

    def mention_the_official_model(self) -> None:
        """Once ever, unless it is there already."""
        if not self._mentioned and not catalogue.path_of(catalogue.RECOMMENDED).exists():
            self.banner.offer(_OFFICIAL_MODEL, "See models…")
            self._mentioned = True
            self._save_settings()

    def copy_list(self) -> None:
        count = self.sidebar.copy()
        self._announce(f"Copied {count:,} species" if count else "No species is listed, so nothing was copied")

    def show_card(self) -> None:
        if info := self.session.main.info:
            self._open_dialog(card_dialog(self, info))

    def show_about(self) -> None:
        self._open_dialog(about_dialog(self))

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        # A model comes with its labels, a shapefile with its parts, and eBird's data with its sampling file.
        leading = [path for path in paths if path.suffix.lower() in (*KINDS["Models"], *KINDS["Areas"])]
        for path in leading or sorted(paths, key=lambda path: "sampling" in path.name)[:1]:
            self.opener.open(str(path))
        event.acceptProposedAction()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.playback.set_playing(False)
        self._save_settings()
        self.settings_path = None
        self.session.close()
        self.maps.basemaps.close()

    def _lay_out(self) -> None:
        commands = Menus(self)
        for menu in commands.menu_bar():
            self.menuBar().addMenu(self.commands.build(menu))
        self.sidebar.measure.setMenu(self.commands.menus["measure"])
        for bar in (self.top, self.time):
            bar.lay_out(self.commands.named, self.commands.menus)
        for name in ("zoom in", "zoom out", "world", "range", "draw"):
            self.maps.buttons.addWidget(button(self.commands.named[name]))
        splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        splitter.addWidget(self.maps)
        splitter.addWidget(self.sidebar)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([1000, 420])
        centre = QWidget()
        self.setCentralWidget(centre)
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for part in (self.top, self.banner, splitter, self.time):
            layout.addWidget(part, part is splitter)
        self.setStatusBar(self.status)

    def _connect(self) -> None:
        self.session.changed.connect(self._on_change)
        self.session.jobs.failed.connect(self._on_failure)
        self.playback.changed.connect(self.commands.refresh)
        self.top.place_chosen.connect(self.navigator.go_to)
        self.opener.problem.connect(self.banner.tell)
        self.opener.news.connect(self._announce)
        self.opener.recent_changed.connect(self._save_settings)
        self.banner.take_up.clicked.connect(lambda: self.show_models(catalogue.RECOMMENDED))
        self.banner.retry.clicked.connect(self.session.retry)
        self.maps.main.drawing_changed.connect(self._on_drawing)
        for view in self.maps.views:
            view.hovered.connect(self.status.point_at)
        for box in (self.top.species, self.top.other_species, self.top.place):
            box.finished.connect(self.maps.main.setFocus)

    def _on_change(self) -> None:
        state, main = self.session.state, self.session.main
        if self._theme_watch.changed(state.theme):
            chosen = theme.THEMES[state.theme]
            QApplication.setPalette(theme.palette(chosen))
            self.setStyleSheet(theme.style_sheet(chosen))
            self.commands.colour_icons(chosen)
        looks = state.but(week=1, camera=state.camera.projection), main.subject, main.species
        if self._commands_watch.changed(*looks, same=(main.info, self.session.answer)):
            self.commands.refresh()

    def _on_failure(self, query: Query[Any], failure: Failure) -> None:
        self.status.clearMessage()
        has_dialog = query in (*self._exporting, self._adding)  # which speaks for itself, but has no log to copy
        if failure.log or not has_dialog:
            standing = not has_dialog and query not in self.opener.trials.values()
            self.banner.tell(failure.message, failure.log, can_retry=standing)

    def _on_drawing(self, drawing: bool) -> None:
        self.commands.refresh()
        self.maps.main.setFocus()
        self.status.showMessage(_DRAWING_HELP * drawing)

    def _announce(self, news: str) -> None:
        self.status.showMessage(news, _NEWS_MS)

    def _open_dialog(self, dialog: QDialog) -> None:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def _last_folder(self) -> str:
        return str(Path(self.opener.recent[0]).parent) if self.opener.recent else ""

    def _save_settings(self) -> None:
        if self.settings_path:
            try:
                state, recent = self.session.state, self.opener.recent
                settings = storage.WindowSettings(view=state, recent=recent, official_model_mentioned=self._mentioned)
                storage.write_settings(self.settings_path, settings)
            except OSError as error:
                self.banner.tell(f"The settings could not be saved. {error}")
