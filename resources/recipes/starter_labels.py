"""Each bird's level and seasons where birders are many, from model-labelled rates. See labels/README.md.

There the teacher is nearly certain of a turkey and of a robin alike, since both are in every large cell, and of a
blackbird in January as in May. It still knows where each range ends and in which week a bird arrives. So a label does
not replace its rates, but scales them, near the label's region.
"""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from islands import NUMBERS

from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.species import SpeciesList
from rangescope.weeks import WEEKS

LABELS = Path(__file__).with_name("labels")

_MONTHS = 12
_WEEKS_A_MONTH = WEEKS // _MONTHS
_LABELS_SAY = 0.9  # the teacher keeps the rest
# Beyond the regions, the teacher's own rates are good where its effort is too low for it to be certain of anything.
_SAY_BY_EFFORT = ((0.01, 0.3), (0.0, 1.0))

# A label counts every checklist of a region, gardens too. The starter's scale is that of hotspots, which find a scarce
# bird about twice as often, and a garden bird no more often.
_HOTSPOT_GAIN = 2
_GARDEN_RATE = 0.6
_LEVEL_FACTORS = (0.08, 4)
_LEVEL_REACH_KM = 2000  # a bird is about as easy to find all over a continent
_LONE_WEIGHT = 0.2
# Where a bird is labelled at less than this share of its best region's rate, the teacher is wrong about the edge of its
# range, which says little of other regions.
_EDGE_SHARE = 0.25
_OWN_REACH = 1.2  # a region's own labels prevail over an ellipse this much wider than its box
_OWN_CORE = 1.3
_LEAST_HALF_WIDTH = 1.2  # degrees
_FAINT_PEAK = 0.02  # below this a bird keeps its level, so that the edge of its range stays where it is
_IN_SEASON_SHARE = 0.5  # of a bird's peak at a place

_SHARE_OF_DIGIT = np.array([0.005, *np.arange(1, 10) / 9])
_SHARE_SLACK = 0.01
_SEASON_FACTORS = (0.03, 2)
_SEASON_REACH_KM = 350
# Seasons change quickly with latitude, so a label holds only where the teacher's year is like that in its region.
_LIKE_YEARS = 0.2  # the usual difference between their months, as a share of the best month
_TEACHERS_WEIGHT = 0.2  # beside that of one label in its own region
_NO_WEIGHT = 3e-3


@dataclass(frozen=True)
class Region:
    name: str
    box: tuple[float, float, float, float]  # south, north, west, east
    rates: dict[int, float]  # by bird, in its best month
    seasons: dict[int, np.ndarray]  # by bird, each month's share of the best

    def holds(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        south, north, west, east = self.box
        return (lat > south) & (lat < north) & (lon > west) & (lon < east)


def rows_by_name(birds: SpeciesList) -> dict[str, int]:
    """The labels give birds their English names in AviList."""
    return {bird.common_name: row for row, bird in enumerate(birds)}


def labelled_regions(birds: SpeciesList) -> list[Region]:
    rows = rows_by_name(birds)
    rates, seasons = (tomllib.loads((LABELS / name).read_text("utf-8")) for name in ("rates.toml", "seasons.toml"))

    def by_bird(table: dict[str, str], read: Callable[[str], object]) -> dict:
        return {rows[name]: read(label) for label, names in table.items() for name in names.split(", ")}

    return [
        Region(
            name,
            tuple(table.pop("box")),
            by_bird(table, lambda percent: int(percent) / 100),
            by_bird(seasons.get(name, {}), lambda digits: _SHARE_OF_DIGIT[list(map(int, digits))].reshape(_MONTHS)),
        )
        for name, table in rates.items()
    ]


def labelled_visits(birds: SpeciesList) -> list[list[int]]:
    """For each bird, the numbers of the islands that it visits though its description omits them."""
    rows = rows_by_name(birds)
    visited = [[] for _ in birds]
    for island, names in tomllib.loads((LABELS / "visitors.toml").read_text("utf-8")).items():
        for name in names.split(", "):
            visited[rows[name]].append(NUMBERS[island])
    return visited


class Corrections:
    """The factors between the labels and what the teacher has in their regions."""

    def __init__(self, regions: list[Region], taught: torch.Tensor) -> None:
        """`taught` is [weeks, regions, birds]."""
        best, self._years = _by_month(taught)
        labelled = torch.zeros(best.shape)
        self._log_levels = torch.zeros(best.shape)
        self._log_seasons = torch.zeros(taught.shape)
        self._has_season = torch.zeros(best.shape, dtype=torch.bool)
        for row, region in enumerate(regions):
            for bird, rate in region.rates.items():
                labelled[row, bird] = rate
                self._log_levels[row, bird] = _log_level(rate, best[row, bird])
            for bird, shares in region.seasons.items():
                self._log_seasons[:, row, bird] = _log_season(shares, self._years[:, row, bird])
                self._has_season[row, bird] = True
        south, north, west, east = np.array([region.box for region in regions]).T
        self._middles = np.stack([south + north, west + east]) / 2
        self._half_widths = (np.stack([north - south, east - west]) / 2).clip(min=_LEAST_HALF_WIDTH)
        self._has_rate = (labelled > 0).float()
        self._evidence = (labelled / (_EDGE_SHARE * labelled.amax(dim=0) + 1e-9)).clamp(max=1)

    def applied(
        self, taught: torch.Tensor, lat: np.ndarray, lon: np.ndarray, birds: torch.Tensor, effort: torch.Tensor
    ) -> torch.Tensor:
        """`taught` is [weeks, places, birds], and `effort` [weeks, places]."""
        cosines = unit_vectors(lat, lon) @ unit_vectors(*self._middles).T
        km = torch.from_numpy(EARTH_RADIUS_KM * np.arccos(cosines.clip(-1, 1))).float()
        within = self._within(lat, lon)
        efforts, says = _SAY_BY_EFFORT
        by_effort = torch.from_numpy(np.interp(effort.mean(dim=0).log().numpy(), np.log(efforts), says)).float()
        say = _LABELS_SAY * by_effort.maximum(within.amax(dim=1)).unsqueeze(1)
        peak = taught.amax(dim=0)
        is_faint = _FAINT_PEAK / (_FAINT_PEAK + peak)
        log_levels = self._levels(km, within, birds) * say
        # A label is of the best month, so it does not raise the stragglers of a visitor's off-season.
        in_season = (taught / (_IN_SEASON_SHARE * peak + 1e-9)).clamp(max=1)
        levels = torch.minimum(log_levels, log_levels * in_season).exp()
        seasons = (self._seasons(taught, km, birds) * say * (1 - is_faint)).exp()
        return taught * torch.lerp(levels, torch.ones(()), is_faint) * seasons

    def _within(self, lat: np.ndarray, lon: np.ndarray) -> torch.Tensor:
        """[places, regions], from 0 to 1, with no straight edge."""
        offsets = (np.stack([lat, lon])[..., None] - self._middles[:, None]) / self._half_widths[:, None]
        nearness = np.exp(-np.square(offsets / _OWN_REACH).sum(axis=0) / 2)
        return torch.from_numpy(_OWN_CORE * nearness).float().clamp(max=1)

    def _levels(self, km: torch.Tensor, within: torch.Tensor, birds: torch.Tensor) -> torch.Tensor:
        """[places, birds]: from the place's own region, and else from all the regions that label each bird."""
        log_levels = self._log_levels[:, birds]
        evidence = self._evidence[:, birds]
        nearness = (-km / _LEVEL_REACH_KM).exp()
        wide = nearness @ (evidence * log_levels) / (nearness @ evidence + _LONE_WEIGHT)
        own_weight = within @ self._has_rate[:, birds]
        own = within @ log_levels / own_weight.clamp(min=1e-9)
        return torch.lerp(wide, own, own_weight.clamp(max=1))

    def _seasons(self, taught: torch.Tensor, km: torch.Tensor, birds: torch.Tensor) -> torch.Tensor:
        """[weeks, places, birds], from the labels of near regions in which each bird has a like year."""
        nearness = (-km / _SEASON_REACH_KM).exp()
        is_near = nearness.amax(dim=0) > _NO_WEIGHT
        regions, columns = (self._has_season[:, birds] & is_near.unsqueeze(1)).nonzero().T
        differences = _by_month(taught[..., columns])[1] - self._years[:, None, regions, birds[columns]]
        weights = nearness[:, regions] * (-differences.square().mean(dim=0) / _LIKE_YEARS**2).exp()
        weighted = weights * self._log_seasons[:, None, regions, birds[columns]]
        total_weight = torch.full(taught.shape[1:], _TEACHERS_WEIGHT).index_add_(1, columns, weights)
        return torch.zeros(taught.shape).index_add_(2, columns, weighted) / total_weight


def hotspot_rate(labelled: float) -> float:
    return _HOTSPOT_GAIN * labelled / (1 + labelled / _GARDEN_RATE)


def _by_month(taught: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """From rates [weeks, ...] to the best month's rate, and each month's share of it [months, ...]."""
    months = taught.unflatten(0, (_MONTHS, _WEEKS_A_MONTH)).mean(dim=1).clamp(min=1e-6)
    best = months.amax(dim=0)
    return best, months / best


def _log_level(rate: float, taught: torch.Tensor) -> torch.Tensor:
    return (hotspot_rate(rate) / taught).clamp(*_LEVEL_FACTORS).log()


def _log_season(shares: np.ndarray, taught: torch.Tensor) -> torch.Tensor:
    """[weeks], from each month's share of the best as it is labelled and as it is taught."""
    factors = ((shares + _SHARE_SLACK) / (taught.numpy() + _SHARE_SLACK)).clip(*_SEASON_FACTORS)
    middles = (np.arange(_MONTHS) + 0.5) * _WEEKS_A_MONTH
    # Interpolating logarithms would let an empty month delay the next one's arrival.
    return torch.from_numpy(np.interp(np.arange(WEEKS) + 0.5, middles, factors, period=WEEKS)).log()
