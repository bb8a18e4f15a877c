"""The dialog that fits a model. It is not modal, so the user can go on exploring."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QPlainTextEdit,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from rangescope.errors import RangescopeError
from rangescope.models.card import ModelInfo
from rangescope_app.command_line import arguments_of, command_text
from rangescope_app.window.dialogs.fit.form import FitForm
from rangescope_app.window.widgets import label
from rangescope_app.worker.fitting import FitProcess, FitStage
from rangescope_app.worker.messages import Failure

_POLL_MS = 100
_Role = QDialogButtonBox.ButtonRole
_EXPLANATION = (
    "From surveys, checklists or bare presences, of birds or anything else. "
    "The model is scored on blocks of the map that it did not see."
)


class FitDialog(QDialog):
    chosen = Signal(str, object)  # the new model's path and its ModelInfo, once the user asks to see it
    busy_changed = Signal(bool)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.form = FitForm()
        self.messages = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.stage = label(muted=True)
        self.progress = QProgressBar()
        self.command = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy = self.buttons.addButton("Copy the command", _Role.ResetRole)
        self.start = self.buttons.addButton("Fit", _Role.AcceptRole)
        self.fitted: ModelInfo | None = None
        self._process: FitProcess | None = None
        self._poll = QTimer(self, interval=_POLL_MS)
        self._lay_out()
        self.form.changed.connect(self._on_edit)
        self.copy.clicked.connect(self._copy)
        self.buttons.accepted.connect(self._go_on)
        self.buttons.rejected.connect(self.reject)
        self._poll.timeout.connect(self._hear)
        self._on_edit()

    @property
    def busy(self) -> bool:
        return self._process is not None

    def stop(self) -> None:
        if self._process:
            self._process.stop()
        self._process = None
        self._poll.stop()
        self.busy_changed.emit(False)
        self._refresh()

    def reject(self) -> None:
        """While it is fitting, this cancels and stays open."""
        if self.busy:
            self.stop()
            self._say("The fit was cancelled.")
        else:
            super().reject()

    def _lay_out(self) -> None:
        self.setWindowTitle("Fit a model")
        self.resize(720, 600)
        self.messages.setAccessibleName("Messages")
        self.progress.setAccessibleName("Progress")
        self.command.setAccessibleName("The same as a command")
        self.command.setObjectName("command")
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.command.setFixedHeight(56)
        self.copy.setAutoDefault(False)
        self.start.setDefault(True)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 16)
        layout.setSpacing(8)
        layout.addWidget(label("Fit a model to your records", size=18, bold=True))
        layout.addWidget(label(_EXPLANATION, muted=True, wrap=True))
        layout.addWidget(self.form)
        layout.addWidget(self.messages, 1)
        for part in (self.stage, self.progress, self.command, self.buttons):
            layout.addWidget(part)

    def _on_edit(self) -> None:
        self.fitted = None
        self.messages.clear()
        try:
            self.command.setPlainText(command_text(["fit", *arguments_of(self.form.job())]))
        except RangescopeError as error:
            self.command.clear()
            self._say(str(error))
        self._refresh()

    def _go_on(self) -> None:
        job = self.form.job()
        if self.fitted:
            self.chosen.emit(str(job.path), self.fitted)
            self.accept()
            return
        self.messages.clear()
        try:
            job.check_output()
        except RangescopeError as error:
            self._say_failure(Failure(str(error), options=error.options))
            return
        self._process = FitProcess(job)
        self._poll.start()
        self.busy_changed.emit(True)
        self._show_stage(FitStage("Starting", 0))
        self._refresh()

    def _hear(self) -> None:
        for news in self._process.news() if self._process else ():
            if isinstance(news, FitStage):
                self._show_stage(news)
            elif isinstance(news, str):
                self._say(news)
            elif isinstance(news, Failure):
                self._say_failure(news)
                self.stop()
            else:
                self._say(f"\n{news.card.accuracy}")
                self.fitted = news
                self.stop()
                self.start.setFocus()
                QApplication.alert(self)

    def _show_stage(self, stage: FitStage) -> None:
        self.stage.setText(f"{stage.title}… You can go on exploring meanwhile.")
        self.progress.setValue(round(100 * stage.share))

    def _say(self, text: str) -> None:
        self.messages.appendPlainText(text)

    def _say_failure(self, failure: Failure) -> None:
        self._say(f"{failure.message} {self.form.hint(failure.options)}".strip())

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.command.toPlainText())

    def _refresh(self) -> None:
        has_job = bool(self.command.toPlainText())
        self.form.setEnabled(not self.busy)
        self.stage.setVisible(self.busy)
        self.progress.setVisible(self.busy)
        self.copy.setEnabled(has_job)
        self.start.setEnabled(has_job and not self.busy)
        self.start.setText("Show the model" if self.fitted else "Fit")
        self.buttons.button(QDialogButtonBox.StandardButton.Close).setText("Cancel" if self.busy else "Close")
