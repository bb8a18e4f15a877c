"""The one way to summarise an area, for the window, the library and exported statistics.

Means and occupied areas weigh each cell by its true size. A species' highest value is also looked for in squares that
cover all of the area. The sea counts only for the species that the mask allows there.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats
from rangescope.geo.footprints import Footprints
from rangescope.layers.answers import Answer, AreaAnswer
from rangescope.layers.area_cells import AreaCells, area_cells, cell_count
from rangescope.layers.blocks import SomeSpecies, encoded
from rangescope.layers.catalogue import RANGE, Mask, masks_sea, threshold_for
from rangescope.layers.ground import Ground, same_weeks
from rangescope.layers.readout import value_blocks
from rangescope.layers.selection import Selection
from rangescope.layers.steps import Steps
from rangescope.models.card import ModelInfo
from rangescope.models.model import Model

__all__ = [
    "AreaCells", "AreaSummary", "area_answer", "area_cells", "cell_count", "highest_over", "occupied_km2",
    "summarise_area",
]  # fmt: skip

# In a list of every species, those that stay below this everywhere in a patch count as 0 there.
_NEGLIGIBLE = 1e-4
_LOWEST_SEARCHED_FOR = 1e-3  # a lower highest value is taken from the cells alone


class AreaSummary(NamedTuple):
    """Each is [layers, bands]. All but the first are NaN where the model covers none of what counts."""

    covered_km2: Floats
    mean: Floats
    lowest: Floats
    highest: Floats
    occupied_km2: Floats  # where the layer reaches the threshold


def summarise_area(
    model: Model,
    selection: Selection,
    cells: AreaCells,
    threshold: float | None = None,
    mask: Mask = "auto",
    progress: Callable[[float], None] = lambda _: None,
) -> Steps[AreaSummary]:
    land_only = np.array([layer.masks_sea(model.info, mask) for layer in selection.layers])
    kind = selection.layer.kind
    # Only a species has a best place within a square. Richness, say, would count every species at a different one.
    if not kind.zero_beyond_limits or kind.needs_every_species:
        return (yield from _over_cells(model, selection, cells, threshold, land_only, progress))
    summary = yield from _over_cells(model, selection, cells, threshold, land_only, lambda share: progress(share / 2))
    squares, on_land = cells.cover
    if land_only.all():
        squares = squares[on_land]
        on_land = on_land[on_land]
    highest = summary.highest
    for some, values in _counted_values(model, selection, squares, on_land, land_only):
        highest = np.fmax(highest, np.fmax.reduce(values, axis=2))
        progress((1 + some.stop / len(squares)) / 2)
        yield
    return summary._replace(highest=np.where(summary.covered_km2 > 0, highest, np.nan))


def occupied_km2(
    model: Model, cells: AreaCells, species: int, threshold: float | None = None, mask: Mask = "auto"
) -> Steps[Floats]:
    """[the model's periods]: the area in which the species reaches the threshold. NaN if the model covers none."""
    selection = Selection.of(model.info, RANGE, species)
    land_only = selection.layer.masks_sea(model.info, mask)
    if land_only and not cells.on_land.any():
        return np.zeros(len(selection.bands))
    summary = yield from _over_cells(model, selection, cells, threshold, np.array([land_only]), lambda _: None)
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
    for some, (reached, found) in _every_species(model, cells.footprints, _NEGLIGIBLE):
        columns = slice(None) if found.species is None else found.species
        covered[some] = reached
        if not cells.on_land[some].all():
            found.values.mul_(torch.maximum(on_land[some, None], at_sea[columns]))
        total[:, columns] += sizes[some] @ found.values
        highest[:, columns] = torch.maximum(highest[:, columns], found.values.amax(dim=1))
        yield
    covered_sizes = sizes * covered
    counted = torch.lerp(covered_sizes @ on_land, covered_sizes.sum(), at_sea)
    mean = torch.where(counted > 0, total / counted, 0)

    best_on_land, _ = yield from _highest(model, cells.cover.land(), _LOWEST_SEARCHED_FOR)
    best_at_sea, _ = yield from _highest(model, cells.cover.sea(), _LOWEST_SEARCHED_FOR)
    highest = torch.stack([highest, best_on_land, best_at_sea * at_sea]).amax(dim=0)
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
    highest, any_covered = yield from _highest(model, footprints, floor)
    return _answer(model.info, highest, any_covered, footprints)


def _over_cells(
    model: Model,
    selection: Selection,
    cells: AreaCells,
    threshold: float | None,
    land_only: Flags,
    progress: Callable[[float], None],
) -> Steps[AreaSummary]:
    """A summary whose highest values are only those of the cells."""
    threshold = threshold_for(model.info, threshold)
    if land_only.all():
        cells = cells.land()
    shape = len(selection.layers), len(selection.bands)
    covered, total, occupied = np.zeros((3, *shape))
    lowest, highest = np.full((2, *shape), np.nan)
    for some, values in _counted_values(model, selection, cells.footprints, cells.on_land, land_only):
        lowest = np.fmin(lowest, np.fmin.reduce(values, axis=2))
        highest = np.fmax(highest, np.fmax.reduce(values, axis=2))
        covered += np.isfinite(values) @ cells.km2[some]
        occupied += (values >= threshold) @ cells.km2[some]
        total += np.nan_to_num(values, copy=False) @ cells.km2[some]
        progress(some.stop / len(cells))
        yield
    has_values = covered > 0
    mean = total / np.where(has_values, covered, np.nan)
    return AreaSummary(covered, mean, lowest, highest, np.where(has_values, occupied, np.nan))


def _counted_values(
    model: Model, selection: Selection, footprints: Footprints, on_land: Flags, land_only: Flags
) -> Iterator[tuple[slice, Floats]]:
    """[layers, bands, some footprints], with NaN at sea for the layers that do not count it."""
    for some, values in value_blocks(model, selection, footprints):
        yield some, np.where(land_only[:, None, None] & ~on_land[some], np.nan, values)


def _every_species(
    model: Model, footprints: Footprints, floor: float
) -> Iterator[tuple[slice, tuple[Tensor, SomeSpecies]]]:
    """Part by part through the year: which footprints are covered, and their values, with 0 for the others."""

    def work(some: slice) -> Iterator[tuple[int, tuple[Tensor, SomeSpecies]]]:
        for block in encoded(Ground.measured(model, footprints[some], same_weeks(model.info.weeks))):
            covered = block.covered()[0]
            for found in block.above(floor):
                if model.info.partial_coverage:
                    found.values.nan_to_num_()
                yield found.values.shape[1], (covered[found.cells], found)

    return model.in_blocks(len(footprints), work)


def _highest(model: Model, footprints: Footprints, floor: float) -> Steps[tuple[Tensor, bool]]:
    """[the model's periods, species], and whether any of the footprints is covered."""
    highest = torch.zeros(len(model.info.weeks), len(model.info.species), device=model.evaluator.device)
    any_covered = False
    for _, (covered, found) in _every_species(model, footprints, floor):
        any_covered = any_covered or bool(covered.any())
        columns = slice(None) if found.species is None else found.species
        highest[:, columns] = torch.maximum(highest[:, columns], found.values.amax(dim=1))
        yield
    return highest, any_covered


def _answer(info: ModelInfo, values: Tensor, covered: bool, footprints: Footprints) -> Answer:
    known = values.cpu().numpy() if covered else np.full(values.shape, np.nan, dtype=np.float32)
    return Answer(known, None, info.periods, info.threshold, footprints)
