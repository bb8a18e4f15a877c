"""When each long-distance migrant is on the move, from model-labelled dates. See labels/README.md.

The teachers blur time. They keep a passage migrant through the winter between its two passages, and a winter visitor
at a third of its rate in July. Between its journeys a bird is near one end of its route, so the rest is closed.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from descriptions import BREEDING, INTRODUCED, RESIDENT, WINTER, Description, Ground, world_ground
from scipy.spatial import KDTree
from starter_priors import REVERSED_LATITUDE, Stays
from torch import Tensor

from rangescope import taxonomy
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.weeks import WEEKS

LABELS = Path(__file__).with_name("labels") / "journeys.tsv"

_MIDDLES = torch.arange(WEEKS).view(-1, 1, 1) + 0.5
_LABELLED_LATITUDE = 33  # or the end of a route that does not reach it

# These are fitted to the teachers' years at well-reported places. A pair of delays is in weeks a degree: on the
# winter side of the labelled latitude, and on the breeding side.
_DELAYS_TO_BREED = (-0.08, 0.11)
_DELAYS_TO_WINTER = (0.07, -0.18)
# How far through each of the two passages, from 0 to 1, a stay starts or ends.
_BREEDERS = (0.2, 0.9)
_WINTERERS = (0.8, 0.35)
_PASSERS = (0.45, 0.65)
_PASSAGE_SPREAD = 0.3  # of its length

# A season is closed only when the latest birds have gone. Many rest for weeks in the tropics on their way to winter.
_EARLIEST_TO_BREED = (-0.12, 0.05)
_LATEST_TO_BREED = (-0.04, 0.11)
_EARLIEST_TO_WINTER = (0.05, -0.15)
_LATEST_TO_WINTER = (0.2, 0.0)
_SLACK_WEEKS = 1.5
_SOFTNESS_WEEKS = 0.8
_REACH_KM = 350  # a description easily misses the edge of a winter or breeding range
_STRAGGLERS = 0.05  # the share of the teachers' rate that stays in a closed season
# Young waterbirds and raptors often spend their first summer in their winter quarters.
_SUMMERING = {"Charadriiformes": 0.6, "Pelecaniformes": 0.4, "Ciconiiformes": 0.3, "Accipitriformes": 0.2}
# A bird that winters as far from the equator as the second latitude often lingers well beyond its winter range.
_LINGERING_BY_LATITUDE = ((25, 38), (_STRAGGLERS, 0.35))
_MOST_GAIN = 2


class _Dates(NamedTuple):
    """Each is [birds], in weeks from New Year. They rise in this order, so the later ones may be in the next year."""

    first_to_breed: Tensor
    last_to_breed: Tensor
    first_to_winter: Tensor
    last_to_winter: Tensor


class Journeys:
    def __init__(self, described: list[Description], ground: Ground) -> None:
        labelled = labelled_dates()
        birds = [taxonomy.birds()[one.scientific_name] for one in described]
        migrants = [number for number, bird in enumerate(birds) if bird.common_name in labelled]
        if unknown := set(labelled) - {birds[number].common_name for number in migrants}:
            raise ValueError(f"AviList does not have these birds of {LABELS.name}: {', '.join(sorted(unknown))}.")
        self._lat = torch.from_numpy(ground.lat).float()
        self._rows = torch.full((len(described),), -1)
        self._rows[migrants] = torch.arange(len(migrants))
        self._dates = torch.tensor([labelled[birds[number].common_name] for number in migrants])
        self._poles = torch.where(self._dates[:, 0] < WEEKS / 2, 1, -1)
        self._summering = torch.tensor([_SUMMERING.get(birds[number].order, _STRAGGLERS) for number in migrants])

        points = unit_vectors(ground.lat, ground.lon)
        routes = [_Route(described[number], int(pole)) for number, pole in zip(migrants, self._poles, strict=True)]
        self._labelled_lat = torch.tensor([route.labelled_lat for route in routes])
        hardiness = [route.coldest_winter_lat for route in routes]
        self._lingering = torch.from_numpy(np.interp(hardiness, *_LINGERING_BY_LATITUDE)).float()
        self._near_winter = torch.stack([nearness(points, route.winter) for route in routes], dim=1)
        self._near_summer = torch.stack([nearness(points, route.summer) for route in routes], dim=1)

    def has(self, birds: Tensor) -> Tensor:
        return self._rows[birds] >= 0

    def northern(self, birds: Tensor) -> Tensor:
        """For birds that it has: whether each breeds in the northern summer."""
        return self._poles[self._rows[birds]] > 0

    def stays(self, places: np.ndarray, birds: Tensor) -> Stays:
        """For birds that it has."""
        dates, degrees = self._at(places, self._rows[birds])
        lengths = dates.last_to_breed - dates.first_to_breed
        lengths_back = dates.last_to_winter - dates.first_to_winter

        def passing(shares: tuple[float, float]) -> tuple[Tensor, Tensor]:
            to_breed = dates.first_to_breed + shares[0] * lengths + _delay(degrees, _DELAYS_TO_BREED)
            to_winter = dates.first_to_winter + shares[1] * lengths_back + _delay(degrees, _DELAYS_TO_WINTER)
            return to_breed, to_winter

        leaving, arriving = passing(_WINTERERS)
        peaks = (
            (-((weeks_apart(middle) / (_PASSAGE_SPREAD * length + 0.5)) ** 2) / 2).exp()
            for middle, length in zip(passing(_PASSERS), (lengths, lengths_back), strict=True)
        )
        return Stays(_between(*passing(_BREEDERS)), _between(arriving, leaving + WEEKS), torch.maximum(*peaks))

    def closed(self, rates: Tensor, places: np.ndarray, birds: Tensor) -> Tensor:
        """`rates` [weeks, places, birds], without the seasons in which a bird is at the other end of its route."""
        columns = self.has(birds).nonzero().squeeze(1)
        blurred = rates[..., columns]
        kept = blurred * self.open_share(places, birds[columns])
        # The teachers blurred those reports out of the bird's real season, so they go back to it.
        gain = (blurred.sum(dim=0) / kept.sum(dim=0).clamp(min=1e-12)).clamp(1, _MOST_GAIN)
        return rates.index_copy(2, columns, kept * gain)

    def open_share(self, places: np.ndarray, birds: Tensor) -> Tensor:
        """[weeks, places, birds], from 0 to 1, for birds that it has."""
        rows = self._rows[birds]
        dates, degrees = self._at(places, rows)
        summer = _between(
            dates.last_to_breed + _delay(degrees, _LATEST_TO_BREED) + _SLACK_WEEKS,
            dates.first_to_winter + _delay(degrees, _EARLIEST_TO_WINTER) - _SLACK_WEEKS,
        )
        winter = _between(
            dates.last_to_winter + _delay(degrees, _LATEST_TO_WINTER) + _SLACK_WEEKS,
            dates.first_to_breed + WEEKS + _delay(degrees, _EARLIEST_TO_BREED) - _SLACK_WEEKS,
        )
        lost_in_summer = (1 - self._near_summer[places][:, rows].float()) * (1 - self._summering[rows])
        lost_in_winter = (1 - self._near_winter[places][:, rows].float()) * (1 - self._lingering[rows])
        return (1 - summer * lost_in_summer) * (1 - winter * lost_in_winter)

    def _at(self, places: np.ndarray, rows: Tensor) -> tuple[_Dates, Tensor]:
        """The labelled dates, and how many degrees each place is beyond their latitude [places, birds]."""
        degrees = self._lat[places].unsqueeze(1) * self._poles[rows] - self._labelled_lat[rows]
        return _Dates(*self._dates[rows].T), degrees


class _Route:
    """The two ends of a migrant's route, as unit vectors."""

    def __init__(self, description: Description, pole: int) -> None:
        ground = world_ground(0.5)
        all_year = ground.covered(description, RESIDENT + INTRODUCED)
        breeding = ground.covered(description, BREEDING)
        winter = ground.covered(description, WINTER)
        # A few swallows and storks breed in the other hemisphere's summer, while the rest winter there.
        is_reversed = ground.lat[breeding] * pole < -REVERSED_LATITUDE
        summer = np.concatenate([all_year, breeding[~is_reversed]])
        winter = np.concatenate([all_year, winter, breeding[is_reversed]])
        if not len(summer) or not len(winter):
            raise ValueError(f"The description of {description.scientific_name} lacks one end of its journey.")
        self.summer = unit_vectors(ground.lat[summer], ground.lon[summer])
        self.winter = unit_vectors(ground.lat[winter], ground.lon[winter])
        self.coldest_winter_lat = float(np.quantile(ground.lat[winter] * pole, 0.97))
        ends = sorted(float(ground.lat[places].mean()) * pole for places in (winter, summer))
        self.labelled_lat = float(np.clip(_LABELLED_LATITUDE, *ends))


def labelled_dates() -> dict[str, list[float]]:
    """By English name, in the order of `_Dates`."""
    found = {}
    with LABELS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            days = [*row["to_breed"].split(".."), *row["to_winter"].split("..")]
            weeks = np.array([weeks_from_new_year(day) for day in days])
            rising = weeks[0] + (weeks - weeks[0]) % WEEKS
            found |= dict.fromkeys(row["birds"].split(", "), rising.tolist())
    return found


def weeks_from_new_year(month_and_day: str) -> float:
    month, day = map(int, month_and_day.split("-"))
    return (month - 1 + (day - 1) / 31) * WEEKS / 12


def nearness(points: np.ndarray, targets: np.ndarray, reach_km: float = _REACH_KM) -> Tensor:
    """[points], from 0 to 1. Both are unit vectors."""
    chords = KDTree(targets).query(points, distance_upper_bound=3 * reach_km / EARTH_RADIUS_KM)[0]
    return torch.from_numpy(np.exp(-((chords * EARTH_RADIUS_KM / reach_km) ** 2))).half()


def _delay(degrees: Tensor, weeks_a_degree: tuple[float, float]) -> Tensor:
    on_the_winter_side, on_the_breeding_side = weeks_a_degree
    return degrees.abs() * torch.where(degrees < 0, on_the_winter_side, on_the_breeding_side)


def weeks_apart(middle: Tensor) -> Tensor:
    """[weeks, 1, 1], or as `middle` broadcasts that: how far each week's middle is from it."""
    return ((_MIDDLES - middle + WEEKS / 2) % WEEKS - WEEKS / 2).abs()


def _between(start: Tensor, end: Tensor) -> Tensor:
    """[weeks, ...]: near 1 from the start to the end, and near 0 all year if the end comes first."""
    return (((end - start) / 2 - weeks_apart((start + end) / 2)) / _SOFTNESS_WEEKS).sigmoid()
