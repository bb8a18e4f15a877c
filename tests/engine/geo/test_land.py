import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from rangescope import Grid
from rangescope.geo import basemap
from rangescope.geo.inks import INKS
from rangescope.geo.land import distance_km
from rangescope.geo.masks import land_within, touches_land
from rangescope.geo.viewport import Camera, Viewport

ISLANDS = {
    "Lord Howe": (-31.55, 159.08),
    "Norfolk": (-29.03, 167.95),
    "Inaccessible": (-37.30, -12.68),
    "Gough": (-40.32, -9.94),
    "Nihoa": (23.06, -161.922),
    "Laysan": (25.77, -171.735),
    "Aldabra": (-9.44, 46.42),
    "Raso": (16.618, -24.587),
    "Rapa": (-27.6, -144.35),
    "Socorro": (18.79, -110.97),
    "Cocos": (5.53, -87.06),
    "Ua Huka": (-8.91, -139.55),
    "Rangatira": (-44.345, -176.175),
    "Mangere": (-44.27, -176.295),
    "Rimatara": (-22.65, -152.81),
    "Ulithi": (10.02, 139.79),
    "Heron": (-23.442, 151.915),
    "Tarawa": (1.33, 172.98),
}
each_island = pytest.mark.parametrize(("lat", "lon"), ISLANDS.values(), ids=ISLANDS)


def box_around(lat, lon, reach):
    return lon - reach, lat - reach, lon + reach, lat + reach


@each_island
def test_an_island_is_land_in_every_mask(lat, lon):
    assert distance_km(np.array([lat]), np.array([lon])) == 0
    assert not land_within(shapely.box(*box_around(lat, lon, 0.01))).is_empty
    for resolution, crs in ((0.02, "EPSG:4326"), (0.25, "EPSG:4326"), (1, "EPSG:4326"), (25_000, "EPSG:8857")):
        grid = Grid.covering(box_around(lat, lon, 1), resolution, crs)
        assert touches_land(grid)[grid.locate(np.array([lat]), np.array([lon]))], resolution


@each_island
def test_an_island_has_a_coast_on_the_map(lat, lon):
    viewport = Viewport(Camera("equal-earth", lat, lon, 120, lon), 900, 600)
    x, y, _ = basemap.projected(basemap.outline("coast", viewport), viewport)
    assert np.hypot(x - 450, y - 300).min() * viewport.km_per_pixel() < 7


@pytest.mark.parametrize(("lat", "lon"), [(0, 0), (42, 51), (-30, -120), (60, -85), (-31.55, 159.3)])
def test_open_water_is_sea(lat, lon):
    assert not touches_land(Grid.from_bounds(*box_around(lat, lon, 0.1), 0.02)).any()
    assert land_within(shapely.box(*box_around(lat, lon, 0.1))).is_empty


def test_the_worlds_land_has_its_published_area():
    grid = Grid.covering(resolution=0.1)
    share = np.average(touches_land(grid).mean(axis=1), weights=np.cos(np.radians(grid.latitudes)))
    assert 0.288 < share < 0.305  # 29.2%, and the coastal cells


@settings(max_examples=15, deadline=None)
@given(st.sampled_from([(5, 58), (120, 8), (178, -19), (-76, -50)]), st.floats(0, 1), st.sampled_from([0.1, 0.3, 0.8]))
def test_a_coarse_cell_is_land_if_any_fine_cell_in_it_is(corner, shift, resolution):
    coarse = Grid(corner[0] + shift, corner[1] + 3 + shift, resolution, 5, 5)
    fine = Grid(coarse.west, coarse.north, resolution / 20, 100, 100)
    # The rim of each coarse cell is left out, since a coast may stray there.
    within = touches_land(fine).reshape(5, 20, 5, 20)[:, 3:-3, :, 3:-3].any(axis=(1, 3))
    assert touches_land(coarse)[within].all()


@pytest.mark.parametrize(
    ("outline", "lat", "lon"),
    [("rivers", 46.23, 7.36), ("rivers", 10.5, -84.0), ("lakes", 46.69, 7.72), ("lakes", 10.5, -84.85)],
    ids=["Rhône", "Sarapiquí", "Thun", "Arenal"],
)
def test_a_valleys_water_is_drawn(outline, lat, lon):
    viewport = Viewport(Camera("equal-earth", lat, lon, 112, lon), 900, 600)
    x, y, _ = basemap.projected(basemap.outline(outline, viewport), viewport)
    assert np.hypot(x - 450, y - 300).min() * viewport.km_per_pixel() < 6
    assert outline in [stroke.outline for stroke in INKS["light"].strokes(viewport.zoom)]
