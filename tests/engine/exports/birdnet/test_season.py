"""A season's folders through `annotate`."""

import csv
import gzip

import pytest

from rangescope import InputError, OutputError

HEADER = "Start (s),End (s),Scientific name,Common name,Confidence,File\n"
THRUSH = "Hylocichla mustelina,Wood Thrush"
BLACKBIRD = "Turdus merula,Eurasian Blackbird"
JAY = "Cyanocitta cristata,Blue Jay"
SHEET = """site,recorder,lat,lon,start,end
Marsh,SMA00001,42.48,-76.45,2026-01-05,2026-06-30
"=Ridge, top",SMA00002,44.27,-71.30,2026-06-10,2026-07-20
"""
RECORDINGS = {
    "Marsh/SMA00001_20260120_050000": [(THRUSH, 0.3), (JAY, 0.9), ("Engine,Engine", 0.8)],
    "Marsh/SMA00001_20260610_050000": [(THRUSH, 0.7), (THRUSH, 0.95), (BLACKBIRD, 0.5)],
    "Marsh/SMA00001_20260610_060000": [(THRUSH, 0.6)],
    "b/SMA00002_20000101_000500": [(JAY, 0.4)],
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def lines_of(recording):
    name = recording.rpartition("/")[2]
    return "".join(f"0.0,3.0,{bird},{confidence},{name}.wav\n" for bird, confidence in RECORDINGS[recording])


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def season(tmp_path):
    for recording in RECORDINGS:
        write(tmp_path / f"season/{recording}.BirdNET.results.csv", HEADER + lines_of(recording))
    write(tmp_path / "sites.csv", SHEET)
    return tmp_path / "season"


@pytest.fixture
def check(regional, season, tmp_path):
    def run(out="out.csv", results=season, **options):
        return regional.annotate(results, tmp_path / out, **{"sites": tmp_path / "sites.csv"} | options)

    return run


def test_one_table_says_what_was_used_and_why(check, season, tmp_path):
    write(season / "Marsh/CONFIG.TXT", "Gain : Medium\n")
    write(season / "Marsh/a.wav", "")
    write(season / "checklist.csv", "Common name,Scientific name,Seen\nBlue Jay,Cyanocitta cristata,yes\n")
    before = contents(season)
    report = str(check())
    added = [list(row.values())[7:] for row in rows_of(tmp_path / "out.csv")]
    assert [row[:5] for row in added] == [
        ["unlikely", "out of season", "Marsh", "2026-01-20", "3"],
        ["expected", "expected", "Marsh", "2026-01-20", "3"],
        ["not in model", "noise", "Marsh", "2026-01-20", "3"],
        *[["expected", "expected", "Marsh", "2026-06-10", "22"]] * 2,
        ["unlikely", "never here", "Marsh", "2026-06-10", "22"],
        ["expected", "expected", "Marsh", "2026-06-10", "22"],
        ["expected", "expected", "'=Ridge, top", "2026-06-10..2026-07-20", "22..27"],
    ]
    assert added[-1][5] == "b/SMA00002_20000101_000500.BirdNET.results.csv"
    assert "clock at =Ridge, top seems to have been reset: 1 detection dated 2000-01-01" in report
    assert "2 files (Marsh/CONFIG.TXT, checklist.csv)" in report and "1 .wav" in report
    assert contents(season) == before


def test_the_summary_has_the_most_suspicious_first(check, tmp_path):
    check(summary=tmp_path / "summary.csv", keep="expected")
    columns = "common_name", "verdict", "detections", "unlikely_detections", "days", "first_date", "last_date"
    rows = rows_of(tmp_path / "summary.csv")
    found = [(*(row[column] for column in columns), row["highest_confidence"]) for row in rows]
    assert found[:2] == [
        ("Eurasian Blackbird", "never here", "1", "1", "1", "2026-06-10", "2026-06-10", "0.5"),
        ("Wood Thrush", "partly out of season", "4", "1", "2", "2026-01-20", "2026-06-10", "0.95"),
    ]
    assert ("Blue Jay", "expected", "1", "0", "", "", "", "0.4") in found
    assert found[-1][:2] == ("Engine", "noise") and len(found) == 5


@pytest.mark.parametrize(
    ("options", "confidences"),
    [
        ({"keep": "expected"}, "0.9 0.7 0.95 0.6 0.4"),
        ({"keep": ["out-of-season", "not in model"]}, "0.3 0.8"),
        ({"min_confidence": 0.7}, "0.9 0.8 0.7 0.95"),
        ({"keep": "expected,unlikely", "min_confidence": 0.5}, "0.9 0.7 0.95 0.5 0.6"),
    ],
)
def test_a_cleaned_table(check, tmp_path, options, confidences):
    report = check(**options)
    assert [row["Confidence"] for row in rows_of(tmp_path / "out.csv")] == confidences.split()
    assert report.notes[0].startswith(f"Kept {len(confidences.split())} detections")


def test_a_mirror_has_every_table_byte_for_byte(check, season, tmp_path):
    write(season / "Marsh/SMA00001_20260611_050000.BirdNET.results.txt", "")
    check("checked", summary=tmp_path / "checked/summary.csv")
    check("checked", overwrite=True)
    copies = contents(tmp_path / "checked")
    stripped = {
        name: b"".join(b",".join(line.split(b",")[:6]) + b"\n" for line in copy.splitlines())
        for name, copy in copies.items()
    }
    assert stripped == contents(season)
    write(tmp_path / "checked/notes.txt", "mine")
    with pytest.raises(OutputError, match=r"other files, such as notes\.txt"):
        check("checked", overwrite=True)


@pytest.mark.parametrize(
    "outputs",
    [
        {"out": "season"},
        {"out": "."},
        {"out": "season/Marsh"},
        {"out": "season/Marsh/SMA00001_20260610_060000.BirdNET.results.csv"},
        {"summary": "season/Marsh/SMA00001_20260610_060000.BirdNET.results.csv"},
        {"summary": "sites.csv"},
        {"summary": "out.csv"},
    ],
)
def test_originals_are_never_replaced(check, tmp_path, outputs):
    before = contents(tmp_path)
    with pytest.raises(OutputError):
        check(**{name: tmp_path / path for name, path in outputs.items()}, overwrite=True)
    assert contents(tmp_path) == before


def test_an_earlier_output_among_the_results_is_not_read_again(check, season):
    for _ in range(2):
        report = check("season/all.csv", summary=season / "summary.csv", overwrite=True)
    assert len(rows_of(season / "all.csv")) == 8 and "checked already: 2 files" in str(report)


def test_layouts_are_joined_by_their_columns(check, season, tmp_path):
    raven = "Selection\tCommon Name\tConfidence\tBegin Path\n1\tBlue Jay\t0.25\tC:/a,b/Marsh_20260501_050000.wav\n"
    write(season / "raven.txt", raven)
    (season / "z.csv.gz").write_bytes(gzip.compress(b"Site;Date;Com_Name;Confidence\nMarsh;2026-05-02;Blue Jay;0,75\n"))
    check()
    first, second = rows_of(tmp_path / "out.csv")[-2:]
    assert (first["Selection"], first["File"]) == ("1", "C:/a,b/Marsh_20260501_050000.wav")
    assert (second["Common name"], second["Confidence"], second["range_date"]) == ("Blue Jay", "0.75", "2026-05-02")


def test_a_combined_table_beside_its_parts_counts_once(check, season, tmp_path):
    more = f"0.0,3.0,{JAY},0.1,SMA00001_20260612_050000.wav\n"
    write(season / "BirdNET_CombinedTable.csv", HEADER + "".join(map(lines_of, RECORDINGS)) + more)
    report = check(summary=tmp_path / "summary.csv")
    assert len(rows_of(tmp_path / "out.csv")) == 9 and "8 rows in 4 files" in str(report)
    assert sum(int(row["detections"]) for row in rows_of(tmp_path / "summary.csv")) == 9


def test_all_problems_are_told_at_once(check, season, tmp_path):
    for name in ("Lake_20260601_050000", "Lake_20260602_050000", "Marsh-2_20260601_050000", "Bog/20260601_050000"):
        write(season / f"{name}.csv", "Start,Common name,Confidence\n0,Blue Jay,0.5\n")
    write(season / "Marsh/torn.csv", f'{HEADER}0,3,"{JAY},0.5,a.wav\n')
    with pytest.raises(InputError, match=r"(?s)3 recorders: Bog, Lake, Marsh-2\..*Marsh/torn\.csv, line 2"):
        check()
    assert not (tmp_path / "out.csv").exists()


def test_a_sheet_in_the_folder_is_found(check, season, tmp_path):
    check("given.csv")
    write(season / "deployments.csv", SHEET)
    assert "sites are from deployments.csv" in str(check(sites=None))
    assert rows_of(tmp_path / "out.csv") == rows_of(tmp_path / "given.csv")


def test_other_files_settle_the_order_of_a_date(check, tmp_path):
    files = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path, date in zip(files, ("01/06/2026", "20/05/2026"), strict=True):
        write(path, f"Site,Date,Common name,Confidence\nMarsh,{date} 05:00,Blue Jay,0.5\n")
    check(results=iter(files))
    assert [row["range_date"] for row in rows_of(tmp_path / "out.csv")] == ["2026-06-01", "2026-05-20"]
    with pytest.raises(InputError, match="day or its month first"):
        check("alone.csv", results=files[0])


def test_song_meters_logs_stand_in_for_a_sheet(check, season, tmp_path):
    for serial, lat in (("SMA00001", 42.48), ("SMA00002", 44.27)):
        lines = [f"2026-{day},05:00:00,{lat},N,76.45,W,5.1\n" for day in ("Jan-05", "Jul-20")]
        write(season / f"logs/{serial}_Summary.txt", "DATE,TIME,LAT,,LON,,POWER(V)\n" + "".join(lines))
    check(sites=None, summary=tmp_path / "summary.csv")
    places = {(row["site"], row["latitude"], row["longitude"]) for row in rows_of(tmp_path / "summary.csv")}
    assert places == {("SMA00001", "42.48", "-76.45"), ("SMA00002", "44.27", "-76.45")}


def test_tables_that_start_alike_are_each_read_for_themselves(check, tmp_path):
    texts = {"a": "0001-01-01 00:00:03", "b": "2026-01-20 05:00:03", "c": "3.0"}
    for name, start in texts.items():
        write(
            tmp_path / f"go/Marsh_20260610_050000_{name}{name}.csv",
            f"Start (s),Common name,Confidence\n{start},Mallard,1\n",
        )
    for name in "de":
        write(tmp_path / f"go/Marsh_20260501_050000_{name}{name}.txt", f"0\t3\tMallard\t0.{ord(name)}\n")
    report = check(results=tmp_path / "go")
    rows = rows_of(tmp_path / "out.csv")
    assert [row["range_date"][5:] for row in rows] == ["05-01", "05-01", "06-10", "01-20", "06-10"]
    assert [row["Confidence"] for row in rows[:2]] == ["0.100", "0.101"]
    assert "Sites with no detection: =Ridge, top." in report.notes


def test_rows_keep_their_own_verdicts_across_batches(check, season, tmp_path, monkeypatch):
    write(tmp_path / "long.csv", HEADER + "".join(map(lines_of, RECORDINGS)) * 5)
    check("whole.csv", results=tmp_path / "long.csv")
    monkeypatch.setattr("rangescope.birdnet.detections.BATCH_ROWS", 2)
    check(results=tmp_path / "long.csv")
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("Start,Common name,File\n0,Blue Jay,Marsh.wav", {"min_confidence": 0.5}, "no confidence from 0 to 1"),
        ("Common name,Confidence,File\nBlue Jay,85,Marsh.wav", {"min_confidence": 0.5}, "no confidence from 0 to 1"),
        ("", {"keep": "good"}, "'good' is no status or reason"),
        ("", {"summary": "a.xlsx"}, r"must end in \.csv"),
    ],
)
def test_refusals(check, season, table, options, cause):
    write(season / "more.csv", table)
    with pytest.raises(InputError, match=cause):
        check(**options)
