"""The starter's range limits: each described range, widened to the teacher's clear records, with a soft edge."""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
from descriptions import AT_SEA, Description, world_ground
from islands import MAINLAND, NUMBERS, WORLD, land
from scipy.ndimage import binary_dilation, gaussian_filter
from scipy.spatial import KDTree
from starter_edges import FARTHEST_BEND, Canvas, behind_the_isthmus, faded, in_plain_reach
from starter_teacher import WELL_REPORTED, WorldSurvey, sharers

from rangescope.geo.footprints import KM_PER_DEGREE
from rangescope.geo.grid import Grid
from rangescope.geo.sphere import EARTH_RADIUS_KM, narrowest_box, unit_vectors
from rangescope.models.limits import FULL, Outline, RangeLimits
from rangescope.models.range_facts import RangeFacts
from rangescope.training.environment import Environment

# An outline takes the finest of these steps, in degrees, at which it has no more than so many cells.
_MOST_CELLS = {0.1: 2000, 0.2: 3000, 0.5: 4000, 1.0: 14_000, 2.0: np.inf}
_MARGIN_KM = (25, 400)
_MARGIN_AT_SEA_KM = (400, 1100)  # seabirds wander
_RECORDED_AT_SEA = 0.4
_LEVELS = 24  # few levels pack well
_LIKENESS = ("Mean temperature", "Precipitation", "Elevation", "Peak greenness", "Lowest greenness")
# Records widen only large ranges. A small one is all that the teacher smears.
_WIDENED_FROM_KM2 = 250_000
_RECORDED_RATE = 0.008
_MIGRANT_RATE = 0.025


@dataclass(frozen=True)
class Drawn:
    limits: RangeLimits
    area_km2: np.ndarray  # of each described range


class World:
    """What shapes the edge of a limit: the environment, and how well each place is reported."""

    def __init__(self, environment: Environment, survey: WorldSurvey) -> None:
        self._environment = environment.only(_LIKENESS)
        self._grid = _world(0.25)
        degrees = _world(1)
        effort = np.full(degrees.shape, np.nan)
        effort[degrees.locate(survey.ground.lat, survey.ground.lon)] = survey.effort
        reported = (np.log10(effort / WELL_REPORTED) + 1).clip(0, 1)
        # The sea beside a coast takes the coast's value.
        known, total = (
            gaussian_filter(one.repeat(4, axis=0).repeat(4, axis=1), 4, mode="wrap")
            for one in (np.isfinite(reported).astype(float), np.nan_to_num(reported))
        )
        self._reported = total / known.clip(min=1e-6)

    def environment(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        return self._environment.at(lat.ravel(), lon.ravel()).reshape(*lat.shape, -1)

    def reported(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """From 0 to 1."""
        return self._reported[self._grid.locate(lat, lon)]


def draw_limits(
    described: list[Description],
    outputs: list[list[int]],
    visited: list[list[int]],
    survey: WorldSurvey,
    environment: Environment,
) -> Drawn:
    """`visited` has the islands that each bird visits, beyond its description."""
    world = World(environment, survey)
    count = len(described)
    islands = np.zeros((len(NUMBERS) + 1, count), bool)
    area_km2 = np.zeros(count)
    outlines = []
    for bird, others in enumerate(sharers(outputs)):
        description = described[bird]
        lat, lon, area_km2[bird] = _extent(description)
        recorded = _recorded(description, outputs[bird], [described[other] for other in others], area_km2[bird], survey)
        recorded = np.concatenate([recorded, _recorded_on_islands(outputs[bird], visited[bird], survey)])
        recorded_places = survey.ground.lat[recorded], survey.ground.lon[recorded]
        is_taught = bool(outputs[bird]) and area_km2[bird] >= _WIDENED_FROM_KM2
        outlines.append(_outline(description, (lat, lon), recorded_places, area_km2[bird], world, is_taught))
        ground = world_ground(0.1 if area_km2[bird] < 100_000 else 0.2)
        islands[ground.island[ground.covered(description, "RBWPI")], bird] = True
        islands[survey.ground.island[recorded], bird] = True
    at_sea = np.array([description.at_sea for description in described])
    islands[:, at_sea] = True
    unknown = RangeFacts(np.zeros(count, bool), *np.zeros((3, count)), np.ones(count, int), np.zeros((count, 4)))
    return Drawn(RangeLimits.of(outlines, at_sea, islands, land().island, land().offshore, unknown), area_km2)


def _extent(description: Description) -> tuple[np.ndarray, np.ndarray, float]:
    """Places in the described range, and its area."""
    for step in (1.0, 0.2):
        ground = world_ground(step)
        places = ground.covered(description)
        lat, lon = ground.lat[places], ground.lon[places]
        if len(places) > 60 or (len(places) and not ground.on_land[places].all()):
            break
    if not len(places):
        raise ValueError(f"The range of {description.scientific_name} has no land in it.")
    return lat, lon, float(np.cos(np.radians(lat)).sum() * (step * KM_PER_DEGREE) ** 2)


def _recorded(
    description: Description, outputs: list[int], others: list[Description], area_km2: float, survey: WorldSurvey
) -> np.ndarray:
    """Mainland near the described range where the teacher has the bird, and no sharer of its output lives."""
    ground = survey.ground
    inside = ground.covered(description)
    if not outputs or area_km2 < _WIDENED_FROM_KM2 or not len(inside):
        return np.empty(0, int)
    rate = survey.highest[outputs].max(axis=0)
    places = np.flatnonzero((rate > _RECORDED_RATE) & (survey.effort > WELL_REPORTED) & (ground.island == MAINLAND))
    places = np.setdiff1d(places, np.concatenate([inside, *(ground.covered(other) for other in others)]))
    tree = KDTree(unit_vectors(ground.lat[inside], ground.lon[inside]) * EARTH_RADIUS_KM)
    km = tree.query(unit_vectors(ground.lat[places], ground.lon[places]) * EARTH_RADIUS_KM)[0]
    reach_km = min(0.25 * area_km2**0.5, 600) / (3 if others else 1)
    kept = km < reach_km
    if description.migrates and not others:  # a description easily omits a route
        kept |= (km < 2 * reach_km) & (rate[places] > _MIGRANT_RATE)
    return places[kept]


def _recorded_on_islands(outputs: list[int], islands: list[int], survey: WorldSurvey) -> np.ndarray:
    """The teacher is smooth across the sea, and gives Puerto Rico the blackbirds of Florida. So a label must agree."""
    places = np.flatnonzero(np.isin(survey.ground.island, islands))
    return places[survey.highest[np.ix_(outputs, places)].max(axis=0, initial=0) > _RECORDED_RATE]


def _outline(
    description: Description,
    extent: tuple[np.ndarray, np.ndarray],
    recorded: tuple[np.ndarray, np.ndarray],
    area_km2: float,
    world: World,
    is_taught: bool,
) -> Outline:
    west, south, east, north = narrowest_box(*map(np.concatenate, zip(extent, recorded, strict=True)), margin=0.5)
    is_seabird = AT_SEA in description.sections
    is_coarse = is_seabird or len(recorded[0]) > 0
    step = next(
        step
        for step, most in _MOST_CELLS.items()
        if (north - south) * (east - west) <= most * step**2 and (step >= 0.5 or not is_coarse)
    )
    ground = world_ground(step)
    places = ground.covered(description)
    # A recorded place stands for its whole degree.
    around = np.array([-0.25, 0.25])
    lat = np.concatenate([ground.lat[places], (recorded[0][:, None] + around.repeat(2)).ravel()])
    lon = np.concatenate([ground.lon[places], (recorded[1][:, None] + np.tile(around, 2)).ravel()])

    narrowest_km = max(_MARGIN_KM[0], 2 * step * KM_PER_DEGREE)
    margins_km = _MARGIN_AT_SEA_KM if is_seabird else _MARGIN_KM
    widest_km = max(np.clip(0.35 * area_km2**0.5, *margins_km), narrowest_km)
    squeeze = np.cos(np.radians(min(np.abs(lat).mean(), 65)))
    border = int(FARTHEST_BEND * widest_km / (step * KM_PER_DEGREE * squeeze)) + 4
    west, south, east, north = narrowest_box(lat, lon, margin=0)
    circles_the_globe = east - west + 2 * (border + 1) * step >= 360
    north = (np.floor(north / step) + 0.5 + border) * step
    west = step / 2 - 180 if circles_the_globe else (np.floor(west / step) + 0.5 - border) * step
    rows = np.rint((north - lat) / step).astype(int)
    columns = np.rint((lon - west) % 360 / step).astype(int) % round(360 / step)
    width = round(360 / step) if circles_the_globe else columns.max() + border + 1
    inside = np.zeros((rows.max() + border + 1, width), bool)
    inside[rows, columns] = True
    if circles_the_globe:
        inside = np.pad(inside, ((0, 0), (border, border + 1)), mode="wrap")
    all_rows, all_columns = np.indices(inside.shape)
    lat = (north - all_rows * step).clip(-90, 90)
    lon = (west + (all_columns - border * circles_the_globe) * step + 180) % 360 - 180
    at_sea = land().offshore[WORLD.locate(lat, lon)] > 0
    described = inside.copy()
    # Values are interpolated between cells, so a coast needs the sea beside it, or it would fade.
    inside |= binary_dilation(inside, np.ones((3, 3))) & (at_sea | is_seabird)

    cell_km = (step * KM_PER_DEGREE, step * KM_PER_DEGREE * squeeze)
    if is_seabird:  # the wide margin of a range at sea runs neither inland, nor into the sea behind the land
        is_wide = at_sea & in_plain_reach(described, _land_share(step)[_world(step).locate(lat, lon)], cell_km)
        canvas = Canvas(inside, ~at_sea, np.full(inside.shape, _RECORDED_AT_SEA * is_taught), None, cell_km)
        widths_km = np.where(is_wide, margins_km[0], narrowest_km), np.where(is_wide, widest_km, narrowest_km)
    else:
        canvas = Canvas(inside, at_sea, world.reported(lat, lon) * is_taught, world.environment(lat, lon), cell_km)
        widths_km = narrowest_km, widest_km
    limit = faded(canvas, *widths_km, seed=zlib.crc32(description.scientific_name.encode()))
    if is_seabird:
        limit[at_sea & behind_the_isthmus(described, lat, lon)] = 0
    values = np.rint(FULL * (np.rint(_LEVELS * np.sqrt(limit)) / _LEVELS) ** 2).astype(np.uint8)
    if circles_the_globe:
        return Outline(values[:, border:-border], north, west, step)
    return _trimmed(Outline(values, north, west, step))


def _world(step: float) -> Grid:
    return Grid.from_bounds(-180, -90, 180, 90, step)


@cache
def _land_share(step: float) -> np.ndarray:
    rows, columns = _world(step).shape
    return (land().offshore == 0).reshape(rows, WORLD.rows // rows, columns, -1).mean(axis=(1, 3))


def _trimmed(outline: Outline) -> Outline:
    """With a border of one empty cell."""
    rows, columns = np.nonzero(outline.values)
    values = np.pad(outline.values[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1], 1)
    step = outline.step
    return Outline(values, outline.north - (rows.min() - 1) * step, outline.west + (columns.min() - 1) * step, step)
