"""What the commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from rangescope.exports.job import some_of

if TYPE_CHECKING:
    from rich.progress import Progress

MODEL_HELP = "A name from `rangescope models list`, or a .safetensors, .onnx or .pt file."

ModelOption = Annotated[str, typer.Option(help=MODEL_HELP)]
DeviceOption = Annotated[Literal["auto", "cpu", "cuda"], typer.Option(help="Where the model runs.")]
ThresholdOption = Annotated[float, typer.Option(help="The value from which a species counts as expected.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Check it, and tell its size and time; write nothing.")]
LanguageOption = Annotated[str, typer.Option(help="The language of common names, such as de or pt_BR.")]
YesOption = Annotated[bool, typer.Option("--yes", help="Agree without being asked.")]
ResumeOption = Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint of the same command.")]
SeedOption = Annotated[int, typer.Option(help="Fixes every random choice, held-out blocks included.")]
BlockOption = Annotated[float, typer.Option(help="The side of a held-out block, in degrees.")]

InputsOption = Annotated[Path | None, typer.Option(help="The .toml file that names a MiTREE's rasters and ecoregions.")]
SeasonOption = Annotated[Literal["summer", "winter"] | None, typer.Option(help="Use only the sites of this season.")]
ResnetOption = Annotated[str, typer.Option(help='"download" (47 MB, once), a .safetensors file, or "random".')]


def say(message: object) -> None:
    """To standard error, so that standard output holds only results."""
    typer.echo(message, err=True)


def confirm(question: str, agreed: bool) -> None:
    if not agreed:
        typer.confirm(f"{question} (--yes skips this)", abort=True, err=True)


def say_unmatched(names: Sequence[str]) -> None:
    if names:
        say(f"  {len(names):,} not in the model: {some_of(names)}")


def progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def as_table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
