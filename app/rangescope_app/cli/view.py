"""`rangescope view`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from rangescope.files import check_writable, checked_suffix
from rangescope.geo.inks import ThemeName
from rangescope.geo.projections import ProjectionName
from rangescope.geo.sphere import checked_coordinates
from rangescope.jobs.base import Device, ModelChoice
from rangescope.jobs.maps import FigureJob
from rangescope.weeks import SEASONS, is_year, season_named, to_week
from rangescope_app.cli.declared import like
from rangescope_app.cli.window import open_window


def view(
    saved_view: Annotated[Path | None, typer.Argument(metavar="[VIEW]", help="A view saved from the window.")] = None,
    species: Annotated[str | None, typer.Option(help="A common name, scientific name or code.")] = None,
    week: Annotated[str | None, typer.Option(help='1-48, a date, or "year".')] = None,
    at: Annotated[tuple[float, float] | None, typer.Option(metavar="LAT LON", help="The place to ask about.")] = None,
    layer: Annotated[str | None, like(FigureJob, "layer")] = None,
    projection: Annotated[ProjectionName | None, like(FigureJob, "projection")] = None,
    theme: Annotated[ThemeName | None, like(FigureJob, "theme")] = None,
    screenshot: Annotated[Path | None, typer.Option(help="Draw the finished view to this picture, and exit.")] = None,
    overwrite: Annotated[bool, like(FigureJob, "overwrite")] = False,
    model: Annotated[str | None, like(ModelChoice, "model")] = None,
    local_habitat: Annotated[bool | None, like(ModelChoice, "local_habitat")] = None,
    elevation: Annotated[Path | None, like(ModelChoice, "elevation")] = None,
    land_cover: Annotated[Path | None, like(ModelChoice, "land_cover")] = None,
    device: Annotated[Device, like(ModelChoice, "device")] = "auto",
) -> None:
    """Open the window: on the last view, or for a screenshot on the default one, changed by these options."""
    if at:
        checked_coordinates(*at)
    if screenshot:
        checked_suffix(check_writable(screenshot, overwrite=overwrite), (".png", ".jpg", ".jpeg"), "a screenshot")
    given = {
        "model": model,
        "local_habitat": local_habitat,
        "elevation_raster": elevation and str(elevation.absolute()),
        "land_cover_raster": land_cover and str(land_cover.absolute()),
        "species": species,
        "layer": layer,
        "theme": theme,
        "projection": projection,
        "place": at,
    }
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if is_year(week):
        changes.setdefault("layer", "year")
    elif season := season_named(week):
        changes["week"] = SEASONS[season][0]
    elif week is not None:
        changes["week"] = to_week(week)
    open_window(device, saved_view, changes, screenshot, overwrite)
