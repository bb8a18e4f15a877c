"""Any ONNX graph with the geomodel's interface, run by onnxruntime. Slow, but it needs no knowledge of the graph."""

from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import torch
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.errors import ModelError
from rangescope.models.card import Capabilities
from rangescope.models.evaluator import Evaluator

# onnxruntime's errors share no base class of their own.
_RUNTIME_ERRORS = (
    runtime.Fail,
    runtime.InvalidArgument,
    runtime.InvalidGraph,
    runtime.InvalidProtobuf,
    runtime.NotImplemented,
    runtime.RuntimeException,
    UnicodeDecodeError,  # from a message that quotes a damaged name
)
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_BATCH = 256
# Log-odds are kept finite, so that two weeks have a mean. The logarithm of 0 is also thirty times slower.
_LOWEST_VALUE = 1e-12
_HIGHEST_VALUE = 1 - 1e-7


class Input(NamedTuple):
    name: str
    type: str
    shape: list[int | str | None]


class Session:
    """A graph in onnxruntime, whose errors become ours."""

    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Otherwise INT8 weights are unpacked afresh for every batch, or the activations are rounded to match them.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
            self.inputs = [Input(one.name, one.type, one.shape) for one in self._session.get_inputs()]
        except _RUNTIME_ERRORS as error:
            raise ModelError(f"onnxruntime cannot open its graph: {error}") from error

    def run(self, values: Floats) -> Any:
        """The first output, for a graph with one input."""
        try:
            return self._session.run(None, {self.inputs[0].name: values})[0]
        except _RUNTIME_ERRORS as error:
            raise ModelError(f"onnxruntime cannot run the model's graph: {error}") from error


class GraphEvaluator(Evaluator):
    """Each read-out runs the whole graph. Its latents are a latitude, a longitude, and two weeks to average."""

    kind = "onnx"
    device = torch.device("cpu")
    capabilities = Capabilities(takes_local_habitat=True)
    may_spoil_week_48 = True
    block_rows = 4096
    compact_dtype = torch.float32

    def __init__(self, graph: bytes) -> None:
        self._graph = graph
        self._session = Session(graph)
        inputs = self._session.inputs
        if len(inputs) != 1 or inputs[0].type not in _INPUT_TYPES or inputs[0].shape[1:] != [3]:
            raise ModelError("It is not a geomodel: its input is not rows of latitude, longitude and week.")
        self._dtype = _INPUT_TYPES[inputs[0].type]
        self._batch = 1 if inputs[0].shape[0] == 1 else _BATCH
        self.n_species = self._run(torch.tensor([[45.0, 10.0, 20.0]])).shape[-1]

    def encode_points(self, lat: Tensor, lon: Tensor, week: Tensor) -> Tensor:
        return torch.stack([lat, lon, week, week], dim=-1)

    def midway(self, first: Tensor, second: Tensor) -> Tensor:
        return torch.cat([first[..., :3], second[..., 3:]], dim=-1)

    def log_odds(self, latents: Tensor, species: Tensor | None = None) -> Tensor:
        rows = latents.reshape(-1, 4)
        log_odds = self._log_odds_at(rows[:, :3], species)
        two_weeks = rows[:, 2] != rows[:, 3]
        if two_weeks.any():
            in_second_week = self._log_odds_at(rows[two_weeks][:, [0, 1, 3]], species)
            log_odds[two_weeks] = (log_odds[two_weeks] + in_second_week) / 2
        return log_odds.view(*latents.shape[:-1], log_odds.shape[1])

    def stored(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {}, {"graph": torch.frombuffer(bytearray(self._graph), dtype=torch.uint8)}

    def outputs(self, points: Tensor, species: Tensor | None = None) -> Tensor:
        """The graph's own values for rows of latitude, longitude and week."""
        columns = slice(None) if species is None else species
        return torch.cat([self._run(batch)[:, columns] for batch in points.split(self._batch)])

    def _log_odds_at(self, points: Tensor, species: Tensor | None) -> Tensor:
        return self.outputs(points, species).clamp_(_LOWEST_VALUE, _HIGHEST_VALUE).logit_()

    def _run(self, points: Tensor) -> Tensor:
        values = torch.from_numpy(self._session.run(points.numpy().astype(self._dtype))).float()
        if values.dim() != 2 or len(values) != len(points) or not (values.min() >= 0 and values.max() <= 1 + 1e-6):
            raise ModelError("The model's output is not one value from 0 to 1 for each species. Export it again.")
        return values
