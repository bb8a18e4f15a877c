"""What every export has in common: it is checked, can be estimated, and is written with progress."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rangescope.exports.wording import counted, duration_text, size_text
from rangescope.files import AnyPath, atomic_write, check_writable

Progress = Callable[[float], None]  # is called with the share done, and may raise to cancel


def no_progress(share: float) -> None:
    """For a caller that does not watch."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stage of a job, which counts from 0 to 1 itself."""
    return lambda share: progress(start + (end - start) * share)


def timed(work: Callable[[], object]) -> float:
    """The seconds that some work takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Estimate(NamedTuple):
    bytes: float
    seconds: float


@dataclass(frozen=True)
class Report:
    """What an export wrote or, after a dry run, what it would write. Print it for a summary.

    Attributes:
        paths: The files or folders.
        description: What they hold, in a phrase.
        bytes: Their size. After a dry run, this is an estimate.
        seconds: The time taken. After a dry run, this is an estimate.
        written: False after a dry run.
        notes: Anything else that the user should know, such as names that the model lacks.
    """

    paths: tuple[Path, ...]
    description: str
    bytes: int
    seconds: float
    written: bool
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        size = size_text(self.bytes)
        if self.written:
            others = len(self.paths) - 1
            more = f" and {counted(others, 'more file')}" if others else ""
            headline = f"Wrote {self.paths[0]}{more} ({size}). {self.description}."
        else:
            headline = f"{self.description}: about {size}, in {duration_text(self.seconds)}."
        return "\n".join([headline, *self.notes])


class Export(ABC):
    """One kind of file. A subclass refuses bad input as it is built, before any long work."""

    def __init__(self, paths: Sequence[AnyPath], overwrite: bool, *, folder: bool = False) -> None:
        self.paths = tuple(check_writable(path, overwrite=overwrite, folder=folder) for path in paths)
        self.overwrite = overwrite
        self.notes: list[str] = []

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def estimate(self) -> Estimate: ...

    @abstractmethod
    def write(self, progress: Progress) -> None: ...

    def run(self, progress: Progress = no_progress, dry_run: bool = False) -> Report:
        if dry_run:
            size, seconds = self.estimate()
        else:
            seconds = timed(lambda: self.write(progress))
            size = sum(file.stat().st_size for file in self._files())
        return Report(self.paths, self.description, round(size), seconds, not dry_run, tuple(self.notes))

    def _files(self) -> Iterator[Path]:
        for path in self.paths:
            if path.is_dir():
                yield from filter(Path.is_file, path.rglob("*"))
            else:
                yield path


class TextExport(Export):
    """Text that is already made."""

    def __init__(self, text: str, description: str, path: AnyPath, overwrite: bool, notes: Sequence[str] = ()) -> None:
        super().__init__([path], overwrite)
        self._content = text.encode("utf-8")
        self._description = description
        self.notes += notes

    @property
    def description(self) -> str:
        return self._description

    def estimate(self) -> Estimate:
        return Estimate(len(self._content), 0)

    def write(self, progress: Progress) -> None:
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft:
            draft.write_bytes(self._content)
