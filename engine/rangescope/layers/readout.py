"""From latents to a layer's values. Every map, raster and array of a layer comes through here."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats, Integers
from rangescope.geo.grid import Grid
from rangescope.layers import effort
from rangescope.layers.candidates import candidates
from rangescope.layers.catalogue import Layer
from rangescope.layers.habitat import gated_evaluator, real_environment
from rangescope.layers.latent_cache import LatentCache
from rangescope.layers.selection import Selection
from rangescope.models.devices import on_host
from rangescope.models.model import Encoder, Model
from rangescope.weeks import SEASONS

OnBlock = Callable[[int], None]  # hears how many cells have just been done

_CELLS_RULED_OUT_TOGETHER, _PATCH_ROWS = 96, 8


def read_weekly(model: Model, layer: Layer, latents: Tensor, species: Tensor) -> Tensor:
    """[weeks, cells, latent] to [species, weeks, cells], with a first dimension of 1 for a layer that is of none.

    For a layer of the whole year these are the weekly values that `summarise` takes.
    """
    if layer.feature is not None:
        return real_environment(model, latents)[None, ..., layer.feature]
    if layer.name == "richness":
        together = latents.shape[1] if latents.is_cuda or len(latents) == 1 else _CELLS_RULED_OUT_TOGETHER
        parts = latents.split(together, dim=1)
        return torch.cat([_richness(model, part, layer.threshold or 0) for part in parts], dim=1)[None]
    if layer.kind.needs_every_species:
        blocks = map(model.evaluator.read, latents.flatten(0, 1).split(model.all_species_rows))
        values = torch.cat([_by_effort(layer, block, species) for block in blocks]).unflatten(0, latents.shape[:2])
    elif not layer.kind.needs_habitat_head:
        values = model.evaluator.read(latents, species)
    else:
        heads = gated_evaluator(model).heads(latents, species)
        assert heads.gate is not None and heads.habitat_logits is not None
        logits = heads.direct_logits if layer.name == "direct" else heads.habitat_logits
        values = heads.gate if layer.name == "gate" else logits.sigmoid()
    return torch.movedim(values, -1, 0)


def _richness(model: Model, latents: Tensor, threshold: float) -> Tensor:
    species, rows = candidates(model, latents, threshold), latents.flatten(0, 1)
    room = model.all_species_rows * (1 if species is None else max(len(model.info.species) // len(species) // 2, 1))
    blocks = rows.chunk(-(-len(rows) // room))
    counts = torch.cat([model.evaluator.read(block, species).ge_(threshold).sum(dim=1) for block in blocks])
    return counts.masked_fill_(rows[:, 0].isnan(), torch.nan).view(latents.shape[:2])


def _by_effort(layer: Layer, values: Tensor, species: Tensor) -> Tensor:
    level = effort.reporting_effort(values)
    return level[:, None] if layer.name == "effort" else effort.corrected(values[:, species], level)


def summarise(selection: Selection, weekly: Tensor) -> Tensor:
    """[layers, the selection's weeks, ...] to [layers, its bands, ...]. In peak week and seasons, 0 is absent."""
    layer = selection.layer
    if selection.by_week:
        return weekly
    if selection.summary == "mean":
        return weekly.mean(dim=1, keepdim=True)
    highest = weekly.amax(dim=1, keepdim=True)
    if layer.name not in ("peak", "seasons") or layer.threshold is None:
        return highest
    if layer.name == "peak":
        codes = weekly.argmax(dim=1, keepdim=True) + 1
    else:
        means = (weekly[:, [week - 1 for week in weeks]].mean(dim=1, keepdim=True) for weeks in SEASONS.values())
        summer, winter = (mean >= layer.threshold for mean in means)
        codes = torch.where(summer, torch.where(winter, 1, 2), torch.where(winter, 3, 4))
    return torch.where(highest.isnan(), highest, codes * (highest >= layer.threshold))


def summarised(selection: Selection, weekly: Floats) -> Floats:
    """`summarise` for one layer that has one band: [weeks, ...] to [...]."""
    return summarise(selection, torch.from_numpy(weekly)[None])[0, 0].numpy()


def value_blocks(model: Model, selection: Selection, count: int, encoder: Encoder) -> Iterator[tuple[slice, Floats]]:
    """[layers, bands, some of so many points]. Each point is encoded once, however many species there are."""
    species = model.indices(selection.species)

    def work(points: slice) -> Iterator[tuple[int, Tensor]]:
        room = model.all_species_rows * len(model.info.species) // len(selection.layers)
        for block in encoder(points):
            for part in block.split(max(room // len(block), 1), dim=1):
                yield part.shape[1], summarise(selection, read_weekly(model, selection.layer, part, species))

    return on_host(model.in_blocks(count, work))


def point_values(model: Model, selection: Selection, lat: Floats, lon: Floats) -> Floats:
    """[layers, bands, points]"""
    return _gathered(model, selection, len(lat), None, encoder_of(model, selection, lat, lon))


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
    if in_patches := selection.layer.name == "richness" and model.evaluator.device.type == "cpu":
        rows, columns = np.divmod(cells, grid.columns)  # fewer species are candidates in a patch than along a row
        cells = cells[np.lexsort((columns, rows // _PATCH_ROWS))]
    lat, lon = grid.centres(cells)
    if not (real := np.isfinite(lat)).all():
        cells, lat, lon = cells[real], lat[real], lon[real]
    encoder, key = encoder_of(model, selection, lat, lon), (grid, selection.weeks, in_patches)
    with kept.around(encoder, key, len(cells)) if kept and wanted is None else nullcontext(encoder) as encoder:
        places = None if len(cells) == grid.size and not in_patches else cells
        values = _gathered(model, selection, grid.size, places, encoder, on_block)
    return values.reshape(*values.shape[:2], *grid.shape)


def encoder_of(model: Model, selection: Selection, lat: Floats, lon: Floats) -> Encoder:
    return lambda points: model.encode(lat[points], lon[points], selection.weeks)


def _gathered(
    model: Model,
    selection: Selection,
    size: int,
    places: Integers | None,
    encoder: Encoder,
    on_block: OnBlock = lambda _: None,
) -> Floats:
    """[layers, bands, size]: the points' values in order, or else at their `places` with NaN elsewhere."""
    values = np.empty((len(selection.layers), len(selection.bands), size), dtype=np.float32)
    target = torch.from_numpy(values) if places is None else torch.from_numpy(values).fill_(torch.nan)
    for points, block in value_blocks(model, selection, size if places is None else len(places), encoder):
        target[..., points if places is None else torch.from_numpy(places[points])] = torch.from_numpy(block)
        on_block(block.shape[2])
    return values
