"""Species at scattered points."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.layers.answers import Answer, Explanation
from rangescope.layers.habitat import gated_evaluator, real_environment
from rangescope.models.model import Model

Spans = Sequence[Sequence[int]]  # the weeks of each point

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
    values = _empty(len(lat), len(model.info.species)).numpy()
    for point, highest in enumerate(highest_in_spans(model, lat, lon, [model.info.weeks] * len(lat))):
        values[point] = highest
    return values


def highest_in_spans(model: Model, lat: Floats, lon: Floats, spans: Spans) -> Iterator[Floats]:
    """For each point in turn, every species' highest value in that point's own weeks."""
    for _, latents, lengths in _span_latents(model, lat, lon, spans):
        ends = np.cumsum(lengths)
        for points in _runs(lengths, model.all_species_rows):
            values = model.evaluator.read(latents[ends[points.start] - lengths[points.start] : ends[points.stop - 1]])
            if len(values) > points.stop - points.start:
                values = torch.stack([span.amax(dim=0) for span in values.split(lengths[points].tolist())])
            yield from values.cpu().numpy()


def paired_values(
    model: Model,
    lat: Floats,
    lon: Floats,
    spans: Spans,
    point: Integers,
    species: Integers,
    progress: Callable[[float], None],
) -> Floats:
    """For each pair of a point and a species, the highest value in that point's weeks. `point` never falls."""
    values = np.empty(len(point), dtype=np.float32)
    for points, latents, lengths in _span_latents(model, lat, lon, spans):
        first, last = np.searchsorted(point, [points.start, points.stop])
        owners = point[first:last] - points.start
        for pairs in _runs(lengths[owners], model.evaluator.block_rows):
            counts, chosen = lengths[owners[pairs]], slice(first + pairs.start, first + pairs.stop)
            starts = np.cumsum(counts) - counts
            rows = np.repeat((np.cumsum(lengths) - lengths)[owners[pairs]] - starts, counts) + np.arange(counts.sum())
            wanted = model.indices(np.repeat(species[chosen], counts))
            read = model.evaluator.read(latents[model.indices(rows), None], wanted[:, None])
            values[chosen] = np.maximum.reduceat(read.flatten().cpu().numpy(), starts)
            progress(chosen.stop / len(point))
    return values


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


def _runs(lengths: Integers, room: int) -> Iterator[slice]:
    """Neighbours whose lengths together fit the room, or one that is longer."""
    ends, start = np.cumsum(lengths), 0
    while start < len(lengths):
        stop = max(int(np.searchsorted(ends, ends[start] - lengths[start] + room, side="right")), start + 1)
        yield slice(start, stop)
        start = stop


def _span_latents(model: Model, lat: Floats, lon: Floats, spans: Spans) -> Iterator[tuple[slice, Tensor, Integers]]:
    """Some points at a time: which, the latents of each one's weeks in turn, and how many weeks each has."""
    lengths = np.array([len(span) for span in spans], dtype=np.int64)
    for points in _runs(lengths, model.evaluator.block_rows):
        places = (np.repeat(values[points], lengths[points]) for values in (lat, lon))
        weeks = np.fromiter(chain.from_iterable(spans[points]), np.float64)
        yield points, model.evaluator.encode_points(*map(model.tensor, (*places, weeks))), lengths[points]


def _blocks(model: Model, lat: Floats, lon: Floats, week: Integers) -> Iterator[tuple[slice, Tensor]]:
    for points, latents in model.point_latents(lat, lon, week):
        for start in range(0, len(latents), model.all_species_rows):
            block = latents[start : start + model.all_species_rows]
            yield slice(points.start + start, points.start + start + len(block)), block
