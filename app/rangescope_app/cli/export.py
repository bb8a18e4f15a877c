"""`rangescope export`"""

from pathlib import Path
from typing import Annotated

import typer

from rangescope.exports.suffixes import POLYGONS, RASTERS, kind_of
from rangescope.geo.sphere import DEGREES
from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.models.registry.catalogue import STARTER
from rangescope.name_lists import listed_names
from rangescope_app.cli import map_options as maps
from rangescope_app.cli import options
from rangescope_app.cli.host import host_of


def export(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A .tif, or for polygons a .gpkg or .geojson.")],
    species: maps.SpeciesOption = None,
    bounds: maps.BoundsOption = None,
    area: maps.AreaOption = None,
    resolution: maps.ResolutionOption = None,
    crs: maps.CrsOption = DEGREES,
    weeks: maps.WeeksOption = None,
    summary: maps.SummaryOption = None,
    layer: maps.LayerOption = "range",
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    mask: maps.MaskOption = "auto",
    overwrite: options.OverwriteOption = False,
    dry_run: options.DryRunOption = False,
    model: options.ModelOption = STARTER,
    inputs: options.InputsOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Write a range, or another layer, as GeoTIFFs or as polygons."""
    kind_of(out, RASTERS + POLYGONS)
    host, (grid, region) = host_of(context), maps.grid_and_area(bounds, area, resolution, crs)
    with host.progress(out.name) as progress:
        report = host.load(model, device, inputs).export(
            out, listed_names(species or ()), grid, layer=layer, weeks=weeks, summary=summary, threshold=threshold,
            mask=mask, area=region, overwrite=overwrite, progress=progress, dry_run=dry_run,
        )  # fmt: skip
    host.report(report)
