"""Learning from other models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.land import WORLD, distance_km, distance_map
from rangescope.layers import effort
from rangescope.models.model import Model
from rangescope.species import SpeciesList
from rangescope.surveys.split import SpatialSplit
from rangescope.training.examples import GROUP_SIZE, Examples, neighbourhoods, thin_species
from rangescope.weeks import WEEKS

# Shares of the points drawn on land, on land weighted towards islands and coasts, near land, and anywhere.
_MIXTURE = (0.72, 0.08, 0.08, 0.12)
_NEAR_LAND_KM = 500
# With the correction, all but seabirds fade out over these distances from ice-free land.
_FADE_KM = (60, 300)
_FADE_DEPTH = 1e-5
# A list whose top ten average less than this is raised towards it, by a factor of at most `_MAX_FOCUS`.
_FOCUS_LEVEL = 0.5
_MAX_FOCUS = 1000
_BESIDE_WEEK_48 = (47, 1)
_SPIKE_RATIO = 3


@dataclass(frozen=True)
class Teacher:
    model: Model
    weight: float = 1.0


class Teachers:
    """The weighted mean of the teachers that know each species, optionally corrected for reporting effort."""

    def __init__(
        self, teachers: Sequence[Teacher], species: SpeciesList, split: SpatialSplit, *, correct_effort: bool
    ) -> None:
        self._models, self._split, self._correct_effort = [one.model for one in teachers], split, correct_effort
        self._device = self._models[0].evaluator.device
        self.week_48_spoilt = [has_year_in_week_48(model) for model in self._models]
        columns = [_Columns(model, species, self._device) for model in self._models]
        shares = torch.stack([one.weight * found.known for one, found in zip(teachers, columns, strict=True)])
        self._columns, self.known = columns, shares.sum(0) > 0
        if not self.known.any():
            raise InputError("The teachers know none of the model's species. Check their labels.")
        self._shares = shares / shares.sum(0).clamp(min=1e-12)
        self._is_seabird = torch.tensor([one.is_seabird for one in species], device=self._device)

    def targets(self, lat: Floats, lon: Floats, week: Floats) -> Tensor:
        """What is taught at these points, on average: [points, species]."""
        everything, fade = torch.arange(len(self.known), device=self._device), self._fade(lat, lon)
        blends = []
        for stand_in in _BESIDE_WEEK_48:
            latents = self._encode(lat, lon, week, stand_in)
            blends.append(self._blend(*self._read(latents), everything, fade))
        return torch.stack(blends).mean(dim=0)

    def draw(self, groups: int, random: np.random.Generator, *, held_out: bool) -> Examples | None:
        lat, lon = self._points(groups * GROUP_SIZE, random, held_out)
        if not len(lat):
            return None
        order = neighbourhoods(lat, lon)
        lat, lon, week = lat[order], lon[order], random.integers(1, WEEKS + 1, order.shape).astype(np.float64)
        stand_ins = random.choice(_BESIDE_WEEK_48, week.size)
        latents = [one.split(GROUP_SIZE) for one in self._encode(lat.ravel(), lon.ravel(), week.ravel(), stand_ins)]
        drawn = [self._group(group, fade, random) for *group, fade in zip(*latents, self._fade(lat, lon), strict=True)]
        species, targets, weights, offsets = (torch.stack(parts) for parts in zip(*drawn, strict=True))
        # Held-out points stay in a training batch, with no weight on species: their environment is still known.
        counted = torch.from_numpy(self._split.held_out(lat, lon) == held_out).to(self._device)
        points = (torch.tensor(values, dtype=torch.float32, device=self._device) for values in (lat, lon, week))
        return Examples(*points, species, targets, weights.unsqueeze(1) * counted.unsqueeze(2), offsets)  # type: ignore[call-arg]

    def _group(
        self, latents: list[Tensor], fade: Tensor, random: np.random.Generator
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        values, efforts = self._read(latents)
        # Priorities need only be rough, so the first teacher's effort stands for all.
        level = (efforts[0] / effort.FLOOR).clamp(max=1) if self._correct_effort else efforts[0]
        focus = (_FOCUS_LEVEL / level).clamp(1, _MAX_FOCUS) ** (1 - fade.log() / np.log(_FADE_DEPTH))
        gain = (focus * level / efforts[0].clamp(min=1e-12)).unsqueeze(1)
        highest = self._columns[0].read((values[0] * gain).amax(0, keepdim=True)).squeeze(0).clamp(max=1)
        species, weights = thin_species(highest, self.known, random)
        return species, self._blend(values, efforts, species, fade), weights, focus.log().unsqueeze(1)

    def _blend(self, values: list[Tensor], efforts: list[Tensor], species: Tensor, fade: Tensor) -> Tensor:
        blend = torch.zeros(len(fade), len(species), device=self._device)
        for one, level, columns, shares in zip(values, efforts, self._columns, self._shares, strict=True):
            ours = columns.read(one, species)
            blend.addcmul_(effort.corrected(ours, level) if self._correct_effort else ours, shares[species])
        return blend.mul_(torch.maximum(fade.unsqueeze(1), self._is_seabird[species])).clamp_(max=1)

    def _fade(self, lat: Floats, lon: Floats) -> Tensor:
        """The correction multiplies faint values by up to 50, which would put songbirds at sea and on ice."""
        offshore = np.interp(distance_km(lat, lon, "ice_free_land"), _FADE_KM, (0, float(self._correct_effort)))
        return torch.tensor(_FADE_DEPTH**offshore, dtype=torch.float32, device=self._device)

    def _points(self, count: int, random: np.random.Generator, held_out: bool) -> tuple[Floats, Floats]:
        if not held_out:
            return sample_points(count, random)
        lat, lon = sample_points(count * 200, random)
        kept = np.flatnonzero(self._split.held_out(lat, lon))
        chosen = np.resize(kept, count) if len(kept) else kept
        return lat[chosen], lon[chosen]

    def _encode(self, lat: Floats, lon: Floats, week: Floats, stand_in: Integers | int) -> list[Tensor]:
        """Each teacher's latents. One whose week 48 is spoilt is asked about the week `stand_in` instead."""
        repaired = np.where(week == WEEKS, stand_in, week)
        return [
            model.encode_points(lat, lon, repaired if spoilt else week)
            for model, spoilt in zip(self._models, self.week_48_spoilt, strict=True)
        ]

    def _read(self, latents: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """Each teacher's values for all of its species, and its reporting effort."""
        values = [model.evaluator.read(one).to(self._device) for model, one in zip(self._models, latents, strict=True)]
        return values, [effort.reporting_effort(one) for one in values]


def has_year_in_week_48(model: Model) -> bool:
    """Upstream's trainer can add whole-year lists as week 0, which the circular encoding makes week 48.

    Such a model puts summer birds in late December. It shows as a spike far above any other week's.
    """
    places = zip(*sample_points(64, np.random.default_rng(0)), strict=True)
    spikes = torch.zeros(WEEKS)
    for place in places:
        year = model.evaluator.read(model.year_latents(*place))
        spikes += (year - torch.maximum(year.roll(1, 0), year.roll(-1, 0))).clamp(min=0).sum(dim=1).cpu()
    return bool(spikes[-1] > _SPIKE_RATIO * spikes[:-1].max())


class _Columns:
    """Where the student's species lie among a teacher's. One that the teacher splits is the highest of its parts."""

    def __init__(self, teacher: Model, species: SpeciesList, device: torch.device) -> None:
        covering = teacher.info.species.covering(list(species))
        depth = max(1, *map(len, covering))
        self.known = torch.tensor([bool(parts) for parts in covering], device=device)
        self._parts = torch.tensor([((parts or [0]) * depth)[:depth] for parts in covering], device=device)
        self._is_split = torch.tensor([len(parts) > 1 for parts in covering], device=device)

    def read(self, values: Tensor, species: Tensor | slice = slice(None)) -> Tensor:
        parts, split = self._parts[species], self._is_split[species].nonzero().squeeze(1)
        ours = values.gather(1, parts[:, 0].expand(len(values), -1))
        ours[:, split] = values[:, parts[split]].amax(2)
        return ours


def sample_points(count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Places all over the world, most of them on land."""
    rows, columns = np.divmod(np.searchsorted(_cumulative_chances(), random.random(count)), WORLD.columns)
    lat = WORLD.north - (rows + random.random(count)) * WORLD.resolution
    return lat, WORLD.west + (columns + random.random(count)) * WORLD.resolution


@cache
def _cumulative_chances() -> Floats:
    distance, area = distance_map("ice_free_land"), np.cos(np.radians(WORLD.latitudes))[:, None]
    land = distance == 0
    share_nearby = torch.nn.functional.avg_pool2d(torch.from_numpy(land).float()[None], 17, 1, 8)[0].numpy()
    kinds = land, land / np.maximum(share_nearby, 1e-3) ** 1.5, ~land & (distance < _NEAR_LAND_KM), np.ones(WORLD.shape)
    chances = np.sum(
        [share * kind * area / (kind * area).sum() for share, kind in zip(_MIXTURE, kinds, strict=True)], 0
    )
    cumulative: Floats = np.cumsum(chances)
    cumulative /= cumulative[-1]
    return cumulative
