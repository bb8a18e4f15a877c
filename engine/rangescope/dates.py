"""Dates as people and spreadsheets write them."""

import datetime as dt
import re
from collections.abc import Iterable

from rangescope.errors import InputError

# What follows the date in a timestamp. The local date is wanted, so the time and its zone are dropped.
TIME_PATTERN = r"(T| +|, )\d{1,2}:\d\d[^/]*"
_YEAR_FIRST = re.compile(r"(\d{4})[-/. ]?(\d\d?)[-/. ](\d\d?)|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_WITH_MONTH_NAMES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%Y %b %d")
_SPREADSHEET_EPOCH = dt.date(1899, 12, 30)


def parse_dates(texts: Iterable[str]) -> dict[str, dt.date]:
    """The dates among the distinct texts of one column, which together tell whether day or month comes first."""
    cleaned = {text: re.sub(TIME_PATTERN, "", text).strip() for text in texts}
    day_first = _day_comes_first(cleaned.values())
    return {text: date for text, plain in cleaned.items() if (date := _parse(plain, day_first))}


def _day_comes_first(texts: Iterable[str]) -> bool:
    unclear = [found for text in texts if (found := _YEAR_LAST.fullmatch(text)) and int(found[1]) != int(found[3])]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in unclear)
    month_first = any(int(found[3]) > 12 for found in unclear)
    if unclear and day_first == month_first:
        raise InputError(
            f"The date {unclear[0][0]} could have its day or its month first. Write dates as year-month-day."
        )
    return day_first


def _parse(text: str, day_first: bool) -> dt.date | None:
    try:
        if found := _YEAR_FIRST.fullmatch(text):
            return dt.date(*(int(part) for part in found.groups() if part))
        if found := _YEAR_LAST.fullmatch(text):
            day, month = (found[1], found[3]) if day_first else (found[3], found[1])
            year_code = "%Y" if len(found[4]) == 4 else "%y"
            return dt.datetime.strptime(f"{found[4]} {month} {day}", f"{year_code} %m %d").date()
    except ValueError:
        return None
    if found := re.fullmatch(r"([2-6]\d{4})([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + dt.timedelta(int(found[1]))
    words = " ".join(re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)))
    for pattern in _WITH_MONTH_NAMES:
        try:
            return dt.datetime.strptime(words, pattern).date()
        except ValueError:
            continue
    return None
