"""Timing a task through the library, as a command, and in the window."""

import pickle
import sys
from contextlib import redirect_stderr
from functools import partial
from io import StringIO

import rangescope
from benchmarks import jobs
from benchmarks.timing import run_command, seconds
from benchmarks.window import run_with_display
from rangescope.jobs.base import ModelChoice
from rangescope.jobs.birdnet import AnnotationJob, SiteListsJob
from rangescope.jobs.fit import FitJob
from rangescope.jobs.listing import CompareJob, ListJob
from rangescope.jobs.maps import FigureJob, GisJob
from rangescope.jobs.report import ReportJob
from rangescope.jobs.targets import TargetsJob
from rangescope.options import from_values
from rangescope_app.command_line import COMMANDS, arguments_of


def through_library(task, clock):
    """Its seconds, with the starter already open."""
    task.clear_outputs()
    starter = jobs.opened("starter")

    def work():
        model = _opened(**task.model) if task.model else starter
        _LIBRARY[task.job](model, **task.options)

    with redirect_stderr(StringIO()):
        return seconds(work, clock)


def through_command(task, clock):
    """Its seconds, from starting Python to leaving it, and its highest resident bytes."""
    task.clear_outputs()
    arguments = arguments_of(from_values(task.job, task.options))
    if task.job is FitJob:
        command = "fit", *arguments
    else:
        command = COMMANDS[task.job], *arguments, *arguments_of(ModelChoice(device="cpu", **task.model))
    return run_command(sys.executable, "-m", "rangescope_app", *command, clock=clock)


def through_window(tasks, folder):
    """For each task an `InWindow`, or else what went wrong. One window does them all, in turn."""
    path = folder / "tasks.pickle"
    path.write_bytes(pickle.dumps(tasks))
    run_with_display("benchmarks.ways.window", str(path))
    return pickle.loads(path.read_bytes())


def _opened(model="starter", **options):
    return rangescope.load(model, "cpu", **options)


def _at_place(method, model, lat=None, lon=None, area=None, week=None, **options):
    return getattr(model, method)(area or (lat, lon), week, **options)


_LIBRARY = {
    GisJob: lambda model, **options: model.export(**options),
    FigureJob: lambda model, **options: model.export_figure(**options),
    ReportJob: lambda model, **options: model.export_report(**options),
    SiteListsJob: lambda model, path, **options: model.export_site_lists(path, **options),
    AnnotationJob: lambda model, **options: model.annotate(**options),
    ListJob: partial(_at_place, "ranking"),
    CompareJob: partial(_at_place, "compare"),
    TargetsJob: lambda model, **options: model.targets(**options),
    FitJob: lambda _, **options: rangescope.fit(**options),
}
