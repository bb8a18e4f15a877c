"""The surroundings that users really have, and requests that are too much."""

import os
import subprocess
import sys
import time

import psutil
import pytest
import rasterio
from PySide6.QtCore import QLocale

from rangescope.jobs.maps import GisJob
from rangescope_app.window import storage
from rangescope_app.window.dialogs.export.dialog import ExportDialog
from rangescope_app.window.main_window import MainWindow
from rangescope_app.worker.messages import ModelRef, RunJob
from rangescope_app.worker.process import WorkerProcess

COMMAND = [sys.executable, "-m", "rangescope_app"]
SWALLOW = ["--species", "barswa"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["export", *SWALLOW, "--resolution", "0.000001", "--out", "a.gpkg"], "coarser"),
        (["export", *SWALLOW, "--resolution", "1e-320", "--crs", "EPSG:8857", "--out", "a.tif"], "coarser"),
        (["export", *SWALLOW, "--resolution", "nan", "--out", "a.tif"], "above 0"),
        (["export", "--species", "all", "--resolution", "0.011", "--out", "a.tif"], "fewer weeks or species"),
        (["atlas", "--species", "all", "--resolution", "0.011", "--out", "a.zarr"], "fewer species"),
        (["statistics", *SWALLOW, "--regions", "Brazil", "--resolution", "0.000001", "--out", "a.csv"], "coarser"),
        (["export", *SWALLOW, "--bounds", "5", "100", "15", "110", "--out", "a.tif"], "swapped"),
    ],
)
def test_too_much_is_refused_in_little_memory(tmp_path, arguments, cause):
    with psutil.Popen([*COMMAND, *arguments], cwd=tmp_path, stderr=subprocess.PIPE, encoding="utf-8") as process:
        while process.poll() is None:
            try:
                assert process.memory_info().rss < 1e9 and process.cpu_times().user < 20
            except psutil.NoSuchProcess:
                break
            except AssertionError:
                process.kill()
                raise
            time.sleep(0.02)
        message = process.stderr.read()
    assert cause in message and "Traceback" not in message and not any(tmp_path.iterdir())


def test_spaces_accents_and_quotes_in_names_under_a_foreign_locale(plain_path, tmp_path):
    (folder := tmp_path / "Vögel d'été [2026] 100%").mkdir()
    for name in ("model.onnx", "labels.txt"):
        (folder / name).write_bytes(plain_path.with_name(name).read_bytes())
    (folder / "Stätten.csv").write_text("site;lat;lon\nMüritz;53,4;12,7", "utf-8")
    code = """if True:
        import contextlib, locale, rangescope
        with contextlib.suppress(locale.Error):
            locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
        from pathlib import Path
        here, area = Path.cwd(), rangescope.Area.find("Lesotho")
        model = rangescope.load(here / "model.onnx")
        for name in ("\\xe4 b.tif", "\\xe4 b.gpkg", "\\xe4 b.geojson"):
            model.export(here / name, 0, area=area, weeks=1, threshold=None if name.endswith("tif") else 0)
        for name in ("\\xe4 b.gpkg", "\\xe4 b.geojson"):
            assert abs(rangescope.Area.find(here / name).km2 / area.km2 - 1) < 0.001
        model.export_statistics(here / "\\xe4 b.parquet", 0, [area], weeks=1)
        model.export_figure(here / "\\xe4 b.mp4", 0, area=area, weeks="1-2", size=(200, 200))
        model.export_site_lists(here / "L\\xefsten", here / "St\\xe4tten.csv", threshold=0)
    """
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
    with rasterio.open(folder / "ä b.tif") as raster:
        assert raster.res == (0.5, 0.5) and (folder / "Lïsten/Müritz.txt").exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows ignores a folder's mode")
def test_a_read_only_folder(tmp_path):
    tmp_path.chmod(0o555)
    # Root may write anywhere, unless it gives that up.
    humble = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*humble, *COMMAND, "export", *SWALLOW, "--resolution", "30", "--out", tmp_path / "a.tif"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    tmp_path.chmod(0o755)
    if result.stderr.startswith("setpriv"):
        pytest.skip("this root cannot give up its powers")
    assert "Permission denied. Check that the folder is writable" in result.stderr


def test_two_windows_keep_each_others_recent_files(open_window, tmp_path):
    path = tmp_path / "settings.json"
    storage.write_settings(path, storage.WindowSettings(recent=["theirs.gpkg"]))
    user = open_window(path=path)
    user.window.dialogs.save_view(str(tmp_path / "mine.rangescope"))
    assert storage.read_settings(path)[0].recent == [str(tmp_path / "mine.rangescope"), "theirs.gpkg"]


def test_decimal_commas_in_the_window(user, tmp_path):
    QLocale.setDefault(QLocale("de_DE"))
    try:
        user.search(user.window.top.place, "50,83 12,92")
        user.window.dialogs.export("BirdNET species list")
        dialog = user.window.findChild(ExportDialog)
        user.fill_in(dialog.form.fields["threshold"].line, "0,1")
    finally:
        QLocale.setDefault(QLocale.c())
    assert "--lat 50.83 --lon 12.92 " in dialog.command.toPlainText()
    assert "--threshold 0.1 " in dialog.command.toPlainText()


def test_switching_models_during_an_export_changes_nothing_in_it(user, tmp_path):
    user.window.dialogs.export()
    dialog = user.window.findChild(ExportDialog)
    user.fill_in(dialog.form.fields["resolution"].line, "2")
    user.fill_in(dialog.path, str(tmp_path / "a.tif"))
    user.click(dialog.start)
    user.wait(lambda: dialog.job.result)
    user.session.store.update(model="mitree")
    assert dialog.form.job(dialog.output, "a.tif", False).species  # while no model is open
    user.wait(lambda: not dialog.job.busy and user.session.periods.season)
    with rasterio.open(tmp_path / "a.tif") as raster:
        assert raster.tags()["MODEL"] == "Rangescope starter" and raster.count == 48


def test_quitting_during_an_export_leaves_nothing_behind(qtbot, tmp_path):
    with WorkerProcess("cpu") as worker:
        window = MainWindow(worker, storage.WindowSettings(), None)
        qtbot.addWidget(window)
        job = window.dialogs.export_job
        job.ask(RunJob(ModelRef("starter", 0), GisJob(path=tmp_path / "a.tif", species="barswa")))
        qtbot.waitUntil(lambda: bool(job.result), timeout=60_000)
        assert any(tmp_path.iterdir())
        window.close()
        pid = worker.pid
    assert not any(tmp_path.iterdir()) and not psutil.pid_exists(pid)
