"""What part of the world a map shows, and how it moves."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rangescope.arrays import Flags, Floats
from rangescope.geo.lattice import LEVELS_PER_DOUBLING, TILE, Lattice
from rangescope.geo.projections import Projection, ProjectionName
from rangescope.geo.sphere import EARTH_RADIUS_KM, checked_coordinates, unit_vectors, wrap_longitude

WHOLE_WORLD = 0  # as a zoom: whatever fits the map's size
MAX_ZOOM = 136  # 50 metres a pixel
_MARGIN = 8  # pixels around the whole world
_WINDOW_SAMPLES = 65  # each way
_FRAMED_SHARE = 0.75  # of the view, that a framed box fills
# Equal Earth leans with distance from its meridian. Moving the meridian costs every tile, so some lean is allowed.
_MAX_LEAN_DEGREES = 30


@dataclass(frozen=True)
class Camera:
    """Where a map looks, and how closely."""

    projection: ProjectionName = "equal-earth"
    lat: float = 0.0
    lon: float = 10.0
    zoom: int = WHOLE_WORLD  # an Earth radius is 2 ** (zoom / 8) pixels
    meridian: float = 10.0  # the longitude that is drawn upright

    def __post_init__(self) -> None:
        checked_coordinates(self.lat, [self.lon, self.meridian])

    def centred(self, lat: float, lon: float) -> "Camera":
        return replace(self, lat=lat, lon=lon, meridian=lon)

    def settled(self) -> "Camera":
        """The same view, with its meridian moved to its centre if the two have drifted far apart."""
        strayed = abs(wrap_longitude(self.lon - self.meridian)) > _MAX_LEAN_DEGREES
        return replace(self, meridian=self.lon) if strayed else self


@dataclass(frozen=True)
class Viewport:
    """A camera seen through a rectangle of pixels."""

    camera: Camera
    width: int
    height: int

    @cached_property
    def zoom(self) -> int:
        """The camera's, kept between the whole world and `MAX_ZOOM`."""
        return min(max(self.camera.zoom, self._world_zoom), MAX_ZOOM)

    @property
    def scale(self) -> float:
        """Pixels to an Earth radius."""
        return float(2 ** (self.zoom / LEVELS_PER_DOUBLING))

    @cached_property
    def projection(self) -> Projection:
        """A flat map turns under the view, rather than show its edge, so that any ocean can be in the middle."""
        camera = self.camera
        if camera.projection == "globe":
            return Projection("globe", camera.lon, camera.lat)
        kept = Projection(camera.projection, camera.meridian)
        reach = abs(kept.forward(camera.lat, camera.lon)[0]) + self.width / 2 / self.scale
        return kept if reach <= kept.project(camera.lat, 180)[0] else Projection(camera.projection, camera.lon)

    @cached_property
    def centre(self) -> tuple[float, float]:
        """The projection's x and y at the middle of the view."""
        x, y, _ = self.projection.forward(self.camera.lat, self.camera.lon)
        return float(x), self._within_world(float(y))

    def to_pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Pixels across and down from the top left corner, for the projection's x and y."""
        return (
            (np.asarray(x) - self.centre[0]) * self.scale + self.width / 2,
            (self.centre[1] - np.asarray(y)) * self.scale + self.height / 2,
        )

    def to_plane(self, across: ArrayLike, down: ArrayLike) -> tuple[Floats, Floats]:
        """The inverse of `to_pixels`."""
        return (
            self.centre[0] + (np.asarray(across) - self.width / 2) / self.scale,
            self.centre[1] - (np.asarray(down) - self.height / 2) / self.scale,
        )

    def pixels_of(self, lat: ArrayLike, lon: ArrayLike) -> tuple[Floats, Floats, Flags]:
        """Where places are, and which of them are in view."""
        x, y, visible = self.projection.forward(lat, lon)
        across, down = self.to_pixels(x, y)
        return across, down, visible & (across >= 0) & (across <= self.width) & (down >= 0) & (down <= self.height)

    def place_at(self, across: float, down: float) -> tuple[float, float] | None:
        """Latitude and longitude under a pixel; None off the edge of the world."""
        lat, lon, inside = self.projection.inverse(*self.to_plane(across, down))
        return (float(lat), float(lon)) if inside else None

    @cached_property
    def window(self) -> tuple[float, float, float, float]:
        """The lowest and highest latitude in view, then the least and most degrees east of the meridian."""
        across = np.linspace(0, self.width, _WINDOW_SAMPLES)
        down = np.linspace(0, self.height, _WINDOW_SAMPLES)[:, None]
        lat, lon, inside = self.projection.inverse(*self.to_plane(across, down))
        south_pole, north_pole = self.pixels_of([-90, 90], [self.projection.meridian] * 2)[2]
        # Samples fall short of the true extremes, most of all near the globe's rim.
        slack = math.degrees(4 / self.scale) if inside.all() else 10
        south = -90 if south_pole else max(float(lat.min()) - slack, -90)
        north = 90 if north_pole else min(float(lat.max()) + slack, 90)
        if south_pole or north_pole or (self.projection.name != "globe" and not inside.all()):
            return south, north, -180, 180
        east = wrap_longitude(lon - self.projection.meridian)
        return south, north, max(float(east.min()) - slack, -180), min(float(east.max()) + slack, 180)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north of a box around the view. West is beyond east if it crosses 180 degrees."""
        south, north, least, most = self.window
        west, east = wrap_longitude([self.projection.meridian + least, self.projection.meridian + most]).tolist()
        return (west, south, east, north) if most - least < 350 else (-180, south, 180, north)

    def km_per_pixel(self) -> float:
        """East to west, at the centre."""
        lat, lon, _ = self.projection.inverse(*self.to_plane([self.width / 2, self.width / 2 + 1], self.height / 2))
        return float(np.linalg.norm(np.diff(unit_vectors(lat, lon), axis=0)) * EARTH_RADIUS_KM)

    def lattice(self, cell_pixels: int) -> Lattice:
        """The tiles in view, with cells of this many pixels, a power of two."""
        level = self.zoom - round(math.log2(cell_pixels)) * LEVELS_PER_DOUBLING
        tile_side = TILE * cell_pixels / self.scale
        half_width, half_height = self.projection.extent
        x, y = self.to_plane([-cell_pixels, self.width + cell_pixels], [-cell_pixels, self.height + cell_pixels])

        def tiles(edges: Floats, limit: float) -> range:
            first, last = np.floor(np.clip(edges, -limit, limit) / tile_side).astype(int).tolist()
            return range(first, last + 1)

        return Lattice(self.projection, level, tiles(-y, half_height), tiles(x, half_width))

    def panned(self, across: float, down: float) -> Camera:
        """The camera after its centre moves by these pixels."""
        camera = self.camera
        east = across / self.scale
        north = -down / self.scale
        if camera.projection == "globe":
            lon = camera.lon + math.degrees(east) / max(math.cos(math.radians(camera.lat)), 0.3)
            lat = min(max(camera.lat + math.degrees(north), -90), 90)
            return camera.centred(lat, float(wrap_longitude(lon)))
        lats, lons, _ = self.projection.inverse(self.centre[0] + east, self._within_world(self.centre[1] + north))
        return replace(camera, lat=float(lats), lon=float(lons), meridian=self.projection.meridian)

    def zoomed(self, steps: int, across: float, down: float) -> Camera:
        """The camera after zooming about a pixel."""
        zoom = min(max(self.zoom + steps, self._world_zoom), MAX_ZOOM)
        growth = 2 ** ((zoom - self.zoom) / LEVELS_PER_DOUBLING) - 1
        scaled = replace(self, camera=replace(self.panned(0, 0), zoom=zoom))
        camera = scaled.panned((across - self.width / 2) * growth, (down - self.height / 2) * growth)
        return replace(camera, zoom=WHOLE_WORLD) if zoom == self._world_zoom else camera

    def framing(self, west: float, south: float, east: float, north: float) -> Camera:
        """A camera that shows a box with some room around it. `east` is beyond `west`, past 180 if need be."""
        camera = self.camera.centred((south + north) / 2, float(wrap_longitude((west + east) / 2)))
        lat, offset = np.meshgrid(np.linspace(south, north, 5), np.linspace(-0.5, 0.5, 5) * (east - west))
        x, y, _ = Projection(camera.projection, tilt=camera.lat).project(lat, offset)
        scale = _FRAMED_SHARE * min(self.width / (np.ptp(x) + 1e-9), self.height / (np.ptp(y) + 1e-9))
        return replace(camera, zoom=min(_zoom_for(scale), MAX_ZOOM))

    @cached_property
    def _world_zoom(self) -> int:
        """The closest zoom that shows the whole world."""
        half_width, half_height = Projection(self.camera.projection).extent
        across = (self.width - _MARGIN) / (2 * half_width)
        down = (self.height - _MARGIN) / (2 * half_height)
        # Mercator's poles are not worth the room.
        return _zoom_for(across if self.camera.projection == "mercator" else min(across, down))

    def _within_world(self, y: float) -> float:
        """The nearest centre that leaves no empty space beyond a pole."""
        room = max(self.projection.extent[1] - (self.height - _MARGIN) / 2 / self.scale, 0)
        return min(max(y, -room), room)


def _zoom_for(scale: float) -> int:
    return math.floor(LEVELS_PER_DOUBLING * math.log2(max(scale, 8)))
