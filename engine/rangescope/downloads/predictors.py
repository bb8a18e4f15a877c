"""Fetching the paper's inputs for some places into one folder. What is there already is kept, so a run resumes."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
import requests
from rasterio.errors import WindowError
from rasterio.windows import Window

from rangescope.downloads.files import fetch
from rangescope.downloads.retries import DEFAULT_RETRIES, RetryPolicy
from rangescope.downloads.sentinel import PROVIDERS, RASTER_ERRORS, Box, Imagery, Provider
from rangescope.downloads.squares import squares_near
from rangescope.errors import DownloadError, InputError
from rangescope.files import atomic_write
from rangescope.geo.areas import Area
from rangescope.models.mitree import paper
from rangescope.models.rasters.shapes import CLIMATE, IMAGE, SOIL
from rangescope.surveys.places import PlaceTable

Step = Callable[[], bool]  # fetches one file, and gives False if there was nothing to be had

# The sides of the squares that are fetched, in degrees
_SITE_IMAGE_SIDE = 0.01
_AREA_IMAGE_SIDE = 0.1
_SOIL_SIDE = 0.25
_CLIMATE_SIDE = 30
# Half a chip, in degrees of latitude, with room to spare
_IMAGE_REACH = 0.004
_SOIL_REACH = 0.007

_IMAGE_BYTES_A_SQUARE_DEGREE = 5e8
_SOIL_BYTES_A_SQUARE_DEGREE = 2e6
_CLIMATE_TILE_BYTES = 4e8
_ECOREGION_BYTES = 7e7
_ECOREGION_FILE = "us_eco_l4.zip"
_FAILURES_IN_A_ROW = 3  # after which a service is taken to be down


@dataclass(frozen=True)
class Services:
    imagery: Provider = PROVIDERS["planetary-computer"]
    worldclim: str = "https://geodata.ucdavis.edu/climate/worldclim/2_1/tiles/tile"
    soilgrids: str = "https://files.isric.org/soilgrids/former/2017-03-10/data"
    ecoregions: str = "https://dmap-prod-oms-edc.s3.us-east-1.amazonaws.com/ORD/Ecoregions/us/us_eco_l4.zip"
    retries: RetryPolicy = DEFAULT_RETRIES


class Download(NamedTuple):
    """One source, and what is still to be fetched from it."""

    name: str
    licence: str
    estimated_bytes: float
    steps: list[Step]


class Plan:
    def __init__(self, folder: Path, where: Area | PlaceTable, season: str, year: int, services: Services) -> None:
        """Nothing is fetched until it is run."""
        if not 2016 <= year <= 2100:
            raise InputError(f"Sentinel-2 has no imagery of {year}. Choose 2016 or later.", options=["year"])
        self._folder = folder
        self._services = services
        self._imagery = Imagery(services.imagery, services.retries)
        self._name = f"{season}-{year}"
        self._image_folder = f"sentinel2-{self._name}"
        self._period = f"{year}-06-01/{year}-07-31" if season == "summer" else f"{year}-12-01/{year + 1}-01-31"
        self._is_sparse_year = year in services.imagery.sparse_years
        self.parts = [self._plan_images(where), self._plan_climate(where), self._plan_soil(where), self._plan_regions()]
        self.notes = [] if isinstance(where, Area) else list(where.notes)
        if self._is_sparse_year:
            self.notes.append(f"This provider is known to lack most scenes of {year}. Planetary Computer has them.")

    def run(self, progress: Callable[[str], None] = lambda _: None) -> tuple[Path, int]:
        """Fetch everything and describe it. Gives the description's path, and how many squares had nothing.

        A file that fails does not keep the others from being fetched. The error comes at the end.
        """
        images, *others = self.parts
        failures: list[str] = []
        empty = self._run_part(images, failures, progress)
        if not failures and not any((self._folder / self._image_folder).glob("*.tif")):
            advice = "Try another provider or year." if self._is_sparse_year else "Try another year."
            raise DownloadError(f"No clear imagery was found for {self._period}. {advice}", options=["year"])
        for part in others:
            empty += self._run_part(part, failures, progress)
        if failures:
            raise DownloadError(f"{' '.join(failures)} What was fetched is kept, so run it again to go on.")
        return self._describe(), empty

    def _run_part(self, part: Download, failures: list[str], progress: Callable[[str], None]) -> int:
        """Gives how many of its squares had nothing. If any step fails, it adds a sentence to `failures`."""
        empty = 0
        done = 0
        failed_in_a_row = 0
        cause = ""
        for step in part.steps:
            try:
                with rasterio.Env(**self._services.retries.gdal_options()):
                    found = step()
            except (*RASTER_ERRORS, requests.RequestException, DownloadError) as error:
                cause = str(error).rstrip(".")
                failed_in_a_row += 1
                if failed_in_a_row == _FAILURES_IN_A_ROW:
                    break
            else:
                failed_in_a_row = 0
                done += 1
                empty += 0 if found else 1
            progress(part.name)
        if done < len(part.steps):
            failures.append(f"{part.name} lacks {len(part.steps) - done:,} of {len(part.steps):,} files. {cause}.")
        return empty

    def _plan_images(self, where: Area | PlaceTable) -> Download:
        side = _AREA_IMAGE_SIDE if isinstance(where, Area) else _SITE_IMAGE_SIDE
        steps = self._square_steps(self._image_folder, squares_near(where, side, _IMAGE_REACH), self._fetch_image)
        size = len(steps) * side**2 * _IMAGE_BYTES_A_SQUARE_DEGREE
        return Download("Sentinel-2 imagery", "Copernicus Sentinel data: free and open, with credit", size, steps)

    def _plan_climate(self, where: Area | PlaceTable) -> Download:
        numbers = sorted(map(_worldclim_tile, squares_near(where, _CLIMATE_SIDE, 0)))
        names = [f"tile_{number}_wc2.1_30s_bio.tif" for number in numbers]
        steps = self._file_steps("worldclim", {name: f"{self._services.worldclim}/{name}" for name in names})
        size = len(steps) * _CLIMATE_TILE_BYTES
        return Download("WorldClim 2.1", "non-commercial use only; no redistribution", size, steps)

    def _plan_soil(self, where: Area | PlaceTable) -> Download:
        steps = self._square_steps("soilgrids", squares_near(where, _SOIL_SIDE, _SOIL_REACH), self._fetch_soil)
        return Download("SoilGrids 2017", "ODbL", len(steps) * _SOIL_SIDE**2 * _SOIL_BYTES_A_SQUARE_DEGREE, steps)

    def _plan_regions(self) -> Download:
        steps = self._file_steps("", {_ECOREGION_FILE: self._services.ecoregions})
        size = len(steps) * _ECOREGION_BYTES
        return Download("EPA ecoregions", "public domain; the contiguous USA only", size, steps)

    def _square_steps(self, subfolder: str, boxes: Sequence[Box], get: Callable[[Path, Box], bool]) -> list[Step]:
        paths = [self._folder / subfolder / ("_".join(f"{edge:g}" for edge in box) + ".tif") for box in boxes]
        return [partial(get, path, box) for path, box in zip(paths, boxes, strict=True) if not path.exists()]

    def _file_steps(self, subfolder: str, addresses: dict[str, str]) -> list[Step]:
        folder = self._folder / subfolder

        def step(name: str) -> bool:
            return fetch(addresses[name], folder, name, retries=self._services.retries).exists()

        return [partial(step, name) for name in addresses if not (folder / name).exists()]

    def _fetch_image(self, path: Path, box: Box) -> bool:
        scene = self._imagery.clearest_scene(box, self._period)
        if scene:
            _write(path, scene.pixels, scene.crs, scene.transform, 0, SCENE=scene.name)
        return scene is not None

    def _fetch_soil(self, path: Path, box: Box) -> bool:
        layers = []
        for name in paper.SOIL_UNITS:
            depth = "" if name == "bdticm" else "_sl3"  # 15 cm; depth to bedrock has no layers
            address = f"{self._services.soilgrids}/{name.upper()}_M{depth}_250m_ll.tif"
            with rasterio.open(address, driver="GTiff") as raster:
                wanted = Window(*map(round, raster.window(*box).flatten()))
                try:
                    window = wanted.intersection(Window(0, 0, raster.width, raster.height))
                except WindowError:
                    return False
                layers.append(raster.read(1, window=window, masked=True, out_dtype="float32").filled(np.nan))
                crs = raster.crs
                transform = raster.window_transform(window)
        _write(path, np.stack(layers), crs, transform, np.nan)
        return True

    def _describe(self) -> Path:
        path = self._folder / f"{self._name}.toml"
        if path.exists():  # the user may have edited it
            return path
        patterns = {IMAGE: f"{self._image_folder}/*.tif", SOIL: "soilgrids/*.tif", CLIMATE: "worldclim/*.tif"}
        lines = ["version = 1"]
        for name, shape in paper.SHAPES.items():
            fields = {"files": [patterns[name]], "channels": shape.channels, "units": shape.units, "size": shape.size}
            if shape.metres:
                fields["metres"] = shape.metres
            lines += ["", f"[{name}]"]
            lines += [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items()]
        lines += ["", "[ecoregions]", f'file = "{_ECOREGION_FILE}"', ""]
        with atomic_write(path, overwrite=False) as draft:
            draft.write_text("\n".join(lines), "utf-8")
        return path


def _worldclim_tile(box: Box) -> int:
    """They are numbered from 1 in rows of twelve, from the north-west."""
    west, _, _, north = box
    return 1 + round((west + 180) / _CLIMATE_SIDE) + 12 * round((90 - north) / _CLIMATE_SIDE)


def _write(path: Path, pixels: Any, crs: Any, transform: Any, nodata: float, **tags: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = pixels.shape
    layout = {"count": count, "height": height, "width": width, "dtype": pixels.dtype, "compress": "deflate"}
    with (
        atomic_write(path, overwrite=True) as draft,
        rasterio.open(draft, "w", crs=crs, transform=transform, nodata=nodata, **layout) as raster,
    ):
        raster.write(pixels)
        raster.update_tags(**tags)
