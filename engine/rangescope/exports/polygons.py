"""Range polygons: the cells that reach a threshold, joined, as GeoPackage or GeoJSON."""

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
from rangescope.exports.coverage import Coverage
from rangescope.exports.job import Estimate, Export, Progress, counted, part_of, terms
from rangescope.exports.tables import band_columns
from rangescope.files import AnyPath, atomic_write
from rangescope.geo.areas import Area, within_world
from rangescope.geo.sphere import DEGREES
from rangescope.layers.catalogue import check_threshold, format_value

_DRIVERS = {".gpkg": "GPKG", ".geojson": "GeoJSON"}
MAX_VALUES = 10_000_000_000
_WINDOW_VALUES = 1 << 26
_PRECISION = 1e-7  # degrees; all that GeoJSON keeps
_BYTES_A_CORNER = {"GPKG": 16, "GeoJSON": 20}


class PolygonExport(Export):
    """A feature for each species and band in which any cell reaches the threshold. Outlines follow the cells' edges."""

    def __init__(self, coverage: Coverage, threshold: float, path: AnyPath, overwrite: bool) -> None:
        check_threshold(threshold)
        layer = coverage.selection.layer
        if layer.kind.scale != "value" or layer.species is None:
            raise InputError(f"Polygons need a species' values, which the {layer.name} layer is not. Choose range.")
        if not coverage.grid.in_degrees:
            raise InputError("Polygons are written in latitude and longitude. Leave out the coordinate system.")
        if coverage.value_count > MAX_VALUES:
            raise InputError(f"That is more than {MAX_VALUES:,} values. Choose a coarser resolution or fewer species.")
        super().__init__([path], overwrite)
        self._coverage, self._threshold, self._driver = coverage, threshold, _DRIVERS[Path(path).suffix.lower()]

    @property
    def description(self) -> str:
        selection = self._coverage.selection
        subjects = f"{counted(len(selection.layers), 'species')} in {counted(len(selection.bands), 'period')}"
        return f"Polygons at {self._threshold:g} for {subjects}"

    def estimate(self) -> Estimate:
        sample = self._coverage.sample()
        inside = (sample.values >= self._threshold).sum(axis=2) / max(sample.values.shape[2], 1) * sample.cells
        # As ragged as ranges have been seen to be, with a point at least every degree.
        corners = 30 * np.sqrt(inside).sum() * max(self._coverage.grid.resolution, 1)
        return Estimate(corners * _BYTES_A_CORNER[self._driver] + 1e5 * (self._driver == "GPKG"), 1.1 * sample.seconds)

    def write(self, progress: Progress) -> None:
        info, selection = self._coverage.model.info, self._coverage.selection
        pieces = self._pieces(part_of(progress, 0, 0.9))
        rows, geometries, described = [], [], band_columns(info, selection)
        for done, (number, parts) in enumerate(sorted(pieces.items())):
            progress(0.9 + 0.1 * done / len(pieces))
            outline = self._outline(parts)
            if not outline.is_empty:
                geometries.append(shapely.to_wkb(outline))
                measures = {"threshold": self._threshold, "area_km2": round(Area("", outline).km2, 3)}
                rows.append(described[number] | measures | terms(info))
        if not rows:
            raise InputError(f"No cell within the area reaches {self._threshold:g}. Lower the threshold.")
        if empty := len(described) - len(rows):
            self.notes.append(f"{empty:,} of the {len(described):,} have no cell that reaches it, and so no polygon.")
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft:
            self._save(draft, geometries, rows)

    def _pieces(self, progress: Progress) -> dict[int, list[Any]]:
        """For each layer and band, numbered in that order. They are in whole cells, so that they join exactly."""
        pieces, highest = defaultdict[int, list[Any]](list), 0.0
        side = 512
        while side > 8 and side**2 * self._coverage.value_count / self._coverage.grid.size > _WINDOW_VALUES:
            side //= 2
        for part, values in self._coverage.windows(side, progress):
            highest = float(np.fmax.reduce(values, axis=None, initial=highest))
            for number, inside in enumerate(values.reshape(-1, *part.grid.shape) >= self._threshold):
                if inside.any():
                    found = shapes(inside.view(np.uint8), inside, transform=Affine.translation(part.column, part.row))
                    pieces[number] += [shapely.geometry.shape(shape) for shape, _ in found]
        if not pieces:
            raise InputError(
                f"No cell reaches {self._threshold:g}; the highest is {format_value(highest)}. "
                "Lower the threshold, or choose another area."
            )
        return pieces

    def _outline(self, pieces: list[Any]) -> Any:
        grid, area = self._coverage.grid, self._coverage.area
        joined = shapely.simplify(shapely.union_all(pieces), 0)
        placed = shapely.transform(
            joined, lambda xy: xy * (grid.resolution, -grid.resolution) + (grid.west, grid.north)
        )
        # Long edges get more points, so that they keep to their parallels when a GIS projects them.
        outline = within_world(shapely.segmentize(placed, 1))
        outline = shapely.intersection(outline, area.geometry) if area else outline
        return shapely.orient_polygons(within_world(shapely.set_precision(outline, _PRECISION)))

    def _save(self, draft: Path, geometries: list[bytes], rows: list[dict[str, Any]]) -> None:
        columns = [np.array([row[name] for row in rows], dtype=type(first) if not isinstance(first, str) else object)
                   for name, first in rows[0].items()]  # fmt: skip
        tags = self._coverage.provenance(threshold=self._threshold, resolution=self._coverage.grid.resolution)
        options = {"layer_metadata": tags} if self._driver == "GPKG" else {"layer_options": {"RFC7946": "YES"}}
        try:
            pyogrio.raw.write(
                draft,
                np.array(geometries, dtype=object),
                columns,
                list(rows[0]),
                layer="ranges",
                driver=self._driver,
                geometry_type="MultiPolygon",
                crs=DEGREES,
                **options,
            )
            # When the disk fills, GDAL can leave a file short without raising anything.
            if len(pyogrio.read_bounds(draft)[0]) != len(rows):
                raise OSError("it did not read back as it was written")
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OSError(str(error)[:200]) from error
