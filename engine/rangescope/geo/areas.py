"""Areas: drawn, named, or read from a file. Each is a valid polygon in degrees, split at 180."""

import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely
import shapely.affinity
from numpy.typing import ArrayLike

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.packed import Runs, load_runs
from rangescope.geo.places import Place, find_places, gazetteer
from rangescope.geo.sphere import DEGREES, Bounds, checked_coordinates
from rangescope.geo.vector_files import SUFFIXES, PolygonLayer, polygon_parts, read_polygons
from rangescope.text import fold
from rangescope_resources import FOLDER

_WORLD = shapely.box(-180, -90, 180, 90)


@dataclass(frozen=True)
class Area:
    name: str
    geometry: Any  # a shapely MultiPolygon, longitude first

    @classmethod
    def find(cls, name_or_path: AnyPath) -> Self:
        """A file of polygons, or a country or state by name, such as "Kenya" or "Georgia, United States".

        Or a polygon in degrees as well-known text: "POLYGON ((lon lat, ...))".
        """
        path, name = Path(name_or_path), str(name_or_path)
        if re.match(r"(?i)\s*(multi)?polygon\s*\(", name):
            return cls._from_text(name)
        if _is_file(path):
            return cls.from_file(path)
        places = gazetteer()
        in_full = [places[row] for row in range(places.regions) if fold(str(places[row])) == fold(name)]
        found = in_full or find_places(name, regions_only=True, exact=True)
        if len(found) == 1:
            return cls.from_region(found[0])
        near = "; ".join(map(str, found or find_places(name, 3, regions_only=True)))
        cause = "can mean several regions" if found else "is not a file, a country or a state"
        raise InputError(f"{name!r} {cause}." + (f" Did you mean one of: {near}?" if near else " Check its spelling."))

    @classmethod
    def from_region(cls, place: Place) -> Self:
        return cls(str(place), _polygonal(_region_polygons()[place.region]))

    @classmethod
    def from_ring(cls, name: str, lat: ArrayLike, lon: ArrayLike) -> Self:
        """Corners joined the short way round the world."""
        lats, lons = checked_coordinates(lat, lon)
        if lats.size < 3:
            raise InputError("An area needs at least three corners.")
        return cls._from_polygons(name, [shapely.Polygon(np.column_stack([lons, lats]))])

    @classmethod
    def from_file(cls, path: AnyPath) -> Self:
        """Every polygon in every layer, in any coordinate system, as one area."""
        polygons = [polygon for layer in read_polygons(Path(path)) for polygon in layer.polygons]
        return cls._from_polygons(Path(path).name, polygons)

    @classmethod
    def each_in(cls, name_or_path: AnyPath, name_column: str | None = None) -> list[Self]:
        """An area for each feature of a file, named by one of its fields. A country or state by name is one area."""
        path, areas = Path(name_or_path), list[Self]()
        if not _is_file(path):
            return [cls.find(name_or_path)]
        for layer in read_polygons(path):
            labels, (features, starts) = _labels(layer, name_column, path), np.unique(layer.features, return_index=True)
            for feature, polygons in zip(features, np.split(layer.polygons, starts[1:]), strict=False):
                label = None if labels is None else labels[feature]
                areas.append(
                    cls._from_polygons(f"Feature {feature + 1}" if label in (None, "") else str(label), polygons)
                )
        return areas or [cls._from_polygons(path.name, [])]

    @classmethod
    def _from_text(cls, text: str) -> Self:
        try:
            shape = shapely.force_2d(shapely.from_wkt(text, on_invalid="fix"))
        except shapely.errors.ShapelyError:
            shape = None
        if shape is None:
            raise InputError("Cannot read that polygon. Write it as POLYGON ((lon lat, lon lat, ...)).")
        checked_coordinates(*shapely.get_coordinates(shape).T[::-1])
        return cls._from_polygons("Drawn area", polygon_parts(shape)[0])

    @classmethod
    def _from_polygons(cls, name: str, polygons: Any) -> Self:
        geometry = _polygonal(shapely.union_all([_on_the_globe(polygon) for polygon in polygons]))
        if geometry.is_empty:
            raise InputError(f"{name} encloses no area. It needs a polygon, not only points or lines.")
        return cls(name, geometry)

    @cached_property
    def km2(self) -> float:
        """On the WGS 84 ellipsoid."""
        dense = shapely.segmentize(self.geometry, 0.1)
        return float(shapely.transform(dense, _to_equal_area(), interleaved=False).area / 1e6)

    @property
    def bounds(self) -> Bounds:
        """West, south, east, north of the narrowest box. West is beyond east if it crosses 180 degrees."""
        boxes = shapely.bounds(shapely.get_parts(self.geometry))
        boxes = boxes[np.argsort(boxes[:, 0])]
        reached = np.maximum.accumulate(boxes[:, 2])
        gaps = np.append(boxes[1:, 0], boxes[0, 0] + 360) - reached
        widest = len(gaps) - 1 - int(gaps[::-1].argmax())
        west, east = boxes[(widest + 1) % len(boxes), 0], reached[widest]
        return float(west), float(boxes[:, 1].min()), float(east), float(boxes[:, 3].max())

    def outline(self) -> Runs:
        """For drawing."""
        light = self.geometry
        if shapely.get_num_coordinates(light) > 20_000:
            light = shapely.simplify(light, light.length / 40_000)
        rings = shapely.get_rings(shapely.get_parts(shapely.segmentize(light, 1)))
        return Runs(shapely.get_coordinates(rings), np.append(0, np.cumsum(shapely.get_num_coordinates(rings))))

    def cells(self, count: float, finest: float = 1e-4) -> tuple[Floats, Floats, Floats]:
        """The latitude and longitude of a point in each of its parts, and their square kilometres.

        It is cut finer until there are about `count` parts, or their side is at most `finest` degrees.
        """
        west, south, east, north = self.geometry.bounds
        side = max(east - west, north - south)
        pieces, corners = np.array([self.geometry]), np.array([[west, south]])
        while len(pieces) < count / 2 and side > finest:
            side /= 2
            corners = (corners[:, None] + side * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])).reshape(-1, 2)
            pieces = shapely.intersection(np.repeat(pieces, 4), shapely.box(*corners.T, *(corners + side).T))
            kept = shapely.area(pieces) > 0
            pieces, corners = pieces[kept], corners[kept]
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(pieces)).T
        weights = shapely.area(pieces) * np.cos(np.radians(lat))
        return lat, lon, weights * (self.km2 / weights.sum())


def within_world(geometry: Any) -> Any:
    """Polygons whose longitudes run on past 180 degrees, split there, as one valid MultiPolygon."""
    west, south, east, north = _polygonal(geometry).bounds
    if not (west < -180 or east > 180 or south < -90 or north > 90):
        return _polygonal(geometry)
    turns = [_polygonal(shapely.affinity.translate(geometry, shift)) for shift in (-360, 0, 360)]
    return _polygonal(shapely.union_all(shapely.intersection(turns, _WORLD)))


def _is_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or os.path.isfile(path)  # noqa: PTH113 - pathlib raises on a long name


def _polygonal(geometry: Any) -> Any:
    valid = geometry if geometry.is_valid else shapely.make_valid(geometry, method="structure")
    return shapely.MultiPolygon(list(polygon_parts(valid)[0]))


def _on_the_globe(polygon: Any) -> Any:
    if polygon.bounds[0] >= -180 and polygon.bounds[2] <= min(180, polygon.bounds[0] + 180):
        return _polygonal(polygon)
    shell, *holes = (_enclosed(shapely.get_coordinates(ring)) for ring in shapely.get_rings(polygon))
    return shapely.difference(shell, shapely.union_all(holes)) if holes else shell


def _enclosed(ring: Floats) -> Any:
    """What a ring surrounds. An edge that spans over half the world is taken to cross 180 degrees instead."""
    lon, lat = ring.T
    jumps = np.abs(np.diff(lon))
    # A band around the world, or Antarctica as atlases draw it, really has edges from -180 to 180.
    if not (np.all((jumps <= 180) | (jumps == 360)) and shapely.Polygon(ring).is_valid):
        lon = np.unwrap(lon, period=360)
        if abs(lon[-1] - lon[0]) > 180:  # it goes round a pole
            pole = np.copysign(90, lat.mean())
            lon, lat = np.append(lon, [lon[-1], lon[0]]), np.append(lat, [pole, pole])
    return within_world(shapely.Polygon(np.column_stack([lon, lat])))


def _labels(layer: PolygonLayer, column: str | None, path: Path) -> Any:
    """By default the likeliest field; None if there is none."""
    fields = {name.casefold(): values for name, values in layer.fields.items()}
    if column and column.casefold() not in fields:
        raise InputError(f"{path.name} has no field {column}. It has: {', '.join(layer.fields) or 'none'}.")
    texts = [name for name, values in fields.items() if values.dtype == object]
    choices = [column.casefold()] if column else ["name", *(name for name in texts if "name" in name), *texts, "id"]
    return next((fields[name] for name in choices if name in fields), None)


@cache
def _to_equal_area() -> Any:
    from pyproj import Transformer

    return Transformer.from_crs(DEGREES, "EPSG:6933", always_xy=True).transform


@cache
def _region_polygons() -> Any:
    rings = load_runs("regions.npz", "rings")
    with np.load(FOLDER / "regions.npz") as arrays:
        offsets = rings.starts, arrays["polygon_starts"], arrays["region_starts"]
    return shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, rings.points, offsets)
