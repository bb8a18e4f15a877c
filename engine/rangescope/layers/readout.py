"""From latents to a layer's values. Every map, raster and array of a layer comes through here."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats
from rangescope.geo.grid import Grid
from rangescope.layers import effort
from rangescope.layers.catalogue import Layer
from rangescope.layers.habitat import gated_evaluator, real_environment
from rangescope.layers.selection import Selection
from rangescope.models.model import Model
from rangescope.weeks import SEASONS

OnBlock = Callable[[int], None]  # hears how many cells have just been done

_MAX_BLOCK_VALUES = 1 << 25


def read_weekly(model: Model, layer: Layer, latents: Tensor, species: Tensor) -> Tensor:
    """[points, latent] to [points, species], or [points, 1] for a layer that is of none.

    For a layer of the whole year these are the weekly values that `summarise` takes.
    """
    if layer.feature is not None:
        return real_environment(model, latents)[:, layer.feature, None]
    if layer.kind.needs_every_species:
        blocks = latents.split(model.all_species_rows)
        return torch.cat([_from_every_species(layer, model.evaluator.read(block), species) for block in blocks])
    if not layer.kind.needs_habitat_head:
        return model.evaluator.read(latents, species)
    heads = gated_evaluator(model).heads(latents, species)
    assert heads.gate is not None and heads.habitat_logits is not None
    if layer.name == "gate":
        return heads.gate
    return (heads.direct_logits if layer.name == "direct" else heads.habitat_logits).sigmoid()


def _from_every_species(layer: Layer, values: Tensor, species: Tensor) -> Tensor:
    if layer.name == "richness":
        assert layer.threshold is not None
        not_covered = values[:, :1].isnan()
        return values.ge_(layer.threshold).sum(dim=1, keepdim=True).masked_fill_(not_covered, torch.nan)
    level = effort.reporting_effort(values)
    return level[:, None] if layer.name == "effort" else effort.corrected(values[:, species], level)


def summarise(selection: Selection, weekly: Floats) -> Floats:
    """[the selection's weeks, ...] to [its bands, ...]. In peak week and seasons, 0 is absent."""
    layer = selection.layer
    if selection.by_week:
        return weekly
    if selection.summary == "mean":
        return np.asarray(weekly.mean(axis=0, keepdims=True))
    highest: Floats = weekly.max(axis=0, keepdims=True)
    if layer.name not in ("peak", "seasons") or layer.threshold is None:
        return highest
    if layer.name == "peak":
        codes = weekly.argmax(axis=0) + 1
    else:
        summer, winter = (weekly[np.array(SEASONS[name]) - 1].mean(axis=0) >= layer.threshold for name in SEASONS)
        codes = np.select([summer & winter, summer, winter], [1, 2, 3], 4)
    return np.where(np.isnan(highest), np.nan, codes * (highest >= layer.threshold)).astype(np.float32)


def point_values(
    model: Model, selection: Selection, lat: Floats, lon: Floats, on_block: OnBlock = lambda _: None
) -> Floats:
    """[layers, bands, points]. Each point is encoded once, however many species there are."""
    values = np.empty((len(selection.layers), len(selection.bands), len(lat)), dtype=np.float32)
    species, at_most = model.indices(selection.species), _MAX_BLOCK_VALUES // (len(values) * len(selection.weeks))
    for cells, blocks in model.cell_latents(lat, lon, selection.weeks, at_most):
        read = [read_weekly(model, selection.layer, block.flatten(0, 1), species) for block in blocks]
        weekly = torch.cat(read).view(len(selection.weeks), -1, len(values)).cpu().numpy()
        values[..., cells] = summarise(selection, weekly).transpose(2, 0, 1)
        on_block(weekly.shape[1])
    return values


def grid_values(
    model: Model, selection: Selection, grid: Grid, wanted: Flags | None = None, on_block: OnBlock = lambda _: None
) -> Floats:
    """[layers, bands, rows, columns]. NaN off the edge of the world, and where a cell is not `wanted`."""
    cells = np.arange(grid.size) if wanted is None else np.flatnonzero(wanted)
    lat, lon = grid.centres(cells)
    real = np.isfinite(lat)
    found = point_values(model, selection, lat[real], lon[real], on_block)
    if found.shape[2] == grid.size:
        return found.reshape(*found.shape[:2], *grid.shape)
    values = np.full((*found.shape[:2], grid.size), np.nan, dtype=np.float32)
    values[..., cells[real]] = found
    return values.reshape(*found.shape[:2], *grid.shape)
