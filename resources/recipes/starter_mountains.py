"""The least that is taught of a bird of high ground, where the land around is low.

Such a bird is on few of a region's checklists, and on many of those from the summits. Local habitat makes up only a
part of that difference, so the regional value holds the rest. Local habitat then keeps the bird out of the valleys.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from descriptions import BREEDING, RESIDENT, Description, Ground
from starter_journeys import nearness
from starter_ranges import Described
from torch import Tensor

from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import unit_vectors
from rangescope.habitat import seasons, term
from rangescope.habitat.birds import Birds
from rangescope.habitat.features import ELEVATION
from rangescope.habitat.habits import shipped_habits
from rangescope.habitat.layers import Layers, elevation_shares
from rangescope.habitat.sites import Sites
from rangescope.habitat.surroundings import as_visited
from rangescope.weeks import ALL_WEEKS

# For each class of commonness, on ground of the bird's own heights. Few species share such ground.
_SUMMIT_RATES = np.array([0.003, 0.025, 0.07, 0.18, 0.35, 0.5], np.float32)
_HIGHEST_SHARES = (0.005, 0.03, 0.15, 0.6)  # of the land around a place: one of these is a bird's best ground
_ABOVE_THE_VALLEY_FLOOR_M = 100
# How many times better a bird's best ground suits it than other ground: to count at all, and in full.
_CONTRASTS = (1.5, 6)
_HIGHEST_CONTRAST = 15
_SHARE_WHERE_BIRDERS_GO = 0.5  # where they often visit a bird's heights, its records and labels are nearer the truth
# A pipit that leaves the valleys for the summits leaves most checklists too, and the teacher thinks it gone.
_LEAST_SHARE_OF_A_MIGRANT = 0.7
_OUTPOST_REACH_KM = 110  # the network cannot draw a narrower summer range within a winter one
_SHARE_ON_ARRIVAL = 0.25  # of the breeding season, by when a migrant is on its summits
_WEEKS = np.array(ALL_WEEKS)[:, None]


class _BestGround(NamedTuple):
    """Each is [weeks, places, birds]."""

    over_lowlands: Tensor  # how many times better it suits the bird than those do
    over_visited: Tensor  # the same, for the ground that birders visit
    gain: Tensor  # the log-odds that local habitat adds there, apart from the height of the site itself
    is_breeding: Tensor  # from 0 to 1


class Mountains:
    def __init__(self, described: list[Description], ground: Ground) -> None:
        rows, habits, self._strengths = shipped_habits()
        self._birds = Birds.of(habits)[np.array([rows[one.scientific_name] for one in described])]
        self._summit_rates = torch.from_numpy(_SUMMIT_RATES[[one.commonness for one in described]])
        self._near_breeding = np.zeros((len(described), len(ground.lat)), np.uint8)
        points = unit_vectors(ground.lat, ground.lon)
        for bird, description in enumerate(described):
            breeding = ground.covered(description, RESIDENT + BREEDING) if description.migrates else []
            if len(breeding):
                self._near_breeding[bird] = 255 * nearness(points, points[breeding], _OUTPOST_REACH_KM).numpy()
        footprints = Footprints.at(ground.lat, ground.lon)
        around = torch.from_numpy(Layers().around(footprints))
        self._regions = Sites.at(footprints, around, as_visited(around))

    def least(self, places: np.ndarray, birds: Tensor, described: Described, reported: Tensor) -> Tensor:
        """[weeks, places, birds], as is `reported`: the teachers' rates, which tell which mountains have a bird."""
        best = self._best_ground(places, birds)
        say = _say(best.over_lowlands)
        fair = self._summit_rates[birds] * say * (1 - (1 - _SHARE_WHERE_BIRDERS_GO) * (1 - _say(best.over_visited)))
        implied = reported * best.over_visited.clamp(max=_HIGHEST_CONTRAST) * say * described.present
        # The best week sets the scale, so that the year keeps its shape.
        rates = implied * ((fair * described.present).amax(dim=0) / (implied.amax(dim=0) + 1e-9)).clamp(max=1)
        near_breeding = torch.from_numpy(self._near_breeding[np.ix_(birds, places)].T / np.float32(255))
        is_there = best.is_breeding.maximum(described.present * described.breeds)
        rates = rates.maximum(_LEAST_SHARE_OF_A_MIGRANT * fair * near_breeding * is_there)
        return (rates.logit(1e-9) - best.gain).sigmoid()

    def _best_ground(self, places: np.ndarray, birds: Tensor) -> _BestGround:
        regions = self._regions[places]
        chosen = self._birds[birds.numpy()]
        shares = term.shares_of_seasons(regions, chosen, _WEEKS)

        def suitability(bands: Tensor) -> Tensor:
            here = regions.here.clone()
            here[:, ELEVATION] = bands
            return term.elevation_suitability(replace(regions, here=here), chosen)

        def weekly(by_season: Tensor) -> Tensor:
            return (shares * by_season.permute(1, 2, 0).unsqueeze(1)).sum(dim=0)

        slices = [suitability(_highest(regions.here[:, ELEVATION], share)) for share in _HIGHEST_SHARES]
        # It counts twice, since summits that are themselves too low for a bird are no reason to raise it.
        best = torch.stack(slices).amax(dim=0).square()
        lowlands = elevation_shares(regions.valley_floor_m.numpy() + _ABOVE_THE_VALLEY_FLOOR_M)
        parts = term.parts(regions, chosen, self._strengths)
        return _BestGround(
            weekly(best / suitability(torch.from_numpy(lowlands))),
            weekly(best / suitability(regions.around[:, ELEVATION])),
            weekly((parts.elevation_around + parts.finer + parts.level).clamp(0, term.HIGHEST_LOG_ODDS)),
            (shares[seasons.BREEDING] / _SHARE_ON_ARRIVAL).clamp(max=1),
        )


def _say(contrast: Tensor) -> Tensor:
    """From 0 to 1."""
    first, full = np.log(_CONTRASTS)
    return ((contrast.log() - first) / (full - first)).clamp(0, 1)


def _highest(bands: Tensor, share: float) -> Tensor:
    """[places, bands], for only this share of each place's land, from the top down."""
    from_the_top = bands.flip(1).cumsum(dim=1).clamp(max=share) / share
    return from_the_top.diff(dim=1, prepend=torch.zeros(len(bands), 1)).flip(1)
