"""`rangescope figure`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rangescope.geo.projections import ProjectionName
from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.layers.colours import ColourMap
from rangescope.models.registry.catalogue import STARTER
from rangescope.name_lists import listed_names
from rangescope.taxonomy import ENGLISH
from rangescope_app.cli import map_options as maps
from rangescope_app.cli import options
from rangescope_app.cli.host import host_of


def figure(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A .png or .pdf, or for a film a .gif or .mp4.")],
    species: maps.SpeciesOption = None,
    weeks: maps.WeeksOption = None,
    summary: maps.SummaryOption = None,
    layer: maps.LayerOption = "range",
    bounds: maps.BoundsOption = None,
    area: maps.AreaOption = None,
    view: Annotated[
        tuple[float, float, float] | None,
        typer.Option(metavar="LAT LON DEGREES", help="The middle of the map, and its width."),
    ] = None,
    size: Annotated[str | None, typer.Option(help="Such as 1920x1080, 18x12cm or 7x5in.")] = None,
    dpi: Annotated[float, typer.Option(help="Pixels to an inch.")] = 300,
    title: Annotated[str | None, typer.Option(help="Instead of the species' name.")] = None,
    projection: ProjectionName = "equal-earth",
    theme: Literal["light", "dark"] = "light",
    colours: ColourMap = "plasma",
    ceiling: Annotated[float, typer.Option(help="The value at the top of the colours.")] = 1.0,
    labels: Annotated[bool, typer.Option(help="The names of places.")] = True,
    language: options.LanguageOption = ENGLISH,
    fps: Annotated[int, typer.Option(help="A film's weeks a second.")] = 8,
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    mask: maps.MaskOption = "auto",
    overwrite: options.OverwriteOption = False,
    dry_run: options.DryRunOption = False,
    model: options.ModelOption = STARTER,
    inputs: options.InputsOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Draw maps with title, legend and credit, or a film of the year."""
    host, region = host_of(context), maps.area_named(area)
    with host.progress(out.name) as progress:
        report = host.load(model, device, inputs).export_figure(
            out, listed_names(species or ()), layer=layer, weeks=weeks, summary=summary, threshold=threshold,
            bounds=bounds, area=region, mask=mask, overwrite=overwrite, progress=progress, dry_run=dry_run,
            view=view, size=size, dpi=dpi, title=title, projection=projection, theme=theme, colours=colours,
            ceiling=ceiling, labels=labels, language=language, fps=fps,
        )  # fmt: skip
    host.report(report)
