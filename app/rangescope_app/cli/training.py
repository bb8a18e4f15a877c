"""`rangescope train`"""

import datetime as dt
import time
from typing import TYPE_CHECKING

import typer

from rangescope.jobs.training import GeomodelJob, MitreeJob
from rangescope_app.cli.declared import expanded
from rangescope_app.cli.terminal import progress_bar, say

if TYPE_CHECKING:
    import rich.progress

    from rangescope.training.loop import TrainingProgress

app = typer.Typer(help="Train a model.", no_args_is_help=True)


@app.command()
@expanded
def geomodel(job: GeomodelJob) -> None:
    """Train a geomodel from other models, from observations, or from both."""
    _run(job)


@app.command()
@expanded
def mitree(job: MitreeJob) -> None:
    """Train a MiTREE for one season, from imagery, soil, climate and ecoregions."""
    _run(job)


def _run(job: GeomodelJob | MitreeJob) -> None:
    with progress_bar() as bar:
        reporter = _Reporter(bar)
        job.run(reporter.log, reporter.on_step)
    say(f"Wrote {job.path}.")


class _Reporter:
    """A bar in a terminal, and a line after each validation, so that a log shows the time left too."""

    def __init__(self, bar: "rich.progress.Progress") -> None:
        self._bar = bar
        self._task = bar.add_task("Reading", total=None)
        self._first_step: int | None = None  # a resumed run does not start at 0
        self._start = 0.0

    def log(self, message: str) -> None:
        self._bar.console.out(message, highlight=False)

    def on_step(self, now: "TrainingProgress") -> None:
        self._bar.update(self._task, completed=now.step, total=now.steps, description=f"Loss {now.loss:.5f}")
        if self._first_step is None:
            self._first_step = now.step
            self._start = time.monotonic()
        elif now.validated:
            seconds_a_step = (time.monotonic() - self._start) / (now.step - self._first_step)
            left = dt.timedelta(seconds=round(seconds_a_step * (now.steps - now.step)))
            held_out = "" if now.validation_loss is None else f", held-out species loss {now.validation_loss:.5f}"
            self.log(f"Step {now.step:,} of {now.steps:,}: loss {now.loss:.5f}{held_out}, {left} left")
