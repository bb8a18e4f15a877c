import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rangescope.geo.shading import hill_shading
from rangescope.geo.viewport import Camera, Viewport


def view(lat, lon, zoom, projection="equal-earth"):
    return Viewport(Camera(projection, lat, lon, zoom, lon), 600, 400)


def shaded(viewport, grey, dark=False):
    """The brightness of a flat grey under the shading."""
    pixels = hill_shading(viewport, 1, dark)
    opacity = pixels[..., 3] / 255
    return grey * (1 - opacity) + pixels[..., :3].mean(axis=2) * opacity


def at(picture, viewport, lat, lon):
    across, down, _ = viewport.pixels_of(lat, lon)
    return picture[int(down * len(picture) / viewport.height), int(across * picture.shape[1] / viewport.width)]


@pytest.mark.parametrize("projection", ["equal-earth", "mercator", "globe"])
@pytest.mark.parametrize("zoom", [100, 114])
@pytest.mark.parametrize(
    ("lat", "lon"), [(-3.07, 37.36), (37.75, 15.0), (-39.3, 174.06)], ids=["Kibo", "Etna", "Taranaki"]
)
def test_a_volcano_is_lit_from_the_north_west(lat, lon, zoom, projection):
    viewport = view(lat, lon, zoom, projection)
    picture = shaded(viewport, 128)
    assert at(picture, viewport, lat + 0.05, lon - 0.05) > 140
    assert at(picture, viewport, lat - 0.05, lon + 0.05) < 110


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("grey", [40, 128, 245])
def test_the_alps_show_on_any_colour(grey, dark):
    lowest, highest = np.percentile(shaded(view(46.3, 8.2, 112), grey, dark), [5, 95])
    assert highest - lowest > 30


@pytest.mark.parametrize(("lat", "lon"), [(-30, -120), (52.6, 5.3)], ids=["Pacific", "Holland"])
def test_flat_ground_leaves_the_data_its_colour(lat, lon):
    assert hill_shading(view(lat, lon, 118), 1, False)[..., 3].mean() < 1


def test_there_is_no_seam_at_180_degrees():
    from_east = view(68, -179.99, 104, "mercator")
    from_west = view(68, 179.99, 104, "mercator")
    places = [(lat, lon) for lat in np.linspace(67.6, 68.4, 10) for lon in (178.5, 179.9, -179.9, -178.5)]

    def sampled(viewport):
        picture = shaded(viewport, 128)
        return np.array([at(picture, viewport, *place) for place in places])

    assert np.ptp(sampled(from_east)) > 20
    assert np.abs(sampled(from_east) - sampled(from_west)).mean() < 4


@settings(max_examples=25, deadline=None)
@given(
    st.floats(-90, 90), st.floats(-180, 180), st.integers(0, 136), st.sampled_from(["equal-earth", "mercator", "globe"])
)
def test_any_view_gets_a_picture_that_never_hides_the_data(lat, lon, zoom, projection):
    pixels = hill_shading(view(lat, lon, zoom, projection), 1, True)
    assert pixels.shape[1] / pixels.shape[0] == pytest.approx(1.5, abs=0.02)
    assert pixels[..., 3].max() <= 0.61 * 255
