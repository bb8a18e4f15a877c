"""Looking inside a MiTREE."""

import numpy as np
import torch

from rangescope.errors import InputError, ModelError
from rangescope.layers.answers import InputExplanation
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.model import Model


def explain_inputs(model: Model, lat: float, lon: float, species: int) -> InputExplanation:
    evaluator = model.evaluator
    if not isinstance(evaluator, MitreeEvaluator) or evaluator.config.stacked:
        raise ModelError(f"{model.info.card.name} is not a MiTREE, so it has no inputs to show.")
    source, names = evaluator.require_source(), evaluator.config.inputs
    # Through float32, as every other path is, so that a place on a pixel's edge reads the same pixel.
    chips = source.cut(*(np.array([degrees], np.float32).astype(np.float64) for degrees in (lat, lon)))
    if not chips.covered()[0]:
        raise InputError("Not covered: the model's inputs do not reach this place.")
    # The first copy keeps every input, and each of the others loses one.
    kept = 1 - torch.eye(len(names) + 1, device=evaluator.device)[:, 1:]
    latents = evaluator.encode_chips(chips[np.zeros(len(kept), dtype=int)], kept)
    value, *without = evaluator.read(latents, model.indices([species]))[:, 0].tolist()
    return InputExplanation(
        evaluator.config.rasters,
        {name: raster[0] for name, raster in chips.rasters.items()},
        "" if chips.ecoregions is None else source.ecoregion_name(str(chips.ecoregions[0])),
        value,
        {name: value - other for name, other in zip(names, without, strict=True)},
    )
