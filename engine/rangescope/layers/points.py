"""Species at scattered points."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.layers.answers import Answer, Explanation
from rangescope.layers.candidates import candidates
from rangescope.layers.habitat import gated_evaluator, real_environment
from rangescope.models.devices import on_host
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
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
    evaluator, count = model.evaluator, len(model.info.species)
    if isinstance(evaluator, GeomodelEvaluator) and evaluator.device.type == "cpu":
        # The sigmoid writes straight to the result, which saves a pass over every value.
        return _at_points(model, lat, lon, week, count, lambda latents: evaluator.heads(latents).logits, sigmoid=True)
    return _at_points(model, lat, lon, week, count, evaluator.read)


def predict_year(model: Model, lat: Floats, lon: Floats) -> Floats:
    values = _empty(len(lat), len(model.info.species))
    for point, highest in enumerate(highest_in_spans(model, lat, lon, [model.info.weeks] * len(lat))):
        values[point] = highest
    return values


def explain(model: Model, lat: Floats, lon: Floats, week: Integers) -> Explanation:
    evaluator, species = gated_evaluator(model), len(model.info.species)

    def side_by_side(latents: Tensor) -> Tensor:
        heads = evaluator.heads(latents)
        assert heads.gate is not None and heads.habitat_logits is not None
        return torch.cat([heads.gate, heads.direct_logits, heads.habitat_logits, real_environment(model, latents)], 1)

    values = _at_points(model, lat, lon, week, 3 * species + len(model.info.features), side_by_side)
    return Explanation(*np.split(values, [species, 2 * species, 3 * species], axis=1))


def answer_at(model: Model, lat: float, lon: float) -> Answer:
    latents = model.year_latents(lat, lon)
    if not model.info.has_habitat_head:
        return Answer(model.evaluator.read(latents).cpu().numpy())
    heads = gated_evaluator(model).heads(latents)
    assert heads.gate is not None
    return Answer(heads.logits.sigmoid_().cpu().numpy(), heads.gate.cpu().numpy())


def highest_in_spans(model: Model, lat: Floats, lon: Floats, spans: Spans, floor: float = 0) -> Iterator[Floats]:
    """For each point in turn, every species' highest value in its own weeks. One below `floor` may be given as 0."""
    lengths = np.array([len(span) for span in spans], dtype=np.int64)

    def highest(latents: Tensor, lengths: list[int]) -> Tensor:
        if len(latents) == len(lengths):
            return model.evaluator.read(latents)
        # Repeating a span's weeks makes them all one length, and changes no bounds.
        ends, longest = np.cumsum(lengths), np.arange(max(lengths))[:, None]
        species = candidates(model, latents[model.indices(ends - 1 - longest % lengths)], floor)
        values = torch.stack([span.amax(dim=0) for span in model.evaluator.read(latents, species).split(lengths)])
        if species is None:
            return values
        return values.new_zeros(len(values), len(model.info.species)).index_copy_(1, species, values)

    def work(points: slice) -> Iterator[tuple[int, Tensor]]:
        latents = _span_latents(model, lat[points], lon[points], spans[points])
        for some, rows in _runs(lengths[points], model.all_species_rows * (2 if floor else 1)):
            yield some.stop - some.start, highest(latents[rows], lengths[points][some].tolist())

    for _, values in on_host(model.in_blocks(len(lat), work, int(lengths.max(initial=1)))):
        yield from values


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
    lengths, values = np.array([len(span) for span in spans], dtype=np.int64), np.empty(len(point), dtype=np.float32)

    def work(points: slice) -> Iterator[tuple[int, None]]:
        latents = _span_latents(model, lat[points], lon[points], spans[points])
        first, last = np.searchsorted(point, [points.start, points.stop])
        owners, starts = point[first:last], np.cumsum(lengths[points]) - lengths[points]
        for pairs, _ in _runs(lengths[owners], model.evaluator.block_rows):
            counts, chosen = lengths[owners[pairs]], slice(first + pairs.start, first + pairs.stop)
            offsets = np.cumsum(counts) - counts
            rows = np.repeat(starts[owners[pairs] - points.start] - offsets, counts) + np.arange(counts.sum())
            wanted = model.indices(np.repeat(species[chosen], counts))
            read = model.evaluator.read(latents[model.indices(rows), None], wanted[:, None])
            values[chosen] = np.maximum.reduceat(read.flatten().cpu().numpy(), offsets)
            progress(chosen.stop / len(point))
        yield points.stop - points.start, None

    list(model.in_blocks(len(lat), work, int(lengths.max(initial=1))))
    return values


def _empty(rows: int, columns: int) -> Floats:
    check_size(rows * columns)
    return np.empty((rows, columns), dtype=np.float32)


def _at_points(
    model: Model,
    lat: Floats,
    lon: Floats,
    week: Integers,
    columns: int,
    read: Callable[[Tensor], Tensor],
    *,
    sigmoid: bool = False,
) -> Floats:
    def work(points: slice) -> Iterator[tuple[int, Tensor]]:
        latents = model.encode_points(lat[points], lon[points], week[points])
        return ((len(block), read(block)) for block in latents.split(model.all_species_rows))

    values = _empty(len(lat), columns)
    for points, block in on_host(model.in_blocks(len(lat), work)):
        source, target = torch.from_numpy(block), torch.from_numpy(values[points])  # torch writes on every core
        _ = torch.sigmoid(source, out=target) if sigmoid else target.copy_(source)
    return values


def _runs(lengths: Integers, room: int) -> Iterator[tuple[slice, slice]]:
    """Neighbours whose lengths together fit the room, or one that is longer; and the rows that they span."""
    edges, start = np.append(0, np.cumsum(lengths)), 0
    while start < len(lengths):
        stop = max(int(np.searchsorted(edges, edges[start] + room, side="right")) - 1, start + 1)
        yield slice(start, stop), slice(edges[start], edges[stop])
        start = stop


def _span_latents(model: Model, lat: Floats, lon: Floats, spans: Spans) -> Tensor:
    """[each point's weeks in turn, latent]"""
    lengths, weeks = [len(span) for span in spans], np.fromiter(chain.from_iterable(spans), np.float32)
    return model.encode_points(np.repeat(lat, lengths), np.repeat(lon, lengths), weeks)
