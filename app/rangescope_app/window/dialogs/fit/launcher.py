"""Opens the dialogs of fitting, and takes the map to a model that has just been fitted."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QDialog, QWidget

from rangescope.models.card import ModelInfo
from rangescope_app.window.opener import Opener
from rangescope_app.window.session import Session

if TYPE_CHECKING:
    from rangescope_app.window.dialogs.fit.dialog import FitDialog
    from rangescope_app.window.dialogs.fit.trust import TrustDialog


class FitLauncher(QObject):
    """Each dialog is imported and made when it is first asked for, and keeps its contents when it is closed."""

    def __init__(self, window: QWidget, session: Session, opener: Opener) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._opener = opener
        self.fit_dialog: FitDialog | None = None
        self.trust_dialog: TrustDialog | None = None
        self._awaited_model: str | None = None
        session.changed.connect(self._show_awaited_trust)

    def has_fitted_model(self) -> bool:
        info = self._session.main.info
        return info is not None and info.validation is not None

    def show_fit(self) -> None:
        from rangescope_app.window.dialogs.fit.dialog import FitDialog

        if self.fit_dialog is None:
            self.fit_dialog = FitDialog(self._window)
            self.fit_dialog.chosen.connect(self._show_model)
            self.fit_dialog.busy_changed.connect(self._session.set_fitting)
        mapped_records = [overlay.path for overlay in self._session.state.overlays if overlay.kind == "records"]
        if mapped_records and not self.fit_dialog.form.records.text():
            self.fit_dialog.form.records.setText(mapped_records[-1])
        _bring_up(self.fit_dialog)

    def show_trust(self) -> None:
        from rangescope_app.window.dialogs.fit.trust import TrustDialog

        if self.trust_dialog is None:
            self.trust_dialog = TrustDialog(self._window, self._session)
        _bring_up(self.trust_dialog)

    def close(self) -> None:
        if self.fit_dialog:
            self.fit_dialog.stop()

    def _show_model(self, path: str, info: ModelInfo) -> None:
        """It keeps the mapped species if the model has it, and otherwise shows the one with the most records."""
        assert info.validation and info.ranges
        species = info.species.same_as(self._session.state.species)
        if species is None:
            counts = [scores.sites for scores in info.validation.species]
            species = counts.index(max(counts))
        self._awaited_model = path
        self._opener.open_model(
            path,
            species=info.species[species].scientific_name,
            week=int(info.ranges.best_week[species]),
            camera=self._session.viewport.framing(*info.ranges.bounds[species].tolist()),
            place=None,
            area=None,
            threshold=None,
            local_habitat=None,
        )

    def _show_awaited_trust(self) -> None:
        if self._awaited_model == self._session.state.model and self.has_fitted_model():
            self._awaited_model = None
            self.show_trust()


def _bring_up(dialog: QDialog) -> None:
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
