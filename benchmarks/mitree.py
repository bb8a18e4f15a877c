"""MiTREE's grid path beside a plain batched PyTorch loop over the same network and chips."""

from dataclasses import replace

import numpy as np
import torch

import rangescope
from benchmarks.timing import heading, interleaved, row, seconds
from rangescope.models.mitree import paper
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.mitree.network import Mitree
from rangescope.models.rasters.chips import Chips

STEPS = {"cpu": 0.125, "cuda": 0.05}
BATCHES = {"cpu": (32, 64, 128, 256, 512), "cuda": (512, 2048, 8192)}
PAPER_CELLS = {"cpu": 192, "cuda": 16_384}
SPECIES = 100


def in_batches(chips, size, work):
    return torch.cat([work(chips[start : start + size]) for start in range(0, len(chips.ecoregions), size)]).cpu()


def measure(name, fast, chips):
    network = Mitree(fast.config).to(fast.device).eval()
    count = len(chips.ecoregions)
    network.load_state_dict(fast.stored()[1])

    @torch.inference_mode()
    def plain(size):
        return in_batches(chips, size, lambda some: network(some.batch(fast.config, fast.device))[:, SPECIES].sigmoid())

    def ours():
        species = torch.tensor([SPECIES], device=fast.device)
        return in_batches(chips, fast.block_rows, lambda some: fast.read(fast.encode_chips(some), species)[:, 0])

    best = min(BATCHES[fast.device.type], key=lambda size: min(seconds(lambda: plain(size)) for _ in range(2)))
    quick, slow = (count / time for time in interleaved(ours, lambda: plain(best)))
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):  # the peer is timed with cuDNN's default, TF32
        error = (ours() - plain(best)).abs().max()
    row(name, f"{quick:,.0f}", f"{slow:,.0f}", f"{quick / slow:.2f}x", f"{error:.0e}")


def main(device):
    heading("MiTREE", "Cells a second", "Plain loop", "Ratio", "Largest error")
    starter = rangescope.load("mitree", device)
    grid = rangescope.Grid.from_bounds(-115, 33, -85, 47, STEPS[device])
    cut = starter._model.evaluator.source.cut(*grid.centres())
    measure("The starter", starter._model.evaluator, cut[cut.covered()])

    rasters = [
        replace(one, mean=(0.0,) * len(one.units), spread=(1.0,) * len(one.units)) for one in paper.SHAPES.values()
    ]
    config = MitreeConfig(670, "summer", tuple(rasters), tuple(map(str, range(85))), "III")
    cells = PAPER_CELLS[device]
    random = np.random.default_rng(0)
    noise = {
        one.name: random.standard_normal((cells, len(one.units), one.size, one.size), np.float32) for one in rasters
    }
    evaluator = MitreeEvaluator(config, Mitree(config).state_dict(), torch.device(device))
    measure("The `paper` preset, random weights", evaluator, Chips(noise, np.full(cells, "5")))
    (whole,) = interleaved(lambda: starter.range(SPECIES, replace(grid, west=grid.west + random.random() * 1e-6)))
    print(f"\nCutting its chips too, the starter maps {grid.size / whole:,.0f} cells a second.")
