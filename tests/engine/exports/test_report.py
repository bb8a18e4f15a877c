import csv
import io

import numpy as np
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from tests.support.own_files import write_records

from rangescope import Area, InputError, NotCoveredError
from rangescope.exports.report.lettering import Type
from rangescope.jobs.locations import Location

TARIFA = "POLYGON ((-5.72 36.07, -5.62 36.04, -5.54 36.08, -5.58 36.16, -5.72 36.07))"
CAPE_TOWN = -33.9, 18.6
RAPTOR_ORDERS = ("Accipitriformes", "Cathartiformes", "Falconiformes")


def pages_of(path):
    with pypdfium2.PdfDocument(path) as document:
        return [page.get_textpage().get_text_bounded().replace("\xa0", " ") for page in document]


def sheets_of(path):
    book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


def as_records(sheet):
    return [dict(zip(sheet[0], row, strict=True)) for row in sheet[1:]]


@pytest.fixture(scope="module")
def cape_town(starter, tmp_path_factory):
    """The workbook's sheets, and every species' values [48, species] by another way."""
    path = tmp_path_factory.mktemp("report") / "a.xlsx"
    starter.export_report(path, *CAPE_TOWN, title="=1+1")
    return sheets_of(path), starter.predict(*CAPE_TOWN, np.arange(1, 49))


def test_the_workbook_holds_the_models_values(starter, cape_town):
    sheets, year = cape_town
    assert list(sheets) == ["Site", "Species", "Calendar", "Richness", "Method"]
    assert sheets["Site"][0][0] == "=1+1"
    species = as_records(sheets["Species"])
    rows = [starter.species.index(one["Scientific name"]) for one in species]
    assert sorted(rows) == np.flatnonzero(year.max(axis=0) >= starter.threshold).tolist()
    assert [one["Value"] for one in species] == pytest.approx(year.max(axis=0)[rows], abs=1e-4)
    peak_weeks = np.array([one["Peak week"] for one in species], int)
    assert year[peak_weeks - 1, rows] == pytest.approx(year.max(axis=0)[rows], abs=1e-4)
    assert np.array([row[-48:] for row in sheets["Calendar"][1:]]) == pytest.approx(year[:, rows].T, abs=1e-4)
    richness = as_records(sheets["Richness"])
    assert [week["Species"] for week in richness] == pytest.approx((year >= starter.threshold).sum(axis=1), abs=1)


def test_a_southern_summer_is_at_new_year(cape_town):
    sheets, _ = cape_town
    species = {one["Name"]: one for one in as_records(sheets["Species"])}
    assert species["Barn Swallow"]["Status"] == "Summer only"
    assert not 17 <= species["Barn Swallow"]["Peak week"] <= 36
    assert (species["Cape Sparrow"]["Status"], species["Cape Sparrow"]["Weeks present"]) == ("All year", 48)
    assert any("Summer here is December and January" in text for _, text in sheets["Method"])
    names = list(species)
    assert names.index("Egyptian Goose") < names.index("Barn Swallow") < names.index("Cape Sparrow")


def test_the_pdf_has_every_part_and_only_the_chosen_birds(starter, tmp_path):
    title = r"Sierra $\frac{ & <b>"
    records = write_records(tmp_path / "seen.csv", (36.1, -5.6, "2026-06-10", "Turdus merula"))
    starter.export_report(tmp_path / "a.pdf", area=TARIFA, group="raptors", title=title, records=records)
    first, *rest = pages_of(tmp_path / "a.pdf")
    text = "\n".join(rest)
    highest = starter.within(Area.find(TARIFA)).highest
    expected = [starter.species[row] for row in highest.ranking().tolist()]
    raptors = [one for one in expected if one.order in RAPTOR_ORDERS]
    assert [one for one in expected if one.scientific_name in text] == raptors
    assert all(text.count(one.common_name) >= 2 for one in raptors)
    on_first_page = title, f"expects {len(raptors)} species", "Egyptian Vulture (Endangered)", "Tarifa", "SPAIN"
    for words in (
        *on_first_page,
        " km",
        "36.1° N",
        "Richness through the year",
        "seen.csv (no records of the species)",
    ):
        assert words in first
    for words in ("Calendar", "Method", "Limits", "Credits", starter.card.short_credit, f"Page 2 of {1 + len(rest)}"):
        assert words in text


def test_no_text_of_a_long_table_is_lost_or_leaves_the_margins(starter, tmp_path):
    look = {"only": "ranking", "group": "parrots, pigeons, cuckoos", "language": "de", "paper": "letter"}
    starter.export_report(
        tmp_path / "a.pdf", -12.5, -70, threshold=1e-4, title="Estación " * 30, sort="special", **look
    )
    with pypdfium2.PdfDocument(tmp_path / "a.pdf") as document:
        assert len(document) > 1 and document[0].get_size() == pytest.approx((612, 792), abs=0.1)
        for page in document:
            text = page.get_textpage()
            left, bottom, right, top = np.transpose([text.get_rect(number) for number in range(text.count_rects())])
            assert left.min() > 44 and right.max() < 612 - 44 and bottom.min() > 14 and top.max() < 792 - 44
    text = " ".join(" ".join(pages_of(tmp_path / "a.pdf")).split())
    listed = [starter.species[row] for row in starter.at(-12.5, -70).ranking(None, 1e-4).tolist()]
    assert all(one.scientific_name in text for one in listed if one.order == "Psittaciformes")


def test_the_calendar_alone_as_a_table_of_an_areas_means(starter, tmp_path):
    starter.export_report(tmp_path / "a.csv", area=TARIFA, only="calendar", measure="mean", status="threatened")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["IUCN"] for row in rows} <= {"VU", "EN", "CR"}
    (vulture,) = [row for row in rows if row["Name"] == "Egyptian Vulture"]
    mean = starter.within(Area.find(TARIFA)).mean.values[:, starter.species.index("Egyptian Vulture")]
    assert float(vulture["8–14 Jun"]) == pytest.approx(mean[22 - 1], abs=1e-5)


def test_a_model_of_one_season_has_no_calendar_and_says_what_it_does_not_cover(mitree, tmp_path):
    mitree.export_report(tmp_path / "a.xlsx", 42.4, -76.5, only="ranking", sort="value")
    species = as_records(sheets_of(tmp_path / "a.xlsx")["Species"])
    assert "Stay" not in species[0]
    assert species[0]["Value"] == pytest.approx(mitree.predict(42.4, -76.5, 24).max(), abs=1e-4)
    with pytest.raises(InputError, match="no calendar"):
        mitree.export_report(tmp_path / "b.pdf", 42.4, -76.5, only="calendar")
    with pytest.raises(NotCoveredError):
        mitree.export_report(tmp_path / "b.pdf", 50, 10)


def test_a_site_with_none_of_the_birds_says_so(starter, tmp_path):
    report = starter.export_report(tmp_path / "a.pdf", -44, -35, group="parrots", only="ranking")
    assert "No species reaches" in str(report)
    assert "No species reaches" in pages_of(tmp_path / "a.pdf")[0]


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.docx", {}, r"must end in \.pdf"),
        ("a.pdf", {"area": "Kenya"}, "or else an area"),
        ("a.pdf", {"lon": None}, "or else an area"),
        ("a.pdf", {"lat": 95}, "outside -90 to 90"),
        ("a.pdf", {"measure": "mean"}, "A point has one value"),
        ("a.csv", {}, "holds one table"),
        ("a.pdf", {"only": "ranking", "records": "seen.csv"}, "has no map"),
        ("a.pdf", {"overlays": "missing.tif", "dry_run": True}, "There is no file"),
        ("a.pdf", {"threshold": 0}, "a PDF holds 3,000"),
    ],
)
def test_refusals(starter, tmp_path, name, options, cause):
    with pytest.raises(InputError, match=cause):
        starter.export_report(tmp_path / name, **({"lat": 36, "lon": -5.6} | options))
    assert not list(tmp_path.iterdir())


@given(st.text("abcW é\n", max_size=120), st.floats(20, 300))
def test_wrapping_keeps_every_letter_within_the_width(text, width):
    look = Type(12)
    lines = look.wrapped(text, width)
    assert "".join(lines).replace(" ", "") == "".join(text.split())
    assert all(look.width_of(line) <= width for line in lines)


def test_a_dry_runs_answer_serves_only_the_same_question(starter, tmp_path, monkeypatch):
    def written(**options):
        starter.export_report(tmp_path / "a.csv", area=TARIFA, only="ranking", overwrite=True, **options)
        return (tmp_path / "a.csv").read_bytes()

    highest, mean = written(), written(measure="mean")
    written(dry_run=True)
    assert written(measure="mean") == mean != highest
    written(dry_run=True)
    monkeypatch.setattr(Location, "answer", lambda *_: pytest.fail("it was worked out again"))
    assert written() == highest
