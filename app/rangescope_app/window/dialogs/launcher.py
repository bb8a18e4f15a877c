"""Opens each of the window's dialogs, and owns the jobs that they run.

A dialog is imported when it is first asked for, so that the window does not wait for it.
"""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from rangescope.errors import RangescopeError
from rangescope_app.window import storage
from rangescope_app.window.dialogs.export.outputs import OUTPUTS
from rangescope_app.window.dialogs.fit.launcher import FitLauncher
from rangescope_app.window.jobs import Query
from rangescope_app.window.opener import FILE_KINDS, LAYER_KINDS, Opener
from rangescope_app.window.playback import Playback
from rangescope_app.window.session import Session

_RASTERS = "Rasters (*.tif *.tiff);;All files (*)"


class DialogLauncher(QObject):
    def __init__(self, window: QWidget, session: Session, playback: Playback, opener: Opener) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._playback = playback
        self._opener = opener
        self.export_trial: Query[Any] = Query(session.jobs, "export trial")
        self.export_job: Query[Any] = Query(session.jobs, "export")
        self.model_job: Query[float | str] = Query(session.jobs, "adding a model")
        self.fitting = FitLauncher(window, session, opener)

    def shows_failure_of(self, query: Query[Any]) -> bool:
        return query in (self.export_trial, self.export_job, self.model_job)

    def ask_to_open(self, kind: str | None = None) -> None:
        """`kind` is one of `FILE_KINDS`, or None for any of them."""
        patterns = {name: " ".join(f"*{suffix}" for suffix in suffixes) for name, suffixes in FILE_KINDS.items()}
        everything = {"All that Rangescope opens": " ".join(patterns.values())}
        offered = {kind: patterns[kind]} if kind else everything | patterns
        filters = ";;".join(f"{name} ({pattern})" for name, pattern in offered.items())
        path, _ = QFileDialog.getOpenFileName(self._window, "Open", self._last_folder(), filters)
        if path:
            self._opener.open(path, kind)

    def ask_for_results(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Folder of results", self._last_folder()):
            self._opener.open(folder)

    def ask_for_layers(self) -> None:
        patterns = " ".join(dict.fromkeys(f"*{suffix}" for kind in LAYER_KINDS for suffix in FILE_KINDS[kind]))
        filters = f"Rasters, vector files and records ({patterns})"
        paths, _ = QFileDialog.getOpenFileNames(self._window, "Add layers", self._last_folder(), filters)
        self._opener.open_all(paths)

    def ask_for_raster(self, title: str, field: str) -> None:
        path, _ = QFileDialog.getOpenFileName(self._window, title, self._last_folder(), _RASTERS)
        if path:
            self._opener.use_raster(field, path)

    def ask_to_save_view(self) -> None:
        dialog = QFileDialog(self._window, "Save the view", self._last_folder(), f"Views (*{storage.VIEW_SUFFIX})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(storage.VIEW_SUFFIX)
        dialog.fileSelected.connect(self.save_view)
        _show(dialog)

    def save_view(self, path: str) -> None:
        try:
            storage.write_view(Path(path), self._session.state)
        except RangescopeError as error:
            self._opener.problem.emit(str(error))
        else:
            self._opener.remember(path)
            self._opener.news.emit(f"Saved {path}")

    def export(self, output: str = OUTPUTS[0].title) -> None:
        from rangescope_app.window.dialogs.export.dialog import ExportDialog

        self._playback.set_playing(False)
        _show(ExportDialog(self._window, self._session, self.export_trial, self.export_job, output))

    def show_models(self, first: str | None = None) -> None:
        from rangescope_app.window.dialogs.models import ModelsDialog

        self._playback.set_playing(False)
        dialog = ModelsDialog(self._window, self._session.store, self.model_job, first or self._session.state.model)
        dialog.chosen.connect(self._opener.open)
        _show(dialog)

    def show_card(self) -> None:
        from rangescope_app.window.dialogs.reading import card_dialog

        if info := self._session.main.info:
            _show(card_dialog(self._window, info))

    def show_about(self) -> None:
        from rangescope_app.window.dialogs.reading import about_dialog

        _show(about_dialog(self._window))

    def _last_folder(self) -> str:
        recent = self._opener.recent
        return str(Path(recent[0]).parent) if recent else ""


def _show(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
