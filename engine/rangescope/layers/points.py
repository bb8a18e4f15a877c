"""Every species at scattered points."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.layers.answers import Answer, Explanation
from rangescope.layers.habitat import gated_evaluator, real_environment
from rangescope.models.model import Model

MAX_VALUES = 2_000_000_000


def check_size(count: int) -> None:
    if count > MAX_VALUES:
        raise InputError(
            f"The result would hold {count:,} values, above the limit of {MAX_VALUES:,} (8 GB). "
            "Ask for it in parts, or export it to a file."
        )


def predict(model: Model, lat: Floats, lon: Floats, week: Integers) -> Floats:
    values = _empty(len(lat), len(model.info.species))
    for points, latents in _blocks(model, lat, lon, week):
        values[points] = model.evaluator.read(latents)
    return values.numpy()


def predict_year(model: Model, lat: Floats, lon: Floats) -> Floats:
    values = _empty(len(lat), len(model.info.species))
    for start in range(0, len(lat), model.all_species_rows):
        points = slice(start, start + model.all_species_rows)
        highest = model.tensor(0)
        for block in model.evaluator.encode(model.tensor(lat[points]), model.tensor(lon[points]), model.info.weeks):
            for weeks in block.split(max(1, model.all_species_rows // block.shape[1])):
                highest = torch.maximum(highest, model.evaluator.read(weeks).amax(dim=0))
        values[points] = highest
    return values.numpy()


def explain(model: Model, lat: Floats, lon: Floats, week: Integers) -> Explanation:
    evaluator, species = gated_evaluator(model), len(model.info.species)
    check_size(3 * len(lat) * species)
    outputs = [_empty(len(lat), width) for width in (species, species, species, len(model.info.features))]
    for points, latents in _blocks(model, lat, lon, week):
        heads = evaluator.heads(latents)
        parts = heads.gate, heads.direct_logits, heads.habitat_logits, real_environment(model, latents)
        for output, part in zip(outputs, parts, strict=True):
            assert part is not None
            output[points] = part
    return Explanation(*(output.numpy() for output in outputs))


def answer_at(model: Model, lat: float, lon: float) -> Answer:
    latents = model.year_latents(lat, lon)
    if not model.info.has_habitat_head:
        return Answer(model.evaluator.read(latents).cpu().numpy())
    heads = gated_evaluator(model).heads(latents)
    assert heads.gate is not None
    return Answer(heads.logits.sigmoid_().cpu().numpy(), heads.gate.cpu().numpy())


def _empty(rows: int, columns: int) -> Tensor:
    check_size(rows * columns)
    # numpy asks for huge pages, which are several times faster to fill for the first time.
    return torch.from_numpy(np.empty((rows, columns), dtype=np.float32))


def _blocks(model: Model, lat: Floats, lon: Floats, week: Integers) -> Iterator[tuple[slice, Tensor]]:
    for points, latents in model.point_latents(lat, lon, week):
        for start in range(0, len(latents), model.all_species_rows):
            block = latents[start : start + model.all_species_rows]
            yield slice(points.start + start, points.start + start + len(block)), block
