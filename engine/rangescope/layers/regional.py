"""Finding the core of a species' range."""

import numpy as np

from rangescope.arrays import Floats
from rangescope.errors import NotCoveredError
from rangescope.geo.footprints import Footprints
from rangescope.geo.land import distance_km
from rangescope.geo.sphere import even_points, narrowest_box, wrap_longitude
from rangescope.layers.answers import RangeCore
from rangescope.layers.catalogue import KINDS, RANGE, Layer
from rangescope.layers.readout import value_blocks
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.models.model import Model
from rangescope.models.range_facts import RangeFacts

_SURVEY_POINTS = 8000
_SURVEY_EVERY_WEEKS = 6
_NEAR_LAND_KM = 200
_CLIMB_DEGREES = (1.5, 0.5, 0.15)
_CLIMBERS = 4
_CORE_SHARE = 0.25  # of the peak: the box holds the places that reach this
_BOX_MARGIN_DEGREES = 3
# Around a range's best place, its best habitat is looked for on a square of points.
_HABITAT_STEP_DEGREES = 0.04
_HABITAT_STEPS_EACH_WAY = 20


def range_core(model: Model, species: int) -> Steps[RangeCore]:
    """A model with range limits knows it. Any other is searched, which may miss a tiny range."""
    if model.info.ranges is None:
        return (yield from _search(model, species))
    return (yield from _from_facts(model, model.info.ranges, species))


def _from_facts(model: Model, facts: RangeFacts, species: int) -> Steps[RangeCore]:
    week = int(facts.best_week[species])
    steps = 0 if model.habitat is None else _HABITAT_STEPS_EACH_WAY
    lat, lon = _around(facts.best_lat[[species]], facts.best_lon[[species]], steps * _HABITAT_STEP_DEGREES, steps)
    (values,) = yield from _species_values(model, species, lat, lon, (week,))
    best = int(np.nan_to_num(values).argmax())
    west, south, east, north = facts.bounds[species].tolist()
    return RangeCore(float(values[best]), float(lat[best]), float(lon[best]), week, (west, south, east, north))


def _search(model: Model, species: int) -> Steps[RangeCore]:
    """An even survey of the globe, and then a climb from its best points."""
    lat, lon = even_points(_SURVEY_POINTS)
    if not model.info.species[species].is_seabird:
        near_land = distance_km(lat, lon) <= _NEAR_LAND_KM
        lat = lat[near_land]
        lon = lon[near_land]
    weeks = model.info.weeks
    surveyed = (yield from _species_values(model, species, lat, lon, weeks[::_SURVEY_EVERY_WEEKS])).max(axis=0)
    if np.isnan(surveyed).all():
        raise NotCoveredError("The model covers too small an area to search. Go to a place that its inputs cover.")

    best_lat = lat
    best_lon = lon
    highest = surveyed
    for reach in _CLIMB_DEGREES:
        starts = np.argsort(-highest)[:_CLIMBERS]
        best_lat, best_lon = _around(best_lat[starts], best_lon[starts], reach, steps=2)
        year = yield from _species_values(model, species, best_lat, best_lon, weeks)
        highest = year.max(axis=0)

    best = int(np.nanargmax(highest))
    core = surveyed >= highest[best] * _CORE_SHARE
    core_lat = np.append(lat[core], best_lat[best])
    core_lon = np.append(lon[core], best_lon[best])
    return RangeCore(
        value=float(highest[best]),
        lat=float(best_lat[best]),
        lon=float(best_lon[best]),
        week=weeks[int(year[:, best].argmax())],
        bounds=narrowest_box(core_lat, core_lon, margin=_BOX_MARGIN_DEGREES),
    )


def _around(lat: Floats, lon: Floats, reach: float, steps: int) -> tuple[Floats, Floats]:
    """A square of points around each place, `reach` degrees each way in so many steps, from the middle outwards."""
    offsets = (np.indices((2 * steps + 1, 2 * steps + 1)).reshape(2, -1) - steps) * reach / max(steps, 1)
    north, east = offsets[:, np.argsort(np.hypot(*offsets), kind="stable")]
    return (lat[:, None] + north).clip(-90, 90).ravel(), wrap_longitude(lon[:, None] + east).ravel()


def _species_values(model: Model, species: int, lat: Floats, lon: Floats, weeks: tuple[int, ...]) -> Steps[Floats]:
    """[weeks, points]"""
    selection = Selection((Layer(RANGE, KINDS[RANGE], species),), weeks)
    values = np.empty((len(weeks), len(lat)), dtype=np.float32)
    for points, block in value_blocks(model, selection, Footprints.at(lat, lon)):
        values[:, points] = block[0]
        yield
    return values
