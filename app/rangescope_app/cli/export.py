"""`rangescope export`"""

from pathlib import Path
from typing import Annotated

import typer

from rangescope.errors import InputError
from rangescope.files import check_writable
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, KINDS, Mask
from rangescope.models.catalogue import STARTER
from rangescope_app.cli.options import (
    DeviceOption,
    InputsOption,
    ModelOption,
    OverwriteOption,
    ThresholdOption,
    progress_bar,
    say,
)

LAYER_HELP = f"{', '.join(KINDS)}, or environment:NAME."


def export(
    out: Annotated[Path, typer.Option(help="The GeoTIFF to write.")],
    species: Annotated[str | None, typer.Option(help="A common name, scientific name or code.")] = None,
    bounds: Annotated[
        tuple[float, float, float, float] | None,
        typer.Option(metavar="W S E N", help="In degrees; west beyond east crosses 180. The default is the world."),
    ] = None,
    area: Annotated[str | None, typer.Option(help="A country, a state, or a file of polygons.")] = None,
    resolution: Annotated[float, typer.Option(help="A cell's side in degrees.")] = 0.5,
    weeks: Annotated[str | None, typer.Option(help='Such as 22, 45-4 or 1-12,40; or "year". All by default.')] = None,
    layer: Annotated[str, typer.Option(help=LAYER_HELP)] = "range",
    threshold: ThresholdOption = DEFAULT_THRESHOLD,
    mask: Annotated[Mask, typer.Option(help="auto makes the sea nodata for all but seabirds.")] = "auto",
    overwrite: OverwriteOption = False,
    model: ModelOption = STARTER,
    inputs: InputsOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Write a range, or another layer, as a Cloud-Optimised GeoTIFF with one band a week."""
    from rangescope.geo.areas import Area
    from rangescope.geo.grid import WORLD_BOUNDS, Grid

    if bounds and area:
        raise InputError("Give --bounds or --area, not both.")
    check_writable(out, overwrite=overwrite)
    region = Area.find(area) if area else None
    box = bounds or WORLD_BOUNDS
    grid = Grid.covering(region.bounds, resolution) if region else Grid.from_bounds(*box, resolution)

    from rangescope.api import load

    loaded = load(model, device, inputs=inputs)
    with progress_bar() as bar:
        task = bar.add_task(out.name, total=1)
        loaded.export(
            out,
            species,
            grid,
            layer=layer,
            weeks=weeks,
            threshold=threshold,
            mask=mask,
            area=region,
            overwrite=overwrite,
            progress=lambda share: bar.update(task, completed=share),
        )
    say(f"Wrote {out}: {grid.columns:,} by {grid.rows:,} cells.")
