"""Learning from other models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.footprints import Footprints
from rangescope.geo.land import distance_km
from rangescope.layers import effort
from rangescope.layers.blocks import Block
from rangescope.layers.ground import Ground, same_weeks
from rangescope.models.model import Model
from rangescope.species import SpeciesList
from rangescope.surveys.split import SpatialSplit
from rangescope.training import rates
from rangescope.training.examples import GROUP_SIZE, Examples, neighbourhoods, thin_species
from rangescope.training.places import sample_points
from rangescope.weeks import ALL_WEEKS, WEEKS

# With the correction, all but seabirds fade out over these distances from ice-free land.
_FADE_KM = (60, 300)
_FADE_DEPTH = 1e-5
# A list whose top ten average less than this is raised towards it, by a factor of at most `_MAX_FOCUS`.
_FOCUS_LEVEL = 0.5
_MAX_FOCUS = 1000
_BESIDE_WEEK_48 = (47, 1)
# Smoothing needs a place's whole year, so each place then serves several examples.
_WEEKS_A_PLACE = 4


@dataclass(frozen=True)
class Teacher:
    model: Model
    weight: float = 1.0


class Teachers:
    """The weighted mean of the teachers that know each species. With `correct_effort`, as reporting rates."""

    def __init__(
        self, teachers: Sequence[Teacher], species: SpeciesList, split: SpatialSplit, *, correct_effort: bool
    ) -> None:
        self._models = [
            one.model.with_local_habitat(False) for one in teachers
        ]  # which a geomodel is too smooth to learn
        for info in (model.info for model in self._models):
            if info.partial_coverage or not info.periods.weekly:
                message = f"{info.card.name} does not cover the whole world in every week, so it cannot teach."
                raise InputError(message, options=["teachers"])
        self._split = split
        self._correct_effort = correct_effort
        self._device = self._models[0].evaluator.device
        self.week_48_spoilt = [model.info.spoilt_week_48 for model in self._models]
        self._columns = [_Columns(model, species, self._device) for model in self._models]
        shares = torch.stack([one.weight * found.known for one, found in zip(teachers, self._columns, strict=True)])
        self.known = shares.sum(0) > 0
        if not self.known.any():
            raise InputError("The teachers know none of the model's species. Check their labels.")
        self._shares = shares / shares.sum(0).clamp(min=1e-12)
        self._is_seabird = torch.tensor([one.is_seabird for one in species], device=self._device)

    def targets(self, lat: Floats, lon: Floats, week: Integers) -> Tensor:
        """What is taught at these points, on average: [points, species]."""
        everything = torch.arange(len(self.known), device=self._device)
        blends = []
        for stand_in in _BESIDE_WEEK_48:
            values = self._values(self._encode(lat, lon, week, stand_in), lat, lon)
            blends.append(self._blend(values, everything, self._fade(lat, lon)))
        return torch.stack(blends).mean(dim=0)

    def draw(self, groups: int, random: np.random.Generator, *, held_out: bool) -> Examples | None:
        lat, lon = self._points(groups * GROUP_SIZE, random, held_out)
        if not len(lat):
            return None
        order = neighbourhoods(lat, lon)
        lat = lat[order]
        lon = lon[order]
        week = random.integers(1, WEEKS + 1, order.shape)
        stand_ins = random.choice(_BESIDE_WEEK_48, week.size)
        latents = [one.split(GROUP_SIZE) for one in self._encode(lat.ravel(), lon.ravel(), week.ravel(), stand_ins)]
        drawn = [
            self._group([one[group] for one in latents], lat[group], lon[group], random) for group in range(groups)
        ]
        species, targets, weights, offsets = (torch.stack(parts) for parts in zip(*drawn, strict=True))
        # Held-out points stay in a training batch, since they still teach the environment.
        counted = torch.from_numpy(self._split.held_out(lat, lon) == held_out).to(self._device)
        return Examples(
            lat=torch.tensor(lat, dtype=torch.float32),
            lon=torch.tensor(lon, dtype=torch.float32),
            week=torch.tensor(week, dtype=torch.float32),
            species=species,
            targets=targets,
            weights=weights.unsqueeze(1) * counted.unsqueeze(2),
            offsets=offsets,
        )

    def _group(
        self, latents: list[Tensor], lat: Floats, lon: Floats, random: np.random.Generator
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Its species, their targets and weights, and each point's offset."""
        values = self._values(latents, lat, lon)
        fade = self._fade(lat, lon)
        # Priorities need only be rough, so the first teacher stands for all.
        focus = (_FOCUS_LEVEL / effort.reporting_effort(values[0])).clamp(1, _MAX_FOCUS)
        focus **= 1 - fade.log() / np.log(_FADE_DEPTH)
        highest = self._columns[0].read((values[0] * focus.unsqueeze(1)).amax(0, keepdim=True)).squeeze(0)
        species, weights = thin_species(highest.clamp(max=1), self.known, random)
        return species, self._blend(values, species, fade), weights, focus.log().unsqueeze(1)

    def _blend(self, values: list[Tensor], species: Tensor, fade: Tensor) -> Tensor:
        blend = torch.zeros(len(fade), len(species), device=self._device)
        for one, columns, shares in zip(values, self._columns, self._shares, strict=True):
            blend.addcmul_(columns.read(one, species), shares[species])
        return blend.mul_(torch.maximum(fade.unsqueeze(1), self._is_seabird[species])).clamp_(max=1)

    def _fade(self, lat: Floats, lon: Floats) -> Tensor:
        """The correction multiplies faint values many times, which would put songbirds at sea and on ice."""
        offshore = np.interp(distance_km(lat, lon, "ice_free_land"), _FADE_KM, (0, float(self._correct_effort)))
        return torch.tensor(_FADE_DEPTH**offshore, dtype=torch.float32, device=self._device)

    def _points(self, count: int, random: np.random.Generator, held_out: bool) -> tuple[Floats, Floats]:
        if not held_out:
            repeats = _WEEKS_A_PLACE if self._correct_effort else 1
            lat, lon = sample_points(count // repeats, random)
            return lat.repeat(repeats), lon.repeat(repeats)
        lat, lon = sample_points(count * 200, random)
        kept = np.flatnonzero(self._split.held_out(lat, lon))
        chosen = np.resize(kept, count) if len(kept) else kept
        return lat[chosen], lon[chosen]

    def _encode(self, lat: Floats, lon: Floats, week: Integers, stand_in: Integers | int) -> list[Tensor]:
        """Each teacher's latents. Uncorrected, one whose week 48 is spoilt is asked about the week `stand_in`."""
        teachers = zip(self._models, self.week_48_spoilt, strict=True)
        if self._correct_effort:
            return [_smoothed_latents(model, lat, lon, week, spoilt) for model, spoilt in teachers]
        repaired = np.where(week == WEEKS, stand_in, week)
        return [model.encode_points(lat, lon, repaired if spoilt else week) for model, spoilt in teachers]

    def _values(self, latents: list[Tensor], lat: Floats, lon: Floats) -> list[Tensor]:
        """Each teacher's values for all of its species."""
        all_values = []
        for model, one in zip(self._models, latents, strict=True):
            values = _regional_values(model, one[None], lat, lon)[0].to(self._device)
            if self._correct_effort:
                reports = rates.expected_reports(values)
                values = rates.reporting_rates(reports, rates.effort_of(reports).clamp(min=effort.FLOOR))
            all_values.append(values)
        return all_values


def _regional_values(model: Model, latents: Tensor, lat: Floats, lon: Floats) -> Tensor:
    """[weeks, places, species] from latents [weeks, places, latent]. Without local habitat, the weeks do not matter."""
    return Block(latents, Ground(model, Footprints.at(lat, lon), same_weeks([1]), sites=None)).values(None)


def _smoothed_latents(model: Model, lat: Floats, lon: Floats, week: Integers, repair_week_48: bool) -> Tensor:
    """[points, latent]. The last layer is linear, so smoothing latents smooths every species' log-odds at once."""
    places, place_of_point = np.unique(np.stack([lat, lon]), axis=1, return_inverse=True)
    blocks = model.encode(places[0], places[1], ALL_WEEKS)
    year = torch.cat([rates.smoothed_year(block, repair_week_48=repair_week_48) for block in blocks], dim=1)
    return year[model.indices(week - 1), model.indices(place_of_point.ravel())]


class _Columns:
    """Where the student's species lie among a teacher's. One that the teacher splits is the highest of its parts."""

    def __init__(self, teacher: Model, species: SpeciesList, device: torch.device) -> None:
        covering = teacher.info.species.covering(list(species))
        depth = max(1, *map(len, covering))
        self.known = torch.tensor([bool(parts) for parts in covering], device=device)
        self._parts = torch.tensor([((parts or [0]) * depth)[:depth] for parts in covering], device=device)
        self._is_split = torch.tensor([len(parts) > 1 for parts in covering], device=device)

    def read(self, values: Tensor, species: Tensor | slice = slice(None)) -> Tensor:
        parts = self._parts[species]
        split = self._is_split[species].nonzero().squeeze(1)
        ours = values.gather(1, parts[:, 0].expand(len(values), -1))
        ours[:, split] = values[:, parts[split]].amax(2)
        return ours
