"""`rangescope atlas`"""

from pathlib import Path
from typing import Annotated

import typer

from rangescope.geo.sphere import DEGREES
from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.models.registry.catalogue import STARTER
from rangescope.name_lists import listed_names
from rangescope_app.cli import map_options as maps
from rangescope_app.cli import options
from rangescope_app.cli.host import host_of


def atlas(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="The .zarr store to write.")],
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Of a running Dask cluster.")] = None,
    species: maps.SpeciesOption = None,
    layer: maps.LayerOption = "range",
    weeks: maps.WeeksOption = None,
    summary: maps.SummaryOption = None,
    area: maps.AreaOption = None,
    bounds: maps.BoundsOption = None,
    crs: maps.CrsOption = DEGREES,
    resolution: maps.ResolutionOption = None,
    mask: maps.MaskOption = "auto",
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    overwrite: options.OverwriteOption = False,
    dry_run: options.DryRunOption = False,
    model: options.ModelOption = STARTER,
    inputs: options.InputsOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Write many species by 48 weeks as a Zarr store. Run it again to resume."""
    host, (grid, region) = host_of(context), maps.grid_and_area(bounds, area, resolution, crs)
    with host.progress(out.name) as progress:
        report = host.load(model, "cpu" if scheduler else device, inputs).export_atlas(
            out, listed_names(species or ()), grid, layer=layer, weeks=weeks, summary=summary, threshold=threshold,
            mask=mask, area=region, scheduler=scheduler, worker_device=device,
            overwrite=overwrite, progress=progress, dry_run=dry_run,
        )  # fmt: skip
    host.report(report)
