import csv

import numpy as np
import pandas as pd
import pytest

from rangescope import InputError

ITHACA = {"lat": 42.5, "lon": -76.45}
BIRDS = [("Hylocichla mustelina", "Wood Thrush", "woothr"), ("Turdus merula", "Eurasian Blackbird", "eurbla")]
BIRDS.append(("Dog", "Dog", "dogdog"))
FILE = "S4A_20260610_050000.wav"
# Each layout's header, a row, its separator, and the options that it needs for Ithaca on 10 June.
LAYOUTS = {
    "csv": (
        "Start (s),End (s),Scientific name,Common name,Confidence,File",
        f'0.0,3.0,{{0}},{{1}},0.5000,"C:/a,b\\{FILE}"', ",", ITHACA,
    ),
    "raven": (
        "Selection\tView\tBegin Time (s)\tCommon Name\tSpecies Code\tConfidence\tBegin Path",
        f"1\tSpectrogram 1\t0\t{{1}}\t{{2}}\t0.5\t/data/{FILE}", "\t", ITHACA,
    ),
    "kaleidoscope": (
        "INDIR,FOLDER,IN FILE,OFFSET,DURATION,scientific_name,common_name,confidence,lat,lon,week",
        "/data,x,a.wav,0,3,{0},{1},0.5,42.5000,-76.4500,22", ",", {},
    ),
    "kaleidoscope main": (
        "OFFSET,confidence,INDIR,FOLDER,IN FILE,DURATION,TOP1MATCH",
        "0,0.5,/d,x,20260610T050000-0400_REC [42.5000 -76.4500].flac,3,{1}", ",", {},
    ),
    "audacity": ("", "0.0\t3.0\t{0}, {1}\t0.5", "\t", ITHACA | {"when": "2026-06-10"}),
    "audacity main": ("", "0.0\t3.0\t{0}_{1}\t0.5", "\t", ITHACA | {"when": 22}),
    "birdnet-pi": (  # whose week is the ISO one
        "Date;Time;Sci_Name;Com_Name;Confidence;Lat;Lon;Cutoff;Week;Sens;Overlap",
        "2026-06-10;05:00:00;{0};{1};0.5;42.5;-76.45;0.7;24;1.25;0.0", ";", {},
    ),
    "birdnet package": (
        "input,start_time,end_time,species_name,confidence",
        f'"/d/{FILE}","00:00:00.00","00:00:03.00","{{0}}_{{1}}",0.500000', ",", ITHACA,
    ),
    "perch": ("input,start_time,end_time,species_name,confidence", f"{FILE},0,5,{{0}},9.1", ",", ITHACA),
    "chirpity": (
        "File,Detection start,Detection end,Common name,Latin name,Confidence,Label,Comment,Call count,File offset,"
        "Start (s),Latitude,Longitude,Place,Model",
        "a.wav,2026-06-10 05:00:03.000,2026-06-10 05:00:06.000,{1} (call),{0},confirmed,Nocmig,,1,00:00:03,3,42.5,"
        "-76.45,Home,birdnet", ",", {},
    ),
    "birdweather": (
        "Timestamp, Common Name, Scientific Name, Latitude, Longitude, Station, Score, Probability, Confidence,"
        " Soundscape, Soundscape start, Soundscape end, Upvotes, Downvotes",
        "2026-06-14 23:30:00 -0400,{1},{0},42.5,-76.45,PUC-1234,7.3,0.8,0.5,https://example.org,3.0,6.0,0,0", ",", {},
    ),
    "birdnet-go, of a file": (  # whose offsets are times in the year 1
        "Start (s),End (s),Scientific name,Common name,Confidence",
        "0001-01-01 00:00:03,0001-01-01 00:00:06,{0},{1},0.5000", ",", ITHACA,
    ),
    "birdnet-go, as a table": (
        "Selection\tFile\tBegin Time (s)\tEnd Time (s)\tSpecies Code\tCommon Name\tConfidence",
        f"1\t{FILE}\t00:00:03.000\t00:00:06.000\t{{2}}\t{{1}}\t0.5000", "\t", ITHACA,
    ),
    "birdnet-go, from its database": (
        "id,source_node,date,time,begin_time,end_time,species_code,scientific_name,common_name,confidence,latitude,"
        "longitude,threshold,sensitivity,clip_name",
        "1,Garden,2026-06-10,05:00:00,2026-06-10 04:59:57-04:00,2026-06-10 05:00:12-04:00,{2},{0},{1},0.5,42.5,-76.45,"
        "0.8,1,a.wav", ",", {},
    ),
    "birdnet-go, of species": (
        "Common Name,Scientific Name,Count,Avg Confidence,Max Confidence,First Detected,Last Detected",
        '"{1}","{0}","7","80.0%","95.0%","6/9/2026, 5:00:00 AM","6/14/2026, 5:00:00 AM"', ",", ITHACA,
    ),
    "birdnet-pi, headless": ("", "2026-06-10;05:00:00;{0};{1};0.5;42.5;-76.45;0.7;24;1.25;0.0", ";", {}),
}  # fmt: skip


@pytest.fixture
def annotate(network, tmp_path):
    def run(content, name="results.txt", model=network, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        model.annotate(tmp_path / name, tmp_path / "out.txt", overwrite=True, **options)
        return (tmp_path / "out.txt").read_bytes()

    return run


def value(model, name, lat, lon, when):
    return float(model.predict(lat, lon, when)[:, model.species.index(name)].max())


def scores(content):
    return [float(line.split(b",")[-6]) for line in content.splitlines()[1:]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gains_six_cells_and_loses_nothing(regional, annotate, layout):
    header, row, separator, options = LAYOUTS[layout]
    lines = [header] * bool(header) + [row.format(*bird) for bird in BIRDS]
    name = "20260610_050000.txt" if "a file" in layout else "a.txt"
    written = annotate("\r\n".join(lines) + "\r\n", name, model=regional, **options)
    written = written.decode().split("\r\n")
    assert [line.rsplit(separator, 6)[0] for line in written[:-1]] == lines
    *heading, thrush, blackbird, dog = (line.split(separator)[-6:-4] for line in written[:-1])
    assert heading == [["range_score", "range_status"]] * bool(header)
    assert float(thrush[0]) == pytest.approx(value(regional, "Wood Thrush", 42.5, -76.45, 22), abs=1e-5)
    assert (thrush[1], blackbird[1], dog) == ("expected", "unlikely", ["", "not in model"])


def test_the_real_samples(network, shared, tmp_path):
    folder = shared / "formats/birdnet"
    for name, options, week in (
        ("soundscape.BirdNET.results.csv", {}, 4),
        ("soundscape.BirdNET.selection.table.txt", ITHACA | {"when": 4}, 4),
        ("combined_results.csv", ITHACA, 6),
    ):
        network.annotate(folder / name, tmp_path / name, **options)
        before, after = (pd.read_csv(one / name, sep=None, engine="python", dtype=str) for one in (folder, tmp_path))
        pd.testing.assert_frame_equal(after.iloc[:, :-6], before)
        bird = before.filter(regex="(?i)common.name").iloc[0, 0]
        assert float(after.range_score[0]) == pytest.approx(value(network, bird, 42.5, -76.45, week), abs=1e-5)


def test_untidy_bytes_pass_through(annotate):
    rows = [
        (b"Mein Garten\n\n", b""),
        (
            b"Start;Common name;Confidence;Note",
            b";range_score;range_status;range_reason;range_site;range_date;range_week",
        ),
        (b'\n0;Dog;0,5;"=two\nlines; \xe4"', b";;not in model;noise;42.50N 76.45W;;1..48"),
        (b"\n\n;;;\n3;Dog", b";;;;not in model;noise;42.50N 76.45W;;1..48"),
    ]
    assert annotate(b"".join(row for row, _ in rows), **ITHACA) == b"".join(row + added for row, added in rows)


def test_translated_names_and_decimal_commas(annotate):
    written = annotate("Start;Common name;Confidence\n0;Amsel;0,5\n0;Merle noir;0,5", lat=50, lon=12)
    german, french = (line.split(b";")[-6:-4] for line in written.splitlines()[1:])
    assert german == french and german[0].startswith(b"0,") and german[1] == b"expected"


def test_many_places_and_a_split_species(network, annotate):
    random = np.random.default_rng(0)
    lat, lon, week = random.uniform(25, 55, 300), random.uniform(-120, 30, 300), random.choice([-1, 3, 22], 300)
    lines = [f"Tyto alba,0.5,{y},{x},{w}" for y, x, w in zip(lat, lon, week, strict=True)]
    found = scores(annotate("\n".join(["scientific_name,confidence,lat,lon,week", *lines])))
    owls = [network.species.index(name) for name in ("Tyto alba", "Tyto furcata", "Tyto javanica")]
    weekly, year = (network.predict(lat, lon, when)[:, owls].max(axis=1) for when in (np.abs(week), "year"))
    np.testing.assert_allclose(found, np.where(week < 0, year, weekly), atol=1e-4)


def test_recorders_are_found_by_name_folder_and_date(network, annotate, tmp_path):
    with (tmp_path / "sites.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("recorder", "lat", "lon", "start", "end"),
                ("14", 30, -90, "", ""),
                ("14_01", 40, -80, "2021-01-01", "2021-03-31"),
                ("14_01", 50, 12, "2021-04-01", "2021-12-31"),
                ("Pond", -34, 151, "", ""),
            ]
        )
    files = ["14_01_20210213_210000.WAV", "14_01_20210610_210000.WAV", "14_20210610_210000.WAV", "pond/60C19C00.WAV"]
    table = "\n".join(["Common name,Confidence,File", *(f"Mallard,0.5,/data/{file}" for file in files)])
    expected = [value(network, "Mallard", *one) for one in ((40, -80, 6), (50, 12, 22), (30, -90, 22), (-34, 151, 22))]
    assert scores(annotate(table, sites=tmp_path / "sites.csv")) == pytest.approx(expected, abs=1e-5)


def test_places_in_utm_and_dates_in_parts(network, annotate):
    # On a zone's central meridian, 4,982,950 m is 45 degrees north.
    written = annotate("Common name,Easting,Northing,Zone,Year,Month,Day\nWood Thrush,500000,4982950,18T,2026,6,10")
    assert scores(written) == pytest.approx([value(network, "Wood Thrush", 45, -75, 22)], abs=1e-4)


@pytest.mark.parametrize(
    ("header", "row", "reason"),
    [
        ("Scientific name,Common name", "Turdus merula,American Robin", "never here"),
        ("Species,Common name", "Turdus merula,American Robin", "never here"),
        ("Scientific name,Common name", "Pseudacris crucifer,American Robin", "other animal"),
        ("Species,Channel", "Turdus_migratorius,1", "expected"),
        ("Species,Channel", "Raphus cucullatus,1", "bird not in model"),
        ("Species,Channel", "Lithobates clamitans,1", "other animal"),
        ("Species,Channel", "Power tools_Power tools,1", "noise"),
        ("Species,Channel", "Acoustic_guitar,1", "noise"),
        ("Common name,Channel", "Fireworks,1", "noise"),
        ("Common name,Channel", "Spring Peeper,1", "other animal"),
        ("Common name,Channel", "Class 7,1", "unknown name"),
    ],
)
def test_what_a_name_stands_for(annotate, regional, header, row, reason):
    written = annotate(f"{header},Confidence\n{row},0.5", model=regional, **ITHACA)
    assert written.splitlines()[1].split(b",")[-4].decode() == reason


def test_a_tables_own_name_dates_it(network, annotate):
    written = annotate("Start,Common name,Confidence\n0,Wood Thrush,1", "20260110_050000.BirdNET.results.csv", **ITHACA)
    assert scores(written) == pytest.approx([value(network, "Wood Thrush", 42.5, -76.45, 2)], abs=1e-5)


def test_outside_a_models_reach_is_no_verdict(annotate, mitree):
    table = "Common name,lat,lon,week\nWood Thrush,40,-80,22\nWood Thrush,40,-80,2\nWood Thrush,50,12,22"
    statuses = [line.split(b",")[-5] for line in annotate(table, model=mitree).splitlines()[1:]]
    assert statuses == [b"expected", b"not covered", b"not covered"]


def test_a_flipped_sign_stops_it_and_names_both_places(annotate, starter):
    birds = ["Wood Thrush", "Blue Jay", "Northern Cardinal", "Gray Catbird"]
    table = "Start,Common name,Confidence\n" + "".join(f"0,{bird},0.9\n" for bird in birds)
    with pytest.raises(InputError, match=r"New York.*longitude has the wrong sign"):
        annotate(table, model=starter, lat=42.5, lon=76.45)


def test_a_recording_without_detections_gets_no_verdict(annotate):
    written = annotate("Start\tCommon Name\tSpecies Code\n0\tnocall\tnocall\n", **ITHACA)
    assert written.splitlines()[1] == b"0\tnocall\tnocall" + b"\t" * 6


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Common name,lat,lon\nMallard,-1,-1", "line 2: Nothing says where"),
        ("Common name,lat,lon,week\nMallard,50,12,4\nMallard,50,12,52", "line 3: Week 52 .* not ISO weeks"),
        ("Common name,lat,lon,date\nMallard,50,12,soon", "'soon' is not a date"),
        ("Common name,lat,lon\nMallard,50,5,12", "more cells than the header"),
        ('Common name,lat,lon\n"Mallard,50,12\nDog,50,12', "line 2: .*quotation marks"),
        ("Common name,lat,lon,range_score\n", "already has"),
        ("a,b,c\n1,2,3", "not a table of BirdNET's results"),
        ("", "not a table of BirdNET's results"),
    ],
)
def test_refusals(annotate, table, cause):
    with pytest.raises(InputError, match=cause):
        annotate(table)


def test_a_table_without_detections_is_copied(annotate):
    added = b"range_score,range_status,range_reason,range_site,range_date,range_week"
    assert annotate("Start,Common name,Confidence\n") == b"Start,Common name,Confidence," + added + b"\n"
