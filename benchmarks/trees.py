"""Timing the same job in two checkouts, each in a process of its own, in turn.

A job is a module's function that prepares some work and returns it. It runs in either checkout, so it keeps to the
public library, and imports anything else only when it is called.
"""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import processor_seconds, seconds

THIS_CHECKOUT = Path(__file__).resolve().parent.parent
MOST_ROUNDS = 5
ENOUGH_SECONDS = 1.5  # a job is repeated until it has taken this long

_prepared = []  # in a checkout's process: the work that is being timed


class Times(NamedTuple):
    """The best seconds of a job."""

    ours: float
    earlier: float | None  # in the other checkout
    rivals: list[float]


class Tree:
    def __init__(self, root):
        self.root = root.resolve()
        folders = [str(self.root / name) for name in ("engine", "app", "resources")]
        context = multiprocessing.get_context("spawn")
        self._process = ProcessPoolExecutor(1, context, initializer=_import_from, initargs=(folders,))

    def call(self, function, *arguments):
        return self._process.submit(function, *arguments).result()

    def prepare(self, job, clock):
        """Gives a function that times the job once."""
        return partial(self.call, _time, self.call(_prepare, job), clock)

    def close(self):
        self._process.shutdown(cancel_futures=True)


class Bench:
    def __init__(self, earlier, march, folder, *, processor_time=False):
        """`earlier` is another checkout and `march` the March model's file. Either may be None."""
        self.ours = Tree(THIS_CHECKOUT)
        self.earlier = Tree(earlier) if earlier else None
        self.trees = [tree for tree in (self.ours, self.earlier) if tree]
        self.march = march
        self.folder = folder
        self.clock = processor_seconds if processor_time else time.perf_counter

    def time(self, job, *rivals, earlier=True):
        """The rivals run in this checkout's process."""
        trees = self.trees if earlier else [self.ours]
        timers = [tree.prepare(job, self.clock) for tree in trees]
        timers += [self.ours.prepare(rival, self.clock) for rival in rivals]
        times = [[] for _ in timers]
        for _ in range(MOST_ROUNDS):
            for timer, its_times in zip(timers, times, strict=True):
                if sum(its_times) < ENOUGH_SECONDS:
                    its_times.append(timer())
        for tree in trees:
            tree.call(_forget)
        best = [min(its_times) for its_times in times]
        return Times(best[0], best[1] if len(trees) > 1 else None, best[len(trees) :])

    def close(self):
        for tree in self.trees:
            tree.close()


def _import_from(folders):
    sys.path[:0] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(folders)  # for the commands that it starts


def _prepare(job):
    _prepared.append(job())
    return len(_prepared) - 1


def _time(number, clock):
    return seconds(_prepared[number], clock)


def _forget():
    _prepared.clear()
