"""A user's vector file as outlines, lines and points for a view."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from rangescope.arrays import Flags, Floats
from rangescope.errors import InputError
from rangescope.geo.features import Feature, features_in
from rangescope.geo.packed import Runs
from rangescope.geo.polygons import on_the_globe
from rangescope.geo.sphere import narrowest_box, wrap_longitude
from rangescope.geo.vector_files import read_polygons, read_shapes
from rangescope.geo.viewport import Viewport
from rangescope.overlays.drawings import Contents, Shapes

_LONGEST_STEP_DEGREES = 1  # so that a straight edge bends with the projection
_POINTS_A_RUN = 256  # long lines are cut up, so that a close view takes only its own pieces
_MAX_DRAWN_POINTS = 60_000  # for each pixel to one of the view's; the window draws these on every move


class Vectors:
    def __init__(self, path: Path) -> None:
        self._path = path
        layers = read_shapes(path)
        if not layers:
            raise InputError(f"{path.name} holds no polygon, line or point.")
        parts = np.concatenate([layer.parts for layer in layers])
        dimensions = shapely.get_dimensions(parts)
        lines = np.concatenate([_outlines(parts[dimensions == 2]), _unbroken(parts[dimensions == 1])])
        self._lines = _cut_up(Runs.from_lines(shapely.segmentize(lines, _LONGEST_STEP_DEGREES)))
        self.has_lines = bool(len(lines))
        self._lon, self._lat = shapely.get_coordinates(parts[dimensions == 0]).T
        lon, lat = np.vstack([self._lines.points, np.column_stack([self._lon, self._lat])]).T
        self.contents = Contents(
            bounds=narrowest_box(lat, wrap_longitude(lon), margin=0),
            notes=tuple(dict.fromkeys(note for layer in layers for note in layer.notes)),
            polygons=sum(layer.polygon_features for layer in layers),
        )

    def shapes(self, viewport: Viewport, pixel_ratio: float) -> Shapes:
        """Those in view, less the points of a line that fall in the same pixel as the point before."""
        lines = _in_view(self._lines, viewport)
        pixel_degrees = math.degrees(1 / (viewport.scale * pixel_ratio))
        thinned = _thinned(lines, pixel_degrees / 2, max(_MAX_DRAWN_POINTS * pixel_ratio, 3 * len(lines)))
        *_, visible = viewport.pixels_of(self._lat, self._lon)
        return Shapes(thinned, self._lat[visible], self._lon[visible])

    def polygon_at(self, lat: float, lon: float) -> str | None:
        """The label of the smallest feature around a place, which is the one meant where they overlap."""
        around = [feature for feature in self._features if _surrounds(feature.polygons, lat, lon)]
        smallest = min(around, key=lambda feature: shapely.area(feature.polygons).sum(), default=None)
        return smallest.label if smallest else None

    @cached_property
    def _features(self) -> list[Feature]:
        return features_in(read_polygons(self._path), self._path)


def _is_wide(shapes: Any) -> Any:
    """Whether each may cross 180 degrees."""
    west, _, east, _ = shapely.bounds(shapes).T
    return (east - west > 180) | (west < -180) | (east > 180)


def _on_the_globe(polygons: Any) -> Any:
    wide = _is_wide(polygons)
    return shapely.get_parts([*polygons[~wide], *map(on_the_globe, polygons[wide])])


def _surrounds(polygons: Any, lat: float, lon: float) -> bool:
    _, south, _, north = shapely.total_bounds(polygons)
    return bool(south <= lat <= north and shapely.intersects_xy(_on_the_globe(polygons), lon, lat).any())


def _outlines(polygons: Any) -> Any:
    return shapely.get_rings(_on_the_globe(polygons)) if len(polygons) else polygons


def _unbroken(lines: Any) -> Any:
    """With longitudes that run on past 180 degrees, where they would jump."""
    unbroken = lines.copy()
    for number in np.flatnonzero(_is_wide(lines)):
        unbroken[number] = shapely.LineString(np.unwrap(shapely.get_coordinates(lines[number]), period=360, axis=0))
    return unbroken


def _cut_up(lines: Runs) -> Runs:
    """Each run ends at the point with which the next begins."""
    positions = np.arange(len(lines.points)) - np.repeat(lines.starts[:-1], lines.lengths)
    is_cut = (positions > 0) & (positions % _POINTS_A_RUN == 0)
    copies = 1 + is_cut
    last_copies = np.cumsum(copies) - 1
    starts = np.append(last_copies[positions % _POINTS_A_RUN == 0], copies.sum())
    return Runs(np.repeat(lines.points, copies, axis=0), starts)


def _in_view(lines: Runs, viewport: Viewport) -> Runs:
    if not len(lines):
        return lines
    south, north, least, most = viewport.window
    wests, souths, easts, norths = lines.bounds.T
    from_middle = np.abs(wrap_longitude((wests + easts - least - most) / 2 - viewport.projection.meridian))
    is_across = from_middle <= (easts - wests + most - least) / 2
    return lines.take(np.flatnonzero(is_across & (norths >= south) & (souths <= north)))


def _kept_points(lines: Runs, degrees: float) -> Flags:
    """Each line's ends, and the points at which it enters another square of this size."""
    squares: Floats = np.floor(lines.points / degrees)
    moved = squares[1:] != squares[:-1]
    kept = np.append(True, moved[:, 0] | moved[:, 1])
    kept[lines.starts[:-1]] = True
    kept[lines.starts[1:] - 1] = True
    return kept


def _thinned(lines: Runs, degrees: float, most_points: float) -> Runs:
    """To squares of this size, or of as many times twice that as leaves few enough points."""
    if not len(lines):
        return lines
    kept = _kept_points(lines, degrees)
    while np.count_nonzero(kept) > most_points:
        degrees *= 2
        kept = _kept_points(lines, degrees)
    positions = np.flatnonzero(kept)
    return Runs(lines.points.take(positions, axis=0), np.searchsorted(positions, lines.starts))
