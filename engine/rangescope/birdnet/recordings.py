"""Where and when a detection was recorded: from options, columns, a table of sites, or the recording's name."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rangescope.birdnet.file_names import Moment, moment_in, place_in
from rangescope.birdnet.sites import Site
from rangescope.errors import InputError
from rangescope.geo.sphere import checked_coordinates
from rangescope.tables.coordinates import LATITUDE, LONGITUDE, AngleColumns, DegreeColumns, LatLon
from rangescope.tables.dates import parse_dates, time_in
from rangescope.tables.numbers import number_in
from rangescope.text import fold
from rangescope.weeks import ALL_WEEKS, to_week, week_of

_NO_PLACES = ((-1.0, -1.0), (0.0, 0.0))  # as BirdNET writes it, and as a GPS without a fix does
_PLACE_CELLS = DegreeColumns(AngleColumns(LATITUDE, (0,), 1), AngleColumns(LONGITUDE, (2,), 3))
_CLOCK_RESET = dt.timedelta(days=366)  # a date this far outside a deployment cannot be a slip of the sheet


class Circumstances(NamedTuple):
    """A row's cells, empty where the table has no such column."""

    lat: str
    lat_hemisphere: str
    lon: str
    lon_hemisphere: str
    date: str
    week: str
    site: str
    root: str
    folder: str
    file: str


class Given(NamedTuple):
    """By the user, beside the table."""

    place: LatLon | None
    weeks: tuple[int, ...] | None
    sites: Sequence[Site]


class Setting(NamedTuple):
    place: LatLon
    weeks: tuple[int, ...]
    place_source: str
    time_source: str


class Locator:
    """What the user gave outranks the table. In the table, a date outranks a week, which may be an ISO week."""

    def __init__(self, table: Path, dates: Iterable[str], given: Given) -> None:
        """The `table`'s own name and folder stand in for the recording's, if it has no column of files."""
        self._table_path = "/".join(table.parts[-2:])
        self._given = given
        needs_dates = given.sites or not given.weeks
        self._dates = parse_dates(set(dates)) if needs_dates else {}
        self._place_in_cells = cache(_place_in_cells)
        self._sites: dict[str, list[Site]] = defaultdict(list)
        for site in given.sites:
            for key in {fold(name) for name in (site.name, *site.other_names)}:
                self._sites[key].append(site)
        # A row's number in a column called "id" must not hide a site that is really called so.
        for site in given.sites:
            key = fold(site.name)
            self._sites[key] = [other for other in self._sites[key] if fold(other.name) == key]

    def setting(self, row: Circumstances) -> Setting:
        parts = re.split(r"[/\\]", f"{row.root}/{row.folder}/{row.file or self._table_path}")
        *folders, name = [part for part in parts if part] or [""]
        moment, date_source = self._moment(row, name, folders)
        site = self._site(row.site, name, folders, moment) if self._sites and not self._given.place else None
        place, place_source = self._place(row, name, site)
        weeks, time_source = self._weeks(row, moment, date_source, site)
        return Setting(place, weeks, place_source, time_source)

    def _moment(self, row: Circumstances, name: str, folders: list[str]) -> tuple[Moment | None, str]:
        if date := self._dates.get(row.date):
            return Moment(date, time_in(row.date) if self._sites else None), "the date column"
        if moment := moment_in(name):
            return moment, "file names"
        # Only a folder that is nothing but a date: "export_20260901" may be of another day than its recordings.
        for depth in (1, 3):
            folder = "/".join(folders[-depth:])
            if re.fullmatch(r"[\d_./-]{8,10}", folder) and (moment := moment_in(folder)):
                return moment, "folders' names"
        return None, ""

    def _weeks(
        self, row: Circumstances, moment: Moment | None, date_source: str, site: Site | None
    ) -> tuple[tuple[int, ...], str]:
        if self._given.weeks:
            return self._given.weeks, "the options"
        if row.date and row.date not in self._dates:
            message = f"{row.date!r} is not a date. Write it as year-month-day, or give one date for the whole table."
            raise InputError(message, options=["date"])
        if moment and site and _time_outside(site, moment) > _CLOCK_RESET:
            return site.weeks, "the table of sites, since the recorder's clock seems to have been reset"
        if moment and site and _time_outside(site, Moment(moment.date)):
            return (week_of(moment.date),), f"{date_source}, though they lie outside the site's start and end"
        if moment:
            return (week_of(moment.date),), date_source
        if row.week and (week := number_in(row.week)) != -1:
            return (to_week(row.week if week is None else week),), "the week column"
        if site and site.weeks != ALL_WEEKS:
            return site.weeks, "the table of sites"
        return ALL_WEEKS, "nowhere, so the whole year counts"

    def _place(self, row: Circumstances, name: str, site: Site | None) -> tuple[LatLon, str]:
        if self._given.place:
            return self._given.place, "the options"
        if site:
            return (site.lat, site.lon), "the table of sites"
        cells = (row.lat, row.lat_hemisphere, row.lon, row.lon_hemisphere)
        if (row.lat or row.lon) and (place := self._place_in_cells(cells)) not in _NO_PLACES:
            return place, "columns"
        if (named := place_in(name)) and named not in _NO_PLACES:
            checked_coordinates(*named)
            return named, "file names"
        if self._sites and row.site:
            raise InputError(f"No site has the name {row.site}. Add one.", options=["sites"])
        if self._sites:
            message = f"No site has the name that {name} starts with, or its folder's. Add one."
            raise InputError(message, options=["sites"])
        raise InputError(
            "Nothing says where it was recorded; 0, 0 counts as no place. "
            "Give a latitude and longitude, or a table of sites.",
            options=["lat", "lon", "sites"],
        )

    def _site(self, column: str, name: str, folders: list[str], moment: Moment | None) -> Site | None:
        """A `site` column is final. Otherwise the start of the name counts, and then the folders, nearest first."""
        candidates = [column] if column else [*_starts_of(name), *reversed(_without_dates(folders))]
        sites = next((self._sites[key] for key in map(fold, candidates) if key in self._sites), None)
        if not sites:
            return None
        if moment and len(sites) > 1:  # a recorder that was moved, or put out again
            sites = [site for site in sites if not _time_outside(site, moment)] or sites
        if len({(site.lat, site.lon) for site in sites}) > 1:
            raise InputError(
                f"The site {sites[0].name} has several places, and no one of them is for the time of {name}. "
                "Give each its own start and end, with times of day if it was moved within a day.",
                options=["sites"],
            )
        return sites[0] if len(sites) == 1 else _all_deployments(sites)


def _place_in_cells(cells: tuple[str, ...]) -> LatLon:
    lat, lon = _PLACE_CELLS.read(cells)
    if abs(lat) > 90 or abs(lon) > 180:
        checked_coordinates(lat, lon)
    return lat, lon


def _starts_of(name: str) -> list[str]:
    """The starts of a file's name that could be a site's, longest first. "Pond-2" does not start with "Pond"."""
    gaps = re.finditer(r"[_.$]|[- ](?=\d{4}|\D)|$", name)
    return [name[: gap.start()] for gap in gaps][::-1]


def _without_dates(folders: list[str]) -> list[str]:
    """In "7/2026/06", the 06 is a month and not a site."""
    path = re.sub(r"(?<![^/])(199\d|20\d\d)/(0?[1-9]|1[0-2])(/([0-2]?\d|3[01]))?(?![^/])", "", "/".join(folders))
    return [folder for folder in path.split("/") if folder]


def _time_outside(site: Site, moment: Moment) -> dt.timedelta:
    """How long before the site's start, or after its end, a moment lies. Without a time, any of its day counts."""
    earliest = dt.datetime.combine(moment.date, moment.time or dt.time.min)
    latest = dt.datetime.combine(moment.date, moment.time or dt.time.max)
    return max(site.start - latest, earliest - site.end, dt.timedelta())


def _all_deployments(sites: list[Site]) -> Site:
    """Several rows for one place, as one."""
    return sites[0]._replace(
        weeks=tuple(sorted({week for site in sites for week in site.weeks})),
        start=min(site.start for site in sites),
        end=max(site.end for site in sites),
    )
