"""A SatBird folder as it is published (Teng et al. 2023), for summer or winter."""

import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.raster_files import open_raster
from rangescope.models.mitree import paper
from rangescope.models.rasters.chips import Chips
from rangescope.name_lists import read_lines
from rangescope.species import Species
from rangescope.surveys.observations import Observations, ReadingReport
from rangescope.tables.coordinates import has_place, place_columns
from rangescope.tables.opening import open_table
from rangescope.weeks import SEASONS

SPLITS = ("train", "valid", "test")


class Hotspot(NamedTuple):
    name: str
    lat: float  # NaN if it cannot be read
    lon: float
    split: str


def is_satbird(path: Path) -> bool:
    return (path / "train_split.csv").is_file()


class SatBird:
    """Its range maps are a pickle, which could run code, so they are never read."""

    shapes = paper.SHAPES

    def __init__(self, folder: Path, season: str | None = None) -> None:
        self._folder = folder
        season = season or next((name for name in SEASONS if name in folder.resolve().name.lower()), None)
        if season is None:
            message = f"The name of {folder} does not tell whether it is summer or winter. Give the season."
            raise InputError(message, options=["season"])
        environment = [folder / name for name in ("environmental", "environmental_data")]
        self._environment = next((path for path in environment if path.is_dir()), environment[0])
        listed = [hotspot for split in SPLITS for hotspot in _hotspots(folder, split)]
        placed = [hotspot for hotspot in listed if abs(hotspot.lat) <= 90 and abs(hotspot.lon) <= 180]
        distinct = sorted(set(placed), key=lambda hotspot: (SPLITS.index(hotspot.split), hotspot.name))
        whole = [hotspot for hotspot in distinct if all(path.is_file() for path in self._files(hotspot.name))]
        if not whole:
            raise InputError(f"No hotspot of {folder} has coordinates, an image, an environment and a target.")
        self._ids, lat, lon, splits = (np.array(column) for column in zip(*whole, strict=True))
        self.splits = {name: np.flatnonzero(splits == name) for name in SPLITS}
        rates = self._rates()
        counts = {
            "without usable coordinates": len(listed) - len(placed),
            "listed twice": len(placed) - len(distinct),
            "without their files": len(distinct) - len(whole),
        }
        skipped = {reason: count for reason, count in counts.items() if count}
        report = ReadingReport(folder.resolve().name, f"SatBird {season}", len(listed), skipped)
        self.observations = Observations.of_season(self._species(rates.shape[1]), lat, lon, rates, season, report)

    def cut(self, sites: Integers) -> Chips:
        images, soils, climates = zip(*(self._chips(hotspot) for hotspot in self._ids[sites]), strict=True)
        return Chips(dict(zip(self.shapes, map(np.stack, (images, soils, climates)), strict=True)))

    def _files(self, hotspot: str) -> tuple[Path, Path, Path]:
        name = Path(hotspot).name
        return (
            self._folder / f"images/{name}.tif",
            self._environment / f"{name}.npy",
            self._folder / f"targets/{name}.json",
        )

    def _rates(self) -> Floats:
        rows: list[Floats] = []
        for hotspot in self._ids:
            path = self._files(hotspot)[2]
            try:
                rates = np.array(json.loads(path.read_bytes())["probs"], dtype=np.float32)
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{path} has no list of probs. Unpack the dataset again.") from error
            if rates.ndim != 1 or (rows and rates.shape != rows[0].shape) or not ((rates >= 0) & (rates <= 1)).all():
                raise InputError(f"{path} does not hold one rate from 0 to 1 for each species.")
            rows.append(rates)
        return np.stack(rows)

    def _species(self, count: int) -> tuple[Species, ...]:
        """The archives come without names. A species_list*.txt in the folder, in the targets' order, gives them."""
        path = next(iter(sorted(self._folder.glob("species_list*.txt"))), None)
        if path is None:
            return tuple(Species(str(index), f"Species {index}", f"Species {index}") for index in range(count))
        names = read_lines(path)
        if len(names) != count:
            raise InputError(f"{path.name} names {len(names)} species, but the targets have {count}.")
        return tuple(Species("", name, name) for name in names)

    def _chips(self, hotspot: str) -> tuple[Floats, Floats, Floats]:
        image_path, environment_path, _ = self._files(hotspot)
        size = self.shapes["image"].size
        variables = len(paper.CLIMATE_UNITS)
        try:
            # Its georeferencing is absent or wrong, so the hotspot is taken to be in the middle.
            with (
                warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
                open_raster(image_path) as file,
            ):
                window = Window((file.width - size) // 2, (file.height - size) // 2, size, size)
                image = file.read([3, 2, 1, 4], window=window, out_dtype="float32")  # stored with blue first
            environment = np.load(environment_path).astype(np.float32)
        except (RasterioError, ValueError, IndexError, EOFError) as error:
            raise InputError(
                f"Cannot read the files of hotspot {hotspot}: {error} Unpack the dataset again."
            ) from error
        if image.shape[1:] != (size, size) or environment.shape != (variables + len(paper.SOIL_UNITS), 50, 50):
            raise InputError(f"Hotspot {hotspot} is not laid out as in SatBird's USA sets, with 27 by 50 by 50 values.")
        image[:, (image == 0).all(axis=0)] = np.nan
        # The environment is 50 cells across, with the hotspot in the middle.
        soil = environment[variables:, 23:27, 23:27]
        climate = environment[:variables, 25:26, 25:26]
        return image, soil, climate


def _hotspots(folder: Path, split: str) -> Iterator[Hotspot]:
    table = open_table(
        folder / f"{split}_split.csv",
        lambda header: header.has("hotspotid") and has_place(header),
        "hotspot_id, lat and lon",
    )
    (name,) = table.header.columns("hotspotid")
    place = place_columns(table.header, table.name)
    for _, cells in table.rows():
        try:
            lat, lon = place.read(cells)
        except InputError:
            lat = lon = np.nan
        yield Hotspot(cells[name].strip(), lat, lon, split)
