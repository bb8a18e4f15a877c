"""Talking to the user of a terminal. Messages go to standard error, so that standard output holds only results."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from rangescope.exports.base import Progress

if TYPE_CHECKING:
    import rich.progress

YesOption = Annotated[bool, typer.Option("--yes", help="Agree without being asked.")]


def say(message: object) -> None:
    typer.echo(message, err=True)


def confirm(question: str, agreed: bool) -> None:
    if not agreed:
        typer.confirm(f"{question} (--yes skips this)", abort=True, err=True)


def progress_bar() -> "rich.progress.Progress":
    """It shows only in a terminal, and goes when it is done."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )


@contextmanager
def shown_progress(title: str) -> Iterator[Progress]:
    with progress_bar() as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)
