"""Whole commands, beside what they cannot avoid."""

import sys
from statistics import median

import numpy as np
import rasterio

import rangescope
from benchmarks import peers
from benchmarks.timing import ROUNDS, gigabytes, heading, row, run_command, seconds
from rangescope.layers.readout import point_values
from rangescope.layers.selection import Selection

RANGESCOPE = sys.executable, "-m", "rangescope_app"
EXPORT_IMPORTS = "import rangescope_app.cli.main, rangescope.api, rangescope.exports.rasters"
ONNX_IMPORTS = ", rangescope.models.geomodel.onnx_import"
EUROPE = -12, 35, 45, 71


def medians(*works):
    """Of what each gives, run in turn."""
    rounds = [[work() for work in works] for _ in range(ROUNDS)]
    return [tuple(map(median, zip(*results, strict=True))) for results in zip(*rounds, strict=True)]


def export(folder, name, source, resolution):
    out, model = folder / "range.tif", rangescope.load(source, "cpu")
    command = "export", "--species", "Barn Swallow", "--bounds", *EUROPE, "--resolution", resolution, "--out", out
    command = *RANGESCOPE, *command, "--overwrite", "--model", source, "--device", "cpu"
    run_command(*command)
    with rasterio.open(out) as raster:
        written = raster.read().reshape(48, -1)
    land = np.isfinite(written[0])
    lat, lon = (values[land] for values in rangescope.Grid.from_bounds(*EUROPE, resolution).centres())
    selection = Selection.of(model._model.info, "range", "Barn Swallow")
    (whole, peak), (imports, _), (inference,) = medians(
        lambda: run_command(*command),
        lambda: run_command(sys.executable, "-c", EXPORT_IMPORTS + ONNX_IMPORTS * (source != "starter")),
        lambda: (seconds(lambda: point_values(model._model, selection, lat, lon)),),
    )
    points = np.column_stack([lat, lon, np.full(len(lat), 22)]).astype(np.float32)[::9]
    plain = peers.plain_values(peers.plain_network(model), points, lambda values: values[:, selection.species[0]])
    row(
        f"`export` of Europe at {resolution}°, {name}",
        f"{whole:.2f}",
        f"imports {imports:.2f}, inference {inference:.2f}",
        f"{(whole - imports) / inference:.2f}x its inference",
        gigabytes(peak),
        f"{np.abs(written[21, land][::9] - plain).max():.0e}",
    )


def main(march, folder):
    heading("Command", "Seconds", "Beside", "Result", "Peak memory", "Largest error")
    for name, source in {"starter": "starter", **({"March": march} if march else {})}.items():
        for resolution in (0.25, 0.125):
            export(folder, name, source, resolution)
    (listing, peak), (torch, _), (helping, little) = medians(
        lambda: run_command(*RANGESCOPE, "list", "--lat", 50.83, "--lon", 12.92, "--device", "cpu"),
        lambda: run_command(sys.executable, "-c", "import torch"),
        lambda: run_command(*RANGESCOPE, "--help"),
    )
    row("`list`", f"{listing:.2f}", f"importing torch {torch:.2f}", f"{listing - torch:+.2f} s", gigabytes(peak), "")
    row("`--help`", f"{helping:.2f}", "", "", gigabytes(little), "")
