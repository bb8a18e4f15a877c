"""Computing an atlas's tiles on a Dask cluster."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

import distributed
from distributed.comm.core import CommClosedError

from rangescope.errors import InputError, RangescopeError
from rangescope.exports.atlas.tiles import POLL_SECONDS, SPARE_TASKS, ComputeTiles, Tile, TileMaker
from rangescope.exports.atlas.worker import AtlasPlugin, compute_tile
from rangescope.exports.coverage import GridWindow
from rangescope.models.model import Model

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 300
_RESUME = "Repeat the same export to go on."


@contextmanager
def on_cluster(scheduler: str, model: Model, maker: TileMaker, device: str) -> Iterator[ComputeTiles]:
    plugin = AtlasPlugin(model, maker, device)
    with _connect(scheduler) as client, _cluster_errors():
        client.register_plugin(plugin)
        try:
            yield partial(_compute, client, plugin.name)
        finally:
            with suppress(OSError, ValueError):
                if client.status == "running":
                    client.unregister_worker_plugin(plugin.name)


def _connect(scheduler: str) -> Any:
    try:
        return distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        message = f"No Dask scheduler answers at {scheduler} ({error}). Check its address, and that it runs."
        raise InputError(message, options=["scheduler"]) from error


def _compute(client: Any, plugin_name: str, windows: list[GridWindow]) -> Iterator[list[Tile]]:
    waiting = iter(windows)
    running: dict[Any, GridWindow] = {}
    something_finished = threading.Event()
    left = len(windows)
    workers_last_seen = time.monotonic()
    while left:
        threads = sum(client.nthreads().values())
        if threads:
            workers_last_seen = time.monotonic()
        elif time.monotonic() - workers_last_seen > _SECONDS_WITHOUT_WORKERS:
            raise RangescopeError(f"The cluster has no workers. Start some. {_RESUME}")
        for window in islice(waiting, max(threads + SPARE_TASKS - len(running), 0)):
            future = client.submit(compute_tile, plugin_name, window, pure=False)
            future.add_done_callback(lambda _: something_finished.set())
            running[future] = window
        something_finished.wait(POLL_SECONDS)
        something_finished.clear()
        finished = []
        for future in [future for future in running if future.done()]:
            with suppress(TimeoutError):  # its worker has just died, and another will compute it again
                content = future.result(_CONNECT_SECONDS)
                finished.append((running.pop(future), content))
        left -= len(finished)
        yield finished


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise RangescopeError(f"The cluster lacks this Rangescope ({error}). Install it on every machine.") from error
    except (distributed.KilledWorker, CancelledError, CommClosedError) as error:
        raise RangescopeError(f"The cluster stopped, or its workers ran out of memory. {_RESUME}") from error
