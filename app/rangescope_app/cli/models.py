"""`rangescope models`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rangescope.models.catalogue import STARTER
from rangescope_app.cli.options import DeviceOption, ModelOption, OverwriteOption, say

app = typer.Typer(help="Read a model's card, or save it in Rangescope's format.", no_args_is_help=True)


@app.command()
def show(model: ModelOption = STARTER, device: DeviceOption = "auto") -> None:
    """Print a model's card."""
    from rangescope.models.opening import open_model

    loaded = open_model(model, device).info
    typer.echo(f"{loaded.card.name}: {loaded.summary}")
    for heading, text in loaded.card.sections().items():
        typer.echo(f"\n{heading}\n{text}")
    if loaded.features:
        typer.echo("\nEnvironment features\n" + ", ".join(f"{one.name} ({one.unit})" for one in loaded.features))


@app.command()
def convert(
    model: ModelOption,
    out: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    film: Annotated[
        Literal["tanh", "linear"] | None, typer.Option(help="linear, for a checkpoint from code older than v3.0.2.")
    ] = None,
    overwrite: OverwriteOption = False,
    device: DeviceOption = "auto",
) -> None:
    """Save a model and its labels as one file, which also opens faster."""
    from rangescope.api import load

    load(model, device, film=film).save(out, overwrite=overwrite)
    say(f"Wrote {out}.")
