"""One species over 48 weeks, beside onnxruntime on the same weights, interleaved in one run.

    python -m benchmarks.inference [MODEL.onnx ...]

A network of release size, with random weights, is always included.
"""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
import torch
from tests.support.graphs import geomodel_graph, random_weights, write_export

import rangescope
from rangescope.models.geomodel.config import GeomodelConfig

GRID = rangescope.Grid.from_bounds(-130, 10, -60, 60, 0.75)
PEER_POINTS = 24_576  # the peer's speed does not depend on how many points it is given
BATCHES = (64, 128, 256, 512, 1024, 2048, 4096)
ROUNDS = 5


def cut_to_one_species(path, species):
    """What an expert would do by hand: keep one row of the last layer."""
    graph = onnx.load(path)
    for tensor in graph.graph.initializer:
        if "species_head.head.3." in tensor.name:
            row = onnx.numpy_helper.to_array(tensor)[species : species + 1]
            tensor.CopyFrom(onnx.numpy_helper.from_array(row, tensor.name))
    graph.graph.output[0].type.tensor_type.shape.dim[1].dim_value = 1
    del graph.graph.value_info[:]
    return graph.SerializeToString()


def rate(work, cell_weeks):
    time.sleep(0.3)  # for the other runtime's threads to stop spinning
    start = time.perf_counter()
    work()
    return cell_weeks / (time.perf_counter() - start)


def peer(graph, points, column):
    """A function that times onnxruntime at its best batch size."""
    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])

    def at(batch, rows):
        parts = np.split(rows, len(rows) // batch)
        return rate(lambda: [session.run(None, {"input": part})[0][:, column].copy() for part in parts], len(rows))

    best = max(BATCHES, key=lambda batch: max(at(batch, points[:8192]) for _ in range(2)))
    return lambda: at(best, points)


def measure(name, path):
    model, (lat, lon) = rangescope.load(path, "cpu"), GRID.centres()
    species = int(model.predict(lat[::50], lon[::50], 22).std(axis=0).argmax())  # one whose error would show
    points = np.column_stack([np.tile(lat, 48), np.tile(lon, 48), np.arange(1, 49).repeat(GRID.size)]).astype(
        np.float32
    )
    sample = np.random.default_rng(0).choice(len(points), PEER_POINTS, replace=False)
    timers = (
        lambda: rate(lambda: model.range(species, GRID), len(points)),
        peer(path.read_bytes(), points[sample], species),
        peer(cut_to_one_species(path, species), points[sample], 0),
    )
    ours, published, cut = map(median, zip(*([timer() for timer in timers] for _ in range(ROUNDS)), strict=True))
    error = np.abs(model.range(species, GRID).ravel()[sample] - plain(model, points[sample], species)).max()
    print(
        f"| {name} | {ours:,.0f} | {published:,.0f} | {ours / published:.1f}x | {cut:,.0f} | {ours / cut:.1f}x "
        f"| {error:.0e} |"
    )


def plain(model, points, species):
    """The same weights in FP32, on torch's own layers."""
    from rangescope.models.geomodel.network import Geomodel

    fast = model._model.evaluator.network
    network = Geomodel(fast.config).eval().requires_grad_(False)
    network.load_state_dict(fast.state_dict())
    return torch.cat(
        [network(*part.T).logits[:, species].sigmoid() for part in torch.tensor(points).split(1024)]
    ).numpy()


if __name__ == "__main__":
    print(f"Cell-weeks a second, median of {ROUNDS}; {GRID.size:,} cells; {torch.get_num_threads()} threads\n")
    print(
        "| Model | Rangescope | onnxruntime | Ratio | Cut to one species | Ratio | Largest error |\n" + "|---" * 7 + "|"
    )
    for argument in sys.argv[1:]:
        measure(Path(argument).stem, Path(argument))
    with TemporaryDirectory() as folder:
        config = GeomodelConfig.from_scale(0.75, 14_082)
        measure("Release size", write_export(Path(folder), geomodel_graph(config, random_weights(config))))
