"""Cloud-Optimised GeoTIFFs, written window by window."""

import zlib
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.transform import from_origin
from rasterio.windows import Window

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.files import AnyPath, atomic_write
from rangescope.geo.areas import Area
from rangescope.geo.grid import Grid
from rangescope.geo.masks import touches_area, touches_land
from rangescope.layers.catalogue import SEASON_CLASSES, Layer, Mask
from rangescope.layers.readout import layer_values
from rangescope.models.card import ModelInfo
from rangescope.models.model import Model
from rangescope.weeks import season_label, week_dates, week_label

MAX_VALUES = 10_000_000_000
_BLOCK = 256
_WINDOW = 2 * _BLOCK
_COMPRESS_DRAFT_ABOVE = 100_000_000  # values


def export_raster(
    model: Model,
    layer: Layer,
    grid: Grid,
    path: AnyPath,
    weeks: Sequence[int],
    mask: Mask = "auto",
    area: Area | None = None,
    *,
    overwrite: bool = False,
    progress: Callable[[float], None] = lambda _: None,
) -> None:
    """One band a week, or one for a layer of the whole year. Cells at sea or outside `area` are NaN, never 0.

    `progress` hears the share done, and may raise to cancel.
    """
    bands: list[int | None] = list(weeks) if layer.kind.weekly else [None]
    land_only = layer.masks_sea(model.info, mask)
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"A GeoTIFF's name must end in .tif, and {Path(path).name} does not.")
    if grid.size * len(bands) > MAX_VALUES:
        raise InputError(
            f"The raster would hold more than {MAX_VALUES:,} values. Choose a coarser resolution or fewer weeks."
        )
    with atomic_write(path, overwrite=overwrite) as draft, rasterio.Env(GDAL_CACHEMAX=200 * 2**20):
        plain = draft.with_name("plain.tif")
        try:
            with rasterio.open(plain, "w", **_profile(grid, len(bands))) as raster:
                _describe(raster, model.info, layer, bands, land_only, area)
                checksums = _fill(raster, model, layer, grid, weeks, land_only, area, progress)
            rasterio.shutil.copy(
                plain,
                draft,
                driver="COG",
                blocksize=_BLOCK,
                compress="deflate",
                predictor="yes",
                level=1,
                bigtiff="if_safer",
                num_threads="all_cpus",
                overview_resampling="nearest" if layer.kind.scale in ("week", "seasons") else "average",
            )
            _verify(draft, checksums)
        except (RasterioError, CPLE_BaseError) as error:
            raise OSError(str(error.__cause__ or error)) from error
        progress(1.0)


def _profile(grid: Grid, bands: int) -> dict[str, Any]:
    compression = {"compress": "zstd", "zstd_level": 1} if grid.size * bands > _COMPRESS_DRAFT_ABOVE else {}
    return {
        "driver": "GTiff",
        "width": grid.columns,
        "height": grid.rows,
        "count": bands,
        "dtype": "float32",
        "nodata": np.nan,
        "crs": "EPSG:4326",
        "transform": from_origin(grid.west, grid.north, grid.resolution, grid.resolution),
        "tiled": True,
        "blockxsize": _BLOCK,
        "blockysize": _BLOCK,
        "interleave": "band",
        "bigtiff": "if_safer",
        **compression,
    }


def _fill(
    raster: Any,
    model: Model,
    layer: Layer,
    grid: Grid,
    weeks: Sequence[int],
    land_only: bool,
    area: Area | None,
    progress: Callable[[float], None],
) -> list[tuple[Window, int]]:
    """Gives a checksum of each window that it writes."""

    def wanted(part: Grid) -> Any:
        cells = touches_area(part, area) if area else np.ones(part.shape, dtype=bool)
        return cells & touches_land(part) if land_only and cells.any() else cells

    # Masks come first, a bit a cell, so that progress counts only cells that cost anything.
    windows = [(row, column, part, np.packbits(wanted(part))) for row, column, part in grid.windows(_WINDOW)]
    total, done = sum(int(np.bitwise_count(bits).sum()) for *_, bits in windows), 0
    if not total:
        raise InputError("Every cell would be masked, as sea or as outside the area. Check the box, or mask none.")

    def advance(cells: int) -> None:
        nonlocal done
        done += cells
        progress(0.95 * done / total)

    any_covered, checksums = False, []
    for row, column, part, bits in windows:
        cells = np.flatnonzero(np.unpackbits(bits, count=part.size))
        lat, lon = part.centres()
        values = np.full((raster.count, part.size), np.nan, dtype=np.float32)
        values[:, cells] = layer_values(model, layer, lat[cells], lon[cells], weeks, advance)
        window = Window(column, row, part.columns, part.rows)
        raster.write(values.reshape(-1, *part.shape), window=window)
        checksums.append((window, _checksum(values)))
        any_covered |= not np.isnan(values[0]).all()
    if not any_covered:
        raise InputError("Not covered: the model's inputs reach none of those cells. Check the box.")
    return checksums


def _verify(path: Path, checksums: list[tuple[Window, int]]) -> None:
    """When the disk fills, GDAL can leave a file short without raising anything."""
    with rasterio.open(path, num_threads="all_cpus") as raster:
        if any(_checksum(raster.read(window=window)) != expected for window, expected in checksums):
            raise OSError("it did not read back as it was written")


def _checksum(values: Floats) -> int:
    return zlib.crc32(values.data)


def _describe(
    raster: Any, info: ModelInfo, layer: Layer, bands: list[int | None], land_only: bool, area: Area | None
) -> None:
    tags = {
        "MODEL": info.card.name,
        "MODEL_VALUES": info.card.meaning,
        "LICENCE": info.card.licence,
        "CREDIT": info.card.credit,
        "LAYER": layer.name,
        "LAYER_MEANING": layer.kind.explanation,
        "MASK": "land" if land_only else "none",
        "SOFTWARE": f"Rangescope {version('rangescope')}",
    }
    if layer.species is not None:
        species = info.species[layer.species]
        tags |= {"SPECIES": species.scientific_name, "COMMON_NAME": species.common_name, "SPECIES_CODE": species.code}
    if layer.threshold is not None:
        tags["THRESHOLD"] = f"{layer.threshold:g}"
    if layer.kind.scale == "seasons":
        tags["CLASSES"] = "; ".join(f"{code}: {name}" for code, name in enumerate(SEASON_CLASSES))
    if area:
        tags["AREA"] = area.name
    raster.update_tags(**tags)
    whole = season_label(info.season).replace("–", "-") if info.season else layer.kind.title
    for band, week in enumerate(bands, 1):
        # A plain hyphen, since some GIS programs read band names as ASCII.
        raster.set_band_description(band, week_label(week).replace("–", "-") if week else whole)
        if week:
            first, last = week_dates(week)
            raster.update_tags(band, WEEK=week, FIRST_DAY=f"{first:%m-%d}", LAST_DAY=f"{last:%m-%d}")
        if layer.feature is not None:
            raster.set_band_unit(band, info.features[layer.feature].unit)
