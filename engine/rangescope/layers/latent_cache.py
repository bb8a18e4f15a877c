"""The latents of the last grid, so that another species or threshold there costs only a read-out."""

import math
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor

Encoder = Callable[[slice], Iterator[Tensor]]  # gives the latents of some cells, as an evaluator's `encode` does

MAX_BYTES = 600_000_000


class LatentCache:
    def __init__(self) -> None:
        self._in_use = threading.Lock()
        self._memory = torch.empty(0)  # reused, since fresh memory is slow to fill
        self._key: Hashable = None
        self._latents: Tensor | None = None  # [weeks, cells, latent]
        self._filled = 0  # how many cells have their latents

    @contextmanager
    def around(self, encoder: Encoder, key: Hashable, cell_count: int) -> Iterator[Encoder]:
        """An encoder that keeps what it gives, or gives what was kept. `key` tells one set of cells from another."""
        if not self._in_use.acquire(blocking=False):  # by another thread
            yield encoder
            return
        try:
            if key != self._key:
                self._key = key
                self._latents = None
                self._filled = 0
            yield partial(self._blocks, encoder, cell_count)
        finally:
            self._in_use.release()

    def _blocks(self, encoder: Encoder, cell_count: int, cells: slice) -> Iterator[Tensor]:
        if self._latents is not None and cells.stop <= self._filled:
            yield self._latents[:, cells]
            return
        start = cells.start
        for block in encoder(cells):
            weeks, count, width = block.shape
            if start == 0:
                self._latents = self._allocate(block, (weeks, cell_count, width))
            if self._latents is not None:
                self._filled = start + count
                self._latents[:, start : self._filled] = block
            start += count
            yield block

    def _allocate(self, like: Tensor, shape: tuple[int, ...]) -> Tensor | None:
        """None if that would be too large."""
        size = math.prod(shape)
        most_bytes = min(MAX_BYTES, torch.cuda.mem_get_info()[0] // 4) if like.is_cuda else MAX_BYTES
        if size * like.element_size() > most_bytes:
            return None
        if size > len(self._memory):
            # numpy asks for huge pages, which are several times faster to fill for the first time.
            self._memory = like.new_empty(size) if like.is_cuda else torch.from_numpy(np.empty(size, np.float32))
        return self._memory[:size].view(shape)
