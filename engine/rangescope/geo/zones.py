"""Which labelled polygon, such as an ecoregion, holds each point."""

from pathlib import Path

import numpy as np
import pyogrio.errors
import pyogrio.raw
import shapely
from numpy.typing import NDArray

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.vector_files import to_degrees

# Coastal sites often fall just outside a simplified outline.
_REACH_DEGREES = 0.05


class Zones:
    def __init__(self, path: Path, code_field: str, name_field: str | None = None) -> None:
        try:
            meta, _, shapes, columns = pyogrio.raw.read(path, force_2d=True)
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise InputError(f"Cannot read {path} as polygons: {error}") from error
        fields = {name.casefold(): column for name, column in zip(meta["fields"], columns, strict=True)}
        if code_field.casefold() not in fields:
            raise InputError(f"{path.name} has no field {code_field}. It has: {', '.join(meta['fields'])}.")
        labels = fields[code_field.casefold()]
        self._codes = np.array([*("" if code is None else str(code) for code in labels), ""])
        self.names = dict(
            zip(self._codes.tolist(), map(str, fields.get((name_field or "").casefold(), labels)), strict=False)
        )
        self._shapes = to_degrees(shapely.from_wkb(shapes, on_invalid="fix"), meta["crs"], path.name)
        shapely.prepare(self._shapes)
        self._index = shapely.STRtree(self._shapes)

    def codes_at(self, lat: Floats, lon: Floats) -> NDArray[np.str_]:
        """Empty outside them all."""
        points, owners = shapely.points(lon, lat), np.full(len(lat), -1)
        places, shapes = self._index.query(points)
        inside = shapely.intersects_xy(self._shapes[shapes], lon[places], lat[places])
        owners[places[inside]] = shapes[inside]
        outside = np.flatnonzero(owners < 0)
        places, shapes = self._index.query_nearest(points[outside], _REACH_DEGREES, all_matches=False)
        owners[outside[places]] = shapes
        return np.asarray(self._codes[owners], dtype=np.str_)
