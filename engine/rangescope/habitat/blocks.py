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

_BUDGET_BYTES = 96_000_000  # enough for all the land of any shipped layer
_NOT_KEPT = -1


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
        self._slots = np.full(-(-self.rows // block) * self._blocks_across, _NOT_KEPT, np.int32)  # by block
        self._uniform_slots: dict[bytes, int] = {}  # blocks of one value, such as the open sea, share a slot
        self._filled = 0

    def read(self, rows: Integers, columns: Integers) -> NDArray[Any]:
        """[..., bands] at pixels that are within the raster. The two broadcast against each other."""
        block_rows = rows // self._block  # `divmod` takes several times as long
        block_columns = columns // self._block
        rows_within = rows - block_rows * self._block
        columns_within = columns - block_columns * self._block
        blocks = block_rows * self._blocks_across + block_columns
        within = rows_within * self._block + columns_within
        with self._lock:
            slots = self._slots.take(blocks)
            if slots.min(initial=0) != _NOT_KEPT:
                return self._at(slots, within)
            needed = np.unique(blocks)
            if self._load(needed):
                return self._at(self._slots.take(blocks), within)
            values = np.empty((*blocks.shape, len(self._bands)), self._pixels.dtype)
            for some in np.array_split(needed, -(-len(needed) // self._capacity)):
                self._clear()
                self._load(some)
                chosen = (blocks >= some[0]) & (blocks <= some[-1])
                values[chosen] = self._at(self._slots.take(blocks[chosen]), within[chosen])
            return values

    def _at(self, slots: Integers, within: Integers) -> NDArray[Any]:
        return self._pixels.take(slots * self._block**2 + within, axis=0)

    def _clear(self) -> None:
        self._slots.fill(_NOT_KEPT)
        self._uniform_slots.clear()
        self._filled = 0

    def _load(self, blocks: Integers) -> bool:
        """Read those that are not kept. Gives False if there is no room for them all."""
        with open_raster(self._path) as raster:
            for block in blocks[self._slots[blocks] == _NOT_KEPT].tolist():
                if self._filled == self._capacity:
                    return False
                self._slots[block] = self._keep(self._window(raster, block))
        return True

    def _window(self, raster: Any, block: int) -> NDArray[Any]:
        """[bands, rows, columns]"""
        top, left = (number * self._block for number in divmod(block, self._blocks_across))
        window = Window(left, top, min(self._block, self.columns - left), min(self._block, self.rows - top))
        try:
            return np.asarray(raster.read(self._bands, window=window))
        except RasterioError as error:
            raise InputError(f"Part of {self._path.name} cannot be read. Copy or export it again.") from error

    def _keep(self, pixels: NDArray[Any]) -> int:
        """Gives their slot."""
        _, height, width = pixels.shape
        corner = pixels[:, :1, :1]
        if height == width == self._block and (pixels == corner).all():
            slot = self._uniform_slots.setdefault(corner.tobytes(), self._filled)
            if slot != self._filled:
                return slot
        room = self._pixels.reshape(self._capacity, self._block, self._block, -1)[self._filled]
        for number, band in enumerate(pixels):  # several times faster than transposing
            room[:height, :width, number] = band
        self._filled += 1
        return self._filled - 1
