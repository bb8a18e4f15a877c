"""Learning from observations."""

import numpy as np
import torch

from rangescope.errors import InputError
from rangescope.species import SpeciesList
from rangescope.surveys.observations import Observations
from rangescope.surveys.split import SpatialSplit
from rangescope.training.examples import GROUP_SIZE, Examples, neighbourhoods, thin_species


class Observed:
    """One file's sites. Species that the file does not cover are unknown, and get no weight."""

    def __init__(self, observations: Observations, species: SpeciesList, split: SpatialSplit) -> None:
        self._observations = observations
        matches = [species.match(one.scientific_name, one.common_name) for one in observations.species]
        self.unmatched = [one for one, index in zip(observations.species, matches, strict=True) if index is None]
        self._columns = np.array([-1 if index is None else index for index in matches])
        self._known = torch.from_numpy(np.isin(np.arange(len(species)), self._columns))
        held_out = split.held_out(observations.lat, observations.lon)
        self._sites = {True: np.flatnonzero(held_out), False: np.flatnonzero(~held_out)}
        name = observations.report.name
        if not self._known.any():
            raise InputError(f"No species of {name} is among the model's. Check its scientific names.")
        if held_out.all():
            raise InputError(f"Every site of {name} is in a held-out block. Hold out less, or use smaller blocks.")

    def draw(self, groups: int, random: np.random.Generator, *, held_out: bool) -> Examples | None:
        if not len(self._sites[held_out]):
            return None
        seen = self._observations
        sites = random.choice(self._sites[held_out], groups * GROUP_SIZE)
        sites = sites[neighbourhoods(seen.lat[sites], seen.lon[sites])]
        week = seen.week(sites, random.integers(seen.week_count[sites]))
        drawn = []
        for group in sites:
            rows, entries = seen.entries(group)
            # The spare last column takes the names that were not matched.
            table = np.zeros((GROUP_SIZE, len(self._known) + 1), dtype=np.float32)
            np.maximum.at(table, (rows, self._columns[seen.found[entries]]), seen.rates[entries])
            rates = torch.from_numpy(table[:, :-1])
            species, weights = thin_species(rates.amax(0), self._known, random)
            absence = torch.from_numpy(seen.absence_weight[group]).unsqueeze(1)
            drawn.append((species, rates[:, species], weights * torch.where(rates[:, species] > 0, 1, absence)))
        species, targets, weights = (torch.stack(parts) for parts in zip(*drawn, strict=True))
        lat, lon, weeks = (torch.tensor(one, dtype=torch.float32) for one in (seen.lat[sites], seen.lon[sites], week))
        return Examples(lat, lon, weeks, species, targets, weights, torch.zeros(groups, GROUP_SIZE, 1))
