"""`rangescope list`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rangescope.birdnet.classifier import BIRDNET
from rangescope.errors import InputError
from rangescope.exports import rankings
from rangescope.exports.job import TextExport, counted
from rangescope.geo.sphere import checked_coordinates, format_coordinates
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, check_threshold, format_value
from rangescope.models.registry.catalogue import STARTER
from rangescope.taxonomy import ENGLISH
from rangescope.weeks import WEEKS, YEAR, choose_weeks, period_label, season_label, week_label, week_span
from rangescope_app.cli import list_options as lists
from rangescope_app.cli import options
from rangescope_app.cli.host import host_of
from rangescope_app.cli.map_options import AreaOption, area_named
from rangescope_app.cli.options import as_table, say

if TYPE_CHECKING:
    from rangescope.api import RangeModel

Format = Literal["table", "csv", "json", "birdnet"]
_FORMATS: dict[str, Format] = {".csv": "csv", ".json": "json", ".txt": "birdnet"}


def list_species(
    context: typer.Context,
    lat: lists.LatitudeOption = None,
    lon: lists.LongitudeOption = None,
    area: AreaOption = None,
    week: lists.WeekOption = None,
    date: lists.DateOption = None,
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    output_format: Annotated[
        Format | None, typer.Option("--format", help="By default a table, or what the name of --out implies.")
    ] = None,
    language: options.LanguageOption = ENGLISH,
    classifier: lists.ClassifierOption = BIRDNET,
    include: lists.IncludeOption = None,
    exclude: lists.ExcludeOption = None,
    unjudged: lists.UnjudgedOption = "keep",
    show_unjudged: Annotated[bool, typer.Option("--show-unjudged", help="Name every such class.")] = False,
    out: Annotated[Path | None, typer.Option(help="A file to write, instead of printing.")] = None,
    overwrite: options.OverwriteOption = False,
    dry_run: options.DryRunOption = False,
    model: options.ModelOption = STARTER,
    inputs: options.InputsOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Print the species expected at a place or in an area, highest value first."""
    when = given if (given := lists.week_or_date(week, date)) is not None else YEAR
    weeks, chosen_format = choose_weeks(when), output_format or _FORMATS.get(out.suffix.lower() if out else "", "table")
    check_threshold(threshold)
    if (lat is None, lon is None) != (bool(area), bool(area)):
        raise InputError("Give --lat and --lon, or else an --area.")
    if chosen_format != "birdnet" and (include or exclude or show_unjudged or classifier != BIRDNET):
        raise InputError("--classifier, --include, --exclude and --show-unjudged need --format birdnet.")
    checked_coordinates(lat or 0, lon or 0)
    host, region = host_of(context), area_named(area)
    loaded = host.load(model, device, inputs)
    answer = loaded.within(region).highest if region else loaded.at(lat or 0, lon or 0)
    during = loaded.during(answer, when)
    if chosen_format == "birdnet":
        rules = {"classifier": classifier, "include": include or (), "exclude": exclude or (), "unjudged": unjudged}
        listed = loaded.species_list(answer, when, threshold=threshold, **rules)
        text, count, note = str(listed), len(listed.labels), "\n".join([listed.note, *listed.unjudged * show_unjudged])
    else:
        only = weeks[0] if len(weeks) == 1 and not loaded.season else None
        answer = answer if only else during  # one week's rows still name the best week of the year
        rows = rankings.ranking_rows(loaded.species, answer, only, answer.ranking(only, threshold).tolist(), language)
        place = f"Highest in {region.name}" if region else format_coordinates(lat or 0, lon or 0)
        heading = f"{place} | {_period(loaded, weeks)} | {loaded.card.name}"
        text = {"csv": rankings.as_csv, "json": rankings.as_json}.get(chosen_format, lambda _: _table(heading, rows))(
            rows
        )
        count = len(rows)
        note = "" if rows else f"No species reaches {threshold:g} there. Check the coordinates, or lower --threshold."
    if out:
        host.report(TextExport(text, f"A list of {counted(count, 'name')}", out, overwrite, note).run(dry_run=dry_run))
        return
    typer.echo(text, nl=False)
    if note:
        say(note)


def _period(model: "RangeModel", weeks: tuple[int, ...]) -> str:
    if model.season or len(weeks) == 1:
        return season_label(model.season) if model.season else week_label(weeks[0])
    return "Year maximum" if len(weeks) == WEEKS else f"Maximum, {period_label(weeks)}"


def _table(heading: str, rows: list[rankings.Row]) -> str:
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
    return f"{heading}\n{as_table(lines)}\n"
