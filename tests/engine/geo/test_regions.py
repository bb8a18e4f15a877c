import re

import pytest
import shapely

from rangescope import Area, InputError
from rangescope.geo.gazetteer import gazetteer
from rangescope.geo.regions import find_region, region_notes, stored_region_name


def holds(area, lat, lon):
    return shapely.dwithin(area.geometry, shapely.Point(lon, lat), 0.05)


@pytest.mark.parametrize(
    ("name", "km2"),
    [
        ("Kenya", 580_400),
        ("colorado", 269_600),
        ("Georgia (country)", 69_700),
        ("Georgia, United States", 153_900),
        ("Georgia, USA", 153_900),
        ("Fiji", 18_300),
        ("France", 551_700),
        ("French Guiana", 83_800),
        ("Canary Islands", 7_490),
    ],
)
def test_regions_have_their_published_areas(name, km2):
    assert Area.find(name).km2 == pytest.approx(km2, rel=0.05)


@pytest.mark.parametrize("name", ["Georgia", "congo", "Korea", "Punjab", "Luxembourg", "Virgin Islands", "Amazonas"])
def test_an_ambiguous_name_is_refused_with_choices_that_work(name):
    with pytest.raises(InputError, match="several regions") as refusal:
        Area.find(name)
    choices = re.findall(r'"(.+?)"', str(refusal.value))
    assert len(choices) >= 2
    assert [Area.find(choice).name for choice in choices] == choices


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match=r'Did you mean.*"Kenya"'):
        Area.find("Kenia")


def test_every_region_is_found_by_its_full_name():
    places = gazetteer()
    for row in range(places.regions):
        assert find_region(str(places[row])).region == row


def test_names_that_earlier_releases_stored_keep_their_meaning():
    assert Area.find(stored_region_name("Georgia")).bounds[0] > 39
    assert stored_region_name("Kenya") == "Kenya"
    assert stored_region_name("Georgia, United States") == "Georgia, United States"


@pytest.mark.parametrize(
    ("country", "near", "territory", "far"),
    [
        ("France", (42.2, 9.1), "French Guiana", (4, -53)),
        ("Spain", (39.6, 3), "Canary Islands", (28.3, -16.6)),
        ("United States", (64, -150), "Hawaii", (19.6, -155.5)),
        ("Ecuador", (-2.85, -80.13), "Galápagos", (-0.6, -90.35)),
        ("Chile", (-42.6, -73.9), "Easter Island", (-27.12, -109.35)),
        ("Norway", (68.2, 13.8), "Svalbard", (78.6, 16)),
        ("Australia", (-23.442, 151.915), "Lord Howe Island", (-31.55, 159.08)),
        ("New Zealand", (-47, 167.8), "Chatham Islands", (-44.345, -176.175)),
    ],
)
def test_a_country_is_its_main_territory_and_says_so(country, near, territory, far):
    area = Area.find(country)
    assert holds(area, *near) and not holds(area, *far)
    assert territory in area.notes[0]
    assert holds(Area.find(territory), *far)


def test_every_territory_that_a_note_names_can_be_found():
    notes = [note for row in range(gazetteer().countries) for note in region_notes(row) if "Left out" in note]
    names = [name for note in notes for name in note.partition(": ")[2].removesuffix(".").split("; ")]
    assert len(names) > 30
    assert all(Area.find(name).km2 > 0 for name in names)


@pytest.mark.parametrize(
    ("name", "lat", "lon"),
    [
        ("Kiribati", 1.33, 172.98),
        ("Kiribati", 1.87, -157.4),
        ("French Polynesia", -22.65, -152.81),
        ("Seychelles", -9.44, 46.42),
        ("Tristan da Cunha", -37.3, -12.68),
        ("Malaysia", 3.1, 101.7),
        ("Malaysia", 6.07, 116.56),
    ],
)
def test_island_nations_stay_whole(name, lat, lon):
    assert holds(Area.find(name), lat, lon)
