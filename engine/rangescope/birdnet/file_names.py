"""What a recording's name tells of when and where it was made."""

import datetime as dt
import re
from contextlib import suppress
from typing import NamedTuple

from rangescope.tables.coordinates import LatLon

# Years start at 1990, since a recorder whose clock was never set writes 1970.
_DATE = re.compile(
    r"(?<!\d)(?P<year>199\d|20\d\d)(?P<mark>[-_./]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
    r"(?:[T_$ /-]?(?P<hour>\d\d)[-_:.]?(?P<minute>\d\d)(?:[-_:.]?(?P<second>\d\d))?)?(?!\d)"
)
# Zoom, Tascam and SoundTrap recorders write two digits for the year. Without its time, it could be any number.
_SHORT_DATE = re.compile(
    r"(?<!\d)(?P<year>[12]\d)(?P<month>\d\d)(?P<day>\d\d)"
    r"(?:[T_-](?=\d{4})|(?=\d{6}))(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?(?!\d)"
)
_SOUNDTRAP = re.compile(r"\d+\.\d{12}\.")
_AUDIOMOTH = re.compile(r"(?i)(?=\d*[a-f])[5-7][0-9a-f]{7}(?=\.)")  # its first firmware wrote Unix time in hex
_SIGNED_PLACE = re.compile(r"([-+]\d\d?\.\d{3,})[ _]?([-+]\d{1,3}\.\d{3,})")
# Some systems turn the brackets into underscores.
_BRACKETED_PLACE = re.compile(r"\[([-+]?\d\d?\.\d+)[ _,]+([-+]?\d{1,3}\.\d+)\]")
_UNDERSCORED_PLACE = re.compile(r"_([-+]?\d\d?\.\d{3,})[ _,]+([-+]?\d{1,3}\.\d{3,})_")


class Moment(NamedTuple):
    date: dt.date
    time: dt.time | None = None


def moment_in(name: str) -> Moment | None:
    """A date that is followed by a time outranks one that is not, which could be a serial number."""
    candidates = [*_DATE.finditer(name), *_SHORT_DATE.finditer(name)]
    if _SOUNDTRAP.match(name):  # its twelve digits for 2020 could also be read as a long date
        candidates.reverse()
    for found in sorted(candidates, key=lambda found: found["hour"] is None):
        year = int(found["year"]) + (2000 if found.re is _SHORT_DATE else 0)
        with suppress(ValueError):
            return Moment(dt.date(year, int(found["month"]), int(found["day"])), _time(found))
    if hexadecimal := _AUDIOMOTH.match(name):
        moment = dt.datetime.fromtimestamp(int(hexadecimal[0], 16), dt.UTC)
        return Moment(moment.date(), moment.time())
    return None


def place_in(name: str) -> LatLon | None:
    for pattern in (_SIGNED_PLACE, _BRACKETED_PLACE, _UNDERSCORED_PLACE):
        if found := pattern.search(name):
            return float(found[1]), float(found[2])
    return None


def _time(found: re.Match[str]) -> dt.time | None:
    """Four digits after a whole date may only number the file. A short date needs a true time, or this raises."""
    if found["hour"] is None:
        return None
    try:
        return dt.time(int(found["hour"]), int(found["minute"]), int(found["second"] or 0))
    except ValueError:
        if found.re is _SHORT_DATE:
            raise
        return None
