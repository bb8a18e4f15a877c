"""Range polygons: the cells that reach a threshold, joined, as GeoPackage or GeoJSON."""

import io
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely
from rasterio.features import shapes
from rasterio.transform import Affine

from rangescope.errors import InputError
from rangescope.exports.base import Estimate, Export, Progress, part_of
from rangescope.exports.coverage import Coverage
from rangescope.exports.provenance import provenance_columns
from rangescope.exports.tables import band_columns
from rangescope.exports.wording import counted
from rangescope.files import AnyPath, atomic_write
from rangescope.geo.areas import Area, within_world
from rangescope.geo.sphere import DEGREES
from rangescope.layers.catalogue import format_value

MAX_VALUES = 10_000_000_000
_DRIVERS = {".gpkg": "GPKG", ".geojson": "GeoJSON"}
_WINDOW_VALUES = 1 << 26
_PRECISION = 1e-7  # degrees; all that GeoJSON keeps
_BYTES_A_CORNER = {"GPKG": 16, "GeoJSON": 20}
_EMPTY_BYTES = {"GPKG": 100_000, "GeoJSON": 0}


class PolygonExport(Export):
    """A feature for each species and band in which any cell reaches the threshold. Outlines follow the cells' edges."""

    def __init__(self, coverage: Coverage, threshold: float, path: AnyPath, overwrite: bool) -> None:
        layer = coverage.selection.layer
        if not layer.kind.quantity.is_value or layer.species is None:
            message = f"Polygons need a species' values, which the {layer.name} layer is not. Choose range."
            raise InputError(message, options=["layer"])
        if not coverage.grid.in_degrees:
            message = "Polygons are written in latitude and longitude. Leave out the coordinate system."
            raise InputError(message, options=["crs"])
        if coverage.value_count > MAX_VALUES:
            message = f"That is more than {MAX_VALUES:,} values. Choose a coarser resolution or fewer species."
            raise InputError(message, options=["resolution"])
        super().__init__([path], overwrite)
        self._coverage = coverage
        self._threshold = threshold
        self._driver = _DRIVERS[Path(path).suffix.lower()]

    @property
    def description(self) -> str:
        selection = self._coverage.selection
        subjects = f"{counted(len(selection.layers), 'species')} in {counted(len(selection.bands), 'period')}"
        return f"Polygons at {self._threshold:g} for {subjects}"

    def estimate(self) -> Estimate:
        sample = self._coverage.sample()
        share_inside = (sample.values >= self._threshold).sum(axis=2) / max(sample.values.shape[2], 1)
        # As ragged as ranges have been seen to be, with a point at least every degree.
        corners = 30 * np.sqrt(share_inside * sample.cells).sum() * max(self._coverage.grid.resolution, 1)
        size = _EMPTY_BYTES[self._driver] + corners * _BYTES_A_CORNER[self._driver]
        return Estimate(size, 1.1 * sample.seconds)

    def write(self, progress: Progress) -> None:
        info = self._coverage.model.info
        bands = band_columns(info, self._coverage.selection)
        pieces = self._pieces(part_of(progress, 0, 0.9))
        rows = []
        geometries = []
        for done, band in enumerate(sorted(pieces)):
            progress(0.9 + 0.1 * done / len(pieces))
            outline = self._outline(pieces[band])
            if not outline.is_empty:
                geometries.append(shapely.to_wkb(outline))
                measures = {"threshold": self._threshold, "area_km2": round(Area("", outline).km2, 3)}
                rows.append(bands[band] | measures | provenance_columns(info))
        if not rows:
            message = f"No cell within the area reaches {self._threshold:g}. Lower the threshold."
            raise InputError(message, options=["threshold"])
        if empty := len(bands) - len(rows):
            self.notes.append(f"{empty:,} of the {len(bands):,} have no cell that reaches it, and so no polygon.")
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft:
            self._save(draft, geometries, rows)

    def _pieces(self, progress: Progress) -> dict[int, list[Any]]:
        """The polygons of each layer's each band, by its number. They are in whole cells, so that they join exactly."""
        pieces = defaultdict[int, list[Any]](list)
        highest = 0.0
        for window, values in self._coverage.values(self._window_side(), progress):
            highest = float(np.fmax.reduce(values, axis=None, initial=highest))
            offset = Affine.translation(window.column, window.row)
            for band, inside in enumerate(values.reshape(-1, *window.grid.shape) >= self._threshold):
                if inside.any():
                    found = shapes(inside.view(np.uint8), inside, transform=offset)
                    pieces[band] += [shapely.geometry.shape(shape) for shape, _ in found]
        if not pieces:
            raise InputError(
                f"No cell reaches {self._threshold:g}; the highest is {format_value(highest)}. "
                "Lower the threshold, or choose another area.",
                options=["threshold"],
            )
        return pieces

    def _window_side(self) -> int:
        values_a_cell = self._coverage.value_count / self._coverage.grid.size
        side = 512
        while side > 8 and side**2 * values_a_cell > _WINDOW_VALUES:
            side //= 2
        return side

    def _outline(self, pieces: list[Any]) -> Any:
        grid = self._coverage.grid
        in_cells = shapely.simplify(shapely.union_all(pieces), 0)
        in_degrees = shapely.transform(
            in_cells, lambda xy: xy * (grid.resolution, -grid.resolution) + (grid.west, grid.north)
        )
        # Long edges get more points, so that they keep to their parallels when a GIS projects them.
        outline = within_world(shapely.segmentize(in_degrees, 1))
        if self._coverage.area:
            outline = shapely.intersection(outline, self._coverage.area.geometry)
        return shapely.orient_polygons(within_world(shapely.set_precision(outline, _PRECISION)))

    def _save(self, draft: Path, geometries: list[bytes], rows: list[dict[str, Any]]) -> None:
        columns = [
            np.array([row[name] for row in rows], dtype=object if isinstance(first, str) else type(first))
            for name, first in rows[0].items()
        ]
        tags = self._coverage.provenance(threshold=self._threshold, resolution=self._coverage.grid.resolution)
        options = {"layer_metadata": tags} if self._driver == "GPKG" else {"layer_options": {"RFC7946": "YES"}}
        # In memory, since pyogrio reads a "!" in a path as the name of an archive, and GDAL may not notice a full disk.
        content = io.BytesIO()
        try:
            pyogrio.raw.write(
                content,
                np.array(geometries, dtype=object),
                columns,
                list(rows[0]),
                layer="ranges",
                driver=self._driver,
                geometry_type="MultiPolygon",
                crs=DEGREES,
                **options,
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OSError(str(error)[:200]) from error
        draft.write_bytes(content.getbuffer())
