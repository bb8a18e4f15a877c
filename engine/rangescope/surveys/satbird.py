"""A SatBird folder as it is published (Teng et al. 2023), for summer or winter."""

import json
import warnings
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.models.mitree import paper
from rangescope.models.rasters.chips import Chips
from rangescope.name_lists import read_lines
from rangescope.species import Species
from rangescope.surveys.formats import Columns
from rangescope.surveys.observations import Observations, ReadingReport
from rangescope.tables.reading import workspace
from rangescope.weeks import SEASONS

SPLITS = ("train", "valid", "test")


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
        listed = [(*row, split) for split in SPLITS for row in self._hotspots(folder / f"{split}_split.csv")]
        placed = [row for row in listed if None not in row and abs(row[1]) <= 90 and abs(row[2]) <= 180]
        whole = [row for row in placed if all(path.is_file() for path in self._files(row[0]))]
        if not whole:
            raise InputError(f"No hotspot of {folder} has coordinates, an image, an environment and a target.")
        self._ids, lat, lon, splits = (np.array(column) for column in zip(*whole, strict=True))
        self.splits = {name: np.flatnonzero(splits == name) for name in SPLITS}
        rates = self._rates()
        skipped = {"without coordinates or files": len(listed) - len(whole)} if len(whole) < len(listed) else {}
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

    @staticmethod
    def _hotspots(path: Path) -> list[tuple[str, float, float]]:
        needed = {"hotspotid", "lat", "lon"}
        with workspace(path) as space:
            columns = Columns(space.view("split", path, needed.issubset))
            if not needed <= columns.present:
                raise InputError(f"{path.name} needs the columns hotspot_id, lat and lon.")
            fields = f"{columns.text('hotspotid')} AS id, {columns.number('lat')}, {columns.number('lon')}"
            return space.db.sql(f"SELECT DISTINCT {fields} FROM split WHERE id IS NOT NULL ORDER BY id").fetchall()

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
        size, variables = self.shapes["image"].size, len(paper.CLIMATE_UNITS)
        try:
            # Its georeferencing is absent or wrong, so the hotspot is taken to be in the middle.
            with (
                warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
                rasterio.open(image_path) as file,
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
        return image, environment[variables:, 23:27, 23:27], environment[:variables, 25:26, 25:26]
