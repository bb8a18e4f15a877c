"""Exporting the mapped layer as a raster."""

import re
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QWidget,
)

from rangescope.errors import InputError, RangescopeError
from rangescope.geo.grid import WORLD_BOUNDS, Grid
from rangescope.weeks import choose_weeks
from rangescope_app.window.jobs import Query
from rangescope_app.window.session import Session
from rangescope_app.window.widgets import label, row
from rangescope_app.worker.messages import Export

_RESOLUTIONS = ("1", "0.5", "0.25", "0.1", "0.05", "0.025", "0.01")
_SUGGESTED_CELLS = 100_000
_VIEW, _WORLD = "The map's view", "The whole world"
_MASKS = {"auto": "Nodata, except for seabirds", "land": "Nodata", "none": "Keep its values"}


class ExportDialog(QDialog):
    """It exports what was mapped when it opened."""

    def __init__(self, parent: QWidget, session: Session, job: Query[float]) -> None:
        super().__init__(parent)
        assert session.main.subject and session.main.info
        self._subject, self.job = session.main.subject, job
        state, layer, area = session.state, self._subject.layer, session.area.result
        self._area = state.area
        self._extents = {_VIEW: session.viewport.bounds, _WORLD: WORLD_BOUNDS}
        self._extents = {area.name: area.bounds, **self._extents} if area else self._extents
        species = session.main.chosen if layer.species is not None else None
        name = " ".join([species.common_name, layer.kind.title] if species else [layer.kind.title])

        self.extent, self.resolution, self.sea = QComboBox(), QComboBox(), QComboBox()
        self.extent.addItems(list(self._extents))
        self.resolution.addItems(_RESOLUTIONS)
        self.resolution.setEditable(True)
        self.sea.addItems(list(_MASKS.values()))
        self.sea.setCurrentText(_MASKS[state.mask])
        self.weeks = QLineEdit("1-48")
        self.weeks.setEnabled(layer.kind.weekly)
        self._all_weeks = session.main.info.weeks
        if session.season:
            self.weeks.setText(session.season)
        self.weeks.setToolTip("Such as 22, 1-48, 45-4 or 1-12,40")
        folder = platformdirs.user_documents_path()
        file_name = re.sub(r"\W+", "-", name.lower()).strip("-") + ".tif"
        self.path = QLineEdit(str((folder if folder.is_dir() else Path.home()) / file_name))
        self.path.setAccessibleName("File")
        self.overwrite = QCheckBox("Replace the file that has this name")
        self.summary, self.progress = label(muted=True, wrap=True), QProgressBar()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.start = self.buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self._lay_out(f"{name}, from {session.main.info.card.name}")
        self._suggest_resolution()

        self.extent.currentIndexChanged.connect(self._suggest_resolution)
        for signal in (self.resolution.currentTextChanged, self.weeks.textChanged, self.overwrite.toggled):
            signal.connect(self._check)
        self.path.textChanged.connect(self._on_path)
        self.buttons.accepted.connect(self._export)
        self.buttons.rejected.connect(self.reject)
        job.changed.connect(self._on_job)

    def reject(self) -> None:
        self.job.ask(None)
        super().reject()

    def _lay_out(self, heading: str) -> None:
        self.setWindowTitle("Export a raster")
        self.setMinimumWidth(540)
        browse = QPushButton("Browse…")
        browse.setAutoDefault(False)
        browse.clicked.connect(self._browse)
        self.summary.setMinimumHeight(40)
        self.progress.hide()
        form = QFormLayout(self)
        form.setContentsMargins(18, 16, 18, 16)
        form.setSpacing(9)
        form.addRow(label(heading, size=16, bold=True, wrap=True))
        form.addRow("&Area", self.extent)
        form.addRow("&Cell size in degrees", self.resolution)
        form.addRow("&Weeks", self.weeks)
        form.addRow("&Sea", self.sea)
        form.addRow("File", row((self.path, 1), browse))
        form.addRow("", self.overwrite)
        for widget in (self.summary, self.progress, self.buttons):
            form.addRow(widget)

    def _suggest_resolution(self) -> None:
        coarsest = Grid.covering(self._extents[self.extent.currentText()], 1)
        fitting = [text for text in _RESOLUTIONS if coarsest.size / float(text) ** 2 <= _SUGGESTED_CELLS]
        self.resolution.setCurrentText(fitting[-1])
        self._check()

    def _request(self) -> Export:
        try:
            resolution = float(self.resolution.currentText().replace(",", "."))
        except ValueError:
            raise InputError("The cell size must be a number of degrees, such as 0.25.") from None
        path, extent = Path(self.path.text().strip()).expanduser(), self.extent.currentText()
        if path.is_file() and not self.overwrite.isChecked():
            raise InputError(f"{path.name} already exists. Choose another name, or agree to replace it.")
        return Export(
            self._subject.model,
            self._subject.layer,
            Grid.covering(self._extents[extent], resolution),
            str(path.absolute()),
            choose_weeks(self.weeks.text()) if self.weeks.isEnabled() else self._all_weeks,
            list(_MASKS)[self.sea.currentIndex()],  # type: ignore[arg-type]
            None if extent in (_VIEW, _WORLD) else self._area,
            self.overwrite.isChecked(),
        )

    def _check(self) -> None:
        self.overwrite.setEnabled(Path(self.path.text().strip()).expanduser().is_file())
        try:
            request = self._request()
        except RangescopeError as error:
            self.summary.setText(str(error))
            self.start.setEnabled(False)
            return
        grid, bands = request.grid, len(request.weeks) if request.layer.kind.weekly else 1
        self.summary.setText(
            f"A Cloud-Optimised GeoTIFF of {grid.columns:,} × {grid.rows:,} cells and {bands} band{'s' * (bands > 1)}: "
            f"{max(grid.size * bands * 4e-6, 0.1):,.1f} MB before compression."
        )
        self.start.setEnabled(not self.job.busy)

    def _on_path(self) -> None:
        self.overwrite.setChecked(False)  # the consent was for another file
        self._check()

    def _browse(self) -> None:
        path, _ = QFileDialog.getSaveFileName(self, "Export a raster", self.path.text(), "GeoTIFF (*.tif)")
        if path:
            self.path.setText(path if Path(path).suffix else f"{path}.tif")
            self.overwrite.setChecked(Path(path).is_file())  # the file dialog has asked

    def _export(self) -> None:
        self._check()
        if self.start.isEnabled():
            self.job.ask(None)
            self.job.ask(self._request())
            self._on_job()

    def _on_job(self) -> None:
        self.progress.setVisible(self.job.busy)
        self.progress.setValue(round(100 * (self.job.result or 0)))
        self.start.setEnabled(not self.job.busy)
        if self.job.failure:
            self.summary.setText(self.job.failure.message)
        elif self.job.request and not self.job.busy:
            self.accept()
