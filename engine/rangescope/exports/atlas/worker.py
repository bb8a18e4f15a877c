"""The part of an atlas that runs on a Dask worker."""

import threading
import uuid
from typing import Any

import distributed
import torch

from rangescope.exports.atlas.tiles import TileMaker
from rangescope.exports.coverage import GridWindow
from rangescope.models.model import Model
from rangescope.models.portable import PackedModel


class AtlasPlugin(distributed.WorkerPlugin):
    """Carries the model to every worker, those that join later too. Each opens it once, on its own device."""

    def __init__(self, model: Model, maker: TileMaker, device: str) -> None:
        self.name = f"rangescope-{uuid.uuid4().hex}"
        self._packed = PackedModel.of(model)
        self._maker = maker
        self._device = device
        self._model: Model | None = None

    def setup(self, worker: Any) -> None:
        self._opening = threading.Lock()
        self._cores_a_task = max(torch.get_num_threads() // worker.state.nthreads, 1)

    def tile(self, window: GridWindow) -> bytes | None:
        with self._opening:
            self._model = self._model or self._packed.open(self._device)
        return self._maker.content(self._model, window, self._cores_a_task)


def compute_tile(plugin_name: str, window: GridWindow) -> bytes | None:
    plugin = distributed.get_worker().plugins[plugin_name]
    assert isinstance(plugin, AtlasPlugin)
    return plugin.tile(window)
