"""The shipped model against facts that any field guide gives."""

import numpy as np
import pytest

from rangescope import taxonomy
from rangescope.models.registry.catalogue import SHIPPED


def value(model, species, lat, lon, week):
    return model.predict(lat, lon, week)[:, model.species.index(species)]


def test_size_and_card(starter):
    assert len(starter.species) >= 9000 and SHIPPED["starter"].stat().st_size < 15e6 and starter.has_habitat_head
    assert all(one.scientific_name in taxonomy.birds() for one in starter.species)
    assert "Not stated" not in starter.card.sections().values()


def test_barn_swallow_breeds_across_siberia_and_china(starter):
    # Omsk, Novosibirsk, Krasnoyarsk, Irkutsk, Chita, Harbin, Beijing, Xi'an, Chengdu and Wuhan
    lat = [55.0, 55.0, 56.0, 52.3, 52.0, 45.8, 39.9, 34.3, 30.7, 30.6]
    lon = [73.4, 82.9, 92.9, 104.3, 113.5, 126.5, 116.4, 108.9, 104.1, 114.3]
    assert value(starter, "Barn Swallow", lat, lon, 25).min() > 0.2


def test_summer_birds_are_gone_in_late_december(starter):
    assert value(starter, "Barn Swallow", 50.8, 12.9, [47, 48, 1]).max() < 0.05
    assert value(starter, "Wood Thrush", 42, -76, [47, 48, 1]).max() < 0.05


def test_no_songbird_lives_in_mid_ocean_or_on_an_ice_sheet(starter):
    names = list(taxonomy.birds())
    passerines = set(names[names.index("Acanthisitta chloris") :])
    songbirds = [one.scientific_name in passerines for one in starter.species]
    oceans = [(35, -45), (50, -30), (-25, -15), (40, -150), (0, -125), (-45, -130), (-30, 80), (-55, 20), (88, 0)]
    ice = [(72.6, -38.5), (77, -42), (-80, 30), (-78, 106), (-80, -110)]
    assert starter.predict(*np.transpose(oceans + ice), "year")[:, songbirds].max() < 0.03


@pytest.mark.parametrize(
    ("lat", "lon", "feature", "low", "high"),
    [(33, 88, "Elevation", 4000, 5800), (-3, -62, "Mean temperature", 24, 29), (-3, -62, "Precipitation", 1700, 3200),
     (23, 12, "Bare ground", 85, 100), (42, -93, "Cropland", 60, 100), (72, -40, "Snow and ice", 80, 100)],
)  # fmt: skip
def test_the_environment_is_in_real_units(starter, lat, lon, feature, low, high):
    column = [one.name for one in starter.features].index(feature)
    assert low <= starter.explain(lat, lon, 20).environment[0, column] <= high


def test_the_gate_varies_by_species_and_by_place(starter):
    lat = np.linspace(34, 44, 20)
    lon = np.linspace(-118, -80, 20)
    gate = starter.explain(lat, lon, 22).gate
    present = starter.predict(lat, lon, 22) >= 0.03
    assert gate[0, present[0]].std() > 0.01
    assert gate[:, present.all(axis=0)].std(axis=0).mean() > 0.005
