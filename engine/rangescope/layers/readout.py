"""A selection's values at footprints and over grids. Every raster and array of a layer comes through here."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats, Integers
from rangescope.geo.footprints import Footprints
from rangescope.geo.grid import Grid
from rangescope.geo.sphere import EARTH_RADIUS_KM
from rangescope.layers.blocks import Block, encoded, patch_rows, unencoded
from rangescope.layers.catalogue import Layer
from rangescope.layers.ground import Ground, same_weeks
from rangescope.layers.latent_cache import LatentCache
from rangescope.layers.selection import Selection
from rangescope.layers.skipping import inside_limits, is_worth_locating
from rangescope.models.devices import on_host
from rangescope.models.model import Model

OnBlock = Callable[[int], None]  # hears how many cells have just been done
_Blocks = Callable[[slice, Tensor], Iterator[Block]]  # those of some footprints, prepared for some species

_KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)
_ZEROS_AT_ONCE = 1 << 20


def read_weekly(layer: Layer, block: Block, species: Tensor) -> Tensor:
    """[species, weeks, cells], with a first dimension of 1 for a layer that is of no species."""
    return layer.kind.read(block, species, layer.threshold or 0).movedim(-1, 0)


def summarise(selection: Selection, weekly: Tensor) -> Tensor:
    """[layers, the selection's weeks, ...] to [layers, its bands, ...]."""
    if selection.summary == "mean":
        return weekly.mean(dim=1, keepdim=True)
    if selection.summary == "max":
        return weekly.amax(dim=1, keepdim=True)
    return selection.layer.kind.summarise(weekly, selection.weeks, selection.layer.threshold or 0)


def summarised(selection: Selection, weekly: Floats) -> Floats:
    """`summarise` for one layer that has one band: [weeks, ...] to [...]."""
    return summarise(selection, torch.from_numpy(weekly)[None])[0, 0].numpy()


def read_bands(selection: Selection, block: Block, species: Tensor) -> Tensor:
    """[layers, bands, cells]. `species` indexes the selection's."""
    return summarise(selection, read_weekly(selection.layer, block, species))


def value_blocks(model: Model, selection: Selection, footprints: Footprints) -> Iterator[tuple[slice, Floats]]:
    """[layers, bands, some of the footprints]. Each is encoded once at most, however many species there are."""
    inside = inside_limits(model, selection, footprints)
    if inside is None:
        return _read(model, selection, len(footprints), partial(_new_blocks, model, selection, footprints))
    found = _read(model, selection, len(inside), partial(_new_blocks, model, selection, footprints[inside]))
    return _among_zeros(selection, found, inside, len(footprints))


def footprint_values(model: Model, selection: Selection, footprints: Footprints) -> Floats:
    """[layers, bands, footprints]"""
    values = _new_values(selection, len(footprints))
    for cells, block in value_blocks(model, selection, footprints):
        values[..., cells] = block
    return values


def point_values(model: Model, selection: Selection, lat: Floats, lon: Floats) -> Floats:
    """[layers, bands, points]"""
    return footprint_values(model, selection, Footprints.at(lat, lon))


def grid_values(
    model: Model,
    selection: Selection,
    grid: Grid,
    wanted: Flags | None = None,
    on_block: OnBlock = lambda _: None,
    kept: LatentCache | None = None,
) -> Floats:
    """[layers, bands, rows, columns]. NaN off the edge of the world, and where a cell is not `wanted`."""
    valued = np.ones(grid.size, dtype=bool) if wanted is None else wanted.flatten()
    cells, footprints = _cells_to_compute(model, selection, grid, valued)
    if selection.layer.kind.reads_only_ground:
        kept = None
    values = _new_values(selection, grid.size)
    target = torch.from_numpy(values)  # torch writes on every core
    if not valued.all():
        target.copy_(torch.from_numpy(np.where(valued, np.float32(0), np.float32(np.nan))))
    on_block(int(valued.sum()) - len(cells))
    for some, block in _cell_values(model, selection, grid, cells, footprints, kept):
        is_a_run = some[-1] - some[0] == len(some) - 1 and (np.diff(some) == 1).all()
        target[..., slice(some[0], some[-1] + 1) if is_a_run else torch.from_numpy(some)] = torch.from_numpy(block)
        on_block(len(some))
    return values.reshape(*values.shape[:2], *grid.shape)


def grid_footprints(grid: Grid, cells: Integers | None = None) -> Footprints:
    """Each cell, or each of those numbered, as a square of the same area. Off the edge of the world it is NaN."""
    # A window's centres differ from the whole grid's in their last bits, which could cross a pixel's edge.
    lat, lon = (degrees.round(9) for degrees in grid.centres(cells))
    if grid.in_degrees:
        return Footprints(lat, lon, grid.resolution * _KM_PER_DEGREE * np.sqrt(np.cos(np.radians(lat)).clip(min=0)))
    from rangescope.geo.crs import unit_metres

    return Footprints(lat, lon, np.full(len(lat), grid.resolution * unit_metres(grid.crs) / 1000))


def _new_values(selection: Selection, cells: int) -> Floats:
    return np.zeros((len(selection.layers), len(selection.bands), cells), dtype=np.float32)


def _read(model: Model, selection: Selection, count: int, blocks: _Blocks) -> Iterator[tuple[slice, Floats]]:
    species = model.indices(selection.species)

    def work(cells: slice) -> Iterator[tuple[int, Tensor]]:
        for block in blocks(cells, species):
            for _, part in block.split(block.cells_in_cache(len(selection.layers))):
                yield len(part), read_bands(selection, part, species)

    return on_host(model.in_blocks(count, work))


def _new_blocks(
    model: Model, selection: Selection, footprints: Footprints, some: slice, species: Tensor
) -> Iterator[Block]:
    ground = Ground.measured(model, footprints[some], same_weeks(selection.weeks)).prepared_for(species)
    return unencoded(ground) if selection.layer.kind.reads_only_ground else encoded(ground)


def _among_zeros(
    selection: Selection, found: Iterator[tuple[slice, Floats]], inside: Integers, count: int
) -> Iterator[tuple[slice, Floats]]:
    """Blocks for all of so many footprints, in order, from the blocks for those that are `inside`."""
    most_cells = max(_ZEROS_AT_ONCE // (len(selection.layers) * len(selection.bands)), 1)
    done = 0
    for some, block in chain(found, [(slice(0, 0), _new_values(selection, 0))]):
        positions = inside[some]
        end = int(positions[-1]) + 1 if len(positions) else count
        for start in range(done, end, most_cells):
            stop = min(start + most_cells, end)
            values = _new_values(selection, stop - start)
            within = slice(*np.searchsorted(positions, [start, stop]))
            values[..., positions[within] - start] = block[..., within]
            yield slice(start, stop), values
        done = end


def _cells_to_compute(model: Model, selection: Selection, grid: Grid, valued: Flags) -> tuple[Integers, Footprints]:
    """Of the `valued` cells, those that may be other than 0. Cells off the edge of the world are taken off `valued`."""
    if grid.in_degrees and model.limits is not None and is_worth_locating(model, selection):
        cells = np.flatnonzero(model.limits.cells_near(grid, torch.tensor(selection.species)).ravel() & valued)
    else:
        cells = np.flatnonzero(valued)
    footprints = grid_footprints(grid, cells)
    real = np.isfinite(footprints.lat)
    if not real.all():
        valued[cells[~real]] = False
        cells = cells[real]
        footprints = footprints[real]
    # Fewer species are possible in a patch of cells than along a row.
    if selection.layer.kind.needs_every_species and model.evaluator.device.type == "cpu":
        rows, columns = np.divmod(cells, grid.columns)
        order = np.lexsort((columns, rows // patch_rows(footprints, len(selection.weeks))))
        cells = cells[order]
        footprints = footprints[order]
    inside = inside_limits(model, selection, footprints)
    return (cells, footprints) if inside is None else (cells[inside], footprints[inside])


def _cell_values(
    model: Model, selection: Selection, grid: Grid, cells: Integers, footprints: Footprints, cache: LatentCache | None
) -> Iterator[tuple[Integers, Floats]]:
    """Some of the cells, with their values [layers, bands, those cells], until all are done."""
    with cache.claimed(grid, selection.weeks) if cache else nullcontext(False) as is_claimed:
        if not (cache and is_claimed):
            blocks = partial(_new_blocks, model, selection, footprints)
            yield from ((cells[some], values) for some, values in _read(model, selection, len(cells), blocks))
            return
        is_kept = cache.holds(cells)
        old = np.flatnonzero(is_kept)
        new = np.flatnonzero(~is_kept)

        def old_blocks(some: slice, species: Tensor) -> Iterator[Block]:
            ground = Ground(model, footprints[old[some]], same_weeks(selection.weeks), None)
            return cache.kept_blocks(ground, cells[old[some]], species)

        def new_blocks(some: slice, species: Tensor) -> Iterator[Block]:
            blocks = _new_blocks(model, selection, footprints[new[some]], slice(None), species)
            return cache.keeping(blocks, cells[new[some]], len(new) - some.start)

        for chosen, source in ((old, old_blocks), (new, new_blocks)):
            yield from ((cells[chosen[some]], values) for some, values in _read(model, selection, len(chosen), source))
