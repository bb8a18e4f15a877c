"""The dialog itself. The worker runs the command that it shows: first dry, for size, time and any objection."""

import os
import shlex
import subprocess
from pathlib import Path

import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from rangescope.errors import InputError, RangescopeError
from rangescope.exports.job import Report
from rangescope.files import safe_name
from rangescope.models.registry.catalogue import STARTER
from rangescope_app.window.dialogs.export.fields import absolute, browse_button
from rangescope_app.window.dialogs.export.outputs import OUTPUTS, Form, Output
from rangescope_app.window.jobs import Query
from rangescope_app.window.session import Session
from rangescope_app.window.widgets import label, row
from rangescope_app.worker.messages import RunCommand

_TYPING_MS = 250
_STEMS = {"list": "species_list", "site-lists": "species-lists", "annotate": "checked-results"}


class ExportDialog(QDialog):
    def __init__(
        self, parent: QWidget, session: Session, trial: Query[float | Report], job: Query[float | Report], title: str
    ) -> None:
        """It opens on the output with this `title`, and starts from what is mapped now."""
        super().__init__(parent)
        assert session.main.ref
        self._model, self.trial, self.job, self.form = session.main.ref, trial, job, Form(session)
        chosen = session.main.chosen
        self._stem = safe_name(chosen.common_name.lower() if chosen else "rangescope")
        self.outputs, self.path, self.format = QListWidget(), QLineEdit(), QComboBox()
        self.outputs.addItems([output.title for output in OUTPUTS])
        self.overwrite = QCheckBox("Replace what already has this name")
        self._heading, self._explanation = label(size=18, bold=True), label(muted=True, wrap=True)
        self.summary, self.command = QPlainTextEdit(readOnly=True), QPlainTextEdit(readOnly=True)
        self.progress = QProgressBar()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy = self.buttons.addButton("Copy the command", QDialogButtonBox.ButtonRole.ResetRole)
        self.start = self.buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self._rows, self._settings, self._problem = QFormLayout(), QWidget(), ""
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._lay_out()
        self._connect()
        self.outputs.setCurrentRow([output.title for output in OUTPUTS].index(title))

    @property
    def output(self) -> Output:
        return OUTPUTS[self.outputs.currentRow()]

    def reject(self) -> None:
        """While it is exporting, this cancels and stays open."""
        was_busy = self.job.busy
        self.job.ask(None)
        if was_busy:
            self._on_edit()
        else:
            self.trial.ask(None)
            super().reject()

    def _lay_out(self) -> None:
        self.setWindowTitle("Export")
        self.resize(900, 660)
        self.outputs.setFixedWidth(190)
        for widget, name in ((self.outputs, "Output"), (self.path, "Save as"), (self.format, "Format")):
            widget.setAccessibleName(name)
        for field in self.form.fields.values():
            self._rows.addRow(field.title, field.widget)
        self._rows.addRow("Save as", row((self.path, 1), self.format, browse_button(self._browse)))
        self._rows.addRow("", self.overwrite)
        self._rows.setContentsMargins(0, 6, 0, 0)
        self._rows.setSpacing(8)
        self._settings.setLayout(self._rows)
        self.command.setAccessibleName("The same as a command")
        self.command.setObjectName("command")
        self.summary.setAccessibleName("Summary")
        self.summary.setTabChangesFocus(True)
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.command.setFixedHeight(66)
        self.command.setTabChangesFocus(True)
        self.copy.setAutoDefault(False)
        self.start.setDefault(True)
        right, whole = QVBoxLayout(), QHBoxLayout(self)
        for part in (self._heading, self._explanation, self._settings):
            right.addWidget(part)
        right.addWidget(self.summary, 1)
        for part in (self.progress, self.command, self.buttons):
            right.addWidget(part)
        whole.setContentsMargins(14, 16, 18, 16)
        whole.setSpacing(18)
        whole.addWidget(self.outputs)
        whole.addLayout(right, 1)
        right.setSpacing(8)

    def _connect(self) -> None:
        for field in self.form.fields.values():
            field.setParent(self)
            field.changed.connect(self._on_edit)
        self.outputs.currentRowChanged.connect(self._on_output)
        self.format.textActivated.connect(self._on_format)
        self.path.textChanged.connect(self._on_path)
        self.overwrite.toggled.connect(self._on_edit)
        self.copy.clicked.connect(self._copy)
        self.buttons.accepted.connect(self._export)
        self.buttons.rejected.connect(self.reject)
        self._pause.timeout.connect(self._try)
        self.trial.changed.connect(self._refresh)
        self.job.changed.connect(self._refresh)

    def _on_output(self) -> None:
        output, documents = self.output, platformdirs.user_documents_path()
        self._heading.setText(output.title)
        self._explanation.setText(output.explanation)
        self.format.clear()
        self.format.addItems(output.suffixes)
        self.format.setVisible(len(output.suffixes) > 1)
        folder = self._target.parent if self.path.text() else documents if documents.is_dir() else Path.home()
        self.path.setText(str(folder / f"{_STEMS.get(output.command, self._stem)}{self.format.currentText()}"))
        self._on_edit()

    def _on_format(self, suffix: str) -> None:
        self.path.setText(os.path.splitext(self.path.text())[0] + suffix)  # noqa: PTH122 - it may be empty

    def _on_path(self) -> None:
        self.format.setCurrentText(self._target.suffix.lower())
        self.overwrite.setChecked(False)  # the consent was for another file
        self._on_edit()

    def _browse(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in self.output.suffixes)
        path, _ = QFileDialog.getSaveFileName(self, "Save as", self.path.text(), patterns)
        if path:
            self.path.setText(path if Path(path).suffix else path + self.format.currentText())
            self.overwrite.setChecked(Path(path).is_file())  # the file dialog has asked

    @property
    def _target(self) -> Path:
        return Path(absolute(self.path.text().strip()))

    def _arguments(self) -> tuple[str, ...]:
        if not self.path.text().strip():
            raise InputError("Give a name to save it as.")
        model = [] if self._model.source == STARTER else ["--model", self._model.source]
        extras = [*["--format", "birdnet", "--show-unjudged"] * (self.output.command == "list"), *model]
        saving = ["--out", str(self._target), *["--overwrite"] * self.overwrite.isChecked()]
        return *self.form.arguments(self.output), *extras, *saving

    def _on_edit(self) -> None:
        shown = self.form.shown(self.output)
        for name, field in self.form.fields.items():
            self._rows.setRowVisible(field.widget, name in shown)
        self.job.ask(None)
        self.trial.ask(None)
        try:
            join = subprocess.list2cmdline if os.name == "nt" else shlex.join
            self.command.setPlainText(join(["rangescope", *self._arguments()]))
            self._problem = ""
            self._pause.start()
        except RangescopeError as error:
            self.command.clear()
            self._problem = str(error)
            self._pause.stop()
        self._refresh()

    def _try(self) -> None:
        self.trial.ask(RunCommand(self._model, (*self._arguments(), "--dry-run")))

    def _export(self) -> None:
        self._pause.stop()
        self.trial.ask(None)
        self.job.ask(None)
        self.job.ask(RunCommand(self._model, self._arguments()))
        self._refresh()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.command.toPlainText())

    def _refresh(self) -> None:
        busy, latest = self.job.busy, self.job if self.job.request else self.trial
        if latest.failure or self._problem:
            message = latest.failure.message if latest.failure else self._problem
            self.summary.setPlainText(message.replace("replace it with --overwrite", "agree to replace it"))
        else:
            waiting = "Exporting…" if busy else "Working out its size and time…"
            self.summary.setPlainText(str(latest.result) if isinstance(latest.result, Report) else waiting)
        self.progress.setVisible(busy)
        self.progress.setValue(round(100 * self.job.result) if isinstance(self.job.result, float | int) else 0)
        self.buttons.button(QDialogButtonBox.StandardButton.Close).setText("Cancel" if busy else "Close")
        self.start.setEnabled(not (busy or self._problem or self.trial.failure or isinstance(self.job.result, Report)))
        self.copy.setEnabled(not self._problem)
        for widget in (self.outputs, self._settings):
            widget.setEnabled(not busy)
