"""The shipped model against facts that any field guide gives."""

import csv
from pathlib import Path

import numpy as np
import pytest

import rangescope
from rangescope.models.registry.catalogue import SHIPPED

ITHACA, BERLIN, AUCKLAND = (42.45, -76.5), (52.5, 13.4), (-36.85, 174.75)
MONTEVERDE, LA_SELVA = (10.31, -84.8), (10.43, -84.0)


def value(model, species, lat, lon, week):
    return model.predict(lat, lon, week)[:, model.species.index(species)]


def listed(model, place, when="year"):
    return {model.species[index].scientific_name for index in model.at(*place).ranking(when)}


def test_size_and_card(starter):
    assert len(starter.species) > 10_900
    assert SHIPPED["starter"].stat().st_size < 20e6
    assert starter.has_habitat_head
    assert all(one.family and one.order and one.iucn for one in starter.species)
    assert "Not stated" not in starter.card.sections().values()


@pytest.mark.parametrize(("name", "count"), [("range_facts.tsv", 200), ("season_facts.tsv", 60)])
def test_nineteen_in_twenty_facts_are_right(starter, name, count):
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        facts = list(csv.DictReader(file, delimiter="\t"))
    wrong = []
    for fact in facts:
        when = fact["week"] if fact["week"] == "year" else int(fact["week"])
        (found,) = value(starter, fact["scientific_name"], float(fact["lat"]), float(fact["lon"]), when)
        if (found >= starter.threshold) != (fact["expected"] == "yes"):
            wrong.append(fact)
    assert len(facts) == count
    assert len(wrong) <= count / 20, wrong


def test_an_owl_is_resident_all_year(starter):
    year = value(starter, "Great Horned Owl", *ITHACA, range(1, 49))
    assert year.min() >= starter.threshold
    assert year[20:28].mean() > 0.7 * min(year[16:20].mean(), year[28:32].mean())


@pytest.mark.parametrize("box", [(30, 47, -120, -78), (61, 67, 23, 29), (-25, -3, -55, -42)], ids=["US", "FI", "BR"])
def test_no_week_changes_twice_as_much_as_those_around_it(starter, box):
    south, north, west, east = box
    places = np.random.default_rng(0).uniform((south, west), (north, east), (30, 2))
    years = np.stack([starter.predict(*place, range(1, 49)) for place in places])
    change = np.abs(years - np.roll(years, 1, axis=1)).sum(axis=(0, 2))
    around = np.mean([np.roll(change, shift) for shift in (-2, -1, 1, 2)], axis=0)
    assert (change < 2 * around).all()


@pytest.mark.parametrize(
    ("place", "present", "absent"),
    [
        (BERLIN, "Astur gentilis", "Astur cooperii"),
        (AUCKLAND, "Anarhynchus obscurus", "Anarhynchus wilsonia"),
        ((13.0, 77.6), "Tachyspiza badia", "Tachyspiza fasciata"),
        ((25.6, -80.6), "Botaurus exilis", "Botaurus minutus"),
        ((36.8, -121.8), "Anarhynchus nivosus", "Anarhynchus wilsonia"),
        ((-33.9, 18.6), "Charadrius tricollaris", "Charadrius dubius"),
        ((34.0, -119.73), "Aphelocoma insularis", "Aphelocoma woodhouseii"),
        ((18.1, -77.3), "Todus todus", "Todus multicolor"),
        ((6.4, 80.5), "Gallus lafayettii", "Gallus sonneratii"),
        (MONTEVERDE, "Pharomachrus mocinno", "Thalasseus maximus"),
    ],
)
def test_a_place_has_its_own_birds_and_not_their_relatives(starter, place, present, absent):
    names = listed(starter, place)
    assert starter.species[starter.species.index(present)].scientific_name in names
    assert starter.species[starter.species.index(absent)].scientific_name not in names


def test_beyond_its_limit_a_bird_is_exactly_zero(starter):
    assert not value(starter, "Cooper's Hawk", *BERLIN, range(1, 49)).any()


def test_values_are_reporting_rates_and_a_mountain_differs_from_the_lowlands(starter):
    (values,) = starter.predict(*MONTEVERDE, 12)
    assert 0.25 < values.max() < 0.8
    cloud_forest = listed(starter, MONTEVERDE, 12)
    lowlands = listed(starter, LA_SELVA, 12)
    assert len(cloud_forest) < 600
    assert len(cloud_forest - lowlands) > 100
    assert len(lowlands - cloud_forest) > 50


@pytest.mark.parametrize(
    ("garden_bird", "owl", "place"),
    [("Common Blackbird", "Tawny Owl", (51.75, -1.26)), ("Black-capped Chickadee", "Great Horned Owl", ITHACA)],
)
def test_an_owl_is_on_far_fewer_checklists_than_a_garden_bird(starter, garden_bird, owl, place):
    common, scarce = (value(starter, name, *place, range(1, 49)).mean() for name in (garden_bird, owl))
    assert common > 5 * scarce


@pytest.mark.parametrize(
    ("everyday_bird", "scarcer_bird", "place"),
    [
        ("Anna's Hummingbird", "Acorn Woodpecker", (37.77, -122.47)),
        ("Western Gull", "Pelagic Cormorant", (37.77, -122.47)),
        ("Grey Kingbird", "Loggerhead Kingbird", (18.3, -66.2)),
        ("Common Myna", "Mallard", (21.35, -157.9)),
        ("Italian Sparrow", "House Sparrow", (41.9, 12.5)),
        ("Light-vented Bulbul", "Grey Wagtail", (24.15, 120.68)),
        ("Red-crowned Woodpecker", "Baltimore Oriole", (9.0, -79.53)),
        ("Canary Islands Chiffchaff", "Sardinian Warbler", (28.48, -16.32)),
    ],
    ids=["San Francisco", "its shore", "Puerto Rico", "Honolulu", "Rome", "Taichung", "Panama City", "Tenerife"],
)
def test_a_towns_everyday_birds_come_first(starter, everyday_bird, scarcer_bird, place):
    everyday, scarcer = (value(starter, name, *place, range(1, 49)).mean() for name in (everyday_bird, scarcer_bird))
    assert everyday > 1.3 * scarcer


@pytest.mark.parametrize(
    ("bird_of_the_tops", "bird_of_the_valleys", "place"),
    [
        ("Meadow Pipit", "Common Blackbird", (57.08, -3.68)),
        ("Red Grouse", "Great Cormorant", (57.08, -3.68)),
        ("Rock Ptarmigan", "Barn Swallow", (60.1, 7.4)),
        ("Horned Lark", "Rock Dove", (40.42, -105.75)),
    ],
    ids=["Cairn Gorm", "its grouse", "Hardangervidda", "Trail Ridge"],
)
def test_above_the_trees_the_birds_of_the_tops_come_first(starter, bird_of_the_tops, bird_of_the_valleys, place):
    high, low = (value(starter, name, *place, 23) for name in (bird_of_the_tops, bird_of_the_valleys))
    assert high > 1.5 * low


@pytest.mark.parametrize(
    ("bird", "funnel", "elsewhere", "passage", "between"),
    [
        ("European Honey Buzzard", (41.65, 41.65), (41.7, 36), 33, 24),
        ("Broad-winged Hawk", (19.4, -96.4), (19.4, -101), 37, 26),
        ("Amur Falcon", (26.2, 94.3), (26.2, 88), 40, 26),
        ("Sandhill Crane", (40.75, -98.5), (40.75, -93), 11, 26),
    ],
    ids=["Batumi", "Veracruz", "Nagaland", "the Platte"],
)
def test_migrants_gather_at_a_funnel_only_while_they_pass(starter, bird, funnel, elsewhere, passage, between):
    passing, absent = value(starter, bird, *funnel, [passage, between])
    assert passing > 0.05
    assert passing > 3 * absent
    assert passing > 2 * value(starter, bird, *elsewhere, passage)


def test_a_pipit_is_listed_on_the_summits_in_july_and_not_on_the_plains(starter):
    trail_ridge, denver = value(starter, "Anthus rubescens", [40.42, 39.74], [-105.75, -104.99], 26)
    assert trail_ridge > starter.threshold > denver
    assert trail_ridge > 5 * denver


def test_a_pipit_climbs_from_the_plains_to_the_summits_to_breed(starter):
    trail_ridge, denver = value(starter, "Anthus rubescens", [40.42, 39.74], [-105.75, -104.99], 26)
    assert trail_ridge > starter.threshold > 5 * denver


def test_a_desert_has_fewer_ducks_than_the_coast(starter):
    simpson_desert, adelaide = value(starter, "Pacific Black Duck", [-25.5, -34.9], [137, 138.6], "year")
    assert simpson_desert < adelaide / 5


def test_a_winter_feeder_bird_is_not_on_every_checklist(starter):
    assert 0.3 < value(starter, "Dark-eyed Junco", *ITHACA, 2) < 0.7


def test_barn_swallow_breeds_across_siberia_and_china(starter):
    # Omsk, Novosibirsk, Krasnoyarsk, Irkutsk, Chita, Harbin, Beijing, Xi'an, Chengdu and Wuhan
    lat = [55.0, 55.0, 56.0, 52.3, 52.0, 45.8, 39.9, 34.3, 30.7, 30.6]
    lon = [73.4, 82.9, 92.9, 104.3, 113.5, 126.5, 116.4, 108.9, 104.1, 114.3]
    assert value(starter, "Barn Swallow", lat, lon, 25).min() > 0.04


def test_summer_birds_are_gone_in_late_december(starter):
    assert value(starter, "Barn Swallow", 50.8, 12.9, [47, 48, 1]).max() < starter.threshold
    assert value(starter, "Wood Thrush", 42, -76, [47, 48, 1]).max() < starter.threshold


@pytest.mark.parametrize(
    ("species", "place", "weeks"),
    [
        ("Redwing", (52.2, 0.1), [23, 26, 29]),
        ("Woodland Kingfisher", (-25, 31.6), [23, 26]),
        ("Barn Swallow", (-15, 28), [24, 26]),
        ("Indian Pitta", (6.9, 80.3), [23, 26, 29]),
    ],
)
def test_a_visitor_is_not_listed_out_of_its_season(starter, species, place, weeks):
    assert value(starter, species, *place, 2) > 0.05
    assert value(starter, species, *place, weeks).max() < starter.threshold


@pytest.mark.parametrize(
    ("species", "place", "passage"),
    [("Swainson's Hawk", (9, -79.55), 39), ("Amur Falcon", (26.2, 94.3), 40), ("Red-backed Shrike", (22.5, 58), 35)],
)
def test_a_passage_migrant_does_not_stay_between_its_passages(starter, species, place, passage):
    on_passage, in_winter, in_summer = value(starter, species, *place, [passage, 2, 25])
    assert on_passage > starter.threshold > max(in_winter, in_summer)
    assert on_passage > 3 * max(in_winter, in_summer)


def test_few_barn_swallows_stay_in_zambia_through_june(starter):
    january = value(starter, "Barn Swallow", -15, 28, 2)
    assert value(starter, "Barn Swallow", -15, 28, [24, 26]).max() < january / 15


def test_pacific_seabirds_do_not_cross_central_america(starter):
    pacific = {"Sula granti", "Ardenna pacifica", "Hydrobates tethys"}
    assert pacific <= listed(starter, (9, -85.5))
    assert not pacific & (listed(starter, (20, -94)) | listed(starter, (11, -79.5)))


def test_no_songbird_lives_in_mid_ocean_or_on_an_ice_sheet(starter):
    songbirds = [one.order == "Passeriformes" for one in starter.species]
    oceans = [(35, -45), (50, -30), (-25, -15), (40, -150), (0, -125), (-45, -130), (-30, 80), (-55, 20), (88, 0)]
    ice = [(72.6, -38.5), (77, -42), (-80, 30), (-78, 106), (-80, -110)]
    assert starter.predict(*np.transpose(oceans + ice), "year")[:, songbirds].max() < starter.threshold


@pytest.mark.parametrize(
    ("lat", "lon", "feature", "low", "high"),
    [
        (33, 88, "Elevation", 4000, 5800),
        (-3, -62, "Mean temperature", 24, 29),
        (-3, -62, "Precipitation", 1700, 3200),
        (23, 12, "Bare ground", 85, 100),
        (42, -93, "Cropland", 60, 100),
        (72, -40, "Snow and ice", 80, 100),
    ],
)
def test_the_environment_is_in_real_units(starter, lat, lon, feature, low, high):
    column = [one.name for one in starter.features].index(feature)
    assert low <= starter.explain(lat, lon, 20).environment[0, column] <= high


def test_the_gate_varies_by_species_and_by_place():
    starter = rangescope.load(device="cpu", local_habitat=False)
    lat = np.linspace(34, 44, 20)
    lon = np.linspace(-118, -80, 20)
    gate = starter.explain(lat, lon, 22).gate
    present = starter.predict(lat, lon, 22) >= starter.threshold
    assert gate[0, present[0]].std() > 0.01
    assert gate[:, present.all(axis=0)].std(axis=0).mean() > 0.005
