from pathlib import Path

import numpy as np
import pytest
import rasterio
from rasterio.transform import from_origin

from rangescope import InputError
from rangescope.geo.raster_files import open_raster
from rangescope.geo.sampling import Tile


def write(path, value):
    """Four by four degrees, from 10 E and 54 N."""
    layout = {"width": 4, "height": 4, "count": 1, "dtype": "uint8", "crs": "EPSG:4326"}
    with rasterio.open(path.parent / "draft.tif", "w", transform=from_origin(10, 54, 1, 1), **layout) as raster:
        raster.write(np.full((1, 4, 4), value, np.uint8))
    return (path.parent / "draft.tif").rename(path)


def vrt_of(path):
    source = f"<SimpleSource><SourceFilename>{path}</SourceFilename></SimpleSource>"
    band = f"<VRTRasterBand dataType='Byte' band='1'>{source}</VRTRasterBand>"
    return f"<VRTDataset rasterXSize='4' rasterYSize='4'>{band}</VRTDataset>"


@pytest.mark.parametrize("name", ["my!dem.tif", "dem.tif?x.tif", "dem.tif#2.TIF", "zip:dem.tif", "50%41.tiff"])
def test_a_path_is_only_a_path(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "dem.tif", 1)
    try:
        write(tmp_path / name, 2)
    except OSError:
        pytest.skip("this system does not allow the name")
    assert Tile(Path(name), None).cut(np.array([52.0]), np.array([12.0]), 1, 100).item() == 2


@pytest.mark.parametrize("name", ["layer.tif", "layer.img", "layer.vrt"])
def test_a_raster_cannot_stand_for_another_file(tmp_path, name):
    (tmp_path / name).write_text(vrt_of(write(tmp_path / "private.tif", 7)))
    with pytest.raises(InputError, match="GeoTIFF"):
        open_raster(tmp_path / name)


@pytest.mark.parametrize("sidecar", ["layer.tif.msk", "layer.tif.ovr"])
def test_nor_can_its_mask_or_overviews(tmp_path, sidecar):
    (tmp_path / sidecar).write_text(vrt_of(write(tmp_path / "private.tif", 7)))
    with pytest.raises(InputError, match="mask"):
        open_raster(write(tmp_path / "layer.tif", 1))


def test_a_bands_description_and_scale_are_kept(tmp_path):
    with rasterio.open(write(tmp_path / "dem.tif", 3), "r+") as raster:
        raster.descriptions = ["Height"]
        raster.scales = [10]
    tile = Tile(tmp_path / "dem.tif", None)
    assert tile.names == ["Height"]
    assert tile.cut(np.array([52.0]), np.array([12.0]), 1, 100).item() == 30
