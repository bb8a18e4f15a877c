import shutil
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import pytest
import rasterio
import shapely
import torch
from numpy.testing import assert_allclose
from rasterio.transform import from_origin

from rangescope import InputError, RangeModel
from rangescope.models.opening import open_model
from rangescope.species import SpeciesList
from rangescope.surveys.reading import read_observations
from rangescope.surveys.split import SpatialSplit
from rangescope.training import loop
from rangescope.training.environment import read_environment
from rangescope.training.examples import Examples, thin_species
from rangescope.training.geomodel import GeomodelTraining
from rangescope.training.observed import Observed
from rangescope.training.rates import smoothed_year
from rangescope.training.settings import GeomodelSettings
from rangescope.training.teachers import Teacher, Teachers

TINY = GeomodelSettings(model_scale=0.125, steps=150, batch_size=256, learning_rate=0.02)
NO_SPLIT = SpatialSplit(share=0)


@pytest.fixture(scope="module")
def environment():
    return read_environment()


def survey(path, rows):
    path.write_text("site_id,lat,lon,season,scientific_name,detections,visits\n" + "\n".join(rows))
    return read_observations(path)


def test_a_student_learns_a_teachers_migration(starter, starter_model, environment):
    birds = SpeciesList(starter.species[starter.species.index(name)] for name in ("barswa", "eurbla", "laukoo1"))
    run = GeomodelTraining(replace(TINY, steps=250), environment, [Teacher(starter_model)], species=birds, device="cpu")
    student = RangeModel(run.run("student"))
    summer, winter, australia = student.predict([50, 50, -32], [12, 12, 150], [24, 3, 24])
    assert summer[0] > 4 * winter[0] and winter[1] > 2 * australia[1] and australia[2] > 4 * summer[2]
    assert student.threshold == starter.threshold
    assert student.explain(23, 12, 1).environment[0, [one.name for one in student.features].index("Bare ground")] > 60
    assert student.card.licence == starter.card.licence


def test_a_species_that_a_survey_does_not_cover_is_unknown_there(tmp_path, environment):
    def rows(name, lons):
        return [f"{lon},45,{lon},summer,{name},1,1" for lon in lons]

    crows = survey(tmp_path / "a.csv", rows("Corvus corone", range(10, 20)) + rows("Turdus merula", range(100, 110)))
    magpies = survey(tmp_path / "b.csv", rows("Pica pica", range(10, 20)))
    model = RangeModel(GeomodelTraining(replace(TINY, held_out=0), environment, [], [crows, magpies]).run("x"))
    at_both = dict(zip((one.scientific_name for one in model.species), model.predict(45, 15, 24)[0], strict=True))
    assert at_both["Pica pica"] > 0.9 and at_both["Corvus corone"] > 0.9 and at_both["Turdus merula"] < 0.1


def test_held_out_blocks_never_teach_species(tmp_path, starter_model):
    split, random = SpatialSplit(0.5, 5), np.random.default_rng(0)
    seen = survey(tmp_path / "a.csv", [f"{lon},45,{lon},summer,Pica pica,1,1" for lon in range(100)])
    species = starter_model.info.species
    for source in (
        Observed(seen, species, split),
        Teachers([Teacher(starter_model)], species, split, correct_effort=False),
    ):
        for held_out in (False, True):
            examples = source.draw(3, random, held_out=held_out)
            counted = examples.weights.sum(dim=2).numpy() > 0
            assert (
                counted.any()
                and (split.held_out(examples.lat.numpy(), examples.lon.numpy())[counted] == held_out).all()
            )


def test_the_loss_is_the_specified_objective(plain_path, environment):
    teacher = open_model(plain_path, "cpu")
    run = GeomodelTraining(replace(TINY, held_out=0), environment, [Teacher(teacher)], device="cpu")
    ((examples, *_),) = run._draw(np.random.default_rng(0), held_out=False)
    examples = examples._replace(offsets=torch.zeros_like(examples.offsets))
    run._draw = lambda *_, **__: [(examples, None, None)]
    points = [one.ravel() for one in examples[:3]]
    heads, targets = run.network(*points), torch.tensor(RangeModel(teacher).predict(*points))
    error = run.network.env_head(run.network.embed(*points)) - torch.tensor(
        environment.at(points[0].numpy(), points[1].numpy())
    )
    bce = torch.nn.functional.binary_cross_entropy_with_logits
    expected = bce(heads.logits, targets) + 0.5 * bce(heads.habitat_logits, targets) + 0.1 * error.square().nanmean()
    assert run.loss(None).item() == pytest.approx(expected.item(), rel=1e-4)


def test_thinning_keeps_the_expected_loss():
    random = np.random.default_rng(0)
    highest, losses = torch.tensor(random.random(5000) ** 20).float(), torch.tensor(random.random(5000)).float()
    known = torch.arange(5000) % 5 > 0
    draws = [thin_species(highest, known, random) for _ in range(300)]
    estimates = [(losses[species] * weights).sum() for species, weights in draws]
    assert np.mean(estimates) == pytest.approx(losses[known].sum().item(), rel=0.02)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, plain_path, environment):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    settings, checkpoint = replace(TINY, steps=12, dropout=0.1), tmp_path / "run.checkpoint"

    def training(settings=settings):
        return GeomodelTraining(settings, environment, [Teacher(open_model(plain_path, "cpu"))], device="cpu")

    def interrupt(now):
        if now.step == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        training().run("x", checkpoint, report=interrupt)
    with pytest.raises(InputError, match="other data or settings"):
        training(replace(settings, seed=1)).run("x", checkpoint, resume=True)
    steps = []
    resumed = training().run("x", checkpoint, resume=True, report=lambda now: steps.append(now.step))
    assert steps == [8, 9, 10, 11, 12]
    torch.testing.assert_close(resumed.evaluator.stored()[1], training().run("x").evaluator.stored()[1])


def test_the_correction_and_the_repair_of_week_48(march, starter_model):
    assert march._model.info.spoilt_week_48 and not starter_model.info.spoilt_week_48
    taught = Teachers([Teacher(march._model)], march.species, NO_SPLIT, correct_effort=True)

    def corrected(lat, lon, week):
        reports = -np.log(1 - march.predict(lat, lon, week)[0])
        return 0.37 * reports / max(np.sort(reports)[-10:].mean(), 0.02)

    siberia, december, ocean = taught.targets(
        np.array([56, 51, 35.0]), np.array([93, 13, -45.0]), np.array([26, 48, 20])
    )
    assert_allclose(siberia, corrected(56, 93, 26), rtol=0.25, atol=0.01)
    assert_allclose(december, (corrected(51, 13, 47) + corrected(51, 13, 1)) / 2, rtol=0.25, atol=0.01)
    assert len(np.unique(np.sort(december)[-10:].round(3))) > 5  # the top of the list is not flattened
    assert ocean[[not one.is_seabird for one in march.species]].max() < 1e-4


def test_smoothing_removes_a_monthly_sawtooth_and_keeps_an_arrival():
    weeks = np.arange(48)
    log_odds = 8 / (1 + np.exp(np.abs(weeks - 26) - 9)) - 7
    sawtooth = 0.5 * (weeks % 4 == 3) - 0.125
    smoothed = smoothed_year(torch.tensor(log_odds + sawtooth).float()[:, None], repair_week_48=False)[:, 0]
    assert_allclose(smoothed, log_odds, atol=0.1)


class Resident:
    """Teaches one bird at 0.3 all year, around the survey below."""

    known = torch.tensor([True])

    def draw(self, groups, random, *, held_out):
        shape = groups, 64
        points = random.uniform(38, 46, shape), random.uniform(-100, -80, shape), random.integers(1, 49, shape)
        ones = torch.ones(*shape, 1)
        species = torch.zeros(groups, 1, dtype=torch.int64)
        return (
            None if held_out else Examples(*torch.tensor(np.array(points)).float(), species, 0.3 * ones, ones, 0 * ones)
        )


def test_a_survey_that_seldom_finds_a_resident_does_not_remove_it_for_its_season(tmp_path, environment):
    """It finds the bird eight times as often in the west. That may shape the map, but only in all weeks alike."""
    rows = [f"{n},{38 + n % 8},{-100 + n // 8},summer,Bubo virginianus,{8 if n < 80 else 1},100" for n in range(160)]
    settings = replace(TINY, held_out=0, observation_weight=5)
    run = GeomodelTraining(settings, environment, [], [survey(tmp_path / "a.csv", rows)], prepared=Resident())
    west, east = RangeModel(run.run("x")).predict(42, [[-97], [-83]], [6, 17, 24, 32]).reshape(2, 4)
    assert west.min() > 0.3 > east.max() > 0.1
    assert_allclose(west, west.mean(), rtol=0.15)
    assert_allclose(east, east.mean(), rtol=0.15)


def test_a_checkpoint_of_version_1_resumes(tmp_path, environment):
    seen = survey(tmp_path / "a.csv", [f"{lon},45,{lon},summer,Pica pica,1,2" for lon in range(20)])
    settings = GeomodelSettings(model_scale=0.01, steps=6, batch_size=64, habitat_head=False, held_out=0)
    checkpoint = shutil.copy(Path(__file__).with_name("version-1.pt"), tmp_path / "run.checkpoint")
    steps = []
    run = GeomodelTraining(settings, environment.only(["Elevation"]), [], [seen], device="cpu")
    run.run("x", checkpoint, resume=True, report=lambda now: steps.append(now.step))
    assert steps == [2, 3, 4, 5, 6]


def test_an_old_name_teaches_the_part_that_lives_there(tmp_path, starter_model):
    seen = survey(tmp_path / "a.csv", ["1,38,-121,summer,Tyto alba,1,1"])
    birds = starter_model.info.species
    source = Observed(seen, birds, NO_SPLIT, starter_model.limits, limits_bind=False)
    examples = source.draw(1, np.random.default_rng(0), held_out=False)
    taught = examples.species[0, (examples.targets * examples.weights)[0, 0] > 0]
    assert [birds[index].scientific_name for index in taught] == ["Tyto furcata"]


def test_a_users_raster_as_environment(tmp_path):
    layout = {"width": 40, "height": 40, "count": 1, "dtype": "int16", "nodata": -1, "crs": "EPSG:32633"}
    with rasterio.open(tmp_path / "rain.tif", "w", transform=from_origin(3e5, 5.8e6, 1e4, 1e4), **layout) as raster:
        raster.write(np.where(np.arange(40) < 20, 10, 30).astype(np.int16) * np.ones((1, 40, 1), np.int16))
        raster.scales, raster.units = [10], ["mm"]
    read = read_environment([tmp_path / "rain.tif"])
    (feature,) = read.features
    values = read.at(np.array([50.5, 50.5, 0]), np.array([13.0, 17.0, 0]))[:, 0] * feature.spread + feature.mean
    assert (feature.name, feature.unit) == ("rain", "mm")
    assert_allclose(values, [100, 300, np.nan], rtol=1e-4)


def test_a_cell_across_180_degrees_as_environment(tmp_path):
    cells = [shapely.Polygon([(178, 66), (-178, 66), (-178, 68), (178, 68)]).wkb, shapely.box(10, 50, 12, 52).wkb]
    query = "SELECT unnest(?) AS geometry, unnest([-10, 10]) AS temperature_c, unnest([15, 12]) AS landcover_class"
    duckdb.execute(f"COPY ({query}) TO '{tmp_path}/cells.parquet'", [cells])
    read = read_environment([tmp_path / "cells.parquet"])
    assert [one.name for one in read.features] == ["Mean temperature", "Cropland", "Snow and ice"]
    values = read.at(np.full(3, 67.0), np.array([179, -179, 0.0]))[:, 0]
    assert_allclose(values * read.features[0].spread + read.features[0].mean, [-10, -10, np.nan], rtol=1e-4)


def test_upstreams_cells_as_environment(shared):
    read = read_environment([shared / "covariates/global_environment_h3.parquet"]).only(["Mean temperature"])
    (feature,) = read.features
    amazon, chukotka = read.at(np.array([-3, 67.0]), np.array([-62, -178]))[:, 0] * feature.spread + feature.mean
    assert 24 < amazon < 29 and -16 < chukotka < -6


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_training_on_cuda(tmp_path, environment):
    seen = survey(tmp_path / "a.csv", [f"{lon},45,{lon},summer,Pica pica,1,1" for lon in range(100)])
    run, losses = GeomodelTraining(TINY, environment, [Teacher(open_model(device="cuda"))], [seen], device="cuda"), []
    run.run("x", report=lambda now: losses.append(now.loss))
    assert losses[-1] < losses[0] / 2
