"""Species at scattered points, and at the footprints around them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.footprints import Footprints
from rangescope.layers.answers import Answer, Explanation
from rangescope.layers.blocks import Block, SomeSpecies, encoded
from rangescope.layers.ground import Ground, nearby_order, same_weeks
from rangescope.models.devices import on_host
from rangescope.models.evaluator import ReadsChips
from rangescope.models.model import Model
from rangescope.models.rasters.chips import Chips

Spans = Sequence[Sequence[int]]  # the weeks of each footprint
Progress = Callable[[float], None]

MAX_VALUES = 2_000_000_000
# A recorder hears a few hundred metres, but its birds roam further, and its coordinates are often rounded.
EARSHOT_SIDE_KM = 10.0
# A smaller patch of points has fewer species, but each patch has its overhead. The open sea has few anyway.
_PATCH_POINTS_ON_LAND = 64
_PATCH_POINTS_AT_SEA = 1024
_FOOTPRINTS_AT_ONCE = 4096  # whose pairs have their range limits looked up


def check_size(count: int) -> None:
    if count > MAX_VALUES:
        raise InputError(
            f"The result would hold {count:,} values, above the limit of {MAX_VALUES:,} (8 GB). "
            "Ask for it in parts, or export it to a file."
        )


def within_earshot(lat: ArrayLike, lon: ArrayLike) -> Footprints:
    """For recorders at these places: each species takes the best habitat within 5 km."""
    return Footprints.at(lat, lon, EARSHOT_SIDE_KM, best=True)


def predict(model: Model, lat: Floats, lon: Floats, week: Integers) -> Floats:
    """[points, species], each point in its own week."""
    return weekly_values(model, Footprints.at(lat, lon), week)


def predict_year(model: Model, lat: Floats, lon: Floats) -> Floats:
    """[points, species]: the highest of the model's weeks."""
    return predict_highest(model, lat, lon, model.info.weeks)


def predict_highest(model: Model, lat: Floats, lon: Floats, weeks: Sequence[int]) -> Floats:
    """[points, species]: the highest of these weeks."""
    footprints = Footprints.at(lat, lon)
    values = _zeros(len(footprints), len(model.info.species))
    order = nearby_order(footprints)
    for point, highest in zip(order, highest_values(model, footprints[order], [weeks] * len(order)), strict=True):
        values[point] = highest
    return values


def weekly_values(
    model: Model,
    footprints: Footprints,
    week: Integers,
    species: Sequence[int] | Integers | None = None,
    chips: Callable[[slice], Chips] | None = None,
) -> Floats:
    """[footprints, species], each footprint in its own week: for every species, or for those indexed.

    A model that can read `chips` takes those of some footprints from there, and not from its own rasters.
    """
    if species is None and chips is None and _has_few_species_a_place(model):
        return _values_of_those_present(model, footprints, week)
    chosen = None if species is None else model.indices(species)
    values = _zeros(len(footprints), len(model.info.species) if chosen is None else len(chosen))
    target = torch.from_numpy(values)  # torch writes on every core
    order = None
    if model.limits is not None and chips is None:
        order = nearby_order(footprints)
        footprints = footprints[order]
        week = week[order]
    # On a CPU the sigmoid can then write straight to the result, which saves a pass over every value.
    is_plain = not model.has_local_detail and model.evaluator.device.type == "cpu"

    def work(points: slice) -> Iterator[tuple[int, Tensor]]:
        block = _weekly_block(model, footprints[points], week[points], chips(points) if chips else None)
        for _, part in block.split(model.all_species_rows):
            yield len(part), (part.log_odds(chosen) if is_plain else part.values(chosen))[0]

    for points, result in on_host(model.in_blocks(len(footprints), work)):
        if is_plain:
            torch.sigmoid(torch.from_numpy(result), out=target[points])
        else:
            target[points if order is None else torch.from_numpy(order[points])] = torch.from_numpy(result)
    return values


def explain(model: Model, lat: Floats, lon: Floats, week: Integers) -> Explanation:
    """Every part of every species' value, each point in its own week."""
    footprints = Footprints.at(lat, lon)
    count = len(model.info.species)
    check_size(len(footprints) * count * 5)
    parts = {
        name: np.empty((len(footprints), count), dtype=np.float32)
        for name in ("gate", "direct_logits", "habitat_logits")
    }
    parts["environment"] = np.empty((len(footprints), len(model.info.features)), dtype=np.float32)
    parts["local_logits"] = np.zeros((len(footprints), count), dtype=np.float32)
    parts["limit"] = np.ones((len(footprints), count), dtype=np.float32)

    def work(points: slice) -> Iterator[tuple[int, list[Tensor | None]]]:
        for _, block in _weekly_block(model, footprints[points], week[points]).split(model.all_species_rows):
            terms = [block.ground.local_log_odds(None), block.ground.limit(None)]
            yield len(block), [*block.blend(None), block.environment(), *terms]

    for points, tensors in model.in_blocks(len(footprints), work):
        for array, tensor in zip(parts.values(), tensors, strict=True):
            if tensor is not None:
                array[points] = tensor.cpu().numpy()
    return Explanation(**parts)


def year_block(model: Model, footprint: Footprints) -> Block:
    """One footprint in each of the model's periods."""
    return next(encoded(Ground.measured(model, footprint, same_weeks(model.info.weeks))))


def answer_at(model: Model, lat: float, lon: float) -> Answer:
    return answer_for(model, Footprints.at(lat, lon))


def answer_for(model: Model, footprint: Footprints) -> Answer:
    """Every species through the year at one footprint."""
    block = year_block(model, footprint)
    gate = block.gate(None)[:, 0].cpu().numpy() if model.info.explains_gate else None
    return Answer(block.values(None)[:, 0].cpu().numpy(), gate, model.info.periods, model.info.threshold, footprint)


def highest_values(model: Model, footprints: Footprints, spans: Spans, floor: float = 0) -> Iterator[Floats]:
    """For each footprint in turn, every species' highest value in its weeks. One below `floor` may be given as 0."""
    longest = max(map(len, spans), default=1)

    def work(points: slice) -> Iterator[tuple[int, Tensor]]:
        block = _span_block(model, footprints[points], spans[points])
        covered = block.covered().all(dim=0)
        # Sites may lie far apart, so each patch of them is small.
        patch_cells = max(2 * model.all_species_rows // block.weeks, 1)
        for cells, species, values in block.above(floor, patch_cells):
            highest = block.spread(values.amax(dim=0), species)
            if model.info.partial_coverage:
                highest.masked_fill_(~covered[cells, None], torch.nan)
            yield len(highest), highest

    for _, values in on_host(model.in_blocks(len(footprints), work, longest)):
        yield from values


def highest_of_pairs(
    model: Model,
    footprints: Footprints,
    spans: Spans,
    point: Integers,
    species: Integers,
    progress: Progress,
    ceilings: Floats | None = None,
) -> Floats:
    """For each pair of a footprint and a species, the highest value in that footprint's weeks. `point` never falls.

    A footprint is encoded only if it lies within the range limit of one of its species. Give the pairs'
    `pair_ceilings` if they are known already.
    """
    values = np.zeros(len(point), dtype=np.float32)
    if ceilings is None:
        ceilings = pair_ceilings(model, footprints, point, species)
    possible = ceilings > 0
    pairs = point[possible], species[possible], ceilings[possible]
    values[possible] = _highest_of_each_pair(model, footprints, spans, *pairs, progress)
    return values


def pair_ceilings(model: Model, footprints: Footprints, point: Integers, species: Integers) -> Floats:
    """What no pair can pass, as is known without the network: its range limit, or else 1."""
    ceilings = np.ones(len(point), dtype=np.float32)
    if not _ceilings_are_limits(model):
        return ceilings
    assert model.limits is not None
    for start in range(0, len(footprints), _FOOTPRINTS_AT_ONCE):
        some = slice(start, start + _FOOTPRINTS_AT_ONCE)
        pairs = _pairs_of(point, some)
        ceilings[pairs] = model.limits.paired(footprints[some], point[pairs] - start, species[pairs])
    return ceilings


def _ceilings_are_limits(model: Model) -> bool:
    # Where a model does not cover a place, even a species beyond its limit has no value.
    return model.limits is not None and not model.info.partial_coverage


def _highest_of_each_pair(
    model: Model,
    footprints: Footprints,
    spans: Spans,
    point: Integers,
    species: Integers,
    ceilings: Floats,
    progress: Progress,
) -> Floats:
    values = np.empty(len(point), dtype=np.float32)
    needed, point = np.unique(point, return_inverse=True)
    footprints = footprints[needed]
    spans = [spans[number] for number in needed.tolist()]

    def work(some: slice) -> Iterator[tuple[int, None]]:
        block = _span_block(model, footprints[some], spans[some])
        species_count = len(np.unique(species[_pairs_of(point, some)]))
        for cells, part in block.split(block.cells_in_cache(species_count)):
            first = some.start + cells.start
            pairs = _pairs_of(point, slice(first, first + len(part)))
            distinct, columns = np.unique(species[pairs], return_inverse=True)
            wanted = model.indices(distinct)
            rows = point[pairs] - first
            limit = None
            if _ceilings_are_limits(model):
                of_pairs = np.zeros((len(part), len(distinct)), dtype=np.float32)
                of_pairs[rows, columns] = ceilings[pairs]
                limit = model.tensor(of_pairs)
            weekly = part.prepared_for(wanted, limit).values(wanted).cpu().numpy()
            values[pairs] = weekly[:, rows, columns].max(axis=0)
            progress(pairs.stop / len(point))
            yield len(part), None

    for _ in model.in_blocks(len(footprints), work, max(map(len, spans), default=1)):
        pass
    return values


def _pairs_of(point: Integers, footprints: slice) -> slice:
    return slice(*np.searchsorted(point, [footprints.start, footprints.stop]).tolist())


def _has_few_species_a_place(model: Model) -> bool:
    """Whether it pays to write only the values of those that are present."""
    return model.limits is not None and not model.info.partial_coverage and model.evaluator.device.type == "cpu"


def _values_of_those_present(model: Model, footprints: Footprints, week: Integers) -> Floats:
    assert model.limits is not None
    values = _zeros(len(footprints), len(model.info.species))
    order = nearby_order(footprints)
    at_sea = model.limits.on_open_sea(footprints.lat, footprints.lon)[order]

    def work(rows: Integers, patch_points: int, some: slice) -> Iterator[tuple[int, SomeSpecies]]:
        for found in _weekly_block(model, footprints[rows[some]], week[rows[some]]).above(0, patch_points):
            yield found.values.shape[1], found

    for rows, patch_points in ((order[~at_sea], _PATCH_POINTS_ON_LAND), (order[at_sea], _PATCH_POINTS_AT_SEA)):
        for some, found in model.in_blocks(len(rows), partial(work, rows, patch_points)):
            assert found.species is not None
            positions = torch.from_numpy(rows[some, None] * values.shape[1]) + found.species
            torch.from_numpy(values).view(-1).index_copy_(0, positions.flatten(), found.values.flatten())
    return values


def _zeros(rows: int, columns: int) -> Floats:
    check_size(rows * columns)
    return np.zeros((rows, columns), dtype=np.float32)


def _weekly_block(model: Model, footprints: Footprints, week: Integers, chips: Chips | None = None) -> Block:
    """Each footprint in its own week."""
    if chips is not None and isinstance(model.evaluator, ReadsChips):
        latents = model.evaluator.encode_sites(chips, model.tensor(week))
    else:
        latents = model.encode_points(footprints.lat, footprints.lon, week)
    return Block(latents[None], Ground.measured(model, footprints, np.array(week, dtype=np.int64)[None]))


def _span_block(model: Model, footprints: Footprints, spans: Spans) -> Block:
    """Each footprint in its own weeks. Shorter spans repeat theirs, which changes no highest value."""
    if all(span == spans[0] for span in spans):  # the weeks can then share some of the encoding
        latents = torch.cat(list(model.encode(footprints.lat, footprints.lon, spans[0])), dim=1)
        return Block(latents, Ground.measured(model, footprints, same_weeks(spans[0])))
    lengths = np.array([len(span) for span in spans])
    weeks = np.fromiter(chain.from_iterable(spans), np.int64)
    latents = model.encode_points(np.repeat(footprints.lat, lengths), np.repeat(footprints.lon, lengths), weeks)
    starts = np.cumsum(lengths) - lengths
    rows = starts + np.arange(lengths.max())[:, None] % lengths
    return Block(latents[model.indices(rows)], Ground.measured(model, footprints, weeks[rows]))
