"""Straits, wetlands and colonies where birds gather, from model-labelled rates. See labels/README.md.

The teachers are too smooth to see them, and give a bird there little more than in the country around.
"""

import tomllib
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy.spatial import KDTree
from starter_journeys import weeks_apart, weeks_from_new_year
from starter_labels import LABELS, hotspot_rate, rows_by_name
from torch import Tensor

from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.species import SpeciesList
from rangescope.weeks import WEEKS

_REACH_KM = 100  # the network cannot draw a narrower stream
_FARTHEST = 3  # reaches
_POINTS_A_LEG = 12
_PLACES_A_FUNNEL = 64
_SCATTER_DEGREES = 0.7
_SPREAD = 0.3  # of a passage's length
_LEAST_SPREAD_WEEKS = 1.1  # nor can the network draw a shorter passage
_SOFTNESS_WEEKS = 0.7  # of a stay's start and end


@dataclass(frozen=True)
class Funnel:
    route: np.ndarray  # [points, 2]: latitudes and longitudes, close together
    years: Tensor  # [weeks, all birds]: the rates on the route

    def places(self, random: np.random.Generator) -> np.ndarray:
        """[2, places] in and around it, for the pool."""
        return random.normal(random.choice(self.route, _PLACES_A_FUNNEL), _SCATTER_DEGREES).T

    def raise_rates(self, rates: Tensor, lat: np.ndarray, lon: np.ndarray, birds: Tensor) -> Tensor:
        """Raise `rates` [weeks, places, birds]. Gives [places, birds]: whether the funnel has a say there."""
        chords = KDTree(unit_vectors(*self.route.T)).query(unit_vectors(lat, lon))[0]
        reaches = torch.from_numpy(chords * EARTH_RADIUS_KM / _REACH_KM).float()
        is_near = (reaches < _FARTHEST).unsqueeze(1)
        if is_near.any():
            rates.clamp_(min=self.years[:, None, birds] * (-reaches.square()).exp().unsqueeze(1))
        return is_near & self.years[:, birds].any(dim=0)


def labelled_funnels(birds: SpeciesList) -> list[Funnel]:
    rows = rows_by_name(birds)
    funnels = []
    for table in tomllib.loads((LABELS / "funnels.toml").read_text("utf-8")).values():
        years = torch.zeros(WEEKS, len(birds))
        for kind, year_of in (("passages", _passage), ("stays", _stay)):
            for dates, percent, names in table.get(kind, ()):
                years[:, [rows[name] for name in names.split(", ")]] += hotspot_rate(percent / 100) * year_of(dates)
        legs = pairwise([*table["route"], table["route"][-1]])
        funnels.append(Funnel(np.concatenate([np.linspace(*leg, _POINTS_A_LEG) for leg in legs]), years))
    return funnels


def _passage(dates: str) -> Tensor:
    """[weeks, 1], which is 1 halfway between the dates."""
    first, last = map(weeks_from_new_year, dates.split(".."))
    spread = max(_SPREAD * (last - first), _LEAST_SPREAD_WEEKS)
    return (-(weeks_apart(torch.tensor((first + last) / 2)) / spread).square() / 2).exp().view(WEEKS, 1)


def _stay(dates: str) -> Tensor:
    """[weeks, 1], which is near 1 between the dates. They may span New Year."""
    if dates == "all year":
        return torch.ones(WEEKS, 1)
    first, last = map(weeks_from_new_year, dates.split(".."))
    half = (last - first) % WEEKS / 2
    return ((half - weeks_apart(torch.tensor(first + half))) / _SOFTNESS_WEEKS).sigmoid().view(WEEKS, 1)
