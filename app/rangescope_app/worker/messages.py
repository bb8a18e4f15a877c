"""What the window asks of the worker, and what comes back. A request is frozen and holds all that its job needs."""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import ClassVar, NamedTuple

from rangescope.arrays import Floats
from rangescope.geo.gazetteer import Place
from rangescope.geo.lattice import Lattice
from rangescope.geo.packed import Runs
from rangescope.jobs.base import ExportJob
from rangescope.layers.answers import Answer
from rangescope.layers.catalogue import Layer, Mask
from rangescope.models.card import ModelInfo
from rangescope.models.registry.catalogue import Release


class Urgency(IntEnum):
    """The lowest runs first."""

    ANSWER = 0  # someone has just clicked or typed
    PICTURE = 1
    SLOW_ANSWER = 2  # someone waits for it, but it may take seconds
    PAST_A_DRAFT = 3  # what is on screen is nearly right already, and playing moves on without waiting for it
    DETAIL = 4
    REST_OF_YEAR = 5
    BEHIND = 6  # nobody waits for it
    OWN_THREAD = 7  # long, and unable to pause


def modified_at(path: Path) -> int:
    """Part of the key of whatever is kept open, so that a file that was written again is opened again."""
    return path.stat().st_mtime_ns if path.is_file() else 0


class ModelRef(NamedTuple):
    """A model, and how to open it."""

    source: str
    modified: int
    local_habitat: bool | None = None  # None is the model's default
    elevation: str | None = None  # the user's own rasters, for local habitat
    land_cover: str | None = None


class AreaRef(NamedTuple):
    source: str = ""  # a file, or a region's full name
    corners: tuple[tuple[float, float], ...] = ()  # latitude and longitude, if it was drawn


class SeasonRef(NamedTuple):
    """A classifier's results, and what says where they were recorded if they do not."""

    results: tuple[str, ...]  # files and folders
    sites: str | None = None
    place: tuple[float, float] | None = None


class Subject(NamedTuple):
    """What a map shows."""

    model: ModelRef
    layer: Layer
    land_only: bool


@dataclass(frozen=True)
class Request:
    urgency: ClassVar[Urgency] = Urgency.ANSWER
    writes: ClassVar[bool] = False  # if so, the worker lets it tidy up before leaving


@dataclass(frozen=True)
class OpenModel(Request):
    model: ModelRef


class OpenedModel(NamedTuple):
    info: ModelInfo
    device: str


@dataclass(frozen=True)
class FindSpecies(Request):
    model: ModelRef
    name: str


class FoundSpecies(NamedTuple):
    row: int | None
    note: str | None  # why there is no row, or how the name has changed


@dataclass(frozen=True)
class SearchSpecies(Request):
    model: ModelRef
    query: str
    language: str


@dataclass(frozen=True)
class SearchPlaces(Request):
    query: str


class SearchResult(NamedTuple):
    title: str
    detail: str
    choice: object  # a Species or a Place; None for a message
    italic: bool = False  # of the detail
    aside: str = ""  # after the title, such as the other name that matched


@dataclass(frozen=True)
class VisibleFrame(Request):
    """One week, or a layer of the whole year; first as a draft, or on `preview`, if that would take a while."""

    urgency = Urgency.PICTURE
    subject: Subject
    lattice: Lattice
    week: int
    preview: Lattice | None = None


@dataclass(frozen=True)
class FinerFrame(VisibleFrame):
    urgency = Urgency.DETAIL


@dataclass(frozen=True)
class OtherWeeks(Request):
    """As soon as they can be played, so some may come as drafts."""

    urgency = Urgency.REST_OF_YEAR
    subject: Subject
    lattice: Lattice
    weeks: tuple[int, ...]


@dataclass(frozen=True)
class FillIn(Request):
    """The frames that replace drafts, and the tiles that only other species need."""

    urgency = Urgency.BEHIND
    subject: Subject
    lattice: Lattice
    weeks: tuple[int, ...]  # the whole year, from the visible week on
    drafted_weeks: tuple[int, ...]


@dataclass(frozen=True)
class LookAhead(Request):
    """Measure the ground in view for the next species, and read the files that the next pan or zoom will need."""

    urgency = Urgency.DETAIL
    model: ModelRef
    lattice: Lattice


@dataclass(frozen=True)
class Probe(Request):
    """The exact values of some layers at one place, through the year."""

    subjects: tuple[Subject, ...]
    lat: float
    lon: float


@dataclass(frozen=True)
class AskPlace(Request):
    model: ModelRef
    lat: float
    lon: float


class PlaceAnswer(NamedTuple):
    answer: Answer
    description: str
    regions: tuple[Place, ...]  # the country and the state that it lies in, if any


@dataclass(frozen=True)
class AskHabitat(AskPlace):
    species: int


@dataclass(frozen=True)
class AskInputs(AskPlace):
    species: int


@dataclass(frozen=True)
class FindRangeCore(Request):
    urgency = Urgency.PICTURE
    model: ModelRef
    species: int


@dataclass(frozen=True)
class OpenArea(Request):
    urgency = Urgency.OWN_THREAD
    area: AreaRef


class OpenedArea(NamedTuple):
    name: str
    km2: float
    bounds: tuple[float, float, float, float]
    outline: Runs
    notes: tuple[str, ...]  # such as what a country's name leaves out


@dataclass(frozen=True)
class AskArea(Request):
    urgency = Urgency.SLOW_ANSWER
    model: ModelRef
    area: AreaRef
    mask: Mask


@dataclass(frozen=True)
class AskOccupancy(AskArea):
    urgency = Urgency.DETAIL
    species: int
    threshold: float


class Occupancy(NamedTuple):
    km2: Floats  # for each of the model's periods, the area in which the species reaches the threshold
    whole_km2: float  # the area that counts for the species
    land_only: bool


@dataclass(frozen=True)
class RunJob(Request):
    """Answered by the share done, again and again, and then by a report.

    It holds up the map, which is behind a dialog meanwhile. On a thread of its own, torch would be a third slower.
    """

    urgency = Urgency.PICTURE
    writes = True
    model: ModelRef
    job: ExportJob


@dataclass(frozen=True)
class DownloadModel(Request):
    """Answered by the share done, again and again, and then by the model's name."""

    urgency = Urgency.OWN_THREAD
    writes = True
    release: Release


@dataclass(frozen=True)
class ImportModel(Request):
    writes = True
    path: str


@dataclass(frozen=True)
class WarmUp(Request):
    """Build the indexes that a first click or search would wait for."""

    urgency = Urgency.DETAIL
    model: ModelRef


class Done(NamedTuple):
    """The last reply of a job that succeeded."""


class Failure(NamedTuple):
    """The last reply of a job that did not."""

    message: str
    log: str = ""  # a traceback, if the fault is ours
    options: tuple[str, ...] = ()  # those that would mend it, by their names in the library


def unexpected_fault(error: BaseException) -> str:
    return f"Something went wrong inside Rangescope: {error!r}"


class Envelope(NamedTuple):
    """A channel holds one job: a new request replaces the one before, and None cancels it."""

    channel: str
    ticket: int
    content: object
