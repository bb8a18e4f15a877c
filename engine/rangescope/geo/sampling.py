"""Cutting north-up chips, of a set size on the ground, from rasters in any coordinate system."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from pyproj import Transformer
from rasterio.errors import RasterioError
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from rangescope.arrays import Flags, Floats, Integers
from rangescope.errors import InputError
from rangescope.geo.sphere import EARTH_RADIUS_KM

_METRES_A_DEGREE = EARTH_RADIUS_KM * 1000 * np.pi / 180
_BLOCK = 512  # pixels along the side of a window that is read and kept


class Tile:
    """One raster file. Only the windows that chips touch are ever read."""

    def __init__(self, path: Path, bands: Sequence[int] | None) -> None:
        try:
            with rasterio.open(path) as raster:
                if raster.crs is None:
                    raise InputError(f"{path.name} has no coordinate system. Assign it one in a GIS.")
                self.bands = tuple(bands or raster.indexes)
                if not set(self.bands) <= set(raster.indexes):
                    raise InputError(f"{path.name} has only the bands 1 to {raster.count}.")
                self.names = [raster.descriptions[band - 1] or "" for band in self.bands]
                self.units = [raster.units[band - 1] or "" for band in self.bands]
                self.shape, self._to_pixels, self._crs = raster.shape, ~raster.transform, raster.crs.to_wkt()
                west, south, east, north = transform_bounds(raster.crs, "EPSG:4326", *raster.bounds)
        except RasterioError as error:
            raise InputError(f"Cannot read {path} as a raster: {error}") from error
        self.path, self._modified = path, path.stat().st_mtime_ns
        self.middle = (south + north) / 2, (west + east) / 2 + 180 * (west > east)
        self.box = shapely.box(west, south, east, north) if west < east else shapely.box(-180, south, 180, north)

    @property
    def metres(self) -> float:
        """A pixel's size on the ground, north to south, in the middle."""
        _, _, northwards = self.frame(np.array(self.middle[:1]), np.array(self.middle[1:]), 1)
        return float(1 / np.hypot(*northwards[:, 0]))

    def frame(self, lat: Floats, lon: Floats, metres: float) -> tuple[Floats, Floats, Floats]:
        """Column and row [2, places] of each place, and their change for a step east and a step north."""
        north = metres / _METRES_A_DEGREE
        east = north / np.maximum(np.cos(np.radians(lat)), 1e-3)
        x, y = _from_degrees(self._crs).transform(np.stack([lon, lon + east, lon]), np.stack([lat, lat, lat + north]))
        a, b, c, d, e, f = self._to_pixels[:6]
        pixels = np.nan_to_num(
            np.stack([a * x + b * y + c, d * x + e * y + f], axis=1), nan=-1e9, posinf=-1e9, neginf=-1e9
        )
        return pixels[0], pixels[1] - pixels[0], pixels[2] - pixels[0]

    def cut(self, lat: Floats, lon: Floats, size: int, metres: float) -> Floats:
        """[places, size, size, bands], by the nearest pixel."""
        centre, eastwards, northwards = (part[:, :, None, None] for part in self.frame(lat, lon, metres))
        steps = np.arange(size) - (size - 1) / 2
        columns, rows = np.floor(centre + eastwards * steps - northwards * steps[:, None]).astype(np.int64)
        return self._pixels(rows.ravel(), columns.ravel()).reshape(len(lat), size, size, -1)

    def _pixels(self, rows: Integers, columns: Integers) -> Floats:
        inside = (rows >= 0) & (rows < self.shape[0]) & (columns >= 0) & (columns < self.shape[1])
        across = self.shape[1] // _BLOCK + 1
        blocks = np.where(inside, rows // _BLOCK * across + columns // _BLOCK, -1)
        within = rows % _BLOCK * _BLOCK + columns % _BLOCK
        if blocks.min() == blocks.max() >= 0:
            return self._block(*divmod(int(blocks[0]), across)).take(within, axis=0)
        values = np.full((len(rows), len(self.bands)), np.nan, dtype=np.float32)
        order = np.argsort(blocks, kind="stable")
        for chosen in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
            if (block := int(blocks[chosen[0]])) >= 0:
                values[chosen] = self._block(*divmod(block, across)).take(within[chosen], axis=0)
        return values

    def _block(self, row: int, column: int) -> Floats:
        return _read_block(self.path, self._modified, self.bands, row, column)


class Mosaic:
    """Tiles with the same bands. A chip is filled from the nearest tile first, then from any others that reach it."""

    def __init__(self, paths: Sequence[Path], bands: Sequence[int] | None) -> None:
        self.tiles = [Tile(path, bands) for path in paths]
        if odd := next((tile for tile in self.tiles if len(tile.bands) != len(self.tiles[0].bands)), None):
            raise InputError(f"{odd.path.name} has other bands than {paths[0].name}, so they make no mosaic.")
        self._index = shapely.STRtree([tile.box for tile in self.tiles])

    def may_cover(self, lat: Floats, lon: Floats) -> Flags:
        return np.isin(np.arange(len(lat)), self._index.query(shapely.points(lon, lat))[0])

    def cut(self, lat: Floats, lon: Floats, size: int, metres: float) -> Floats:
        if len(self.tiles) == 1:
            return self.tiles[0].cut(lat, lon, size, metres)
        reach = size * metres / 2 / _METRES_A_DEGREE / np.maximum(np.cos(np.radians(lat)), 1e-3)
        places, numbers = self._index.query(shapely.box(lon - reach, lat - reach, lon + reach, lat + reach))
        middles = np.array([tile.middle for tile in self.tiles])[numbers]
        order = np.lexsort((np.hypot(middles[:, 0] - lat[places], middles[:, 1] - lon[places]), places))
        places, numbers = places[order], numbers[order]
        turns = np.arange(len(places)) - np.searchsorted(places, places)
        chips = np.full((len(lat), size, size, len(self.tiles[0].bands)), np.nan, dtype=np.float32)
        for turn, number in sorted(set(zip(turns.tolist(), numbers.tolist(), strict=True))):
            mine = places[(turns == turn) & (numbers == number)]
            gaps = np.isnan(chips[mine])
            if gaps.any():
                chips[mine] = np.where(gaps, self.tiles[number].cut(lat[mine], lon[mine], size, metres), chips[mine])
        return chips


@cache
def _from_degrees(crs: str) -> Any:
    return Transformer.from_crs("EPSG:4326", crs, always_xy=True)


@lru_cache(64)
def _read_block(path: Path, _modified: int, bands: tuple[int, ...], row: int, column: int) -> Floats:
    """[pixels, bands] in real units, padded to a whole block."""
    try:
        with rasterio.open(path) as raster:
            window = Window(column * _BLOCK, row * _BLOCK, _BLOCK, _BLOCK).crop(*raster.shape)
            stored = raster.read(bands, window=window, masked=True, out_dtype="float32").filled(np.nan)
            scales, offsets = (
                np.array(values, np.float32)[np.array(bands) - 1] for values in (raster.scales, raster.offsets)
            )
    except RasterioError as error:
        raise InputError(f"Cannot read {path}: {error.__cause__ or error} Download or copy it again.") from error
    block = np.full((stored.shape[1], _BLOCK, len(bands)), np.nan, dtype=np.float32)
    block[:, : stored.shape[2]] = stored.transpose(1, 2, 0) * scales + offsets
    return block.reshape(-1, len(bands))
