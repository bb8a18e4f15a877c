import numpy as np
import pyproj
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.transform import from_origin
from tests.support import records
from tests.support.landscape import write_raster

from rangescope import InputError
from rangescope.geo.footprints import Footprints
from rangescope.models.fitted.domain import Domain
from rangescope.models.fitted.encoding import Encoding
from rangescope.models.fitted.predictors import Predictors
from rangescope.models.fitted.region import Region
from rangescope.models.fitted.starter_prior import in_other_season
from rangescope.surveys.reading import read_observations
from rangescope.training.fitting.adamw import FusedAdamW
from rangescope.training.fitting.folds import spatial_folds
from rangescope.training.fitting.learning import EnsembleTraining, Examples
from rangescope.training.fitting.neighbours import distances_to_nearest, positions_km
from rangescope.training.fitting.rasters import open_rasters, read_layers
from rangescope.training.fitting.seasons import Calendar
from rangescope.training.fitting.sites import Design, design_of

GLOBE = pyproj.Geod(ellps="WGS84")


@settings(max_examples=25)
@given(st.floats(-70, 70), st.floats(-180, 180), st.floats(25, 300))
def test_a_region_reaches_as_far_in_every_direction(lat, lon, reach_km):
    region = Region.around(np.array([lat]), np.array([lon]), reach_km)
    bearings = np.arange(0.0, 360, 30)
    for share, expected in ((0.8, True), (1.25, False)):
        lons, lats, _ = GLOBE.fwd(*np.broadcast_arrays(lon, lat, bearings, share * reach_km * 1000))
        assert (region.holds(lats, lons) == expected).all()


def test_lowland_sites_do_not_cover_the_peaks_beside_them():
    lat, lon = records.places(300)
    measured = Predictors().measure(lat, lon)
    metres = records.elevation(lat, lon)
    domain = Domain.of(Region.around(lat, lon, 25), measured[metres < 900])
    assert domain.is_familiar(measured[metres < 900]).all()
    assert not domain.is_familiar(measured[metres > 1300]).any()


def test_a_class_that_no_site_had_is_not_known():
    encoding = Encoding.of(np.array([[2.0], [40.0]]), [0], np.eye(3)[:2])
    assert encoding.has_known_classes(np.array([[2.0], [7.0], [40.0]])).tolist() == [True, False, True]


@given(st.integers(1, 48), st.integers(1, 14))
def test_one_season_anchors_every_week(first_week, count):
    calendar = Calendar.of(np.array([first_week]), np.array([count]))
    season = np.roll(np.arange(48) < count, first_week - 1)
    assert_array_equal(calendar.recorded, season)
    assert_allclose(calendar.anchors, np.tile(season / count, (48, 1)))
    assert (calendar.span[0], len(calendar.span)) == (first_week, count)
    assert not calendar.has_several_seasons


def test_weeks_between_two_seasons_blend_them():
    calendar = Calendar.of(np.array([1, 21]), np.array([1, 1]))
    assert calendar.has_several_seasons
    assert_allclose(calendar.anchors[5, [0, 20]], [0.75, 0.25])


def test_a_fall_scales_the_value_and_a_rise_the_odds():
    values = torch.tensor([0.99, 0.2, 0.2])
    changed = in_other_season(values.logit(), torch.tensor([0.1, 4, 1]).log()).sigmoid()
    assert_allclose(changed, [0.099, 0.5, 0.2], rtol=1e-4)


def test_folds_keep_neighbours_together():
    lat, lon = (np.repeat(degrees, 10) for degrees in records.places(200))
    folds = spatial_folds(lat + np.tile(np.arange(10), 200) * 1e-7, lon, lat > 0, np.random.default_rng(0))
    assert not np.ptp(folds.of_site.reshape(200, 10), axis=1).any()
    assert_allclose(np.bincount(folds.of_site) / 2000, 0.2, atol=0.04)


def examples(design, layers, rates, remoteness):
    nothing = torch.zeros(len(rates), 4)
    folds = np.arange(len(rates)) % 5
    level = nothing[:, :0], torch.zeros(0, 1)
    return Examples(design, layers, (layers.shape[1],), nothing[:, :3], nothing, rates, folds, *level, remoteness)


def test_no_member_sees_its_own_fold():
    """Only fold 0 has the species, and a layer gives those sites away."""
    in_fold = (torch.arange(100) % 5 == 0).float().unsqueeze(1)
    training = EnsembleTraining(examples(Design.ABSENCES, 5 * in_fold, in_fold, torch.zeros(100)), "habitat", 0)
    training.run()
    assert training.held_out_values()[::5].max() < 0.05


def test_nearness_to_towns_is_not_taken_for_habitat():
    """The species is everywhere, but is recorded near towns, and a layer goes with them."""
    random = torch.Generator().manual_seed(0)
    remoteness = torch.randn(2000, generator=random)
    recorded = (torch.arange(2000) < 500).float()
    remoteness -= recorded
    layers = (remoteness + 0.7 * torch.randn(2000, generator=random)).unsqueeze(1)
    slopes = []
    for known in (0 * remoteness, remoteness):
        training = EnsembleTraining(examples(Design.BACKGROUND, layers, recorded[:, None], known), "habitat", 0)
        training.run()
        slopes.append(np.polyfit(layers[:, 0], training.held_out_values()[:, 0], 1)[0])
    assert abs(slopes[1]) < 0.4 * abs(slopes[0])


@pytest.mark.parametrize(("species", "design"), [(2, Design.BACKGROUND), (6, Design.TARGET_GROUP)])
def test_many_species_are_each_others_background(tmp_path, species, design):
    lat, lon = records.places(30)
    names = ["alpina", "montana", "pratensis", "palustris", "rupestris", "minima"]
    rows = [f"Planta {names[site % species]},{lat[site]},{lon[site]}" for site in range(30)]
    (tmp_path / "plants.csv").write_text("\n".join(["scientific_name,lat,lon", *rows]))
    assert design_of(read_observations(tmp_path / "plants.csv")) is design


@pytest.mark.parametrize(("crs", "west"), [("EPSG:4326", -180), ("EPSG:4326", 0)])
def test_a_raster_of_the_world_is_read_across_180_degrees(tmp_path, crs, west):
    lon = (west + np.arange(720) / 2 + 0.25) % 360
    write_raster(
        tmp_path / "lon.tif", np.tile(lon, (1, 360, 1)).astype("float32"), crs, from_origin(west, 90, 0.5, 0.5)
    )
    (layer,), _ = read_layers(open_rasters([tmp_path / "lon.tif"], []), (176.1, -20, 184, -15))
    assert_allclose(layer.at(np.full(2, -17), np.array([178.4, -178.4])), [178.25, 181.75])
    assert not layer.is_categorical


def test_a_projected_raster_keeps_its_classes_and_its_gaps(tmp_path):
    rasters = open_rasters([records.write_rocks(tmp_path / "rocks.tif")], [])
    (layer,), (note,) = read_layers(rasters, (7, 46.4, 10, 47.6))
    lat, lon = records.places(300)
    read = layer.at(lat, lon)
    inside = (lat > 46.5) & (lat < 47.4)
    assert (read == records.rock(lat, lon))[inside].mean() > 0.97
    assert np.isnan(read[lat > 47.55]).all()
    assert "rocks.tif is read as 3 categories" in note
    with pytest.raises(InputError, match="no data where the records are"):
        read_layers(rasters, (30, 0, 31, 1))


def test_an_undeclared_no_data_value_is_not_an_amount(tmp_path):
    values = np.array([[[-9999, 1.5], [2.5, 1e9]]], dtype="float32")
    write_raster(tmp_path / "rain.tif", values, "EPSG:4326", from_origin(0, 2, 1, 1))
    (layer,), _ = read_layers(open_rasters([tmp_path / "rain.tif"], []), (0, 0, 2, 2))
    assert_array_equal(layer.at(np.array([1.5, 1.5, 0.5]), np.array([0.5, 1.5, 1.5])), [np.nan, 1.5, 1e9])


def test_the_optimiser_takes_the_steps_of_pytorchs_own():
    def learned(optimiser_for):
        torch.manual_seed(0)
        layer = torch.nn.Linear(5, 3)
        unused = torch.nn.Parameter(torch.ones(2))
        groups = [
            {"params": [layer.weight, unused], "weight_decay": 0.5},
            {"params": [layer.bias], "weight_decay": 0, "lr": 0.1},
        ]
        optimiser = optimiser_for(groups, 0.01)
        for _ in range(20):
            layer.zero_grad()
            layer(torch.randn(8, 5)).square().mean().backward()
            optimiser.step()
        return torch.cat([layer.weight.flatten(), layer.bias, unused])

    assert torch.equal(learned(FusedAdamW), learned(lambda *settings: torch.optim.AdamW(*settings, fused=True)))


@settings(max_examples=25)
@given(st.floats(0.01, 80), st.integers(1, 600), st.integers(1, 600))
def test_the_nearest_town_is_that_of_a_plain_search(spread, places, towns):
    lat, lon = np.random.default_rng(0).uniform(-spread, spread, (2, places + towns))
    lon = (2 * lon + 360) % 360 - 180  # around the antimeridian
    points, among = np.split(positions_km(lat, lon), [places])
    plain = np.linalg.norm(points[:, None] - among, axis=2).min(axis=1)
    assert_allclose(distances_to_nearest(Footprints.at(lat[:places], lon[:places]), among), plain, atol=1e-3)
