import datetime as dt
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import rangescope
from rangescope import Grid, InputError, ModelError

FIJI = Grid.from_bounds(176, -20, -178, -15, 1)
EUROPE = Grid.from_bounds(-10, 36, 30, 66, 5)


def every_week(model, grid):
    """[48, cells, species] by the scattered-point path."""
    return np.stack([model.predict(*grid.centres(), week) for week in range(1, 49)])


@pytest.fixture(scope="module")
def europe(starter):
    return every_week(starter, EUROPE)


def test_predict_broadcasts_and_takes_dates(starter):
    values = starter.predict([[50.0], [40.0]], 12.9, [22, dt.date(2026, 1, 3), "2026-06-10"])
    assert values.shape == (6, len(starter.species)) and values.dtype == np.float32
    assert_allclose(values[[0, 2, 4]], starter.predict([50, 50, 40], 12.9, [22, 22, 1]), atol=1e-5)
    assert starter.predict([], [], 1).shape == (0, len(starter.species))


def test_the_year_is_the_maximum_of_the_weeks(starter, europe):
    assert_allclose(starter.predict(*EUROPE.centres(), "year"), europe.max(axis=0), atol=1e-5)


@pytest.mark.parametrize("grid", [FIJI, Grid.from_bounds(-130, 10, -60, 60, 1)])
def test_range_equals_the_plain_network(starter, grid):
    index, network = starter.species.index("Rock Pigeon"), starter._model.evaluator.network
    lat, lon = (torch.tensor(one, dtype=torch.float32) for one in grid.centres())
    values = starter.range("Rock Pigeon", grid, weeks=[30, 3])
    for band, week in zip(values, (30, 3), strict=True):
        assert_allclose(
            band.ravel(), network(lat, lon, torch.full_like(lat, week)).logits[:, index].sigmoid(), atol=1e-4
        )


def test_every_layer_against_its_definition(starter, europe):
    def layer(name, **options):
        return starter.layer(name, EUROPE, "Barn Swallow", **options).reshape(-1, EUROPE.size)

    swallow = europe[..., starter.species.index("Barn Swallow")]
    effort = np.sort(europe, axis=2)[..., -10:].mean(axis=2)
    assert_allclose(layer("range"), swallow, atol=1e-4)
    assert_allclose(layer("year")[0], swallow.max(axis=0), atol=1e-4)
    assert_allclose(layer("effort"), effort, atol=1e-4)
    assert_allclose(layer("corrected"), np.minimum(swallow / np.maximum(effort, 0.02), 1), atol=1e-3)
    richness = starter.richness(EUROPE, threshold=0.1).reshape(48, -1)
    assert ((europe >= 0.1001).sum(2) <= richness).all() and (richness <= (europe >= 0.0999).sum(2)).all()
    peak = layer("peak", threshold=0.2)[0].astype(int)
    assert ((peak > 0) == (swallow.max(axis=0) >= 0.2)).all()
    assert_allclose(swallow[peak - 1, np.arange(EUROPE.size)][peak > 0], swallow.max(axis=0)[peak > 0], atol=1e-4)


@pytest.mark.parametrize(
    ("species", "lat", "lon", "season"),
    [("Eurasian Blackbird", 51, 12, 1), ("Common Swift", 51, 12, 2), ("White-throated Sparrow", 32, -86, 3),
     ("Blackpoll Warbler", 38, -79, 4), ("Common Ostrich", 51, 12, 0)],
)  # fmt: skip
def test_seasons_of_well_known_birds(starter, species, lat, lon, season):
    cell = Grid.from_bounds(lon, lat, lon + 0.1, lat + 0.1, 0.1)
    assert starter.layer("seasons", cell, species, threshold=0.25).item() == season


def test_habitat_layers_equal_explain(starter):
    explained, index = starter.explain(*EUROPE.centres(), 20), starter.species.index("Barn Swallow")
    direct, habitat, gate = explained.direct_logits, explained.habitat_logits, explained.gate
    expected = {
        "gate": gate[:, index],
        "direct": torch.tensor(direct[:, index]).sigmoid(),
        "habitat": torch.tensor(habitat[:, index]).sigmoid(),
        "environment:elevation": explained.environment[:, [one.name for one in starter.features].index("Elevation")],
    }
    for name, values in expected.items():
        assert_allclose(starter.layer(name, EUROPE, index, 20).ravel(), values, atol=1e-4, rtol=1e-3)
    blend = torch.tensor(gate * direct + (1 - gate) * habitat).sigmoid()
    assert_allclose(blend, starter.predict(*EUROPE.centres(), 20), atol=1e-4)


def test_a_model_without_a_habitat_head_says_so(plain_path):
    model = rangescope.load(plain_path)
    for ask in (lambda: model.explain(0, 0, 1), lambda: model.layer("gate", FIJI, 0)):
        with pytest.raises(ModelError, match=r"no habitat head.*starter"):
            ask()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((140, 12, 1), "Latitude 140 .* swapped"), ((10, 190, 1), "Longitude 190"), ((np.nan, 0, 1), "Latitude nan"),
     ((0, 0, 53), "Week 53"), (([1, 2], [1, 2, 3], 1), "do not broadcast"), (("north", 0, 1), "must be numbers")],
)  # fmt: skip
def test_bad_points(starter, arguments, cause):
    with pytest.raises(InputError, match=cause):
        starter.predict(*arguments)


def test_too_large_a_result_is_refused(starter):
    with pytest.raises(InputError, match="export it"):
        starter.range(0, Grid.from_bounds(-180, -90, 180, 90, 0.01))


def test_the_evaluator_needs_only_torch_and_numpy():
    code = "import sys, rangescope.models.geomodel.evaluator; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"onnx", "safetensors", "shapely", "rasterio", "duckdb", "rapidfuzz", "PySide6"}
