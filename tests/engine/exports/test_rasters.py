import os

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from numpy.testing import assert_allclose

import rangescope
from rangescope import Area, Grid, InputError, RangescopeError

FIJI = Grid.from_bounds(176.5, -19.5, -178, -15.5, 0.25)


def read(path):
    """Values [bands, cells], and the cells' centres by rasterio's reckoning."""
    with rasterio.open(path) as raster:
        lon, lat = (np.ravel(one) for one in raster.xy(*np.indices(raster.shape).reshape(2, -1)))
        return raster.read().reshape(raster.count, -1), lat, (lon + 180) % 360 - 180


@pytest.mark.parametrize(
    ("species", "grid"), [("Fiji Bush Warbler", FIJI), ("Barn Swallow", Grid.from_bounds(5, 45, 15, 55, 1))]
)
def test_a_raster_equals_predict_at_its_cell_centres(starter, tmp_path, species, grid):
    starter.export(tmp_path / "range.tif", species, grid, mask="none")
    values, lat, lon = read(tmp_path / "range.tif")
    assert values.max() > 0.2
    for week, band in enumerate(values, 1):
        assert_allclose(band, starter.predict(lat, lon, week)[:, starter.species.index(species)], atol=1e-4)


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
