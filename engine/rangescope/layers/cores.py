"""Sharing the processor's cores among a map's short steps.

A step is too short to split among torch's own threads. Either they sleep between its operations, and waking them takes
most of what they save, or they spin, and stall whenever the window takes a core. So each core gets whole steps.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Barrier
from typing import TypeVar

import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.models.model import Model

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4  # more would wait for Python's lock, so further cores are shared among these


class Cores:
    """As many as torch is set to use when this is made."""

    def __init__(self) -> None:
        cores = torch.get_num_threads()
        self._threads = min(cores, _MOST_THREADS)
        self._pool = _pool(self._threads, cores) if cores > 1 else None

    def rows_a_step(self, model: Model) -> int:
        """How many cell-weeks to encode between pauses. A new request must wait for the steps that are under way."""
        return max(model.evaluator.block_rows // max(self._threads, 2), 1)

    def encode(self, model: Model, lat: Floats, lon: Floats, weeks: Sequence[int]) -> Iterator[Tensor]:
        """As `Model.encode`, in a block for each step."""

        def blocks_of(some: slice) -> list[Tensor]:
            return list(model.encode(lat[some], lon[some], weeks))

        at_once = max(self.rows_a_step(model) // len(weeks), 1)
        steps = [slice(start, start + at_once) for start in range(0, len(lat), at_once)]
        is_shared = len(steps) > 1 and model.evaluator.device.type == "cpu"
        in_order = self.map if is_shared else map
        for blocks in in_order(blocks_of, steps):
            yield from blocks

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """The results in order. Only a few are worked out ahead, so a job that pauses soon frees the cores."""
        if self._pool is None:
            yield from map(work, items)
            return
        begun: deque[Future[Result]] = deque()
        try:
            for item in items:
                begun.append(self._pool.submit(work, item))
                if len(begun) > self._threads:
                    yield begun.popleft().result()
            while begun:
                yield begun.popleft().result()
        finally:
            for unwanted in begun:
                unwanted.cancel()


@contextmanager
def one_core() -> Iterator[None]:
    """For small operations. Torch's own threads stay asleep, where they would wait for those of `Cores`."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(cores)


def on_one_core(steps: Iterator[Result]) -> Iterator[Result]:
    """The same steps, each within `one_core`. Whatever runs during a pause has all the cores."""
    while True:
        with one_core():
            try:
                result = next(steps)
            except StopIteration:
                return
        yield result


@cache
def _pool(threads: int, cores: int) -> ThreadPoolExecutor:
    all_started = Barrier(threads)

    def take_a_share(_: int) -> None:
        torch.get_num_threads()  # a thread's first use of torch resets its count, so that comes first
        torch.set_num_threads(cores // threads)
        all_started.wait()

    pool = ThreadPoolExecutor(threads, thread_name_prefix="map steps")
    list(pool.map(take_a_share, range(threads)))
    torch.set_num_threads(cores)  # threads that start later take the count that was set last
    return pool
