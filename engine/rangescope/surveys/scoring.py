"""How well predicted values match observations. The rate and top-N scores are SatBird's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rangescope.arrays import Flags, Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.footprints import Footprints
from rangescope.layers.catalogue import check_threshold, threshold_for
from rangescope.layers.points import weekly_values
from rangescope.models.model import Model
from rangescope.models.rasters.chips import Chips
from rangescope.species import Species
from rangescope.surveys.observations import Observations

# An AUC from fewer presences, or fewer absences, is mostly noise.
MIN_SITES = 10
MAX_VALUES = 500_000_000
_BLOCK_SITES = 8192


@dataclass(frozen=True)
class SpeciesScore:
    species: Species  # as the survey names it
    sites_present: int
    auc: float | None  # None: too few presences or absences
    mse: float


@dataclass(frozen=True)
class Scores:
    """A figure that the survey cannot give is None."""

    sites: int
    not_covered: int
    mae: float
    mse: float
    top_10: float | None
    top_30: float | None
    top_k: float | None
    mean_auc: float | None
    precision: float | None
    recall: float | None
    by_species: list[SpeciesScore]
    unmatched: list[str]


def score(
    model: Model, observations: Observations, threshold: float | None = None, min_sites: int = MIN_SITES
) -> Scores:
    """Score a model at every site. The threshold is the model's own, unless one is given."""
    rows = np.arange(len(observations))
    values = site_values(model, observations, rows)
    return score_values(values, observations, rows, threshold_for(model.info, threshold), min_sites)


def scorable(values: Floats) -> tuple[Flags, Flags]:
    """The sites that are covered, and the species that are known."""
    known = np.asarray(~np.isnan(values).all(axis=0))
    covered = np.asarray(known.any() & ~np.isnan(values[:, known]).any(axis=1))
    return covered, known


def score_values(
    values: Floats,
    observations: Observations,
    rows: Integers,
    threshold: float | None = None,
    min_sites: int = MIN_SITES,
) -> Scores:
    """`values` is as `site_values` gives it. A species is present at a site if it was found on any visit.

    Precision and recall need a `threshold`, and are None without one.
    """
    covered, known = scorable(values)
    if not covered.any():
        raise InputError(f"The model covers none of the sites of {observations.report.name} that are to be scored.")
    values = values[covered][:, known]
    rates = observations.table(rows[covered])[:, known]
    present = rates > 0
    errors = values - rates
    species_mse = np.square(errors).mean(axis=0)
    by_species = []
    for position, column in enumerate(np.flatnonzero(known)):
        found = present[:, position]
        presences = int(found.sum())
        has_enough = min(presences, len(found) - presences) >= max(1, min_sites)
        area = auc(values[:, position], found) if has_enough else None
        by_species.append(SpeciesScore(observations.species[column], presences, area, float(species_mse[position])))
    precision = recall = None
    if threshold is not None:
        check_threshold(threshold)
        expected = values >= threshold
        precision = known_mean(present[expected].astype(float))
        recall = known_mean(expected[present].astype(float))
    return Scores(
        sites=len(values),
        not_covered=int((~covered).sum()),
        mae=float(np.abs(errors).mean(dtype=np.float64)),
        mse=float(np.square(errors).mean(dtype=np.float64)),
        top_10=known_mean(top_overlap(values, rates, 10)),
        top_30=known_mean(top_overlap(values, rates, 30)),
        top_k=known_mean(top_overlap(values, rates)),
        mean_auc=known_mean(np.array([one.auc for one in by_species], dtype=float)),
        precision=precision,
        recall=recall,
        by_species=by_species,
        unmatched=[one.scientific_name for one, found in zip(observations.species, known, strict=True) if not found],
    )


def site_values(
    model: Model, observations: Observations, rows: Integers, cut: Callable[[Integers], Chips] | None = None
) -> Floats:
    """[rows, the survey's species]: the mean over each site's weeks; NaN if the model lacks the site or the species.

    A species since split takes the highest of its parts. A model that reads chips takes them from `cut`, if given.
    """
    covering = model.info.species.covering(observations.species)
    matched = [column for column, parts in enumerate(covering) if parts]
    if not matched:
        raise InputError(f"No species of {observations.report.name} is in this model. Check its scientific names.")
    if len(rows) * len(covering) > MAX_VALUES:
        raise InputError(f"Sites times species exceeds {MAX_VALUES:,}. Score one region at a time.")
    parts = [part for group in covering for part in group]
    first_parts = np.cumsum([0, *(len(covering[column]) for column in matched)])[:-1]
    # A seasonal model is the same in every week of its season.
    week_counts = observations.week_count[rows] if model.info.periods.weekly else np.ones(len(rows), dtype=int)
    totals = np.zeros((len(rows), len(matched)), dtype=np.float32)
    for step in range(week_counts.max(initial=0)):
        remaining = np.flatnonzero(week_counts > step)
        for start in range(0, len(remaining), _BLOCK_SITES):
            block = remaining[start : start + _BLOCK_SITES]
            part_values = _values_in_week(model, observations, rows[block], step, parts, cut)
            totals[block] += np.maximum.reduceat(part_values, first_parts, axis=1)
    values = np.full((len(rows), len(covering)), np.nan, dtype=np.float32)
    values[:, matched] = totals / week_counts[:, None]
    return values


def _values_in_week(
    model: Model,
    observations: Observations,
    sites: Integers,
    step: int,
    species: list[int],
    cut: Callable[[Integers], Chips] | None,
) -> Floats:
    """[sites, species], in the week that lies `step` weeks into each site's span."""
    footprints = Footprints.at(observations.lat[sites], observations.lon[sites])
    week = observations.week(sites, step).astype(np.int64)
    chips = (lambda some: cut(sites[some])) if cut else None
    return weekly_values(model, footprints, week, species, chips)


def auc(values: Floats, present: Flags) -> float:
    """The chance that a presence outranks an absence, a tie counting half."""
    absences = np.sort(values[~present])
    presences = values[present]
    below = np.searchsorted(absences, presences, "left") + np.searchsorted(absences, presences, "right")
    return float(below.mean() / (2 * len(absences)))


def top_overlap(values: Floats, rates: Floats, count: int | None = None) -> Floats:
    """For each site with k species: the share of its min(count, k) commonest that are among the `count` highest values.

    Without a count, k is used. NaN for a site with no species, or if the table has fewer than `count`.
    """
    present = (rates > 0).sum(axis=1)
    if count and count > values.shape[1]:
        return np.full(len(values), np.nan)
    wanted = np.minimum(present, count) if count else present
    offered = np.full(len(values), count) if count else present
    hits = ((_ranks(values) < offered[:, None]) & (_ranks(rates) < wanted[:, None])).sum(axis=1)
    return np.where(wanted > 0, hits / np.maximum(wanted, 1), np.nan)


def _ranks(table: Floats) -> Integers:
    """Within each row, from 0 for the highest."""
    return np.argsort(-table, axis=1, kind="stable").argsort(axis=1)


def known_mean(figures: Floats) -> float | None:
    """The mean of those that are not NaN, or None if all are."""
    known = figures[~np.isnan(figures)]
    return float(known.mean()) if known.size else None
