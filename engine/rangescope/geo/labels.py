"""Which place names a map shows: as many as fit, the most populous first."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rangescope.arrays import Integers
from rangescope.geo.places import gazetteer
from rangescope.geo.viewport import Viewport

_COUNTRY_ZOOMS = range(72, 100)
_TOWNS_FROM_ZOOM = 80
_PIXELS_A_LABEL = 20_000
_CANDIDATES = 300
_ROOM_ACROSS, _ROOM_DOWN = 26, 32  # between labels, in pixels


class Label(NamedTuple):
    """A country's name is centred on its pixel, and a town's stands to the right of a dot there."""

    text: str
    across: float
    down: float
    is_country: bool


def place_labels(viewport: Viewport, width_of: Callable[[Label], float]) -> Iterator[Label]:
    taken: list[tuple[float, float, float]] = []
    for label in _candidates(viewport):
        if len(taken) >= viewport.width * viewport.height / _PIXELS_A_LABEL:
            return
        width = width_of(label)
        left = label.across - (width / 2 if label.is_country else 3)
        right = left + width + (0 if label.is_country else 10)
        in_view = left >= 0 and right <= viewport.width and 8 <= label.down <= viewport.height - 8
        if in_view and not any(
            left < end + _ROOM_ACROSS and right > start - _ROOM_ACROSS and abs(label.down - down) < _ROOM_DOWN
            for start, end, down in taken
        ):
            taken.append((left, right, label.down))
            yield label


def _candidates(viewport: Viewport) -> Iterator[Label]:
    if viewport.zoom < _COUNTRY_ZOOMS.start:
        return
    places = gazetteer()

    def in_view(rows: Integers, least: float, from_zoom: int, is_country: bool) -> Iterator[Label]:
        rows = rows[places.population[rows] >= least / 2 ** ((viewport.zoom - from_zoom) / 3)]
        across, down, visible = viewport.pixels_of(places.lat[rows], places.lon[rows])
        for position in np.flatnonzero(visible)[:_CANDIDATES]:
            name = places.names[rows[position]]
            yield Label(name.upper() if is_country else name, across[position], down[position], is_country)

    if viewport.zoom in _COUNTRY_ZOOMS:
        yield from in_view(np.argsort(-places.population[: places.countries]), 2e7, _COUNTRY_ZOOMS.start, True)
    if viewport.zoom >= _TOWNS_FROM_ZOOM:
        south, north, *_ = viewport.window
        towns = np.flatnonzero((places.lat >= south) & (places.lat <= north))
        yield from in_view(towns[towns >= places.regions], 6e5, _TOWNS_FROM_ZOOM, False)
