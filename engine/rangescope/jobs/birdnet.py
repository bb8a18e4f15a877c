"""The jobs for acoustic monitoring: lists for many sites, and checking a classifier's results."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rangescope.errors import InputError
from rangescope.exports.base import Export
from rangescope.exports.birdnet.lists import ListRules
from rangescope.files import AnyPath
from rangescope.geo.sphere import checked_coordinates
from rangescope.jobs.base import ExportJob, threshold_option
from rangescope.options import REQUIRED, option
from rangescope.weeks import When, choose_weeks

if TYPE_CHECKING:
    from rangescope.models.model import Model

_NOT_TEXT = (".xlsx", ".xls", ".ods", ".gz", ".zip", ".parquet")


@dataclass(frozen=True, kw_only=True)
class PlaceJob(ExportJob):
    """A job that may be given one place and time."""

    lat: float | None = option(None, "Latitude in degrees. South is negative.")
    lon: float | None = option(None, "Longitude in degrees. West is negative.")
    week: When | None = option(None, '1-48, a span such as 13-24, a season, or "year".', typed_as=str | None)
    date: When | None = option(None, "Such as 2026-06-10, or a span: 2026-05-01..2026-06-30.", typed_as=str | None)
    threshold: float | None = threshold_option()

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.lat is None) != (self.lon is None):
            raise InputError("Give both a latitude and a longitude, or neither.", options=["lat", "lon"])
        if self.week is not None and self.date is not None:
            raise InputError("Give a week or a date, not both.", options=["week", "date"])
        if self.lat is not None and self.lon is not None:
            checked_coordinates(self.lat, self.lon)
        choose_weeks(self.when)

    @property
    def place(self) -> tuple[float, float] | None:
        return None if self.lat is None or self.lon is None else (float(self.lat), float(self.lon))

    @property
    def when(self) -> When | None:
        return self.date if self.week is None else self.week


@dataclass(frozen=True, kw_only=True)
class SiteListsJob(ExportJob):
    path: AnyPath = option(REQUIRED, "The folder to create.", typed_as=Path)
    sites: AnyPath = option(
        REQUIRED,
        "A table with site, latitude, longitude, and date or start and end.",
        is_input=True,
        typed_as=Path,
        positional=True,
    )
    threshold: float | None = threshold_option()
    rules: ListRules = field(default_factory=ListRules)

    def export(self, model: "Model") -> Export:
        from rangescope.exports.birdnet.site_lists import SiteListsExport

        return SiteListsExport(model, self.sites, self.rules, self.threshold, self.path, self.overwrite)


@dataclass(frozen=True, kw_only=True)
class AnnotationJob(PlaceJob):
    path: AnyPath = option(REQUIRED, "The copy to write.", typed_as=Path)
    results: AnyPath = option(
        REQUIRED,
        "A CSV, Raven, Kaleidoscope or Audacity table, or BirdDB.txt.",
        is_input=True,
        typed_as=Path,
        positional=True,
    )
    sites: AnyPath | None = option(None, "A table of recorders' names and places.", is_input=True, typed_as=Path | None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.suffix in _NOT_TEXT:
            raise InputError(f"The copy is plain text, and cannot be a {self.suffix}. End its name in .csv or .txt.")
        if self.place and self.sites:
            raise InputError("Give one place or a table of sites, not both.", options=["lat", "lon", "sites"])

    def export(self, model: "Model") -> Export:
        from rangescope.birdnet.recordings import Given
        from rangescope.birdnet.sites import read_site_table
        from rangescope.exports.birdnet.annotation import AnnotationExport

        weeks = None if self.when is None else choose_weeks(self.when)
        site_table = read_site_table(self.sites) if self.sites else None
        given = Given(self.place, weeks, site_table.sites if site_table else ())
        export = AnnotationExport(model, self.results, self.path, given, self.threshold, self.overwrite)
        if site_table:
            export.notes += site_table.notes
        return export
