"""Statistics by region: a row for each region, species and week."""

from collections.abc import Iterator, Sequence

import numpy as np

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.exports import tables
from rangescope.exports.base import Estimate, Export, Progress, part_of
from rangescope.exports.coverage import sample_of
from rangescope.exports.provenance import provenance, provenance_columns
from rangescope.exports.wording import counted
from rangescope.files import AnyPath, atomic_write
from rangescope.geo.areas import Area
from rangescope.geo.grid import check_degrees
from rangescope.layers.areas import area_cells, cell_count, summarise_area
from rangescope.layers.catalogue import Mask
from rangescope.layers.selection import Selection
from rangescope.layers.steps import finish
from rangescope.models.model import Model

MAX_ROWS = 20_000_000
MAX_CELLS_A_REGION = 2_000_000
_HEADER_BYTES = 4000
_BYTES_A_ROW = {".csv": 250, ".parquet": 14}
_SECONDS_A_ROW = 1e-5
_SECONDS_TO_CUT_A_CELL = 4e-5


class StatisticsExport(Export):
    """The figures are those of `summarise_area`, which the window and the library also show."""

    def __init__(
        self,
        model: Model,
        selection: Selection,
        regions: Sequence[Area],
        path: AnyPath,
        *,
        resolution: float | None,
        threshold: float,
        mask: Mask,
        overwrite: bool,
    ) -> None:
        layer = selection.layer
        if not layer.kind.quantity.has_mean:
            message = f"The {layer.name} layer holds classes, which have no mean. Choose range."
            raise InputError(message, options=["layer"])
        if not regions:
            raise InputError("No region was given. Name one, or give a file of polygons.", options=["regions"])
        if resolution is not None:
            check_degrees(resolution)
        self._model = model
        self._selection = selection
        self._regions = regions
        self._resolution = resolution
        self._threshold = threshold
        self._mask = mask
        self._bands = tables.band_columns(model.info, selection)
        self._row_count = len(self._bands) * len(regions)
        self._cell_counts = [cell_count(model.info, region, resolution) for region in regions]
        if self._row_count > MAX_ROWS:
            message = f"The table would have over {MAX_ROWS:,} rows. Choose fewer species, or a summary."
            raise InputError(message, options=["summary"])
        if max(self._cell_counts) > MAX_CELLS_A_REGION:
            message = f"A region would have over {MAX_CELLS_A_REGION:,} cells. Choose a coarser resolution."
            raise InputError(message, options=["resolution"])
        super().__init__([path], overwrite)

    @property
    def description(self) -> str:
        return f"{counted(self._row_count, 'row')} for {counted(len(self._regions), 'region')}"

    def estimate(self) -> Estimate:
        cells = sum(self._cell_counts)
        places = area_cells(self._model.info, self._regions[0]).footprints
        computing = sample_of(self._model, self._selection, places.lat, places.lon, cells).seconds
        size = _HEADER_BYTES + self._row_count * _BYTES_A_ROW[self.paths[0].suffix.lower()]
        return Estimate(size, computing + self._row_count * _SECONDS_A_ROW + cells * _SECONDS_TO_CUT_A_CELL)

    def write(self, progress: Progress) -> None:
        tags = provenance(
            self._model.info, self._selection, threshold=self._threshold, mask=self._mask, resolution=self._resolution
        )
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft:
            tables.write_table(draft, self._rows(progress), tags)

    def _rows(self, progress: Progress) -> Iterator[tables.Row]:
        count = len(self._regions)
        last_columns = provenance_columns(self._model.info)
        for number, region in enumerate(self._regions, 1):
            first_columns = {"region": region.name, "region_number": number, "region_km2": _rounded(region.km2)}
            measures = self._measures(region, part_of(progress, (number - 1) / count, number / count))
            columns = {name: figures.ravel().tolist() for name, figures in measures.items()}
            for row, band in enumerate(self._bands):
                figures = {name: _rounded(column[row]) for name, column in columns.items()}
                yield first_columns | band | figures | last_columns

    def _measures(self, region: Area, progress: Progress) -> dict[str, Floats]:
        """Each is [layers, bands], and NaN where the model covers none of the region."""
        cells = area_cells(self._model.info, region, self._resolution)
        summary = finish(summarise_area(self._model, self._selection, cells, self._threshold, self._mask, progress))
        kind = self._selection.layer.kind
        measures = {
            "covered_km2": summary.covered_km2,
            "mean": summary.mean,
            "min": summary.lowest,
            "max": summary.highest,
        }
        if kind.quantity.is_value:
            measures["occupied_km2"] = summary.occupied_km2
            covered = np.where(summary.covered_km2 > 0, summary.covered_km2, np.nan)
            measures["occupied_share"] = summary.occupied_km2 / covered
        if kind.quantity.is_value or kind.uses_threshold:
            measures["threshold"] = np.full(summary.mean.shape, self._threshold)
        return measures


def _rounded(figure: float) -> float:
    """To the seven digits that float32 holds."""
    return float(f"{figure:.7g}")
