import csv
import io
import json
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest
import rasterio
import typer
from PIL import Image
from rasterio.transform import from_origin
from tests.support.landscape import write_raster, write_regions, write_satbird
from typer.testing import CliRunner

import rangescope
from rangescope.models.mitree import paper
from rangescope_app.cli.main import app

COMMAND = [sys.executable, "-m", "rangescope_app"]
PROGRAM = "import typer; from rangescope_app.cli.main import app"
CHEMNITZ = ["--lat", "50.83", "--lon", "12.92"]


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def launch(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)


def test_the_version_is_that_of_the_project():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    assert run("--version").stdout == f"Rangescope {project['version']}\n"


def test_list_in_each_format(starter):
    (values,) = starter.predict(50.83, 12.92, 22)
    expected = [starter.species[index] for index in np.argsort(-values)[: (values >= starter.threshold).sum()]]
    rows = list(csv.DictReader(io.StringIO(run("list", *CHEMNITZ, "--date", "2026-06-10", "--format", "csv").stdout)))
    assert [row["scientific_name"] for row in rows] == [one.scientific_name for one in expected]
    assert json.loads(run("list", *CHEMNITZ, "--week", 22, "--format", "json").stdout)[0]["value"] == pytest.approx(
        values.max(), abs=1e-5
    )
    labels = run("list", *CHEMNITZ, "--week", 22, "--format", "birdnet").stdout
    assert labels == str(starter.species_list(starter.at(50.83, 12.92), 22))
    table = run("list", *CHEMNITZ).stdout
    assert "50.83° N, 12.92° E" in table and all(one.common_name in table for one in expected)
    blackbird = next(row for row in rows if row["scientific_name"] == "Turdus merula")
    assert (blackbird["family"], blackbird["order"], blackbird["iucn"]) == ("Turdidae", "Passeriformes", "LC")
    assert f"threshold {starter.threshold:g}" in table and float(rows[0]["threshold"]) == starter.threshold


def test_local_habitat_can_be_switched(plain_path):
    def listed(*options):
        on_mont_blanc = ["--lat", 45.83, "--lon", 6.87, "--threshold", 0, "--format", "json"]
        rows = json.loads(run("list", *on_mont_blanc, *options).stdout)
        swallow = next(row for row in rows if row["scientific_name"] == "Hirundo rustica")
        return swallow["local_habitat"], swallow["value"]

    for sharpened, plain in (
        (listed(), listed("--no-local-habitat")),
        (listed("--model", plain_path, "--local-habitat"), listed("--model", plain_path)),
    ):
        assert (sharpened[0], plain[0]) == ("on", "off") and sharpened[1] < plain[1]


def test_a_spoilt_week_48_is_repaired_with_a_word_unless_the_raw_one_is_asked_for(march_path):
    in_a_dutch_winter = ["list", "--lat", 52.1, "--lon", 5.2, "--week", 48, "--threshold", 0.3, "--model", march_path]
    repaired = run(*in_a_dutch_winter)
    assert "Apus apus" not in repaired.stdout and "weeks 47 and 1" in repaired.stderr and "Utrecht" in repaired.stderr
    assert "Apus apus" in run(*in_a_dutch_winter, "--no-repair-week-48").stdout


def test_every_command_that_runs_a_model_takes_local_habitat():
    for name, command in typer.main.get_command(app).commands.items():
        flags = {flag for parameter in command.params for flag in parameter.opts}
        assert ("--model" in flags) == ({"--local-habitat", "--elevation", "--land-cover"} <= flags), name


def test_a_name_that_looks_like_a_formula_stays_text(plain_path):
    assert (
        ",'=Blackbird <b>," in run("list", *CHEMNITZ, "--threshold", 0, "--format", "csv", "--model", plain_path).stdout
    )


def test_export_across_180_degrees(starter, tmp_path):
    run("export", "--species", "fiji bush warbler", "--bounds", 177, -19, -179, -16, "--resolution", 0.5,
        "--weeks", "year", "--mask", "none", "--out", tmp_path / "fiji.tif")  # fmt: skip
    with rasterio.open(tmp_path / "fiji.tif") as raster:
        assert tuple(raster.bounds) == (177, -19, 181, -16) and raster.descriptions == ("Year maximum",)
        cell = rangescope.Grid.from_bounds(-180, -17, -179.5, -16.5, 0.5)
        expected = starter.range("Fiji Bush Warbler", cell, "year").item()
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
        (["export", "--species", "barswa", "--out", "out.png"], "use rangescope figure"),
        (["list", *CHEMNITZ, "--out", "cut.onnx"], "allow it to be replaced. See --overwrite."),
        (["list", *CHEMNITZ, "--model", "birdnet-3.0.4"], "Run: rangescope models download birdnet-3.0.4"),
        (["list", *CHEMNITZ, "--include", "Dog"], "need the birdnet format. See --format."),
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


def test_an_atlas_says_only_what_it_wrote(tmp_path):
    result = launch("atlas", "--species", "barswa", "--area", "Lesotho", "--out", "a.zarr", cwd=tmp_path)
    (line,) = result.stderr.strip().splitlines()
    assert line.startswith("Wrote a.zarr")


def test_a_screenshot_shows_the_finished_view(tmp_path):
    assert launch("view", "--at", 50.83, 12.92, "--screenshot", tmp_path / "view.png").returncode == 0
    with Image.open(tmp_path / "view.png") as picture:
        saturation = np.asarray(picture.convert("RGB").convert("HSV"))[200:700, :950, 1]
        assert picture.size == (1400, 900) and (saturation > 150).mean() > 0.02


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (f"{PROGRAM}; dict(typer.main.get_command(app).commands)", {"torch", "PySide6"}),
        (f"{PROGRAM}; app(['--help'], standalone_mode=False)", {"numpy"}),
        ("import rangescope_app.window.main_window", {"torch"}),
        (f"{PROGRAM}; import rangescope_app.cli.window", {"numpy", "PySide6"}),
        ("import rangescope_app.worker.handlers", {"shapely"}),
    ],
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
    assert "See --resume, --overwrite." in launch(*train).stderr
    report = run(*train, "--resume").stderr
    assert "60 rows" in report and "1 not in the model: Avis ignota" in report and " left" in report
    assert rangescope.load(out).has_habitat_head and not out.with_suffix(".checkpoint").exists()
    (scores,) = json.loads(run("evaluate", tmp_path / "survey.csv", "--model", out, "--format", "json").stdout)
    assert scores["mean_auc"] > 0.95


def test_converting_a_model_and_reading_its_card(plain_path, tmp_path):
    run("models", "convert", "--model", plain_path, "--out", tmp_path / "plain.safetensors")
    assert run("models", "show", "--model", tmp_path / "plain.safetensors").stdout.startswith(
        "model: 3 species, without"
    )


def test_training_a_mitree_and_comparing_it(landscape, tmp_path):
    survey, out, split = (
        landscape.with_name("survey.csv"),
        tmp_path / "m.safetensors",
        ["--held-out", 0.25, "--block-degrees", 0.5],
    )
    run("train", "mitree", survey, "--inputs", landscape, "--out", out, "--preset", "tiny", "--leave-out", "image",
        "--epochs", 30, "--learning-rate", 0.002, *split)  # fmt: skip
    evaluate = [
        "evaluate",
        survey,
        "--model",
        out,
        "--baseline",
        "mean",
        "--against",
        "starter",
        *split,
        "--format",
        "json",
    ]
    ours, _, mean = json.loads(run(*evaluate, "--map", tmp_path / "map.png").stdout)
    assert ours["mse"] < mean["mse"] / 4
    with Image.open(tmp_path / "map.png") as picture:
        assert picture.size == (1200, 3 * 750 + 470)  # three maps, and the densities
    regions = [row for row in json.loads(run(*evaluate, "--by", "ecoregion").stdout) if row["model"] == str(out)]
    assert [row["name"] for row in regions] == ["Mountains", "Plains"]
    assert np.average([row["mse"] for row in regions], weights=[row["sites"] for row in regions]) == pytest.approx(
        ours["mse"]
    )
    assert "Cyanocitta stelleri" in run("list", "--model", out, "--lat", 40, "--lon", -107, "--week", "summer").stdout
    with pytest.raises(rangescope.InputError, match="Not covered"):
        run("list", "--model", out, "--lat", 40, "--lon", -107, "--week", 2)


def test_the_paper_preset_on_satbird_and_on_a_real_sentinel_chip(request, tmp_path):
    folder, out = write_satbird(tmp_path / "USA_summer"), tmp_path / "paper.safetensors"
    write_regions(tmp_path / "regions.gpkg", west=-113)
    (tmp_path / "regions.toml").write_text('[ecoregions]\nfile = "regions.gpkg"\n')
    options = ["--inputs", tmp_path / "regions.toml"]
    run("train", "mitree", folder, "--out", out, "--epochs", 2, "--resnet-weights", "random", *options)
    (scores,) = json.loads(run("evaluate", folder, "--model", out, "--format", "json", *options).stdout)
    assert 0 < scores["mse"] < 0.25 and scores["top_30"] is not None

    chip = request.getfixturevalue("shared") / "formats/sentinel2/patch_33188.tif"
    with rasterio.open(chip) as raster:  # it predates the offset
        write_raster(tmp_path / "image.tif", raster.read([4, 3, 2, 8]) + 1000, raster.crs, raster.transform)
    for name, bands in (("soil", 8), ("climate", 19)):
        values = (
            np.ones((bands, 100, 100), np.float32) * 100 * (np.arange(bands)[:, None, None] + 19 * (name == "soil"))
            + 25
        )
        write_raster(
            tmp_path / f"{name}.tif",
            values.astype(np.float32),
            "EPSG:4326",
            from_origin(-111.6, 36.8, 1 / 480, 1 / 480),
        )
    sections = [
        f'[{name}]\nfiles = ["{name}.tif"]\nchannels = {list(one.channels)}\n'
        f"units = {list(one.units)}\nmetres = {one.metres or 1}\n"
        for name, one in paper.SHAPES.items()
    ]
    out.with_suffix(".toml").write_text("".join(sections) + (tmp_path / "regions.toml").read_text(), "utf-8")
    run("export", "--model", out, "--species", "Species 5", "--bounds", -111.57, 36.66, -111.53, 36.70,
        "--resolution", 0.005, "--out", tmp_path / "arizona.tif")  # fmt: skip
    with rasterio.open(tmp_path / "arizona.tif") as raster:
        values = raster.read(1)
    assert np.isnan(values[0]).all() and np.isfinite(values[2:6, 2:7]).all() and np.nanstd(values) > 0


def test_inputs_shows_sizes_and_licences_and_fetches_nothing_unless_agreed(landscape, tmp_path):
    arguments = ["inputs", "--sites", str(landscape.with_name("survey.csv")), "--out", str(tmp_path / "inputs")]
    result = CliRunner().invoke(app, arguments, input="n\n")
    assert result.exit_code == 1 and " MB" in result.stderr and "non-commercial" in result.stderr
    assert not any(tmp_path.iterdir())
