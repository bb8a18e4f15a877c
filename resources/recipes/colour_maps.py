"""Build colour_maps.npz, so that neither the window nor the engine waits for a plotting library to colour a map."""

from typing import get_args

import matplotlib
import numpy as np

from rangescope.layers.colours import DIVERGING, ColourMap
from rangescope_resources import FOLDER

if __name__ == "__main__":
    names = *get_args(ColourMap), DIVERGING
    tables = {name: matplotlib.colormaps[name](np.linspace(0, 1, 256), bytes=True)[:, :3] for name in names}
    np.savez_compressed(FOLDER / "colour_maps.npz", **tables)
