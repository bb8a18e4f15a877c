"""A bird's year across its described range, learned from the places where birds are well reported.

A description says only that a duck is common in Australia, or that a warbler breeds in Siberia. Where there are
records, ducks thin out in deserts, warblers come later to cold places, and most birds fade towards the edge of their
range. One small network learns such rules from all birds at once. It reads neither a longitude nor a species' name, so
the rules carry to places and to birds that have no records.
"""

from typing import NamedTuple

import numpy as np
import torch
from descriptions import Description, Ground
from scipy.ndimage import gaussian_filter
from starter_priors import FAIR_RATES
from starter_ranges import Ranges
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from rangescope import taxonomy
from rangescope.geo.grid import Grid
from rangescope.geo.land import WORLD, distance_map
from rangescope.models.geomodel.network import circular
from rangescope.training.environment import Environment
from rangescope.weeks import WEEKS

_CLIMATE = ("Mean temperature", "Precipitation", "Elevation", "Peak greenness", "Lowest greenness", "Canopy height")
_COVER = (
    "Conifer forest", "Broadleaf and mixed forest", "Savanna and open woodland", "Shrubland", "Grassland", "Cropland",
    "Bare ground", "Snow and ice", "Water and wetland",
)  # fmt: skip
_SKEWED = ("Precipitation", "Elevation", "Water and wetland")  # read by their square roots
_HABITATS = "FWSGCTAMBO"
_USE = (2.0, 1.2, 0.5)  # of a main, a frequent and an occasional habitat
_BLUR_CELLS = 1.5  # of a quarter of a degree; finer detail is for local habitat
_COAST_CELLS = (2, 8)
_DEPTH_GRID = Grid.from_bounds(-180, -90, 180, 90, 2)
_DEPTH_CELLS = (1, 4)
_LEAST_SPREAD = 0.2  # of the world's, so that a uniform range is not divided by slight differences
_WIDTH = 128
_FAMILY_WIDTH = 12
_FAMILY_DROPOUT = 0.3  # so that the shared rules serve a family with no records
_HARMONICS = 5
_ABSENT = 0.01  # the presence that stands for none, in a logarithm
_STEPS = 5000
_BATCH = 2048
_FOCUS = 2.0  # added to the log-odds on both sides, so that scarce birds count


class Pairs(NamedTuple):
    """A bird at a place, for each row."""

    places: Tensor
    birds: Tensor
    present: Tensor  # [pairs, weeks]: when its description has it there, from 0 to 1

    def rows(self, chosen: Tensor) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))


class Niches:
    def __init__(self, ranges: Ranges, environment: Environment) -> None:
        ground = ranges.ground
        described = ranges.described
        self._ranges = ranges
        self._lat = torch.from_numpy(ground.lat).float()
        self._sites = _sites(environment, ground)
        self._elevation_m = _elevation_m(environment, ground)
        cells = np.ravel_multi_index(_DEPTH_GRID.locate(ground.lat, ground.lon), _DEPTH_GRID.shape)
        self._cells = torch.from_numpy(cells)

        lands = [ranges.land_of(bird) for bird in range(len(described))]
        self._depths = _depths(cells, ground.on_land, lands)
        inhabited = [self._sites[places] if len(places) else self._sites[:1] for places in lands]
        self._usual = torch.stack([sites.mean(dim=0) for sites in inhabited])
        self._spread = torch.stack([sites.var(dim=0, correction=0) for sites in inhabited]).add(_LEAST_SPREAD**2).sqrt()
        self._heights_m = torch.tensor([one.elevation for one in described])
        self._migrates = torch.tensor([one.migrates for one in described])
        self._journeys = torch.tensor([ranges.journey(bird) for bird in range(len(described))]).float()
        self._labels = _labels(described)
        families = [taxonomy.birds()[one.scientific_name].family for one in described]
        self._family = torch.from_numpy(np.unique(families, return_inverse=True)[1])

    @torch.enable_grad()
    def learn(self, pairs: Pairs, rates: Tensor, weights: Tensor) -> None:
        """From `rates` [pairs, weeks]. A pair is drawn in proportion to its weight."""
        torch.manual_seed(0)
        inputs = self._inputs(pairs.rows(torch.tensor([0]))).shape[1]
        self._network = _Network(inputs, int(self._family.max()) + 1)
        optimiser = torch.optim.AdamW(self._network.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.006, total_steps=_STEPS)
        chances = weights.double().cumsum(dim=0)
        for _ in range(_STEPS):
            rows = torch.searchsorted(chances, torch.rand(_BATCH, dtype=torch.float64) * chances[-1])
            focused = (rates[rows].float().logit(1e-6) + _FOCUS).sigmoid()
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(self._log_odds(pairs.rows(rows)) + _FOCUS, focused).backward()
            optimiser.step()
            schedule.step()
        self._network.eval()

    @torch.no_grad()
    def rates(self, pairs: Pairs) -> Tensor:
        """[pairs, weeks]"""
        return self._log_odds(pairs).sigmoid_()

    def _log_odds(self, pairs: Pairs) -> Tensor:
        year, say_of_presence = self._network(self._inputs(pairs), self._family[pairs.birds])
        year = torch.where(self._pole(pairs).unsqueeze(1) > 0, year, year.roll(WEEKS // 2, dims=1))
        return year + say_of_presence * (pairs.present.float() + _ABSENT).log()

    def _pole(self, pairs: Pairs) -> Tensor:
        """1 for the north's seasons and -1 for the south's."""
        return 2.0 * self._ranges.keeps_northern_seasons(pairs.places, pairs.birds) - 1

    def _inputs(self, pairs: Pairs) -> Tensor:
        places, birds, _ = pairs
        sites = self._sites[places]
        unusual = ((sites - self._usual[birds]) / self._spread[birds]).clamp(-4, 4)
        low, high = self._heights_m[birds].T
        elevation = self._elevation_m[places]
        latitudes = torch.column_stack([self._lat[places], self._journeys[birds]]) * self._pole(pairs).unsqueeze(1)
        return torch.column_stack(
            [
                sites,
                unusual,
                unusual[:, : len(_CLIMATE)].square().mean(dim=1).sqrt(),
                torch.stack([low - elevation, elevation - high], dim=1).div(1000).clamp(-1, 2),
                latitudes / 25,
                (latitudes[:, :1] - latitudes[:, 1:]) / 15,
                torch.from_numpy(np.unpackbits(self._ranges.kinds[birds.numpy(), places.numpy()][:, None], axis=1)),
                torch.from_numpy(self._ranges.suitability[birds.numpy(), places.numpy()]) / 128 - 1,
                self._depths[birds, self._cells[places]] / 64 - 2,
                self._migrates[birds],
                self._labels[birds],
            ]
        )


class _Network(nn.Module):
    def __init__(self, inputs: int, families: int) -> None:
        super().__init__()
        self.family = nn.Embedding(families, _FAMILY_WIDTH)
        nn.init.zeros_(self.family.weight)
        self.layers = nn.Sequential(
            nn.Linear(inputs + _FAMILY_WIDTH, _WIDTH), nn.GELU(),
            nn.Linear(_WIDTH, _WIDTH), nn.GELU(),
            nn.Linear(_WIDTH, 2 + 2 * _HARMONICS),
        )  # fmt: skip
        self.waves = 0.5 * circular(torch.arange(WEEKS) * (2 * np.pi / WEEKS), _HARMONICS).T

    def forward(self, inputs: Tensor, family: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds through a northern year [pairs, weeks], and the power of the described presence [pairs, 1]."""
        is_kept = torch.rand(len(family), 1) > _FAMILY_DROPOUT if self.training else 1
        outputs = self.layers(torch.cat([inputs, self.family(family) * is_kept], dim=1))
        level, say_of_presence, amplitudes = outputs.split([1, 1, 2 * _HARMONICS], dim=1)
        return level - 3 + amplitudes @ self.waves, say_of_presence.sigmoid()


def _sites(environment: Environment, ground: Ground) -> Tensor:
    """[places, features], standardised: the climate and cover of the land around each, and its share of sea."""
    is_land = distance_map("land") == 0
    chosen = environment.only(_CLIMATE + _COVER)
    layers = []
    for number, feature in enumerate(chosen.features):
        layer = chosen.values[..., number]
        if feature.name in _SKEWED:
            layer = np.sqrt((layer * feature.spread + feature.mean).clip(0))
            layer = (layer - np.nanmean(layer[is_land])) / np.nanstd(layer[is_land])
        is_known = is_land & np.isfinite(layer)
        total, weight = (_blurred(one, _BLUR_CELLS) for one in (np.where(is_known, layer, 0), is_known))
        layers.append(total / weight.clip(min=1e-9))
    layers += [4 * _blurred(~is_land, cells) for cells in _COAST_CELLS]
    cells = WORLD.locate(ground.lat, ground.lon)
    return torch.from_numpy(np.stack([layer[cells] for layer in layers], axis=1)).float().clamp(-4, 4)


def _elevation_m(environment: Environment, ground: Ground) -> Tensor:
    elevation = environment.only(["Elevation"])
    [feature] = elevation.features
    return torch.from_numpy(np.nan_to_num(elevation.at(ground.lat, ground.lon)[:, 0] * feature.spread + feature.mean))


def _depths(cells: np.ndarray, on_land: np.ndarray, ranges: list[np.ndarray]) -> Tensor:
    """[birds, cells, reaches], up to 255: the share of the land around each cell that is in the bird's range."""

    def around(places: np.ndarray) -> np.ndarray:
        counts = np.bincount(cells[places], minlength=_DEPTH_GRID.size).reshape(_DEPTH_GRID.shape)
        return np.stack([_blurred(counts, reach).ravel() for reach in _DEPTH_CELLS], axis=1)

    land = around(np.flatnonzero(on_land)).clip(min=1e-9)
    depths = [(255 * around(places) / land).clip(0, 255).astype(np.uint8) for places in ranges]
    return torch.from_numpy(np.stack(depths))


def _labels(described: list[Description]) -> Tensor:
    """[birds, labels]: its use of each habitat, and its class of commonness."""

    def use(description: Description, habitat: str) -> float:
        return sum(weight for letters, weight in zip(description.habitats, _USE, strict=True) if habitat in letters)

    uses = torch.tensor([[use(one, habitat) for habitat in _HABITATS] for one in described])
    commonness = one_hot(torch.tensor([one.commonness for one in described]), len(FAIR_RATES))
    return torch.column_stack([uses, 2 * commonness])


def _blurred(layer: np.ndarray, cells: float) -> np.ndarray:
    return gaussian_filter(layer.astype(np.float32), cells, mode=("nearest", "wrap"))
