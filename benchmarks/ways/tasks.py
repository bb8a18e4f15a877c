"""How a feature is declared. The library, the command and the window are all driven from one `Task`."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

TASK_SECONDS = 300  # after which one has failed
_OUTPUT_OPTIONS = "path", "summary"


@dataclass(frozen=True)
class Task:
    job: type | None  # None if only the window can do it
    options: dict  # the job's, by the library's names
    steps: str  # the method of `User` that does it in the window
    output: str = ""  # its title in the export dialog
    view: dict = field(default_factory=dict)  # what the window shows beforehand
    model: dict = field(default_factory=dict)  # options of `ModelChoice`. With any, opening the model is timed too

    def clear_outputs(self):
        for name in _OUTPUT_OPTIONS:
            if name in self.options:
                path = Path(self.options[name])
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)


class Feature(NamedTuple):
    task: Callable[[Path, int], Task]  # writes the inputs of one size into a folder
    title: str
    size: int  # the usual one
    unit: str

    @property
    def name(self):
        return self.task.__name__

    @property
    def label(self):
        return f"{self.title}: {self.size:,} {self.unit}"


class InWindow(NamedTuple):
    seconds: float
    stall: float  # the longest time for which the interface did not answer
