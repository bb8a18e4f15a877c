"""Local habitat for the species of one model."""

from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from rangescope.arrays import Integers
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.footprints import Footprints
from rangescope.habitat import explaining, term
from rangescope.habitat.birds import Birds
from rangescope.habitat.catalogue import MEASURED
from rangescope.habitat.explanation import LocalExplanation
from rangescope.habitat.features import LAND
from rangescope.habitat.habits import Strengths, shipped_habits
from rangescope.habitat.layers import Layers
from rangescope.habitat.own_rasters import OwnElevation, OwnLandCover
from rangescope.habitat.sites import Sites
from rangescope.habitat.surroundings import as_visited
from rangescope.species import SpeciesList

_UNKNOWN = -1
_WIDER_THAN_SURROUNDINGS_KM = 130


class LocalHabitat:
    """It is keyed by each species' reference name, so it suits any geomodel. Its tensors are on the CPU."""

    highest_log_odds = term.HIGHEST_LOG_ODDS

    def __init__(
        self, species: SpeciesList, elevation: AnyPath | None = None, land_cover: AnyPath | None = None
    ) -> None:
        """A user's own `elevation` and `land_cover` rasters stand in for the shipped ones where they have data."""
        self._species = species
        own_elevation = OwnElevation(elevation) if elevation else None
        own_cover = OwnLandCover(land_cover) if land_cover else None
        self._layers = Layers(own_elevation, own_cover)
        self.resolution_km = self._layers.resolution_km

    def measure(self, footprints: Footprints) -> Sites:
        """The costly part, which is the same for every species and week."""
        here = self._layers.over(footprints)
        around = self._layers.around(footprints)
        is_its_own_surroundings = (footprints.side_km > _WIDER_THAN_SURROUNDINGS_KM) | (around[:, LAND] == 0)
        around[is_its_own_surroundings] = here[is_its_own_surroundings]
        return Sites.at(footprints, torch.from_numpy(here), as_visited(torch.from_numpy(around)))

    def log_odds(
        self, sites: Sites, weeks: Tensor, species: Tensor, product: term.Product = linear, *, by_species: bool = False
    ) -> Tensor:
        """As `term.log_odds`, and 0 for a species of unknown habits."""
        birds, strengths = _shipped_birds()
        rows = self._rows.take(species.cpu().numpy())
        is_known = rows != _UNKNOWN
        log_odds = term.log_odds(sites, birds[rows * is_known], strengths, weeks.cpu().numpy(), product, by_species)
        return log_odds if is_known.all() else log_odds.mul_(torch.from_numpy(is_known))

    def measured(self, sites: Sites, name: str) -> Tensor:
        """[sites]: a measured layer in its own unit. It is NaN at sea, where nothing is measured."""
        layers = {layer.name: layer for layer in MEASURED}
        if name not in layers:
            raise InputError(f"There is no measured layer {name!r}. Choose from: {', '.join(layers)}.")
        values = torch.from_numpy(layers[name].read(sites.here.numpy())).float()
        return values.where(sites.here[:, LAND] > 0, torch.nan)

    def explain(self, footprint: Footprints, species: int) -> LocalExplanation:
        """For one footprint, through the year."""
        _, habits, strengths = shipped_habits()
        row = torch.from_numpy(self._rows[species : species + 1])
        return explaining.explain(self.measure(footprint), None if row == _UNKNOWN else habits[row], strengths)

    @cached_property
    def _rows(self) -> Integers:
        """Each species' row of habits."""
        rows = shipped_habits()[0]
        names = (one.scientific_name if one.scientific_name in rows else one.reference_name for one in self._species)
        return np.array([rows.get(name, _UNKNOWN) for name in names], np.int64)


@cache
def _shipped_birds() -> tuple[Birds, Strengths]:
    _, habits, strengths = shipped_habits()
    return Birds.of(habits), strengths
