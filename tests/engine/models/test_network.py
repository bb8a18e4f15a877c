import numpy as np
import onnxruntime
import pytest
import torch
from numpy.testing import assert_allclose
from tests.support.graphs import geomodel_graph, random_weights

from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.geomodel.network import Geomodel
from rangescope.models.kernels import onednn, operations, swapping

POINTS = torch.rand(200, 3, generator=torch.Generator().manual_seed(0)) * torch.tensor([180, 360, 48])
POINTS = torch.stack([POINTS[:, 0] - 90, POINTS[:, 1] - 180, POINTS[:, 2].floor() + 1], dim=1)


@pytest.mark.parametrize(
    ("scale", "parameters"),
    [(0.25, 525_591), (0.5, 1_545_271), (0.75, 3_761_495), (1.0, 7_203_191), (1.25, 12_396_183), (1.5, 21_215_159),
     (1.75, 33_235_031), (2.0, 47_149_047)],
)  # fmt: skip
def test_parameter_counts_equal_upstreams(scale, parameters):
    with torch.device("meta"):
        network = Geomodel(GeomodelConfig.from_scale(scale, 12_000, 23))
    assert sum(weights.numel() for weights in network.parameters()) == parameters


@pytest.mark.parametrize("fast_kernels", [True, False])
@pytest.mark.parametrize(
    ("scale", "film", "habitat"), [(0.3, "tanh", True), (0.5, "linear", False), (0.8, "tanh", False)]
)
def test_network_and_fast_paths_equal_the_specification(monkeypatch, scale, film, habitat, fast_kernels):
    if not fast_kernels:
        monkeypatch.setattr(onednn, "is_available", lambda device: False)
    config = GeomodelConfig.from_scale(scale, 17, 5, habitat_head=habitat, film=film, coord_harmonics=3)
    weights = random_weights(config)
    session = onnxruntime.InferenceSession(geomodel_graph(config, weights).SerializeToString())
    (expected,) = session.run(None, {"input": POINTS.numpy()})
    fast = GeomodelEvaluator(config, {name: torch.tensor(one) for name, one in weights.items()}, torch.device("cpu"))
    assert_allclose(fast.network(*POINTS.T).logits.sigmoid(), expected, atol=1e-4)
    assert_allclose(fast.read(fast.encode_points(*POINTS.T)), expected, atol=1e-4)
    year = torch.cat(list(fast.encode(POINTS[:, 0], POINTS[:, 1], range(1, 49))), dim=1)
    own_weeks = year[POINTS[:, 2].long() - 1, torch.arange(len(POINTS))]
    assert_allclose(fast.read(own_weeks, torch.tensor([9, 2])), expected[:, [9, 2]], atol=1e-4)


@pytest.mark.parametrize("count", [0, 1, 48, 49, 200])
def test_runs_of_points_at_one_place_equal_the_specification(count):
    """Some neighbours share only their latitude, or only their longitude. Few points take other kernels than many."""
    config = GeomodelConfig.from_scale(0.3, 100, 5, habitat_head=True)
    weights = random_weights(config)
    session = onnxruntime.InferenceSession(geomodel_graph(config, weights).SerializeToString())
    numbers = torch.arange(len(POINTS))
    points = torch.stack([POINTS[numbers // 3, 0], POINTS[numbers // 5, 1], POINTS[:, 2]], dim=1)
    (expected,) = session.run(None, {"input": points.numpy()})
    fast = GeomodelEvaluator(config, {name: torch.tensor(one) for name, one in weights.items()}, torch.device("cpu"))
    latents = fast.encode_points(*points[:count].T)
    assert_allclose(fast.read(latents), expected[:count], atol=1e-4)
    assert_allclose(fast.read(latents, torch.arange(20, 90)), expected[:count, 20:90], atol=1e-4)


@pytest.mark.parametrize("rank", [0, 4])
def test_the_gate_starts_at_095_and_species_loss_never_reaches_the_environment_head(rank):
    network = Geomodel(GeomodelConfig.from_scale(0.25, 9, 4, habitat_head=True, gate_rank=rank))
    heads = network(*POINTS.T)
    assert_allclose(heads.gate.detach(), 1 / (1 + np.exp(-3)), atol=1e-6)
    (heads.logits.sum() + heads.habitat_logits.sum()).backward()
    assert all(weights.grad is None for weights in network.env_head.parameters())
    assert network.habitat_species_head.proj.weight.grad.abs().sum() > 0
    assert network.species_gate.weight.grad.abs().sum() > 0


def test_fast_layers_give_the_plain_gradients():
    gradients = []
    for accelerated in (False, True):
        torch.manual_seed(0)
        network = Geomodel(GeomodelConfig.from_scale(0.25, 9, 4, habitat_head=True, gate_rank=2))
        if accelerated:
            swapping.accelerate(network, torch.device("cpu"), frozen=False)
        network(*POINTS.T.reshape(3, 4, 50)).logits.square().mean().backward()
        gradients.append({name: one.grad for name, one in network.named_parameters() if one.grad is not None})
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("species", [3, 500, 1001, 11_280])
def test_top_values_equal_a_full_sort(species):
    values = torch.rand(7, species, generator=torch.Generator().manual_seed(species))
    values[0, -1] = values[1, ::31] = 2
    assert torch.equal(operations.top_values(values, 10).sort().values, values.sort().values[:, -10:])
