"""An island has its own birds and its regular visitors, and not those of the land across the water."""

import pytest

SAN_JUAN, HAVANA, BARBADOS = (18.4, -66.1), (23.05, -82.35), (13.15, -59.55)
MADEIRA, MALTA, REYKJAVIK = (32.7, -16.9), (35.9, 14.42), (64.12, -21.85)
SANTA_CRUZ, GUADALCANAL, OAHU = (-0.7, -90.33), (-9.48, 160.0), (21.4, -157.95)


def best_of_the_year(starter, bird, place):
    return starter.predict(*place, "year")[0, starter.species.index(bird)]


@pytest.mark.parametrize(
    ("bird", "place"),
    [
        ("Red-winged Blackbird", SAN_JUAN),
        ("Red-winged Blackbird", HAVANA),
        ("Turkey Vulture", (15.4, -61.35)),  # Dominica
        ("Turkey Vulture", SANTA_CRUZ),
        ("American Kestrel", BARBADOS),
        ("Goldcrest", MADEIRA),
        ("Northern Raven", MADEIRA),
        ("Carrion Crow", MALTA),
        ("Great Tit", MALTA),
        ("Carrion Crow", REYKJAVIK),
        ("White-breasted Woodswallow", GUADALCANAL),
        ("European Herring Gull", (-54.42, 3.38)),  # Bouvet Island, which is Norway's
    ],
)
def test_a_bird_of_other_land_is_absent(starter, bird, place):
    assert best_of_the_year(starter, bird, place) == 0


@pytest.mark.parametrize(
    ("bird", "place"),
    [("Grey Plover", OAHU), ("Common Chiffchaff", MADEIRA), ("Glossy Ibis", BARBADOS), ("Great Egret", GUADALCANAL)],
)
def test_a_regular_visitor_is_listed_but_is_not_common(starter, bird, place):
    assert starter.threshold <= best_of_the_year(starter, bird, place) < 0.15
