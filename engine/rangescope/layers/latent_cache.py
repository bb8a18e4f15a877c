"""The latents of the last grid, so that another species or threshold there costs only a read-out."""

import math
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor

from rangescope.models.model import Encoder

MAX_BYTES = 600_000_000


class LatentCache:
    def __init__(self) -> None:
        self._in_use = threading.Lock()
        self._room = torch.empty(0)  # reused, since fresh memory is slow to fill
        self._key: Hashable = None
        self._latents: Tensor | None = None  # [weeks, cells, latent]
        self._filled = 0

    @contextmanager
    def around(self, encoder: Encoder, key: Hashable, cells: int) -> Iterator[Encoder]:
        """An encoder that keeps what it gives, or gives what was kept. `key` tells one set of points from another."""
        if not self._in_use.acquire(blocking=False):  # by another thread
            yield encoder
            return
        try:
            if key != self._key:
                self._key, self._latents, self._filled = key, None, 0
            yield partial(self._blocks, encoder, cells)
        finally:
            self._in_use.release()

    def _blocks(self, encoder: Encoder, cells: int, points: slice) -> Iterator[Tensor]:
        if self._latents is not None and points.stop <= self._filled:
            yield self._latents[:, points]
            return
        start = points.start
        for block in encoder(points):
            if not start:
                self._latents = self._make_room(block, (len(block), cells, block.shape[2]))
            if self._latents is not None:
                self._filled = start + block.shape[1]
                self._latents[:, start : self._filled] = block
            start += block.shape[1]
            yield block

    def _make_room(self, like: Tensor, shape: tuple[int, ...]) -> Tensor | None:
        size = math.prod(shape)
        if 4 * size > (min(MAX_BYTES, torch.cuda.mem_get_info()[0] // 4) if like.is_cuda else MAX_BYTES):
            return None
        if size > len(self._room):
            # numpy asks for huge pages, which are several times faster to fill for the first time.
            self._room = like.new_empty(size) if like.is_cuda else torch.from_numpy(np.empty(size, np.float32))
        return self._room[:size].view(shape)
