"""What the teachers say of each bird's reporting rate, and how far to trust them.

They are right where they have many records, and about ranges that are large enough for them to see.
"""

from typing import NamedTuple

import numpy as np
import torch
from descriptions import AT_SEA, BREEDING, INTRODUCED, PASSAGE, RESIDENT, WINTER
from starter_labels import Corrections, Region
from starter_mountains import Mountains
from starter_ranges import Described, Ranges
from starter_rates import (
    firmly_capped,
    reporting_rates,
    softly_capped,
    unsaturated,
    with_saturated_effort,
    with_scarce_breeders,
    with_scarce_visitors,
    with_second_opinion,
    without_tails,
)
from starter_teacher import Teacher, sharers
from torch import Tensor

from rangescope.weeks import WEEKS

LEAST_PEAK = 0.018
# The teacher's say grows with its effort, and with the size of the range.
_TRUST_BY_EFFORT = ((1e-4, 0.02), (0.35, 1.0))
_TRUST_AT_SEA_BY_EFFORT = ((1e-5, 0.002), (0.6, 1.0))  # a description has no seasons there, and only broad boxes
_TRUST_BY_AREA = ((20_000, 300_000), (0.5, 1.0))
_TRUST_BY_GAIN = ((3, 30), (1.0, 0.25))
_SEASONS_BY_EFFORT = ((1e-3, 0.04), (0.0, 1.0))
_SEASON_SLACK = 5
_TRUST_ON_ISLANDS = 0.8
# The teacher is too smooth to see the birds of one island, so they keep this share of their described rates.
_LEAST_SHARE_ON_ISLANDS = 0.4
# The share of its class's fair rate that a bird must reach somewhere. The teacher is right about widespread birds.
_FAIR_SHARE_BY_AREA = ((100_000, 2_000_000), (0.8, 0.15))
# The teacher is smooth over deserts and mountains, so it is lowered a little where the land does not suit.
_SUITABILITY_POWER = 0.35
_SUITABILITY_GAIN = 1.07  # which keeps the mean


class Opinion(NamedTuple):
    rates: Tensor  # [weeks, places, birds]
    trust: Tensor  # the same, from 0 to 1
    effort: Tensor  # [weeks, places]
    least: Tensor  # [weeks, places, birds]: what is taught at the least, whatever the teachers and the labels say


class Opinions:
    def __init__(
        self,
        ranges: Ranges,
        teachers: tuple[Teacher, Teacher],
        outputs: list[list[int]],
        area_km2: np.ndarray,
        regions: list[Region],
    ) -> None:
        self._ranges = ranges
        self._ground = ranges.ground
        self._teachers = teachers
        self._mountains = Mountains(ranges.described, ranges.ground)
        self._link(outputs)
        self._weigh(outputs, area_km2)
        self._corrections = None  # they are measured against what the teachers say without them
        self._corrections = Corrections(regions, torch.stack([self._year_in(region) for region in regions], dim=1))

    def at(self, places: np.ndarray, birds: Tensor, limit: Tensor, described: Described) -> Opinion:
        is_at_sea = ~self._ground.on_land[places]
        rates, effort = self._teacher_rates(places, birds, limit)
        rates *= self._shares(birds, (described.rates + 1e-4) * limit)
        rates = with_saturated_effort(rates, effort).where(torch.from_numpy(~is_at_sea).unsqueeze(1), rates)
        rates = unsaturated(rates, limit) * self._gain[birds]
        least = self._mountains.least(places, birds, described, rates)
        rates *= _SUITABILITY_GAIN * (described.suitability + 0.02) ** _SUITABILITY_POWER
        rates = with_scarce_visitors(rates, described.is_left_off_island, described.is_astray, effort)
        visits = described.has(BREEDING, WINTER, PASSAGE) & ~described.has(RESIDENT, INTRODUCED, AT_SEA)
        rates = without_tails(rates, described.present, visits, effort)
        rates = softly_capped(with_scarce_breeders(rates, described.present * described.breeds))
        # With no records to go by, as in the Arctic winter, the teacher keeps summer birds all year.
        has_records = torch.from_numpy(between(effort.numpy(), _SEASONS_BY_EFFORT)).float().unsqueeze(2)
        rates *= torch.maximum((_SEASON_SLACK * described.present).clamp(max=1), has_records)
        by_effort = np.where(
            is_at_sea, between(effort.numpy(), _TRUST_AT_SEA_BY_EFFORT), between(effort.numpy(), _TRUST_BY_EFFORT)
        )
        by_place = torch.from_numpy(by_effort).float() * self._place_trust[places]
        rates = rates.maximum(_LEAST_SHARE_ON_ISLANDS * described.rates * described.is_islander)
        return Opinion(rates, by_place.unsqueeze(2) * self._trust[birds], effort, least)

    def taught(self, places: np.ndarray, birds: Tensor, opinion: Opinion, expected: Tensor) -> Tensor:
        """[weeks, places, birds]: the teachers' rates as far as they are trusted, scaled towards the labelled ones."""
        rates = self._ranges.journeys.closed(torch.lerp(expected, opinion.rates, opinion.trust), places, birds)
        if self._corrections is None:
            return rates
        lat, lon = self._ground.lat[places], self._ground.lon[places]
        return firmly_capped(self._corrections.applied(rates, lat, lon, birds, opinion.effort)).maximum(opinion.least)

    def _link(self, outputs: list[list[int]]) -> None:
        self._has_output = torch.tensor([bool(own) for own in outputs])
        depth = max(map(len, outputs))
        self._outputs = torch.tensor([((own or [0]) * depth)[:depth] for own in outputs])
        self._family = torch.tensor([min([bird, *others]) for bird, others in enumerate(sharers(outputs))])

    def _weigh(self, outputs: list[list[int]], area_km2: np.ndarray) -> None:
        """The gain that gives each bird a fair value, and how far to trust the teacher about it."""
        survey = self._teachers[0].survey
        peaks = np.full(len(outputs), 1e-6)
        for bird, description in enumerate(self._ranges.described):
            if outputs[bird] and len(places := survey.ground.covered(description)):
                peaks[bird] += np.quantile(survey.highest[outputs[bird]][:, places].max(axis=0).astype(float), 0.9)
        gain = np.clip(fair_peaks(self._ranges, area_km2) / peaks, 1, _TRUST_BY_GAIN[0][1])
        self._gain = torch.from_numpy(gain).float()
        trust = between(gain, _TRUST_BY_GAIN) * between(area_km2, _TRUST_BY_AREA)
        self._trust = torch.from_numpy(trust).float() * self._has_output
        self._place_trust = torch.from_numpy(np.where(self._ground.on_small_island, _TRUST_ON_ISLANDS, 1)).float()

    def _year_in(self, region: Region) -> Tensor:
        """[weeks, all birds]: the mean over a region's land of what would be taught without its labels."""
        places = np.flatnonzero(region.holds(self._ground.lat, self._ground.lon) & self._ground.is_dry)
        birds, limit = self._ranges.birds_at(places)
        described = self._ranges.at(places, birds)
        opinion = self.at(places, birds, limit, described)
        year = torch.zeros(WEEKS, len(self._trust))
        year[:, birds] = (self.taught(places, birds, opinion, described.rates) * limit).mean(dim=1)
        return year

    def _teacher_rates(self, places: np.ndarray, birds: Tensor, limit: Tensor) -> tuple[Tensor, Tensor]:
        """[weeks, places, birds], and the effort [weeks, places] among the birds that can be there."""
        outputs, columns = self._outputs[birds].unique(return_inverse=True)
        is_at_sea = torch.from_numpy(~self._ground.on_land[places])
        lumped = (columns != columns[:, :1]).any(dim=1)

        def of(teacher: Teacher) -> tuple[Tensor, Tensor]:
            by_output = teacher.reports(self._ground.lat[places], self._ground.lon[places], outputs)
            reports = by_output.index_select(2, columns[:, 0])
            reports[..., lumped] = by_output[..., columns[lumped]].amax(dim=3)
            return reporting_rates(reports * self._has_output[birds], limit, is_at_sea)

        (first, effort), (second, _) = map(of, self._teachers)
        return with_second_opinion(first, second), effort

    def _shares(self, birds: Tensor, claims: Tensor) -> Tensor:
        """Birds that have one output between them divide it as their descriptions suggest."""
        _, family = self._family[birds].unique(return_inverse=True)
        totals = torch.zeros_like(claims).index_add_(2, family, claims)
        return claims / totals.index_select(2, family).clamp(min=1e-12)


def fair_peaks(ranges: Ranges, area_km2: np.ndarray) -> np.ndarray:
    """The rate that each bird should reach in the best of its range."""
    fair_rate = ranges.fair_rate.numpy()
    return np.maximum(fair_rate * between(area_km2, _FAIR_SHARE_BY_AREA), np.minimum(fair_rate, LEAST_PEAK))


def between(values: np.ndarray, ends: tuple[tuple[float, float], tuple[float, float]]) -> np.ndarray:
    """Interpolated on a logarithmic scale."""
    return np.interp(np.log(np.maximum(values, 1e-12)), np.log(ends[0]), ends[1])
