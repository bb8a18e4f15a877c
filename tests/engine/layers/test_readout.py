"""What a grid costs: which cells are encoded, and what happens when memory runs out."""

import pytest
import torch
from numpy.testing import assert_allclose
from tests.support.limited import ISLANDER, PTARMIGAN, SWALLOW, limited_model

from rangescope import Grid, ModelError, RangeModel
from rangescope.layers import latent_cache
from rangescope.layers.readout import grid_footprints

GRID = Grid.from_bounds(-10, 36, 30, 62, 2)


@pytest.fixture
def fresh(starter):
    """One of its own, since these tests change its block size and its cache."""
    return RangeModel(limited_model(starter.species))


def count_encoded(model, monkeypatch, fail=lambda rows: False):
    counts = []
    encode = model._model.evaluator.encode

    def counting(lat, lon, weeks):
        for block in encode(lat, lon, weeks):
            if fail(block.shape[0] * block.shape[1]):
                raise torch.OutOfMemoryError
            counts.append(block.shape[1])
            yield block

    monkeypatch.setattr(model._model.evaluator, "encode", counting)
    return counts


def test_another_species_on_the_same_grid_is_not_encoded_again(fresh, limited, monkeypatch):
    encoded = count_encoded(fresh, monkeypatch)
    fresh.range(SWALLOW, GRID)
    second = fresh.range(PTARMIGAN, GRID)
    assert sum(encoded) == GRID.size
    assert_allclose(second, RangeModel(limited).range(PTARMIGAN, GRID), atol=1e-5)
    assert_allclose(fresh.range(PTARMIGAN, GRID, "10-12"), second[9:12], atol=1e-5)
    monkeypatch.setattr(latent_cache, "MAX_BYTES", 1000)
    for _ in range(2):
        fresh.range(PTARMIGAN, GRID, 5)
    assert sum(encoded) == 4 * GRID.size


def test_cells_beyond_a_range_limit_are_not_encoded(fresh, monkeypatch):
    encoded = count_encoded(fresh, monkeypatch)
    values = fresh.range(ISLANDER, Grid.from_bounds(0, 50, 12, 58, 0.1), 22)
    assert 0 < sum(encoded) == (values > 0).sum() < 10


def test_work_goes_on_in_smaller_blocks_when_memory_runs_out(fresh, limited, monkeypatch):
    count_encoded(fresh, monkeypatch, lambda rows: rows > 600)
    assert_allclose(fresh.range(SWALLOW, GRID), RangeModel(limited).range(SWALLOW, GRID), atol=1e-5)
    count_encoded(fresh, monkeypatch, lambda rows: True)
    with pytest.raises(ModelError, match="out of memory"):
        fresh.range(SWALLOW, GRID, 3)


def test_a_grids_footprints_have_the_area_of_its_cells():
    world = grid_footprints(Grid.from_bounds(-180, -90, 180, 90, 1))
    assert (world.side_km**2).sum() == pytest.approx(510.07e6, rel=1e-3)
    in_metres = grid_footprints(Grid.from_bounds(-100, 35, -90, 40, 25_000, "EPSG:5070"))
    assert_allclose(in_metres.side_km, 25)
