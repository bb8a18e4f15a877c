"""Areas: drawn, named, or read from a file. Each is a valid polygon in degrees, split at 180."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.packed import Runs, load_runs
from rangescope.geo.places import Place, find_places, gazetteer
from rangescope.geo.sphere import checked_coordinates
from rangescope.text import fold
from rangescope_resources import FOLDER

SUFFIXES = (".geojson", ".json", ".shp", ".gpkg", ".kml", ".kmz")
MAX_VERTICES = 5_000_000
_MAX_FILE_BYTES = 1_000_000_000
_WORLD = shapely.box(-180, -90, 180, 90)


@dataclass(frozen=True)
class Area:
    name: str
    geometry: Any  # a shapely MultiPolygon, longitude first

    @classmethod
    def find(cls, name_or_path: AnyPath) -> Self:
        """A file of polygons, or a country or state by name, such as "Kenya" or "Georgia, United States"."""
        path, name = Path(name_or_path), str(name_or_path)
        if path.is_file() or path.suffix.lower() in SUFFIXES:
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
        return cls._from_polygons(Path(path).name, _read_polygons(Path(path)))

    @classmethod
    def _from_polygons(cls, name: str, polygons: Any) -> Self:
        geometry = _polygonal(shapely.union_all([_on_the_globe(polygon) for polygon in polygons]))
        if geometry.is_empty:
            raise InputError(f"{name} encloses no area. It needs a polygon, not only points or lines.")
        return cls(name, geometry)

    @cached_property
    def km2(self) -> float:
        """On the WGS 84 ellipsoid."""
        from pyproj import Transformer

        equal_area = Transformer.from_crs("EPSG:4326", "EPSG:6933", always_xy=True)
        dense = shapely.segmentize(self.geometry, 0.1)
        return float(shapely.transform(dense, equal_area.transform, interleaved=False).area / 1e6)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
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

    def cells(self, count: int) -> tuple[Floats, Floats, Floats]:
        """About `count` parts: the latitude and longitude of a point in each, and its area in square kilometres."""
        west, south, east, north = self.geometry.bounds
        side = max(east - west, north - south)
        pieces, corners = np.array([self.geometry]), np.array([[west, south]])
        while len(pieces) < count / 2 and side > 1e-4:
            side /= 2
            corners = (corners[:, None] + side * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])).reshape(-1, 2)
            pieces = shapely.intersection(np.repeat(pieces, 4), shapely.box(*corners.T, *(corners + side).T))
            kept = shapely.area(pieces) > 0
            pieces, corners = pieces[kept], corners[kept]
        lon, lat = shapely.get_coordinates(shapely.point_on_surface(pieces)).T
        weights = shapely.area(pieces) * np.cos(np.radians(lat))
        return lat, lon, weights * (self.km2 / weights.sum())


def _polygonal(geometry: Any) -> Any:
    valid = geometry if geometry.is_valid else shapely.make_valid(geometry, method="structure")
    return shapely.MultiPolygon(list(_polygons_in(valid)))


def _polygons_in(geometries: Any) -> Any:
    parts = shapely.get_parts(shapely.get_parts(geometries))
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)]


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
    turns = [_polygonal(shapely.Polygon(np.column_stack([lon + shift, lat]))) for shift in (-360, 0, 360)]
    return _polygonal(shapely.union_all(shapely.intersection(turns, _WORLD)))


def _read_polygons(path: Path) -> list[Any]:
    import pyogrio.errors
    import pyogrio.raw

    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path.name} is not a kind of area file that Rangescope opens: {', '.join(SUFFIXES)}.")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise InputError(f"{path.name} is larger than 1 GB. Simplify it in a GIS.")
    polygons = []
    try:
        for layer, kind in pyogrio.list_layers(path):
            if kind is not None:
                meta, _, geometries, _ = pyogrio.raw.read(path, layer=layer, columns=[], force_2d=True)
                found = _polygons_in(shapely.from_wkb(geometries, on_invalid="fix"))
                polygons += list(_polygons_in(to_degrees(found, meta["crs"], path.name))) if len(found) else []
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, shapely.errors.ShapelyError) as error:
        raise InputError(f"Cannot read {path.name} as an area: {error} Save it again from a GIS.") from error
    return polygons


def to_degrees(polygons: Any, crs: str | None, name: str) -> Any:
    from pyproj import CRS, Transformer
    from pyproj.exceptions import ProjError

    if shapely.get_num_coordinates(polygons).sum() > MAX_VERTICES:
        raise InputError(f"{name} has more than {MAX_VERTICES:,} vertices. Simplify it in a GIS.")
    try:
        transformer = Transformer.from_crs(CRS(crs), "EPSG:4326", always_xy=True)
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


@cache
def _region_polygons() -> Any:
    rings = load_runs("regions.npz", "rings")
    with np.load(FOLDER / "regions.npz") as arrays:
        offsets = rings.starts, arrays["polygon_starts"], arrays["region_starts"]
    return shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, rings.points, offsets)
