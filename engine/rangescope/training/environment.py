"""The environment that a geomodel learns to predict: named features from rasters or H3 cells, on one world grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.features
import shapely
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.transform import from_origin
from rasterio.vrt import WarpedVRT

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.land import WORLD, distance_map
from rangescope.geo.raster_files import open_raster
from rangescope.models.card import Feature
from rangescope.surveys import h3
from rangescope.tables.reading import workspace
from rangescope_resources import FOLDER

SHIPPED = "shipped"
MAX_FEATURES = 128
_TRANSFORM = from_origin(WORLD.west, WORLD.north, WORLD.resolution, WORLD.resolution)
# Upstream's columns, as `column_key` spells them: name, unit, and the factor to that unit.
_H3_FEATURES = {
    "temperaturec": ("Mean temperature", "°C", 1),
    "precipitationmm": ("Precipitation", "mm a year", 1),
    "elevationm": ("Elevation", "m", 1),
    "canopyheightm": ("Canopy height", "m", 1),
    "waterfraction": ("Surface water", "%", 100),
    "urbanfraction": ("Built-up land", "%", 100),
}
_H3_BOOKKEEPING = {"h3index", "geometry", "h3resolution", "targetkm", *h3.WEEK_COLUMNS}
_IGBP = (
    "Evergreen needleleaf forest", "Evergreen broadleaf forest", "Deciduous needleleaf forest",
    "Deciduous broadleaf forest", "Mixed forest", "Closed shrubland", "Open shrubland", "Woody savanna", "Savanna",
    "Grassland", "Wetland", "Cropland", "Urban land", "Cropland mosaic", "Snow and ice", "Bare ground", "Water",
)  # fmt: skip

_Layer = tuple[str, str, Floats]  # name, unit, values on the world grid


@dataclass(frozen=True)
class Environment:
    features: tuple[Feature, ...]
    values: Floats  # [rows, columns, features], standardised; NaN where unknown

    def at(self, lat: Floats, lon: Floats) -> Floats:
        return self.values[WORLD.locate(lat, lon)]

    def only(self, names: Sequence[str]) -> "Environment":
        chosen = [[feature.name for feature in self.features].index(name) for name in names]
        return Environment(tuple(self.features[index] for index in chosen), self.values[..., chosen])


def read_environment(sources: Sequence[AnyPath] = (SHIPPED,)) -> Environment:
    """Features are standardised over land. Of two with the same name, the first is kept."""
    land = distance_map("land") == 0
    features: dict[str, Feature] = {}
    standardised = []
    for source in sources:
        path = FOLDER / "environment.tif" if source == SHIPPED else Path(source)
        for name, unit, values in _h3_layers(path) if path.suffix.lower() == ".parquet" else _raster_layers(path):
            known = values[land & np.isfinite(values)]
            if name in features or not known.size or known.min() == known.max():
                continue
            if len(features) == MAX_FEATURES:
                raise InputError(f"The environment has more than {MAX_FEATURES} features. Leave some out.")
            mean = float(known.mean())
            spread = float(known.std())
            features[name] = Feature(name, unit, mean, spread, float(np.nanmin(values)), float(np.nanmax(values)))
            standardised.append(((values - mean) / spread).astype(np.float32))
    if not features:
        raise InputError("The environment has no feature that varies over land. Give a raster or an H3 table that has.")
    return Environment(tuple(features.values()), np.stack(standardised, axis=-1))


def _raster_layers(path: Path) -> Iterator[_Layer]:
    grid = {"crs": "EPSG:4326", "transform": _TRANSFORM, "height": WORLD.rows, "width": WORLD.columns}
    try:
        with open_raster(path) as raster:
            if raster.crs is None:
                raise InputError(f"{path.name} has no coordinate system. Assign it one in a GIS.")
            with WarpedVRT(raster, dtype="float32", nodata=np.nan, resampling=Resampling.average, **grid) as world:
                for band in range(raster.count):
                    name = raster.descriptions[band] or (f"{path.stem} {band + 1}" if raster.count > 1 else path.stem)
                    values = world.read(band + 1) * raster.scales[band] + raster.offsets[band]
                    yield name, raster.units[band] or "", values
    except RasterioError as error:
        raise InputError(f"Cannot read {path.name} as a raster: {error}") from error


def _h3_layers(path: Path) -> Iterator[_Layer]:
    with workspace(path) as space:
        present = space.view("cells", path)
        if "geometry" not in present:
            raise InputError(f"{path.name} has no geometry column. Give upstream's GeoParquet of H3 cells.")
        keys = [key for key in space.db.sql("FROM cells").columns if key not in _H3_BOOKKEEPING]
        numbers = "".join(f', coalesce(try_cast("{key}" AS DOUBLE), \'NaN\') AS "{key}"' for key in keys)
        table = space.db.sql(f"SELECT geometry {numbers} FROM cells").fetchnumpy()
    owners = _cell_numbers(h3.polygons(table["geometry"]))
    for key in keys:
        values = np.append(np.asarray(table[key]), np.nan)[owners]
        if key == "landcoverclass":
            for number, cover in enumerate(_IGBP, 1):
                yield cover, "%", np.where(np.isnan(values), np.nan, 100.0 * (values == number))
        else:
            name, unit, factor = _H3_FEATURES.get(key, (key, "", 1))
            yield name, unit, values * factor


def _cell_numbers(cells: Any) -> Any:
    """The cell under each place of the world grid, or -1."""
    shapes = []
    for number, cell in enumerate(cells):
        if cell.bounds[2] - cell.bounds[0] <= 180:
            shapes.append((cell, number))
            continue
        # It crosses 180 degrees, so it is drawn at both edges of the map.
        eastern = shapely.transform(cell, lambda xy: np.column_stack([xy[:, 0] % 360, xy[:, 1]]))
        shapes += [(eastern, number), (shapely.transform(eastern, lambda xy: xy - (360, 0)), number)]
    return rasterio.features.rasterize(shapes, WORLD.shape, fill=-1, transform=_TRANSFORM, dtype="int32")
