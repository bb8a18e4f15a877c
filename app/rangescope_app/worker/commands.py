"""Running a command line for the window, so that what the export dialog shows is exactly what it does."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import typer

from rangescope.api import RangeModel
from rangescope.errors import InputError
from rangescope.exports.job import Progress, Report
from rangescope.models.model import Model
from rangescope_app.cli.host import Host
from rangescope_app.cli.main import app


class _WindowHost(Host):
    def __init__(self, model: Model, reply: Callable[[object], None]) -> None:
        self._model, self._reply = model, reply

    def load(self, source: str, device: str, inputs: Path | None) -> RangeModel:
        return RangeModel(self._model)

    @contextmanager
    def progress(self, title: str) -> Iterator[Progress]:
        yield self._reply

    def report(self, report: Report) -> None:
        self._reply(report)


def run_command(arguments: Sequence[str], model: Model, reply: Callable[[object], None]) -> None:
    """`model` is the one that the arguments name, already open."""
    try:
        app(list(arguments), prog_name="rangescope", standalone_mode=False, obj=_WindowHost(model, reply))
    except typer.BadParameter as error:
        raise InputError(error.format_message()) from None
