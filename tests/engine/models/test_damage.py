"""A damaged model file gets a message, or gives numbers: never a traceback, a long wait or NaN."""

import json
import random
from contextlib import suppress

import numpy as np
import onnx
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import rangescope
from rangescope import ModelError


@pytest.fixture
def folder(plain_path, tmp_path):
    """With the same model in each format."""
    for name in ("model.onnx", "labels.txt"):
        (tmp_path / name).write_bytes(plain_path.with_name(name).read_bytes())
    rangescope.load(plain_path).save(tmp_path / "model.safetensors")
    torch.save({"model_state_dict": load_file(tmp_path / "model.safetensors")}, tmp_path / "model.pt")
    return tmp_path


@pytest.mark.filterwarnings("ignore:Detected pickle protocol")
@pytest.mark.parametrize("suffix", [".onnx", ".pt", ".safetensors"])
def test_random_bytes(folder, suffix):
    content = (folder / f"model{suffix}").read_bytes()
    choose = random.Random(0)
    for trial in range(90):
        damaged = bytearray(content)
        for _ in range(choose.choice([1, 8])):
            damaged[choose.randrange(*[(0, 4000), (-3000, 0), (0, len(content))][trial % 3])] = choose.randrange(256)
        (path := folder / f"damaged-{trial}{suffix}").write_bytes(damaged)
        with suppress(ModelError):
            assert np.isfinite(rangescope.load(path, "cpu").predict(50, 12, 3)).all()


@pytest.mark.parametrize(("kind", "name"), [(".onnx", "a.pt"), (".pt", "a.safetensors"), (".safetensors", "a.onnx")])
def test_a_file_of_another_kind(folder, kind, name):
    with pytest.raises(ModelError, match=r"not an? \w+ (file|checkpoint)|holds no network"):
        rangescope.load((folder / f"model{kind}").rename(folder / name))


@pytest.mark.parametrize(
    ("field", "value"),
    [("blocks", 10**7), ("film", "cubic"), ("species_head", None), ("species", [[1, 2, 3]] * 3), ("config", [])],
)
def test_a_description_that_makes_no_sense(folder, field, value):
    with safe_open(folder / "model.safetensors", "pt") as file:
        header = json.loads(file.metadata()["rangescope"])
    (header if field in header else header["config"])[field] = value
    save_file(load_file(folder / "model.safetensors"), folder / "a.safetensors", {"rangescope": json.dumps(header)})
    with pytest.raises(ModelError, match="description is damaged"):
        rangescope.load(folder / "a.safetensors")


def test_outside_data_hidden_in_a_sparse_tensor(folder):
    graph = onnx.load(folder / "model.onnx")
    graph.graph.sparse_initializer.add().values.data_location = onnx.TensorProto.EXTERNAL
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    with pytest.raises(ModelError, match="other files"):
        rangescope.load(folder / "model.onnx")
