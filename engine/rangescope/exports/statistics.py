"""Statistics by region: a row for each region, species and week."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.exports import tables
from rangescope.exports.coverage import sample_of
from rangescope.exports.job import Estimate, Export, Progress, counted, part_of, provenance, terms
from rangescope.exports.suffixes import TABLES, kind_of
from rangescope.files import AnyPath, atomic_write
from rangescope.geo.areas import Area
from rangescope.geo.grid import check_degrees
from rangescope.geo.land import distance_km
from rangescope.layers.catalogue import Mask, check_threshold
from rangescope.layers.readout import point_values
from rangescope.layers.regional import OCCUPANCY_CELLS
from rangescope.layers.selection import Selection
from rangescope.models.model import Model

MAX_ROWS = 20_000_000
MAX_CELLS_A_REGION = 2_000_000
_FINEST_DEGREES, _FINEST_SEASONAL_DEGREES = 0.1, 0.025  # a MiTREE reads finer inputs, and has one week
_VALUES_AT_ONCE, _CELLS_AT_ONCE = 1 << 24, 4096
_BYTES_A_ROW = {".csv": 250, ".parquet": 14}
_SECONDS_A_ROW, _SECONDS_A_CELL_CUT = 1e-5, 4e-5


class StatisticsExport(Export):
    """Each region is cut into cells along its own outline, and each cell weighs as much as its true area."""

    def __init__(
        self,
        model: Model,
        selection: Selection,
        regions: Sequence[Area],
        path: AnyPath,
        resolution: float | None,
        threshold: float,
        mask: Mask,
        overwrite: bool,
    ) -> None:
        kind_of(path, TABLES)
        check_threshold(threshold)
        layer = selection.layer
        if layer.kind.scale in ("week", "seasons"):
            raise InputError(f"The {layer.name} layer holds classes, which have no mean. Choose range.")
        if not regions:
            raise InputError("No region was given. Name one, or give a file of polygons.")
        if resolution is not None:
            check_degrees(resolution)
        self._model, self._selection, self._regions, self._threshold = model, selection, regions, threshold
        self._resolution, self._mask = resolution, mask
        self._finest = _FINEST_SEASONAL_DEGREES if model.info.season else _FINEST_DEGREES
        self._land_only = np.array([one.masks_sea(model.info, mask) for one in selection.layers])
        self._bands = tables.band_columns(model.info, selection)
        if len(self._bands) * len(regions) > MAX_ROWS:
            raise InputError(f"The table would have over {MAX_ROWS:,} rows. Choose fewer species, or a summary.")
        if max(map(self._cell_count, regions)) > MAX_CELLS_A_REGION:
            raise InputError(f"A region would have over {MAX_CELLS_A_REGION:,} cells. Choose a coarser resolution.")
        super().__init__([path], overwrite)

    @property
    def description(self) -> str:
        return f"{counted(len(self._bands) * len(self._regions), 'row')} for {counted(len(self._regions), 'region')}"

    def estimate(self) -> Estimate:
        cells, rows = sum(map(self._cell_count, self._regions)), len(self._bands) * len(self._regions)
        computing = sample_of(self._model, self._selection, *self._regions[0].cells(500)[:2], cells).seconds
        size = 4000 + rows * _BYTES_A_ROW[self.paths[0].suffix.lower()]
        return Estimate(size, computing + rows * _SECONDS_A_ROW + cells * _SECONDS_A_CELL_CUT)

    def write(self, progress: Progress) -> None:
        settings = {"threshold": self._threshold, "mask": self._mask, "resolution": self._resolution}
        tags = provenance(self._model.info, self._selection, **settings)
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft:
            tables.write_table(draft, self._rows(progress), tags)

    def _cell_count(self, region: Area) -> float:
        count = shapely.area(region.geometry) / max(self._resolution or self._finest, 1e-9) ** 2
        return float(count if self._resolution else min(count, OCCUPANCY_CELLS)) + 4

    def _rows(self, progress: Progress) -> Iterator[tables.Row]:
        count, credit = len(self._regions), terms(self._model.info)
        for number, region in enumerate(self._regions, 1):
            measures = self._measures(region, part_of(progress, (number - 1) / count, number / count))
            named = {"region": region.name, "region_number": number, "region_km2": float(f"{region.km2:.7g}")}
            for band, *figures in zip(self._bands, *(one.ravel().tolist() for one in measures.values()), strict=True):
                rounded = {name: float(f"{figure:.7g}") for name, figure in zip(measures, figures, strict=True)}
                yield named | band | rounded | credit

    def _measures(self, region: Area, progress: Progress) -> dict[str, Floats]:
        """Each is [layers, bands], and NaN where the model covers none of the region."""
        limits = (math.inf, self._resolution) if self._resolution else (OCCUPANCY_CELLS, self._finest)
        lat, lon, km2 = region.cells(*limits)
        shape = len(self._selection.layers), len(self._selection.bands)
        (covered, total, occupied), (lowest, highest) = np.zeros((3, *shape)), np.full((2, *shape), np.nan)
        step = min(_VALUES_AT_ONCE // len(self._bands), _CELLS_AT_ONCE)
        for start in range(0, len(lat), step):
            progress(start / len(lat))
            part = slice(start, start + step)
            values = point_values(self._model, self._selection, lat[part], lon[part])
            np.copyto(values, np.nan, where=self._land_only[:, None, None] & (distance_km(lat[part], lon[part]) > 0))
            lowest, highest = np.fmin(lowest, np.fmin.reduce(values, 2)), np.fmax(highest, np.fmax.reduce(values, 2))
            covered += np.isfinite(values) @ km2[part]
            occupied += (values >= self._threshold) @ km2[part]
            total += np.nan_to_num(values, copy=False) @ km2[part]
        known = np.where(covered > 0, covered, np.nan)
        measures = {"covered_km2": covered, "mean": total / known, "min": lowest, "max": highest}
        if self._selection.layer.kind.scale == "value":
            measures |= {"occupied_km2": occupied + 0 * known, "occupied_share": occupied / known}
        if self._selection.layer.kind.scale in ("value", "count"):
            measures["threshold"] = np.full(shape, self._threshold)
        return measures
