"""Whole commands, beside what they cannot avoid."""

import sys
from statistics import median

import numpy as np
import rasterio
from tests.support.limited import plain_values

import rangescope
from benchmarks.timing import ROUNDS, gigabytes, heading, row, run_command, seconds
from rangescope.layers.readout import footprint_values, grid_footprints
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
    out = folder / "range.tif"
    model = rangescope.load(source, "cpu")._model
    command = "export", "--species", "Barn Swallow", "--bounds", *EUROPE, "--resolution", resolution, "--out", out
    command = *RANGESCOPE, *command, "--overwrite", "--model", source, "--device", "cpu"
    run_command(*command)
    with rasterio.open(out) as raster:
        written = raster.read().reshape(48, -1)
    land = np.isfinite(written[0])
    cells = grid_footprints(rangescope.Grid.from_bounds(*EUROPE, resolution))[land]
    selection = Selection.of(model.info, "range", "Barn Swallow")
    imported = EXPORT_IMPORTS if source == "starter" else EXPORT_IMPORTS + ONNX_IMPORTS
    (whole, peak), (imports, _), (inference,) = medians(
        lambda: run_command(*command),
        lambda: run_command(sys.executable, "-c", imported),
        lambda: (seconds(lambda: footprint_values(model, selection, cells)),),
    )
    checked = slice(None, None, 29)
    plain = plain_values(model, cells[checked], [22])[0, :, selection.species[0]]
    row(
        f"`export` of Europe at {resolution}°, {name}",
        f"{whole:.2f}",
        f"imports {imports:.2f}, inference {inference:.2f}",
        f"{(whole - imports) / inference:.2f}x its inference",
        gigabytes(peak),
        f"{np.abs(written[21, land][checked] - plain).max():.0e}",
    )


def local_habitat(folder, species, area, resolution):
    """The same export with the local term and without it."""
    command = "export", "--species", species, "--area", area, "--resolution", resolution, "--out", folder / "range.tif"
    command = *RANGESCOPE, *command, "--overwrite", "--device", "cpu"
    (sharpened, peak), (regional, _) = medians(
        lambda: run_command(*command, "--local-habitat"), lambda: run_command(*command, "--no-local-habitat")
    )
    row(
        f"`export` of {area} at {resolution}°, with local habitat",
        f"{sharpened:.2f}",
        f"without it {regional:.2f}",
        f"{sharpened / regional:.2f}x",
        gigabytes(peak),
        "",
    )


def main(march, folder):
    heading("Command", "Seconds", "Beside", "Result", "Peak memory", "Largest error")
    for name, source in {"starter": "starter", **({"March": march} if march else {})}.items():
        for resolution in (0.25, 0.125):
            export(folder, name, source, resolution)
    local_habitat(folder, "Resplendent Quetzal", "Costa Rica", 0.02)
    local_habitat(folder, "Barn Swallow", "India", 0.1)
    (listing, peak), (torch, _), (helping, little) = medians(
        lambda: run_command(*RANGESCOPE, "list", "--lat", 50.83, "--lon", 12.92, "--device", "cpu"),
        lambda: run_command(sys.executable, "-c", "import torch"),
        lambda: run_command(*RANGESCOPE, "--help"),
    )
    row("`list`", f"{listing:.2f}", f"importing torch {torch:.2f}", f"{listing - torch:+.2f} s", gigabytes(peak), "")
    row("`--help`", f"{helping:.2f}", "", "", gigabytes(little), "")
