"""The starter, with its range limits and local habitat, and areas."""

import time
from functools import partial
from statistics import median

import numpy as np
import torch

import rangescope
from benchmarks import jobs
from benchmarks.tables import Row

EUROPE = rangescope.Grid.from_bounds(-10, 36, 30, 66, 0.5)
WORLD = rangescope.Grid.from_bounds(-180, -90, 180, 90, 1)
COARSE_WORLD = rangescope.Grid.from_bounds(-180, -90, 180, 90, 2)
RANDOM_SPECIES = 50
POINTS = 5_000


def world_ranges():
    """The seconds that each of some random species takes."""
    model = jobs.opened("starter")
    times = []
    for species in np.random.default_rng(0).choice(len(model.species), RANDOM_SPECIES, replace=False).tolist():
        start = time.perf_counter()
        model.range(species, jobs.cold(WORLD))
        times.append(time.perf_counter() - start)
    return times


def widest_species():
    """The one whose range limit reaches the most cells of the world."""
    from rangescope.geo.footprints import Footprints

    model = jobs.opened("starter")._model
    cells = Footprints.at(*rangescope.Grid.from_bounds(-180, -90, 180, 90, 6).centres())
    return model.info.species[int(torch.count_nonzero(model.limits.factor(cells), dim=0).argmax())].common_name


def atlas(folder, resolution):
    model = jobs.opened("starter")
    kenya = rangescope.Area.find("Kenya")
    grid = rangescope.Grid.from_bounds(*kenya.bounds, resolution)
    model.export_atlas(folder / "small.zarr", [0], grid, weeks=1, overwrite=True)
    return lambda: model.export_atlas(folder / "kenya.zarr", "all", grid, area=kenya, overwrite=True)


def occupied_area(species, name):
    model = jobs.opened("starter")
    area = rangescope.Area.find(name)
    return lambda: model.occupied_area(species, area)


def rows(bench):
    from benchmarks import peers

    peer = bench.time(partial(peers.runtime_job, bench.march, "one species"), earlier=False).ours
    times = bench.ours.call(world_ranges)
    ratio = WORLD.size * jobs.WEEKS / median(times) / (peers.POINTS / peer)
    remark = f"{ratio:,.0f}x onnxruntime on the March model; the slowest took {max(times):.1f} s"
    yield Row(
        f"The world at 1°: median of {RANDOM_SPECIES} random species", median(times), None, remark, "60x the peer"
    )

    widest = bench.ours.call(widest_species)
    times = bench.time(partial(jobs.one_species, "starter", COARSE_WORLD, widest))
    yield Row("The world at 2°: the widest range", times.ours, times.earlier, widest, "no slower")

    faster = {
        "The world at 2°: richness": partial(jobs.richness, "starter", COARSE_WORLD),
        "An atlas of all species for Kenya at 0.25°": partial(atlas, bench.folder, 0.25),
    }
    for name, job in faster.items():
        yield Row.of(name, bench.time(job), target="3x")
    no_slower = {
        "Europe at 0.5°: Barn Swallow": partial(jobs.one_species, "starter", EUROPE, "Barn Swallow"),
        "Europe at 0.5°: another species there": partial(
            jobs.another_species, "starter", EUROPE, "Barn Swallow", "Mallard"
        ),
        "Europe at 0.5°: richness": partial(jobs.richness, "starter", EUROPE),
        f"`predict` at {POINTS:,} points all over the world": partial(jobs.scattered_points, "starter", POINTS),
        "`within` Kenya": partial(jobs.within, "starter", "Kenya"),
        "`within` Kenya, on the March model": partial(jobs.within, bench.march, "Kenya"),
        "`occupied_area` of Canada Jay in Canada": partial(occupied_area, "Perisoreus canadensis", "Canada"),
    }
    for name, job in no_slower.items():
        yield Row.of(name, bench.time(job), target="no slower")
