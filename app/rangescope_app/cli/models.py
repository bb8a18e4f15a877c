"""`rangescope models`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from rangescope.errors import InputError
from rangescope.exports.job import size_text
from rangescope.models.registry import catalogue
from rangescope.models.registry.catalogue import RECOMMENDED, STARTER
from rangescope_app.cli.host import host_of
from rangescope_app.cli.options import DeviceOption, ModelOption, OverwriteOption, YesOption, as_table, confirm, say

app = typer.Typer(help="List, download, import and remove models, and read their cards.")

FilmOption = Annotated[
    Literal["tanh", "linear"] | None, typer.Option(help="linear, for a checkpoint from code older than v3.0.2.")
]


@app.callback(invoke_without_command=True)
def _root(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_models()


@app.command("list")
def list_models() -> None:
    """Print the models that --model takes by name, and those that can be downloaded."""
    from rangescope.models.registry import listing

    rows = [
        (
            one.name,
            one.status + ", recommended" * (one.name == RECOMMENDED),
            f"{one.species:,}",
            size_text(one.size),
            one.card.licence,
        )
        for one in listing.entries()
    ]
    typer.echo(as_table([("Name", "Status", "Species", "Size", "Licence"), *rows]))


@app.command()
def show(
    name: Annotated[str | None, typer.Argument(help="A name or a file, as for --model.")] = None,
    model: ModelOption = STARTER,
    device: DeviceOption = "auto",
) -> None:
    """Print a model's card."""
    source = name or model
    if (release := catalogue.RELEASES.get(source)) and not catalogue.path_of(source).exists():
        card, summary, features = (
            release.card,
            f"{release.species:,} species, {size_text(release.size)} to download",
            "",
        )
    else:
        from rangescope.models.opening import open_model

        info = open_model(source, device).info
        card, summary, features = (
            info.card,
            info.summary,
            ", ".join(f"{one.name} ({one.unit})" for one in info.features),
        )
    typer.echo(f"{card.name}: {summary}")
    for heading, text in (card.sections() | ({"Environment features": features} if features else {})).items():
        typer.echo(f"\n{heading}\n{text}")


@app.command()
def download(
    context: typer.Context, name: Annotated[str, typer.Argument()] = RECOMMENDED, yes: YesOption = False
) -> None:
    """Fetch an official BirdNET Geomodel, and check it against its published hash."""
    from rangescope.models.registry import listing

    if not (release := catalogue.RELEASES.get(name)):
        raise InputError(f"There is no release {name!r}. Choose from: {', '.join(catalogue.RELEASES)}.")
    if not listing.entry(name).is_ready:
        say(f"{release.card.name}: {release.species:,} species, {size_text(release.size)} from github.com.")
        say(f"Licence: {release.card.licence}. {release.card.credit}.")
        confirm("Download it?", yes)

        from rangescope.downloads.models import download_model

        with host_of(context).progress(name) as progress:
            download_model(release, progress)
    say(f"It is ready. Use it with --model {name}, or from the window's Model menu.")


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(help="A .safetensors, .onnx or .pt file, with its labels beside it.")],
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    film: FilmOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Keep a copy of a model, so that it opens by name."""
    from rangescope.downloads.models import import_model

    say(f"Imported. Use it with --model {import_model(file, name, film=film, overwrite=overwrite)}.")


@app.command()
def remove(name: str, yes: YesOption = False) -> None:
    """Delete Rangescope's copy of a downloaded or imported model."""
    from rangescope.models.registry import listing

    if name in catalogue.added_names() and name not in catalogue.RELEASES:
        confirm(f"Remove {name}? It can come back only from the file that you imported.", yes)
    listing.remove(name)
    say(f"Removed {name}.")


@app.command()
def convert(
    model: ModelOption,
    out: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    film: FilmOption = None,
    overwrite: OverwriteOption = False,
    device: DeviceOption = "auto",
) -> None:
    """Save a model and its labels as one file, which also opens faster."""
    from rangescope.api import load

    load(model, device, film=film).save(out, overwrite=overwrite)
    say(f"Wrote {out}.")
