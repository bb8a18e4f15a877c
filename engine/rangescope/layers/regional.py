"""Questions about an area, and about a species' whole range."""

import numpy as np
import torch

from rangescope.arrays import Floats
from rangescope.geo.land import distance_km
from rangescope.geo.sphere import even_points, wrap_longitude
from rangescope.layers.answers import Answer, AreaAnswer, Stronghold
from rangescope.layers.steps import Steps
from rangescope.models.model import Model
from rangescope.weeks import ALL_WEEKS, WEEKS

# How finely an area is cut. Every species at once costs several times more than one.
RANKING_CELLS = 500
OCCUPANCY_CELLS = 3000

Cells = tuple[Floats, Floats, Floats]  # latitude, longitude and square kilometres, from `Area.cells`

_SURVEY_POINTS = 8000
_SURVEY_WEEKS = ALL_WEEKS[1::6]
_CLIMB_DEGREES = (1.5, 0.5, 0.15)


def area_answer(model: Model, cells: Cells) -> Steps[AreaAnswer]:
    lat, lon, km2 = cells
    shares = model.tensor(km2 / km2.sum())
    mean, highest = torch.zeros(2, WEEKS, len(model.info.species), device=shares.device)
    for start in range(0, len(lat), model.all_species_rows):
        part = slice(start, start + model.all_species_rows)
        blocks = model.evaluator.encode(model.tensor(lat[part]), model.tensor(lon[part]), ALL_WEEKS)
        for week, latents in enumerate(one for block in blocks for one in block):
            values = model.evaluator.read(latents)
            mean[week] += shares[part] @ values
            highest[week] = torch.maximum(highest[week], values.amax(dim=0))
            yield
    return AreaAnswer(Answer(mean.cpu().numpy()), Answer(highest.cpu().numpy()), float(km2.sum()))


def occupied_km2(model: Model, cells: Cells, species: int, threshold: float) -> Steps[Floats]:
    """[48]: the area in which the species reaches the threshold."""
    lat, lon, km2 = cells
    values = yield from _species_values(model, species, lat, lon, ALL_WEEKS)
    occupied: Floats = (values >= threshold) @ km2
    return occupied


def stronghold(model: Model, species: int) -> Steps[Stronghold]:
    """Found by an even survey of the globe, then a climb from its best points, so it may miss a tiny range."""
    lat, lon = even_points(_SURVEY_POINTS)
    if not model.info.species[species].is_seabird:
        near_land = distance_km(lat, lon) <= 200
        lat, lon = lat[near_land], lon[near_land]
    surveyed = (yield from _species_values(model, species, lat, lon, _SURVEY_WEEKS)).max(axis=0)
    best_lat, best_lon, heights = lat, lon, surveyed
    north, east = np.mgrid[-2:3, -2:3].reshape(2, -1) / 2
    for reach in _CLIMB_DEGREES:
        starts = np.argsort(-heights)[:4, None]
        best_lat = (best_lat[starts] + north * reach).clip(-90, 90).ravel()
        best_lon = wrap_longitude(best_lon[starts] + east * reach).ravel()
        year = yield from _species_values(model, species, best_lat, best_lon, ALL_WEEKS)
        heights = year.max(axis=0)
    best = int(heights.argmax())
    core = surveyed >= heights[best] / 4
    bounds = _box(np.append(lat[core], best_lat[best]), np.append(lon[core], best_lon[best]))
    week = int(year[:, best].argmax()) + 1
    return Stronghold(float(heights[best]), float(best_lat[best]), float(best_lon[best]), week, bounds)


def _species_values(model: Model, species: int, lat: Floats, lon: Floats, weeks: tuple[int, ...]) -> Steps[Floats]:
    values, row = np.empty((len(weeks), len(lat)), dtype=np.float32), model.indices([species])
    for cells, blocks in model.cell_latents(lat, lon, weeks):
        read = []
        for block in blocks:
            read.append(model.evaluator.read(block, row)[..., 0])
            yield
        values[:, cells] = torch.cat(read).cpu().numpy()
    return values


def _box(lat: Floats, lon: Floats, margin: float = 3) -> tuple[float, float, float, float]:
    """Leaves out the widest stretch of longitudes that has no point."""
    ordered = np.sort(lon)
    gaps = np.diff(ordered, append=ordered[0] + 360)
    west = float(ordered[(gaps.argmax() + 1) % len(ordered)])
    south, north = max(float(lat.min()) - margin, -90), min(float(lat.max()) + margin, 90)
    return west - margin, south, west + 360 - float(gaps.max()) + margin, north
