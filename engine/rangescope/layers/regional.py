"""Questions about an area, and about a species' whole range."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.land import distance_km
from rangescope.geo.sphere import even_points, narrowest_box, wrap_longitude
from rangescope.layers.answers import Answer, AreaAnswer, RangeCore
from rangescope.layers.catalogue import KINDS, Layer
from rangescope.layers.readout import encoder_of, value_blocks
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.models.model import Model

# How finely an area is cut. Every species at once costs several times more than one.
RANKING_CELLS = 500
OCCUPANCY_CELLS = 3000

Cells = tuple[Floats, Floats, Floats]  # latitude, longitude and square kilometres, from `Area.cells`

_SURVEY_POINTS = 8000
_SURVEY_EVERY_WEEKS = 6
_CLIMB_DEGREES = (1.5, 0.5, 0.15)


def area_answer(model: Model, cells: Cells) -> Steps[AreaAnswer]:
    """Over the part of the area that the model covers. If there is none, the values are NaN."""
    lat, lon, km2 = cells
    areas, weeks = model.tensor(km2), model.info.weeks
    total, highest = torch.zeros(2, len(weeks), 1, len(model.info.species), device=areas.device)
    covered = torch.zeros(len(lat), dtype=torch.bool, device=areas.device)

    def work(points: slice) -> Iterator[tuple[int, tuple[Tensor, Tensor]]]:
        for block in model.encode(lat[points], lon[points], weeks):
            for latents in block.split(max(model.all_species_rows // len(weeks), 1), dim=1):
                yield latents.shape[1], (latents[0, :, 0].isfinite(), model.evaluator.read(latents).nan_to_num_())

    for part, (reached, values) in model.in_blocks(len(lat), work):
        covered[part] = reached
        total.baddbmm_(areas[part].expand(len(weeks), 1, -1), values)
        torch.maximum(highest, values.amax(dim=1, keepdim=True), out=highest)
        yield
    known = float(km2[covered.cpu().numpy()].sum())
    mean, best = (total / known, highest) if known else torch.full((2, *total.shape), torch.nan)
    return AreaAnswer(Answer(mean[:, 0].cpu().numpy()), Answer(best[:, 0].cpu().numpy()), known)


def occupied_km2(model: Model, cells: Cells, species: int, threshold: float) -> Steps[Floats]:
    """[the model's weeks]: the area in which the species reaches the threshold. NaN if none of it is covered."""
    lat, lon, km2 = cells
    values = yield from _species_values(model, species, lat, lon, model.info.weeks)
    return np.where(np.isnan(values).all(axis=1), np.nan, (values >= threshold) @ km2)


def range_core(model: Model, species: int) -> Steps[RangeCore]:
    """Found by an even survey of the globe, then a climb from its best points, so it may miss a tiny range."""
    lat, lon = even_points(_SURVEY_POINTS)
    if not model.info.species[species].is_seabird:
        near_land = distance_km(lat, lon) <= 200
        lat, lon = lat[near_land], lon[near_land]
    weeks = model.info.weeks
    surveyed = (yield from _species_values(model, species, lat, lon, weeks[::_SURVEY_EVERY_WEEKS])).max(axis=0)
    if np.isnan(surveyed).all():
        raise InputError("The model covers too small an area to search. Go to a place that its inputs cover.")
    best_lat, best_lon, heights = lat, lon, surveyed
    north, east = np.mgrid[-2:3, -2:3].reshape(2, -1) / 2
    for reach in _CLIMB_DEGREES:
        starts = np.argsort(-heights)[:4, None]
        best_lat = (best_lat[starts] + north * reach).clip(-90, 90).ravel()
        best_lon = wrap_longitude(best_lon[starts] + east * reach).ravel()
        year = yield from _species_values(model, species, best_lat, best_lon, weeks)
        heights = year.max(axis=0)
    best = int(np.nanargmax(heights))
    core = surveyed >= heights[best] / 4
    bounds = narrowest_box(np.append(lat[core], best_lat[best]), np.append(lon[core], best_lon[best]), margin=3)
    week = weeks[int(year[:, best].argmax())]
    return RangeCore(float(heights[best]), float(best_lat[best]), float(best_lon[best]), week, bounds)


def _species_values(model: Model, species: int, lat: Floats, lon: Floats, weeks: tuple[int, ...]) -> Steps[Floats]:
    selection = Selection((Layer("range", KINDS["range"], species),), weeks)
    values = np.empty((len(weeks), len(lat)), dtype=np.float32)
    for cells, block in value_blocks(model, selection, len(lat), encoder_of(model, selection, lat, lon)):
        values[:, cells] = block[0]
        yield
    return values
