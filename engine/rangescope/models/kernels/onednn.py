"""Layers on oneDNN, which on AMD processors multiplies twice as fast as the MKL behind `torch.nn.Linear`."""

import platform
from typing import Any

import torch
from torch import Tensor, nn

_BUILT_IN = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


def is_available(device: torch.device) -> bool:
    return bool(_BUILT_IN and device.type == "cpu" and torch.backends.mkldnn.enabled)


def swap(layer: nn.Module, following: nn.Module | None, *, gelu: bool, frozen: bool) -> nn.Module | None:
    """A faster stand-in for the layer, and for the GELU after it if there is one."""
    if isinstance(layer, nn.Linear):
        return _OneDnnLinear(layer, frozen, gelu)
    if frozen and isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
        vars(layer)["fused"] = _FusedConvolution(nn.utils.fuse_conv_bn_eval(layer, following))
    return None


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    operation, variant = ("gelu", "none") if gelu else ("none", "")  # the exact GELU, with no approximation
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, operation, [], variant)
    return result


class _DifferentiableProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return product(x, weight, bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        (gradient,), (x, weight) = gradients, context.saved_tensors
        for_input, _, for_bias = context.needs_input_grad
        return (
            product(gradient, weight.T) if for_input else None,
            product(gradient.T, x.T),
            gradient.sum(0) if for_bias else None,
        )


class _OneDnnLinear(nn.Linear):
    """Shares its parameters with the layer that it stands in for, and may take on the GELU after it."""

    def __init__(self, layer: nn.Linear, frozen: bool, gelu: bool) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias, self.gelu = layer.weight, layer.bias, gelu
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024) if frozen else None

    def forward(self, input: Tensor) -> Tensor:
        if self.packed is not None and not input.requires_grad:
            return product(input.contiguous(), self.packed, self.bias, self.gelu)
        rows = input.reshape(-1, self.in_features)
        result: Tensor = _DifferentiableProduct.apply(rows, self.weight, self.bias)  # type: ignore[no-untyped-call]
        result = nn.functional.gelu(result) if self.gelu else result
        return result.view(*input.shape[:-1], self.out_features)


class _FusedConvolution:
    def __init__(self, layer: nn.Conv2d) -> None:
        self._layer, self._packed = layer, dict[torch.Size, Tensor]()
        self._geometry = list(layer.padding), list(layer.stride), list(layer.dilation), layer.groups

    def __call__(self, x: Tensor, added: Tensor | None, relu: bool) -> Tensor:
        operations, shape = torch.ops.mkldnn, x.shape[1:]
        if shape not in self._packed:
            self._packed[shape] = operations._reorder_convolution_weight(self._layer.weight, *self._geometry, x.shape)
        arguments = self._packed[shape], self._layer.bias, *self._geometry
        result: Tensor = (
            operations._convolution_pointwise(x, *arguments, "relu" if relu else "none", [], "")
            if added is None
            else operations._convolution_pointwise.binary(x, added, *arguments, "add", None, "relu", [], "")
        )
        return result
