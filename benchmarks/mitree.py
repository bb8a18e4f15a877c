"""MiTREE's grid path beside a plain batched PyTorch loop over the same network and chips, interleaved in one run.

python -m benchmarks.mitree
"""

from dataclasses import replace
from statistics import median

import numpy as np
import torch

import rangescope
from benchmarks.inference import ROUNDS, rate
from rangescope.models.mitree import paper
from rangescope.models.mitree.chips import Chips
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.mitree.network import Mitree

GRID = rangescope.Grid.from_bounds(-115, 33, -85, 47, 0.125)
BATCHES = (32, 64, 128, 256, 512)
SPECIES = 100


def in_batches(chips, size, work):
    return torch.cat([work(chips[start : start + size]) for start in range(0, len(chips.ecoregions), size)])


def measure(name, fast, chips):
    network, count = Mitree(fast.config).eval(), len(chips.ecoregions)
    network.load_state_dict(fast.stored()[1])

    @torch.inference_mode()
    def plain(size):
        return in_batches(chips, size, lambda some: network(some.batch(fast.config, fast.device))[:, SPECIES].sigmoid())

    def ours():
        row = torch.tensor([SPECIES])
        return in_batches(chips, fast.block_rows, lambda some: fast.read(fast.encode_chips(some), row)[:, 0])

    best = max(BATCHES, key=lambda size: rate(lambda: plain(size), count))
    error = (ours() - plain(best)).abs().max()
    rounds = [(rate(ours, count), rate(lambda: plain(best), count)) for _ in range(ROUNDS)]
    quick, slow = map(median, zip(*rounds, strict=True))
    print(f"| {name} | {quick:,.0f} | {slow:,.0f} | {quick / slow:.2f}x | {error:.0e} |")


if __name__ == "__main__":
    print(f"Cells a second, median of {ROUNDS}; {torch.get_num_threads()} threads\n")
    print("| Model | Rangescope | Plain loop | Ratio | Largest error |\n" + "|---" * 5 + "|")
    starter = rangescope.load("mitree", "cpu")
    cut = starter._model.evaluator.source.cut(*GRID.centres())
    measure("MiTREE starter", starter._model.evaluator, cut[cut.covered()])

    rasters = [
        replace(one, mean=(0.0,) * len(one.units), spread=(1.0,) * len(one.units)) for one in paper.SHAPES.values()
    ]
    config, random = (
        MitreeConfig(670, "summer", tuple(rasters), tuple(map(str, range(85))), "III"),
        np.random.default_rng(0),
    )
    noise = {
        one.name: random.normal(size=(384, len(one.units), one.size, one.size)).astype(np.float32) for one in rasters
    }
    evaluator = MitreeEvaluator(config, Mitree(config).state_dict(), torch.device("cpu"))
    measure("Paper preset, random weights", evaluator, Chips(noise, np.full(384, "5")))
    whole = median(rate(lambda: starter.range(SPECIES, GRID), GRID.size) for _ in range(ROUNDS))
    print(f"\nThe starter's `range`, cutting its chips too: {whole:,.0f} cells a second")
