"""One map on a page: the basemap as vectors, with the data between its ground and its lines."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.image import AxesImage
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.patheffects import Stroke
from numpy.typing import NDArray

from rangescope.arrays import Flags, Floats
from rangescope.exports.figures.page import Box, Page
from rangescope.geo import basemap
from rangescope.geo.graticule import Graticule
from rangescope.geo.labels import Label, place_labels
from rangescope.geo.packed import CompactRuns, Runs
from rangescope.geo.viewport import Viewport
from rangescope.layers.colours import ColourScale
from rangescope.layers.frames import Frame

NOT_COVERED = (128, 134, 140, 90)
_GROUND, _RASTERS, _DATA, _SHADING, _WATER, _LINES, MARKS, _LABELS, TOPMOST = range(9)  # from the bottom up
# In the page's units.
_SCALE_BAR_WIDTH = 300
_SCALE_BAR_HEIGHT = 34
_MARK_REACH = 14
_FULL_LINES_FROM = 420  # a narrower map has finer lines
_FAR = 1e4  # pixels; well beyond any map's edge


class Panel:
    def __init__(self, page: Page, box: Box, viewport: Viewport, *, labels: bool) -> None:
        self.page = page
        self.box = box
        self.viewport = viewport
        self.graticule = Graticule(viewport)
        self.units_a_pixel = box.width / viewport.width
        self.axes = page.axes(box, viewport.width, viewport.height)
        self._image: Any = None
        ink = page.ink
        edge = np.column_stack(viewport.to_pixels(*viewport.projection.outline())).clip(-_FAR, _FAR)
        self._fill(Path(edge), ink.sea, _GROUND)
        self._land = self._fill(self._path(basemap.outline("land", viewport), rings=True), ink.land, _GROUND)
        self._lakes = self._fill(self._path(basemap.outline("lakes", viewport), rings=True), ink.sea, _GROUND)
        line_width = 0.7 * min(box.width / _FULL_LINES_FROM, 1) ** 0.7
        for name, colour, opacity in ink.strokes(viewport.zoom):
            self._stroke(self._path(basemap.outline(name, viewport)), colour, opacity, _LINES, line_width)
        self._stroke(self._path(self.graticule.runs()), ink.coast, 0.22, _LINES, width=0.5)
        self._cover_beyond(edge)
        self._stroke(Path(edge), ink.coast, 0.6, _LINES)
        if labels:
            self.label()

    @property
    def changing(self) -> list[Artist]:
        """The data and all that lies over it, from the bottom up."""
        artists = [*self.axes.images, *self.axes.patches, *self.axes.lines, *self.axes.texts]
        return sorted((one for one in artists if one.get_zorder() >= _DATA), key=lambda one: one.get_zorder())

    def show(
        self, frame: Frame, scale: ColourScale, *, land_only: bool, mark_missing: bool, opacity: float = 1
    ) -> None:
        """Draw a frame, in place of any earlier one on the same lattice."""
        pixels = scale.pixels(frame.values)
        pixels[..., 3] = pixels[..., 3] * opacity
        if mark_missing:
            pixels[np.isnan(frame.values[0])] = NOT_COVERED
        if self._image:
            self._image.set_data(pixels)
            return
        left, top = frame.lattice.corner
        rows, columns = frame.lattice.shape
        step = frame.lattice.step
        across, down = self.viewport.to_pixels([left, left + columns * step], [top - rows * step, top])
        self._image = self.axes.imshow(
            pixels, extent=(*across, *down), aspect="auto", interpolation="bilinear", zorder=_DATA
        )
        if land_only:
            self._image.set_clip_path(self._land.get_path(), self.axes.transData)
            self._lakes.set_zorder(_WATER)

    def outline(self, runs: Runs, colour: str, opacity: float = 1, width: float = 1.6) -> None:
        """A line with a light edge, so that it shows on any colour."""
        path = self._path(runs)
        self._stroke(path, self.page.ink.land, 0.9 * opacity, MARKS, width + 1.6)
        self._stroke(path, colour, opacity, MARKS, width)

    def underlay(self, pixels: NDArray[np.uint8], opacity: float = 1, *, land_only: bool = False) -> None:
        """Stretch a picture over the view, under the data."""
        image = self._stretched(pixels, _RASTERS)
        image.set_alpha(opacity)
        if land_only:
            image.set_clip_path(self._land.get_path(), self.axes.transData)
            self._lakes.set_zorder(_WATER)

    def shade(self, shading: NDArray[np.uint8]) -> None:
        """Lay hill shading over the data, so that it shows through even the highest values."""
        self._stretched(shading, _SHADING).set_clip_path(self._land.get_path(), self.axes.transData)

    def frame(self) -> None:
        """A thin line around the whole map."""
        box = Rectangle((0, 0), self.viewport.width, self.viewport.height, fill=False, zorder=TOPMOST)
        box.set(edgecolor=self.page.ink.muted, linewidth=0.7 * self.page.unit_points)
        self.axes.add_artist(box).set_clip_on(False)

    @property
    def pixel_ratio(self) -> float:
        """The page's pixels to one of the viewport's."""
        return self.page.unit_pixels * self.units_a_pixel

    def _stretched(self, pixels: NDArray[np.uint8], depth: int) -> AxesImage:
        extent = (0, self.viewport.width, self.viewport.height, 0)
        return self.axes.imshow(pixels, extent=extent, aspect="auto", interpolation="bilinear", zorder=depth)

    def _cover_beyond(self, edge: Floats) -> None:
        """Shapes run on past the edge of the world, so all beyond it is painted over."""
        everything = 2 * _FAR * np.array([[-1, -1], [-1, 1], [1, 1], [1, -1], [-1, -1]])
        hole = Path(_wound_alike(edge)[::-1])
        self._fill(Path.make_compound_path(hole, Path(_wound_alike(everything))), self.page.ink.space, _LINES)

    def _path(self, runs: Runs | CompactRuns, *, rings: bool = False) -> Path:
        return _path_of(*basemap.projected(runs, self.viewport), rings=rings)

    def _fill(self, path: Path, colour: str, depth: int) -> PathPatch:
        patch = PathPatch(path, facecolor=colour, linewidth=0, zorder=depth)
        self.axes.add_artist(patch)  # add_patch would walk every segment to find its extent
        return patch

    def _stroke(self, path: Path, colour: str, opacity: float, depth: int, width: float = 0.7) -> None:
        line = {"linewidth": width * self.page.unit_points, "joinstyle": "round", "snap": False}
        self.axes.add_artist(PathPatch(path, fill=False, edgecolor=to_rgba(colour, opacity), zorder=depth, **line))

    def label(self, beside: tuple[float, float] | None = None) -> None:
        """Name countries and towns. A country's name makes way for a mark at the place `beside`."""
        page = self.page
        ink = page.ink
        halo = [Stroke(linewidth=2.4 * page.unit_points, foreground=to_rgba(ink.land, 0.85))]
        options: dict[str, Any] = {"on": self.axes, "va": "center_baseline", "zorder": _LABELS}

        def write(across: float, down: float, text: str, size: float, **look: Any) -> None:
            """The halo is drawn apart, since in a PDF it would turn the letters into shapes."""
            page.text(across, down, text, size, path_effects=halo, **look, **options)
            page.text(across, down, text, size, **look, **options)

        def width_of(label: Label) -> float:
            return page.width_of(label.text, 11, "Semibold" if label.is_country else "Regular") / self.units_a_pixel

        for label in place_labels(self.viewport, width_of):
            text, across, down, is_country = label
            if self.is_under_scale_bar(across, down):
                continue
            if is_country and beside:
                down = self._clear_of(beside, label, width_of(label))
            if is_country:
                write(across, down, text, 10, face="Semibold", ha="center", color=to_rgba(ink.text, 0.72))
            else:
                dot: dict[str, Any] = {"markersize": 4 * page.unit_points, "markeredgewidth": 0, "zorder": _LABELS}
                self.axes.plot(across, down, "o", color=ink.text, **dot)
                write(across + 6, down, text, 11)

    def is_under_scale_bar(self, across: float, down: float) -> bool:
        from_bottom = (self.viewport.height - down) * self.units_a_pixel
        return from_bottom < _SCALE_BAR_HEIGHT and across * self.units_a_pixel < _SCALE_BAR_WIDTH

    def _clear_of(self, place: tuple[float, float], label: Label, width: float) -> float:
        """How far down a centred label must be, so as not to touch a mark at a place."""
        across, down, _ = self.viewport.pixels_of(*place)
        reach = _MARK_REACH / self.units_a_pixel
        if abs(label.across - across) > width / 2 + reach or abs(label.down - down) > reach:
            return label.down
        return float(down + np.copysign(reach, label.down - down))


def _path_of(x: Floats, y: Floats, joined: Flags, *, rings: bool) -> Path:
    if not len(x):
        return Path(np.full((3, 2), -1.0))  # as a clip, an empty path would let everything through
    points = np.column_stack([x, y])
    codes = np.where(np.roll(joined, 1), Path.LINETO, Path.MOVETO)
    if rings:  # neighbouring pieces meet without a seam only if they are wound alike
        starts = np.flatnonzero(~joined)[:-1] + 1
        points = np.concatenate([_wound_alike(ring) for ring in np.split(points, starts)])
    return Path(points, codes)


def _wound_alike(ring: Floats) -> Floats:
    """The ring, in the direction that gives it a positive area."""
    x, y = ring.T
    return ring if x[:-1] @ y[1:] >= x[1:] @ y[:-1] else ring[::-1]
