"""A GPU that PyTorch finds and cannot use, as when the card is too old for it."""

import pytest
import torch

import rangescope
from rangescope import InputError
from rangescope.models import devices

FAULT = "CUDA error: no kernel image is available for execution on the device"


@pytest.fixture(autouse=True)
def old_gpu(monkeypatch):
    def fail():
        raise RuntimeError(f"{FAULT}\nCUDA kernel errors might be asynchronously reported.")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_compute_on_gpu", fail)
    devices._gpu_fault.cache_clear()
    yield
    devices._gpu_fault.cache_clear()


def test_auto_uses_the_cpu_and_says_so_once(plain_path, caplog):
    models = [rangescope.load(plain_path) for _ in range(2)]
    assert [model.device for model in models] == ["cpu", "cpu"]
    assert models[0].predict(50, 12, 22).shape == (1, 3)
    assert caplog.messages == [f"The GPU failed, so only the CPU can be used: {FAULT}."]
    assert devices.device_name(torch.device("cpu")) == "CPU, since the GPU failed"


def test_asking_for_the_gpu_gives_the_cause(plain_path):
    with pytest.raises(InputError, match="no kernel image"):
        rangescope.load(plain_path, "cuda")


def test_asking_for_the_cpu_never_tries_the_gpu(plain_path, caplog):
    rangescope.load(plain_path, "cpu")
    assert caplog.messages == []
    assert devices.device_name(torch.device("cpu")) == "CPU"
