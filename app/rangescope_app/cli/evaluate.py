"""`rangescope evaluate`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.models.catalogue import STARTER
from rangescope_app.cli import options
from rangescope_app.cli.options import say, say_unmatched


def evaluate(
    survey: Annotated[Path, typer.Argument(help="A survey table, or any other observations file.")],
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    held_out: Annotated[
        float | None, typer.Option(help="Score only the share of blocks that a training run held out.")
    ] = None,
    block_degrees: options.BlockOption = 1.0,
    seed: options.SeedOption = 0,
    min_sites: Annotated[int, typer.Option(help="The presences, and absences, that a species needs for an AUC.")] = 10,
    output_format: Annotated[
        Literal["table", "csv", "json"], typer.Option("--format", help="csv and json give each species' AUC.")
    ] = "table",
    model: options.ModelOption = STARTER,
    device: options.DeviceOption = "auto",
) -> None:
    """Score a model against observations."""
    from rangescope.surveys.reading import read_observations
    from rangescope.surveys.split import SpatialSplit

    observations = read_observations(survey)
    say(observations.report)
    if held_out is not None:
        split = SpatialSplit(held_out, block_degrees, seed)
        observations = observations.where(split.held_out(observations.lat, observations.lon))

    from rangescope.exports.rankings import as_delimited
    from rangescope.models.opening import open_model
    from rangescope.surveys.scoring import score

    scores = score(open_model(model, device), observations, threshold, min_sites)
    say_unmatched(scores.unmatched)
    rows = [
        {"scientific_name": one.species.scientific_name, "sites_present": one.sites_present, "auc": one.auc}
        for one in scores.by_species
    ]
    if output_format == "csv":
        typer.echo(as_delimited(rows), nl=False)
    elif output_format == "json":
        typer.echo(json.dumps(vars(scores) | {"by_species": rows}, ensure_ascii=False, indent=2))
    else:
        rated = sum(one.auc is not None for one in scores.by_species)
        figures = {
            f"Mean AUC of {rated:,} species": scores.mean_auc,
            "Top-k": scores.top_k,
            f"Precision at {threshold:g}": scores.precision,
            f"Recall at {threshold:g}": scores.recall,
        }
        typer.echo(f"{scores.sites:,} sites, {len(rows):,} species")
        for name, figure in figures.items():
            typer.echo(f"{name:<28}{'too few records' if figure is None else f'{figure:.3f}'}")
