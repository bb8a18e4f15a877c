"""On a GPU, everything equals the CPU's answer, with the tensor-core kernels and with PyTorch's own."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
import torch
import zarr
from numpy.testing import assert_allclose
from tests.support.graphs import random_weights

import rangescope
from rangescope import Grid
from rangescope.geo.viewport import Camera, Viewport
from rangescope.layers import points
from rangescope.layers.catalogue import KINDS, Layer
from rangescope.layers.habitat import explain_habitat
from rangescope.layers.tiles import TileCache
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.kernels import tensor_cores
from rangescope.models.mitree import paper
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.mitree.network import Mitree
from rangescope.models.rasters.chips import Chips
from rangescope_app.worker.handlers import Handlers
from rangescope_app.worker.messages import ModelRef, OpenModel

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")

EUROPE = Grid.from_bounds(-10, 36, 30, 60, 1.3)
DEVICES = torch.device("cpu"), torch.device("cuda")


@pytest.fixture(params=["tensor cores", "plain kernels"])
def kernels(request, monkeypatch):
    if request.param == "plain kernels":
        monkeypatch.setattr(tensor_cores, "compiled_kernels", lambda: None)
    elif not tensor_cores.compiled_kernels():
        pytest.skip("Triton cannot run here")
    monkeypatch.setattr(tensor_cores, "_FEWEST_VALUES", 1 << 16)


@pytest.fixture
def on_gpu(kernels):
    model = rangescope.load()
    assert model.device == "cuda"
    return model


def test_every_layer(starter, on_gpu):
    for name in (*KINDS, "environment:Bare ground"):
        species = ["barswa", "Mallard"] if name in KINDS and KINDS[name].of_species else None
        found, expected = (model.layer(name, EUROPE, species) for model in (on_gpu, starter))
        if name in ("peak", "seasons", "richness"):  # rounding can tip a value that lies at the threshold
            assert (found != expected).mean() < 0.01
        else:
            assert_allclose(found, expected, atol=1e-3 if name in KINDS else 1e-2)


def test_points_and_areas(starter, on_gpu):
    lat, lon = EUROPE.centres()
    for when in ("year", np.arange(len(lat)) % 48 + 1):
        assert_allclose(on_gpu.predict(lat, lon, when), starter.predict(lat, lon, when), atol=1e-3)
    assert_allclose(on_gpu.explain(lat, lon, 3).gate, starter.explain(lat, lon, 3).gate, atol=1e-3)
    area = rangescope.Area.find("Austria")
    spans = [(3, 4)] * len(lat)
    pairs = np.arange(len(lat)), np.arange(len(lat)) * 7
    for answer in (
        lambda model: model.within(area).mean.values,
        lambda model: explain_habitat(model._model, 50, 12, 7000).blend.gate,
        lambda model: points.highest_of_pairs(
            model._model, points.within_earshot(lat, lon), spans, *pairs, lambda _: None
        ),
    ):
        assert_allclose(answer(on_gpu), answer(starter), atol=1e-3)


def test_a_map_keeps_its_latents_on_the_device(starter, on_gpu):
    cache = TileCache()
    lattice = Viewport(Camera(lat=45, lon=0, zoom=80), 400, 300).lattice(8)
    for species in ("barswa", "Mallard"):
        layer = Layer.of(starter._model.info, "range", species)
        (found,), (expected,) = (
            filter(None, tiles.frames(model._model, layer, lattice, [22], False))
            for tiles, model in ((cache, on_gpu), (TileCache(), starter))
        )
        assert_allclose(found.values, expected.values, atol=4e-3)
    assert all(entry.content.is_cuda for entry in cache._latents._entries.values())


@pytest.mark.parametrize("scale", [0.3, 0.75])
def test_weights_that_need_all_of_fp32(kernels, scale):
    config = GeomodelConfig.from_scale(scale, 1001)
    weights = {name: torch.tensor(one) for name, one in random_weights(config).items()}
    rows = torch.rand(3, 3001) * torch.tensor([[80], [170], [47]]) + 1
    cpu, gpu = (GeomodelEvaluator(config, weights, device) for device in DEVICES)
    assert_allclose(gpu.read(gpu.encode_points(*rows.cuda())).cpu(), cpu.read(cpu.encode_points(*rows)), atol=1e-4)


def test_blocks_shrink_when_memory_runs_out(on_gpu):
    grid = Grid.from_bounds(-10, 36, 30, 60, 0.2)
    evaluator = on_gpu._model.evaluator
    expected = on_gpu.range("barswa", grid)
    rows = evaluator.block_rows
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 3e8) / torch.cuda.mem_get_info()[1])
    try:
        assert_allclose(on_gpu.range("barswa", replace(grid, west=grid.west + 1e-9)), expected, atol=1e-4)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert evaluator.block_rows < rows


def test_the_mitree_starter(mitree, kernels):
    grid = Grid.from_bounds(-100, 25, -70, 52, 0.7)
    on_gpu = rangescope.load("mitree", "cuda")
    assert_allclose(on_gpu.range("Wood Thrush", grid), mitree.range("Wood Thrush", grid), atol=1e-3)
    assert_allclose(on_gpu.at(40, -80).values, mitree.at(40, -80).values, atol=1e-3)


def test_mitree_with_its_resnet(kernels):
    shapes = [replace(one, mean=(0,) * len(one.units), spread=(1,) * len(one.units)) for one in paper.SHAPES.values()]
    config = MitreeConfig(50, "summer", tuple(shapes), ("5",), "III")
    random = np.random.default_rng(0)
    noise = {one.name: random.standard_normal((24, len(one.units), one.size, one.size), "f4") for one in shapes}
    chips = Chips(noise, np.full(24, "5"))
    weights = Mitree(config).state_dict()
    cpu, gpu = (MitreeEvaluator(config, weights, device) for device in DEVICES)
    assert_allclose(gpu.read(gpu.encode_chips(chips)).cpu(), cpu.read(cpu.encode_chips(chips)), atol=1e-4)


def test_an_atlas_and_a_raster(starter, on_gpu, tmp_path):
    birds = list(range(7000, 7100))
    on_gpu.export_atlas(tmp_path / "a.zarr", birds, EUROPE, mask="none")
    assert_allclose(zarr.open(tmp_path / "a.zarr", mode="r")["range"][:], starter.range(birds, EUROPE), atol=1e-3)
    on_gpu.export(tmp_path / "a.tif", "barswa", EUROPE, mask="none")
    with rasterio.open(tmp_path / "a.tif") as raster:
        assert_allclose(raster.read(), starter.range("barswa", EUROPE), atol=1e-3)


def test_the_window_is_told_the_gpus_name():
    (opened,) = Handlers("auto").handle(OpenModel(ModelRef("starter", 0)), print)
    assert opened.device == f"CUDA, {torch.cuda.get_device_name()}"
