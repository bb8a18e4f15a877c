"""Every bird's description, laid over a pool of places."""

from typing import NamedTuple

import numpy as np
import torch
from descriptions import BREEDING, INTRODUCED, RESIDENT, WINTER, Description, Ground
from scipy.spatial import KDTree
from starter_journeys import Journeys
from starter_limits import Drawn
from starter_priors import (
    FAIR_RATES,
    ISLAND_RATES,
    KINDS,
    Stays,
    Surroundings,
    breeds_in_the_north,
    in_the_other_hemisphere,
    presence,
    usual_stays,
)
from torch import Tensor

from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.training.environment import Environment
from rangescope.weeks import WEEKS

_IN_THE_MARGIN = 0.5
_MARGIN_BIT = 128
_FAR_BIT = 64
_FAR_KM = 350
_ENDEMIC_KM2 = 200_000


class Described(NamedTuple):
    """What the descriptions say of some birds at some places."""

    kinds: Tensor  # [places, birds], with a bit for each of KINDS
    suitability: Tensor  # the same, from 0 to 1
    present: Tensor  # [weeks, places, birds], from 0 to 1
    rates: Tensor  # the same: the fair rate for each bird's commonness, in its season and where the land suits
    is_islander: Tensor  # [places, birds]: on a small island, whether the bird is an endemic or was introduced
    is_left_off_island: Tensor  # the same: on a small island, whether the bird's description leaves it out

    def has(self, *wanted: str) -> Tensor:
        return (self.kinds & _bits(*wanted)) > 0

    @property
    def is_astray(self) -> Tensor:
        """Whether a migrant is far from anywhere that its description has it."""
        return (self.kinds & _FAR_BIT) > 0

    @property
    def breeds(self) -> Tensor:
        return self.has(RESIDENT, BREEDING) & (self.kinds < _MARGIN_BIT)


class Ranges:
    def __init__(self, described: list[Description], ground: Ground, drawn: Drawn, environment: Environment) -> None:
        self.described = described
        self.ground = ground
        self._limits = drawn.limits
        shape = len(described), len(ground.lat)
        self.kinds = np.zeros(shape, np.uint8)
        self.suitability = np.full(shape, 255 * _IN_THE_MARGIN, np.uint8)
        surroundings = Surroundings(environment, ground)
        for bird, description in enumerate(described):
            self._lay_out(bird, description, surroundings)
        self.northern = torch.tensor([breeds_in_the_north(one, ground) for one in described])
        self.journeys = Journeys(described, ground)
        dated = self.journeys.has(torch.arange(len(described))).nonzero().squeeze(1)
        self.northern[dated] = self.journeys.northern(dated)
        self._migrates = torch.tensor([one.migrates for one in described])
        commonness = [one.commonness for one in described]
        self.fair_rate = torch.from_numpy(FAIR_RATES[commonness]).float()
        self._island_rate = torch.from_numpy(ISLAND_RATES[commonness]).float()
        is_seabird = np.array([one.at_sea for one in described])
        self._is_endemic = torch.from_numpy((drawn.area_km2 < _ENDEMIC_KM2) & ~is_seabird)

    def at(self, places: np.ndarray, birds: Tensor) -> Described:
        kinds = torch.from_numpy(self.kinds[np.ix_(birds, places)].T.copy())
        suitability = torch.from_numpy(self.suitability[np.ix_(birds, places)].T / np.float32(255))
        present = presence(kinds, self._stays(places, birds))
        present.masked_fill_(kinds == 0, 1)  # a resident's margin
        on_island = torch.from_numpy(self.ground.on_small_island[places] & self.ground.on_land[places]).unsqueeze(1)
        is_endemic = on_island & self._is_endemic[birds] & ((kinds & _bits(RESIDENT)) > 0)
        is_islander = is_endemic | on_island & ((kinds & _bits(INTRODUCED)) > 0)
        is_left_off_island = on_island & (kinds >= _MARGIN_BIT)
        fair_rate = torch.where(is_endemic, self._island_rate[birds], self.fair_rate[birds])
        return Described(
            kinds, suitability, present, present * (suitability * fair_rate), is_islander, is_left_off_island
        )

    def birds_at(self, places: np.ndarray) -> tuple[Tensor, Tensor]:
        """Those that can be at any of the places, and their limits [places, birds]."""
        limit = self._limits.factor(Footprints.at(self.ground.lat[places], self.ground.lon[places]))
        birds = limit.any(dim=0).nonzero().squeeze(1)
        return birds, limit[:, birds]

    def land_of(self, bird: int, kinds: tuple[str, ...] = KINDS) -> np.ndarray:
        """The places on land where a bird is described as having any of these kinds of presence."""
        row = self.kinds[bird]
        return np.flatnonzero(((row & _bits(*kinds)) > 0) & (row < _MARGIN_BIT) & self.ground.on_land)

    def journey(self, bird: int) -> tuple[float, float]:
        """The mean latitudes of its winter and of its breeding season."""
        everywhere = self.land_of(bird)
        seasons = (self.land_of(bird, (kind, RESIDENT)) for kind in (WINTER, BREEDING))
        seasons = (places if len(places) else everywhere for places in seasons)
        return tuple(self.ground.lat[places].mean() if len(places) else 0 for places in seasons)

    def keeps_northern_seasons(self, places: Tensor, birds: Tensor) -> Tensor:
        """For pairs of a place and a bird. A migrant keeps those of its breeding grounds."""
        lat = torch.from_numpy(self.ground.lat)[places]
        northern = self.northern[birds]
        only_breeds = torch.from_numpy(self.kinds[birds.numpy(), places.numpy()] & _bits(BREEDING, WINTER))
        is_reversed = (only_breeds == _bits(BREEDING)) & in_the_other_hemisphere(lat, northern)
        return (northern ^ is_reversed).where(self._migrates[birds], lat > 0)

    def _stays(self, places: np.ndarray, birds: Tensor) -> Stays:
        lat = self.ground.lat[places]
        northern = self.northern[birds]
        stays = usual_stays(lat, northern)
        is_reversed = in_the_other_hemisphere(torch.from_numpy(lat).unsqueeze(1), northern)
        reversed_breeding = stays.breeding.roll(WEEKS // 2, dims=0)
        is_dated = self.journeys.has(birds)
        for usual, dated in zip(stays, self.journeys.stays(places, birds[is_dated]), strict=True):
            usual[..., is_dated] = dated
        return stays._replace(breeding=reversed_breeding.where(is_reversed, stays.breeding))

    def _lay_out(self, bird: int, description: Description, surroundings: Surroundings) -> None:
        for kind in KINDS:
            self.kinds[bird, self.ground.covered(description, kind)] |= _bits(kind)
        inside = np.flatnonzero(self.kinds[bird])
        self.suitability[bird, inside] = 255
        if len(on_land := inside[self.ground.on_land[inside]]):
            suitability = surroundings.suitability(description, on_land)
            self.suitability[bird, on_land] = 255 * np.minimum(suitability / np.quantile(suitability, 0.6), 1)
            self.suitability[bird, self.kinds[bird] == 0] = _IN_THE_MARGIN * self.suitability[bird, on_land].mean()
        if description.migrates or description.at_sea:
            self._extend_kinds(bird, inside)

    def _extend_kinds(self, bird: int, inside: np.ndarray) -> None:
        """A place in the margin of a range has the seasons of the nearest place inside it."""
        limit = self._limits.factor(Footprints.at(self.ground.lat, self.ground.lon), torch.tensor([bird]))
        margin = np.flatnonzero((limit[:, 0].numpy() > 0) & (self.kinds[bird] == 0))
        if len(inside) and len(margin):
            points = [unit_vectors(self.ground.lat[some], self.ground.lon[some]) for some in (inside, margin)]
            radii, nearest = KDTree(points[0]).query(points[1])
            self.kinds[bird, margin] = self.kinds[bird, inside[nearest]] | _MARGIN_BIT
            if not self.described[bird].at_sea:
                self.kinds[bird, margin[radii * EARTH_RADIUS_KM > _FAR_KM]] |= _FAR_BIT


def _bits(*kinds: str) -> int:
    return sum(1 << KINDS.index(kind) for kind in kinds)
