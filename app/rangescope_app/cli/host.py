"""What a command runs in. The window runs the very commands that it shows, with a host of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from rangescope_app.cli.options import progress_bar, say

if TYPE_CHECKING:
    from rangescope.api import RangeModel
    from rangescope.exports.job import Progress, Report


class Host:
    """The terminal."""

    def load(self, source: str, device: str, inputs: Path | None) -> "RangeModel":
        from rangescope.api import load

        return load(source, device, inputs=inputs)

    @contextmanager
    def progress(self, title: str) -> "Iterator[Progress]":
        with progress_bar() as bar:
            task = bar.add_task(title, total=1)
            yield lambda share: bar.update(task, completed=share)

    def report(self, report: "Report") -> None:
        say(report)


def host_of(context: typer.Context) -> Host:
    return context.ensure_object(Host)
