"""`rangescope train geomodel`"""

from pathlib import Path
from typing import Annotated

import typer

from rangescope.errors import InputError
from rangescope.surveys.split import SpatialSplit
from rangescope.training.settings import Settings
from rangescope_app.cli import options
from rangescope_app.cli.options import say, say_unmatched
from rangescope_app.cli.training import checkpoint_for, reporter

_DEFAULT = Settings()


def geomodel(
    out: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    teacher: Annotated[list[str] | None, typer.Option(help="A model to learn from. May be repeated.")] = None,
    teacher_weight: Annotated[list[float] | None, typer.Option(help="One for each teacher; equal if left out.")] = None,
    observations: Annotated[list[Path] | None, typer.Option(help="A file to learn from. May be repeated.")] = None,
    observation_weight: Annotated[
        float, typer.Option(help="How much observations count, when teachers count 1.")
    ] = _DEFAULT.observation_weight,
    correct_effort: Annotated[
        bool, typer.Option(help="Correct the teachers for reporting effort, and clear the open sea and ice sheets.")
    ] = _DEFAULT.correct_effort,
    environment: Annotated[
        list[str] | None, typer.Option(help='A raster, an H3 parquet, or "shipped", the default. May be repeated.')
    ] = None,
    model_scale: Annotated[float, typer.Option(help="The network's size; releases use 0.75.")] = _DEFAULT.model_scale,
    habitat_head: Annotated[bool, typer.Option(help="Give it a habitat head and gate.")] = _DEFAULT.habitat_head,
    gate_rank: Annotated[int, typer.Option(help="A smaller, faster gate; 0 is full rank.")] = _DEFAULT.gate_rank,
    coord_harmonics: Annotated[int, typer.Option(help="More give finer ranges.")] = _DEFAULT.coord_harmonics,
    week_harmonics: Annotated[int, typer.Option(help="More give sharper seasons.")] = _DEFAULT.week_harmonics,
    steps: int = _DEFAULT.steps,
    batch_size: int = _DEFAULT.batch_size,
    learning_rate: float = _DEFAULT.learning_rate,
    dropout: float = _DEFAULT.dropout,
    environment_weight: Annotated[float, typer.Option(help="Of the environment loss.")] = _DEFAULT.environment_weight,
    habitat_weight: Annotated[float, typer.Option(help="Of the habitat head's own loss.")] = _DEFAULT.habitat_weight,
    top_weight: Annotated[float, typer.Option(help="Extra weight on the top 60 of each list.")] = _DEFAULT.top_weight,
    held_out: Annotated[float, typer.Option(help="The share of blocks kept for validation.")] = _DEFAULT.split.share,
    block_degrees: options.BlockOption = _DEFAULT.split.block_degrees,
    seed: options.SeedOption = _DEFAULT.seed,
    resume: options.ResumeOption = False,
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Train a geomodel from other models, from observations, or from both."""
    settings = Settings(
        model_scale=model_scale,
        coord_harmonics=coord_harmonics,
        week_harmonics=week_harmonics,
        habitat_head=habitat_head,
        gate_rank=gate_rank,
        dropout=dropout,
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        environment_weight=environment_weight,
        habitat_weight=habitat_weight,
        observation_weight=observation_weight,
        top_weight=top_weight,
        correct_effort=correct_effort,
        split=SpatialSplit(held_out, block_degrees, seed),
        seed=seed,
    )
    sources = teacher or []
    weights = teacher_weight or [1.0] * len(sources)
    if len(weights) != len(sources) or not all(0 < weight < 1e6 for weight in weights):
        raise InputError("Give one --teacher-weight above 0 for each --teacher, or none at all.")
    checkpoint = checkpoint_for(out, resume, overwrite)

    from rangescope.models.opening import open_model
    from rangescope.models.storage import check_model_name, save_model
    from rangescope.surveys.reading import read_observations
    from rangescope.training.environment import SHIPPED, read_environment
    from rangescope.training.geomodel import GeomodelTraining
    from rangescope.training.teachers import Teacher

    check_model_name(out)
    teachers = [Teacher(open_model(source, device), weight) for source, weight in zip(sources, weights, strict=True)]
    files = [read_observations(path) for path in observations or []]
    training = GeomodelTraining(settings, read_environment(environment or [SHIPPED]), teachers, files, device=device)
    for file, observed in zip(files, training.observed, strict=True):
        say(file.report)
        say_unmatched([species.scientific_name for species in observed.unmatched])
    for one, spoilt in zip(teachers, training.teachers.week_48_spoilt if training.teachers else [], strict=True):
        if spoilt:
            say(f"{one.model.info.card.name} mixes the whole year into week 48, so weeks 47 and 1 stand in for it.")
    say(f"Training {len(training.species):,} species on {training.device.type}.")
    with reporter() as report:
        model = training.run(out.stem, checkpoint, resume, report)
    save_model(model, out, overwrite=overwrite)
    checkpoint.unlink(missing_ok=True)
    say(f"Wrote {out}.")
