"""One map on a page: the basemap as vectors, with the data between its ground and its lines."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from rangescope.arrays import Flags, Floats
from rangescope.exports.figures.page import Box, Page
from rangescope.geo import basemap
from rangescope.geo.labels import Label, place_labels
from rangescope.geo.packed import Runs
from rangescope.geo.viewport import Viewport
from rangescope.layers.colours import ColourScale
from rangescope.layers.frames import Frame

NOT_COVERED = (128, 134, 140, 90)
_GROUND, _DATA, _SHADING, _WATER, _LINES, _LABELS = range(6)  # from the bottom up
_FAR = 1e4  # pixels; well beyond any map's edge


class Panel:
    def __init__(self, page: Page, box: Box, viewport: Viewport, *, labels: bool) -> None:
        self._page = page
        self._viewport = viewport
        self._units_a_pixel = box.width / viewport.width
        self.axes = page.axes(box, viewport.width, viewport.height)
        self._image: Any = None
        ink = page.ink
        edge = np.column_stack(viewport.to_pixels(*viewport.projection.outline())).clip(-_FAR, _FAR)
        self._fill(Path(edge), ink.sea, _GROUND)
        self._stroke(self._path(basemap.graticule()), ink.coast, 0.16, _GROUND)
        self._land = self._fill(self._path(basemap.outline("land", viewport), rings=True), ink.land, _GROUND)
        self._lakes = self._fill(self._path(basemap.outline("lakes", viewport), rings=True), ink.sea, _GROUND)
        for name, colour, opacity in ink.strokes(viewport.zoom):
            self._stroke(self._path(basemap.outline(name, viewport)), colour, opacity, _LINES)
        self._cover_beyond(edge)
        self._stroke(Path(edge), ink.coast, 0.6, _LINES)
        if labels:
            self._label()

    @property
    def changing(self) -> list[Artist]:
        """The data and all that lies over it, from the bottom up."""
        artists = [*self.axes.images, *self.axes.patches, *self.axes.lines, *self.axes.texts]
        return sorted((one for one in artists if one.get_zorder() >= _DATA), key=lambda one: one.get_zorder())

    def show(self, frame: Frame, scale: ColourScale, *, land_only: bool, mark_missing: bool) -> None:
        """Draw a frame, in place of any earlier one on the same lattice."""
        pixels = scale.pixels(frame.values)
        if mark_missing:
            pixels[np.isnan(frame.values[0])] = NOT_COVERED
        if self._image:
            self._image.set_data(pixels)
            return
        left, top = frame.lattice.corner
        rows, columns = frame.lattice.shape
        step = frame.lattice.step
        across, down = self._viewport.to_pixels([left, left + columns * step], [top - rows * step, top])
        self._image = self.axes.imshow(
            pixels, extent=(*across, *down), aspect="auto", interpolation="bilinear", zorder=_DATA
        )
        if land_only:
            self._image.set_clip_path(self._land.get_path(), self.axes.transData)
            self._lakes.set_zorder(_WATER)

    def outline(self, runs: Runs) -> None:
        self._stroke(self._path(runs), self._page.ink.text, 0.9, _LINES, width=1.3)

    def shade(self, shading: NDArray[np.uint8]) -> None:
        """Lay hill shading over the data, so that it shows through even the highest values."""
        extent = (0, self._viewport.width, self._viewport.height, 0)
        image = self.axes.imshow(shading, extent=extent, aspect="auto", interpolation="bilinear", zorder=_SHADING)
        image.set_clip_path(self._land.get_path(), self.axes.transData)

    def _cover_beyond(self, edge: Floats) -> None:
        """Shapes run on past the edge of the world, so all beyond it is painted over."""
        everything = 2 * _FAR * np.array([[-1, -1], [-1, 1], [1, 1], [1, -1], [-1, -1]])
        hole = Path(_wound_alike(edge)[::-1])
        self._fill(Path.make_compound_path(hole, Path(_wound_alike(everything))), self._page.ink.space, _LINES)

    def _path(self, runs: Runs, *, rings: bool = False) -> Path:
        return _path_of(*basemap.projected(runs, self._viewport), rings=rings)

    def _fill(self, path: Path, colour: str, depth: int) -> PathPatch:
        patch = PathPatch(path, facecolor=colour, linewidth=0, zorder=depth)
        self.axes.add_artist(patch)  # add_patch would walk every segment to find its extent
        return patch

    def _stroke(self, path: Path, colour: str, opacity: float, depth: int, width: float = 0.7) -> None:
        line = {"linewidth": width * self._page.unit_points, "joinstyle": "round", "snap": False}
        self.axes.add_artist(PathPatch(path, fill=False, edgecolor=to_rgba(colour, opacity), zorder=depth, **line))

    def _label(self) -> None:
        page = self._page
        ink = page.ink
        halo = [withStroke(linewidth=2.4 * page.unit_points, foreground=to_rgba(ink.land, 0.85))]
        options: dict[str, Any] = {"on": self.axes, "va": "center_baseline", "zorder": _LABELS, "path_effects": halo}

        def width_of(label: Label) -> float:
            return page.width_of(label.text, 11, "Semibold" if label.is_country else "Regular") / self._units_a_pixel

        for text, across, down, is_country in place_labels(self._viewport, width_of):
            if is_country:
                page.text(across, down, text, 10, "Semibold", ha="center", color=to_rgba(ink.text, 0.72), **options)
            else:
                dot: dict[str, Any] = {"markersize": 4 * page.unit_points, "markeredgewidth": 0, "zorder": _LABELS}
                self.axes.plot(across, down, "o", color=ink.text, **dot)
                page.text(across + 6, down, text, 11, **options)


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
