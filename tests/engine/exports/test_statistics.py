import json

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import shapely

from rangescope import Area, Grid, InputError

BOXES = {"=Ohio-ish": (-88, 36, -80, 44), "Prärie": (-104, 38, -92, 47), "": (-45, 30, -44, 31)}


@pytest.fixture
def regions(tmp_path):
    features = [
        {"type": "Feature", "properties": {"n": 7, "NAME": name}, "geometry": shapely.box(*box).__geo_interface__}
        for name, box in BOXES.items()
    ]
    (tmp_path / "regions.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return tmp_path / "regions.geojson"


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_statistics_equal_weighted_sums_of_predict(network, regions, tmp_path, suffix):
    path, birds = tmp_path / f"out{suffix}", ["Wood Thrush", "Horned Lark"]
    network.export_statistics(path, birds, Area.each_in(regions), weeks="2,22")
    table = pd.read_csv(path) if suffix == ".csv" else pyarrow.parquet.read_table(path).to_pandas()
    assert list(table.region.unique()) == ["'=Ohio-ish" if suffix == ".csv" else "=Ohio-ish", "Prärie", "Feature 3"]
    assert len(table) == 12 and (table.licence == network.card.licence).all()
    for row in table[:8].itertuples():
        lat, lon = Grid.from_bounds(*list(BOXES.values())[row.region_number - 1], 0.2).centres()
        values = network.predict(lat, lon, row.week)[:, network.species.index(row.common_name)]
        km2 = np.cos(np.radians(lat)) * (0.2 * 111.2) ** 2
        assert row.region_km2 == pytest.approx(km2.sum(), rel=0.005)
        assert row.mean == pytest.approx(np.average(values, weights=km2), abs=0.003)
        assert row.max == pytest.approx(values.max(), abs=0.02)
        assert row.occupied_km2 == pytest.approx(km2[values >= network.threshold].sum(), abs=km2.sum() * 0.02)
    at_sea = table[8:]
    assert (at_sea.covered_km2 == 0).all() and at_sea[["mean", "max", "occupied_km2"]].isna().all(axis=None)
    if suffix == ".parquet":
        assert pyarrow.parquet.read_metadata(path).metadata[b"credit"].decode() == network.card.credit


def test_a_region_that_mitree_does_not_cover_is_blank_not_zero(mitree, tmp_path):
    mitree.export_statistics(tmp_path / "a.csv", "Wood Thrush", [Area.find("Delaware"), Area.find("Lesotho")])
    delaware, lesotho = pd.read_csv(tmp_path / "a.csv").itertuples()
    assert delaware.mean > 0.3 and delaware.period == "summer (Jun–Jul)" and np.isnan(lesotho.occupied_km2)


def test_the_naming_field_can_be_chosen(regions):
    assert {area.name for area in Area.each_in(regions, "N")} == {"7"}
    with pytest.raises(InputError, match="It has: n, NAME"):
        Area.each_in(regions, "title")


def test_a_coastal_box_has_the_librarys_figures(starter, tmp_path):
    north_sea = Area.from_ring("North Sea", [52, 52, 58, 58], [-1, 9, 9, -1])
    birds = ["Barn Swallow", "Northern Gannet"]
    starter.export_statistics(tmp_path / "a.csv", birds, north_sea, weeks=22)
    swallow, gannet = pd.read_csv(tmp_path / "a.csv").itertuples()
    means = starter.within(north_sea).mean.at(22)
    for row in (swallow, gannet):
        assert row.threshold == pytest.approx(starter.threshold)
        assert row.mean == pytest.approx(means[starter.species.index(row.common_name)], abs=1e-4)
        assert row.occupied_km2 == pytest.approx(starter.occupied_area(row.common_name, north_sea)[21], rel=1e-4)
    assert swallow.covered_km2 < north_sea.km2 / 3 and gannet.covered_km2 == pytest.approx(north_sea.km2, rel=1e-3)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_name_with_a_carriage_return_stays_in_its_row(starter, tmp_path, suffix):
    region = Area("North\rSea", shapely.MultiPolygon([shapely.box(2, 54, 3, 55)]))
    starter.export_statistics(tmp_path / f"a{suffix}", "Barn Swallow", region, weeks=22)
    table = pd.read_csv(tmp_path / "a.csv") if suffix == ".csv" else pd.read_parquet(tmp_path / "a.parquet")
    assert table.region.tolist() == ["North\rSea"] and table["mean"].isna().all()
