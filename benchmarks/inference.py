"""The library's jobs beside onnxruntime on the same weights. Rates are in cell-weeks, or points, a second."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch

import rangescope
from benchmarks import peers
from benchmarks.timing import gigabytes, heading, interleaved, peak_memory, row, seconds
from rangescope.models.kernels import onednn

GRIDS = {
    "small": rangescope.Grid.from_bounds(-90, 30, -75, 45, 0.5),
    "large": rangescope.Grid.from_bounds(-125, 15, -65, 55, 0.5),
}
POINTS = {"small": 2_000, "large": 20_000}
PEER_POINTS = 20_000  # the peer's rate does not depend on how many it is given
THRESHOLD = 0.03
_NUDGES = count(1)


def cold(grid):
    """Moved by a hair, so that nothing that was kept applies."""
    return replace(grid, west=grid.west + next(_NUDGES) * 1e-9)


def scattered(size):
    random = np.random.default_rng(0)
    columns = random.uniform(-60, 75, size), random.uniform(-180, 180, size), random.integers(1, 49, size)
    return np.column_stack(columns).astype(np.float32)


def ours(job, model, size, species):
    grid = GRIDS[size]
    return {
        "One species": lambda: model.range(species, cold(grid)),
        "Another species": lambda: model.range(species, grid),  # after the first run, from kept latents
        "Richness": lambda: model.richness(cold(grid), THRESHOLD),
        "Scattered points": lambda: model.predict(*scattered(POINTS[size]).T),
    }[job]


def first_column(values):
    return values[:, 0]


def alone(job, path, size):
    ours(job, rangescope.load(path, "cpu"), size, 0)()


def error(job, found, network, points, species):
    if job == "Richness":  # how far a count lies outside what values within 0.001 of the threshold allow
        bounds = (lambda values, step=step: (values >= THRESHOLD + step).sum(dim=1) for step in (1e-3, -1e-3))
        fewest, most = (peers.plain_values(network, points, bound) for bound in bounds)
        return f"{np.abs(found - found.clip(fewest, most)).max():.0f} species"
    keep = (lambda values: values) if job == "Scattered points" else (lambda values: values[:, species])
    return f"{np.abs(found - peers.plain_values(network, points, keep)).max():.0e}"


def matrix_peak():
    """The best FP32 rate of a few large products on either library, in operations a second."""
    products = [torch.nn.functional.linear]
    if onednn.is_available(torch.device("cpu")):
        products.append(onednn.product)
    rates = []
    for side in (512, 1024, 2048):
        x = torch.randn(8192, side)
        weight = torch.randn(side, side)
        for product in products:
            best = min(seconds(lambda: [product(x, weight) for _ in range(3)]) for _ in range(2))  # noqa: B023
            rates.append(3 * 2 * x.numel() * side / best)
    return max(rates)


def operations_a_cell_week(network):
    """In the products that must run for each week. The first block runs once a cell, and FiLM once a week."""
    layers = [(name, one) for name, one in network.named_modules() if isinstance(one, torch.nn.Linear)]
    once = ("encoder.input_proj", "encoder.blocks.0.")
    return sum(
        2 * one.weight.numel() / (48 if name.startswith(once) else 1)
        for name, one in layers
        if "film" not in name and one is not network.species_head.output
    )


def measure(name, path, jobs):
    """Gives the operations a second of its large range."""
    model = rangescope.load(path, "cpu", repair_week_48=False)  # as the peer gives it
    network = peers.plain_network(model)
    samples = peers.cell_weeks(GRIDS["large"])[::199]
    species = int(model.predict(*samples.T).std(axis=0).argmax())  # one whose error would show
    graphs = path.read_bytes(), peers.cut_to_one_species(path, species)
    runtimes = [peers.Runtime(graph, tuned=tuned) for graph in graphs for tuned in (False, True)]
    keeps = {"Richness": lambda values: (values >= THRESHOLD).sum(axis=1), "Scattered points": lambda values: values}
    for job, size in ((job, size) for job in jobs for size in GRIDS):
        points = scattered(POINTS[size]) if job == "Scattered points" else peers.cell_weeks(GRIDS[size])
        rows = np.random.default_rng(0).permutation(len(points))[:PEER_POINTS]
        work = ours(job, model, size, species)
        keep = keeps.get(job, lambda values: values[:, species])
        rivals = [partial(runtime.run, points[rows], keep) for runtime in runtimes[:2]]
        rivals += [partial(runtime.run, points[rows], first_column) for runtime in runtimes[2:] if "species" in job]
        # Where a job fills much fresh memory, a virtual machine's cost for that varies fivefold, so the best counts.
        our_time, *their_times = interleaved(work, *rivals, pick=min if job == "Scattered points" else median)
        rate = len(points) / our_time
        theirs = [len(rows) / time for time in their_times]
        found = work() if job == "Scattered points" else work().ravel()
        row(
            f"{job}, {name}",
            f"{len(points):,}",
            f"{rate:,.0f}",
            f"{theirs[0]:,.0f} / {theirs[1]:,.0f}",
            *(" / ".join(f"{rate / one:,.1f}x" for one in pair) for pair in (theirs[:2], theirs[2:])),
            gigabytes(peak_memory(alone, job, path, size)),
            error(job, found[rows[:4096]], network, points[rows[:4096]], species),
        )
        if (job, size) == ("One species", "large"):
            operations = rate * operations_a_cell_week(network)
    return operations


def local_habitat_cost():
    """The starter's exports with local habitat, beside the same without it."""
    models = [rangescope.load(device="cpu", local_habitat=on) for on in (True, False)]
    alps = rangescope.Grid.from_bounds(7, 45, 11, 47, 0.04)
    europe = rangescope.Grid.from_bounds(-10, 36, 30, 60, 0.5)
    jobs = {
        "One species at 4 km, 48 weeks": {"species": "Common Chaffinch", "grid": alps},
        "One species at 4 km, one week": {"species": "Common Chaffinch", "grid": alps, "weeks": 22},
        "One species at 0.5°, 48 weeks": {"species": "Barn Swallow", "grid": europe},
        "Richness at 0.5°, 48 weeks": {"layer": "richness", "grid": europe},
        "Richness at 4 km, one week": {"layer": "richness", "grid": alps, "weeks": 22},
    }
    heading("Export", "With local habitat", "Without", "Ratio")
    with TemporaryDirectory() as folder:
        for name, options in jobs.items():
            exports = [partial(model.export, Path(folder) / "map.tif", overwrite=True, **options) for model in models]
            local, regional = interleaved(*exports, rounds=3)
            row(name, f"{local:.2f} s", f"{regional:.2f} s", f"{local / regional:.2f}x")


def main(march, release):
    heading(
        "Job",
        "Size",
        "Rangescope",
        "onnxruntime: default / tuned",
        "Ratio",
        "To the cut graph",
        "Peak memory",
        "Largest error",
    )
    jobs = "One species", "Another species", "Richness", "Scattered points"
    reached = {"March": measure("March", march, jobs)} if march else {}
    reached["release size"] = measure("release size", release, jobs)
    peak = matrix_peak()
    shares = ", ".join(f"{name} {operations / peak:.0%}" for name, operations in reached.items())
    print(f"\nThe matrix-product peak is {peak / 1e9:.0f} GFLOP/s. One species reaches, of that: {shares}.\n")
    local_habitat_cost()
