"""From latents to a layer's values. Every map, raster and array of a layer comes through here."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.layers import effort
from rangescope.layers.catalogue import Layer
from rangescope.layers.habitat import gated_evaluator, real_environment
from rangescope.models.model import Model
from rangescope.weeks import SEASONS


def read_weekly(model: Model, layer: Layer, latents: Tensor) -> Tensor:
    """[points, latent] to [channels, points]. The gate has the species' value as a second channel, to fade it by.

    For a layer of the whole year these are the weekly values that `summarise` takes.
    """
    if layer.feature is not None:
        return real_environment(model, latents)[None, :, layer.feature]
    if layer.kind.needs_every_species:
        blocks = latents.split(model.all_species_rows)
        return torch.cat([_from_every_species(layer, model.evaluator.read(block)) for block in blocks])[None]
    assert layer.species is not None
    species = model.indices([layer.species])
    if not layer.kind.needs_habitat_head:
        return model.evaluator.read(latents, species).T
    heads = gated_evaluator(model).heads(latents, species)
    assert heads.gate is not None and heads.habitat_logits is not None
    if layer.name == "gate":
        return torch.cat([heads.gate, heads.logits.sigmoid()], dim=1).T
    return (heads.direct_logits if layer.name == "direct" else heads.habitat_logits).sigmoid().T


def _from_every_species(layer: Layer, values: Tensor) -> Tensor:
    if layer.name == "richness":
        assert layer.threshold is not None
        not_covered = values[:, 0].isnan()
        return values.ge_(layer.threshold).sum(dim=1).masked_fill_(not_covered, torch.nan)
    level = effort.reporting_effort(values)
    return level if layer.name == "effort" else effort.corrected(values[:, layer.species, None], level)[:, 0]


def summarise(layer: Layer, year: Floats) -> Floats:
    """[the model's weeks, ...] to [...], for a layer of the whole year. In peak week and seasons, 0 is absent."""
    highest: Floats = year.max(axis=0)
    if layer.name not in ("peak", "seasons") or layer.threshold is None:
        return highest
    if layer.name == "peak":
        codes = year.argmax(axis=0) + 1
    else:
        summer, winter = (year[np.array(SEASONS[name]) - 1].mean(axis=0) >= layer.threshold for name in SEASONS)
        codes = np.select([summer & winter, summer, winter], [1, 2, 3], 4)
    return np.where(np.isnan(highest), np.nan, codes * (highest >= layer.threshold)).astype(np.float32)


def layer_values(
    model: Model,
    layer: Layer,
    lat: Floats,
    lon: Floats,
    weeks: Sequence[int],
    on_block: Callable[[int], None] = lambda _: None,
) -> Floats:
    """[weeks, cells], or [1, cells] for a layer of the whole year. `on_block` hears of each block of cells done."""
    values = np.empty((len(weeks) if layer.kind.weekly else 1, len(lat)), dtype=np.float32)
    for cells, blocks in model.cell_latents(lat, lon, weeks if layer.kind.weekly else model.info.weeks):
        read = [read_weekly(model, layer, block.flatten(0, 1))[0].view(len(block), -1) for block in blocks]
        weekly = torch.cat(read).cpu().numpy()
        values[:, cells] = weekly if layer.kind.weekly else summarise(layer, weekly)
        on_block(weekly.shape[1])
    return values
