"""The one way to summarise an area, for the window, the library and exported statistics.

An area is cut along its own outline and the coast, and each cell weighs as much as its true size. The sea counts only
for the species that the mask allows there. A highest value is that of the best place within any cell.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats
from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import EARTH_RADIUS_KM
from rangescope.layers.answers import Answer, AreaAnswer
from rangescope.layers.blocks import Block, SomeSpecies, encoded
from rangescope.layers.catalogue import RANGE, Mask, masks_sea, threshold_for
from rangescope.layers.ground import Ground, nearby_order, same_weeks
from rangescope.layers.readout import read_bands
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.models.card import ModelInfo
from rangescope.models.model import Model

if TYPE_CHECKING:
    from rangescope.geo.areas import Area

_CELLS = 1000  # about how many the land is cut into, and the sea
_KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)
# In a list of every species, those that stay below this everywhere in a patch count as 0 there.
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class AreaCells:
    footprints: Footprints
    km2: Floats
    on_land: Flags

    def __len__(self) -> int:
        return len(self.km2)

    def km2_for(self, land_only: bool) -> float:
        """The size of the area, or of its land."""
        return float(self.km2[self.on_land].sum() if land_only else self.km2.sum())

    def land(self) -> "AreaCells":
        return AreaCells(self.footprints[self.on_land], self.km2[self.on_land], self.on_land[self.on_land])

    def best_places(self) -> Footprints:
        """Cells are square in degrees, so a square on the ground must be as tall as a cell to miss no peak."""
        narrowing = np.cos(np.radians(self.footprints.lat)).clip(min=0.1)
        return replace(self.footprints, side_km=self.footprints.side_km / np.sqrt(narrowing), best=True)


class AreaSummary(NamedTuple):
    """Each is [layers, bands]. All but the first are NaN where the model covers none of what counts."""

    covered_km2: Floats
    mean: Floats
    lowest: Floats
    highest: Floats
    occupied_km2: Floats  # where the layer reaches the threshold


def area_cells(info: ModelInfo, area: "Area", resolution: float | None = None) -> AreaCells:
    """About a thousand cells, no finer than the model resolves; or cells of at most `resolution` degrees."""
    from rangescope.layers.coast import land_and_sea

    columns = []
    for part, on_land in zip(land_and_sea(area), (True, False), strict=True):
        if part is None:
            continue
        if resolution:
            lat, lon, km2 = part.cells(math.inf, resolution)
        else:
            # The sea matters to few species, so it gets no more than its share of the cells.
            count = _CELLS if on_land else _CELLS * part.km2 / area.km2
            lat, lon, km2 = part.cells(count, info.resolution_km / _KM_PER_DEGREE)
        order = nearby_order(Footprints.at(lat, lon))
        columns.append((lat[order], lon[order], km2[order], np.full(len(km2), on_land)))
    lat, lon, km2, is_land = map(np.concatenate, zip(*columns, strict=True))
    return AreaCells(Footprints(lat, lon, np.sqrt(km2)), km2, is_land)


def cell_count(info: ModelInfo, area: "Area", resolution: float | None = None) -> float:
    """Roughly how many cells `area_cells` would give."""
    side = resolution or info.resolution_km / _KM_PER_DEGREE
    count = float(area.geometry.area) / max(side, 1e-9) ** 2
    return (count if resolution else min(count, _CELLS)) + 4


def summarise_area(
    model: Model,
    selection: Selection,
    cells: AreaCells,
    threshold: float | None = None,
    mask: Mask = "auto",
    progress: Callable[[float], None] = lambda _: None,
) -> Steps[AreaSummary]:
    threshold = threshold_for(model.info, threshold)
    land_only = np.array([layer.masks_sea(model.info, mask) for layer in selection.layers])
    if land_only.all():
        cells = cells.land()
    species = model.indices(selection.species)
    # Only a species has a best place within a cell. Richness, say, would count every species at a different one.
    seeks_best = selection.layer.kind.zero_beyond_limits and not selection.layer.kind.needs_every_species

    def work(some: slice) -> Iterator[tuple[int, tuple[Floats, Floats]]]:
        for block, best in _blocks(model, cells, some, selection.weeks, seeks_best):
            for within, part in block.split(block.cells_in_cache(len(selection.layers))):
                values = read_bands(selection, part, species)
                peaks = values if best is block else torch.maximum(values, read_bands(selection, best[within], species))
                yield len(part), (values.cpu().numpy(), peaks.cpu().numpy())

    shape = len(selection.layers), len(selection.bands)
    covered, total, occupied = np.zeros((3, *shape))
    lowest, highest = np.full((2, *shape), np.nan)
    for some, (values, peaks) in model.in_blocks(len(cells), work):
        left_out = land_only[:, None, None] & ~cells.on_land[some]
        values = np.where(left_out, np.nan, values)
        lowest = np.fmin(lowest, np.fmin.reduce(values, axis=2))
        highest = np.fmax(highest, np.fmax.reduce(np.where(left_out, np.nan, peaks), axis=2))
        covered += np.isfinite(values) @ cells.km2[some]
        occupied += (values >= threshold) @ cells.km2[some]
        total += np.nan_to_num(values, copy=False) @ cells.km2[some]
        progress(some.stop / len(cells))
        yield
    has_values = covered > 0
    mean = total / np.where(has_values, covered, np.nan)
    return AreaSummary(covered, mean, lowest, highest, np.where(has_values, occupied, np.nan))


def occupied_km2(
    model: Model, cells: AreaCells, species: int, threshold: float | None = None, mask: Mask = "auto"
) -> Steps[Floats]:
    """[the model's periods]: the area in which the species reaches the threshold. NaN if the model covers none."""
    selection = Selection.of(model.info, RANGE, species)
    if selection.layer.masks_sea(model.info, mask) and not cells.on_land.any():
        return np.zeros(len(selection.bands))
    summary = yield from summarise_area(model, selection, cells, threshold, mask)
    occupied: Floats = summary.occupied_km2[0]
    return occupied


def area_answer(model: Model, cells: AreaCells, mask: Mask = "auto") -> Steps[AreaAnswer]:
    """`summarise_area`'s mean and highest for every species, read only where each may be present.

    If the model covers none of the area they are NaN. In an area without land, land species are 0.
    """
    info = model.info
    at_sea = model.tensor([not masks_sea(species, mask) for species in info.species])
    sizes = model.tensor(cells.km2)
    on_land = model.tensor(cells.on_land)
    total, highest = torch.zeros(2, len(info.weeks), len(info.species), device=sizes.device)
    covered = torch.zeros(len(cells), dtype=torch.bool, device=sizes.device)

    def work(some: slice) -> Iterator[tuple[int, tuple[Tensor, Tensor | None, Tensor, Tensor]]]:
        for block, best in _blocks(model, cells, some, info.weeks, seeks_best=True):
            species = best.candidates(_NEGLIGIBLE)
            if species is not None and best is not block:
                block = block.prepared_for(species)
                best = best.prepared_for(species)
            for within, part in block.split(block.cells_in_cache(len(info.species if species is None else species))):
                log_odds = part.log_odds(species)
                peaks = None if best is block else best[within].value_of(log_odds.clone(), species)
                values = part.value_of(log_odds, species)
                peaks = values if peaks is None else torch.maximum(peaks, values, out=peaks)
                yield len(part), (part.covered()[0], species, values, peaks)

    for some, (reached, species, values, peaks) in model.in_blocks(len(cells), work):
        columns = slice(None) if species is None else species
        covered[some] = reached
        for tensor in [values] if peaks is values else [values, peaks]:
            if info.partial_coverage:
                tensor.nan_to_num_()
            if not cells.on_land[some].all():
                tensor *= torch.maximum(on_land[some, None], at_sea[columns])
        total[:, columns] += sizes[some] @ values
        highest[:, columns] = torch.maximum(highest[:, columns], peaks.amax(dim=1))
        yield

    covered_sizes = sizes * covered
    counted = torch.lerp(covered_sizes @ on_land, covered_sizes.sum(), at_sea)
    mean = torch.where(counted > 0, total / counted, 0)
    km2 = float(cells.km2[covered.cpu().numpy()].sum())
    return AreaAnswer(
        mean=_answer(info, mean, km2 > 0, cells.footprints),
        highest=_answer(info, highest, km2 > 0, cells.best_places()),
        km2=km2,
    )


def highest_over(model: Model, footprints: Footprints, floor: float = _NEGLIGIBLE) -> Steps[Answer]:
    """Every species through the year at whichever of the footprints it is highest, on land or at sea.

    A value below `floor` may be given as 0.
    """
    info = model.info
    highest = torch.zeros(len(info.weeks), len(info.species), device=model.evaluator.device)
    any_covered = False

    def work(some: slice) -> Iterator[tuple[int, tuple[bool, SomeSpecies]]]:
        for block in encoded(Ground.measured(model, footprints[some], same_weeks(info.weeks))):
            covered = bool(block.covered().any())
            for found in block.above(floor):
                yield found.values.shape[1], (covered, found)

    for _, (covered, found) in model.in_blocks(len(footprints), work):
        any_covered |= covered
        columns = slice(None) if found.species is None else found.species
        highest[:, columns] = torch.maximum(highest[:, columns], found.values.nan_to_num_().amax(dim=1))
        yield
    return _answer(info, highest, any_covered, footprints)


def _answer(info: ModelInfo, values: Tensor, covered: bool, footprints: Footprints) -> Answer:
    known = values.cpu().numpy() if covered else np.full(values.shape, np.nan, dtype=np.float32)
    return Answer(known, None, info.periods, info.threshold, footprints)


def _blocks(
    model: Model, cells: AreaCells, some: slice, weeks: tuple[int, ...], seeks_best: bool
) -> Iterator[tuple[Block, Block]]:
    """Each block twice: for its cells' means, and for their best places. They are one object if they cannot differ."""
    ground = Ground.measured(model, cells.footprints[some], same_weeks(weeks))
    if not (seeks_best and model.has_local_detail):
        yield from ((block, block) for block in encoded(ground))
        return
    best = Ground.measured(model, cells.best_places()[some], ground.weeks)
    start = 0
    for block in encoded(ground):
        yield block, Block(block.latents, best[start : start + len(block)])
        start += len(block)
