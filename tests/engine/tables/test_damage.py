"""However a table is damaged, no row is lost or shifted without a word."""

import re
from itertools import cycle

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rangescope import InputError
from rangescope.birdnet.results import ResultTable
from rangescope.birdnet.sites import read_site_table
from rangescope.surveys.reading import read_observations
from rangescope.tables import delimited, reading
from rangescope.tables.coordinates import has_place
from rangescope.tables.opening import open_table

HEADINGS = ["site", "species", "lat", "lon", "date", "height", "notes"]
ROWS = 6
# Each takes a row's cells and a position, and gives the damaged cells.
DAMAGE = {
    "opening quote": lambda cells, at: [*cells[:at], '"' + cells[at], *cells[at + 1 :]],
    "closing quote": lambda cells, at: [*cells[:at], cells[at] + '"', *cells[at + 1 :]],
    "extra cell": lambda cells, at: [*cells[:at], "5", *cells[at:]],
    "extra blank": lambda cells, at: [*cells[:at], "", *cells[at:]],
    "split number": lambda cells, at: [*cells[:2], *cells[2].split("."), *cells[3:]],
    "lost cell": lambda cells, at: [*cells[:at], *cells[at + 1 :]],
    "cut short": lambda cells, at: [*cells[:at], cells[at][:2]] if at < len(cells) - 1 else cells,
    "line break": lambda cells, at: [*cells[:at], cells[at][:1] + "\n" + cells[at][1:], *cells[at + 1 :]],
    "carriage return": lambda cells, at: [*cells[:at], cells[at][:1] + "\r" + cells[at][1:], *cells[at + 1 :]],
}
damaged_tables = given(
    damage=st.dictionaries(
        st.integers(0, ROWS - 1),
        st.tuples(st.sampled_from(sorted(DAMAGE)), st.integers(0, len(HEADINGS) - 1)),
        min_size=1,
        max_size=3,
    ),
    separator=st.sampled_from(",;\t"),
    note=st.sampled_from(["", "oak"]),
)


def seeded(examples):
    health = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
    return settings(derandomize=True, max_examples=examples, deadline=None, suppress_health_check=health)


def place(row):
    return 40.5 + row, -70.25 - row


def write(path, damage, separator, note, headings=HEADINGS):
    """Gives the line that each row starts on."""
    text = separator.join(headings) + "\n"
    lines = []
    for row in range(ROWS):
        cells = [f"S{row}", "Pica pica", *map(str, place(row)), "2026-06-10", "12", note]
        if row in damage:
            kind, at = damage[row]
            cells = DAMAGE[kind](cells, at)
        lines.append(len(text.splitlines()) + 1)
        text += separator.join(cells) + "\n"
    path.write_bytes(text.encode())
    return lines


def unless_refused(read, path, cause=r"line \d"):
    """What is read, or None after a refusal that gives the cause."""
    try:
        return read(path)
    except InputError as error:
        assert re.search(cause, str(error))
        return None


def is_reported(line, notes):
    """By its line, or among those that a note counts beyond the first few."""
    listed = " ".join(re.findall(r"\(lines? ([^)]*)\)", notes))
    return str(line) in re.findall(r"\d+", listed) or "and more" in listed


@seeded(200)
@damaged_tables
def test_sites(tmp_path, damage, separator, note):
    lines = write(tmp_path / "t.csv", damage, separator, note)
    if not (table := unless_refused(read_site_table, tmp_path / "t.csv", r"line \d|several dates")):
        return
    found = {(site.lat, site.lon): site.weeks for site in table.sites}
    for row, line in enumerate(lines):
        assert found.get(place(row)) == (22,) or (row in damage and is_reported(line, " ".join(table.notes)))


@seeded(30)
@damaged_tables
def test_observations(tmp_path, damage, separator, note):
    lines = write(tmp_path / "t.csv", damage, separator, note)
    if (seen := unless_refused(read_observations, tmp_path / "t.csv")) is None:
        return
    text = (tmp_path / "t.csv").read_text()
    if '"' not in text:  # so that each line is a row
        assert seen.report.rows == sum(bool(line.strip(",;\t")) for line in text.splitlines()[1:])
    assert len(seen) + sum(seen.report.skipped.values()) == seen.report.rows
    found = set(zip(seen.lat.tolist(), seen.lon.tolist(), seen.first_week.tolist(), strict=True))
    for row, line in enumerate(lines):
        assert (*place(row), 22) in found or (row in damage and is_reported(line, str(seen.report)))


@seeded(12)
@damaged_tables
def test_large_unquoted_files_count_the_same(tmp_path, monkeypatch, damage, separator, note):
    write(tmp_path / "t.txt", damage, "\t", note, ["gbifID", *HEADINGS[1:]])
    outcomes = []
    for limit in (10**9, 0):
        monkeypatch.setattr(reading, "DIRECT_BYTES", limit)
        seen = read_observations(tmp_path / "t.txt")
        is_short = any("fewer cells" in note for note in seen.report.notes)
        outcomes.append((seen.report.rows, seen.report.skipped, seen.lat.tolist(), seen.lon.tolist(), is_short))
    assert outcomes[0] == outcomes[1]


@seeded(60)
@given(
    oddity=st.sampled_from(["", " ", ",,", "a,b,c", "Total,,9", "1,2", "1,2,3,4", '"1",2,3', "\ufeff1,2,3", "m,m,m"]),
    position=st.sampled_from([0, 2, 4, None]),
    line_ends=st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"], ["\r\n", "\n"]]),
    is_closed=st.booleans(),
    scanned_at_once=st.sampled_from([1, 5, 6, 7, 1000]),
)
def test_duckdb_gets_the_rows_that_python_reads(
    tmp_path, monkeypatch, oddity, position, line_ends, is_closed, scanned_at_once
):
    monkeypatch.setattr(delimited, "_SCANNED_AT_ONCE", scanned_at_once)
    lines = ["1,2,3", "4,,é", "5, 6 ,", "7,#,\\"]
    if position is not None:
        lines.insert(position, oddity)
    text = "".join(line + end for line, end in zip(["a,b,c", *lines], cycle(line_ends)))
    (tmp_path / "t.csv").write_bytes((text if is_closed else text.rstrip("\r\n")).encode())
    table = open_table(tmp_path / "t.csv", lambda header: header.has("c"), "c")
    if position is None and line_ends in (["\n"], ["\r\n"]):
        assert table.is_plain()
    with reading.workspace(tmp_path / "t.csv") as space:
        space.stage("staged", table)
        staged = space.db.sql("SELECT line, c0, c1, c2 FROM staged ORDER BY line").fetchall()
    rows = [(line, cells[:3]) for batch in table.batches() for line, cells in zip(*batch, strict=True)]
    assert [(line, [cell or "" for cell in cells]) for line, *cells in staged] == rows


@seeded(100)
@damaged_tables
def test_where_a_batch_ends_changes_nothing(tmp_path, monkeypatch, damage, separator, note):
    write(tmp_path / "t.csv", damage, separator, note)
    with (tmp_path / "t.csv").open("a") as file:
        file.write(f"{separator.join(HEADINGS)}\n{separator * 6}\nTotal{separator * 6}\n\n")
    outcomes = []
    for size in (1, 2, 256):
        monkeypatch.setattr(delimited, "BATCH_ROWS", size)
        table = open_table(tmp_path / "t.csv", has_place, "a place")
        try:
            outcomes.append(([row for batch in table.batches() for row in zip(*batch, strict=True)], table.notes))
        except InputError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1] == outcomes[2]


@seeded(200)
@damaged_tables
def test_results(tmp_path, damage, separator, note):
    lines = write(tmp_path / "t.csv", damage, separator, note)
    try:
        table = ResultTable(tmp_path / "t.csv")
        records = list(table.records())
    except InputError as error:
        assert re.search(r"line \d", str(error))
        return
    assert "".join(text for _, text, _ in records).encode() == (tmp_path / "t.csv").read_bytes()
    cells_by_line = {line: cells for line, _, cells in records}
    for row, line in enumerate(lines):
        is_in_place = [cell.strip('"') for cell in cells_by_line.get(line, [])[2:4]] == list(map(str, place(row)))
        assert is_in_place or (row in damage and is_reported(line, " ".join(table.notes)))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('A,42,-76,"big oak\nB,43,-76,x', "line 2: a quotation mark opens a cell"),
        ('A,42,-76,"big oak\nB,43,-76,x\nC,44,-76,6"', "line 2: a quoted cell runs on to line 4"),
        ("A,42,-76,x\nB,42,5,-76,3", "line 3 has more cells"),
        ("A,42,-76,x\nB,42,5,-76,", "line 3 has more cells"),
    ],
)
def test_the_line_is_named(tmp_path, rows, cause):
    (tmp_path / "t.csv").write_text(f"site,latitude,longitude,notes\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        read_site_table(tmp_path / "t.csv")


def test_sound_quotes_are_no_damage(tmp_path):
    rows = 'A,42,-76,"by the oak,\nleft, right, left, stop"\nB,43,-76,6" pipe\n"C ""2""",44,-76,'
    (tmp_path / "t.csv").write_text(f"site,latitude,longitude,notes\n{rows}\n")
    assert [site.name for site in read_site_table(tmp_path / "t.csv").sites] == ["A", "B", 'C "2"']
