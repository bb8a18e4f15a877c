"""Users' files of polygons, read into degrees."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from rangescope.arrays import Integers
from rangescope.errors import InputError
from rangescope.geo.sphere import DEGREES

SUFFIXES = (".geojson", ".json", ".shp", ".gpkg", ".kml", ".kmz")
MAX_VERTICES = 5_000_000
_MAX_FILE_BYTES = 1_000_000_000


class PolygonLayer(NamedTuple):
    polygons: Any
    features: Integers  # the row of each polygon's feature, never falling
    fields: dict[str, Any]


def polygon_parts(geometries: Any) -> tuple[Any, Integers]:
    """The polygons within any geometries, and the position of the one that each came from."""
    outer, owners = shapely.get_parts(geometries, return_index=True)
    parts, parents = shapely.get_parts(outer, return_index=True)
    kept = (shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)
    return parts[kept], owners[parents[kept]]


def read_polygons(path: Path) -> Iterator[PolygonLayer]:
    """Each layer that has any."""
    import pyogrio.errors
    import pyogrio.raw

    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} is not a kind of area file that Rangescope opens: {', '.join(SUFFIXES)}.")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(f"{path.name} is larger than 1 GB. Simplify it in a GIS.")
    try:
        for layer, kind in pyogrio.list_layers(path):
            if kind is None:
                continue
            meta, _, shapes, columns = pyogrio.raw.read(path, layer=layer, force_2d=True, datetime_as_string=True)
            found, features = polygon_parts(shapely.from_wkb(shapes, on_invalid="fix"))
            if len(found):
                polygons, owners = polygon_parts(to_degrees(found, meta["crs"], path.name))
                yield PolygonLayer(polygons, features[owners], dict(zip(meta["fields"], columns, strict=True)))
    except (
        pyogrio.errors.DataSourceError,
        pyogrio.errors.DataLayerError,
        shapely.errors.ShapelyError,
        UnicodeDecodeError,
    ) as error:
        raise InputError(f"Cannot read {path.name} as an area: {error} Save it again from a GIS.") from error


def to_degrees(polygons: Any, crs: str | None, name: str) -> Any:
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    if shapely.get_num_coordinates(polygons).sum() > MAX_VERTICES:
        raise InputError(f"{name} has more than {MAX_VERTICES:,} vertices. Simplify it in a GIS.")
    try:
        transformer = Transformer.from_crs(CRS(crs), DEGREES, always_xy=True)
    except ProjError:
        raise InputError(
            f"{name} has no usable coordinate system. Assign it one, or keep its .prj beside it."
        ) from None
    if CRS(crs).is_projected:  # its straight edges are curves in degrees
        # Repaired first, since adding points to a shape that crosses itself silently drops a part of it.
        polygons = shapely.make_valid(polygons, method="structure")
        polygons = shapely.segmentize(polygons, np.maximum(shapely.length(polygons) / 400, 1e-6))
    polygons = shapely.transform(polygons, transformer.transform, interleaved=False)
    if not (np.abs(shapely.get_coordinates(polygons)) <= (360, 90)).all():
        raise InputError(f"{name} lies off the globe. Its coordinate system is wrong, or its axes are swapped.")
    return polygons
