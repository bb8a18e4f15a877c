"""The part of an atlas that runs on a Dask worker."""

import threading
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import distributed
import torch

from rangescope.exports.atlas.store import Layout
from rangescope.exports.coverage import Coverage, Part
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.registry.catalogue import OWN_SUFFIX
from rangescope.models.storage import serialised
from rangescope_resources import FOLDER


class AtlasPlugin(distributed.WorkerPlugin):
    """Carries the model to every worker, those that join later too. Each opens it once, on its own device."""

    def __init__(self, coverage: Coverage, layout: Layout, device: str) -> None:
        self.name = f"rangescope-{uuid.uuid4().hex}"
        self.content, self.inputs = serialised(coverage.model), _inputs_of(coverage.model)
        self._selection, self._land_only = coverage.selection, coverage.land_only
        self._layout, self._device = layout, device
        self._model: Model | None = None

    def setup(self, worker: Any) -> None:
        self._opening = threading.Lock()
        self._cores_a_task = max(torch.get_num_threads() // worker.state.nthreads, 1)

    def tile(self, part: Part) -> bytes | None:
        if torch.get_num_threads() != self._cores_a_task:
            torch.set_num_threads(self._cores_a_task)  # for this thread: tasks that shared cores would stall each other
        with self._opening:
            self._model = self._model or self._open()
        return self._layout.encoded(part.values(self._model, self._selection, self._land_only))

    def _open(self) -> Model:
        with TemporaryDirectory(prefix="rangescope-", ignore_cleanup_errors=True) as folder:
            path = Path(folder) / f"model{OWN_SUFFIX}"
            path.write_bytes(self.content)
            return open_model(path, self._device, inputs=FOLDER / self.inputs if self.inputs else None)


def compute_tile(plugin_name: str, part: Part) -> bytes | None:
    plugin = distributed.get_worker().plugins[plugin_name]
    assert isinstance(plugin, AtlasPlugin)
    return plugin.tile(part)


def _inputs_of(model: Model) -> str | None:
    """A MiTREE's rasters stay where they are. Those that ship are named within the package, which each worker has."""
    if not isinstance(model.evaluator, MitreeEvaluator):
        return None
    path, shipped = model.evaluator.require_source().path.resolve(), FOLDER.resolve()
    return path.relative_to(shipped).as_posix() if path.is_relative_to(shipped) else str(path)
