"""The library's public functions, and the model that they return. Import them from `rangescope` itself."""

from rangescope.api.model import RangeModel, load

__all__ = ["RangeModel", "load"]
