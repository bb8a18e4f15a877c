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
        self,
        observations: Observations,
        species: SpeciesList,
        split: SpatialSplit,
        limits: RangeLimits | None = None,
        *,
        limits_bind: bool = True,
    ) -> None:
        """A name that has since been split teaches each part within its `limits`, or else the part that kept it.

        If `limits_bind`, no species at all is taught beyond its limits.
        """
        self._observations = observations
        self._limits = limits
        self.is_by_season = bool((observations.week_count > 1).all())
        covering = species.covering(observations.species)
        self.unmatched = [one for one, parts in zip(observations.species, covering, strict=True) if not parts]
        depth = max([1, *map(len, covering)]) if limits else 1
        # [the file's species, parts], with -1 for a name that was not matched
        self._columns = np.array([((parts or [-1]) * depth)[:depth] for parts in covering])
        self.known = torch.from_numpy(np.isin(np.arange(len(species)), self._columns))
        split_parts = [part for parts in covering if len(parts) > 1 for part in parts]
        self._is_limited = torch.from_numpy(np.isin(np.arange(len(species)), split_parts) | limits_bind)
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
        np.maximum.at(table, (rows[:, None], self._columns[seen.found[entries]]), seen.rates[entries, None])
        rates = torch.from_numpy(table[:, :-1])
        species, weights = thin_species(rates.amax(0), self.known, random)
        rates = rates[:, species]
        weight_of_a_zero = torch.from_numpy(seen.absence_weight[sites]).unsqueeze(1)
        weights = weights * torch.where(rates > 0, 1, weight_of_a_zero)
        if self._limits:
            factors = self._limits.factor(Footprints.at(seen.lat[sites], seen.lon[sites]), species)
            weights *= factors.where(self._is_limited[species], 1)
        return species, rates, weights
