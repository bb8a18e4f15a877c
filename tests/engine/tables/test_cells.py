"""Numbers, coordinates and dates."""

import datetime as dt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rangescope import InputError
from rangescope.tables.coordinates import LATITUDE, LONGITUDE, degrees_in
from rangescope.tables.dates import parse_dates, time_in
from rangescope.tables.numbers import number_in


@pytest.mark.parametrize("cell", ["-12.5", " -12,5 ", "−12.5", "(12.5)", "12.5-", "-1.25E+01", "-\uff11\uff12.5"])
def test_spellings_of_a_number(cell):
    assert number_in(cell) == -12.5


@pytest.mark.parametrize("cell", ["", "nan", "inf", "1_0", "1,234.5", "about 3", "#N/A"])
def test_what_is_no_number(cell):
    assert number_in(cell) is None


@pytest.mark.parametrize(
    "cell", ["76.5 W", "W76,5", "76°30′W", "76º 30' 0\" west", "-76°30'", "-76.5°", "76:30:00W", "-76 30", "-76.5W"]
)
def test_spellings_of_a_longitude(cell):
    assert degrees_in(cell, LONGITUDE) == -76.5


@pytest.mark.parametrize("cell", ["42.5 W", "-42.5 N", "N42.5S", "42 61", "42.5 30", "ca. 42", "4.2.5"])
def test_what_is_no_latitude(cell):
    assert degrees_in(cell, LATITUDE) is None


@settings(derandomize=True)
@given(st.integers(0, 89), st.integers(0, 59), st.integers(0, 59), st.sampled_from("NS"))
def test_degrees_minutes_and_seconds(degrees, minutes, seconds, letter):
    arc_seconds = (degrees * 3600 + minutes * 60 + seconds) * (1 if letter == "N" else -1)
    assert degrees_in(f"{degrees}°{minutes}′{seconds}″{letter}", LATITUDE) * 3600 == pytest.approx(arc_seconds)


@settings(derandomize=True)
@given(
    st.dates(dt.date(1990, 1, 1), dt.date(2060, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d", "%Y-%b-%d", "%a %d %B %Y"]
    ),
    st.sampled_from(["", " 23:30", "T23:30:00-05:00", " 11:30 PM"]),
)
def test_spellings_of_a_date(date, pattern, time):
    text = date.strftime(pattern) + time
    assert parse_dates([text]) == {text: date}
    assert time_in(text) == (dt.time(23, 30) if time else None)


@pytest.mark.parametrize(
    ("column", "first"),
    [
        (["01/02/2024", "25/02/2024"], dt.date(2024, 2, 1)),
        (["01/02/2024", "02/25/2024"], dt.date(2024, 1, 2)),
        (["01/02/24", "13/02/24", "99/99/99"], dt.date(2024, 2, 1)),
        (["01.02.24"], dt.date(2024, 2, 1)),
        (["98-05-01"], dt.date(1998, 5, 1)),
        (["45324"], dt.date(2024, 2, 2)),
    ],
)
def test_a_column_settles_the_order(column, first):
    assert parse_dates(column)[column[0]] == first


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (["01/02/2024"], "01/02/2024 could have its day or its month first"),
        (["26-05-01"], "26-05-01 could have its day or its year first"),
        (["26/05/01", "26/06/14"], "day or its year first"),
        (["13/02/2024", "02/13/2024"], "13/02/2024 and 02/13/2024 disagree"),
    ],
)
def test_an_uncertain_order_is_refused(column, cause):
    with pytest.raises(InputError, match=cause):
        parse_dates(column)


def test_a_date_needs_a_day():
    assert parse_dates(["2024", "2024-05", "May 2024", "3 May", "Monday", "2024-05-00", "2024-02-30", "soon"]) == {}
