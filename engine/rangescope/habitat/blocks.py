"""Reading scattered pixels of a large raster, by windows that are kept within a fixed budget."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.errors import RasterioError
from rasterio.windows import Window

from rangescope.arrays import Integers
from rangescope.errors import InputError
from rangescope.geo.raster_files import open_raster

_BUDGET_BYTES = 72_000_000


class BlockReader:
    """Safe to use from several threads."""

    def __init__(self, path: Path, block: int = 256, *, first_band_only: bool = False) -> None:
        self._path = path
        self._block = block
        self._lock = threading.Lock()
        with open_raster(self._path) as raster:
            self.rows, self.columns = raster.shape
            self.profile = raster.profile | {"scale": raster.scales[0], "offset": raster.offsets[0]}
            self._bands = [1] if first_band_only else list(raster.indexes)
        shape = block * block, len(self._bands)
        dtype = np.dtype(self.profile["dtype"])
        self._capacity = max(_BUDGET_BYTES // (shape[0] * shape[1] * dtype.itemsize), 1)
        # The system commits these pages only as they are filled.
        self._pixels = np.empty((self._capacity * shape[0], shape[1]), dtype)
        self._blocks_across = -(-self.columns // block)
        self._slots: dict[int, int] = {}

    def read(self, rows: Integers, columns: Integers) -> NDArray[Any]:
        """[..., bands] at pixels that are within the raster."""
        blocks = rows // self._block * self._blocks_across + columns // self._block
        within = rows % self._block * self._block + columns % self._block
        if not blocks.size:
            return np.empty((*blocks.shape, len(self._bands)), self._pixels.dtype)
        first = int(blocks.min())
        blocks -= first
        needed = np.flatnonzero(np.bincount(blocks.ravel()))
        slots = np.zeros(needed[-1] + 1, np.int64)
        with self._lock:
            if len(needed) <= self._capacity:
                slots[needed] = self._load(needed + first)
                return np.asarray(self._pixels.take(slots[blocks] * self._block**2 + within, axis=0))
            values = np.empty((*blocks.shape, len(self._bands)), self._pixels.dtype)
            for some in np.array_split(needed, -(-len(needed) // self._capacity)):
                slots[some] = self._load(some + first)
                chosen = (blocks >= some[0]) & (blocks <= some[-1])
                values[chosen] = self._pixels[slots[blocks[chosen]] * self._block**2 + within[chosen]]
            return values

    def _load(self, blocks: Integers) -> list[int]:
        """The slot of each block, which is read if it is not kept."""
        wanted = blocks.tolist()
        missing = [block for block in wanted if block not in self._slots]
        if missing:
            if len(self._slots) + len(missing) > self._capacity:
                self._slots.clear()
                missing = wanted
            with open_raster(self._path) as raster:
                for block in missing:
                    self._fill(raster, block, len(self._slots))
                    self._slots[block] = len(self._slots)
        return [self._slots[block] for block in wanted]

    def _fill(self, raster: Any, block: int, slot: int) -> None:
        top, left = (number * self._block for number in divmod(block, self._blocks_across))
        height = min(self._block, self.rows - top)
        width = min(self._block, self.columns - left)
        try:
            pixels = raster.read(self._bands, window=Window(left, top, width, height))
        except RasterioError as error:
            raise InputError(f"Part of {self._path.name} cannot be read. Copy or export it again.") from error
        room = self._pixels.reshape(self._capacity, self._block, self._block, -1)
        room[slot, :height, :width] = pixels.transpose(1, 2, 0)
