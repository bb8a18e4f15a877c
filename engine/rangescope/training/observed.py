"""Learning from observations."""

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Integers
from rangescope.errors import InputError
from rangescope.geo.footprints import Footprints
from rangescope.models.limits import RangeLimits
from rangescope.species import SpeciesList
from rangescope.surveys.observations import Observations
from rangescope.surveys.split import SpatialSplit
from rangescope.training.examples import GROUP_SIZE, Examples, neighbourhoods, thin_species


class Observed:
    """One file's sites. Species that the file does not cover are unknown, and get no weight."""

    def __init__(
        self, observations: Observations, species: SpeciesList, split: SpatialSplit, limits: RangeLimits | None = None
    ) -> None:
        """Beyond a species' `limits`, a site teaches nothing about it."""
        self._observations = observations
        self._limits = limits
        matches = [species.match(one.scientific_name, one.common_name) for one in observations.species]
        self.unmatched = [one for one, index in zip(observations.species, matches, strict=True) if index is None]
        self._columns = np.array([-1 if index is None else index for index in matches])
        self.known = torch.from_numpy(np.isin(np.arange(len(species)), self._columns))
        held_out = split.held_out(observations.lat, observations.lon)
        self._sites = {True: np.flatnonzero(held_out), False: np.flatnonzero(~held_out)}
        name = observations.report.name
        if not self.known.any():
            raise InputError(f"No species of {name} is among the model's. Check its scientific names.")
        if held_out.all():
            message = f"Every site of {name} is in a held-out block. Hold out less, or use smaller blocks."
            raise InputError(message, options=["held_out", "block_degrees"])

    def draw(self, groups: int, random: np.random.Generator, *, held_out: bool) -> Examples | None:
        if not len(self._sites[held_out]):
            return None
        seen = self._observations
        sites = random.choice(self._sites[held_out], groups * GROUP_SIZE)
        sites = sites[neighbourhoods(seen.lat[sites], seen.lon[sites])]
        week = seen.week(sites, random.integers(seen.week_count[sites]))
        drawn = [self._group(group, random) for group in sites]
        species, targets, weights = (torch.stack(parts) for parts in zip(*drawn, strict=True))
        return Examples(
            lat=torch.tensor(seen.lat[sites], dtype=torch.float32),
            lon=torch.tensor(seen.lon[sites], dtype=torch.float32),
            week=torch.tensor(week, dtype=torch.float32),
            species=species,
            targets=targets,
            weights=weights,
            offsets=torch.zeros(groups, GROUP_SIZE, 1),
        )

    def _group(self, sites: Integers, random: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """Its species, and their rates and weights at each site."""
        seen = self._observations
        rows, entries = seen.entries(sites)
        # The spare last column takes the names that were not matched.
        table = np.zeros((len(sites), len(self.known) + 1), dtype=np.float32)
        np.maximum.at(table, (rows, self._columns[seen.found[entries]]), seen.rates[entries])
        rates = torch.from_numpy(table[:, :-1])
        species, weights = thin_species(rates.amax(0), self.known, random)
        rates = rates[:, species]
        weight_of_a_zero = torch.from_numpy(seen.absence_weight[sites]).unsqueeze(1)
        weights = weights * torch.where(rates > 0, 1, weight_of_a_zero)
        if self._limits:
            weights *= self._limits.factor(Footprints.at(seen.lat[sites], seen.lon[sites]), species)
        return species, rates, weights
