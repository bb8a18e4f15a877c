"""A user's table of recorder sites: a name, a place, and perhaps dates."""

import datetime as dt
from pathlib import Path
from typing import NamedTuple

from rangescope.dates import parse_dates
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.coordinates import place_from_cells
from rangescope.surveys.formats import FOOTERS, LATITUDE, LONGITUDE, Columns, has_place
from rangescope.tables.reading import workspace
from rangescope.text import fold
from rangescope.weeks import ALL_WEEKS, choose_weeks, weeks_between

MAX_SITES = 200_000
_NAME = (
    "site", "siteid", "sitename", "sitecode", "recorder", "recorderid", "station", "stationid", "device", "deviceid",
    "location", "locationid", "point", "plot", "name", "id",
)  # fmt: skip
_START = ("start", "startdate", "datestart", "from", "datefrom", "firstdate", "begin", "deployed", "deploymentstart")
_END = ("end", "enddate", "dateend", "to", "dateto", "until", "lastdate", "stop", "retrieved", "deploymentend")
_WEEKS = ("week", "weeks")


class Site(NamedTuple):
    name: str
    lat: float
    lon: float
    weeks: tuple[int, ...]
    first: dt.date = dt.date.min
    last: dt.date = dt.date.max


def read_recorder_sites(path: AnyPath) -> list[Site]:
    """In the table's order. A site without dates or weeks, or with only one end of a span, is for the whole year."""
    file = Path(path)
    rows = _cells(file)
    dates: dict[str | None, dt.date | None] = {None: None}
    dates.update(parse_dates({text for row in rows for text in row[3:6] if text}))
    sites = []
    for number, (name, lat, lon, *days, weeks) in enumerate(rows, 1):
        try:
            if unread := [text for text in days if text not in dates]:
                raise InputError(f"{unread[0]!r} is not a date. Write it as year-month-day.")
            place, (day, first, last) = place_from_cells(lat or "", lon or ""), (dates[text] for text in days)
            first, last = (first or day, last) if last else (first, None) if first else (day, day)
            chosen = weeks_between(first, last) if first and last else ALL_WEEKS if first or last else _weeks(weeks)
        except InputError as error:
            raise InputError(f"{file.name}, site {number}{f' ({name})' if name else ''}: {error}") from None
        sites.append(Site(name or f"site-{number}", *place, chosen, first or dt.date.min, last or dt.date.max))
    return sites


def _weeks(text: str | None) -> tuple[int, ...]:
    """Spreadsheets write 22 as 22.0 or 22,0, and BirdNET writes the whole year as -1."""
    whole = text.rstrip("0").rstrip(".,") if text and text.rstrip("0")[-1:] in (".", ",") else text
    return choose_weeks(None if whole == "-1" else whole)


def _cells(file: Path) -> list[tuple[str | None, ...]]:
    with workspace(file) as space:
        space.db.execute("SET preserve_insertion_order = true")
        present = space.view("sites", file, has_place)
        if not has_place(present):
            raise InputError(f"{file.name} needs a header with latitude and longitude, in UTF-8 text or Parquet.")
        dated = sorted(name for name in present.difference(_START, _END) if "date" in name and "update" not in name)
        if len(dated) > 1 and "date" not in dated and present.isdisjoint(_START):
            raise InputError(
                f"{file.name} has several dates ({', '.join(dated)}). Call the columns start and end, or date."
            )
        day = ["date"] if "date" in dated else dated[:1] if present.isdisjoint(_START) else []
        texts = [Columns(present).text(*names) for names in (_NAME, LATITUDE, LONGITUDE, day, _START, _END, _WEEKS)]
        query = f"SELECT {', '.join(texts)} FROM sites WHERE coalesce({', '.join(texts)}) IS NOT NULL"
        rows = space.db.sql(f"{query} LIMIT {MAX_SITES + 1}").fetchall()
    if rows and fold(rows[-1][0] or "") in FOOTERS:
        rows.pop()
    if not 0 < len(rows) <= MAX_SITES:
        raise InputError(f"{file.name} must have from 1 to {MAX_SITES:,} sites under its header.")
    return rows
