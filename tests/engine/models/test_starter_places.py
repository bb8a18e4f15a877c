"""The shipped model on summits, in cities and where birds gather, which differ most from the regions around them."""

import pytest

JANUARY, MAY, JUNE = 2, 18, 22


def value(model, bird, place, week):
    return model.predict(*place, week)[0, model.species.index(bird)]


@pytest.mark.parametrize(
    ("bird", "summit", "lowland"),
    [
        ("Dark-eyed Junco", (35.56, -83.5), (35.96, -83.92)),  # the Smokies and Knoxville
        ("Golden-crowned Kinglet", (35.56, -83.5), (35.96, -83.92)),
        ("Yellow-eyed Junco", (32.44, -110.79), (32.25, -111.0)),  # Mount Lemmon and Tucson
        ("Water Pipit", (49.2, 20.05), (50.05, 19.95)),  # the Tatras and Kraków
        ("Water Pipit", (40.26, -5.27), (39.95, -5.3)),  # Gredos and the Tiétar
        ("Japanese Accentor", (36.11, 137.55), (35.4, 136.9)),  # Norikura and the Nōbi plain
    ],
)
def test_a_bird_of_isolated_mountains_is_often_reported_up_there_and_not_below(starter, bird, summit, lowland):
    high, low = (value(starter, bird, place, JUNE) for place in (summit, lowland))
    assert high > 0.08
    assert high > 8 * low


@pytest.mark.parametrize(
    ("bird", "summit", "lowland"),
    [
        ("Gila Woodpecker", (32.44, -110.79), (32.25, -111.0)),
        ("Carolina Wren", (35.56, -83.5), (35.96, -83.92)),
        ("Brown-eared Bulbul", (36.11, 137.55), (35.4, 136.9)),
    ],
)
def test_a_garden_bird_is_scarce_on_the_summit_above(starter, bird, summit, lowland):
    assert value(starter, bird, lowland, JUNE) > 8 * value(starter, bird, summit, JUNE)


@pytest.mark.parametrize(
    ("bird", "city", "country"),
    [
        ("Eurasian Skylark", (48.86, 2.34), (48.3, 1.9)),  # Paris and the Beauce
        ("Corn Bunting", (40.42, -3.7), (40.65, -3.4)),  # Madrid and the Jarama's fields
    ],
)
def test_a_bird_of_open_fields_shuns_the_city(starter, bird, city, country):
    assert value(starter, bird, country, MAY) > 2 * value(starter, bird, city, MAY)


def test_a_citys_parks_keep_the_migrants_of_the_woods(starter):
    assert value(starter, "Veery", (40.78, -73.97), MAY) > 0.05


@pytest.mark.parametrize(
    ("bird", "place", "season", "away"),
    [
        ("Common Crane", (33.1, 35.6), JANUARY, JUNE),
        ("Snow Goose", (39.4, -122.15), JANUARY, JUNE),
        ("Barnacle Goose", (55.82, -6.3), JANUARY, JUNE),
        ("Atlantic Puffin", (55.62, -1.63), JUNE, JANUARY),
    ],
    ids=["the Hula", "Sacramento", "Islay", "the Farnes"],
)
def test_a_place_has_its_famous_bird_in_its_season(starter, bird, place, season, away):
    in_season = value(starter, bird, place, season)
    assert in_season > 0.15
    assert in_season > 5 * value(starter, bird, place, away)


@pytest.mark.parametrize(
    ("bird", "place", "away"),
    [
        ("Common Crane", (33.1, 35.6), JUNE),
        ("Snow Goose", (39.4, -122.15), JUNE),
        ("Barnacle Goose", (55.82, -6.3), JUNE),
        pytest.param(
            "Atlantic Puffin",
            (55.62, -1.63),
            JANUARY,
            marks=pytest.mark.xfail(strict=True, reason="the colony's summer also raises its winter, to 0.04"),
        ),
    ],
)
def test_a_places_famous_bird_is_scarce_out_of_season(starter, bird, place, away):
    assert value(starter, bird, place, away) < 0.04


@pytest.mark.parametrize("bird", ["Atlantic Puffin", "Razorbill", "Northern Gannet"])
def test_a_colonys_seabirds_are_not_expected_far_inland(starter, bird):
    bempton, sheffield = (54.15, -0.17), (53.38, -1.47)
    assert value(starter, bird, bempton, JUNE) > 0.15
    assert value(starter, bird, sheffield, JUNE) < starter.threshold
