"""The rates to expect of a bird from its description alone, which stand in where the teachers have few records.

For a wide range on a continent they follow the rules that `Niches` learns. A small range or an island has too few
places for those rules to hold, and the sea has no climate in the layers, so there a bird has the fair rate of its
class.
"""

import numpy as np
import torch
from starter_niches import Niches, Pairs
from starter_opinions import Opinions, between, fair_peaks
from starter_ranges import Described, Ranges
from torch import Tensor

from rangescope.training.environment import Environment
from rangescope.training.examples import GROUP_SIZE, neighbourhoods

_NICHES_SAY_BY_AREA = ((50_000, 500_000), (0.0, 1.0))
_EXAMPLE_PLACES = 1 / 3  # of the pool's land
_TRUST_POWER = 4  # so that the rules are learned almost wholly from well-reported places
_LEAST_WEIGHT = 0.03
_PEAK_PLACES = 200
_PEAK_QUANTILE = 0.95


class Expectations:
    def __init__(self, ranges: Ranges, opinions: Opinions, environment: Environment, area_km2: np.ndarray) -> None:
        self._ranges = ranges
        self._is_mainland = ranges.ground.on_land & ~ranges.ground.on_small_island
        self._say = torch.from_numpy(between(area_km2, _NICHES_SAY_BY_AREA)).float()
        self._niches = Niches(ranges, environment)
        random = np.random.default_rng(0)
        self._niches.learn(*_examples(ranges, opinions, random))
        # The rules are of the average bird, and must not lose one whose whole range is harsh.
        peaks = np.array([self._peak(bird, random) for bird in range(len(area_km2))])
        self._gain = torch.from_numpy(fair_peaks(ranges, area_km2) / peaks).float().clamp(min=1)

    def at(self, places: np.ndarray, birds: Tensor, limit: Tensor, described: Described) -> Tensor:
        """[weeks, places, birds]"""
        say = torch.from_numpy(self._is_mainland[places]).unsqueeze(1) * self._say[birds]
        rows, columns = (say * limit).nonzero().T
        learned = self._niches.rates(_pairs(places, birds, described, rows, columns)).T * self._gain[birds[columns]]
        rates = described.rates.clone()
        fair = rates[:, rows, columns]
        rates[:, rows, columns] = learned ** say[rows, columns] * fair ** (1 - say[rows, columns])
        return rates

    def _peak(self, bird: int, random: np.random.Generator) -> float:
        """What the rules give a bird in the best of its range and of its year."""
        places = random.permutation(self._ranges.land_of(bird))[:_PEAK_PLACES]
        if not len(places) or not self._say[bird]:
            return 1
        birds = torch.tensor([bird])
        rows = torch.arange(len(places))
        pairs = _pairs(places, birds, self._ranges.at(places, birds), rows, torch.zeros_like(rows))
        return float(self._niches.rates(pairs).amax(dim=1).quantile(_PEAK_QUANTILE))


def _examples(ranges: Ranges, opinions: Opinions, random: np.random.Generator) -> tuple[Pairs, Tensor, Tensor]:
    """Birds at places where the teachers are trusted, with their rates [pairs, weeks] and their weights."""
    ground = ranges.ground
    land = random.permutation(np.flatnonzero(ground.is_dry))
    land = land[: int(_EXAMPLE_PLACES * len(land)) // GROUP_SIZE * GROUP_SIZE]
    found = []
    for group in neighbourhoods(ground.lat[land], ground.lon[land]):
        places = land[group]
        birds, limit = ranges.birds_at(places)
        if not len(birds):
            continue
        described = ranges.at(places, birds)
        opinion = opinions.at(places, birds, limit, described)
        weights = limit * opinion.trust.amin(dim=0) ** _TRUST_POWER
        rows, columns = (weights > _LEAST_WEIGHT).nonzero().T
        pairs = _pairs(places, birds, described, rows, columns)
        rates = opinions.taught(places, birds, opinion, opinion.rates)
        found.append((*pairs, rates[:, rows, columns].T.half(), weights[rows, columns]))
    *pairs, rates, weights = (torch.cat(column) for column in zip(*found, strict=True))
    return Pairs(*pairs), rates, weights


def _pairs(places: np.ndarray, birds: Tensor, described: Described, rows: Tensor, columns: Tensor) -> Pairs:
    return Pairs(torch.from_numpy(places)[rows], birds[columns], described.present[:, rows, columns].T.half())
