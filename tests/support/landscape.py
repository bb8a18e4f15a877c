"""A made-up landscape whose every pixel can be worked out from its place, and a folder in SatBird's layout."""

import json
import warnings

import numpy as np
import pyogrio.raw
import pyproj
import rasterio
import shapely
from rasterio.transform import from_origin

DESCRIPTION = """
[image]
files = ["image.tif"]
channels = ["easting", "northing", "flat"]
units = "km"
size = 32
metres = 1000
[soil]
files = ["soil *.tif"]
[climate]
files = ["warmth.tif", "warmth.tif"]
[ecoregions]
file = "regions.gpkg"
"""
TO_UTM = pyproj.Transformer.from_crs(4326, 32613, always_xy=True)


def write_raster(path, values, crs=None, transform=None, **more):
    count, height, width = values.shape
    with (
        warnings.catch_warnings(action="ignore"),
        rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, values.dtype, **more) as raster,
    ):
        raster.write(values)


def write_regions(path, west=-108, crs="EPSG:5070"):
    """West and east of 105 W, from 36 N to 42 N."""
    to_crs = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    halves = shapely.transform(
        shapely.segmentize(shapely.box([west, -105], 36, [-105, -102], 42), 0.1), to_crs, interleaved=False
    )
    fields = {"US_L3CODE": ["21", "25"], "US_L3NAME": ["Mountains", "Plains"], "NA_L1CODE": ["6", "6"]}
    columns = [np.array(column, dtype=object) for column in fields.values()]
    pyogrio.raw.write(path, shapely.to_wkb(halves), columns, list(fields), geometry_type="Polygon", crs=crs)


def write_landscape(folder):
    """The image, in UTM, holds its own coordinates. Soil, in two tiles, holds longitude, and warmth latitude."""
    east, north = np.meshgrid(150 + 0.5 * (np.arange(1400) + 0.5), 4750 - 0.5 * (np.arange(1600) + 0.5))
    image = np.stack([east, north, 0 * east]).astype(np.float32)
    write_raster(folder / "image.tif", image, "EPSG:32613", from_origin(150e3, 4750e3, 500, 500), compress="zstd")
    for west in (-109, -105):
        lon = np.tile(west + 0.05 * (np.arange(80) + 0.5), (1, 160, 1)).astype(np.float32)
        write_raster(folder / f"soil {west}.tif", lon, "EPSG:4326", from_origin(west, 43, 0.05, 0.05))
    lat = np.tile(43 - 0.1 * (np.arange(80)[:, None] + 0.5), (1, 1, 80)).astype(np.float32)
    lat[:, 60:70, 10:20] = -999  # 36 to 37 N, 108 to 107 W
    write_raster(folder / "warmth.tif", lat, "EPSG:4326", from_origin(-109, 43, 0.1, 0.1), nodata=-999)
    write_regions(folder / "regions.gpkg")
    (folder / "inputs.toml").write_text(DESCRIPTION)
    return folder / "inputs.toml"


def write_survey(path, sites=240):
    """The jay keeps to the west, the magpie to the north, and the raven is everywhere."""
    random = np.random.default_rng(0)
    rows = ["site_id,lat,lon,season,scientific_name,detections,visits"]
    for site, (lat, lon) in enumerate(
        zip(random.uniform(37.1, 41.9, sites), random.uniform(-107.9, -102.1, sites), strict=True)
    ):
        names = ["Corvus corax"] + ["Cyanocitta stelleri"] * int(lon < -105) + ["Pica hudsonia"] * int(lat > 39.5)
        rows += [f"{site},{lat:.4f},{lon:.4f},summer,{name},9,10" for name in names]
    path.write_text("\n".join(rows))
    return path


def write_satbird(folder, environment="environmental", species=670):
    """Band b of an image is 1000 * (b + 1) plus its column; an environment holds 100 * channel + row + column / 100."""
    random = np.random.default_rng(0)
    for name in ("images", environment, "targets"):
        (folder / name).mkdir(parents=True)
    for split, numbers in {"train": range(6), "valid": range(6, 8), "test": range(8, 11)}.items():
        rows = [f"{number},L{number},{-107.5 + number / 2},{38 + number / 4}," for number in numbers]
        (folder / f"{split}_split.csv").write_text("\n".join(["Unnamed: 0,hotspot_id,lon,lat,bio_1", *rows]))
        for number in numbers:
            side = 128 + 2 * number
            image = 1000 * np.arange(1, 5)[:, None, None] + np.arange(side) + np.zeros((side, 1))
            write_raster(folder / f"images/L{number}.tif", image.astype(np.float32 if number % 2 else np.uint16))
            values = 100 * np.arange(27)[:, None, None] + np.arange(50)[:, None] + np.arange(50) / 100 + number / 1000
            np.save(folder / environment / f"L{number}.npy", values.astype(np.float32))
            rates = (random.random(species) * (random.random(species) < 0.1)).round(2).tolist()
            (folder / f"targets/L{number}.json").write_text(json.dumps({"hotspot_id": f"L{number}", "probs": rates}))
    (folder / "images/._L0.tif").write_text("a resource fork")
    return folder
