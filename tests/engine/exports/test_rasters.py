import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import rasterio.warp
from numpy.testing import assert_allclose
from rio_cogeo import cog_validate

import rangescope
from rangescope import Area, Grid, InputError, RangescopeError
from rangescope.layers.catalogue import SEASON_CLASSES

FIJI = Grid.from_bounds(176.5, -19.5, -178, -15.5, 0.25)


def read(path):
    """Values [bands, cells], and the cells' centres by rasterio's reckoning."""
    with rasterio.open(path) as raster:
        lon, lat = (np.ravel(one) for one in raster.xy(*np.indices(raster.shape).reshape(2, -1)))
        return raster.read().reshape(raster.count, -1), lat, (lon + 180) % 360 - 180


@pytest.mark.parametrize(
    ("species", "grid"), [("Fiji Bush Warbler", FIJI), ("Barn Swallow", Grid.from_bounds(5, 45, 15, 55, 1))]
)
def test_a_raster_equals_predict_at_its_cell_centres(network, tmp_path, species, grid):
    network.export(tmp_path / "range.tif", species, grid, mask="none")
    values, lat, lon = read(tmp_path / "range.tif")
    assert values.max() > network.threshold
    for week, band in enumerate(values, 1):
        assert_allclose(band, network.predict(lat, lon, week)[:, network.species.index(species)], atol=1e-4)


def test_layout_dates_and_tags(plain_path, tmp_path):
    model, grid = rangescope.load(plain_path), Grid.from_bounds(100, -30, -120, 30, 0.1)
    model.export(tmp_path / "big.tif", "barswa", grid, weeks="48-1", mask="none")
    with rasterio.open(tmp_path / "big.tif") as raster:
        assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG" and raster.overviews(1)
        assert raster.crs.to_epsg() == 4326 and np.isnan(raster.nodata)
        assert raster.descriptions == ("Week 48, 22-31 Dec", "Week 1, 1-7 Jan")
        assert raster.tags(1) == {"WEEK": "48", "FIRST_DAY": "12-22", "LAST_DAY": "12-31"}
        assert (
            raster.tags().items()
            >= {"MODEL": "model", "SPECIES": "Hirundo rustica", "LICENCE": model.card.licence}.items()
        )
        assert_allclose(raster.read(), model.range("barswa", grid, [48, 1]), atol=1e-4)  # over six windows


def test_the_sea_is_nodata_for_land_birds_only_and_absence_is_not(starter, tmp_path):
    def sampled(species, **options):
        starter.export(tmp_path / "out.tif", species, FIJI, weeks=1, overwrite=True, **options)
        with rasterio.open(tmp_path / "out.tif") as raster:  # Viti Levu, Taveuni east of 180, and open sea
            return np.ravel(list(raster.sample([(178, -17.8), (180.1, -16.8), (176.7, -19.3)])))

    assert np.isnan(sampled("Barn Owl")).tolist() == [False, False, True]
    assert not np.isnan(sampled("Brown Booby")).any()
    assert np.isnan(sampled("Brown Booby", mask="land")).tolist() == [False, False, True]
    assert 0 <= sampled("Common Ostrich")[0] < 0.001


def test_an_area_masks_all_else(starter, tmp_path):
    lesotho = Area.find("Lesotho")
    starter.export(
        tmp_path / "out.tif",
        None,
        Grid.covering(lesotho.bounds, 0.05),
        layer="environment:Elevation",
        weeks=1,
        area=lesotho,
    )
    (metres,), lat, _ = read(tmp_path / "out.tif")
    km2 = (np.isfinite(metres) * np.cos(np.radians(lat))).sum() * (0.05 * 111.2) ** 2
    assert km2 == pytest.approx(30_355, rel=0.13) and 1000 < np.nanmean(metres) < 3000


def test_cancelling_or_bad_input_leaves_the_earlier_file(starter, tmp_path):
    path = tmp_path / "range.tif"
    path.write_text("earlier")

    def cancel(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        starter.export(path, "barswa", FIJI, overwrite=True, progress=cancel)
    with pytest.raises(RangescopeError, match="already exists"):
        starter.export(path, "barswa", FIJI)
    with pytest.raises(InputError, match="Every cell would be masked"):
        starter.export(path, "barswa", Grid.from_bounds(-45, 30, -40, 35, 1), overwrite=True)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "earlier"


def test_a_raster_that_a_full_disk_cut_short_is_never_kept(starter, tmp_path, monkeypatch):
    copy = rasterio.shutil.copy

    def copy_and_lose_the_end(source, target, **options):
        copy(source, target, **options)
        os.truncate(target, target.stat().st_size - 2000)

    monkeypatch.setattr(rasterio.shutil, "copy", copy_and_lose_the_end)
    with pytest.raises(RangescopeError, match="has room"):
        starter.export(tmp_path / "range.tif", "barswa", FIJI, mask="none")
    assert not any(tmp_path.iterdir())


def test_a_validator_accepts_it_as_cloud_optimised(plain_path, tmp_path):
    grid = Grid.from_bounds(-30, 0, 60, 70, 0.1)
    rangescope.load(plain_path).export(tmp_path / "out.tif", "barswa", grid, weeks="1-2")
    assert cog_validate(tmp_path / "out.tif", strict=True, quiet=True) == (True, [], [])


@pytest.mark.skipif(not shutil.which("gdallocationinfo"), reason="GDAL's tools are not installed")
@pytest.mark.parametrize(
    ("crs", "resolution"), [("EPSG:4326", 0.1), ("EPSG:3035", 10_000), ("EPSG:25833", 9000), ("EPSG:4258", 0.1)]
)
def test_gdals_own_tools_find_the_right_value_at_a_place(network, tmp_path, crs, resolution):
    path = tmp_path / "out.tif"
    network.export(path, "Alpine Chough", Grid.from_bounds(9, 45, 14, 50, resolution, crs), weeks="21-22")
    info = json.loads(subprocess.check_output(["gdalinfo", "-json", path]))
    assert info["coordinateSystem"]["wkt"].endswith(f'ID["EPSG",{crs[5:]}]]')
    assert [(band["description"], band["noDataValue"]) for band in info["bands"]][1] == ("Week 22, 8-14 Jun", "NaN")
    for lat, lon in ((47.05, 11.05), (49.55, 9.55)):
        found = subprocess.check_output(["gdallocationinfo", "-valonly", "-wgs84", path, str(lon), str(lat)]).split()
        expected = network.predict(lat, lon, [21, 22])[:, network.species.index("Alpine Chough")]
        assert_allclose(list(map(float, found)), expected, atol=0.05)


@pytest.mark.parametrize(
    ("crs", "bounds", "resolution"),
    [
        ("EPSG:8857", (-180, -90, 180, 90), 900_000),
        ("EPSG:3832", (170, -25, -170, -10), 150_000),  # across 180 degrees
        ("EPSG:3413", (-180, 60, 180, 90), 400_000),  # around the pole
        ("EPSG:2263", (-75, 40, -73, 41.5), 60_000),  # in feet
        ("+proj=ortho +lat_0=40 +lon_0=-80 +datum=WGS84", (-180, -90, 180, 90), 900_000),
    ],
)
def test_a_projected_raster_equals_predict_and_is_empty_off_the_world(network, tmp_path, crs, bounds, resolution):
    network.export(tmp_path / "out.tif", "Sooty Shearwater", Grid.from_bounds(*bounds, resolution, crs), weeks=30)
    with rasterio.open(tmp_path / "out.tif") as raster:
        assert raster.res == (resolution, resolution)
        (values,), (rows, columns) = raster.read(), np.nonzero(np.isfinite(raster.read(1)))
        lon, lat = rasterio.warp.transform(raster.crs, "EPSG:4326", *raster.xy(rows, columns))
    expected = network.predict(lat, lon, 30)[:, network.species.index("Sooty Shearwater")]
    assert_allclose(values[rows, columns], expected, atol=1e-3)
    if crs == "EPSG:8857":  # of equal area, so its cells must add up to the Earth
        assert len(rows) * (resolution / 1000) ** 2 == pytest.approx(510e6, rel=0.03)


def test_masks_hold_in_a_projection(starter, tmp_path):
    def km2(place, **options):
        grid = Grid.covering(place.bounds, 4000, "EPSG:8859")  # Equal Earth, centred on the Pacific
        starter.export(tmp_path / "out.tif", "barswa", grid, weeks=1, overwrite=True, **options)
        with rasterio.open(tmp_path / "out.tif") as raster:
            return np.isfinite(raster.read()).sum() * 16

    assert 30_355 < km2(Area.find("Lesotho"), area=Area.find("Lesotho")) < 30_355 * 1.15
    assert 268_000 < km2(Area.from_ring("New Zealand", [-34, -34, -48, -48], [165, -175, -175, 165])) < 268_000 * 1.2


@pytest.mark.parametrize(
    ("weeks", "summary", "numbers", "name"),
    [
        ("year", "mean", range(1, 49), "Mean, the whole year"),
        ("winter", "max", [45, 46, 47, 48, 1, 2, 3, 4], "Maximum, 1 Dec-31 Jan"),
        ("2026-04-10..2026-04-30", "mean", [14, 15, 16], "Mean, 8 Apr-30 Apr"),
    ],
)
def test_summaries(network, tmp_path, weeks, summary, numbers, name):
    network.export(tmp_path / "out.tif", "barswa", Grid.from_bounds(5, 46, 9, 50, 1), weeks=weeks, summary=summary)
    (values,), lat, lon = read(tmp_path / "out.tif")
    weekly = [network.predict(lat, lon, week)[:, network.species.index("barswa")] for week in numbers]
    assert_allclose(values, getattr(np, summary)(weekly, axis=0), atol=1e-4)
    with rasterio.open(tmp_path / "out.tif") as raster:
        assert raster.descriptions == (name,)


def test_many_species_get_a_file_each_with_their_own_mask(network, tmp_path):
    rows = [network.species.index("Brown Booby"), *range(3000, 3018)]  # more than are written at once
    report = network.export(tmp_path / "birds.tif", rows, FIJI, weeks=9)
    assert report.paths[0] == tmp_path / "birds_Sula-leucogaster.tif" and len(list(tmp_path.glob("*.tif"))) == 19
    for row, path in zip(rows, report.paths, strict=True):
        (values,), lat, lon = read(path)
        assert np.isnan(values).any() == (row != rows[0])
        assert_allclose(values[np.isfinite(values)], network.predict(lat, lon, 9)[np.isfinite(values), row], atol=1e-4)


def test_the_qgis_style_dates_each_band_and_never_replaces_the_users_own(starter, tmp_path):
    starter.export(tmp_path / "out.tif", "barswa", FIJI, weeks="48-1")
    december, january = ElementTree.parse(tmp_path / "out.qml").findall("temporal/ranges/range")
    assert december.get("begin")[4:] == "-12-22T00:00:00Z" and december.get("end") == january.get("begin")
    legend = ElementTree.parse(tmp_path / "out.qml").find(".//rampLegendSettings")
    assert starter._model.info.value_phrase in legend.get("maximumLabel")
    starter.export(tmp_path / "out.tif", "barswa", FIJI, layer="seasons", overwrite=True)
    assert [item.get("label") for item in ElementTree.parse(tmp_path / "out.qml").iter("item")] == list(SEASON_CLASSES)
    (tmp_path / "out.qml").write_text("<qgis>mine</qgis>")
    starter.export(tmp_path / "out.tif", "barswa", FIJI, weeks=1, overwrite=True)
    assert (tmp_path / "out.qml").read_text() == "<qgis>mine</qgis>"


@pytest.mark.parametrize(
    ("crs", "resolution", "cause"),
    [("EPSG:3035", 0.5, "unit is the metre"), ("EPSG:4978", 1, "flat maps"), ("Mercator-ish", 1, "PROJ knows")],
)
def test_bad_coordinate_systems(crs, resolution, cause):
    with pytest.raises(InputError, match=cause):
        Grid.from_bounds(5, 45, 15, 55, resolution, crs)


@pytest.mark.parametrize("lat", [10.13, 55.57, 78.31])
def test_an_area_far_smaller_than_a_projected_cell_keeps_its_cell(starter, tmp_path, lat):
    plot = Area.from_ring("plot", [lat, lat, lat + 0.001], [12.3, 12.301, 12.3])
    grid = Grid.from_bounds(5, lat - 3, 20, lat + 3, 50_000, "EPSG:3413")
    starter.export(tmp_path / "out.tif", "barswa", grid, weeks=1, area=plot, mask="none")
    with rasterio.open(tmp_path / "out.tif") as raster:
        (x,), (y,) = rasterio.warp.transform("EPSG:4326", raster.crs, [12.3], [lat])
        assert np.isfinite(next(raster.sample([(x, y)]))).all()
