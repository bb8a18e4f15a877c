"""Which place names a map shows: as many as fit, the most populous first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rangescope.arrays import Integers
from rangescope.geo.gazetteer import COUNTRY_MARK, gazetteer
from rangescope.geo.viewport import Viewport

_COUNTRY_ZOOMS = range(72, 100)
_TOWNS_FROM_ZOOM = 80
# The fewest people that earn a label at the first zoom that has any. The number halves every few zooms.
_COUNTRY_PEOPLE = 20_000_000
_TOWN_PEOPLE = 600_000
_ZOOMS_A_HALVING = 3
_CANDIDATES = 300

# In pixels.
_AREA_A_LABEL = 26_000
_ROOM_ACROSS = 30
_ROOM_DOWN = 34
_ROOM_AT_EDGE = 8
_DOT_RADIUS = 3
_DOT_AND_GAP = 10


class Label(NamedTuple):
    """A country's name is centred on its pixel, and a town's stands to the right of a dot there."""

    text: str
    across: float
    down: float
    is_country: bool


class _Extent(NamedTuple):
    left: float
    right: float
    down: float

    def crowds(self, other: "_Extent") -> bool:
        overlaps_across = self.left < other.right + _ROOM_ACROSS and self.right > other.left - _ROOM_ACROSS
        return overlaps_across and abs(self.down - other.down) < _ROOM_DOWN

    def fits(self, viewport: Viewport) -> bool:
        fits_across = self.left >= 0 and self.right <= viewport.width
        return fits_across and _ROOM_AT_EDGE <= self.down <= viewport.height - _ROOM_AT_EDGE


def place_labels(viewport: Viewport, width_of: Callable[[Label], float]) -> Iterator[Label]:
    """The labels to draw. `width_of` measures one's text in pixels."""
    taken: list[_Extent] = []
    for label in _candidates(viewport):
        if len(taken) >= viewport.width * viewport.height / _AREA_A_LABEL:
            return
        extent = _extent(label, width_of(label))
        if extent.fits(viewport) and not any(extent.crowds(other) for other in taken):
            taken.append(extent)
            yield label


def _extent(label: Label, width: float) -> _Extent:
    if label.is_country:
        return _Extent(label.across - width / 2, label.across + width / 2, label.down)
    left = label.across - _DOT_RADIUS
    return _Extent(left, left + _DOT_AND_GAP + width, label.down)


def _candidates(viewport: Viewport) -> Iterator[Label]:
    if viewport.zoom in _COUNTRY_ZOOMS:
        places = gazetteer()
        fewest = _fewest_people(_COUNTRY_PEOPLE, viewport.zoom - _COUNTRY_ZOOMS.start)
        countries = np.flatnonzero(places.population[: places.countries] >= fewest)
        for name, across, down in _in_view(countries, viewport):
            yield Label(name.removesuffix(COUNTRY_MARK).upper(), across, down, is_country=True)
    if viewport.zoom >= _TOWNS_FROM_ZOOM:
        places = gazetteer()
        fewest = _fewest_people(_TOWN_PEOPLE, viewport.zoom - _TOWNS_FROM_ZOOM)
        south, north, *_ = viewport.window
        rows = np.flatnonzero((places.lat >= south) & (places.lat <= north) & (places.population >= fewest))
        for name, across, down in _in_view(rows[rows >= places.regions], viewport):
            yield Label(name, across, down, is_country=False)


def _fewest_people(at_first: int, zooms_since: int) -> float:
    return float(at_first / 2 ** (zooms_since / _ZOOMS_A_HALVING))


def _in_view(rows: Integers, viewport: Viewport) -> Iterator[tuple[str, float, float]]:
    """The name and pixel of each place in view, the most populous first."""
    places = gazetteer()
    across, down, visible = viewport.pixels_of(places.lat[rows], places.lon[rows])
    shown = np.flatnonzero(visible)
    largest_first = shown[np.argsort(-places.population[rows[shown]], kind="stable")]
    for position in largest_first[:_CANDIDATES]:
        yield places.names[rows[position]], float(across[position]), float(down[position])
