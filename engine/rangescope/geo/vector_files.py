"""Users' vector files, read into degrees."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from rangescope.arrays import Integers
from rangescope.errors import InputError
from rangescope.geo.polygons import polygon_parts
from rangescope.geo.sphere import DEGREES
from rangescope.geo.vector_copies import SUFFIXES, Source, checked_copies

__all__ = ["MAX_VERTICES", "SUFFIXES", "PolygonLayer", "ShapeLayer", "read_polygons", "read_shapes"]

MAX_VERTICES = 5_000_000
_GPX_LINES = ("tracks", "routes")
# A track surrounds an area if its ends are nearer to each other than this share of its length.
_LOOP_GAP = 0.35
_POINTS_A_PROJECTED_RING = 400


class PolygonLayer(NamedTuple):
    polygons: Any  # an array of shapely polygons, in degrees
    features: Integers  # the row of each polygon's feature, never falling
    fields: dict[str, Any]  # for each field, an array with a value for each feature
    notes: tuple[str, ...] = ()  # what was assumed, or left out


class ShapeLayer(NamedTuple):
    parts: Any  # an array of single shapely polygons, lines and points, in degrees
    polygon_features: int  # how many of its features enclose an area
    notes: tuple[str, ...]


class _StoredLayer(NamedTuple):
    source: Source
    shapes: Any  # one for each feature, in the file's own coordinates
    crs: str | None
    fields: dict[str, Any]


def read_polygons(path: Path) -> list[PolygonLayer]:
    """Each layer that has any features. In GPX, the polygons are the tracks and routes that make loops."""
    return [_polygon_layer(layer) for layer in _read(path, _GPX_LINES)]


def read_shapes(path: Path) -> list[ShapeLayer]:
    """Each layer that has any polygons, lines or points."""
    layers = []
    for layer in _read(path, (*_GPX_LINES, "waypoints")):
        parts = _single_parts(layer.shapes)
        if len(parts):
            in_degrees, notes = _placed(parts, layer)
            _, features = _polygons_of(layer)
            layers.append(ShapeLayer(_single_parts(in_degrees), len(np.unique(features)), notes))
    return layers


def _read(path: Path, gpx_layers: tuple[str, ...]) -> list[_StoredLayer]:
    import pyogrio.errors

    errors = pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, shapely.errors.ShapelyError
    layers: list[_StoredLayer] = []
    with checked_copies(path) as sources, warnings.catch_warnings():
        # GDAL's remarks on what it repaired, such as an unclosed ring.
        warnings.filterwarnings("ignore", category=RuntimeWarning, module="pyogrio")
        for source in sources:
            try:
                layers += _layers(source, gpx_layers)
            except (*errors, UnicodeDecodeError) as error:
                # GDAL's own words name the copy, and its drivers.
                message = f"Cannot read {source.name} as an area: it is damaged, or of another format."
                raise InputError(f"{message} Save it again from a GIS.") from error
    return layers


def _layers(source: Source, gpx_layers: tuple[str, ...]) -> Iterator[_StoredLayer]:
    import pyogrio.raw

    for layer, geometry_type in pyogrio.list_layers(source.gdal_path):
        if geometry_type is None or (source.format == ".gpx" and layer not in gpx_layers):
            continue
        meta, _, wkb, columns = pyogrio.raw.read(source.gdal_path, layer=layer, force_2d=True, datetime_as_string=True)
        shapes = shapely.from_wkb(wkb, on_invalid="fix")
        if shapely.get_num_coordinates(shapes).sum() > MAX_VERTICES:
            raise InputError(f"{source.name} has more than {MAX_VERTICES:,} vertices. Simplify it in a GIS.")
        if len(shapes):
            yield _StoredLayer(source, shapes, meta["crs"], dict(zip(meta["fields"], columns, strict=True)))


def _polygon_layer(layer: _StoredLayer) -> PolygonLayer:
    polygons, features = _polygons_of(layer)
    notes: list[str] = []
    if left_out := len(layer.shapes) - len(np.unique(features)):
        notes.append(f"Features of {layer.source.name} that enclose no area were left out: {left_out:,}.")
    if len(polygons):
        in_degrees, assumptions = _placed(polygons, layer)
        notes += assumptions
        polygons, owners = polygon_parts(in_degrees)
        features = features[owners]
    return PolygonLayer(polygons, features, layer.fields, tuple(notes))


def _polygons_of(layer: _StoredLayer) -> tuple[Any, Integers]:
    """The polygons, and the row of each one's feature."""
    if layer.source.format == ".gpx":
        return polygon_parts(np.array([_loop(line) for line in layer.shapes], dtype=object))
    return polygon_parts(layer.shapes)


def _single_parts(shapes: Any) -> Any:
    """A collection may hold a MultiPolygon, so it is taken apart twice."""
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return parts[~shapely.is_empty(parts)]


def _placed(shapes: Any, layer: _StoredLayer) -> tuple[Any, tuple[str, ...]]:
    """Some of a layer's shapes in degrees, and a note if its coordinate system was assumed."""
    name = layer.source.name
    if layer.crs is None and _could_be_degrees(shapes):
        return shapes, (f"{name} names no coordinate system, so it was read as longitude and latitude.",)
    return _to_degrees(shapes, layer.crs, name), ()


def _loop(line: Any) -> Any:
    """The polygon that a track goes round, or None if it does not come back towards its start."""
    points = shapely.get_coordinates(line)
    if len(points) < 3:
        return None
    unbroken = shapely.LineString(np.unwrap(points, period=360, axis=0))
    gap = shapely.distance(*shapely.get_point(unbroken, [0, -1]))
    return shapely.Polygon(unbroken) if gap <= _LOOP_GAP * unbroken.length else None


def _could_be_degrees(shapes: Any) -> bool:
    return bool((np.abs(shapely.get_coordinates(shapes)) <= (360, 90)).all())


def _to_degrees(shapes: Any, crs: str | None, name: str) -> Any:
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    try:
        transformer = Transformer.from_crs(CRS(crs), DEGREES, always_xy=True)
    except ProjError:
        message = f"{name} has no usable coordinate system. Assign it one, or keep its .prj beside it."
        raise InputError(message) from None
    if CRS(crs).is_projected:  # its straight edges are curves in degrees
        # Repaired first, since adding points to a shape that crosses itself silently drops a part of it.
        shapes = shapely.make_valid(shapes, method="structure")
        spacing = np.maximum(shapely.length(shapes) / _POINTS_A_PROJECTED_RING, 1e-6)
        shapes = shapely.segmentize(shapes, spacing)
    shapes = shapely.transform(shapes, transformer.transform, interleaved=False)
    if not _could_be_degrees(shapes):
        raise InputError(f"{name} lies off the globe. Its coordinate system is wrong, or its axes are swapped.")
    return shapes
