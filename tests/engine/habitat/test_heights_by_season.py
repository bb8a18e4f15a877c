"""Birds whose heights and habitats change through the year, and the places where latitude alone would mislead."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rangescope import taxonomy
from rangescope.geo.footprints import Footprints
from rangescope.habitat.local import LocalHabitat
from rangescope.habitat.seasons import BREEDING, PASSAGE, WINTER, season_shares
from rangescope.species import Species, SpeciesList

JANUARY, JUNE, JULY = 2, 22, 26


def habitat_of(*common_names):
    birds = {bird.common_name: bird for bird in taxonomy.birds().values()}
    return LocalHabitat(SpeciesList(Species("", birds[name].scientific_name, name) for name in common_names))


def factor(name, place, week):
    """What local habitat multiplies the bird's odds by."""
    local = habitat_of(name)
    sites = local.measure(Footprints.at(*place))
    return local.log_odds(sites, torch.tensor([[week]]), torch.tensor([0])).exp().item()


@given(st.integers(1, 48), st.tuples(*[st.integers(0, 15)] * 3))
def test_seasons_share_out_each_week_and_the_south_is_half_a_year_apart(first, gaps):
    passages = first + np.cumsum([0, *gaps])
    north, south = season_shares(np.stack([passages, passages + 24]))[:, 1:].transpose(2, 0, 1)
    assert north.min() >= 0
    assert_allclose(north.sum(axis=0), 1, atol=1e-6)
    assert_allclose(np.roll(north, 24, axis=1), south)
    assert not np.minimum(north[BREEDING], north[WINTER]).any()
    assert np.abs(np.roll(north, 1, axis=1) - north).max() <= 0.5
    assert (north[PASSAGE, (passages - 1) % 48] == 1).all()


@pytest.mark.parametrize(
    ("name", "mountain", "lowland", "summer", "winter"),
    [
        ("Water Pipit", (46.5, 9.9), (45.3, 8.6), JUNE, JANUARY),  # the Engadin and the Po's rice fields
        ("Himalayan Bluetail", (30.66, 79.22), (29.35, 79.53), JUNE, JANUARY),
        ("Ruby-crowned Kinglet", (37.87, -119.36), (38.3, -121.0), JUNE, JANUARY),
        ("Flame Robin", (-36.86, 147.28), (-36.55, 146.7), JANUARY, JULY),
    ],
)
def test_a_bird_breeds_on_the_mountain_and_winters_below_it(name, mountain, lowland, summer, winter):
    in_summer, in_winter = (factor(name, mountain, week) / factor(name, lowland, week) for week in (summer, winter))
    assert in_summer > 1.5
    assert in_winter < 0.5
    assert in_summer / in_winter > 10


@pytest.mark.parametrize(
    ("name", "place", "week"),
    [
        ("Eurasian Wren", (38.8, -9.4), JUNE),  # Sintra
        ("Black Redstart", (38.72, -9.14), JUNE),  # Lisbon
        ("Coal Tit", (35.9, 129.0), JUNE),  # the hills of Korea
        ("Dark-eyed Junco", (37.9, -122.6), JUNE),  # Marin
        ("Steller's Jay", (37.1, -122.1), JUNE),
        ("White-breasted Nuthatch", (33.1, -83.7), JUNE),  # Georgia
        ("Horned Lark", (41.0, -88.6), JUNE),  # Illinois
        ("Common Redshank", (47.3, -2.4), JUNE),  # the salt pans of Guérande
        ("Yellow-billed Teal", (-35.6, -58.0), JANUARY),  # the Pampas
        ("Red-breasted Nuthatch", (38.9, -76.7), JANUARY),  # Maryland
        ("Pine Grosbeak", (47.2, -92.5), JANUARY),  # Minnesota
        ("Ruddy Duck", (29.7, -94.6), JANUARY),  # the coast of Texas
    ],
)
def test_a_bird_of_southern_mountains_keeps_the_lowlands_where_it_lives_too(name, place, week):
    elevation = habitat_of(name).explain(Footprints.at(*place), 0).factors[0]
    assert elevation.log_odds[week - 1] > np.log(0.7)


@pytest.mark.parametrize("name", ["Eurasian Skylark", "Yellowhammer", "Mallard"])
def test_a_european_bird_keeps_new_zealands_seasons_there(name):
    tekapo = -44.0, 170.48
    elevation = habitat_of(name).explain(Footprints.at(*tekapo), 0).factors[0]
    assert elevation.weekly_text[JANUARY - 1].endswith("when breeding")
    assert elevation.log_odds[JANUARY - 1] > elevation.log_odds[JULY - 1]


def test_an_arctic_wader_winters_on_the_andean_lakes():
    assert factor("Baird's Sandpiper", (-11.0, -76.15), JANUARY) > 0.5


def test_a_sea_duck_leaves_its_mountain_streams_for_the_coast():
    cascades, olympic_coast = (47.75, -121.1), (48.16, -123.7)
    assert factor("Harlequin Duck", cascades, JUNE) > 5 * factor("Harlequin Duck", cascades, JANUARY)
    assert factor("Harlequin Duck", olympic_coast, JANUARY) > 0.5


def test_a_forest_bird_minds_the_desert_less_on_passage():
    eilat = 29.6, 34.9
    assert factor("European Honey Buzzard", eilat, 36) > 1.5 * factor("European Honey Buzzard", eilat, JULY)


def test_a_plateaus_floor_counts_as_lowland_and_its_mountains_do_not():
    local = habitat_of("Black-tailed Godwit")

    def elevation(*place):
        return local.explain(Footprints.at(*place), 0).factors[0]

    ogii_lake, khangai, swiss_pasture = elevation(47.77, 102.77), elevation(47.3, 100.2), elevation(46.52, 7.5)
    assert ogii_lake.log_odds[JUNE - 1] > np.log(0.6)
    assert "plateau" in ogii_lake.text
    assert max(khangai.log_odds[JUNE - 1], swiss_pasture.log_odds[JUNE - 1]) < np.log(0.2)
    assert "above its usual" in swiss_pasture.text


def test_the_explanation_speaks_of_the_week_that_is_asked_about():
    explained = habitat_of("Water Pipit").explain(Footprints.at(46.5, 9.9), 0)
    words = explained.factors[0].weekly_text
    assert words[JUNE - 1] == explained.factors[0].text
    assert "inside its usual" in words[JUNE - 1]
    assert words[JUNE - 1].endswith("when breeding")
    assert "above its usual 0 to" in words[JANUARY - 1]
    assert words[JANUARY - 1].endswith("when wintering")
    usual = explained.response.weekly_usual
    assert_allclose(usual[JUNE - 1], explained.response.usual, rtol=1e-6)
    assert usual[JANUARY - 1, 1] < explained.response.here < usual[JUNE - 1, 1]


@given(st.floats(-60, 75), st.floats(-180, 180), st.integers(1, 48))
def test_one_week_is_that_week_of_the_year(lat, lon, week):
    local = habitat_of("Water Pipit", "Flame Robin", "Resplendent Quetzal", "Dunlin", "Eurasian Coot")
    sites = local.measure(Footprints.at([lat, 46.5, -36.86, 47.77], [lon, 9.9, 147.28, 102.77]))
    birds = torch.arange(5)
    year = local.log_odds(sites, torch.arange(1, 49)[:, None], birds)
    assert_allclose(local.log_odds(sites, torch.tensor([[week]]), birds)[0], year[week - 1], atol=1e-5)
    for site in range(len(sites)):
        alone = local.log_odds(sites[site : site + 1], torch.tensor([[week]]), birds)
        assert_allclose(alone[0, 0], year[week - 1, site], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "place", "week"),
    [
        ("Dusky Warbler", (39.9, 116.4), 19),  # Beijing
        ("Siberian Rubythroat", (39.9, 116.4), 18),
        ("Olive-sided Flycatcher", (29.6, -94.4), 18),  # High Island
        ("Blackpoll Warbler", (40.78, -73.97), 19),  # Central Park
    ],
)
def test_a_late_migrant_to_the_mountains_is_not_yet_bound_to_them(name, place, week):
    elevation = habitat_of(name).explain(Footprints.at(*place), 0).factors[0]
    assert elevation.log_odds[week - 1] > np.log(0.7)
    assert elevation.log_odds[JULY - 1] < np.log(0.5)


@pytest.mark.parametrize(
    ("name", "place", "week"),
    [
        ("Australian Magpie", (-36.23, 149.12), JANUARY),  # the Monaro
        ("Galah", (-30.5, 151.67), JULY),  # Armidale
        ("Magpie-lark", (-33.28, 149.1), JANUARY),  # Orange
        ("Eurasian Chaffinch", (46.8, 9.83), JUNE),  # Davos
        ("Coal Tit", (46.8, 9.83), JUNE),
        ("Rock Ptarmigan", (62.8, -92.2), JUNE),  # the tundra by Hudson Bay
    ],
)
def test_a_common_bird_keeps_the_ground_where_it_is_common(name, place, week):
    elevation = habitat_of(name).explain(Footprints.at(*place), 0).factors[0]
    assert elevation.log_odds[week - 1] > np.log(0.5)


@pytest.mark.parametrize(
    ("name", "place", "last_week"),
    [
        ("Yellow-rumped Warbler", (40.3, -76.9), 18),  # the Susquehanna
        ("Ruby-crowned Kinglet", (34.0, -117.4), 18),  # Riverside
        ("Magnolia Warbler", (40.8, -74.0), 20),
    ],
)
def test_the_last_birds_of_a_passage_fade_from_the_lowlands_and_are_not_cut_off(name, place, last_week):
    elevation = habitat_of(name).explain(Footprints.at(*place), 0).factors[0]
    assert elevation.log_odds[last_week - 1] > np.log(0.5)
    assert elevation.log_odds[JULY - 1] < np.log(0.2)


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("Canada Goose", (38.85, -104.8)),  # Colorado Springs
        ("Common Buzzard", (47.7, 10.3)),  # the Allgäu
        ("Chestnut-sided Warbler", (9.95, -84.1)),  # San José
    ],
)
def test_a_migrant_winters_in_high_towns_and_their_fields(name, place):
    elevation = habitat_of(name).explain(Footprints.at(*place), 0).factors[0]
    assert elevation.log_odds[JANUARY - 1] > np.log(0.5)
