"""The options that say what to map, and where."""

from typing import TYPE_CHECKING, Annotated

import typer

from rangescope.errors import InputError
from rangescope.geo.grid import Grid, default_resolution
from rangescope.geo.sphere import Bounds
from rangescope.layers.catalogue import KINDS, Mask
from rangescope.layers.selection import Summary

if TYPE_CHECKING:
    from rangescope.geo.areas import Area

LAYER_HELP = f"{', '.join(KINDS)}, or environment:NAME."
WEEKS_HELP = 'Such as 22, 45-4, 1-12,40 or 2026-05-01..2026-06-30; or "summer", "winter" or "year".'

SpeciesOption = Annotated[
    list[str] | None, typer.Option(help='A name or code, a .txt file of names, or "all". Repeat it for more.')
]
BoundsOption = Annotated[
    Bounds | None, typer.Option(metavar="W S E N", help="In degrees; west beyond east crosses 180.")
]
AreaOption = Annotated[str | None, typer.Option(help="A country, a state, a file of polygons, or a WKT POLYGON.")]
ResolutionOption = Annotated[
    float | None, typer.Option(help="A cell's side in the units of --crs. The default is 0.5 degrees, or 50 km.")
]
CrsOption = Annotated[str, typer.Option(help="A coordinate system that PROJ knows, such as EPSG:8857.")]
WeeksOption = Annotated[str | None, typer.Option(help=WEEKS_HELP)]
SummaryOption = Annotated[Summary | None, typer.Option(help="One value over the weeks, instead of one a week.")]
LayerOption = Annotated[str, typer.Option(help=LAYER_HELP)]
MaskOption = Annotated[Mask, typer.Option(help="auto leaves out the sea for all but seabirds.")]


def area_named(area: str | None) -> "Area | None":
    if area is None:
        return None
    from rangescope.geo.areas import Area

    return Area.find(area)


def grid_and_area(
    bounds: Bounds | None, area: str | None, resolution: float | None, crs: str
) -> "tuple[Grid, Area | None]":
    if bounds and area:
        raise InputError("Give --bounds or --area, not both.")
    resolution, region = default_resolution(crs) if resolution is None else resolution, area_named(area)
    if bounds:
        return Grid.from_bounds(*bounds, resolution, crs), None
    return Grid.covering(region.bounds if region else None, resolution, crs), region
