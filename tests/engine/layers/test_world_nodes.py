from itertools import islice

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from tests.support.limited import SWALLOW

from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import unit_vectors, wrap_longitude
from rangescope.layers.cores import Cores
from rangescope.layers.node_mesh import NodeMesh, cubic_weights, places_of
from rangescope.layers.steps import finish
from rangescope.layers.world_nodes import KEY_WEEKS, WorldNodes


def smooth_field(lat, lon):
    return unit_vectors(lat, lon) @ [3.0, -2.0, 1.0]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(0, 180), st.floats(0.1, 300), st.floats(-180, 180))
def test_a_mesh_gives_back_a_smooth_field_anywhere(lat, lon, spread, side_km, meridian):
    north, east = np.random.default_rng(0).uniform(-spread, spread, (2, 200))
    places = Footprints.at((lat + north).clip(-90, 90), wrap_longitude(lon + east), side_km)
    mesh = NodeMesh.around(places, meridian)
    at_nodes = torch.tensor(smooth_field(*places_of(mesh.nodes, mesh.spacing)), dtype=torch.float32)
    found = mesh.at(mesh.surface(at_nodes[None]), places)[0].numpy()
    error = np.abs(found - smooth_field(places.lat, places.lon))
    assert error.max() < 0.05  # beyond the last row of nodes, that row stands for the pole
    assert error[np.abs(places.lat) < 88].max(initial=0) < 0.001


def test_cubics_follow_a_wave_through_new_year():
    weeks = np.arange(48) / 4
    assert_allclose(cubic_weights(weeks, 12) @ np.sin(np.arange(12) * np.pi / 6), np.sin(weeks * np.pi / 6), atol=0.003)


@pytest.fixture
def mesh():
    lat, lon = np.meshgrid(np.arange(30, 60), np.arange(-10, 40))
    return NodeMesh.around(Footprints.at(lat, lon, 30), 0)


def plain_log_odds(model, mesh, weeks):
    latents = torch.cat(list(model.encode(*places_of(mesh.nodes, mesh.spacing), weeks)), dim=1)
    return model.evaluator.log_odds(latents)[..., SWALLOW]


@pytest.mark.parametrize("budget", [0, 1_000_000, 100_000_000])
def test_jobs_that_take_turns_or_are_dropped_change_no_answer(limited, mesh, monkeypatch, budget):
    monkeypatch.setattr(limited.evaluator, "block_rows", 1024)
    world = WorldNodes(budget, Cores())
    list(islice(world.log_odds(limited, world.draft(limited, mesh, [6, 10]), SWALLOW, 0), 2))
    paused = world.log_odds(limited, world.draft(limited, mesh, KEY_WEEKS), SWALLOW, 1)
    list(islice(paused, 3))
    one_week = finish(world.log_odds(limited, world.draft(limited, mesh, [10]), SWALLOW, 2))
    assert_allclose(one_week, plain_log_odds(limited, mesh, [10]), atol=0.02)
    assert_allclose(finish(paused), plain_log_odds(limited, mesh, KEY_WEEKS), atol=0.02)
    assert world.used_bytes <= budget


def test_a_week_is_read_from_key_weeks_only_once_they_are_there(limited, mesh):
    world = WorldNodes(100_000_000, Cores())
    assert world.draft(limited, mesh, [47]).weeks_read == (47,)
    finish(world.log_odds(limited, world.draft(limited, mesh, range(1, 49)), SWALLOW, 0))
    draft = world.draft(limited, mesh, [47])
    assert draft.weeks_read == (2, 6, 42, 46) and world.node_weeks_to_encode(limited, draft) == 0


def test_preparing_stops_when_the_budget_is_spent(limited):
    world = WorldNodes(3_000_000, Cores())
    steps = sum(1 for _ in world.prepare(limited, range(1, 49), 0))
    assert 0 < world.used_bytes <= 3_000_000
    assert steps < sum(1 for _ in WorldNodes(100_000_000, Cores()).prepare(limited, range(1, 49), 0))
