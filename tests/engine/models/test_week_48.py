"""A week 48 that holds a list for the whole year."""

import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from rangescope import Grid, RangeModel
from rangescope.models.geomodel.graph import GraphEvaluator
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.portable import PackedModel

UTRECHT = 52.1, 5.1
CELL = Grid.from_bounds(5, 52, 5.2, 52.2, 0.2)


@pytest.fixture(scope="module")
def raw(march_path):
    return RangeModel(open_model(march_path, "cpu", repair_week_48=False))


def test_only_a_spoilt_model_is_touched(march, raw, starter_model, plain_path, mitree):
    assert "mean of weeks 47 and 1" in march._model.info.week_48_note
    assert "raw" in raw._model.info.week_48_note
    assert not any(model.info.spoilt_week_48 for model in (starter_model, open_model(plain_path), mitree._model))
    weeks = np.arange(1, 48)
    assert_allclose(march.predict(*UTRECHT, weeks), raw.predict(*UTRECHT, weeks), atol=1e-5)


def test_no_swift_winters_in_the_netherlands_however_it_is_asked(march, raw):
    swift = march.species.index("Common Swift")
    assert raw.predict(*UTRECHT, 48)[0, swift] > 0.8
    expected = torch.tensor(raw.predict(*UTRECHT, [47, 1])).double().logit().mean(dim=0).sigmoid().numpy()
    assert expected[swift] < 0.03
    assert_allclose(march.predict(*UTRECHT, [3, 48])[1], expected, atol=1e-3)
    assert_allclose(march.at(*UTRECHT).at(48), expected, atol=1e-3)
    assert_allclose(march.range("all", CELL, [48, 48]).reshape(-1, 2).T, [expected] * 2, atol=1e-3)
    assert march.richness(CELL, weeks=48).item() == pytest.approx((expected >= 0.03).sum(), abs=1)
    year = march.at(*UTRECHT)
    assert (year.best_weeks[year.ranking()] == 48).mean() < 0.05


def test_a_graph_that_is_not_recognised_is_repaired_alike(march, march_path):
    info = march._model.info
    graph = Model.of(GraphEvaluator(march_path.read_bytes()), info.card, info.species).with_week_48_checked()
    assert graph.info.repairs_week_48
    assert_allclose(RangeModel(graph).predict(*UTRECHT, [20, 48]), march.predict(*UTRECHT, [20, 48]), atol=0.1)


def test_a_packed_model_keeps_its_choice(march, raw):
    for model in (march, raw):
        carried = RangeModel(pickle.loads(pickle.dumps(PackedModel.of(model._model))).open("cpu"))
        assert_allclose(carried.predict(*UTRECHT, 48), model.predict(*UTRECHT, 48), atol=1e-5)
