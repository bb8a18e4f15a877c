import csv
import io
import json
import subprocess
import sys
import time

import numpy as np
import pytest
import rasterio
from PIL import Image
from typer.testing import CliRunner

import rangescope
from rangescope_app.cli.main import app

COMMAND = [sys.executable, "-m", "rangescope_app"]
CHEMNITZ = ["--lat", "50.83", "--lon", "12.92"]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def launch(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


def test_list_in_each_format(starter):
    (values,) = starter.predict(50.83, 12.92, 22)
    expected = [starter.species[index] for index in np.argsort(-values)[: (values >= 0.03).sum()]]
    rows = list(csv.DictReader(io.StringIO(run("list", *CHEMNITZ, "--date", "2026-06-10", "--format", "csv").stdout)))
    assert [row["scientific_name"] for row in rows] == [one.scientific_name for one in expected]
    assert json.loads(run("list", *CHEMNITZ, "--week", 22, "--format", "json").stdout)[0]["value"] == pytest.approx(
        values.max(), abs=1e-5
    )
    assert run("list", *CHEMNITZ, "--week", 22, "--format", "birdnet").stdout.splitlines()[0] == "_".join(
        expected[0][1:]
    )
    table = run("list", *CHEMNITZ).stdout
    assert "50.83° N, 12.92° E" in table and all(one.common_name in table for one in expected)


def test_a_name_that_looks_like_a_formula_stays_text(plain_path):
    assert (
        ",'=Blackbird <b>," in run("list", *CHEMNITZ, "--threshold", 0, "--format", "csv", "--model", plain_path).stdout
    )


def test_export_across_180_degrees(starter, tmp_path):
    run("export", "--species", "fiji bush warbler", "--bounds", 177, -19, -179, -16, "--resolution", 0.5,
        "--weeks", "year", "--mask", "none", "--out", tmp_path / "fiji.tif")  # fmt: skip
    with rasterio.open(tmp_path / "fiji.tif") as raster:
        assert tuple(raster.bounds) == (177, -19, 181, -16) and raster.descriptions == ("Year maximum",)
        expected = starter.predict(-16.75, -179.75, "year")[0, starter.species.index("Fiji Bush Warbler")]
        assert next(raster.sample([(180.25, -16.75)]))[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["list", *CHEMNITZ, "--week", 53], "Week 53 is outside 1–48"),
        (["list", "--lat", 140, "--lon", 12], "Latitude 140"),
        (["list", "--lat", 35, "--lon", -45, "--threshold", 1, "--format", "birdnet"], "empty list"),
        (["export", "--species", "Barn Swalow", "--out", "out.tif"], "Did you mean Barn Swallow"),
        (["export", "--species", "barswa", "--resolution", 1e-6, "--out", "out.tif"], "coarser"),
        (["export", "--species", "barswa", "--model", "cut.onnx", "--out", "out.tif"], "cut short"),
        (["export", "--species", "barswa", "--out", "cut.onnx"], "--overwrite"),
        (["view", "--species", "Barn Swalow", "--screenshot", "out.png"], "Did you mean Barn Swallow"),
        (["view", "--model", "cut.onnx", "--screenshot", "out.png"], "cut short"),
        (["train", "geomodel", "--out", "out.safetensors"], "nothing to learn from"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_no_file(tmp_path, plain_path, arguments, cause):
    (tmp_path / "cut.onnx").write_bytes(plain_path.read_bytes()[:5000])
    result = launch(*arguments, cwd=tmp_path)
    assert result.returncode == 1 and cause in result.stderr and "Traceback" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["cut.onnx"]


def test_a_screenshot_shows_the_finished_view(tmp_path):
    assert launch("view", "--at", 50.83, 12.92, "--screenshot", tmp_path / "view.png").returncode == 0
    with Image.open(tmp_path / "view.png") as picture:
        saturation = np.asarray(picture.convert("RGB").convert("HSV"))[200:700, :950, 1]
        assert picture.size == (1400, 900) and (saturation > 150).mean() > 0.02


@pytest.mark.parametrize(
    ("code", "absent"),
    [("import rangescope_app.cli.main", {"torch", "PySide6"}), ("import rangescope_app.window.main_window", {"torch"})],
)
def test_heavy_imports_wait(code, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not absent & set(loaded.split())


def test_training_survives_a_kill_and_the_result_can_be_scored(tmp_path, plain_path):
    rows = [f"{lon},45,{lon},summer,{'Hirundo rustica' if lon < 30 else 'Avis ignota'},1,1" for lon in range(60)]
    (tmp_path / "survey.csv").write_text("site_id,lat,lon,season,scientific_name,detections,visits\n" + "\n".join(rows))
    out = tmp_path / "mine.safetensors"
    train = ["train", "geomodel", "--teacher", plain_path, "--observations", tmp_path / "survey.csv", "--out", out,
             "--observation-weight", 5, "--model-scale", 0.125, "--steps", 200, "--batch-size", 128]  # fmt: skip
    with subprocess.Popen([*COMMAND, *map(str, train)], stderr=subprocess.DEVNULL) as process:
        while not out.with_suffix(".checkpoint").exists() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    with pytest.raises(rangescope.InputError, match="--resume"):
        run(*train)
    report = run(*train, "--resume").stderr
    assert "60 rows" in report and "1 not in the model: Avis ignota" in report and " left" in report
    assert rangescope.load(out).has_habitat_head and not out.with_suffix(".checkpoint").exists()
    scores = json.loads(run("evaluate", tmp_path / "survey.csv", "--model", out, "--format", "json").stdout)
    assert scores["mean_auc"] > 0.95 and scores["unmatched"] == ["Avis ignota"]


def test_converting_a_model_and_reading_its_card(plain_path, tmp_path):
    run("models", "convert", "--model", plain_path, "--out", tmp_path / "plain.safetensors")
    assert run("models", "show", "--model", tmp_path / "plain.safetensors").stdout.startswith(
        "model: 3 species, without"
    )
