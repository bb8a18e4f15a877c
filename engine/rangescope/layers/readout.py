"""A selection's values at footprints and over grids. Every raster and array of a layer comes through here."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats, Integers
from rangescope.geo.footprints import Footprints
from rangescope.geo.grid import Grid
from rangescope.geo.sphere import EARTH_RADIUS_KM
from rangescope.layers.blocks import Block, encoded
from rangescope.layers.catalogue import Layer
from rangescope.layers.ground import Ground, same_weeks
from rangescope.layers.latent_cache import Encoder, LatentCache
from rangescope.layers.selection import Selection
from rangescope.models.devices import on_host
from rangescope.models.model import Model

OnBlock = Callable[[int], None]  # hears how many cells have just been done

_KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)
_PATCH_ROWS = 8
_MOST_SPECIES_TO_LOCATE = 64  # with more, their ranges together leave few cells to skip
_CELLS_LOCATED_AT_ONCE = 1 << 16
# Where ranges fill more of a grid than this, all of it is encoded, so that its latents can serve the next species.
_SHARE_WORTH_KEEPING = 0.25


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


def value_blocks(
    model: Model, selection: Selection, footprints: Footprints, encoder: Encoder | None = None
) -> Iterator[tuple[slice, Floats]]:
    """[layers, bands, some of the footprints]. Each is encoded once, however many species there are."""
    species = model.indices(selection.species)
    weeks = same_weeks(selection.weeks)

    def work(cells: slice) -> Iterator[tuple[int, Tensor]]:
        ground = Ground.measured(model, footprints[cells], weeks).prepared_for(species)
        for block in encoded(ground, encoder(cells) if encoder else None):
            for _, part in block.split(block.cells_in_cache(len(selection.layers))):
                yield len(part), read_bands(selection, part, species)

    return on_host(model.in_blocks(len(footprints), work))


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
    cells = np.arange(grid.size) if wanted is None else np.flatnonzero(wanted)
    in_patches = _reads_many_species(model, selection)
    if in_patches:
        rows, columns = np.divmod(cells, grid.columns)
        cells = cells[np.lexsort((columns, rows // _PATCH_ROWS))]
    footprints = grid_footprints(grid, cells)
    real = np.isfinite(footprints.lat)
    if not real.all():
        cells = cells[real]
        footprints = footprints[real]

    values = _new_values(selection, grid.size)
    target = torch.from_numpy(values)  # torch writes on every core
    if len(cells) < grid.size:
        target.fill_(torch.nan)
    cache = kept if wanted is None else None
    inside = _inside_limits(model, selection, footprints)
    if inside is not None and (cache is None or inside.mean() < _SHARE_WORTH_KEEPING):
        target.index_fill_(2, torch.from_numpy(cells[~inside]), 0)
        on_block(int((~inside).sum()))
        cells = cells[inside]
        footprints = footprints[inside]
        cache = None

    def encode(some: slice) -> Iterator[Tensor]:
        return model.encode(footprints.lat[some], footprints.lon[some], selection.weeks)

    in_order = len(cells) == grid.size and not in_patches
    key = grid, selection.weeks, in_patches
    with cache.around(encode, key, len(cells)) if cache else nullcontext(encode) as encoder:
        for some, block in value_blocks(model, selection, footprints, encoder):
            target[..., some if in_order else torch.from_numpy(cells[some])] = torch.from_numpy(block)
            on_block(block.shape[2])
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
    return np.empty((len(selection.layers), len(selection.bands), cells), dtype=np.float32)


def _reads_many_species(model: Model, selection: Selection) -> bool:
    """If so, cells are taken in patches, in which fewer species are possible than along a row."""
    return selection.layer.kind.needs_every_species and model.evaluator.device.type == "cpu"


def _inside_limits(model: Model, selection: Selection, footprints: Footprints) -> Flags | None:
    """The footprints at which any of the layers may be other than 0. None if that is not known, or not worth asking."""
    if model.limits is None or model.info.partial_coverage or not selection.layer.kind.zero_beyond_limits:
        return None
    if len(selection.layers) > _MOST_SPECIES_TO_LOCATE or not len(footprints):
        return None
    species = torch.tensor(selection.species)
    inside = np.empty(len(footprints), dtype=bool)
    for start in range(0, len(footprints), _CELLS_LOCATED_AT_ONCE):
        some = slice(start, start + _CELLS_LOCATED_AT_ONCE)
        inside[some] = (model.limits.factor(footprints[some], species).amax(dim=1) > 0).numpy()
    return inside
