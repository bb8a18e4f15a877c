"""How jobs and their options are spelled as commands: for the command line to read, and for the window to show."""

import os
import shlex
import subprocess
from typing import Any

from rangescope.jobs.base import ExportJob
from rangescope.jobs.birdnet import AnnotationJob, SiteListsJob
from rangescope.jobs.listing import CompareJob, ListJob
from rangescope.jobs.maps import AtlasJob, FigureJob, GisJob, StatisticsJob
from rangescope.jobs.report import ReportJob
from rangescope.jobs.targets import TargetsJob
from rangescope.options import Option, options_of, values_of
from rangescope_app.flags import flag_of, negated

COMMANDS: dict[type[ExportJob], str] = {
    ListJob: "list",
    CompareJob: "compare",
    TargetsJob: "targets",
    GisJob: "export",
    StatisticsJob: "statistics",
    FigureJob: "figure",
    ReportJob: "report",
    AtlasJob: "atlas",
    SiteListsJob: "site-lists",
    AnnotationJob: "annotate",
}


def command_text(arguments: list[str]) -> str:
    """A whole command, quoted for this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["rangescope", *arguments])


def arguments_of(chosen: Any) -> list[str]:
    """The arguments that give a job, or a choice of model, the options that it has. Defaults are left out."""
    values = values_of(chosen)
    # What is read comes first, and what is written last.
    ordered = sorted(options_of(chosen), key=lambda one: (not one.positional, one.name in ("path", "overwrite")))
    arguments = []
    for declared in ordered:
        if values[declared.name] != declared.default:
            arguments += _arguments_for(declared, values[declared.name])
    return arguments


def _arguments_for(declared: Option, value: Any) -> list[str]:
    flag = flag_of(declared.name)
    if declared.positional:
        return list(map(_text, value)) if isinstance(value, list) else [_text(value)]
    if isinstance(value, bool):
        return [flag if value else negated(flag)]
    if isinstance(value, list) or isinstance(declared.default, tuple):
        return [argument for entry in value for argument in (flag, _text(entry))]
    if isinstance(value, tuple):
        return [flag, *map(_text, value)]
    return [flag, _text(value)]


def _text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
