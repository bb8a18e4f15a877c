"""All else that users call, at its usual size and at ten times that, through the library.

python -m benchmarks.everyday [WORD]     only the jobs whose name has the word
"""

import datetime as dt
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tests.support.graphs import geomodel_graph, random_weights, write_export

import rangescope
from benchmarks import observations
from benchmarks.inference import cold
from benchmarks.timing import gigabytes, heading, interleaved, row, run_command
from rangescope import Area, Grid, taxonomy
from rangescope.exports.base import timed
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.species import Species, SpeciesList
from rangescope.surveys.reading import read_observations

RANDOM = np.random.default_rng(0)
EAST = -100, 20, -65, 50


def grid(cells):
    return Grid.from_bounds(*EAST, (35 * 30 / cells) ** 0.5)


def blob(vertices, lat=40, lon=-90, radius=5):
    angle = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    reach = radius * (1 + 0.1 * np.sin(40 * angle))
    return Area.from_ring("blob", lat + reach * np.sin(angle), lon + reach * np.cos(angle))


def export_of(folder, species, scale=0.5):
    config = GeomodelConfig.from_scale(scale, species)
    return write_export(folder, geomodel_graph(config, random_weights(config)))


def sites(folder, count, days):
    starts = (dt.date(2026, 1, 1) + dt.timedelta(int(day)) for day in RANDOM.integers(365, size=count))
    lines = (
        f"S{number},{RANDOM.uniform(30, 55):.4f},{RANDOM.uniform(-120, -75):.4f},{start},{start + dt.timedelta(days)}"
        for number, start in enumerate(starts)
    )
    (folder / "sites.csv").write_text("\n".join(["site,lat,lon,start,end", *lines]))
    return folder / "sites.csv"


def results(folder, count):
    """From 500 recorders, with a new file every ten rows."""
    labels = list(taxonomy.birdnet_classes())[::9]
    places = RANDOM.uniform((30, -120), (55, -75), (500, 2)).round(4)
    with (folder / "results.csv").open("w", encoding="utf-8") as file:
        file.write("Start (s),End (s),Scientific name,Common name,Confidence,File,lat,lon\n")
        for number, label in enumerate(RANDOM.integers(len(labels), size=count).tolist()):
            recorder = number // 10 % 500
            day = dt.date(2026, 1, 1) + dt.timedelta(number // 5000 % 365)
            name = f"/data/R{recorder}_{day:%Y%m%d}_05{number // 10 % 60:02}00.wav"
            lat, lon = places[recorder]
            file.write(f"0.0,3.0,{labels[label].replace('_', ',')},0.5123,{name},{lat},{lon}\n")
    return folder / "results.csv"


def jobs(folder):
    """Each name, with its usual size and a function that prepares the work for a size."""
    model = rangescope.load(device="cpu")
    mitree = rangescope.load("mitree", "cpu")
    anew = {"overwrite": True}

    def prepared(make, work):
        return lambda size: lambda made=make(size): work(made)  # noqa: B008

    def names(count):
        known = [one for one in model.species for _ in range(11)]
        return [
            Species(f"{one.code}{number}", *(f"{name} {number}" for name in one[1:]))
            for number, one in enumerate(known)
        ][:count]

    def exporting(name):
        return prepared(grid, lambda cells: model.export(folder / name, "woothr", cells, **anew))

    def drawing(name):
        return prepared(
            lambda pixels: (round((pixels * 1.5) ** 0.5), round((pixels / 1.5) ** 0.5)),
            lambda size: model.export_figure(folder / name, "woothr", bounds=EAST, size=size, **anew),
        )

    def listing(days):
        return prepared(
            lambda count: sites(folder, count, days),
            lambda table: model.export_site_lists(folder / "lists", table, **anew),
        )

    return {
        "Opening an ONNX model: species": (10_000, prepared(lambda count: export_of(folder, count), rangescope.load)),
        "A first misspelt search: species": (
            10_000,
            prepared(names, lambda some: SpeciesList(some).search("wod thrsh")),
        ),
        "Ranking an area: vertices": (100_000, prepared(blob, model.within)),
        "Raster: cells": (5_000, exporting("a.tif")),
        "Polygons: cells": (5_000, exporting("a.gpkg")),
        "Statistics: regions": (
            100,
            prepared(
                lambda count: [blob(200, *RANDOM.uniform((32, -110), (48, -80)), 0.2) for _ in range(count)],
                lambda regions: model.export_statistics(folder / "a.parquet", "woothr", regions, **anew),
            ),
        ),
        "Figure: pixels": (2_000_000, drawing("a.png")),
        "Film: pixels": (400_000, drawing("a.mp4")),
        "Site lists, a month each: sites": (1_000, listing(30)),
        "Site lists, the whole year: sites": (1_000, listing(365)),
        "Annotating: rows": (
            100_000,
            prepared(
                lambda count: results(folder, count), lambda table: model.annotate(table, folder / "a.csv", **anew)
            ),
        ),
        "Reading eBird: rows": (200_000, prepared(lambda count: observations.write(folder, count), read_observations)),
        "MiTREE: cells": (10_000, prepared(grid, lambda cells: mitree.range("woothr", cold(cells)))),
    }


def atlas(folder):
    model = rangescope.load(device="cpu")
    cells = grid(30_000)
    birds = model.at(40, -85).ranking(None, 0)[:100].tolist()
    many, one = interleaved(
        lambda: model.export_atlas(folder / "a.zarr", birds, cells, mask="none", overwrite=True),
        lambda: model.range(birds[0], cold(cells)),
    )
    print(f"\nAn atlas of 100 species takes {many:.1f} s, {many / one:.2f} times the inference of one.")


def world(folder):
    """With a tiny network, since memory does not depend on it and time does."""
    command = "export", "--species", "sp0", "--resolution", 0.05, "--out", folder / "world.tif"
    seconds, peak = run_command(sys.executable, "-m", "rangescope_app", *command, "--model", export_of(folder, 3, 0.05))
    print(f"\nThe world at 0.05 degrees and 48 weeks peaks at {gigabytes(peak)} ({seconds:.0f} s).")


if __name__ == "__main__":
    word = "".join(sys.argv[1:]).lower()
    heading("Job: what grows", "Usual size", "Seconds", "At ten times")
    with TemporaryDirectory() as scratch:
        for name, (size, prepare) in jobs(Path(scratch)).items():
            if word in name.lower():
                usual = prepare(size)
                row(name, f"{size:,}", f"{min(timed(usual), timed(usual)):.2f}", f"{timed(prepare(10 * size)):.2f}")
        for extra in (atlas, world):
            if word in extra.__name__:
                extra(Path(scratch))
