"""Looking inside a MiTREE."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from rangescope.errors import NotCoveredError
from rangescope.models.devices import to_device
from rangescope.models.explanations import InputExplanation
from rangescope.models.rasters.chips import require_source

if TYPE_CHECKING:
    from rangescope.models.mitree.evaluator import MitreeEvaluator


def explain_inputs(evaluator: "MitreeEvaluator", lat: float, lon: float, species: int) -> InputExplanation:
    source = require_source(evaluator.source)
    names = evaluator.config.inputs
    # Through float32, as every other path is, so that a place on a pixel's edge reads the same pixel.
    lats, lons = np.array([[lat], [lon]], dtype=np.float32).astype(np.float64)
    chips = source.cut(lats, lons)
    if not chips.covered()[0]:
        raise NotCoveredError("Not covered: the model's inputs do not reach this place.")
    # The first copy keeps every input, and each of the others loses one.
    kept = 1 - torch.eye(len(names) + 1, device=evaluator.device)[:, 1:]
    latents = evaluator.encode_chips(chips[np.zeros(len(kept), dtype=int)], kept)
    value, *without = evaluator.read(latents, to_device([species], torch.int64, evaluator.device))[:, 0].tolist()
    return InputExplanation(
        shapes=evaluator.config.rasters,
        chips={name: raster[0] for name, raster in chips.rasters.items()},
        ecoregion="" if chips.ecoregions is None else source.ecoregion_name(str(chips.ecoregions[0])),
        value=value,
        moves={name: value - other for name, other in zip(names, without, strict=True)},
    )
