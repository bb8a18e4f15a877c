"""Layers on oneDNN, which on AMD processors multiplies twice as fast as the MKL behind `torch.nn.Linear`.

PyTorch reaches it through private operators, which any release may change. So each is tried once against the plain
layer, and the plain layer is used if it fails or differs.
"""

import logging
import platform
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_BUILT_IN = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
# With AVX2's 16 registers, a GELU within the product costs three times as much as one after it.
_FUSES_GELU = torch.backends.cpu.get_cpu_capability() == "AVX512"
_TYPICAL_ROWS = 1024  # a hint for the layout of packed weights
_FEW_POINTS = 48  # one place in every week, as for a click
_FEW_MULTIPLICATIONS = 16_000_000
_PROBE_TOLERANCE = 1e-4  # tight enough to tell the exact GELU from its approximation


def is_available(device: torch.device) -> bool:
    return bool(_BUILT_IN and device.type == "cpu" and torch.backends.mkldnn.enabled and _products_work())


def is_worth_compiling(x: Tensor, outputs: int) -> bool:
    """oneDNN compiles a kernel for each size of product, which takes longer than a small product does."""
    return x.shape[:-1].numel() > _FEW_POINTS or x.numel() * outputs > _FEW_MULTIPLICATIONS


def swap(layer: nn.Module, following: nn.Module | None, *, gelu: bool, frozen: bool) -> nn.Module | None:
    """A faster stand-in for the layer, and for the GELU after it if there is one."""
    if isinstance(layer, nn.Linear):
        return _OneDnnLinear(layer, frozen, gelu)
    if frozen and isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d) and _convolutions_work():
        fused = nn.utils.fuse_conv_bn_eval(layer, following)
        geometry = [list(fused.padding), list(fused.stride), list(fused.dilation), fused.groups]
        vars(layer)["fused"] = _FusedConvolution(fused.weight, fused.bias, geometry)
    return None


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """`x @ weight.T + bias`, and then the exact GELU if asked."""
    operation = "gelu" if gelu else "none"
    approximation = "none" if gelu else ""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, operation, [], approximation)
    return result


def _packed(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _TYPICAL_ROWS)
    return packed


class _DifferentiableProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return product(x, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        (gradient,) = gradients
        x, weight = context.saved_tensors
        for_input, _, for_bias = context.needs_input_grad
        return (
            product(gradient, weight.T) if for_input else None,
            product(gradient.T, x.T),
            gradient.sum(0) if for_bias else None,
        )


class _OneDnnLinear(nn.Linear):
    """Shares its parameters with the layer that it stands in for, and may take on the GELU after it."""

    def __init__(self, layer: nn.Linear, frozen: bool, gelu: bool) -> None:
        nn.Module.__init__(self)  # `nn.Linear` would first draw weights of its own
        self.in_features = layer.in_features
        self.out_features = layer.out_features
        self.weight = layer.weight
        self.bias = layer.bias
        self.gelu = gelu
        self.packed = _packed(layer.weight) if frozen else None

    def forward(self, input: Tensor) -> Tensor:
        if self.packed is not None and not input.requires_grad:
            if not is_worth_compiling(input, self.out_features):
                plain = functional.linear(input, self.weight, self.bias)
                return functional.gelu(plain) if self.gelu else plain
            outputs = product(input.contiguous(), self.packed, self.bias, self.gelu and _FUSES_GELU)
            return functional.gelu(outputs) if self.gelu and not _FUSES_GELU else outputs
        rows = input.reshape(-1, self.in_features)
        linear: Tensor = _DifferentiableProduct.apply(rows, self.weight, self.bias)  # type: ignore[no-untyped-call]
        result: Tensor = functional.gelu(linear) if self.gelu else linear
        return result.view(*input.shape[:-1], self.out_features)


class _FusedConvolution:
    """A convolution, an optional sum and an optional ReLU, in one pass."""

    def __init__(self, weight: Tensor, bias: Tensor | None, geometry: list[Any]) -> None:
        """`geometry` is the padding, stride, dilation and groups."""
        self._weight = weight
        self._bias = bias
        self._geometry = geometry
        self._packed: dict[torch.Size, Tensor] = {}  # by the shape of one input

    def __call__(self, x: Tensor, added: Tensor | None, relu: bool) -> Tensor:
        operations = torch.ops.mkldnn
        shape = x.shape[1:]
        if shape not in self._packed:
            self._packed[shape] = operations._reorder_convolution_weight(self._weight, *self._geometry, x.shape)
        arguments = self._packed[shape], self._bias, *self._geometry
        if added is None:
            plain: Tensor = operations._convolution_pointwise(x, *arguments, "relu" if relu else "none", [], "")
            return plain
        try:
            summed: Tensor = operations._convolution_pointwise.binary(x, added, *arguments, "add", None, "relu", [], "")
        except RuntimeError:  # torch 2.10 cannot add within a convolution of very few pixels
            return self(x, None, relu=False).add_(added).relu_()
        return summed


@cache
def _products_work() -> bool:
    def pairs() -> list[tuple[Tensor, Tensor]]:
        x = _sample(5, 8)
        weight = _sample(6, 8)
        bias = _sample(6)
        plain = functional.linear(x, weight, bias)
        return [
            (product(x, weight, bias), plain),
            (product(x, _packed(weight), bias, gelu=True), functional.gelu(plain)),
            (product(plain.T, x.T), plain.T @ x),
        ]

    return _agree(pairs)


@cache
def _convolutions_work() -> bool:
    def pairs() -> list[tuple[Tensor, Tensor]]:
        x = _sample(2, 3, 4, 4).contiguous(memory_format=torch.channels_last)
        weight = _sample(3, 3, 3, 3)
        bias = _sample(3)
        plain = functional.conv2d(x, weight, bias, padding=1)
        fused = _FusedConvolution(weight, bias, [[1, 1], [1, 1], [1, 1], 1])
        return [
            (fused(x, None, relu=False), plain),
            (fused(x, None, relu=True), plain.relu()),
            (fused(x, x, relu=True), (plain + x).relu()),
        ]

    return _agree(pairs)


def _agree(pairs: Callable[[], list[tuple[Tensor, Tensor]]]) -> bool:
    """Whether each fast result equals the plain one beside it."""
    try:
        return all(torch.allclose(fast, plain, rtol=0, atol=_PROBE_TOLERANCE) for fast, plain in pairs())
    except (AttributeError, RuntimeError, TypeError) as error:
        logging.getLogger(__name__).info("Using PyTorch's plain layers, since oneDNN's operators failed: %s", error)
        return False


def _sample(*shape: int) -> Tensor:
    """Varied numbers from -1 to 1, which leave the random generator's state alone."""
    return torch.arange(torch.Size(shape).numel(), dtype=torch.float32, device="cpu").sin().view(shape)
