"""The shipped elevation of the world, at 2 arc-minutes, which local habitat and the hill shading share."""

import numpy as np

from rangescope_resources import FOLDER

ELEVATION_FILE = FOLDER / "habitat" / "elevation.tif"

# The height that each of the file's bytes stands for. The steps are finest near sea level.
_STEPS_ABOVE_SEA = np.arange(256, dtype=np.float32) - 32
ELEVATION_M = np.where(_STEPS_ABOVE_SEA < 0, 14 * _STEPS_ABOVE_SEA, 0.125 * _STEPS_ABOVE_SEA**2 + 2 * _STEPS_ABOVE_SEA)
