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
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.transform import from_origin
from rasterio.windows import Window

from rangescope.errors import InputError
from rangescope.exports import qgis
from rangescope.exports.coverage import Coverage
from rangescope.exports.job import Estimate, Export, Progress, counted, part_of
from rangescope.files import AnyPath, atomic_writes, distinct_names
from rangescope.geo.crs import parse_crs
from rangescope.weeks import week_dates

MAX_VALUES = 10_000_000_000
_BLOCK = 256
_FILES_AT_ONCE = 16  # they share one encoding of each cell
_COMPRESS_DRAFT_ABOVE = 100_000_000  # values
_BYTES_A_VALUE, _VALUES_WRITTEN_A_SECOND = 3.8, 4e7  # measured on ranges, with overviews

Checksums = list[tuple[Window, int]]


class RasterExport(Export):
    """Cells at sea or outside the area are NaN, never 0."""

    def __init__(self, coverage: Coverage, path: AnyPath, overwrite: bool) -> None:
        if coverage.value_count > MAX_VALUES:
            raise InputError(
                f"The rasters would hold more than {MAX_VALUES:,} values. "
                "Choose a coarser resolution, or fewer weeks or species."
            )
        self._coverage, target = coverage, Path(path)
        names = distinct_names(coverage.model.info.species[row].scientific_name for row in coverage.selection.species)
        paths = [target.with_stem(f"{target.stem}_{name}") for name in names] if len(names) > 1 else [target]
        super().__init__(paths, overwrite)

    @property
    def description(self) -> str:
        grid, bands = self._coverage.grid, counted(len(self._coverage.selection.bands), "band")
        return f"{counted(len(self.paths), 'GeoTIFF')} of {grid.columns:,} × {grid.rows:,} cells and {bands}"

    def estimate(self) -> Estimate:
        first = self._of_layers(0, _FILES_AT_ONCE)
        sample, passes = first.sample(), -(-len(self.paths) // _FILES_AT_ONCE)
        values = sample.cells * len(first.selection.bands) * len(self.paths)
        writing = self._coverage.value_count / _VALUES_WRITTEN_A_SECOND
        return Estimate(values * (_BYTES_A_VALUE if self._is_smooth else 0.3), sample.seconds * passes + writing)

    def write(self, progress: Progress) -> None:
        count = len(self.paths)
        with atomic_writes(self.paths, overwrite=self.overwrite) as drafts, rasterio.Env(GDAL_CACHEMAX=128 * 2**20):
            try:
                for start in range(0, count, _FILES_AT_ONCE):
                    end = min(start + _FILES_AT_ONCE, count)
                    self._write_some(start, drafts[start:end], part_of(progress, start / count, end / count))
            except (RasterioError, CPLE_BaseError) as error:
                raise OSError(str(error.__cause__ or error)) from error
        for path in self.paths:
            # GDAL would lay an earlier raster's statistics and overviews over the new one.
            for stale in (".aux.xml", ".ovr"):
                path.with_name(path.name + stale).unlink(missing_ok=True)
            qgis.write_style(path, self._coverage.model.info, self._coverage.selection)

    @property
    def _is_smooth(self) -> bool:
        return self._coverage.selection.layer.kind.scale not in ("week", "seasons")

    def _of_layers(self, start: int, count: int) -> Coverage:
        selection = self._coverage.selection
        return replace(self._coverage, selection=replace(selection, layers=selection.layers[start : start + count]))

    def _write_some(self, start: int, drafts: list[Path], progress: Progress) -> None:
        plains = [draft.with_suffix(".plain") for draft in drafts]
        checksums: list[Checksums] = [[] for _ in drafts]
        with ExitStack() as stack:
            rasters = [stack.enter_context(rasterio.open(plain, "w", **self._profile())) for plain in plains]
            for number, raster in enumerate(rasters, start):
                _describe(raster, self._of_layers(number, 1))
            side = _BLOCK if len(drafts) > 4 else 2 * _BLOCK
            for part, values in self._of_layers(start, len(drafts)).windows(side, part_of(progress, 0, 0.95)):
                window = Window(part.column, part.row, part.grid.columns, part.grid.rows)
                for raster, bands, sums in zip(rasters, values, checksums, strict=True):
                    raster.write(bands, window=window)
                    sums.append((window, zlib.crc32(bands.data)))
            # Band by band, here. The COG driver would make them for all bands at once, in a gigabyte more.
            halvings = math.ceil(math.log2(max(self._coverage.grid.shape) / _BLOCK))
            resampling = Resampling.average if self._is_smooth else Resampling.nearest
            for raster in rasters if halvings > 0 else ():
                raster.build_overviews([2**level for level in range(1, halvings + 1)], resampling)
        for number, (plain, draft, sums) in enumerate(zip(plains, drafts, checksums, strict=True), 1):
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
            )
            plain.unlink()
            _verify(draft, sums)
            progress(0.95 + 0.05 * number / len(drafts))

    def _profile(self) -> dict[str, Any]:
        grid, large = self._coverage.grid, self._coverage.value_count > _COMPRESS_DRAFT_ABOVE
        return {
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
            **({"compress": "zstd", "zstd_level": 1} if large else {}),
        }


def _verify(path: Path, checksums: Checksums) -> None:
    """When the disk fills, GDAL can leave a file short without raising anything."""
    with rasterio.open(path, num_threads="all_cpus") as raster:
        if any(zlib.crc32(raster.read(window=window).data) != expected for window, expected in checksums):
            raise OSError("it did not read back as it was written")
    # GDAL moves what a GeoTIFF cannot hold to a file beside it, which a reader over the web would never see.
    if path.with_name(f"{path.name}.aux.xml").exists():
        raise InputError("A GeoTIFF cannot record that coordinate system. Choose one with an EPSG code.")


def _describe(raster: Any, coverage: Coverage) -> None:
    raster.update_tags(**{name.upper(): text for name, text in coverage.provenance().items()})
    feature = coverage.selection.layer.feature
    for number, band in enumerate(coverage.selection.bands, 1):
        # A plain hyphen, since some GIS programs read band names as ASCII.
        raster.set_band_description(number, band.name.replace("–", "-"))
        if band.week:
            first, last = week_dates(band.week)
            raster.update_tags(number, WEEK=band.week, FIRST_DAY=f"{first:%m-%d}", LAST_DAY=f"{last:%m-%d}")
        if feature is not None:
            raster.set_band_unit(number, coverage.model.info.features[feature].unit)
