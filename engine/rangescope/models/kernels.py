"""Faster arithmetic for networks, chosen by what the processor has. Each gives the plain answer, up to rounding."""

import platform
from typing import Any

import torch
from torch import Tensor, nn

from rangescope.errors import InputError

_CHUNK = 32


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f"The device {name!r} is not known. Choose auto, cpu or cuda.")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("CUDA is not available: no GPU was found, or this PyTorch is a CPU build. Use the device cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def has_onednn(device: torch.device) -> bool:
    """On AMD processors oneDNN multiplies twice as fast as the MKL behind `torch.nn.Linear`."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and x86 and bool(torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return result


class _DifferentiableProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        (gradient,), (x, weight) = gradients, context.saved_tensors
        for_input, _, for_bias = context.needs_input_grad
        return (
            _product(gradient, weight.T) if for_input else None,
            _product(gradient.T, x.T),
            gradient.sum(0) if for_bias else None,
        )


class _OneDnnLinear(nn.Linear):
    """Shares its parameters with the layer that it stands in for."""

    def __init__(self, layer: nn.Linear, frozen: bool) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias = layer.weight, layer.bias
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024) if frozen else None

    def forward(self, input: Tensor) -> Tensor:
        rows = input.reshape(-1, self.in_features)
        if self.packed is None or rows.requires_grad:
            product: Tensor = _DifferentiableProduct.apply(rows, self.weight, self.bias)  # type: ignore[no-untyped-call]
        else:
            product = _product(rows, self.packed, self.bias)
        return product if input.dim() == 2 else product.view(*input.shape[:-1], self.out_features)


def accelerate(network: nn.Module, device: torch.device, *, frozen: bool) -> None:
    """Swap the network's linear layers for faster ones. `frozen` promises that the weights will not change."""
    if has_onednn(device):
        for parent in list(network.modules()):
            for name, layer in parent.named_children():
                if isinstance(layer, nn.Linear):
                    setattr(parent, name, _OneDnnLinear(layer, frozen))


def top_values(values: Tensor, count: int) -> Tensor:
    """The largest values of each row of [points, species], unsorted.

    They lie within the `count` chunks with the largest maxima, and finding maxima is far cheaper than `topk`.
    """
    chunks = values.shape[1] // _CHUNK
    if chunks > 2 * count:
        chunked = values[:, : chunks * _CHUNK].unflatten(1, (_CHUNK, chunks))
        best = chunked.amax(1).topk(count, sorted=False).indices
        candidates = chunked.gather(2, best.unsqueeze(1).expand(-1, _CHUNK, -1)).flatten(1)
        values = torch.cat([candidates, values[:, chunks * _CHUNK :]], dim=1)
    return values.topk(min(count, values.shape[1]), sorted=False).values
