"""A picture of how well models did at each site."""

import numpy as np

from rangescope.arrays import Floats
from rangescope.exports.figures.framing import Framing
from rangescope.exports.figures.page import Box, Page
from rangescope.exports.figures.panel import Panel
from rangescope.exports.suffixes import STILLS
from rangescope.files import AnyPath, atomic_write, checked_suffix
from rangescope.geo.inks import INKS
from rangescope.geo.sphere import narrowest_box
from rangescope.layers.colours import DIVERGING, ColourScale, plain_scale
from rangescope.surveys.comparison import ModelComparison

# Of each map, in pixels.
_WIDTH = 1200
_HEIGHT = 680
_HEADER = 70
_DPI = 100
_MANY_SITES = 3000  # from here, their dots are small


def write_site_map(comparison: ModelComparison, path: AnyPath, *, overwrite: bool = False) -> None:
    """The first model's top-k at each site; under it, for each of the others, where the first beats it."""
    checked_suffix(path, STILLS, "the map")
    (name, top_k), *others = comparison.site_top_k.items()
    maps = [(f"Top-k accuracy of {name}", top_k, plain_scale("viridis", 0, 1, reverse=True))]
    for other, theirs in others:
        title = f"{name} minus {other}: better at {(top_k > theirs).sum():,} sites, worse at {(top_k < theirs).sum():,}"
        maps.append((title, top_k - theirs, plain_scale(DIVERGING, -0.15, 0.15)))
    height = len(maps) * (_HEADER + _HEIGHT)
    page = Page((_WIDTH, height), _DPI, INKS["light"], area=_WIDTH * height)
    for number, (title, values, scale) in enumerate(maps):
        _draw(page, number * (_HEADER + _HEIGHT), comparison, title, values, scale)
    with atomic_write(path, overwrite=overwrite) as draft:
        page.figure.savefig(draft, dpi=_DPI)


def _draw(page: Page, top: float, comparison: ModelComparison, title: str, values: Floats, scale: ColourScale) -> None:
    page.text(20, top + 44, title, 22, room=_WIDTH - 360)
    page.legend(_WIDTH - 320, top + 6, scale)
    box = narrowest_box(comparison.lat, comparison.lon, margin=0.5)
    viewport = Framing.of_box("equal-earth", box).viewport(_WIDTH, _HEIGHT)
    panel = Panel(page, Box(0, top + _HEADER, _WIDTH, _HEIGHT), viewport, labels=False)
    known = ~np.isnan(values)
    across, down, _ = viewport.pixels_of(comparison.lat[known], comparison.lon[known])
    size = 50 if len(values) < _MANY_SITES else 13
    colours = scale.pixels(values[None, known]) / 255
    panel.axes.scatter(across, down, size, colours, edgecolors="#555555", linewidths=0.4, zorder=9)
