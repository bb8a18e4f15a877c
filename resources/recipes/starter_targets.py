"""What the starter is taught: each bird's reporting rate through the year, at a fixed pool of places.

The teachers give the rate where they have many records. The description gives it where they have few, and for ranges
too small for them to see.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from descriptions import Description, Ground, world_ground
from scipy.spatial import KDTree
from starter_expectations import Expectations
from starter_funnels import Funnel
from starter_labels import Region
from starter_limits import Drawn
from starter_opinions import Opinions
from starter_ranges import Ranges
from starter_teacher import Teacher, WorldSurvey

from rangescope.geo.gazetteer import gazetteer
from rangescope.geo.land import WORLD, distance_map
from rangescope.geo.sphere import unit_vectors
from rangescope.training.environment import Environment
from rangescope.training.examples import GROUP_SIZE, Examples, neighbourhoods
from rangescope.training.places import sample_points
from rangescope.weeks import WEEKS

_POOL_PLACES = 64_000
_SMALL_KM2 = 100_000  # such a range gets places of its own in the pool
_PLACES_A_REGION = 6  # so that even a small island with labelled rates is in the pool
_TOWN_CELL_DEGREES = 0.6
_LEAST_EFFORT_OF_A_TOWN = 0.03
_PLACES_ON_ICE = 256
_LOG_STEP = 0.04  # a target is kept in a byte, as its logarithm
_POINTS_A_GROUP = 32
# The pool is sparse. A network that met each place at the same point would learn it by heart, and ripple between.
_JITTER_DEGREES = 0.15
_SPECIES_A_GROUP = 448
_FOCUS = 2.7  # added to the log-odds on both sides, so that scarce birds count
# The focus loosens the hold on a common bird, and a survey that finds it on every route would then raise its rate.
_COMMON_WEIGHT = 12
# Most birds stay all year, so a network would smooth a short passage away. Its weight grows as its stay shortens.
_BRIEF_WEIGHT = 10
_FUNNEL_WEIGHT = 50  # a funnel concerns a few birds at a few places, and would be smoothed away too
_SUMMIT_WEIGHT = 5  # and so would a small range of mountains
_FAINT_RATE = 0.003


@dataclass(frozen=True)
class _Neighbourhood:
    places: np.ndarray
    birds: torch.Tensor
    limit: torch.Tensor  # [places, birds]
    targets: torch.Tensor  # [weeks, places, birds]
    emphasis: torch.Tensor  # [places, birds]

    @cached_property
    def weights(self) -> torch.Tensor:
        """[places, birds]"""
        rates = _unpacked(self.targets)
        peak = rates.amax(dim=0)
        briefness = (peak - rates.mean(dim=0)) / (peak + _FAINT_RATE)
        return self.limit.sqrt() * (1 + _BRIEF_WEIGHT * briefness**3) * self.emphasis


class Targets:
    """A source of examples for training."""

    def __init__(
        self,
        described: list[Description],
        outputs: list[list[int]],
        drawn: Drawn,
        teachers: tuple[Teacher, Teacher],
        environment: Environment,
        regions: list[Region],
        funnels: list[Funnel],
    ) -> None:
        self.known = torch.ones(len(described), dtype=torch.bool)
        self.ground = _pool(described, drawn.area_km2, teachers[0].survey, regions, funnels)
        ranges = Ranges(described, self.ground, drawn, environment)
        opinions = Opinions(ranges, teachers, outputs, drawn.area_km2, regions)
        expectations = Expectations(ranges, opinions, environment, drawn.area_km2)
        self._taught = torch.zeros(len(described))
        self._whole = torch.zeros(len(described))
        self.neighbourhoods = []
        for places in neighbourhoods(self.ground.lat, self.ground.lon):
            birds, limit = ranges.birds_at(places)
            if len(birds):
                laid_out = ranges.at(places, birds)
                opinion = opinions.at(places, birds, limit, laid_out)
                expected = expectations.at(places, birds, limit, laid_out)
                rates = opinions.taught(places, birds, opinion, expected)
                is_raised = ((rates == opinion.least) & (rates > _FAINT_RATE)).any(dim=0)
                emphasis = torch.where(is_raised, _SUMMIT_WEIGHT, 1).to(torch.uint8)
                for funnel in funnels:
                    in_funnel = funnel.raise_rates(rates, self.ground.lat[places], self.ground.lon[places], birds)
                    emphasis[in_funnel] = _FUNNEL_WEIGHT
                self._taught[birds] += (opinion.rates * opinion.trust * limit).sum(dim=(0, 1))
                self._whole[birds] += (torch.lerp(expected, opinion.rates, opinion.trust) * limit).sum(dim=(0, 1))
                self.neighbourhoods.append(_Neighbourhood(places, birds, limit, _packed(rates), emphasis))

    @property
    def from_description(self) -> np.ndarray:
        """Whether less than half of what is taught about each bird comes from the teacher."""
        return (self._taught < 0.45 * self._whole).numpy()

    def draw(self, groups: int, random: np.random.Generator, *, held_out: bool) -> Examples | None:
        if held_out:
            return None
        count = groups * GROUP_SIZE // _POINTS_A_GROUP
        places = np.empty((count, _POINTS_A_GROUP), int)
        weeks = torch.from_numpy(random.integers(WEEKS, size=places.shape))
        species = torch.zeros(count, _SPECIES_A_GROUP, dtype=torch.int64)
        targets = torch.zeros(*places.shape, _SPECIES_A_GROUP, dtype=torch.uint8)
        weights = torch.zeros(targets.shape)
        for group, number in enumerate(random.choice(len(self.neighbourhoods), count, replace=False)):
            one = self.neighbourhoods[number]
            rows = torch.from_numpy(random.permutation(GROUP_SIZE)[:_POINTS_A_GROUP])
            columns = torch.from_numpy(random.permutation(len(one.birds))[:_SPECIES_A_GROUP])
            used = slice(len(columns))
            places[group] = one.places[rows]
            species[group, used] = one.birds[columns]
            targets[group, :, used] = one.targets[weeks[group], rows].index_select(1, columns)
            # The square root gives the rich tropics more weight than elsewhere, but not all of it.
            share = len(columns) / len(one.birds)
            weights[group, :, used] = one.weights[rows].index_select(1, columns) / share**0.5
        rates = _unpacked(targets)
        lat = random.normal(self.ground.lat[places], _JITTER_DEGREES).clip(-90, 90)
        lon = (random.normal(self.ground.lon[places], _JITTER_DEGREES) + 180) % 360 - 180
        return Examples(
            lat=torch.from_numpy(lat).float(),
            lon=torch.from_numpy(lon).float(),
            week=weeks.float() + 1,
            species=species,
            targets=rates,
            weights=weights * (1 + _COMMON_WEIGHT * rates.square()),
            offsets=torch.full((1, 1, 1), _FOCUS),
        )


def _packed(rates: torch.Tensor) -> torch.Tensor:
    return rates.clamp(min=1e-9).log_().div_(-_LOG_STEP).round_().clamp_(0, 255).to(torch.uint8)


def _unpacked(targets: torch.Tensor) -> torch.Tensor:
    return targets.float().mul_(-_LOG_STEP).exp_()


def _pool(
    described: list[Description],
    area_km2: np.ndarray,
    survey: WorldSurvey,
    regions: list[Region],
    funnels: list[Funnel],
) -> Ground:
    random = np.random.default_rng(0)
    fine = world_ground(0.1)
    small = [fine.covered(one, "RBI") for one, km2 in zip(described, area_km2, strict=True) if km2 < _SMALL_KM2]
    own = [random.choice(places, 2) for places in small if len(places)]
    for region in regions:
        places = np.flatnonzero(region.holds(fine.lat, fine.lon) & fine.is_dry)
        if not len(places):
            raise ValueError(f"The box of {region.name} holds no land.")
        own.append(random.choice(places, _PLACES_A_REGION))
    own = np.concatenate(own)
    in_funnels = [funnel.places(random) for funnel in funnels]
    towns = well_reported_towns(survey)
    chosen = np.concatenate([(fine.lat[own], fine.lon[own]), towns, _on_the_ice(random), *in_funnels], axis=1)
    anywhere = sample_points(_POOL_PLACES - chosen.shape[1] % GROUP_SIZE, random)
    return Ground(*np.concatenate([anywhere, chosen], axis=1), tolerance_km=12, shore_steps=5)


def _on_the_ice(random: np.random.Generator) -> np.ndarray:
    """[2, places] on the northern ice. Hardly a bird lives there, but the network must learn its environment."""
    is_ice = (distance_map("land") == 0) & (distance_map("ice_free_land") > 0) & (WORLD.latitudes > 0)[:, None]
    rows, columns = random.permutation(np.argwhere(is_ice))[:_PLACES_ON_ICE].T
    return np.stack([WORLD.latitudes[rows], WORLD.longitudes[columns]])


def well_reported_towns(survey: WorldSurvey) -> np.ndarray:
    """[2, towns]: the latitude and longitude of the largest town in each well-reported cell.

    People ask most about such places. The teachers change quickly there, and a network strays between sparse examples.
    """
    places = gazetteer()
    rows = places.regions + np.argsort(-places.population[places.regions :], kind="stable")
    towns = np.stack([places.lat[rows], places.lon[rows]])
    towns = towns[:, np.unique(towns // _TOWN_CELL_DEGREES, axis=1, return_index=True)[1]]
    nearest = KDTree(unit_vectors(survey.ground.lat, survey.ground.lon)).query(unit_vectors(*towns))[1]
    return towns[:, survey.effort[nearest] > _LEAST_EFFORT_OF_A_TOWN]
