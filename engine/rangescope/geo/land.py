"""How far any point lies from land, to a quarter of a degree."""

from functools import cache
from typing import Literal

import numpy as np

from rangescope.arrays import Floats
from rangescope.geo.grid import Grid
from rangescope_resources import FOLDER

WORLD = Grid.from_bounds(-180, -90, 180, 90, 0.25)
DISTANCE_STEP_KM = 5

Shore = Literal["land", "ice_free_land"]


@cache
def distance_map(to: Shore) -> Floats:
    """Kilometres on the `WORLD` grid: 0 in a cell that touches such land, and at most 1,275."""
    with np.load(FOLDER / "distances.npz") as maps:
        kilometres: Floats = maps[to].astype(np.float32) * DISTANCE_STEP_KM
    return kilometres


def distance_km(lat: Floats, lon: Floats, to: Shore = "land") -> Floats:
    """From each point's cell of the `WORLD` grid to the nearest cell that touches land, however small an island."""
    return distance_map(to)[WORLD.locate(lat, lon)]
