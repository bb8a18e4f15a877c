"""The user's areas and observations. The latest are kept open, and are read again when their file changes."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rangescope.species import Species
from rangescope.weeks import ALL_WEEKS, WEEKS
from rangescope_app.worker.messages import AreaRef, Records, modified_at

if TYPE_CHECKING:
    from rangescope.geo.areas import Area
    from rangescope.surveys.observations import Observations

_RECORD_CELL_DEGREES = 0.01
_MAX_RECORDS_DRAWN = 100_000
_reading_observations = threading.Lock()


def open_area(ref: AreaRef) -> "Area":
    return _open_area(ref, modified_at(Path(ref.source)))


def find_records(path: str, species: Species | None) -> Records:
    with _reading_observations:  # a second species waits for the file, instead of reading it too
        observations = _open_observations(path, modified_at(Path(path)))
    sites = observations.sites_with(species) if species else np.empty(0, dtype=int)
    sites = sites[:: 1 + len(sites) // _MAX_RECORDS_DRAWN]
    weeks_since_start = (np.array(ALL_WEEKS)[:, None] - observations.first_week[sites]) % WEEKS
    commonest = int(np.bincount(observations.found, minlength=1).argmax())
    return Records(
        lat=observations.lat[sites],
        lon=observations.lon[sites],
        in_week=weeks_since_start < observations.week_count[sites],
        report=str(observations.report),
        commonest=observations.species[commonest],
    )


@lru_cache(2)
def _open_area(ref: AreaRef, _modified: int) -> "Area":
    from rangescope.geo.areas import Area

    if ref.corners:
        return Area.from_ring("Drawn area", *np.transpose(ref.corners))
    return Area.find(ref.source)


@lru_cache(1)
def _open_observations(path: str, _modified: int) -> "Observations":
    from rangescope.surveys.reading import read_observations

    return read_observations(path, _RECORD_CELL_DEGREES)
