"""BirdNET's calendar: four weeks to a month, the fourth running from the 22nd to the month's end."""

import datetime as dt
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from rangescope.arrays import Integers
from rangescope.errors import InputError

WEEKS = 48
ALL_WEEKS = tuple(range(1, WEEKS + 1))
YEAR = "year"
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

# June and July, and December and January, named as in the northern hemisphere.
SEASONS = {"summer": tuple(range(21, 29)), "winter": (45, 46, 47, 48, 1, 2, 3, 4)}

When = ArrayLike | dt.date | Iterable[dt.date]


def week_of(date: dt.date) -> int:
    """The week, 1-48, that holds a date."""
    return (date.month - 1) * 4 + min((date.day - 1) // 7, 3) + 1


def week_dates(week: int, year: int = 2001) -> tuple[dt.date, dt.date]:
    """The first and last day of a week. The default year stands for any that is not a leap year."""
    month, quarter = divmod(to_week(week) - 1, 4)
    first = dt.date(year, month + 1, quarter * 7 + 1)
    next_month = dt.date(year + (month == 11), (month + 1) % 12 + 1, 1)
    return first, first + dt.timedelta(6) if quarter < 3 else next_month - dt.timedelta(1)


def week_span(week: int) -> str:
    """Such as "8–14 Jun"."""
    first, last = week_dates(week)
    return f"{first.day}–{last.day} {MONTHS[first.month - 1]}"


def week_label(week: int) -> str:
    """Such as "Week 22, 8–14 Jun"."""
    return f"Week {week}, {week_span(week)}"


def season_label(season: str) -> str:
    """Such as "summer (Jun–Jul)"."""
    first, last = (MONTHS[(SEASONS[season][end] - 1) // 4] for end in (0, -1))
    return f"{season} ({first}–{last})"


def season_named(when: object) -> str | None:
    return when.strip().lower() if isinstance(when, str) and when.strip().lower() in SEASONS else None


def to_week(when: object) -> int:
    """One week from a number, a date, or text that spells either."""
    if isinstance(when, np.datetime64):
        when = when.astype("datetime64[D]").item()
    elif isinstance(when, str):
        when = _parse(when.strip())
    if isinstance(when, dt.date):
        return week_of(when)
    if isinstance(when, bool) or not isinstance(when, int | float | np.integer | np.floating):
        raise InputError(f"{when!r} is not a week. Give a number from 1 to 48, or a date.")
    if not 1 <= when <= WEEKS:
        hint = " These are not ISO weeks: each month has four. Give a date instead." if 48 < when <= 53 else ""
        raise InputError(f"Week {when:g} is outside 1–48.{hint}")
    if when != int(when):
        raise InputError(f"Week {when:g} is not a whole number.")
    return int(when)


def to_weeks(when: When) -> Integers:
    """`to_week` for an array, keeping its shape."""
    values = np.asarray(when)
    if values.dtype == object:
        return np.array([to_week(value) for value in values.flat], dtype=np.int64).reshape(values.shape)
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.array([to_week(value) for value in distinct], dtype=np.int64)[inverse].reshape(values.shape)


def is_year(when: object) -> bool:
    return isinstance(when, str) and when.strip().lower() == YEAR


def choose_weeks(weeks: When | None) -> tuple[int, ...]:
    """The weeks meant by None (all), numbers, dates, or text such as "22", "1-12,40" or "45-4" (over New Year)."""
    if weeks is None:
        return ALL_WEEKS
    if not isinstance(weeks, str) or re.fullmatch(r"\s*\d{4}-\d\d-\d\d\s*", weeks):
        chosen = to_weeks(weeks).ravel().tolist()
    else:
        chosen = []
        for part in weeks.split(","):
            span = re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", part)
            if not span:
                raise InputError(f"Cannot read the weeks {weeks!r}. Write them as 22, 1-48, or 1-12,40.")
            first, last = to_week(span[1]), to_week(span[2] or span[1])
            chosen += [(first - 1 + step) % WEEKS + 1 for step in range((last - first) % WEEKS + 1)]
    if not chosen:
        raise InputError("No week was chosen. Give at least one, from 1 to 48.")
    return tuple(chosen)


def _parse(text: str) -> int | dt.date:
    try:
        return int(text) if re.fullmatch(r"-?\d{1,3}", text) else dt.datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a week from 1 to 48, or a date such as 2026-06-10.") from None
