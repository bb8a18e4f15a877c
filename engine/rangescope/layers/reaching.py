"""Whether species ever reach a threshold at some footprints, which seldom takes the whole year to tell."""

from collections.abc import Sequence

import numpy as np

from rangescope.arrays import Flags, Integers
from rangescope.geo.footprints import Footprints
from rangescope.layers.points import Progress, highest_of_pairs, pair_ceilings
from rangescope.models.model import Model

# Most birds that are ever at a place are there in June or December, and most others in some sixth week.
_LIKELIEST_WEEKS = {21, 45}, set(range(3, 48, 6))


def pairs_reaching(
    model: Model,
    footprints: Footprints,
    weeks: Sequence[int],
    point: Integers,
    species: Integers,
    threshold: float,
    progress: Progress = lambda _: None,
) -> Flags:
    """For pairs as `highest_of_pairs` takes them: whether each reaches the threshold in any of the weeks."""
    reached = np.zeros(len(point), dtype=bool)
    ceilings = pair_ceilings(model, footprints, point, species)
    undecided = np.flatnonzero(ceilings >= threshold)
    untried = set(weeks)
    for some_weeks in (*_LIKELIEST_WEEKS, set(weeks)):
        span = sorted(untried & some_weeks)
        untried -= some_weeks
        if span and len(undecided):
            # The last weeks are most of the work.
            tell = (lambda _: progress(0)) if untried else progress
            spans = [span] * len(footprints)
            values = highest_of_pairs(
                model, footprints, spans, point[undecided], species[undecided], tell, ceilings[undecided]
            )
            reached[undecided] = values >= threshold
            undecided = undecided[values < threshold]
    return reached
