import shlex

import pytest
import rasterio
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication
from typer.testing import CliRunner

from rangescope.exports.job import Report
from rangescope.geo.viewport import Camera
from rangescope_app.cli.main import app
from rangescope_app.window.dialogs.export.dialog import ExportDialog
from rangescope_app.window.dialogs.export.outputs import OUTPUTS
from rangescope_app.window.state import ViewState
from rangescope_app.window.storage import Settings
from rangescope_app.worker.messages import AreaRef

OHIO = ViewState(
    species="Hylocichla mustelina", camera=Camera(lat=40, lon=-82, zoom=104, meridian=-82), place=(40, -82)
)


def summary(dialog):
    return dialog.summary.toPlainText()


def export(user, dialog):
    user.wait(lambda: isinstance(dialog.trial.result, Report) or dialog.trial.failure)
    assert ": about " in summary(dialog)
    user.click(dialog.start)
    user.wait(lambda: not dialog.job.busy)
    assert summary(dialog).startswith("Wrote "), summary(dialog)


def test_every_output_is_written_and_its_command_writes_the_same(open_window, tmp_path):
    (tmp_path / "sites.csv").write_text("site,lat,lon\nA,40,-80\n")
    (tmp_path / "results.csv").write_text("Common name,Confidence,File\nMallard,0.5,A_20260610_050000.wav\n")
    user = open_window(Settings(view=OHIO))
    user.wait_for_map()
    user.choose("export", "Raster…")
    dialog = user.window.findChild(ExportDialog)
    typed = {"resolution": "0,5", "degrees": "0.5", "weeks": "20-21", "size": "300x200", "regions": "Delaware"}
    typed |= {"sites": tmp_path / "sites.csv", "results": tmp_path / "results.csv", "recorders": tmp_path / "sites.csv"}
    for row, output in enumerate(OUTPUTS):
        user.click(dialog.outputs.viewport(), dialog.outputs.visualItemRect(dialog.outputs.item(row)).center())
        for name in set(typed) & set(dialog.form.shown(output)):
            user.fill_in(dialog.form.fields[name].line, str(typed[name]))
        path = tmp_path / f"out {row}{[*output.suffixes, ''][0]}"
        user.fill_in(dialog.path, str(path))
        export(user, dialog)
        if path.suffix in (".tif", ".csv", ".txt", ".png"):
            written = path.read_bytes()
            user.click(dialog.copy)
            result = CliRunner().invoke(app, [*shlex.split(QApplication.clipboard().text())[1:], "--overwrite"])
            assert result.exit_code == 0 and len(path.read_bytes()) == pytest.approx(len(written), rel=0.01)
        assert path.exists()


def test_a_drawn_area_in_another_coordinate_system(open_window, tmp_path):
    user = open_window(Settings(view=OHIO.but(area=AreaRef(corners=((39, -83), (41, -83), (41, -81))))))
    user.wait(lambda: user.session.area.result and user.session.main.chosen)
    user.press(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    dialog = user.window.findChild(ExportDialog)
    dialog.form.fields["crs"].box.setCurrentIndex(4)
    assert dialog.form.fields["resolution"].text == "1000"
    user.fill_in(dialog.form.fields["weeks"].line, "22")
    user.fill_in(dialog.path, str(tmp_path / "a.tif"))
    export(user, dialog)
    with rasterio.open(tmp_path / "a.tif") as raster:
        assert raster.crs.to_epsg() == 5070 and (raster.read() > 0).sum() == pytest.approx(18_700, rel=0.06)


def test_it_refuses_bad_input_and_cancels_cleanly(user, tmp_path):
    (tmp_path / "kept.tif").write_text("earlier")
    user.press(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    dialog = user.window.findChild(ExportDialog)
    user.fill_in(dialog.path, str(tmp_path / "kept.tif"))
    user.wait(lambda: "already exists" in summary(dialog) and not dialog.start.isEnabled())
    user.click(dialog.overwrite, QPoint(8, dialog.overwrite.height() // 2))
    for name, bad, cause, good in (("weeks", "53", "Week 53", "1-48"), ("resolution", "fine", "--resolution", "0,25")):
        user.fill_in(dialog.form.fields[name].line, bad)
        user.wait(lambda cause=cause: cause in summary(dialog) and not dialog.start.isEnabled())
        user.fill_in(dialog.form.fields[name].line, good)
    user.click(dialog.start)
    user.wait(lambda: dialog.job.result)
    user.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    user.wait(lambda: len(list(tmp_path.iterdir())) == 1)
    assert (tmp_path / "kept.tif").read_text() == "earlier" and dialog.isVisible()
