"""The options that commands for acoustic monitoring share."""

from typing import Annotated

import typer

from rangescope.errors import InputError
from rangescope.exports.birdnet.lists import Unjudged

_NAMES = "A name, or a .txt file of names. Repeat it for more."

LatitudeOption = Annotated[float | None, typer.Option(help="Latitude in degrees; south is negative.")]
LongitudeOption = Annotated[float | None, typer.Option(help="Longitude in degrees; west is negative.")]
WeekOption = Annotated[str | None, typer.Option(help='1-48, a span such as 13-24, a season, or "year".')]
DateOption = Annotated[str | None, typer.Option(help="Such as 2026-06-10, or a span: 2026-05-01..2026-06-30.")]
ClassifierOption = Annotated[
    str, typer.Option(help='Whose labels to write: "birdnet-2.4", "model" for its own, or a file of labels.')
]
IncludeOption = Annotated[list[str] | None, typer.Option(help=f"Always listed. {_NAMES}")]
ExcludeOption = Annotated[list[str] | None, typer.Option(help=f"Never listed. {_NAMES}")]
UnjudgedOption = Annotated[Unjudged, typer.Option(help="What to do with classes that the model does not know.")]


def week_or_date(week: str | None, date: str | None) -> str | None:
    if week is not None and date is not None:
        raise InputError("Give --week or --date, not both.")
    return date if week is None else week
