import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rangescope.geo import basemap
from rangescope.geo.projections import Projection
from rangescope.geo.sphere import unit_vectors
from rangescope.geo.viewport import Camera, Viewport

PROJ = {"equal-earth": "eqearth", "mercator": "merc", "globe": "ortho"}
names, longitudes = st.sampled_from(list(PROJ)), st.floats(-180, 180)
cameras = st.builds(Camera, names, st.floats(-90, 90), longitudes, st.integers(0, 140), longitudes)


@given(names, longitudes, st.floats(-80, 80), st.floats(-179, 179), st.floats(-90, 90))
def test_projections_equal_projs(name, meridian, lat, east, tilt):
    tilt, lon = tilt * (name == "globe"), (meridian + east + 180) % 360 - 180
    projection = Projection(name, meridian, tilt)
    x, y, visible = projection.forward(lat, lon)
    if visible and (name != "globe" or np.hypot(x, y) < 0.999):
        assert_allclose((x, y), pyproj.Proj(proj=PROJ[name], R=1, lon_0=meridian, lat_0=tilt)(lon, lat), atol=1e-7)
        assert_allclose(unit_vectors(*projection.inverse(x, y)[:2]), unit_vectors(lat, lon), atol=1e-6)


@given(cameras, st.integers(-300, 300), st.integers(-300, 300), st.integers(-16, 16))
def test_any_move_gives_a_view_whose_cells_and_bounds_cover_it(camera, across, down, steps):
    moved = Viewport(Viewport(camera, 900, 600).panned(across, down), 900, 600)
    viewport = Viewport(moved.zoomed(steps, 450 + across, 300 + down).settled(), 900, 600)
    lattice, (west, south, east, north) = viewport.lattice(4), viewport.bounds
    assert lattice.step * viewport.scale == pytest.approx(4) and viewport.km_per_pixel() >= 0
    for pixel in ((1, 1), (450, 300), (899, 300), (450, 599), (200, 500)):
        if place := viewport.place_at(*pixel):
            x, y = viewport.to_plane(*pixel)
            assert 0 <= (x - lattice.corner[0]) / lattice.step <= lattice.shape[1]
            assert 0 <= (lattice.corner[1] - y) / lattice.step <= lattice.shape[0]
            assert south <= place[0] <= north and (place[1] - west) % 360 <= ((east - west) % 360 or 360)


@pytest.mark.parametrize("name", ["equal-earth", "mercator"])
def test_zooming_keeps_the_place_under_the_pointer(name):
    before = Viewport(Camera(name, 45, 5, 85, 0), 900, 600)
    after = Viewport(before.zoomed(8, 700, 100), 900, 600)
    assert_allclose(after.place_at(700, 100), before.place_at(700, 100), atol=1e-6)


def test_dragging_the_whole_world_centres_the_pacific():
    world = Viewport(Camera(lon=0, meridian=0), 1000, 700)
    turned = Viewport(world.panned(world.projection.extent[0] * world.scale, 0), 1000, 700)
    alaska, new_zealand = (turned.pixels_of(*place)[0] for place in ((60, -165), (-40, 175)))
    assert abs(alaska - 500) < 50 and abs(new_zealand - 500) < 50


@pytest.mark.parametrize("name", list(PROJ))
@pytest.mark.parametrize(
    ("lat", "lon", "zoom", "is_land"),
    [(23, 12, 0, True), (67, 179.9, 100, True), (67, -179.9, 75, True), (35, -45, 0, False), (42, 51, 90, False)],
)
def test_the_basemap_has_land_where_it_should(name, lat, lon, zoom, is_land):
    viewport = Viewport(Camera(name, lat, lon, zoom, lon), 900, 600)
    x, y, joined = basemap.projected(basemap.outline("land", viewport), viewport)
    rings = shapely.linearrings(x, y, indices=np.cumsum(np.append(False, ~joined[:-1])))
    assert shapely.contains_xy(shapely.polygons(rings), *viewport.pixels_of(lat, lon)[:2]).any() == is_land
