import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import rangescope
from rangescope import Grid, ModelError
from rangescope.layers import latent_cache

GRID = Grid.from_bounds(-100, 10, -70, 45, 2.5)


@pytest.fixture
def model():
    return rangescope.load(device="cpu")


def count_encoded(model, monkeypatch, fail=lambda rows: False):
    counts, encode = [], model._model.evaluator.encode

    def counting(lat, lon, weeks):
        for block in encode(lat, lon, weeks):
            if fail(block.shape[0] * block.shape[1]):
                raise torch.OutOfMemoryError
            counts.append(block.shape[1])
            yield block

    monkeypatch.setattr(model._model.evaluator, "encode", counting)
    return counts


@pytest.mark.parametrize("source", ["starter", "march"])
@pytest.mark.parametrize("threshold", [0.001, 0.03, 0.9])
def test_ruling_species_out_changes_no_count(request, source, threshold):
    model = request.getfixturevalue(source)
    found = model.richness(GRID, threshold).reshape(48, -1)
    for week in (1, 17, 30):
        values = model.predict(*GRID.centres(), week)
        fewest, most = ((values >= threshold * factor).sum(axis=1) for factor in (1.0001, 0.9999))
        assert ((fewest <= found[week - 1]) & (found[week - 1] <= most)).all()


def test_no_week_passes_its_ceiling(starter_model):
    evaluator = starter_model.evaluator
    for latents in starter_model.encode(*GRID.centres(), range(5, 30)):
        assert (evaluator.heads(latents).logits.amax(dim=0) <= evaluator.logit_ceilings(latents) + 1e-4).all()


def test_another_species_on_the_same_grid_is_not_encoded_again(model, starter, monkeypatch):
    encoded = count_encoded(model, monkeypatch)
    model.range("Wood Thrush", GRID)
    mallard = model.range("Mallard", GRID)
    assert sum(encoded) == GRID.size
    assert_allclose(
        mallard[9].ravel(), starter.predict(*GRID.centres(), 10)[:, starter.species.index("Mallard")], atol=1e-4
    )
    assert_allclose(model.range("Mallard", GRID, "10-12"), mallard[9:12], atol=1e-5)
    monkeypatch.setattr(latent_cache, "MAX_BYTES", 1000)
    for _ in range(2):
        model.range("Mallard", GRID, 5)
    assert sum(encoded) == 4 * GRID.size


def test_many_species_at_once_equal_each_alone(model):
    rows = list(range(6000, 6100))
    together = model.range(rows, GRID, "20-29")
    assert_allclose(together[:, 3].reshape(100, -1).T, model.predict(*GRID.centres(), 23)[:, rows], atol=1e-4)
    assert np.isfinite(together).all()


def test_work_goes_on_in_smaller_blocks_when_memory_runs_out(model, starter, monkeypatch):
    attempts = iter(range(10**6))
    count_encoded(model, monkeypatch, lambda rows: next(attempts) > 0 and rows > 600)
    assert_allclose(model.range("Mallard", GRID), starter.range("Mallard", GRID), atol=1e-5)
    count_encoded(model, monkeypatch, lambda rows: True)
    with pytest.raises(ModelError, match="out of memory"):
        model.range("Mallard", GRID, 3)
