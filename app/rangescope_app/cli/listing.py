"""`rangescope list`"""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rangescope.errors import InputError
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, check_threshold, format_value
from rangescope.models.catalogue import STARTER
from rangescope.taxonomy import ENGLISH
from rangescope.weeks import SEASONS, YEAR, is_year, season_label, season_named, to_week, week_label, week_span
from rangescope_app.cli.options import DeviceOption, InputsOption, ModelOption, ThresholdOption, as_table, say

if TYPE_CHECKING:
    from rangescope.exports.rankings import Row


def list_species(
    lat: Annotated[float, typer.Option(help="Latitude in degrees; south is negative.")],
    lon: Annotated[float, typer.Option(help="Longitude in degrees; west is negative.")],
    week: Annotated[str | None, typer.Option(help='1-48, a MiTREE\'s season, or "year", the default.')] = None,
    date: Annotated[str | None, typer.Option(help="A date such as 2026-06-10, instead of a week.")] = None,
    threshold: ThresholdOption = DEFAULT_THRESHOLD,
    output_format: Annotated[Literal["table", "csv", "json", "birdnet"], typer.Option("--format")] = "table",
    language: Annotated[str, typer.Option(help="The language of common names, such as de or pt_BR.")] = ENGLISH,
    model: ModelOption = STARTER,
    inputs: InputsOption = None,
    device: DeviceOption = "auto",
) -> None:
    """Print the species expected at a place, highest value first."""
    from rangescope.geo.sphere import checked_coordinates, format_coordinates

    if week is not None and date is not None:
        raise InputError("Give --week or --date, not both.")
    when = next(given for given in (week, date, YEAR) if given is not None)
    season = season_named(when)
    chosen = None if is_year(when) else SEASONS[season][0] if season else to_week(when)
    checked_coordinates(lat, lon)
    check_threshold(threshold)

    from rangescope.api import load
    from rangescope.exports import rankings

    loaded = load(model, device, inputs=inputs)
    if season and not loaded.season:
        raise InputError(f"{loaded.card.name} goes by weeks, not seasons. Give a week from 1 to 48, or a date.")
    answer = loaded.at(lat, lon)
    if loaded.season:
        if not answer.covered or (chosen and chosen not in SEASONS[loaded.season]):
            raise InputError(
                f"Not covered: {loaded.card.name} knows only {season_label(loaded.season)}, where its inputs reach."
            )
        chosen = None
    rows = rankings.ranking_rows(loaded.species, answer, chosen, answer.ranking(chosen, threshold).tolist(), language)
    if not rows:
        nothing = f"No species reaches {threshold:g} there. Check the coordinates, or lower --threshold."
        if output_format == "birdnet":
            raise InputError(f"{nothing} BirdNET would take an empty list to mean every species.")
        say(nothing)
    if output_format == "table":
        period = week_label(chosen) if chosen else season_label(loaded.season) if loaded.season else "Year maximum"
        typer.echo(f"{format_coordinates(lat, lon)} | {period} | {loaded.card.name}\n{_table(rows)}")
    else:
        writer = {"csv": rankings.as_delimited, "json": rankings.as_json, "birdnet": rankings.as_birdnet}[output_format]
        typer.echo(writer(rows), nl=False)


def _table(rows: "list[Row]") -> str:
    lines = [
        ("Rank", "Value", "Common name", "Scientific name", "Best week" * any("best_week" in row for row in rows))
    ] + [
        (
            str(row["rank"]),
            format_value(float(row["value"])),
            str(row["common_name"]),
            str(row["scientific_name"]),
            f"{row['best_week']:>2}, {week_span(int(row['best_week']))}" if "best_week" in row else "",
        )
        for row in rows
    ]
    return as_table(lines)
