import numpy as np
import pytest
from numpy.testing import assert_allclose

from rangescope import Area, Grid
from rangescope.layers.answers import Answer
from rangescope.layers.habitat import explain_habitat, reference_places
from rangescope.layers.regional import range_core
from rangescope.layers.steps import finish


def curve(*spans):
    values = np.full(48, 0.001)
    for first, last in spans:
        values[first - 1 : last] = 0.8
    return values


def test_rankings_and_stays():
    answer = Answer(
        np.stack([curve((13, 36)), curve((1, 8), (41, 48)), curve((1, 48)) / 2, curve((14, 16), (33, 35)), curve()], 1)
    )
    assert answer.ranking(20, 0.03).tolist() == [0, 2] and answer.ranking(None, 0.4).tolist() == [0, 1, 3, 2]
    assert answer.standing(1, 20) == (0.001, 3, 1, 0.8)
    assert [answer.stays(index, 0.03) for index in range(5)] == [
        [(13, 36)],
        [(41, 8)],
        [(1, 48)],
        [(14, 16), (33, 35)],
        [],
    ]


def test_an_area_against_a_fine_grid(starter):
    area, grid = (
        Area.from_ring("Box", [25, 25, 60, 60], [-100, -80, -80, -100]),
        Grid.from_bounds(-100, 25, -80, 60, 0.25),
    )
    values = starter.range("Wood Thrush", grid, weeks=[2, 22]).reshape(2, -1)
    weights = np.cos(np.radians(grid.centres()[0]))
    weights /= weights.sum()
    index, answer = starter.species.index("Wood Thrush"), starter.within(area)
    assert_allclose(answer.mean.values[[1, 21], index], values @ weights, atol=0.01)
    assert answer.highest.values[21, index] == pytest.approx(values[1].max(), abs=0.02)
    assert_allclose(starter.occupied_area(index, area, 0.1)[[1, 21]] / area.km2, (values >= 0.1) @ weights, atol=0.01)


def test_pushes_account_for_the_habitat_logit(starter, starter_model):
    index = starter.species.index("Clark's Nutcracker")
    story = explain_habitat(starter_model, 44, -110, index)
    here = starter.explain(44, -110, np.arange(1, 49))
    elsewhere = starter.explain(*reference_places(), 22).habitat_logits[:, index].mean()
    assert_allclose(story.pushes.sum(axis=1), here.habitat_logits[:, index] - elsewhere, rtol=0.35)
    assert story.pushes[21, [one.name for one in starter.features].index("Elevation")] > 1  # a mountain bird
    assert_allclose(story.gate, here.gate[:, index], atol=1e-4)


@pytest.mark.parametrize(("species", "lat", "lon"), [("Tui", -40, 175), ("Taiwan Barbet", 24, 121)])
def test_the_range_core_of_an_endemic(starter, starter_model, species, lat, lon):
    found = finish(range_core(starter_model, starter.species.index(species)))
    assert found[1:3] == pytest.approx((lat, lon), abs=8) and found.value > 0.5
    assert found.bounds[0] < lon < found.bounds[2] < found.bounds[0] + 40
