import shlex

import numpy as np
import pytest
import rasterio
from PySide6.QtWidgets import QDialogButtonBox
from tests.support import records

import rangescope
from rangescope_app.window.dialogs.export.dialog import ExportDialog
from rangescope_app.window.jobs import Query
from rangescope_app.worker.messages import FillIn


def is_filling_in(query):
    return isinstance(query.request, FillIn)


@pytest.fixture
def dialog(user, tmp_path):
    user.choose("model menu", "&Fit…")
    made = user.window.dialogs.fitting.fit_dialog
    assert not made.start.isEnabled()
    user.fill_in(made.form.records, str(records.write_alpine_presences(tmp_path / "my plant.csv")))
    return made


def test_from_a_download_to_a_validated_map_and_a_geotiff(user, dialog, tmp_path):
    model_path = tmp_path / "my plant.safetensors"
    command = ["rangescope", "fit", str(tmp_path / "my plant.csv"), "--out", str(model_path)]
    assert shlex.split(dialog.command.toPlainText()) == command

    user.click(dialog.start)
    user.click(dialog.buttons.button(QDialogButtonBox.StandardButton.Close))
    assert dialog.isVisible()
    assert dialog.messages.toPlainText() == "The fit was cancelled."
    assert not model_path.exists()

    user.click(dialog.start)
    user.click_map(50.8, 12.9)
    assert user.listed()
    assert not dialog.busy or not any(map(is_filling_in, user.session.jobs.findChildren(Query)))
    user.wait(lambda: not dialog.busy)
    user.wait(lambda: any(map(is_filling_in, user.session.jobs.findChildren(Query))))
    assert "its AUC is" in dialog.messages.toPlainText()
    user.click(dialog.start)
    user.wait(lambda: user.window.dialogs.fitting.trust_dialog)
    user.wait_for_map()
    trust = user.window.dialogs.fitting.trust_dialog
    assert user.state.species == records.ALPINE
    assert "Elevation" in [layer.name for layer in trust.curves.layers[:2]]
    user.click(trust.uncertainty)
    user.wait_for_map()
    assert user.state.layer == "uncertainty"
    user.click(trust.uncertainty)

    user.window.dialogs.export()
    export = user.window.findChild(ExportDialog)
    user.fill_in(export.path, str(tmp_path / "map.tif"))
    user.click(export.start)
    user.wait(lambda: not export.job.busy)
    with rasterio.open(tmp_path / "map.tif") as raster:
        values = raster.read(1, masked=True)
        best = np.unravel_index(values.argmax(), values.shape)
        lon, lat = raster.xy(*best)
    assert records.elevation(np.array([lat]), np.array([lon])) > 1500
    assert values[best] == pytest.approx(rangescope.load(model_path).predict(lat, lon, 1).item(), abs=1e-3)


def test_a_file_in_the_way_is_kept(user, dialog, tmp_path):
    (tmp_path / "my plant.safetensors").write_text("kept")
    user.click(dialog.start)
    assert not dialog.busy
    assert "Replace what already has this name" in dialog.messages.toPlainText()
