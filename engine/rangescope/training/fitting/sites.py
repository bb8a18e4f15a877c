"""From observations of any kind to the sites that a model learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

import numpy as np
import shapely

from rangescope.arrays import Flags, Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.areas import Area
from rangescope.geo.footprints import Footprints
from rangescope.geo.gazetteer import gazetteer
from rangescope.models.fitted.network import MEMBERS
from rangescope.models.fitted.predictors import LAND_COLUMN, Predictors, measure_shipped
from rangescope.models.fitted.region import Region
from rangescope.species import Species
from rangescope.surveys.observations import Observations
from rangescope.training.fitting import extent
from rangescope.training.fitting.neighbours import distances_to_nearest, positions_km
from rangescope.training.fitting.rasters import UserRaster, read_layers
from rangescope.training.fitting.seasons import Calendar
from rangescope.weeks import WEEKS

MAX_SITES = 500_000
MAX_VALUES = 50_000_000  # sites times species
_CELL_DEGREES = 0.02  # half a pixel of the shipped layers
_FINEST_CELL_DEGREES = 0.0003
_BACKGROUND_PLACES = 5000
_BACKGROUND_TRIES = 20
_TARGET_GROUP_SPECIES = 5
_TARGET_GROUP_SHARE = 0.7  # of the sites, above which a species' records would be their own background
_MARINE_SHARE = 0.2  # of the records, from which the sea is habitat and not an error
_NEAR_TOWN_KM = 5


class Design(Enum):
    """What the sites without a species stand for."""

    ABSENCES = "absences"
    TARGET_GROUP = "target group"  # places where other species were recorded (Phillips et al. 2009)
    BACKGROUND = "background"  # random places


@dataclass(frozen=True, eq=False)
class FitSites:
    """Each array has a row for each site."""

    lat: Floats
    lon: Floats
    first_week: Integers
    week_count: Integers
    rates: Floats  # [sites, species]
    measured: Floats  # [sites, columns]

    def __len__(self) -> int:
        return len(self.lat)

    def __getitem__(self, chosen: Flags | Integers | slice) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))

    @property
    def has_records(self) -> Flags:
        return np.asarray(self.rates.any(axis=1))

    def week_at(self, share: Floats | float) -> Integers:
        """The week that lies this share of the way through each site's span."""
        return (self.first_week.astype(np.int64) - 1 + (self.week_count * share).astype(np.int64)) % WEEKS + 1


@dataclass(frozen=True, eq=False)
class Study:
    """Everything that a fit learns from."""

    species: tuple[Species, ...]
    design: Design
    sites: FitSites
    region: Region
    predictors: Predictors
    notes: tuple[str, ...]  # on what was left out or assumed

    def remoteness(self) -> Floats:
        """[sites]: the log of the distance to a town, about its mean. All 0 if the design needs no such correction."""
        places = gazetteer()
        lat = places.lat[places.regions :]
        lon = places.lon[places.regions :]
        near = self.region.holds(lat, lon)
        if self.design is not Design.BACKGROUND or not near.any():
            return np.zeros(len(self.sites), dtype=np.float32)
        km = distances_to_nearest(Footprints.at(self.sites.lat, self.sites.lon), positions_km(lat[near], lon[near]))
        logs = np.log1p(km / _NEAR_TOWN_KM)
        return np.asarray(logs - logs.mean(), dtype=np.float32)


def cell_degrees_for(rasters: Sequence[UserRaster]) -> float:
    """Records are pooled in cells that the layers can hardly tell apart."""
    return max(min([_CELL_DEGREES, *(raster.pixel_degrees for raster in rasters)]), _FINEST_CELL_DEGREES)


def design_of(observations: Observations) -> Design:
    if (observations.absence_weight == 1).all():
        return Design.ABSENCES
    commonest_share = np.bincount(observations.found).max() / len(observations)
    is_group = len(observations.species) >= _TARGET_GROUP_SPECIES and commonest_share <= _TARGET_GROUP_SHARE
    return Design.TARGET_GROUP if is_group else Design.BACKGROUND


def prepare_study(
    observations: Observations, rasters: Sequence[UserRaster], area: Area | None, random: np.random.Generator
) -> Study:
    notes: list[str] = []
    name = observations.report.name
    if area:
        inside = shapely.intersects_xy(area.geometry, observations.lon, observations.lat)
        notes += [*area.notes, *_left_out(inside, f"outside {area.name}")]
        observations = observations.where(inside)
    _check_enough(observations.lat, observations.lon, notes, name)
    _check_size(observations)
    design = design_of(observations)
    sites = FitSites(
        lat=observations.lat,
        lon=observations.lon,
        first_week=observations.first_week,
        week_count=observations.week_count,
        rates=observations.table(np.arange(len(observations))),
        measured=np.empty((len(observations), 0)),
    )
    sites, date_notes = _with_dates_settled(sites, design)
    notes += date_notes
    is_marine = True
    if design is Design.BACKGROUND:
        sites = _one_in_each_cell(sites, cell_degrees_for(rasters))
        on_land = measure_shipped(sites.lat, sites.lon)[:, LAND_COLUMN] > 0
        is_marine = bool(on_land.mean() < 1 - _MARINE_SHARE)
        if not is_marine:
            notes += _left_out(on_land, "at sea")
            sites = sites[on_land]

    region = _region_of(sites, design, area)
    layers, raster_notes = read_layers(rasters, region.bounds)
    predictors = Predictors(tuple(layers))
    notes += raster_notes
    for layer in layers:
        has_data = np.isfinite(layer.at(sites.lat, sites.lon))
        notes += _left_out(has_data, f"where {layer.name} has no data")
        sites = sites[has_data]
    _check_enough(sites.lat[sites.has_records], sites.lon[sites.has_records], notes, name)
    sites = replace(sites, measured=predictors.measure(sites.lat, sites.lon))
    if design is Design.BACKGROUND:
        sites = _with_background(sites, region, predictors, is_marine, random)
    return Study(observations.species, design, sites, region, predictors, tuple(notes))


def _with_dates_settled(sites: FitSites, design: Design) -> tuple[FitSites, list[str]]:
    """A site without a date is used only if the fit is for the whole year."""
    is_dated = sites.week_count < WEEKS
    if design is not Design.BACKGROUND and Calendar.of(sites.first_week, sites.week_count).is_dated:
        return sites[is_dated], _left_out(is_dated, "without a day or season")
    notes = []
    if is_dated.any() and design is Design.BACKGROUND:
        notes.append("Dates are pooled, since so few species cannot show in which weeks people looked.")
    if is_dated.any() and not is_dated.all():
        notes.append(f"Sites without a day, which stand for the whole year: {(~is_dated).sum():,}.")
    return sites, notes


def _region_of(sites: FitSites, design: Design, area: Area | None) -> Region:
    if design is not Design.BACKGROUND:
        return extent.region_of_sites(sites.lat, sites.lon, area)
    if area:
        return extent.region_of_area(area)
    return Region.around(sites.lat, sites.lon, extent.background_reach_km(sites.lat, sites.lon))


def _left_out(kept: Flags, reason: str) -> list[str]:
    return [] if kept.all() else [f"Sites {reason}, which were left out: {(~kept).sum():,}."]


def _check_enough(lat: Floats, lon: Floats, notes: list[str], name: str) -> None:
    places = len(np.unique(np.column_stack([lat, lon]).round(3), axis=0))
    if places < MEMBERS:
        cause = f"{name} has too few records: a fit needs at least {MEMBERS} separate places, and it gives {places}."
        raise InputError(" ".join([cause, *notes, "Add records from more places."]))


def _check_size(observations: Observations) -> None:
    if len(observations) > MAX_SITES or len(observations) * len(observations.species) > MAX_VALUES:
        raise InputError(
            f"{observations.report.name} has {len(observations):,} sites and {len(observations.species):,} species. "
            f"The limits are {MAX_SITES:,} sites, and {MAX_VALUES:,} sites times species. Fit one area at a time.",
            options=["area"],
        )


def _one_in_each_cell(sites: FitSites, degrees: float) -> FitSites:
    """For the whole year. So a place that is visited every week counts no more than one that was visited once."""
    cells = np.floor(np.column_stack([sites.lat, sites.lon]) / degrees)
    _, first, cell_of_site = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    rates = np.zeros((len(first), sites.rates.shape[1]), dtype=np.float32)
    np.maximum.at(rates, cell_of_site, sites.rates)
    return _undated(sites.lat[first], sites.lon[first], rates, sites.measured[first])


def _undated(lat: Floats, lon: Floats, rates: Floats, measured: Floats) -> FitSites:
    return FitSites(lat, lon, np.ones(len(lat), dtype=np.int64), np.full(len(lat), WEEKS), rates, measured)


def _with_background(
    sites: FitSites, region: Region, predictors: Predictors, is_marine: bool, random: np.random.Generator
) -> FitSites:
    lats = [sites.lat]
    lons = [sites.lon]
    measurements = [sites.measured]
    wanted = _BACKGROUND_PLACES
    for _ in range(_BACKGROUND_TRIES):
        lat, lon = region.random_places(_BACKGROUND_PLACES, random)
        measured = predictors.measure(lat, lon)
        is_usable = np.isfinite(measured).all(axis=1) & (is_marine | (measured[:, LAND_COLUMN] > 0))
        chosen = np.flatnonzero(is_usable)[:wanted]
        lats.append(lat[chosen])
        lons.append(lon[chosen])
        measurements.append(measured[chosen])
        wanted -= len(chosen)
        if not wanted:
            break
    if wanted > 0.98 * _BACKGROUND_PLACES:
        message = "The rasters, or the land, cover too little of the region to compare the records with. Give an area."
        raise InputError(message, options=["area"])
    rates = np.pad(sites.rates, ((0, _BACKGROUND_PLACES - wanted), (0, 0)))
    return _undated(np.concatenate(lats), np.concatenate(lons), rates, np.concatenate(measurements))
