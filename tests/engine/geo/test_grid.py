import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rangescope import Grid, InputError

latitudes, longitudes = st.floats(-90, 90), st.floats(-180, 180)


def test_a_box_across_180_degrees():
    grid = Grid.from_bounds(178, -18, -179, -16, 1)
    assert grid.longitudes.tolist() == [178.5, 179.5, -179.5] and grid.latitudes.tolist() == [-16.5, -17.5]


def test_rounding_adds_no_cell():
    assert Grid.from_bounds(0.1, 0.1, 0.4, 0.8, 0.1).shape == (7, 3)


@given(longitudes, latitudes, longitudes, latitudes, st.floats(0.5, 40), st.booleans())
def test_any_box_is_covered_by_cells_on_the_globe(west, south, east, north, resolution, aligned):
    try:
        box = west, south, east, north
        grid = Grid.covering(box, resolution) if aligned else Grid.from_bounds(*box, resolution)
    except InputError:
        assert south >= north or (east - west) % 360 in (0, 360)
        return
    lat, lon = grid.centres()
    assert len(lat) == grid.size > 0 and np.abs(lat).max() <= 90 and np.abs(lon).max() <= 180
    assert grid.north >= north - 1e-6 and (grid.south <= south + 1e-4 or grid.south < resolution - 90)
    assert grid.east >= east + 360 * (east < west) - 1e-4 or grid.east - grid.west > 360 - resolution
    rows, columns = grid.locate(lat, lon)
    assert (rows * grid.columns + columns).tolist() == list(range(grid.size))
    for row, column, part in grid.windows(100):
        assert_allclose(part.latitudes, grid.latitudes[row : row + 100], atol=1e-9)
        assert_allclose(np.cos(np.radians(part.longitudes - grid.longitudes[column : column + 100])), 1)


@pytest.mark.parametrize(
    ("box", "cause"),
    [((0, 10, 5, 5, 1), "South"), ((0, 0, 5, 140, 1), "Latitude 140"), ((0, 0, 5, 5, 0), "resolution"),
     ((0, 0, 5, 5, 1e-6), "coarser"), ((0, 0, 5, 5, float("nan")), "resolution")],
)  # fmt: skip
def test_bad_boxes(box, cause):
    with pytest.raises(InputError, match=cause):
        Grid.from_bounds(*box)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ((0, 500, -1, 2, 2), "resolution -1"),
        ((0, 500, 1, 2, 2), "passes a pole"),
        ((0, -89, 1, 3, 2), "passes a pole"),
        ((900, 0, 1, 2, 2), "does not fit"),
        ((0, 0, 1, 2, 400), "does not fit"),
        ((0, 0, 1, 0, 2), "whole numbers"),
        ((0, 0, 1, 2.5, 2), "whole numbers"),
        ((float("nan"), 0, 1, 2, 2), "must be numbers"),
        ((0, 0, 1e-6, 10**6, 10**6), "coarser"),
        ((0, 0, -1000, 2, 2, "EPSG:3857"), "above 0"),
        ((0, 0, 1, 2, 2, "nowhere"), "not a coordinate system"),
    ],
)
def test_an_impossible_grid_cannot_be_made(fields, cause):
    with pytest.raises(InputError, match=cause):
        Grid(*fields)


def test_a_projected_grid_finds_its_own_cells():
    grid = Grid.from_bounds(10, 45, 12, 47, 20_000, "EPSG:3035")
    rows, columns = grid.locate(*grid.centres())
    assert (rows * grid.columns + columns).tolist() == list(range(grid.size))
