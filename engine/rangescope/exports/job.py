"""What every export has in common: it is checked, can be estimated, is written with progress, and says where from."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from rangescope.files import AnyPath, atomic_write, check_writable
from rangescope.layers.catalogue import SEASON_CLASSES
from rangescope.layers.selection import Selection
from rangescope.models.card import ModelInfo

Progress = Callable[[float], None]  # hears the share done, and may raise to cancel

_NAMES_SHOWN = 12


def no_progress(share: float) -> None:
    """For a caller that does not watch."""


class Estimate(NamedTuple):
    bytes: float
    seconds: float


@dataclass(frozen=True)
class Report:
    """What was written or, after a dry run, what would be."""

    paths: tuple[Path, ...]
    description: str
    bytes: int
    seconds: float
    written: bool
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.written:
            headline = f"{self.description}: about {size_text(self.bytes)}, in {_duration_text(self.seconds)}."
        else:
            more = f" and {counted(len(self.paths) - 1, 'more file')}" if len(self.paths) > 1 else ""
            headline = f"Wrote {self.paths[0]}{more} ({size_text(self.bytes)}). {self.description}."
        return "\n".join([headline, *self.notes])


class Export(ABC):
    """A subclass refuses bad input as it is built, before any long work."""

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
            files = [file for path in self.paths for file in (path.rglob("*") if path.is_dir() else [path])]
            size = sum(file.stat().st_size for file in files if file.is_file())
        return Report(self.paths, self.description, round(size), seconds, not dry_run, tuple(self.notes))


class TextExport(Export):
    """For text that took no time to make."""

    def __init__(self, text: str, description: str, path: AnyPath, overwrite: bool, note: str = "") -> None:
        super().__init__([path], overwrite)
        self._content, self._description = text.encode("utf-8"), description
        self.notes += [note] * bool(note)

    @property
    def description(self) -> str:
        return self._description

    def estimate(self) -> Estimate:
        return Estimate(len(self._content), 0)

    def write(self, progress: Progress) -> None:
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft:
            draft.write_bytes(self._content)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """For one stage of a job, which counts from 0 to 1 itself."""
    return lambda share: progress(start + (end - start) * share)


def provenance(info: ModelInfo, selection: Selection | None = None, **settings: object) -> dict[str, str]:
    """The model, its terms, and the settings, for a format that holds tags. Settings that are None are left out."""
    from importlib.metadata import version

    tags: dict[str, object] = {
        "model": info.card.name,
        "model_values": info.card.meaning,
        "licence": info.card.licence,
        "credit": info.card.credit,
        "software": f"Rangescope {version('rangescope')}",
    }
    if selection:
        layer = selection.layer
        tags |= {"layer": layer.name, "layer_meaning": layer.kind.explanation, "period": selection.period}
        tags |= {"summary": selection.summary, "threshold": layer.threshold}
        if len(selection.species) == 1:
            species = info.species[selection.species[0]]
            tags |= dict(zip(("species_code", "species", "common_name"), species, strict=True))
        if layer.kind.scale == "seasons":
            tags["classes"] = "; ".join(f"{code}: {name}" for code, name in enumerate(SEASON_CLASSES))
    return {name: str(value) for name, value in (tags | settings).items() if value is not None}


def terms(info: ModelInfo) -> dict[str, str]:
    """The same in brief, as columns for a format that holds nothing else."""
    return {"model": info.card.name, "licence": info.card.licence, "credit": info.card.short_credit}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('species') else 's'}"


def some_of(names: Sequence[str]) -> str:
    more = f", and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def size_text(size: float) -> str:
    unit, name = next((pair for pair in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")) if size >= pair[0]), (1e3, "kB"))
    return f"{float(f'{max(size / unit, 1):.2g}'):,g} {name}"


def _duration_text(seconds: float) -> str:
    unit, name = next((pair for pair in ((3600, "hour"), (60, "minute")) if seconds >= 2 * pair[0]), (1, "second"))
    return counted(round(float(f"{max(seconds / unit, 1):.2g}")), name)
