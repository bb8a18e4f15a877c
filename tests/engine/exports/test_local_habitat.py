"""Local habitat in the files that users take away."""

import csv
import json

import numpy as np
import pytest
import rasterio
import xarray
from numpy.testing import assert_allclose
from PIL import Image
from rasterio.transform import from_origin
from tests.support.landscape import write_raster

import rangescope
from rangescope import Grid

QUETZAL = "Resplendent Quetzal"
TALAMANCA = Grid.from_bounds(-84.2, 9.2, -83.2, 10.2, 0.05)


def first_row(path):
    with path.open(encoding="utf-8") as file:
        return next(csv.DictReader(file))


@pytest.fixture(scope="module")
def flat_land(tmp_path_factory):
    """A user's raster, by which the mountains are a plain at sea level."""
    path = tmp_path_factory.mktemp("rasters") / "flat.tif"
    write_raster(path, np.full((1, 300, 300), 5, np.float32), "EPSG:4326", from_origin(-85, 11, 0.01, 0.01))
    return path


@pytest.mark.parametrize("recorded", ["on", "off", "on (elevation from flat.tif)"])
def test_every_export_records_it(tmp_path, flat_land, recorded):
    model = rangescope.load(local_habitat=recorded != "off", elevation=flat_land if "flat" in recorded else None)
    (tmp_path / "sites.csv").write_text("site,lat,lon\nA,9.6,-83.8\n")
    (tmp_path / "results.csv").write_text(f"Start,Common name,Confidence\n0,{QUETZAL},0.5\n")
    model.export(tmp_path / "a.tif", QUETZAL, TALAMANCA, weeks=20)
    model.export(tmp_path / "a.geojson", QUETZAL, TALAMANCA, weeks=20, threshold=0)
    model.export_statistics(tmp_path / "a.csv", QUETZAL, "Cartago", weeks=20)
    model.export_figure(tmp_path / "a.png", QUETZAL, weeks=20, view=(9.6, -83.8, 1), size=(300, 200))
    model.export_atlas(tmp_path / "a.zarr", QUETZAL, TALAMANCA, weeks=20)
    model.export_site_lists(tmp_path / "lists", tmp_path / "sites.csv")
    with rasterio.open(tmp_path / "a.tif") as raster, Image.open(tmp_path / "a.png") as picture:
        found = [raster.tags()["LOCAL_HABITAT"], picture.info["local_habitat"]]
        values = raster.read()
    atlas = xarray.open_zarr(tmp_path / "a.zarr", chunks=None)
    found += [
        json.loads((tmp_path / "a.geojson").read_text("utf-8"))["features"][0]["properties"]["local_habitat"],
        first_row(tmp_path / "a.csv")["local_habitat"],
        first_row(tmp_path / "lists/index.csv")["local_habitat"],
        atlas.attrs["local_habitat"],
    ]
    assert found == [recorded] * 6
    assert_allclose(atlas["range"][0], values, atol=2e-5)
    # These two files have no room for it, so their reports say it.
    checked = model.annotate(tmp_path / "results.csv", tmp_path / "checked.csv", lat=9.6, lon=-83.8)
    listed = model.species_list(model.at(9.6, -83.8)).save(tmp_path / "species_list.txt")
    for report in (checked, listed):
        assert ("with local habitat" in str(report)) == (recorded != "off")


def test_a_users_raster_changes_the_values(starter, flat_land):
    on_the_plain = rangescope.load(elevation=flat_land).range(QUETZAL, TALAMANCA, 20)
    assert on_the_plain.max() < starter.range(QUETZAL, TALAMANCA, 20).max() / 2


def test_the_measured_layers_and_the_local_term_export(starter, tmp_path):
    starter.export(tmp_path / "height.tif", None, TALAMANCA, layer="measured:elevation")
    starter.export(tmp_path / "local.tif", QUETZAL, TALAMANCA, layer="local", weeks=20)
    chirripo_and_the_coast = [(-83.49, 9.48), (-84.02, 9.38)]
    with rasterio.open(tmp_path / "height.tif") as height, rasterio.open(tmp_path / "local.tif") as local:
        summit, coast = np.ravel(list(height.sample(chirripo_and_the_coast)))
        assert height.units == ("m",) and summit > 2800 and coast < 300
        in_the_mountains, by_the_sea = np.ravel(list(local.sample([(-83.8, 9.55), (-84.02, 9.38)])))
        assert in_the_mountains > by_the_sea + 1


def test_a_coarse_cell_keeps_a_mountain_bird_that_its_centre_lacks(starter, tmp_path):
    cell = Grid.from_bounds(-84.4, 9.2, -83.6, 10.0, 0.8)  # its centre is in a valley
    starter.export(tmp_path / "a.tif", QUETZAL, cell, weeks=20)
    fine = starter.range(QUETZAL, Grid.from_bounds(-84.4, 9.2, -83.6, 10.0, 0.02), 20)
    with rasterio.open(tmp_path / "a.tif") as raster:
        assert fine.mean() / 3 < raster.read().item() < fine.mean() * 3


def test_a_recorder_hears_the_best_habitat_around_it(starter, tmp_path):
    """A threshold between the value at the recorder and the best nearby tells which of the two was used."""
    lat, lon = 9.37, -83.7  # at the foot of the mountains
    at_the_recorder = starter.predict(lat, lon, 20)[0, starter.species.index(QUETZAL)]
    (tmp_path / "results.csv").write_text(f"Start,Common name,Confidence\n0,{QUETZAL},0.5\n")
    (tmp_path / "sites.csv").write_text(f"site,lat,lon,weeks\nA,{lat},{lon},20\n")
    starter.annotate(tmp_path / "results.csv", tmp_path / "checked.csv", lat=lat, lon=lon, when=20)
    nearby = float(first_row(tmp_path / "checked.csv")["range_score"])
    assert nearby > 1.2 * at_the_recorder
    for threshold, is_listed in ((0.95 * nearby, True), (1.05 * nearby, False)):
        labels = starter.species_list(starter.at(lat, lon), 20, threshold=threshold).labels
        starter.export_site_lists(tmp_path / "lists", tmp_path / "sites.csv", threshold=threshold, overwrite=True)
        assert (f"Pharomachrus mocinno_{QUETZAL}" in labels) == is_listed
        assert set((tmp_path / "lists/A.txt").read_text("utf-8").splitlines()) == set(labels)
