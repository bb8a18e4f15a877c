"""Opening upstream's ONNX exports: as our own network where that provably gives the same answers."""

import logging
import math
from collections.abc import Iterator

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError, Message
from onnx import TensorProto, numpy_helper

from rangescope.errors import ModelError
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.geomodel.graph import GraphEvaluator
from rangescope.models.geomodel.onnx_curve import find_curve
from rangescope.models.geomodel.onnx_weights import weights_in
from rangescope.models.geomodel.scores import ScoredEvaluator
from rangescope.models.geomodel.weights import from_upstream
from rangescope.weeks import WEEKS

_TOLERANCE = 1e-3
_PROBES = 192
# An FP16 export rounds these, which moves its answers by up to 0.13.
_EXACT_CONSTANTS = {
    float(np.float16(value)): value
    for value in (math.pi / 180, math.pi, 2 * math.pi, 2 * math.pi / WEEKS, math.sqrt(2), math.sqrt(0.5), 1e-4)
}
_log = logging.getLogger(__name__)


def open_onnx(content: bytes, device: torch.device) -> GeomodelEvaluator | GraphEvaluator:
    graph = parse(content)
    has_tanh = any(node.op_type == "Tanh" for node in graph.graph.node)
    network = from_upstream(weights_in(graph), "tanh" if has_tanh else "linear", device)
    if network is not None and (ours := _matching(network, graph)):
        return ours
    theirs = GraphEvaluator(content)
    _log.warning(
        "This graph is not a geomodel that Rangescope recognises, so it runs through onnxruntime, more slowly."
    )
    return theirs


def restore_graph(tensors: dict[str, torch.Tensor]) -> GraphEvaluator:
    """The reverse of `GraphEvaluator.stored`. The graph is checked again, since the file may have been altered."""
    return GraphEvaluator(parse(tensors["graph"].numpy().tobytes()).SerializeToString())


def parse(content: bytes) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError:
        raise ModelError("It is cut short, damaged, or not an ONNX file. Download or copy it again.") from None
    if not model.graph.node:
        raise ModelError("It holds no network. Download or copy it again.")
    if any(tensor.data_location == TensorProto.EXTERNAL for tensor in _tensors(model)):
        raise ModelError("Its weights lie in other files, which are never read. Export it as a single file.")
    return model


def _tensors(message: Message) -> Iterator[TensorProto]:
    """Every tensor of a graph, wherever it lies: in subgraphs, functions, attributes and sparse tensors too."""
    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors(part)


def _matching(network: GeomodelEvaluator, model: onnx.ModelProto) -> GeomodelEvaluator | None:
    """The network, alone or under a score curve, if it gives onnxruntime's answers all over the world and the year."""
    random = np.random.default_rng(0)
    lat = random.uniform(-60, 75, _PROBES)
    lon = random.uniform(-180, 180, _PROBES)
    week = np.arange(_PROBES) % WEEKS + 1
    points = torch.tensor(np.stack([lat, lon, week]), dtype=torch.float32)
    _widen_to_fp32(model)
    try:
        expected = GraphEvaluator(model.SerializeToString()).outputs(points.T)
    except ModelError:
        return None

    def agrees(ours: GeomodelEvaluator) -> bool:
        actual = ours.read(ours.encode_points(*points.to(ours.device))).cpu()
        return actual.shape == expected.shape and bool(actual.sub_(expected).abs_().max() <= _TOLERANCE)

    if agrees(network):
        return network
    curve = find_curve(model, network.n_species)
    scored = None if curve is None else ScoredEvaluator.over(network, curve)
    return scored if scored and agrees(scored) else None


def _widen_to_fp32(model: onnx.ModelProto) -> None:
    """Take the rounding out of an FP16 graph, so that the check can be strict enough to catch a small difference."""
    for tensor in _tensors(model):
        if tensor.data_type == TensorProto.FLOAT16:
            values = numpy_helper.to_array(tensor).astype(np.float32)
            if values.size == 1:
                values = np.full_like(values, _EXACT_CONSTANTS.get(values.item(), values.item()))
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for node in model.graph.node:
        for attribute in node.attribute:
            if node.op_type == "Cast" and attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
                attribute.i = TensorProto.FLOAT
    for value in (*model.graph.input, *model.graph.output):
        if value.type.tensor_type.elem_type == TensorProto.FLOAT16:
            value.type.tensor_type.elem_type = TensorProto.FLOAT
    del model.graph.value_info[:]
