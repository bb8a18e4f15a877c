"""Local habitat against facts of geography, and against itself when asked in other ways."""

import numpy as np
import pytest
import rasterio
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from rasterio.transform import from_origin

from rangescope import InputError
from rangescope.geo.footprints import Footprints
from rangescope.habitat import blocks, features
from rangescope.habitat.birds import Birds
from rangescope.habitat.climate import climate_latitude, treeline_m
from rangescope.habitat.habits import shipped_habits
from rangescope.habitat.local import LocalHabitat
from rangescope.habitat.surroundings import as_visited
from rangescope.habitat.term import log_odds
from rangescope.models.kernels.operations import host_product
from rangescope.species import Species, SpeciesList

NAMES = (
    "Pharomachrus mocinno",
    "Lagopus muta",
    "Rallus crepitans",
    "Puffinus puffinus",
    "Aythya fuligula",
    "Vulpes vulpes",
)
QUETZAL, PTARMIGAN, RAIL, SHEARWATER, DUCK, FOX = range(len(NAMES))
BIRDS = SpeciesList(Species("", name, name) for name in NAMES)
TALAMANCA, LA_SELVA = (9.55, -83.8), (10.43, -84.0)


@pytest.fixture(scope="module")
def local():
    return LocalHabitat(BIRDS)


def term(local, bird, *place, week=24, **options):
    sites = local.measure(Footprints.at(*place, **options))
    return local.log_odds(sites, torch.tensor([[week]]), torch.tensor([bird])).flatten().numpy()


def measured(local, name, *place):
    return local.measured(local.measure(Footprints.at(*place)), name).numpy()


def raster(path, values, crs="EPSG:32617", **options):
    """Pixels of 100 m around La Selva."""
    layout = {"width": 200, "height": 200, "count": 1, "dtype": values.dtype, "crs": crs} | options
    with rasterio.open(path, "w", transform=from_origin(161_500, 1_164_500, 100, 100), **layout) as file:
        file.write(np.broadcast_to(values, (layout["count"], 200, 200)))
    return path


@pytest.mark.parametrize(
    ("name", "lat", "lon", "low", "high"),
    [
        ("Elevation", 39.74, -104.99, 1450, 1750),  # Denver
        ("Elevation", -15.8, -69.4, 3600, 4050),  # Lake Titicaca
        ("Elevation", 52.4, 4.9, -30, 40),  # Amsterdam
        ("Forest", -4, -66, 99, 101),
        ("Towns", 51.5, -0.1, 99, 101),
        ("Bare ground and ice", 23, 12, 99, 101),
        ("Peak greenness", 23, 12, 0, 0.2),
        ("Distance to the coast", 41.39, 2.17, 0, 6),  # Barcelona
        ("Distance to the coast", 40.4, -3.7, 119, 121),  # Madrid
        ("Distance to fresh water", -1, 33, 0, 1),  # Lake Victoria
        ("Relief", 46, 7.7, 200, 900),  # Zermatt
    ],
)
def test_what_is_measured_at_known_places(local, name, lat, lon, low, high):
    assert low <= measured(local, name, lat, lon) <= high


def test_birds_keep_to_their_heights_and_shores(local):
    assert term(local, QUETZAL, *TALAMANCA) - term(local, QUETZAL, *LA_SELVA) > np.log(5)
    assert term(local, PTARMIGAN, 46.8, 10.8) - term(local, PTARMIGAN, 45.2, 10.8) > np.log(10)
    assert term(local, PTARMIGAN, 71, -156) > -1  # at sea level in the Arctic
    assert term(local, RAIL, 31.45, -81.3) - term(local, RAIL, 31.7, -82) > np.log(4)


def test_seabirds_at_sea_and_unknown_species_are_left_alone_and_ducks_keep_their_lakes(local):
    assert term(local, SHEARWATER, 50, -15) == 0 > term(local, QUETZAL, 9, -85)
    assert term(local, FOX, *TALAMANCA) == 0
    assert term(local, DUCK, 58.9, 13.3) > -0.3  # the middle of Lake Vänern


def test_winter_brings_no_valley_duck_to_the_summits_and_leaves_the_ptarmigan_there(local):
    jungfrau, lake_geneva = (46.53, 8.0), (46.45, 6.55)
    assert term(local, DUCK, *jungfrau, week=2) <= term(local, DUCK, *jungfrau, week=24) < np.log(0.01)
    assert term(local, DUCK, *lake_geneva, week=2) > 0
    assert term(local, PTARMIGAN, *jungfrau, week=2) > term(local, PTARMIGAN, *jungfrau, week=24) - 0.5
    southern_alps = -43.57, 170.15
    assert max(term(local, DUCK, *southern_alps, week=week) for week in range(1, 49)) < np.log(0.02)


def test_the_treeline_is_named_only_where_it_matters_to_the_bird():
    local = LocalHabitat(SpeciesList(Species("", name, name) for name in ("Sitta europaea", "Lagopus muta")))
    hardangervidda, oslo = (60.1, 7.4), (59.98, 10.7)

    def factors(place, bird):
        return {one.title: one.log_odds for one in local.explain(Footprints.at(*place), bird).factors}

    assert factors(hardangervidda, 0)["Treeline"].max() < -1
    assert factors(hardangervidda, 1)["Treeline"].min() > 0.2
    assert "Treeline" not in factors(oslo, 0)
    assert "Treeline" not in factors(oslo, 1)


def test_high_ground_favours_only_a_land_bird_of_wild_ground():
    birds = "Cardellina rubrifrons", "Passer domesticus", "Anas platyrhynchos"
    local = LocalHabitat(SpeciesList(Species("", name, name) for name in birds))

    def high_ground(place, bird):
        factors = local.explain(Footprints.at(*place), bird).factors
        return sum(one.log_odds.mean() for one in factors if one.title == "High ground")

    mount_graham, safford = (32.69, -109.87), (32.83, -109.71)
    assert high_ground(mount_graham, 0) == pytest.approx(0.7, abs=0.05)
    assert high_ground(safford, 0) == high_ground(mount_graham, 1) == high_ground(mount_graham, 2) == 0


def test_a_birds_heights_fall_with_the_treeline_unless_they_were_labelled_in_the_cold():
    names = "Turdus merula", "Anthus pratensis", "Corvus mellori"
    local = LocalHabitat(SpeciesList(Species("", name, name) for name in names))

    def ceiling(bird, *place):
        return local.explain(Footprints.at(*place), bird).response.usual[1]

    gredos, cairn_gorm, kosciuszko = (40.25, -5.28), (57.08, -3.68), (-36.45, 148.27)
    assert ceiling(0, *gredos) > 1500
    assert 250 < ceiling(0, *cairn_gorm) < 700  # Blackbirds stop with the woods
    assert ceiling(1, *cairn_gorm) > 900  # Meadow Pipits reach the plateau
    assert ceiling(2, *kosciuszko) > 1800  # Little Ravens are on the summit, the coldest place in their range


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_birders_favour_towns_valleys_and_water(town, valley, waterside):
    row = np.zeros((1, features.FEATURE_COUNT), np.float32)
    forest, towns = (features.COVER.start + list(features.COVERS).index(name) for name in ("conifer forest", "town"))
    columns = [towns, 1, features.WATERSIDE]
    row[0, [*columns, forest, 10, features.LAND]] = town, valley, waterside, 1 - town, 1 - valley, 1
    (visited,) = as_visited(torch.from_numpy(row)).numpy()
    assert visited[towns] == pytest.approx(30 * town / (30 * town + 1 - town), abs=1e-4)
    assert (visited[columns] >= row[0, columns] - 1e-6).all()
    assert visited[features.COVER].sum() == pytest.approx(1) == visited[features.ELEVATION].sum()
    assert visited.max() == pytest.approx(1) == visited[features.LAND]


def test_a_waterbird_that_breeds_in_tibet_keeps_europes_lowland_lakes():
    local = LocalHabitat(SpeciesList(Species("", name, name) for name in ("Mergus merganser", "Tringa totanus")))
    lake_geneva, tibet = (46.45, 6.55), (31, 90)
    for bird in range(2):
        assert local.explain(Footprints.at(*lake_geneva), bird).response.usual[0] < 370
        assert local.explain(Footprints.at(*tibet), bird).response.usual[0] > 2000


def test_a_dipper_follows_alpine_streams_from_the_valleys_to_the_treeline():
    local = LocalHabitat(SpeciesList([Species("", "Cinclus cinclus", "White-throated Dipper")]))
    low, high = local.explain(Footprints.at(46.7, 8.2), 0).response.usual
    assert low < 400
    assert high > 1900


def test_a_bird_of_conifers_prefers_them_to_its_broadleaf_relative():
    local = LocalHabitat(
        SpeciesList(Species("", name, name) for name in ("Lophophanes cristatus", "Poecile palustris"))
    )
    cover = [list(features.COVERS).index(name) for name in ("conifer forest", "deciduous or mixed forest")]
    sites = local.measure(Footprints.at([50, 50], [10, 10]))
    sites.here[:, features.COVER] = torch.eye(len(features.COVERS))[cover]
    ((in_conifers, in_broadleaves),) = local.log_odds(sites, torch.tensor([[20]]), torch.arange(2))
    crested, marsh = in_conifers - in_broadleaves
    assert crested > 0.4 > marsh


def test_trees_stop_lower_on_windy_hills_than_on_a_plateau():
    local = LocalHabitat(SpeciesList([Species("", "Passer montanus", "Eurasian Tree Sparrow")]))

    def treeline(*place):
        factors = local.explain(Footprints.at(*place), 0).factors
        return sum(one.log_odds.mean() for one in factors if one.title == "Treeline")

    cairn_gorm, lhasa = (57.08, -3.68), (29.65, 91.1)  # about 1,100 m and 3,700 m
    assert treeline(*cairn_gorm) < -1.5
    assert treeline(*lhasa) > -0.3


@given(st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), min_size=1, max_size=8))
def test_a_place_has_the_same_treeline_in_any_company(places):
    lat, lon = np.array(places, np.float32).T
    alone = [treeline_m(climate_latitude(lat[n : n + 1], lon[n : n + 1]))[0] for n in range(len(lat))]
    assert treeline_m(climate_latitude(lat, lon)) == pytest.approx(alone, abs=0.01)
    assert min(alone) > 0


def test_trees_stop_lower_in_the_south():
    local = LocalHabitat(SpeciesList([Species("", "Fringilla coelebs", "Eurasian Chaffinch")]))

    def is_above_the_trees(*place):
        return "Treeline" in {one.title for one in local.explain(Footprints.at(*place), 0).factors}

    kosciuszko, sierra_de_baza = (-36.45, 148.27), (37.38, -2.83)  # both a little over 2,200 m
    assert is_above_the_trees(*kosciuszko)
    assert not is_above_the_trees(*sierra_de_baza)


def test_each_site_may_have_its_own_week(local):
    sites = local.measure(Footprints.at([52.4, 46.53, -43.57], [4.9, 8.0, 170.15]))
    weeks, birds = torch.tensor([24, 2, 26]), torch.arange(len(NAMES))
    every_pair = local.log_odds(sites, weeks[:, None], birds)
    assert_allclose(local.log_odds(sites, weeks[None], birds)[0], every_pair[range(3), range(3)], atol=1e-6)


def test_a_coarse_cell_is_the_mean_of_its_parts_and_its_best_finds_the_peak(local):
    cell = Footprints.at(10.2, -84.2, 60)
    lat, lon = cell.points(15)
    assert measured(local, "Elevation", 10.2, -84.2, 60) == pytest.approx(
        measured(local, "Elevation", lat, lon).mean(), rel=0.15
    )
    fine = term(local, QUETZAL, lat, lon)
    assert np.median(fine) < term(local, QUETZAL, 10.2, -84.2, 60) < fine.max()
    assert term(local, QUETZAL, 10.2, -84.2, 60, best=True) == pytest.approx(fine.max(), abs=0.05)


def test_a_recorder_never_loses_a_bird_to_land_cover_alone(local):
    london = 51.5, -0.1, 10
    assert term(local, RAIL, *london, best=True) > -0.7 > term(local, RAIL, *london)


@given(st.floats(-90, 90), st.floats(-180, 180), st.integers(0, FOX), st.sampled_from([0, 5, 12, 50, 400]))
def test_the_factors_add_up_and_company_changes_nothing(local, lat, lon, bird, side):
    explained = local.explain(Footprints.at(lat, lon, side), bird)
    sites = local.measure(Footprints.at([lat, 46.5, -3], [lon, 8, 37], [side, 0, 200]))
    year = local.log_odds(sites, torch.arange(1, 49)[:, None], torch.arange(len(NAMES))).expand(48, -1, -1)
    assert_allclose(sum((one.log_odds for one in explained.factors), np.zeros(48)), year[:, 0, bird], atol=1e-4)
    assert year.max() <= local.highest_log_odds


@pytest.mark.parametrize("best", [False, True])
def test_birds_with_the_same_habits_get_together_what_each_gets_alone(best):
    _, habits, strengths = shipped_habits()
    # Alps, Andes, the Greenland ice sheet, a salt marsh and the open sea.
    places = Footprints.at([46.5, -0.5, 72, 31.4, 40], [8, -78, -40, -81.3, -30], 10, best=best)
    sites = LocalHabitat(BIRDS).measure(places)
    weeks = np.array([[2], [11], [24]])
    birds = torch.arange(0, len(habits.level), 40)
    assert len(habits[birds].use.unique(dim=0)) < 0.8 * len(birds)
    together = log_odds(sites, Birds.of(habits)[birds.numpy()], strengths, weeks)
    alone = [log_odds(sites, Birds.of(habits[bird]), strengths, weeks).expand(3, -1, -1) for bird in birds.split(1)]
    assert_allclose(together, torch.cat(alone, dim=2), atol=1e-5)


def test_the_explanation_is_in_plain_words(local):
    explained = local.explain(Footprints.at(*TALAMANCA), QUETZAL)
    elevation, cover, *_ = explained.factors
    assert "inside its usual" in elevation.text
    assert "forest, its main habitat" in cover.text
    response = explained.response
    assert np.interp(response.here, response.metres, response.log_odds[0]) == pytest.approx(
        elevation.log_odds[0], abs=1e-4
    )


def test_a_users_rasters_stand_in_where_they_have_data(tmp_path, local):
    own = LocalHabitat(
        BIRDS,
        elevation=raster(tmp_path / "height.tif", np.int16(2000)),
        land_cover=raster(tmp_path / "worldcover.tif", np.uint8(50)),
    )
    assert own.resolution_km == pytest.approx(0.1)
    assert measured(own, "Elevation", *LA_SELVA) == pytest.approx(2000)
    assert measured(own, "Towns", *LA_SELVA) == 100
    assert term(own, QUETZAL, *TALAMANCA) == term(local, QUETZAL, *TALAMANCA)
    empty = LocalHabitat(BIRDS, elevation=raster(tmp_path / "empty.tif", np.int16(999), nodata=999))
    assert measured(empty, "Elevation", *LA_SELVA) == measured(local, "Elevation", *LA_SELVA)


@pytest.mark.parametrize(
    ("option", "values", "layout", "cause"),
    [
        ("elevation", np.int16(5), {"crs": None}, "no coordinate system"),
        ("elevation", np.uint8(5), {"count": 3}, "3 bands"),
        ("elevation", np.int16(14_000), {}, "no height in metres"),
        ("land_cover", np.uint8(42), {}, "classes 42"),
    ],
)
def test_a_raster_that_cannot_be_meant_is_refused(tmp_path, option, values, layout, cause):
    with pytest.raises(InputError, match=cause):
        LocalHabitat(BIRDS, **{option: raster(tmp_path / "own.tif", values, **layout)})


def test_a_raster_larger_than_the_budget_reads_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BUDGET_BYTES", 3 * 16 * 16 * 4)
    values = np.arange(40_000, dtype=np.int32).reshape(200, 200)
    reader = blocks.BlockReader(raster(tmp_path / "own.tif", values), block=16)
    for seed in range(3):
        rows, columns = np.random.default_rng(seed).integers(200, size=(2, 10**seed, 2))
        assert np.array_equal(reader.read(rows, columns)[..., 0], values[rows, columns])


@pytest.mark.parametrize("by_bird", [False, True])
@pytest.mark.parametrize("weeks", [[2], [2, 24]])
def test_quicker_products_change_no_term(by_bird, weeks):
    _, habits, strengths = shipped_habits()
    # From the Mediterranean over the Alps, across two of the latitudes at which heights are worked out.
    sites = LocalHabitat(BIRDS).measure(Footprints.at(np.linspace(41, 49, 600), 7.7, 4))
    birds = Birds.of(habits)[np.arange(0, len(habits.level), 9)]
    weeks = np.array(weeks)[:, None]
    quick = log_odds(sites, birds, strengths, weeks, host_product, by_bird)
    for site in range(0, len(sites), 20):
        assert_allclose(quick[:, site], log_odds(sites[site : site + 1], birds, strengths, weeks)[:, 0], atol=1e-5)
