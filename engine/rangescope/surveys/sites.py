"""A survey's sites, split three ways, with their chips: what MiTREE and its baselines learn from and are scored on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rangescope.arrays import Integers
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
_KEEP_BYTES = 2_000_000_000  # of chips in memory; beyond this they are cut again for each batch
_BATCH = 512


@dataclass(frozen=True)
class Sites:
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


def read_sites(path: AnyPath, split: SpatialSplit | None, inputs: Inputs | None, season: str | None = None) -> Sites:
    """The blocks that `split` holds out are the test set; with None, every site is. SatBird has its own sets."""
    if not is_satbird(Path(path)):
        return sites_of(read_observations(path), split, inputs, season)
    satbird = SatBird(Path(path), season)
    seen, (train, validation, test) = satbird.observations, satbird.splits.values()

    def cut(rows: Integers) -> Chips:
        return replace(
            satbird.cut(rows), ecoregions=inputs.cut(seen.lat[rows], seen.lon[rows]).ecoregions if inputs else None
        )

    return _covered(
        Sites(seen, _only_season(seen), satbird.shapes, cut, train, validation, test, inputs, has_own_chips=True)
    )


def sites_of(seen: Observations, split: SpatialSplit | None, inputs: Inputs | None, season: str | None = None) -> Sites:
    if season:
        seen = seen.where(np.isin(seen.first_week, SEASONS[season]))
        if not len(seen):
            raise InputError(f"{seen.report.name} has no site in {season}.")
    test = split.held_out(seen.lat, seen.lon) if split else np.ones(len(seen), dtype=bool)
    inner = replace(split, share=_VALIDATION_SHARE, seed=split.seed ^ 1) if split else SpatialSplit()
    validation = inner.held_out(seen.lat, seen.lon) & ~test

    def cut(rows: Integers) -> Chips:
        return inputs.cut(seen.lat[rows], seen.lon[rows]) if inputs else Chips({})

    rows = np.flatnonzero(~test & ~validation), np.flatnonzero(validation), np.flatnonzero(test)
    sites = Sites(seen, _only_season(seen), inputs.shapes if inputs else {}, cut, *rows, inputs)
    return _covered(sites) if inputs else sites


def batches(rows: Integers, size: int = _BATCH) -> list[Integers]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _only_season(seen: Observations) -> str | None:
    return next((name for name, weeks in SEASONS.items() if np.isin(seen.first_week, weeks).all()), None)


def _covered(sites: Sites) -> Sites:
    seen = sites.observations
    keep = len(seen) * sum(4 * len(shape.channels) * shape.size**2 for shape in sites.shapes.values()) <= _KEEP_BYTES
    # In bands of latitude, so that neighbours share the windows that are read.
    order = np.lexsort((seen.lon, np.floor(seen.lat)))
    covered, kept = np.zeros(len(seen), dtype=bool), []
    for rows in batches(order):
        chips = sites.cut(rows)
        covered[rows] = chips.covered()
        kept += [chips] * keep
    if not covered.any():
        raise InputError(f"The inputs cover no site of {seen.report.name}. Check their extent and their nodata.")
    train, validation, test = (rows[covered[rows]] for rows in (sites.train, sites.validation, sites.test))
    result = replace(sites, train=train, validation=validation, test=test, not_covered=int((~covered).sum()))
    if not kept:
        return result
    rasters = {name: np.concatenate([chips.rasters[name] for chips in kept]) for name in sites.shapes}
    ecoregions = (
        None if kept[0].ecoregions is None else np.concatenate([np.asarray(chips.ecoregions) for chips in kept])
    )
    everything, position = Chips(rasters, ecoregions), np.argsort(order)
    return replace(result, cut=lambda rows: everything[position[rows]])
