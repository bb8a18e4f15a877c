import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from rangescope import Area, InputError
from rangescope.geo.coordinates import parse_coordinates
from rangescope.geo.gazetteer import gazetteer
from rangescope.geo.labels import place_labels
from rangescope.geo.places import describe_place, find_places
from rangescope.geo.sphere import format_coordinates
from rangescope.geo.viewport import Camera, Viewport


@pytest.mark.parametrize(
    "text",
    ["-33.5, 151.25", "-33.5 151.25", "(−33.5,151.25)", "33.5 S 151.25 E", "S33.5 E151.25", "151.25E, 33.5s",
     "33°30′S 151°15′E", "33°30'00\"S, 151°15'00.0\"E", "-33 30 0 151 15 0", "-33,5 151,25", "-33,5; 151,25",
     "-33,5, 151,25"],
)  # fmt: skip
def test_spellings_of_one_place(text):
    assert parse_coordinates(text) == pytest.approx((-33.5, 151.25))


@pytest.mark.parametrize(
    ("text", "expected"), [("-1, -1", (-1, -1)), ("50,12", (50, 12)), ("-0 30, 0 30", (-0.5, 0.5)), ("Sens", None)]
)
def test_small_whole_and_no_coordinates(text, expected):
    assert parse_coordinates(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [("151.2, -33.8", "swapped"), ("50 N 12 S", "one of N or S"), ("-50 S 12 E", "minus sign"), ("50.8", "Cannot read"),
     ("50 75 N 12 0 E", "Cannot read"), ("50,83,12,92", "Cannot read")],
)  # fmt: skip
def test_doubtful_coordinates_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_coordinates(text)


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_what_is_shown_can_be_pasted_back(lat, lon):
    assert parse_coordinates(format_coordinates(lat, lon)) == pytest.approx((lat, lon), abs=0.0051)


@given(st.text("0123456789 .,-+NSEW°'\"", max_size=20))
def test_any_text_gives_a_place_or_a_message(text):
    try:
        place = parse_coordinates(text)
    except InputError:
        return
    assert place is None or (abs(place[0]) <= 90 and abs(place[1]) <= 180)


@pytest.mark.parametrize(
    ("query", "lat", "lon"),
    [("chemnitz", 50.8, 12.9), ("Sao Paulo, Brazil", -23.5, -46.6), ("Portland, Maine", 43.7, -70.3),
     ("München", 48.1, 11.6), ("Nairobbi", -1.3, 36.8), ("Ithaca, USA", 42.4, -76.5), ("Paris", 48.9, 2.3)],
)  # fmt: skip
def test_finding_places(query, lat, lon):
    assert find_places(query)[0][2:4] == pytest.approx((lat, lon), abs=0.2)


def test_the_nearest_town():
    assert describe_place(50.83, 12.92) == "Chemnitz, Saxony, Germany"
    assert describe_place(47.9, 1.9) == "Orléans, Loiret, France"
    assert describe_place(-22.7, 133.88).startswith("111 km N of Alice Springs")


@pytest.mark.parametrize(
    ("state", "lat", "lon"),
    [
        ("Napo, Ecuador", -0.99, -77.81),  # Tena
        ("Tungurahua, Ecuador", -1.25, -78.62),  # Ambato
        ("Maekel, Eritrea", 15.33, 38.93),  # Asmara
        ("Debub, Eritrea", 14.89, 38.82),  # Mendefera
        ("Anseba, Eritrea", 15.78, 38.45),  # Keren
        ("Northern Red Sea, Eritrea", 16.67, 38.48),  # Nakfa
        ("Upper Demerara-Berbice, Guyana", 6.0, -58.3),  # Linden
        ("Upper Takutu-Upper Essequibo, Guyana", 2.83, -59.52),  # Dadanawa
        ("Cuyuni-Mazaruni, Guyana", 5.87, -60.62),  # Kamarang
        ("Altai Krai, Russia", 53.35, 83.77),  # Barnaul
        ("Altai Republic, Russia", 50.0, 88.66),  # Kosh-Agach
        ("Daykundi, Afghanistan", 33.72, 66.13),  # Nili
        ("Urozgan, Afghanistan", 32.63, 65.87),  # Tarinkot
        ("Analamanga, Madagascar", -18.91, 47.54),  # Antananarivo
        ("Bongolava, Madagascar", -18.77, 46.05),  # Tsiroanomandidy
        ("Vakinankaratra, Madagascar", -19.87, 47.03),  # Antsirabe
        ("Itasy, Madagascar", -18.96, 46.9),  # Miarinarivo
        ("Analanjirofo, Madagascar", -17.43, 49.2),  # Vavatenina
        ("Atsinanana, Madagascar", -18.82, 49.07),  # Brickaville
        ("Alaotra-Mangoro, Madagascar", -17.83, 48.42),  # Ambatondrazaka
    ],
)
def test_a_state_holds_its_own_towns(state, lat, lon):
    assert Area.find(state).geometry.contains(shapely.Point(lon, lat))


@pytest.mark.parametrize(
    ("earlier_name", "lat", "lon"),
    [
        ("Mahaica-Berbice (2), Guyana", 6.24, -57.83),
        ("Altai Republic (2), Russia", 52.43, 82.87),
        ("Urozgan (2), Afghanistan", 33.84, 66.3),
        ("Antananarivo, Madagascar", -18.47, 47.48),
        ("Antananarivo (2), Madagascar", -18.63, 46.11),
        ("Antananarivo (3), Madagascar", -19.74, 46.89),
        ("Antananarivo (4), Madagascar", -18.99, 46.77),
        ("Toamasina, Madagascar", -16.58, 49.56),
        ("Toamasina (2), Madagascar", -18.91, 48.9),
        ("toamasina (3), madagascar", -17.8, 48.39),
    ],
)
def test_a_region_stored_under_an_earlier_name_is_the_same_ground(earlier_name, lat, lon):
    """The points are where the gazetteer had those names."""
    assert Area.find(earlier_name).geometry.contains(shapely.Point(lon, lat))


def test_each_region_has_a_name_of_its_own():
    places = gazetteer()
    assert len({str(places[row]) for row in range(places.regions)}) == places.regions


@pytest.mark.parametrize(
    ("query", "lat", "lon"),
    [
        ("Hallstatt", 47.56, 13.65),  # about 750 people
        ("Grindelwald", 46.62, 8.04),
        ("Churchill, Canada", 58.77, -94.17),
        ("ithaca ny", 42.44, -76.5),
        ("Monteverde", 10.3, -84.8),
        ("Inaccessible", -37.3, -12.68),
        ("lon", 51.5, -0.13),
    ],
)
def test_villages_islands_and_loose_queries(query, lat, lon):
    assert find_places(query)[0][2:4] == pytest.approx((lat, lon), abs=0.05)


def test_a_name_that_is_only_alike_is_not_offered():
    assert "Montevideo" not in [place.name for place in find_places("Monteverde, Uruguay")]


@given(st.text(max_size=12))
def test_any_query_gives_distinct_places(query):
    found = find_places(query)
    assert len(set(found)) == len(found) <= 10


def test_a_point_is_named_by_its_village_or_else_by_a_known_town():
    assert describe_place(47.562, 13.649).startswith("Hallstatt")
    assert describe_place(42.48, -76.45) == "6 km NE of Ithaca, New York, United States"


@pytest.mark.parametrize("zoom", [84, 100, 116, 130])
def test_labels_stay_few_and_apart_where_villages_are_dense(zoom):
    viewport = Viewport(Camera("equal-earth", 47.4, 8.5, zoom, 8.5), 1000, 700)
    labels = list(place_labels(viewport, lambda label: 7 * len(label.text)))
    towns = [label for label in labels if not label.is_country]
    boxes = [
        shapely.box(one.across, one.down - 10, one.across + 7 * len(one.text) + 10, one.down + 10) for one in towns
    ]
    assert 5 <= len(labels) <= 30
    assert shapely.union_all(boxes).area == pytest.approx(sum(box.area for box in boxes))
