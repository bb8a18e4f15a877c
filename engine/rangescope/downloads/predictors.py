"""Fetching the paper's inputs for some places into one folder. What is there already is kept, so a run resumes."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
import requests
import shapely
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError, WindowError
from rasterio.windows import Window

from rangescope.arrays import Floats
from rangescope.downloads.files import fetch
from rangescope.downloads.sentinel import PROVIDERS, Box, Provider, clearest_scene
from rangescope.errors import DownloadError, InputError
from rangescope.files import atomic_write
from rangescope.geo.areas import Area
from rangescope.models.mitree import paper
from rangescope.models.rasters.shapes import CLIMATE, IMAGE, SOIL

MAX_IMAGE_TILES = 150_000
# Imagery comes in squares of a fixed lattice, so that neighbouring sites and later runs share them.
_SITE_TILE, _AREA_TILE, _SOIL_TILE = 0.01, 0.1, 0.25
_IMAGE_REACH, _SOIL_REACH = 0.004, 0.007  # half a chip, in degrees of latitude, with room to spare
_BYTES_A_SQUARE_DEGREE = {IMAGE: 5e8, SOIL: 2e6}
_CLIMATE_TILE_BYTES, _ECOREGION_BYTES = 4e8, 7e7
_REMOTE = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_HTTP_MAX_RETRY": 2, "GDAL_HTTP_TIMEOUT": 60}


@dataclass(frozen=True)
class Services:
    imagery: Provider = PROVIDERS["planetary-computer"]
    worldclim: str = "https://geodata.ucdavis.edu/climate/worldclim/2_1/tiles/tile"
    soilgrids: str = "https://files.isric.org/soilgrids/former/2017-03-10/data"
    ecoregions: str = "https://dmap-prod-oms-edc.s3.us-east-1.amazonaws.com/ORD/Ecoregions/us/us_eco_l4.zip"


class Part(NamedTuple):
    """One source, and what is still to be fetched from it. A step gives False if there was nothing to be had."""

    name: str
    licence: str
    estimated_bytes: float
    steps: list[Callable[[], bool]]


class Plan:
    def __init__(
        self, folder: Path, where: Area | tuple[Floats, Floats], season: str, year: int, services: Services
    ) -> None:
        """`where` is an area, or the latitudes and longitudes of sites. Nothing is fetched until a step is run."""
        if not 2016 <= year <= 2100:
            raise InputError(f"Sentinel-2 has no imagery of {year}. Choose 2016 or later.")
        self._folder, self._services, self._images = folder, services, f"sentinel2-{season}-{year}"
        self._period = f"{year}-06-01/{year}-07-31" if season == "summer" else f"{year}-12-01/{year + 1}-01-31"
        side = _AREA_TILE if isinstance(where, Area) else _SITE_TILE
        images = self._missing(self._images, _squares(where, side, _IMAGE_REACH))
        soils = self._missing("soilgrids", _squares(where, _SOIL_TILE, _SOIL_REACH))
        numbers = {
            1 + round((west + 180) / 30) + 12 * round((90 - north) / 30) for west, _, _, north in _squares(where, 30, 0)
        }
        climates = [f"tile_{number}_wc2.1_30s_bio.tif" for number in sorted(numbers)]
        climate_steps = self._whole_files("worldclim", {name: f"{services.worldclim}/{name}" for name in climates})
        ecoregion_steps = self._whole_files("", {"us_eco_l4.zip": services.ecoregions})
        self.parts = [
            Part("Sentinel-2 imagery", "Copernicus Sentinel data: free and open, with credit",
                 len(images) * side**2 * _BYTES_A_SQUARE_DEGREE[IMAGE], [partial(self._image, *one) for one in images]),
            Part("WorldClim 2.1", "non-commercial use only; no redistribution",
                 len(climate_steps) * _CLIMATE_TILE_BYTES, climate_steps),
            Part("SoilGrids 2017", "ODbL", len(soils) * _SOIL_TILE**2 * _BYTES_A_SQUARE_DEGREE[SOIL],
                 [partial(self._soil, *one) for one in soils]),
            Part("EPA ecoregions", "public domain; the contiguous USA only",
                 len(ecoregion_steps) * _ECOREGION_BYTES, ecoregion_steps),
        ]  # fmt: skip

    def run(self, progress: Callable[[str], None] = lambda _: None) -> tuple[Path, int]:
        """Fetch everything and describe it. Gives the description's path, and how many squares had nothing."""
        empty = 0
        for part in self.parts:
            for step in part.steps:
                try:
                    with rasterio.Env(**_REMOTE):
                        empty += not step()
                except (RasterioError, CPLE_BaseError, requests.RequestException, KeyError) as error:
                    raise DownloadError(f"{part.name} failed: {error!r}. Run the command again to go on.") from error
                progress(part.name)
        if not any((self._folder / self._images).glob("*.tif")):
            raise DownloadError(f"No clear imagery was found for {self._period}. Try another year.")
        return self._describe(), empty

    def _missing(self, subfolder: str, boxes: Sequence[Box]) -> list[tuple[Path, Box]]:
        named = [(self._folder / subfolder / ("_".join(f"{edge:g}" for edge in box) + ".tif"), box) for box in boxes]
        return [(path, box) for path, box in named if not path.exists()]

    def _whole_files(self, subfolder: str, addresses: dict[str, str]) -> list[Callable[[], bool]]:
        def step(name: str) -> bool:
            return fetch(addresses[name], self._folder / subfolder, name).exists()

        return [partial(step, name) for name in addresses if not (self._folder / subfolder / name).exists()]

    def _image(self, path: Path, box: Box) -> bool:
        if scene := clearest_scene(self._services.imagery, box, self._period):
            _write(path, scene.pixels, scene.crs, scene.transform, 0, SCENE=scene.name)
        return scene is not None

    def _soil(self, path: Path, box: Box) -> bool:
        layers = []
        for name in paper.SOIL_UNITS:
            depth = "" if name == "bdticm" else "_sl3"  # 15 cm; depth to bedrock has no layers
            with rasterio.open(f"{self._services.soilgrids}/{name.upper()}_M{depth}_250m_ll.tif") as raster:
                try:
                    window = Window(*map(round, raster.window(*box).flatten())).intersection(
                        Window(0, 0, raster.width, raster.height)
                    )
                except WindowError:
                    return False
                layers.append(raster.read(1, window=window, masked=True, out_dtype="float32").filled(np.nan))
                crs, transform = raster.crs, raster.window_transform(window)
        _write(path, np.stack(layers), crs, transform, np.nan)
        return True

    def _describe(self) -> Path:
        patterns = {IMAGE: f"{self._images}/*.tif", SOIL: "soilgrids/*.tif", CLIMATE: "worldclim/*.tif"}
        lines = ["version = 1"]
        for name, shape in paper.SHAPES.items():
            fields = {"files": [patterns[name]], "channels": shape.channels, "units": shape.units, "size": shape.size}
            fields |= {"metres": shape.metres} if shape.metres else {}
            lines += [
                "",
                f"[{name}]",
                *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()),
            ]
        path = self._folder / f"{self._images.removeprefix('sentinel2-')}.toml"
        if not path.exists():  # the user may have edited it
            with atomic_write(path, overwrite=False) as draft:
                draft.write_text("\n".join([*lines, "", "[ecoregions]", 'file = "us_eco_l4.zip"', ""]), "utf-8")
        return path


def _squares(where: Area | tuple[Floats, Floats], side: float, reach: float) -> list[Box]:
    """The squares of a lattice that lie within `reach` of the area or the sites."""
    if isinstance(where, Area):
        if where.geometry.area / side**2 > MAX_IMAGE_TILES:
            raise InputError(f"{where.name} is too large for 10 m imagery. Give a smaller area, or a list of sites.")
        shapes = shapely.get_parts(where.geometry)
    else:
        shapes = shapely.points(where[1], where[0])
    cells: set[tuple[int, int]] = set()
    for shape in shapes:
        cells |= set(_cells_near(shape, side, reach))
        if len(cells) > MAX_IMAGE_TILES * 4:
            raise InputError("There are too many sites to fetch imagery for at once. Split them by region.")
    return [
        (round(x * side, 6), round(y * side, 6), round((x + 1) * side, 6), round((y + 1) * side, 6))
        for x, y in sorted(cells)
    ]


def _cells_near(shape: Any, side: float, reach: float) -> Iterator[tuple[int, int]]:
    west, south, east, north = shape.bounds
    wide = reach / max(math.cos(math.radians(max(abs(south), abs(north)))), 0.05)
    columns = np.arange(math.floor((west - wide) / side), math.floor((east + wide) / side) + 1)
    for y in range(math.floor((south - reach) / side), math.floor((north + reach) / side) + 1):
        boxes = shapely.box(
            columns * side - wide, y * side - reach, (columns + 1) * side + wide, (y + 1) * side + reach
        )
        yield from ((x, y) for x in columns[shapely.intersects(boxes, shape)].tolist())


def _write(path: Path, pixels: Any, crs: Any, transform: Any, nodata: float, **tags: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    layout = dict(zip(("count", "height", "width"), pixels.shape, strict=True), dtype=pixels.dtype, compress="deflate")
    with (
        atomic_write(path, overwrite=True) as draft,
        rasterio.open(draft, "w", crs=crs, transform=transform, nodata=nodata, **layout) as raster,
    ):
        raster.write(pixels)
        raster.update_tags(**tags)
