"""Computing an atlas tile by tile on Dask.

Workers send back each tile compressed, and this process alone writes, so they need no shared disk. The tiles that
are in the unfinished store are all the record that resuming needs.
"""

import hashlib
import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import distributed
import torch
from distributed.comm import inproc
from distributed.comm.core import CommClosedError

from rangescope.errors import InputError, OutputError, RangescopeError
from rangescope.exports.atlas.store import Layout, is_atlas, plan_of
from rangescope.exports.atlas.worker import AtlasPlugin, compute_tile
from rangescope.exports.coverage import Coverage, Part, check_covered
from rangescope.exports.job import Estimate, Export, Progress, counted
from rangescope.exports.suffixes import ATLASES, kind_of
from rangescope.files import AnyPath, atomic_write, blamed_on, check_writable, replace_folder

MAX_TILES = 1_000_000
_LOOPBACK = "127.0.0.1"
_MOST_LOCAL_TASKS = 4
_POLL_SECONDS, _CONNECT_SECONDS, _SECONDS_WITHOUT_WORKERS = 0.2, 10, 300
_VALUES_WRITTEN_A_SECOND = 2e8
_RESUME = "Run the same command again to go on."


class AtlasExport(Export):
    def __init__(self, coverage: Coverage, path: AnyPath, scheduler: str | None, device: str, overwrite: bool) -> None:
        kind_of(path, ATLASES)
        if not coverage.selection.species:
            raise InputError(f"An atlas is of species, which the {coverage.selection.layer.name} layer is not.")
        super().__init__([path], overwrite, folder=True)
        self._coverage, self._scheduler, self._layout = coverage, scheduler, Layout.of(coverage)
        if coverage.grid.size / self._layout.side**2 > MAX_TILES:
            raise InputError(f"That is over {MAX_TILES:,} tiles. Choose a coarser resolution or fewer species.")
        (target,) = self.paths
        self._draft = target.with_name(f"{target.name}.unfinished")
        for folder in (target, self._draft):
            if folder.exists() and not is_atlas(folder) and (folder.is_file() or any(folder.iterdir())):
                raise OutputError(f"{folder} is not an atlas of Rangescope's, so it is never replaced. Move it away.")
        self._plugin = AtlasPlugin(coverage, self._layout, device)
        self._plan = self._fingerprint()
        if plan_of(self._draft) not in (None, self._plan) and not overwrite:
            raise OutputError(
                f"{self._draft} is an unfinished atlas of another model or other settings. "
                "Run its own command again to finish it, or start afresh with --overwrite."
            )

    @property
    def description(self) -> str:
        grid, selection = self._coverage.grid, self._coverage.selection
        periods = counted(len(selection.bands), "week") if selection.by_week else selection.bands[0].name.lower()
        return f"An atlas of {len(selection.layers):,} species, {periods}, {grid.columns:,} × {grid.rows:,} cells"

    def estimate(self) -> Estimate:
        sample, values = self._coverage.sample(), self._coverage.value_count
        present = (sample.values >= self._layout.STEP / 2).sum() / max(sample.values.shape[2], 1) * sample.cells
        return Estimate(1.9 * present + 0.01 * values, 1 + sample.seconds + values / _VALUES_WRITTEN_A_SECOND)

    def write(self, progress: Progress) -> None:
        parts = [part for part in self._coverage.parts(self._layout.side, progress) if part.cost]
        with blamed_on(self._draft), self._client() as client:
            if plan_of(self._draft) != self._plan:
                self._layout.create(self._draft, self._coverage, self._plan)
            missing = [part for part in parts if not self._tile_path(part).exists()]
            if len(missing) < len(parts):
                self.notes.append(f"Resumed: {len(parts) - len(missing):,} of {len(parts):,} tiles were already done.")
            total, left = sum(part.cost for part in parts), sum(part.cost for part in missing)
            for finished in self._compute(client, missing):
                for part, content in finished:
                    left -= part.cost
                    if content:
                        self._tile_path(part).parent.mkdir(parents=True, exist_ok=True)
                        with atomic_write(self._tile_path(part), overwrite=True) as draft:
                            draft.write_bytes(content)
                progress(1 - left / total)
            if not any(self._tile_path(part).exists() for part in parts):
                shutil.rmtree(self._draft)
                check_covered(False)
            for left_by_a_kill in list(self._draft.rglob(".rangescope-*")):
                shutil.rmtree(left_by_a_kill)
            replace_folder(self._draft, check_writable(self.paths[0], overwrite=self.overwrite, folder=True))

    def _tile_path(self, part: Part) -> Path:
        return self._draft / self._layout.tile_key(part.row, part.column)

    def _fingerprint(self) -> str:
        coverage = self._coverage
        settings = coverage.selection, coverage.grid, coverage.land_only.tolist(), self._layout, self._plugin.inputs
        area = coverage.area.geometry.wkb if coverage.area else b""
        return hashlib.sha256(self._plugin.content + repr(settings).encode() + area).hexdigest()

    @contextmanager
    def _client(self) -> Iterator[Any]:
        with ExitStack() as stack:
            stack.callback(torch.set_num_threads, torch.get_num_threads())  # which a local worker changes
            address = self._scheduler or stack.enter_context(_local_cluster())
            try:
                client = stack.enter_context(
                    distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
                )
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {self._scheduler} ({error}). Check its address, and that it runs."
                ) from error
            with _cluster_errors():
                client.register_plugin(self._plugin)
                try:
                    yield client
                finally:
                    with suppress(OSError, ValueError):
                        if client.status == "running":
                            client.unregister_worker_plugin(self._plugin.name)

    def _compute(self, client: Any, parts: list[Part]) -> Iterator[list[tuple[Part, bytes | None]]]:
        """The tiles that finished in each short wait. Few are under way at once, so that none pile up in memory."""
        waiting, running, news = iter(parts), dict[Any, Part](), threading.Event()
        left, last_seen = len(parts), time.monotonic()
        while left:
            if threads := sum(client.nthreads().values()):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _SECONDS_WITHOUT_WORKERS:
                raise RangescopeError(f"The cluster has no workers. Start some. {_RESUME}")
            for part in islice(waiting, max(threads + 2 - len(running), 0)):
                future = client.submit(compute_tile, self._plugin.name, part, pure=False)
                future.add_done_callback(lambda _: news.set())
                running[future] = part
            news.wait(_POLL_SECONDS)
            news.clear()
            finished = []
            for future in [future for future in running if future.done()]:
                with suppress(TimeoutError):  # its worker has just died, and another will compute it again
                    content = future.result(_CONNECT_SECONDS)
                    finished.append((running.pop(future), content))
            left -= len(finished)
            yield finished


def _local_cluster() -> Any:
    """It lives in this process, where no other user of the machine can send it tasks."""
    inproc.global_manager._ip = _LOOPBACK  # or Dask names itself by the route to the internet, and warns if offline
    return distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=min(torch.get_num_threads(), _MOST_LOCAL_TASKS),
        processes=False,
        memory_limit=0,
        dashboard_address=f"{_LOOPBACK}:0",
        worker_dashboard_address=f"{_LOOPBACK}:0",  # it serves its status in any case, by default to the network
        scheduler_kwargs={"dashboard": False},
        silence_logs="error",
    )


@contextmanager
def _cluster_errors() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise RangescopeError(f"The cluster lacks this Rangescope ({error}). Install it on every machine.") from error
    except (distributed.KilledWorker, CancelledError, CommClosedError) as error:
        raise RangescopeError(f"The cluster stopped, or its workers ran out of memory. {_RESUME}") from error
