import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from rangescope.models.kernels import onednn
from rangescope.models.mitree import paper
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.mitree.network import Block, Mitree, PatchEmbedding, positions
from rangescope.models.mitree.resnet import ResNetTrunk
from rangescope.models.rasters.chips import Chips

RASTERS = tuple(
    replace(one, mean=(0.0,) * len(one.channels), spread=(1.0,) * len(one.channels)) for one in paper.SHAPES.values()
)
PAPER = MitreeConfig(670, "summer", RASTERS, tuple(map(str, range(85))), "III")


def count(module):
    return sum(weights.numel() for weights in module.parameters())


def chips(places=3):
    random = np.random.default_rng(0)
    rasters = {
        one.name: random.normal(size=(places, len(one.channels), one.size, one.size)).astype(np.float32)
        for one in RASTERS
    }
    return Chips(rasters, np.array(["3", "84", "never seen"] * (places // 3)))


def test_the_paper_preset_has_11_tokens_and_49_million_parameters():
    network = Mitree(PAPER).eval()
    seen = []
    network.blocks[0].register_forward_pre_hook(lambda _, arguments: seen.append(arguments[0].shape))
    assert network(chips().batch(PAPER, torch.device("cpu"))).shape == (3, 670)
    assert seen == [(3, 11, 512)] and len(network.blocks) == 12
    assert count(network) == pytest.approx(49.4e6, abs=0.05e6)
    assert count(ResNetTrunk(3)) == 11_689_512 - 513_000  # ResNet-18 without its classifier


def test_a_block_equals_torchs_own_encoder_layer():
    ours = Block(32, 4, 0)
    theirs = nn.TransformerEncoderLayer(32, 4, 128, 0, "gelu", 1e-6, batch_first=True, norm_first=True)
    names = {
        "qkv.": "self_attn.in_proj_",
        "attention_out.": "self_attn.out_proj.",
        "expand.0.": "linear1.",
        "contract.": "linear2.",
    }
    renamed = {
        next((name.replace(a, b) for a, b in names.items() if name.startswith(a)), name): one
        for name, one in ours.state_dict().items()
    }
    theirs.load_state_dict(renamed)
    x = torch.randn(2, 11, 32)
    torch.testing.assert_close(ours(x), theirs(x))
    torch.testing.assert_close(ours(x, pool=True), theirs(x).mean(dim=1))


def test_the_soil_tokeniser_is_one_convolution():
    embedding = PatchEmbedding(RASTERS[1], 16)
    soil = torch.randn(2, 8, 4, 4)
    weight = embedding.projection.weight.view(16, 8, 2, 2)
    bias = embedding.projection.bias
    torch.testing.assert_close(embedding(soil), torch.conv2d(soil, weight, bias, stride=2).flatten(2).mT)


def test_positions():
    frequencies = [10_000 ** (-step / 128) for step in range(128)]
    second_row_first_column = [*map(math.sin, frequencies), *map(math.cos, frequencies), *[0.0] * 128, *[1.0] * 128]
    torch.testing.assert_close(positions(2, 512)[2], torch.tensor(second_row_first_column))


def test_pretrained_filters_are_spread_over_a_fourth_band():
    source = ResNetTrunk(3).eval()
    trunk = ResNetTrunk(4).eval()
    grey = torch.rand(1, 1, 64, 64)
    trunk.load_pretrained(source.state_dict() | {"fc.bias": torch.zeros(1)})
    torch.testing.assert_close(
        trunk(grey.expand(1, 4, 64, 64)), source(grey.expand(1, 3, 64, 64)), atol=1e-4, rtol=1e-3
    )


@pytest.mark.parametrize("fast_kernels", [True, False])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"image_tokeniser": "patch"},
        {"ecoregions": ()},
        {"rasters": RASTERS[1:]},
        {"stacked": True, "width": 512, "layers": 0},
    ],
)
def test_the_fast_path_equals_the_plain_network(monkeypatch, changes, fast_kernels):
    if not fast_kernels:
        monkeypatch.setattr(onednn, "is_available", lambda device: False)
    config = replace(PAPER, **{"width": 64, "layers": 2} | changes)
    cpu = torch.device("cpu")
    network = Mitree(config)
    network(chips(6).batch(config, cpu))  # gives the batch norms something to remember
    fast = MitreeEvaluator(config, network.state_dict(), cpu)
    expected = network.eval()(chips(9)[:8].batch(config, cpu)).sigmoid().detach()
    torch.testing.assert_close(fast.read(fast.encode_chips(chips(9)[:8])), expected, atol=1e-4, rtol=0)
