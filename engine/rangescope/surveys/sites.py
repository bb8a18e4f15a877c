"""A survey's sites, split three ways, with their chips: what MiTREE and its baselines learn from and are scored on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rangescope.arrays import Flags, Integers
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.models.rasters.chips import Chips
from rangescope.models.rasters.shapes import RasterShape
from rangescope.models.rasters.sources import Inputs
from rangescope.surveys.observations import Observations
from rangescope.surveys.reading import read_observations
from rangescope.surveys.satbird import SatBird, is_satbird
from rangescope.surveys.split import SpatialSplit
from rangescope.weeks import SEASONS

_VALIDATION_SHARE = 0.125
_MAX_CACHED_BYTES = 2_000_000_000  # of chips in memory; beyond this they are cut again for each batch
_BATCH = 512


@dataclass(frozen=True)
class SurveySites:
    """`train`, `validation` and `test` index the observations, and hold only sites that the inputs cover."""

    observations: Observations
    season: str | None
    shapes: dict[str, RasterShape]
    cut: Callable[[Integers], Chips]
    train: Integers
    validation: Integers
    test: Integers
    inputs: Inputs | None
    not_covered: int = 0
    has_own_chips: bool = False  # SatBird's, which no raster can give


def read_sites(
    path: AnyPath, split: SpatialSplit | None, inputs: Inputs | None, season: str | None = None
) -> SurveySites:
    """The blocks that `split` holds out are the test set; with None, every site is. SatBird has its own sets."""
    if not is_satbird(Path(path)):
        return sites_of(read_observations(path), split, inputs, season)
    satbird = SatBird(Path(path), season)
    observations = satbird.observations

    def cut(rows: Integers) -> Chips:
        ecoregions = inputs.cut(observations.lat[rows], observations.lon[rows]).ecoregions if inputs else None
        return replace(satbird.cut(rows), ecoregions=ecoregions)

    sites = SurveySites(
        observations=observations,
        season=_only_season(observations),
        shapes=satbird.shapes,
        cut=cut,
        train=satbird.splits["train"],
        validation=satbird.splits["valid"],
        test=satbird.splits["test"],
        inputs=inputs,
        has_own_chips=True,
    )
    return _only_covered(sites)


def sites_of(
    observations: Observations, split: SpatialSplit | None, inputs: Inputs | None, season: str | None = None
) -> SurveySites:
    if season:
        observations = _in_season(observations, season)
    lat = observations.lat
    lon = observations.lon
    is_test = split.held_out(lat, lon) if split else np.ones(len(observations), dtype=bool)
    inner = replace(split, share=_VALIDATION_SHARE, seed=split.seed ^ 1) if split else SpatialSplit()
    is_validation = inner.held_out(lat, lon) & ~is_test

    def cut(rows: Integers) -> Chips:
        return inputs.cut(lat[rows], lon[rows]) if inputs else Chips({})

    sites = SurveySites(
        observations=observations,
        season=_only_season(observations),
        shapes=inputs.shapes if inputs else {},
        cut=cut,
        train=np.flatnonzero(~is_test & ~is_validation),
        validation=np.flatnonzero(is_validation),
        test=np.flatnonzero(is_test),
        inputs=inputs,
    )
    return _only_covered(sites) if inputs else sites


def batches(rows: Integers, size: int = _BATCH) -> list[Integers]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _lies_in(observations: Observations, season: str) -> Flags:
    """A site of the whole year starts in week 1, but is not of the winter."""
    weeks = SEASONS[season]
    return np.isin(observations.first_week, weeks) & (observations.week_count <= len(weeks))


def _in_season(observations: Observations, season: str) -> Observations:
    chosen = _lies_in(observations, season)
    if not chosen.any():
        raise InputError(f"{observations.report.name} has no site in {season}.", options=["season"])
    if chosen.all():
        return observations
    note = f"Sites outside {season}, which were left out: {(~chosen).sum():,}."
    report = replace(observations.report, notes=(*observations.report.notes, note))
    return replace(observations.where(chosen), report=report)


def _only_season(observations: Observations) -> str | None:
    return next((season for season in SEASONS if _lies_in(observations, season).all()), None)


def _only_covered(sites: SurveySites) -> SurveySites:
    """Leave out the sites that the inputs do not cover. The chips that this cuts are cached, if they fit in memory."""
    observations = sites.observations
    bytes_a_site = sum(4 * len(shape.channels) * shape.size**2 for shape in sites.shapes.values())
    fits_in_memory = len(observations) * bytes_a_site <= _MAX_CACHED_BYTES
    # In bands of latitude, so that neighbours share the windows that are read.
    order = np.lexsort((observations.lon, np.floor(observations.lat)))
    covered = np.zeros(len(observations), dtype=bool)
    cached = []
    for rows in batches(order):
        chips = sites.cut(rows)
        covered[rows] = chips.covered()
        if fits_in_memory:
            cached.append(chips)
    if not covered.any():
        raise InputError(f"The inputs cover no site of {observations.report.name}. Check their extent and nodata.")

    train, validation, test = (rows[covered[rows]] for rows in (sites.train, sites.validation, sites.test))
    result = replace(sites, train=train, validation=validation, test=test, not_covered=int((~covered).sum()))
    if not cached:
        return result
    all_chips = _joined(cached)
    position = np.argsort(order)
    return replace(result, cut=lambda rows: all_chips[position[rows]])


def _joined(batches: list[Chips]) -> Chips:
    rasters = {name: np.concatenate([chips.rasters[name] for chips in batches]) for name in batches[0].rasters}
    if batches[0].ecoregions is None:
        return Chips(rasters)
    return Chips(rasters, np.concatenate([np.asarray(chips.ecoregions) for chips in batches]))
