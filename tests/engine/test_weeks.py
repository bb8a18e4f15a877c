import datetime as dt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rangescope.errors import InputError
from rangescope.weeks import choose_weeks, to_week, to_weeks, week_dates, week_label, week_of

LEAP_YEAR = [dt.date(2024, 1, 1) + dt.timedelta(days) for days in range(366)]


def test_all_366_days_by_counting_week_starts():
    expected = np.cumsum([day.day in (1, 8, 15, 22) for day in LEAP_YEAR]).tolist()
    assert [week_of(day) for day in LEAP_YEAR] == expected
    assert to_weeks(np.array(LEAP_YEAR, dtype="datetime64[ns]")).tolist() == expected
    assert to_weeks([day.isoformat() for day in LEAP_YEAR]).tolist() == expected
    assert expected[-1] == 48


@given(st.dates(dt.date(1900, 1, 1), dt.date(2200, 1, 1)))
def test_a_date_lies_within_its_week(date):
    first, last = week_dates(week_of(date), date.year)
    assert first <= date <= last
    assert week_of(first) == week_of(last) != week_of(last + dt.timedelta(1))


def test_labels():
    assert [week_label(week) for week in (22, 26, 48)] == [
        "Week 22, 8–14 Jun",
        "Week 26, 8–14 Jul",
        "Week 48, 22–31 Dec",
    ]


@pytest.mark.parametrize(
    ("when", "cause"),
    [(53, "not ISO weeks"), (0, "outside 1–48"), (-1, "outside"), (2.5, "whole"), (np.nan, "outside"),
     ("June", "not a week"), ("2026-02-30", "not a week"), (None, "not a week"), (True, "not a week")],
)  # fmt: skip
def test_bad_weeks_name_the_cause(when, cause):
    with pytest.raises(InputError, match=cause):
        to_week(when)


@pytest.mark.parametrize(
    ("text", "weeks"), [("22", (22,)), ("47-2", (47, 48, 1, 2)), ("1-2, 40", (1, 2, 40)), ("2026-06-10", (22,))]
)
def test_choosing_weeks(text, weeks):
    assert choose_weeks(text) == weeks


@given(st.text(max_size=12))
def test_any_text_gives_weeks_or_a_message(text):
    try:
        weeks = choose_weeks(text)
    except InputError:
        return
    assert weeks and all(1 <= week <= 48 for week in weeks)


@given(st.dates(dt.date(2000, 1, 1), dt.date(2040, 1, 1)), st.integers(0, 500))
def test_a_span_of_dates_has_the_week_of_each_of_its_days(first, days):
    dates = [first + dt.timedelta(day) for day in range(days + 1)]
    assert sorted(choose_weeks(f"{dates[0]}..{dates[-1]}")) == sorted(set(map(week_of, dates)))
    assert choose_weeks(f"{first}T23:30:00+02:00") == (week_of(first),)
