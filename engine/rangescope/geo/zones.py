"""Which labelled polygon, such as an ecoregion, holds each point."""

from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.vector_files import read_polygons

# Coastal sites often fall just outside a simplified outline.
_REACH_DEGREES = 0.05
_NO_ZONE = -1


class Zones:
    """The first layer of polygons in a file, each with a code and perhaps a name."""

    def __init__(self, path: Path, code_field: str, name_field: str | None = None) -> None:
        layer = next((layer for layer in read_polygons(path) if len(layer.polygons)), None)
        if layer is None:
            raise InputError(f"{path.name} has no polygons.")
        fields = {name.casefold(): column for name, column in layer.fields.items()}
        if code_field.casefold() not in fields:
            raise InputError(f"{path.name} has no field {code_field}. It has: {', '.join(layer.fields)}.")
        codes = ["" if code is None else str(code) for code in fields[code_field.casefold()]]
        names = fields.get((name_field or "").casefold(), codes)
        self.names = dict(zip(codes, map(str, names), strict=True))
        # The last is the code of `_NO_ZONE`.
        self._codes = np.append(np.array(codes)[layer.features], "")
        self._polygons = layer.polygons
        shapely.prepare(self._polygons)
        self._index = shapely.STRtree(self._polygons)

    def codes_at(self, lat: Floats, lon: Floats) -> NDArray[np.str_]:
        """The code at each point, which is empty outside every zone."""
        points = shapely.points(lon, lat)
        owners = np.full(len(lat), _NO_ZONE)
        places, polygons = self._index.query(points)
        inside = shapely.intersects_xy(self._polygons[polygons], lon[places], lat[places])
        owners[places[inside]] = polygons[inside]
        outside = np.flatnonzero(owners == _NO_ZONE)
        places, polygons = self._index.query_nearest(points[outside], _REACH_DEGREES, all_matches=False)
        owners[outside[places]] = polygons
        return np.asarray(self._codes[owners], dtype=np.str_)
