"""Where and when a detection was recorded: from options, columns, a table of sites, or the recording's name."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from rangescope.birdnet.sites import Site
from rangescope.dates import parse_dates
from rangescope.errors import InputError
from rangescope.geo.coordinates import number_in, place_from_cells
from rangescope.text import fold
from rangescope.weeks import ALL_WEEKS, to_week, week_of

Place = tuple[float, float]

# Years start at 1990, since a recorder whose clock was never set writes 1970.
_DATE_IN_NAME = re.compile(
    r"(?<!\d)(199\d|20\d\d)([-_.]?)(\d\d)\2(\d\d)(?:([T_$ -]?\d\d[-_:.]?\d\d[-_:.]?\d\d)|(?!\d))"
)
_AUDIOMOTH_NAME = re.compile(r"(?i)(?=\d*[a-f])[5-7][0-9a-f]{7}(?=\.)")  # its first firmware wrote Unix time in hex
_PLACE_IN_NAME = re.compile(
    r"([-+]\d\d?\.\d{3,})[ _]?([-+]\d{1,3}\.\d{3,})|\[([-+]?\d\d?\.\d+)[ _,]+([-+]?\d{1,3}\.\d+)\]"
)
_NO_PLACE = (-1.0, -1.0)  # as BirdNET writes it


class Circumstances(NamedTuple):
    """A row's cells, empty where the table has no such column."""

    lat: str
    lon: str
    date: str
    week: str
    site: str
    root: str
    folder: str
    file: str


class Given(NamedTuple):
    """By the user, beside the table."""

    place: Place | None
    weeks: tuple[int, ...] | None
    sites: Sequence[Site]


class Setting(NamedTuple):
    place: Place
    weeks: tuple[int, ...]
    place_source: str
    time_source: str


class Locator:
    """What the user gave outranks the table. In the table, a date outranks a week, which may be an ISO week."""

    def __init__(self, table_name: str, dates: Iterable[str], given: Given) -> None:
        self._table_name, (self._place, self._weeks, sites) = table_name, given
        self._dates = {} if self._weeks and not sites else parse_dates(set(dates))
        self._place_from_cells = cache(place_from_cells)
        self._sites: dict[str, list[Site]] = defaultdict(list)
        for site in sites:
            self._sites[fold(site.name)].append(site)

    def setting(self, row: Circumstances) -> Setting:
        *folders, name = re.split(r"[/\\]", f"{row.root}/{row.folder}/{row.file or self._table_name}")
        date = self._dates.get(row.date) or date_in(name)
        place, place_source = self._locate(row, name, folders, date)
        weeks, time_source = self._time(row, date)
        return Setting(place, weeks, place_source, time_source)

    def _time(self, row: Circumstances, date: dt.date | None) -> tuple[tuple[int, ...], str]:
        if self._weeks:
            return self._weeks, "the options"
        if row.date and row.date not in self._dates:
            message = f"{row.date!r} is not a date. Write it as year-month-day, or give one date for the whole table."
            raise InputError(message, options=["date"])
        if date:
            return (week_of(date),), "the date column" if row.date else "file names"
        if row.week and (week := number_in(row.week)) != -1:
            return (to_week(row.week if week is None else week),), "the week column"
        return ALL_WEEKS, "nowhere, so the whole year counts"

    def _locate(self, row: Circumstances, name: str, folders: list[str], date: dt.date | None) -> tuple[Place, str]:
        if self._place:
            return self._place, "the options"
        if self._sites and (listed := self._site(row.site, name, folders, date)):
            return listed, "the table of sites"
        if (row.lat or row.lon) and (place := self._place_from_cells(row.lat, row.lon)) != _NO_PLACE:
            return place, "columns"
        if found := _PLACE_IN_NAME.search(name):
            return self._place_from_cells(*filter(None, found.groups())), "file names"
        if self._sites:
            raise InputError(f"No site has the name that {row.site or name} starts with, or its folder's. Add one.")
        message = "Nothing says where it was recorded. Give a latitude and longitude, or a table of sites."
        raise InputError(message, options=["lat", "lon", "sites"])

    def _site(self, column: str, name: str, folders: list[str], date: dt.date | None) -> Place | None:
        starts = [name[: gap.start()] for gap in re.finditer(r"[-_. $]|$", name)]
        for key in map(fold, [column, *reversed(starts), *reversed(folders)]):
            if sites := self._sites.get(key):
                places = {(site.lat, site.lon) for site in sites}
                if len(places) > 1 and date:  # a recorder that was moved
                    places = {(site.lat, site.lon) for site in sites if site.first <= date <= site.last}
                if len(places) != 1:
                    raise InputError(
                        f"The site {sites[0].name} has several places, and no one of them is for the date of {name}. "
                        "Give each its own start and end."
                    )
                return places.pop()
        return None


def date_in(name: str) -> dt.date | None:
    """One that is followed by a time outranks one that is not, which could be a serial number."""
    for found in sorted(_DATE_IN_NAME.finditer(name), key=lambda found: not found[5]):
        with suppress(ValueError):
            return dt.date(int(found[1]), int(found[3]), int(found[4]))
    hexadecimal = _AUDIOMOTH_NAME.match(name)
    return dt.datetime.fromtimestamp(int(hexadecimal[0], 16), dt.UTC).date() if hexadecimal else None
