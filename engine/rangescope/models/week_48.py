"""Detecting and repairing a week 48 that holds a list for the whole year.

Upstream's trainer can add whole-year lists as week 0, which the circular encoding makes week 48. Such a model puts
summer birds in late December. The repair puts that week midway between weeks 47 and 1.
"""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from rangescope.geo.land import distance_km
from rangescope.geo.sphere import even_points
from rangescope.models.devices import to_device
from rangescope.models.evaluator import Evaluator
from rangescope.weeks import WEEKS, weeks_from

_BEFORE = WEEKS - 1
_AFTER = 1
# These take in the long fourth weeks of November and January, which also stand a little above their neighbours.
_PROBED_WEEKS = weeks_from(43, 5)
_PROBED_POINTS = 100  # on the globe, of which about a quarter are on land
_SPIKE_RATIO = 3
_LEAST_SPIKE_SHARE = 0.05  # of the week's values


def holds_the_year(evaluator: Evaluator) -> bool:
    """Whether week 48 stands far higher above its neighbours than any week near it does, all over the world."""
    lat, lon = even_points(_PROBED_POINTS)
    on_land = distance_km(lat, lon, "ice_free_land") == 0
    lats, lons = (to_device(degrees[on_land], torch.float32, evaluator.device) for degrees in (lat, lon))
    latents = torch.cat(list(evaluator.encode(lats, lons, _PROBED_WEEKS)), dim=1)
    values = evaluator.read(latents).flatten(1)
    above_neighbours = values[1:-1] - torch.maximum(values[:-2], values[2:])
    spikes = dict(zip(_PROBED_WEEKS[1:-1], above_neighbours.clamp_(min=0).sum(dim=1).tolist(), strict=True))
    spike = spikes.pop(WEEKS)
    total = float(values[_PROBED_WEEKS.index(WEEKS)].sum())
    return bool(spike > _SPIKE_RATIO * max(spikes.values()) and spike > _LEAST_SPIKE_SHARE * total)


def encode_repaired(evaluator: Evaluator, lat: Tensor, lon: Tensor, weeks: Sequence[int]) -> Iterator[Tensor]:
    """As `Evaluator.encode`."""
    spoilt_rows = [row for row, week in enumerate(weeks) if week == WEEKS]
    encoded_weeks = [_BEFORE if week == WEEKS else week for week in weeks]
    if spoilt_rows and _AFTER not in encoded_weeks:
        encoded_weeks.append(_AFTER)
    for block in evaluator.encode(lat, lon, encoded_weeks):
        for row in spoilt_rows:
            block[row] = evaluator.midway(block[row], block[encoded_weeks.index(_AFTER)])
        yield block[: len(weeks)]


def encode_points_repaired(evaluator: Evaluator, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
    """As `Evaluator.encode_points`."""
    spoilt = week == WEEKS
    if not spoilt.any():
        return evaluator.encode_points(lat, lon, week)
    # The weeks after go through the network with the rest, since a small batch of their own would be slow.
    weeks = torch.cat([week.masked_fill(spoilt, _BEFORE), torch.full_like(week[spoilt], _AFTER)])
    both = evaluator.encode_points(torch.cat([lat, lat[spoilt]]), torch.cat([lon, lon[spoilt]]), weeks)
    latents = both[: len(week)]
    latents[spoilt] = evaluator.midway(latents[spoilt], both[len(week) :])
    return latents
