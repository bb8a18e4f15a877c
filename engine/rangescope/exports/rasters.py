"""Cloud-Optimised GeoTIFFs, written window by window: a file a species, and a band a week."""

import math
import zlib
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError  # GDAL's own errors, which rasterio raises but does not export
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.transform import from_origin
from rasterio.windows import Window

from rangescope.errors import InputError
from rangescope.exports import qgis
from rangescope.exports.base import Estimate, Export, Progress, part_of
from rangescope.exports.coverage import Coverage
from rangescope.exports.wording import counted
from rangescope.files import AnyPath, atomic_writes, distinct_names
from rangescope.geo.crs import parse_crs
from rangescope.weeks import week_dates

MAX_VALUES = 10_000_000_000
_BLOCK = 256
_FILES_AT_ONCE = 16  # they share one encoding of each cell
_COMPRESS_DRAFT_ABOVE = 100_000_000  # values
_GDAL_CACHE_BYTES = 128 * 2**20
# Measured, with overviews.
_BYTES_A_VALUE = 3.8
_BYTES_A_CLASS = 0.3
_VALUES_WRITTEN_A_SECOND = 4e7

Checksums = list[tuple[Window, int]]


class RasterExport(Export):
    """Cells at sea or outside the area are NaN, never 0."""

    def __init__(self, coverage: Coverage, path: AnyPath, overwrite: bool) -> None:
        if coverage.value_count > MAX_VALUES:
            raise InputError(
                f"The rasters would hold more than {MAX_VALUES:,} values. "
                "Choose a coarser resolution, or fewer weeks or species.",
                options=["resolution"],
            )
        super().__init__(_paths_for(coverage, Path(path)), overwrite)
        self._coverage = coverage
        self._has_mean = coverage.selection.layer.kind.quantity.has_mean

    @property
    def description(self) -> str:
        grid = self._coverage.grid
        bands = counted(len(self._coverage.selection.bands), "band")
        return f"{counted(len(self.paths), 'GeoTIFF')} of {grid.columns:,} × {grid.rows:,} cells and {bands}"

    def estimate(self) -> Estimate:
        sample = self._of_layers(0, _FILES_AT_ONCE).sample()
        values = sample.cells * len(self._coverage.selection.bands) * len(self.paths)
        size = values * (_BYTES_A_VALUE if self._has_mean else _BYTES_A_CLASS)
        computing = sample.seconds * math.ceil(len(self.paths) / _FILES_AT_ONCE)
        writing = self._coverage.value_count / _VALUES_WRITTEN_A_SECOND
        return Estimate(size, computing + writing)

    def write(self, progress: Progress) -> None:
        count = len(self.paths)
        with (
            atomic_writes(self.paths, overwrite=self.overwrite) as drafts,
            rasterio.Env(GDAL_CACHEMAX=_GDAL_CACHE_BYTES),
        ):
            try:
                for start in range(0, count, _FILES_AT_ONCE):
                    end = min(start + _FILES_AT_ONCE, count)
                    self._write_files(start, drafts[start:end], part_of(progress, start / count, end / count))
            except (RasterioError, CPLE_BaseError) as error:
                raise OSError(str(error.__cause__ or error)) from error
        for number, path in enumerate(self.paths):
            qgis.write_style(path, self._coverage.model.info, self._of_layers(number, 1).selection)

    def _of_layers(self, start: int, count: int) -> Coverage:
        selection = self._coverage.selection
        return replace(self._coverage, selection=replace(selection, layers=selection.layers[start : start + count]))

    def _write_files(self, start: int, drafts: list[Path], progress: Progress) -> None:
        """GDAL makes a COG only by copying, so each is first written as a plain GeoTIFF."""
        plain_paths = [draft.with_suffix(".plain") for draft in drafts]
        checksums = self._write_plain(start, plain_paths, part_of(progress, 0, 0.95))
        for number, draft in enumerate(drafts):
            _copy_as_cog(plain_paths[number], draft)
            plain_paths[number].unlink()
            _verify(draft, checksums[number])
            progress(0.95 + 0.05 * (number + 1) / len(drafts))

    def _write_plain(self, start: int, paths: list[Path], progress: Progress) -> list[Checksums]:
        checksums: list[Checksums] = [[] for _ in paths]
        side = _BLOCK if len(paths) > 4 else 2 * _BLOCK
        with ExitStack() as stack:
            rasters = [stack.enter_context(rasterio.open(path, "w", **self._profile())) for path in paths]
            for number, raster in enumerate(rasters, start):
                _describe(raster, self._of_layers(number, 1))
            for cells, values in self._of_layers(start, len(paths)).values(side, progress):
                window = Window(cells.column, cells.row, cells.grid.columns, cells.grid.rows)
                for raster, bands, sums in zip(rasters, values, checksums, strict=True):
                    raster.write(bands, window=window)
                    sums.append((window, zlib.crc32(bands.data)))
            for raster in rasters:
                self._build_overviews(raster)
        return checksums

    def _build_overviews(self, raster: Any) -> None:
        """The COG driver would make them for all bands at once, in a gigabyte more."""
        halvings = math.ceil(math.log2(max(self._coverage.grid.shape) / _BLOCK))
        if halvings > 0:
            factors = [2**level for level in range(1, halvings + 1)]
            raster.build_overviews(factors, Resampling.average if self._has_mean else Resampling.nearest)

    def _profile(self) -> dict[str, Any]:
        grid = self._coverage.grid
        profile = {
            "driver": "GTiff",
            "width": grid.columns,
            "height": grid.rows,
            "count": len(self._coverage.selection.bands),
            "dtype": "float32",
            "nodata": np.nan,
            "crs": grid.crs if grid.in_degrees else parse_crs(grid.crs).to_wkt(),
            "transform": from_origin(grid.west, grid.north, grid.resolution, grid.resolution),
            "tiled": True,
            "blockxsize": _BLOCK,
            "blockysize": _BLOCK,
            "interleave": "band",
            "bigtiff": "if_safer",
        }
        if self._coverage.value_count > _COMPRESS_DRAFT_ABOVE:
            profile |= {"compress": "zstd", "zstd_level": 1}
        return profile


def _paths_for(coverage: Coverage, path: Path) -> list[Path]:
    """Several species get a file each, with the scientific name added."""
    species = coverage.selection.species
    if len(species) < 2:
        return [path]
    names = distinct_names(coverage.model.info.species[index].scientific_name for index in species)
    return [path.with_stem(f"{path.stem}_{name}") for name in names]


def _copy_as_cog(source: Path, target: Path) -> None:
    rasterio.shutil.copy(
        source,
        target,
        driver="COG",
        blocksize=_BLOCK,
        compress="deflate",
        predictor="yes",
        level=1,
        bigtiff="if_safer",
        num_threads="all_cpus",
    )


def _verify(path: Path, checksums: Checksums) -> None:
    """When the disk fills, GDAL can leave a file short without raising anything."""
    with rasterio.open(path, num_threads="all_cpus") as raster:
        if any(zlib.crc32(raster.read(window=window).data) != expected for window, expected in checksums):
            raise OSError("it did not read back as it was written")
    # GDAL moves what a GeoTIFF cannot hold to a file beside it, which a reader over the web would never see.
    if path.with_name(f"{path.name}.aux.xml").exists():
        message = "A GeoTIFF cannot record that coordinate system. Choose one with an EPSG code."
        raise InputError(message, options=["crs"])


def _describe(raster: Any, coverage: Coverage) -> None:
    """Give a raster of one layer its tags, and its bands their names, dates and unit."""
    raster.update_tags(**{name.upper(): text for name, text in coverage.provenance().items()})
    unit = coverage.selection.layer.kind.quantity.unit
    for number, band in enumerate(coverage.selection.bands, 1):
        # A plain hyphen, since some GIS programs read band names as ASCII.
        raster.set_band_description(number, band.name.replace("–", "-"))
        if band.week:
            first, last = week_dates(band.week)
            raster.update_tags(number, WEEK=band.week, FIRST_DAY=f"{first:%m-%d}", LAST_DAY=f"{last:%m-%d}")
        if unit:
            raster.set_band_unit(number, unit)
