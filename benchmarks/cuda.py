"""On a GPU: the grid path beside the plain full forward pass on the same card.

python -m benchmarks.cuda [MARCH.onnx]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

import rangescope
from benchmarks import mitree, peers
from benchmarks.inference import cold
from benchmarks.timing import gigabytes, heading, interleaved, row, seconds

GRID = rangescope.Grid.from_bounds(-125, 15, -65, 55, 0.1)
WORLD = rangescope.Grid.from_bounds(-180, -90, 180, 90, 0.1)
BATCHES = (4096, 16_384, 65_536)
PEER_POINTS = 1 << 20


def measure(name, source):
    model = rangescope.load(source, "cuda", repair_week_48=False)  # as the plain pass gives it
    points = peers.cell_weeks(GRID)
    rows = np.random.default_rng(0).integers(len(points), size=PEER_POINTS)
    network = peers.plain_network(model)
    sample = torch.tensor(points[rows], device="cuda")
    species = int(model.predict(*points[rows[:2000]].T).std(axis=0).argmax())

    def plain(batch):
        return peers.plain_values(network, sample, lambda values: values[:, species], batch)

    best = min(BATCHES, key=lambda batch: min(seconds(lambda: plain(batch)) for _ in range(2)))
    quick, slow = interleaved(lambda: model.range(species, cold(GRID)), lambda: plain(best))
    rate = len(points) / quick
    theirs = PEER_POINTS / slow
    error = np.abs(model.range(species, GRID).ravel()[rows] - plain(best)).max()
    torch.cuda.reset_peak_memory_stats()
    world = seconds(lambda: model.range(species, WORLD))
    memory = gigabytes(torch.cuda.max_memory_allocated())
    row(name, f"{rate:,.0f}", f"{theirs:,.0f}", f"{rate / theirs:.1f}x", f"{error:.0e}", f"{world:.1f} s", memory)


if __name__ == "__main__":
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    heading("One species", "Cell-weeks a second", "Plain pass", "Ratio", "Largest error", "World at 0.1°", "GPU memory")
    with TemporaryDirectory() as folder:
        measure("Release size", peers.release_size_export(Path(folder)))
    for path in sys.argv[1:]:
        measure("March", path)
    mitree.main("cuda")
