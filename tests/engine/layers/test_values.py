"""However a value is asked for, it is the plain computation's."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from tests.support.limited import ISLANDER, ISLET, PTARMIGAN, SWALLOW, THRESHOLD, plain_values

from rangescope import Grid, RangeModel
from rangescope.geo.footprints import Footprints
from rangescope.geo.viewport import Camera, Viewport
from rangescope.layers import points
from rangescope.layers.catalogue import Layer
from rangescope.layers.habitat import explain_habitat
from rangescope.layers.kinds import MEASURED_KINDS
from rangescope.layers.reaching import pairs_reaching
from rangescope.layers.readout import grid_footprints
from rangescope.layers.tiles import TileCache
from rangescope.weeks import ALL_WEEKS

GRID = Grid.from_bounds(-20, 30, 40, 66, 3)
RANDOM = np.random.default_rng(1)
# Most are in or near the ranges. The last two are beyond every one.
LAT = np.append(RANDOM.uniform(25, 70, 150), [-40, -80])
LON = np.append(RANDOM.uniform(-25, 50, 150), [-120, 100])
WEEK = RANDOM.integers(1, 49, len(LAT))
CLOSE = {"atol": 1e-5, "rtol": 1e-3}


@pytest.fixture(scope="module")
def at_points(model):
    return plain_values(model, Footprints.at(LAT, LON), ALL_WEEKS)


@pytest.fixture(scope="module")
def in_cells(model):
    return plain_values(model, grid_footprints(GRID), ALL_WEEKS)


def test_points(library, at_points):
    found = library.predict(LAT, LON, WEEK)
    expected = at_points[WEEK - 1, np.arange(len(LAT))]
    assert_allclose(found, expected, **CLOSE)
    assert_array_equal(found == 0, expected == 0)
    assert_allclose(library.predict(LAT, LON, "year"), at_points.max(axis=0), **CLOSE)
    for point in (0, -1):
        assert_allclose(library.at(LAT[point], LON[point]).values, at_points[:, point], **CLOSE)


@pytest.mark.parametrize("species", [[7, 2], list(range(399, 0, -3))])
def test_some_species_at_points(model, at_points, species):
    found = points.weekly_values(model, Footprints.at(LAT, LON), WEEK, species)
    assert_allclose(found, at_points[WEEK - 1, np.arange(len(LAT))][:, species], **CLOSE)


def test_the_explained_parts_make_up_the_value(library, at_points):
    parts = library.explain(LAT, LON, WEEK)
    log_odds = parts.gate * parts.direct_logits + (1 - parts.gate) * parts.habitat_logits + parts.local_logits
    assert_allclose(parts.limit / (1 + np.exp(-log_odds)), at_points[WEEK - 1, np.arange(len(LAT))], **CLOSE)


@pytest.mark.parametrize("species", [[ISLANDER], [SWALLOW, 30], list(range(100, 0, -1))])
def test_grids(library, in_cells, species):
    found = library.range(species, GRID).reshape(len(species), 48, -1)
    assert_allclose(found, in_cells[..., species].transpose(2, 0, 1), **CLOSE)


@pytest.mark.parametrize("weeks", [[22], ALL_WEEKS])
@pytest.mark.parametrize("threshold", [0, 0.001, None, 0.2])
def test_ruling_species_out_changes_no_count(library, in_cells, threshold, weeks):
    found = library.richness(GRID, threshold, weeks).reshape(len(weeks), -1)
    values = in_cells[np.array(weeks) - 1]
    level = THRESHOLD if threshold is None else threshold
    fewest = (values >= level * 1.0001).sum(axis=2)
    most = (values >= level * 0.9999).sum(axis=2)
    assert most.any()
    assert ((fewest <= found) & (found <= most)).all()


@pytest.mark.parametrize("weeks", [[3], [21, 22]])
def test_ruling_species_out_of_large_patches_of_small_cells_changes_no_count(model, library, weeks):
    alps = Grid.from_bounds(6, 45.5, 9, 48.5, 0.06)
    values = plain_values(model, grid_footprints(alps), weeks)
    found = library.richness(alps, weeks=weeks).reshape(len(weeks), -1)
    assert found.any()
    assert (found >= (values >= THRESHOLD * 1.0001).sum(axis=2)).all()
    assert (found <= (values >= THRESHOLD * 0.9999).sum(axis=2)).all()


def test_no_week_passes_its_ceiling(limited):
    evaluator = limited.evaluator
    for species in (None, torch.arange(0, 400, 3)):
        for latents in limited.encode(*GRID.centres(), range(5, 30)):
            highest = evaluator.log_odds(latents, species).amax(dim=0)
            assert (highest <= evaluator.log_odds_ceilings(latents, species) + 1e-4).all()


def test_effort_and_its_correction(library, in_cells):
    effort = np.sort(in_cells[:3], axis=2)[..., -10:].mean(axis=2)
    assert_allclose(library.layer("effort", GRID, weeks="1-3").reshape(3, -1), effort, **CLOSE)
    corrected = np.minimum(in_cells[:3, :, SWALLOW] / np.maximum(effort, 0.02), 1)
    assert_allclose(library.layer("corrected", GRID, SWALLOW, "1-3").reshape(3, -1), corrected, **CLOSE)


def test_recorders_each_in_their_own_weeks(model):
    recorders = points.within_earshot(LAT, LON)
    year = plain_values(model, recorders, ALL_WEEKS)
    spans = [ALL_WEEKS[week - 1 : week + row % 20] for row, week in enumerate(WEEK)]
    expected = np.array([year[np.array(span) - 1, row].max(axis=0) for row, span in enumerate(spans)])

    found = np.array(list(points.highest_values(model, recorders, spans, THRESHOLD)))
    assert_allclose(found[expected >= THRESHOLD], expected[expected >= THRESHOLD], **CLOSE)
    assert (found <= expected + 1e-5).all()

    point = np.sort(RANDOM.integers(0, len(LAT), 300))
    species = RANDOM.integers(0, 100, 300)
    paired = points.highest_of_pairs(model, recorders, spans, point, species, lambda _: None)
    assert_allclose(paired, expected[point, species], **CLOSE)


@pytest.mark.parametrize("weeks", [ALL_WEEKS, ALL_WEEKS[::2], (2, 3)])
def test_whether_pairs_ever_reach_the_threshold(model, weeks):
    recorders = points.within_earshot(LAT, LON)
    highest = plain_values(model, recorders, weeks).max(axis=0)[:, :100]
    point, species = np.nonzero(np.abs(highest - THRESHOLD) > 1e-4)
    reached = pairs_reaching(model, recorders, weeks, point, species, THRESHOLD)
    assert 0 < reached.mean() < 1
    assert (reached == (highest[point, species] >= THRESHOLD)).all()


def test_a_recorder_hears_a_bird_whose_range_ends_just_short_of_it(limited):
    lat = ISLET[0] + 0.09
    assert points.answer_at(limited, lat, ISLET[1]).at()[ISLANDER] == 0
    assert points.answer_for(limited, points.within_earshot(lat, ISLET[1])).at()[ISLANDER] > 0.01


def test_a_coarse_cell_keeps_a_range_that_misses_its_centre(limited):
    cell = Grid.from_bounds(7.5, 54, 8, 54.5, 0.5)
    assert RangeModel(limited).predict(*cell.centres(), 22)[0, ISLANDER] == 0
    assert RangeModel(limited).range(ISLANDER, cell, 22).item() > 0


def test_the_habitat_tab_has_the_numbers_of_the_map_layers(model, library):
    lat = 46.5
    lon = 30.4  # on the soft edge of the range
    speck = Grid.from_bounds(lon - 1e-5, lat - 1e-5, lon + 1e-5, lat + 1e-5, 2e-5)
    explained = explain_habitat(model, lat, lon, PTARMIGAN)
    curves = {
        "range": explained.result,
        "gate": explained.blend.gate,
        "direct": explained.blend.direct,
        "habitat": explained.blend.habitat,
    }
    for name, curve in curves.items():
        assert_allclose(library.layer(name, speck, PTARMIGAN).ravel(), curve, atol=1e-4)
    without_habitat = plain_values(model.with_local_habitat(False), Footprints.at(lat, lon), ALL_WEEKS)
    assert_allclose(explained.regional, without_habitat[:, 0, PTARMIGAN], **CLOSE)
    assert explained.limit == (pytest.approx(0.6, abs=0.01) if model.limits else None)
    assert (explained.local is None) == (model.habitat is None)


def test_the_local_layer_is_what_habitat_adds_to_the_log_odds(limited):
    alps = Grid.from_bounds(6, 45, 12, 48, 0.25)
    with_habitat = RangeModel(limited.with_local_habitat())
    values = [torch.tensor(one.range(PTARMIGAN, alps, [2, 22])) for one in (with_habitat, RangeModel(limited))]
    local = with_habitat.layer("local", alps, PTARMIGAN, [2, 22])
    assert_allclose(local, values[0].logit() - values[1].logit(), atol=1e-3)
    (elevation,) = with_habitat.layer("measured:Elevation", alps)
    assert local[1][elevation > 2000].mean() > local[1][elevation < 300].mean() + 1


def test_a_measured_layer_is_read_without_the_encoder(limited, monkeypatch):
    model = limited.with_local_habitat()
    monkeypatch.setattr(model.evaluator, "encode", None)
    lattice = Viewport(Camera(lat=46, lon=9, zoom=100, meridian=9), 100, 100).lattice(4)
    layer = Layer("measured:Elevation", MEASURED_KINDS["measured:Elevation"], None)
    (frame,) = filter(None, TileCache().frames(model, layer, lattice, [1], land_only=True))
    assert 2000 < np.nanmax(frame.values) < 4800
    (elevation,) = RangeModel(model).layer("measured:Elevation", Grid.from_bounds(6.8, 45.8, 6.9, 45.9, 0.05))
    assert elevation.min() > 1500  # around Mont Blanc
