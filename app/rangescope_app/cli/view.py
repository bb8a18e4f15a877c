"""`rangescope view`"""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rangescope.files import check_writable, checked_suffix
from rangescope.geo.projections import ProjectionName
from rangescope.geo.sphere import checked_coordinates
from rangescope.weeks import SEASONS, is_year, season_named, to_week
from rangescope_app.cli.map_options import LAYER_HELP
from rangescope_app.cli.options import MODEL_HELP, DeviceOption, OverwriteOption


def view(
    saved_view: Annotated[Path | None, typer.Argument(metavar="[VIEW]", help="A view saved from the window.")] = None,
    species: Annotated[str | None, typer.Option(help="A common name, scientific name or code.")] = None,
    week: Annotated[str | None, typer.Option(help='1-48, a date, or "year".')] = None,
    at: Annotated[tuple[float, float] | None, typer.Option(metavar="LAT LON", help="The place to ask about.")] = None,
    layer: Annotated[str | None, typer.Option(help=LAYER_HELP)] = None,
    projection: ProjectionName | None = None,
    theme: Literal["light", "dark"] | None = None,
    screenshot: Annotated[Path | None, typer.Option(help="Draw the finished view to this picture, and exit.")] = None,
    overwrite: OverwriteOption = False,
    model: Annotated[str | None, typer.Option(help=MODEL_HELP)] = None,
    device: DeviceOption = "auto",
) -> None:
    """Open the window: on the last view, or for a screenshot on the default one, changed by these options."""
    if at:
        checked_coordinates(*at)
    if screenshot:
        checked_suffix(check_writable(screenshot, overwrite=overwrite), (".png", ".jpg", ".jpeg"), "a screenshot")
    given = {"model": model, "species": species, "layer": layer, "theme": theme, "projection": projection, "place": at}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if is_year(week):
        changes.setdefault("layer", "year")
    elif season := season_named(week):
        changes["week"] = SEASONS[season][0]
    elif week is not None:
        changes["week"] = to_week(week)

    from rangescope_app.worker.process import WorkerProcess

    # Started before Qt is imported, so that torch loads on another core meanwhile.
    with WorkerProcess(device) as worker:
        from rangescope_app.window.launch import run

        run(worker, saved_view, changes, screenshot, overwrite)
