"""`rangescope evaluate`"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rangescope.errors import InputError
from rangescope.files import check_writable
from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.models.registry.catalogue import STARTER
from rangescope.surveys.split import SpatialSplit
from rangescope.training.settings import BASELINES
from rangescope_app.cli import options
from rangescope_app.cli.options import as_table, say, say_unmatched
from rangescope_app.cli.training import announced_resnet


def evaluate(
    survey: Annotated[Path, typer.Argument(help="A survey table, any other observations file, or a SatBird folder.")],
    model: options.ModelOption = STARTER,
    against: Annotated[list[str] | None, typer.Option(help="Another model to score. May be repeated.")] = None,
    baseline: Annotated[list[str] | None, typer.Option(help=f"{', '.join(BASELINES)}. May be repeated.")] = None,
    by: Annotated[Literal["model", "species", "ecoregion", "site"], typer.Option(help="What a row is.")] = "model",
    output_format: Annotated[Literal["table", "csv", "json"], typer.Option("--format")] = "table",
    site_map: Annotated[Path | None, typer.Option("--map", help="A .png of top-k, and of who wins where.")] = None,
    held_out: Annotated[
        float | None, typer.Option(help="Score only this share of blocks, as training split them.")
    ] = None,
    block_degrees: options.BlockOption = 1.0,
    seed: options.SeedOption = 0,
    season: options.SeasonOption = None,
    inputs: options.InputsOption = None,
    ecoregion_level: Literal["I", "II", "III", "IV"] = "III",
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    min_sites: Annotated[int, typer.Option(help="The presences, and absences, that a species needs for an AUC.")] = 10,
    resnet_weights: options.ResnetOption = "download",
    resnet_epochs: Annotated[int, typer.Option(help="For the resnet baseline.")] = 20,
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Score a model against observations, alone or beside other models and baselines."""
    split = None if held_out is None else SpatialSplit(held_out, block_degrees, seed)
    if unknown := set(baseline or ()) - set(BASELINES):
        raise InputError(f"There is no baseline {unknown.pop()!r}. Choose from: {', '.join(BASELINES)}.")

    from rangescope.exports.site_maps import check_map_name, write_site_map
    from rangescope.exports.tables import as_delimited
    from rangescope.models.opening import open_model
    from rangescope.models.rasters.sources import Inputs
    from rangescope.surveys.comparison import ModelComparison
    from rangescope.surveys.satbird import is_satbird
    from rangescope.surveys.scoring import site_values
    from rangescope.surveys.sites import read_sites
    from rangescope.training.baselines import predict_baseline

    if site_map:
        check_map_name(check_writable(site_map, overwrite=overwrite))
    own_chips = is_satbird(survey)
    first = open_model(model, device, inputs=None if own_chips else inputs)
    models = {model: first} | {source: open_model(source, device) for source in against or []}
    source = Inputs(inputs, ecoregion_level) if inputs else getattr(first.evaluator, "source", None)
    sites = read_sites(survey, split, source, season)
    say(sites.observations.report)
    values = {
        name: site_values(one, sites.observations, sites.test, sites.cut if own_chips else None)
        for name, one in models.items()
    }
    for name in baseline or []:
        pretrained = announced_resnet(resnet_weights) if name == "resnet" else None
        values[f"{name} baseline"] = predict_baseline(name, sites, resnet_epochs, pretrained, device)
    comparison = ModelComparison(sites, values, threshold, min_sites)
    scores = next(iter(comparison.scores.values()))
    say_unmatched(scores.unmatched)
    missed = scores.not_covered + sites.not_covered
    say(f"  {scores.sites:,} sites and {len(scores.by_species):,} species scored; {missed:,} sites not covered")
    rows: list[dict[str, Any]] = getattr(comparison, f"by_{by}")()
    if site_map:
        write_site_map(comparison, site_map, overwrite=overwrite)
    if output_format == "table":
        typer.echo(as_table([list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]))
    else:
        typer.echo(
            as_delimited(rows) if output_format == "csv" else json.dumps(rows, ensure_ascii=False, indent=2) + "\n",
            nl=False,
        )


def _cell(value: object) -> str:
    """None is a figure that the survey has too few records to give."""
    return "n/a" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)
