"""Rangescope: species distribution models as maps, rankings and rasters.

>>> import rangescope
>>> model = rangescope.load()
>>> model.predict(50.83, 12.92, 22).shape[0]
1
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rangescope.errors import InputError, ModelError, RangescopeError

if TYPE_CHECKING:
    from rangescope.api import RangeModel, load
    from rangescope.geo.areas import Area
    from rangescope.geo.grid import Grid
    from rangescope.weeks import week_of

__all__ = ["Area", "Grid", "InputError", "ModelError", "RangeModel", "RangescopeError", "load", "week_of"]

# Imported on first use, so that `--help` and the window never wait for torch.
_HOMES = {"Area": "geo.areas", "Grid": "geo.grid", "RangeModel": "api", "load": "api", "week_of": "weeks"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'rangescope' has no attribute {name!r}")
    return getattr(import_module(f"rangescope.{_HOMES[name]}"), name)
