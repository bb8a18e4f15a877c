import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import shapely
from pyproj import Geod

import rangescope
from rangescope import Area, Grid, InputError

PACIFIC = Grid.from_bounds(150, -50, -140, 72, 2)


def read(path):
    """Each feature's fields and shape, by the formats' own specifications."""
    if path.suffix == ".geojson":
        features = json.loads(path.read_text("utf-8"))["features"]
        return [(one["properties"], shapely.geometry.shape(one["geometry"])) for one in features]
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        rows = [dict(row) for row in database.execute("SELECT * FROM ranges")]
    return [(row, shapely.from_wkb(row["geom"][8 + 32 :])) for row in rows]  # after its header and envelope


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson"])
def test_polygons_hold_the_cells_that_reach_the_threshold(network, tmp_path, suffix):
    path, row = tmp_path / f"godwit{suffix}", network.species.index("Bar-tailed Godwit")
    network.export(path, row, PACIFIC, weeks="2,22", mask="none")
    features, (lat, lon) = read(path), PACIFIC.centres()
    assert [fields["week"] for fields, _ in features] == [2, 22]
    for fields, shape in features:
        inside = network.predict(lat, lon, fields["week"])[:, row] >= network.threshold
        assert inside.sum() > 10 and (shapely.contains_xy(shape, lon, lat) == inside).all()
        assert shape.is_valid and all(part.bounds[2] - part.bounds[0] < 90 for part in shape.geoms)
        assert shape.bounds[0] >= -180 and shape.bounds[2] == 180
        geodesic = Geod(ellps="WGS84").geometry_area_perimeter(shapely.segmentize(shape, 0.05))[0]
        assert fields["area_km2"] == pytest.approx(geodesic / 1e6, rel=1e-4)
        assert (fields["scientific_name"], fields["licence"]) == ("Limosa lapponica", network.card.licence)


def test_windows_join_without_a_seam_and_end_at_the_areas_border(plain_path, tmp_path):
    brazil = Area.find("Brazil")
    grid = Grid.covering(brazil.bounds, 0.07)  # over four windows
    rangescope.load(plain_path).export(tmp_path / "a.gpkg", 0, grid, weeks=1, threshold=0, area=brazil, mask="none")
    ((fields, shape),) = read(tmp_path / "a.gpkg")
    assert fields["area_km2"] == pytest.approx(8_510_000, rel=0.01) and len(shape.geoms) == len(brazil.geometry.geoms)


def test_the_whole_world_is_one_valid_polygon(starter, tmp_path):
    starter.export(tmp_path / "a.geojson", "barswa", Grid.covering(None, 5), weeks=1, threshold=0, mask="none")
    ((fields, shape),) = read(tmp_path / "a.geojson")
    assert shape.is_valid and np.allclose(shape.bounds[::2], (-180, 180))
    assert fields["area_km2"] == pytest.approx(510e6, rel=0.01)


def test_no_range_is_a_message_and_no_file(starter, tmp_path):
    with pytest.raises(InputError, match=rf"No cell reaches {starter.threshold:g}; the highest is <?0\.00"):
        starter.export(tmp_path / "a.gpkg", "Common Ostrich", Grid.from_bounds(5, 45, 15, 55, 2))
    assert not any(tmp_path.iterdir())


def test_a_range_across_180_degrees_is_split_there(starter, tmp_path):
    fiji = Grid.from_bounds(178.25, -18, -178.75, -16, 1)  # one cell straddles it
    starter.export(tmp_path / "a.geojson", "barswa", fiji, weeks=1, threshold=0, mask="none")
    ((_, shape),) = read(tmp_path / "a.geojson")
    assert sorted(part.bounds for part in shape.geoms) == [(-180, -18, -178.75, -16), (178.25, -18, 180, -16)]
