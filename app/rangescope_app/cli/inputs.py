"""`rangescope inputs`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rangescope.errors import InputError
from rangescope.exports.tables import as_aligned
from rangescope_app.cli.terminal import YesOption, confirm, progress_bar, say


def inputs(
    out: Annotated[Path, typer.Option(help="The folder to fill. What it holds already is not fetched again.")],
    sites: Annotated[Path | None, typer.Option(help="A table with latitude and longitude, such as a survey.")] = None,
    area: Annotated[str | None, typer.Option(help="A state, or a file of polygons.")] = None,
    season: Literal["summer", "winter"] = "summer",
    year: Annotated[int, typer.Option(help="Of the imagery; a winter starts in its December.")] = 2022,
    provider: Literal["planetary-computer", "earth-search"] = "planetary-computer",
    yes: YesOption = False,
) -> None:
    """Download MiTREE's inputs for sites or an area: Sentinel-2, WorldClim, SoilGrids and EPA ecoregions."""
    if bool(sites) == bool(area):
        raise InputError("Give either --sites or --area.")

    from rangescope.downloads.predictors import Plan, Services
    from rangescope.downloads.sentinel import PROVIDERS
    from rangescope.geo.areas import Area
    from rangescope.surveys.places import read_places

    places = read_places(sites) if sites else Area.find(area or "")
    plan = Plan(out, places, season, year, Services(PROVIDERS[provider]))
    rows = [
        [part.name, f"{len(part.steps):,}", f"{part.estimated_bytes / 1e6:,.0f} MB", part.licence]
        for part in plan.parts
    ]
    say(as_aligned([["Source", "Files to fetch", "Roughly", "Licence"], *rows]))
    area_notes = places.notes if isinstance(places, Area) else ()
    for note in (*area_notes, *plan.notes):
        say(note)
    steps = sum(len(part.steps) for part in plan.parts)
    confirm("Download these?", yes or not steps)
    with progress_bar() as bar:
        task = bar.add_task("Downloading", total=steps)
        description, empty = plan.run(lambda name: bar.update(task, advance=1, description=name))
    if empty:
        say(f"{empty:,} squares had no clear scene or no soil, so places in them are not covered.")
    say(f"Wrote {description}. Give it to --inputs.")
