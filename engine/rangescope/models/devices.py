"""Where a model runs, how much it takes on at once, and how values reach the device and come back."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.errors import InputError

T = TypeVar("T")

_MOST_CPU_THREADS = 4  # beyond which larger blocks would no longer stay in cache
_FREE_BYTES_A_VALUE = 256  # a block's few live activations then take about a tenth of the free memory
_MOST_CUDA_VALUES = 1 << 26


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device {name!r} is not known. Choose auto, cpu or cuda.")
    if name == "cpu":
        return torch.device("cpu")
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() and not _gpu_fault() else "cpu")
    if not torch.cuda.is_available():
        raise InputError(
            "CUDA is not available: no GPU was found, or this PyTorch is a CPU build. Use the CPU.", options=["device"]
        )
    if fault := _gpu_fault():
        raise InputError(f"The GPU cannot be used: {fault}. Use the CPU.", options=["device"])
    return torch.device("cuda")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA, {torch.cuda.get_device_name(device)}"
    was_tried = _gpu_fault.cache_info().currsize > 0
    return "CPU, since the GPU failed" if was_tried and _gpu_fault() else "CPU"


@cache
def _gpu_fault() -> str:
    """Why the GPU cannot compute, or "" if it can. A card that is too old for this PyTorch is found, and then fails."""
    try:
        with warnings.catch_warnings(action="ignore"):  # PyTorch's own run to a dozen lines
            _compute_on_gpu()
    except (RuntimeError, AssertionError) as error:
        fault = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        logging.getLogger(__name__).warning("The GPU failed, so only the CPU can be used: %s.", fault)
        return fault
    return ""


def _compute_on_gpu() -> None:
    """A kernel of PyTorch's own and one of cuBLAS's, waited for."""
    ones = torch.ones(8, 8, device="cuda")
    (ones @ ones).sigmoid().sum().item()


def block_values(device: torch.device) -> int:
    """How many activations one layer should make at once: on a CPU they must stay in cache, and a GPU must be full."""
    if device.type == "cuda":
        return min(torch.cuda.mem_get_info()[0] // _FREE_BYTES_A_VALUE, _MOST_CUDA_VALUES)
    # glibc maps fresh pages for anything larger than it has yet freed, which would cost a quarter of the speed.
    torch.empty(31 << 20, dtype=torch.uint8)
    return min(torch.get_num_threads(), _MOST_CPU_THREADS) << 19


def uploaded(tensor: Tensor, device: torch.device) -> Tensor:
    """The tensor on the device. To a GPU it goes through pinned memory, so as not to wait for the GPU's work."""
    if device.type != "cuda" or not tensor.numel():
        return tensor.to(device)
    pinned = torch.empty_like(tensor, pin_memory=True)
    computing = torch.cuda.current_stream()
    copying = _streams()[0]
    with torch.cuda.stream(copying):
        copy = pinned.copy_(tensor).to(device, non_blocking=True)
    computing.wait_stream(copying)
    copy.record_stream(computing)
    return copy


def to_device(values: ArrayLike, dtype: torch.dtype, device: torch.device) -> Tensor:
    return uploaded(torch.tensor(np.ascontiguousarray(values), dtype=dtype), device)


def on_host(results: Iterable[tuple[T, Tensor]]) -> Iterator[tuple[T, Floats]]:
    """Each labelled tensor as an array. A GPU's comes one step late, so that it is used while the next is computed."""
    late: list[tuple[T, Tensor, torch.cuda.Event]] = []

    def arrived() -> tuple[T, Floats]:
        label, copy, done = late.pop(0)
        done.synchronize()
        return label, copy.numpy()

    for label, result in results:
        if not result.is_cuda:
            yield label, result.numpy()
            continue
        copying = _streams()[1]
        copying.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(copying):
            copy = torch.empty(result.shape, dtype=result.dtype, pin_memory=True).copy_(result, non_blocking=True)
        result.record_stream(copying)
        late.append((label, copy, copying.record_event()))
        if len(late) > 1:
            yield arrived()
    if late:
        yield arrived()


@cache
def _streams() -> tuple[torch.cuda.Stream, torch.cuda.Stream]:
    """One stream for copies to the GPU, and one for copies from it."""
    return torch.cuda.Stream(), torch.cuda.Stream()
