"""`rangescope statistics`"""

from pathlib import Path
from typing import Annotated

import typer

from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.models.registry.catalogue import STARTER
from rangescope.name_lists import listed_names
from rangescope_app.cli import map_options as maps
from rangescope_app.cli import options
from rangescope_app.cli.host import host_of


def statistics(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file.")],
    regions: Annotated[list[str], typer.Option(help="A file of polygons, a country or a state. Repeat it for more.")],
    name_column: Annotated[str | None, typer.Option(help="The field that names each polygon.")] = None,
    species: maps.SpeciesOption = None,
    weeks: maps.WeeksOption = None,
    summary: maps.SummaryOption = None,
    layer: maps.LayerOption = "range",
    resolution: Annotated[float | None, typer.Option(help="The most degrees that a cell may be wide.")] = None,
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    mask: maps.MaskOption = "auto",
    overwrite: options.OverwriteOption = False,
    dry_run: options.DryRunOption = False,
    model: options.ModelOption = STARTER,
    inputs: options.InputsOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Write a table of means, extremes and occupied areas by region."""
    from rangescope.geo.areas import Area

    host, areas = host_of(context), [area for source in regions for area in Area.each_in(source, name_column)]
    with host.progress(out.name) as progress:
        report = host.load(model, device, inputs).export_statistics(
            out, listed_names(species or ()), areas, layer=layer, weeks=weeks, summary=summary, threshold=threshold,
            resolution=resolution, mask=mask, overwrite=overwrite, progress=progress, dry_run=dry_run,
        )  # fmt: skip
    host.report(report)
