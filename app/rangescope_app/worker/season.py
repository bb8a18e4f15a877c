"""Checking a season of results for the window: the requests, their answers, and the work."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from rangescope.errors import InputError
from rangescope_app.worker.messages import ModelRef, Request, SeasonRef, Urgency

if TYPE_CHECKING:
    from rangescope.birdnet.season import Season, SeasonReader
    from rangescope.birdnet.summary import Finding, Station
    from rangescope.models.model import Model

_PROGRESS_SECONDS = 0.1


@dataclass(frozen=True)
class SeasonRequest(Request):
    model: ModelRef


@dataclass(frozen=True)
class CheckSeason(SeasonRequest):
    """Answered by the share done, again and again, and then by a `CheckedSeason` or a `RefusedSeason`."""

    urgency = Urgency.SLOW_ANSWER
    season: SeasonRef
    threshold: float
    reading: int  # another number has the files read again


@dataclass(frozen=True)
class AskEarshot(SeasonRequest):
    """Answered by the `Answer` for what a recorder there may hear."""

    lat: float
    lon: float


class CheckedSeason(NamedTuple):
    outcome: str
    notes: list[str]
    findings: "dict[Station, list[Finding]]"  # the most suspicious first, of both
    has_reset_clock: bool


class RefusedSeason(NamedTuple):
    message: str
    needs_place: bool  # a place, or a table of sites, would mend it


class SeasonChecker:
    """It keeps the latest season, so that another model or threshold does not read the files again."""

    def __init__(self) -> None:
        self._key: tuple[SeasonRef, int] | None = None
        self._read: tuple[SeasonReader, Season] | None = None

    def answer(self, request: SeasonRequest, model: "Model") -> Iterator[object]:
        from rangescope.layers.points import answer_for, within_earshot

        if isinstance(request, AskEarshot):
            yield answer_for(model, within_earshot(request.lat, request.lon))
            return
        assert isinstance(request, CheckSeason)
        try:
            if self._read is None or self._key != (request.season, request.reading):
                self._read = yield from _read(request.season)
                self._key = request.season, request.reading
            yield _checked(model, *self._read, request.threshold)
        except InputError as error:
            yield RefusedSeason(str(error), needs_place="lat" in error.options)


def _read(ref: SeasonRef) -> Generator[float | None, None, "tuple[SeasonReader, Season]"]:
    from rangescope.birdnet.recordings import Given
    from rangescope.birdnet.result_files import ResultFiles
    from rangescope.birdnet.season import SeasonReader

    reader = SeasonReader(ResultFiles(ref.results), Given(ref.place), ref.sites)
    told_at = time.perf_counter()
    for rows in reader.rows():
        if rows and time.perf_counter() - told_at > _PROGRESS_SECONDS:
            told_at = time.perf_counter()
            yield rows.share_done
        yield None
    return reader, reader.season()


def _checked(model: "Model", reader: "SeasonReader", season: "Season", threshold: float) -> CheckedSeason:
    from rangescope.birdnet.summary import summarise
    from rangescope.birdnet.verdicts import judge
    from rangescope.exports.base import no_progress
    from rangescope.exports.birdnet.season_notes import outcome, season_notes

    verdicts = judge(model, season, threshold, reader.files.title, no_progress)
    findings = defaultdict(list)
    for finding in summarise(season, verdicts):
        findings[finding.station].append(finding)
    return CheckedSeason(
        outcome(season, verdicts, threshold),
        season_notes(reader, season, verdicts),
        dict(findings),
        has_reset_clock=any(setting.period.doubted for setting in season.settings),
    )
