"""How well a model's values match observations."""

from dataclasses import dataclass

import numpy as np
import torch

from rangescope.arrays import Flags, Floats
from rangescope.errors import InputError
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, check_threshold
from rangescope.models.model import Model
from rangescope.species import Species
from rangescope.surveys.observations import Observations

# An AUC from fewer presences, or fewer absences, is mostly noise.
MIN_SITES = 10
MAX_VALUES = 500_000_000


@dataclass(frozen=True)
class SpeciesScore:
    species: Species  # as the survey names it
    sites_present: int
    auc: float | None  # None: too few presences or absences


@dataclass(frozen=True)
class Scores:
    """A figure that the survey cannot give is None."""

    sites: int
    threshold: float
    mean_auc: float | None
    top_k: float | None
    precision: float | None
    recall: float | None
    by_species: list[SpeciesScore]
    unmatched: list[str]


def score(
    model: Model, observations: Observations, threshold: float = DEFAULT_THRESHOLD, min_sites: int = MIN_SITES
) -> Scores:
    """Score the species that both know. A species is present at a site if it was found on any visit."""
    check_threshold(threshold)
    covering = model.info.species.covering(observations.species)
    matched = [column for column, parts in enumerate(covering) if parts]
    if not matched:
        raise InputError(f"No species of {observations.report.name} is in this model. Check its scientific names.")
    if not len(observations):
        raise InputError(f"No site of {observations.report.name} is left to score. Hold out a larger share.")
    if len(observations) * len(observations.species) > MAX_VALUES:
        raise InputError(f"Sites times species exceeds {MAX_VALUES:,}. Score one region at a time.")
    values = site_values(model, observations, [covering[column] for column in matched])
    present = observations.table(np.arange(len(observations)))[:, matched] > 0
    by_species = [
        SpeciesScore(
            observations.species[column],
            int(found.sum()),
            auc(predicted, found) if min(found.sum(), (~found).sum()) >= max(1, min_sites) else None,
        )
        for column, predicted, found in zip(matched, values.T, present.T, strict=True)
    ]
    aucs = [entry.auc for entry in by_species if entry.auc is not None]
    expected = values >= threshold
    hits = int((expected & present).sum())
    return Scores(
        sites=len(observations),
        threshold=threshold,
        mean_auc=float(np.mean(aucs)) if aucs else None,
        top_k=top_k(values, present),
        precision=hits / int(expected.sum()) if expected.any() else None,
        recall=hits / int(present.sum()) if present.any() else None,
        by_species=by_species,
        unmatched=[one.scientific_name for one, parts in zip(observations.species, covering, strict=True) if not parts],
    )


def site_values(model: Model, observations: Observations, covering: list[list[int]]) -> Floats:
    """[sites, species]: the mean over each site's weeks. A species since split takes the highest of its parts."""
    parts = model.indices([part for group in covering for part in group])
    starts = np.cumsum([0, *map(len, covering)])[:-1]
    values = np.zeros((len(observations), len(covering)), dtype=np.float32)
    for step in range(observations.week_count.max()):
        sites = np.flatnonzero(observations.week_count > step)
        where = observations.lat[sites], observations.lon[sites], observations.week(sites, step)
        for points, latents in model.point_latents(*where):
            values[sites[points]] += np.maximum.reduceat(model.evaluator.read(latents, parts).cpu().numpy(), starts, 1)
    values /= observations.week_count[:, None]
    return values


def auc(values: Floats, present: Flags) -> float:
    """The chance that a presence outranks an absence, a tie counting half."""
    absences, presences = np.sort(values[~present]), values[present]
    below = np.searchsorted(absences, presences, "left") + np.searchsorted(absences, presences, "right")
    return float(below.mean() / (2 * len(absences)))


def top_k(values: Floats, present: Flags) -> float | None:
    """The share of a site's k species that are among its k highest values, averaged over sites that have any."""
    counts = present.sum(axis=1)
    if not counts.any():
        return None
    best = torch.from_numpy(values).topk(int(counts.max())).indices.numpy()
    hits = np.take_along_axis(present, best, axis=1) & (np.arange(best.shape[1]) < counts[:, None])
    return float((hits.sum(axis=1)[counts > 0] / counts[counts > 0]).mean())
