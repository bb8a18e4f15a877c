"""Layers for NVIDIA's tensor cores, which are many times faster than FP32 but keep only 11 bits of each factor.

So each factor is cut into a high and a low half, and three products of halves are summed in FP32. That is as exact
as FP32 to within a few units in its last place. Small inputs, and machines where Triton cannot compile, use PyTorch's
own layers.
"""

import logging
import math
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_FEWEST_VALUES = 1 << 21  # with fewer, launching costs more than computing, and compiling would be felt
_TILE = 128  # the side of the square of outputs that one program computes
_DEPTH = 32  # how many inputs it multiplies at each step
_BLOCK = 1024  # how many values one program splits into halves
_NORM_ROWS = 4  # how many rows one program normalises
_WIDEST_NORM = 2048
_HEAD_DEPTHS = (16, 32, 64)
_MOST_TOKENS = 32
# Compute capabilities
_FIRST_WITH_TF32 = (8, 0)
_FIRST_WITH_LARGE_TILES = 9


def swap(layer: nn.Module, following: nn.Module | None, *, gelu: bool, frozen: bool) -> nn.Module | None:
    """A faster stand-in for the layer, and for the GELU after it if there is one."""
    if isinstance(layer, nn.Linear) and layer.in_features % _DEPTH == 0 and layer.bias is not None:
        return _Linear(layer, gelu)
    if isinstance(layer, nn.LayerNorm) and len(layer.weight) <= _WIDEST_NORM:
        return _LayerNorm(layer, gelu)
    if isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d) and torch.backends.cudnn.is_available():
        vars(layer)["fused"] = _SplitConvolution(nn.utils.fuse_conv_bn_eval(layer, following))
    return None


@cache
def compiled_kernels() -> Any:
    """The module of kernels, or None if they cannot run here. Triton fails in many ways without a C compiler."""
    if torch.cuda.get_device_capability() < _FIRST_WITH_TF32:
        return None
    try:
        from rangescope.models.kernels import triton_kernels

        x = torch.ones(_NORM_ROWS, _DEPTH, device="cuda")
        triton_kernels.layer_norm[(1,)](x, x, x, x.clone(), _NORM_ROWS, 1.0, _DEPTH, _DEPTH, _NORM_ROWS, False)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # noqa: BLE001
        logging.getLogger(__name__).info("Using PyTorch's own CUDA kernels, since Triton cannot run: %s", error)
        return None
    return triton_kernels


def short_attention(qkv: Tensor, heads: int) -> Tensor | None:
    """Self-attention over a few tokens, or None if this kernel does not apply.

    PyTorch's own works on 64 tokens at a time, and MiTREE has about a dozen.
    """
    count, tokens, _ = qkv.shape
    width = qkv.shape[2] // 3
    fits = qkv.is_cuda and tokens <= _MOST_TOKENS and width // heads in _HEAD_DEPTHS
    kernels = _kernels_for(qkv, qkv.numel()) if fits else None
    if not kernels:
        return None
    out = qkv.new_empty(count, tokens, width)
    padded = 16 if tokens <= 16 else _MOST_TOKENS
    depth = width // heads
    kernels.attention[(count * heads,)](qkv.contiguous(), out, tokens, padded, heads, depth, depth**-0.5, num_warps=1)
    return out


def _programs(size: int, each: int) -> int:
    """How many it takes to cover `size` items, if one takes `each`."""
    return math.ceil(size / each)


def _kernels_for(x: Tensor, values: int) -> Any:
    """The module of kernels, or None if the work is too small for them or needs gradients."""
    return compiled_kernels() if values >= _FEWEST_VALUES and not x.requires_grad else None


def _halves(whole: Tensor) -> tuple[Tensor, Tensor]:
    high = whole.half().float()
    return high, whole - high


class _Linear(nn.Linear):
    def __init__(self, layer: nn.Linear, gelu: bool) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight = layer.weight
        self.bias = layer.bias
        self.gelu = gelu
        high, low = _halves(layer.weight.detach())
        self.halves = torch.cat([high, low], dim=1).half()
        self.exact = not low.any()
        # Deeper steps hide the reading of what is added, where the GPU has the shared memory for them.
        roomy = torch.cuda.get_device_capability()[0] == _FIRST_WITH_LARGE_TILES
        self.adding_depth = 2 * _DEPTH if roomy and layer.in_features % (2 * _DEPTH) == 0 else _DEPTH

    def forward(self, input: Tensor) -> Tensor:
        return self.plus(input, None)

    def plus(self, x: Tensor, added: Tensor | None) -> Tensor:
        rows = x.numel() // self.in_features
        if not (kernels := _kernels_for(x, rows * max(self.weight.shape))):
            result = functional.linear(x, self.weight, self.bias)
            result = functional.gelu(result) if self.gelu else result
            return result if added is None else result.add_(added)
        out = x.new_empty(*x.shape[:-1], self.out_features)
        kernels.linear[(_programs(rows, _TILE) * _programs(self.out_features, _TILE),)](
            x.contiguous(), self.halves, self.bias, out if added is None else added.contiguous(), out, rows,
            self.in_features, self.out_features, _TILE, _DEPTH if added is None else self.adding_depth,
            self.exact, self.gelu, added is not None, num_warps=8, num_stages=3,
        )  # fmt: skip
        return out


class _LayerNorm(nn.LayerNorm):
    def __init__(self, layer: nn.LayerNorm, gelu: bool) -> None:
        super().__init__(len(layer.weight), layer.eps, device="meta")
        self.weight = layer.weight
        self.bias = layer.bias
        self.gelu = gelu

    def forward(self, input: Tensor) -> Tensor:
        if not (kernels := _kernels_for(input, input.numel())):
            result = super().forward(input)
            return functional.gelu(result) if self.gelu else result
        width = len(self.weight)
        out = input.new_empty(input.shape)
        rows = input.numel() // width
        padded = 1 << (width - 1).bit_length()
        kernels.layer_norm[(_programs(rows, _NORM_ROWS),)](
            input.contiguous(), self.weight, self.bias, out, rows, self.eps, width, padded, _NORM_ROWS, self.gelu
        )
        return out


class _SplitConvolution:
    """By default cuDNN rounds to TF32, which has FP16's 11 bits. Given halves as extra channels, it loses nothing."""

    def __init__(self, layer: nn.Conv2d) -> None:
        high, low = _halves(layer.weight.detach())
        self._layer = layer
        self._weight = torch.cat([high, high, low], 1).contiguous(memory_format=torch.channels_last)

    def __call__(self, x: Tensor, added: Tensor | None, relu: bool) -> Tensor:
        count, channels, *sides = x.shape
        layer = self._layer
        if kernels := _kernels_for(x, x.numel()):
            pixels = x.permute(0, 2, 3, 1).contiguous()
            halves = x.new_empty(count, *sides, 3 * channels)
            kernels.channel_halves[(_programs(x.numel(), _BLOCK),)](pixels, halves, x.numel(), channels, _BLOCK)
            halves = halves.permute(0, 3, 1, 2)
        else:
            high, low = _halves(x)
            halves = torch.cat([high, low, high], dim=1)
        geometry: Any = layer.bias, layer.stride, layer.padding, layer.dilation, layer.groups
        if added is not None:
            return torch.cudnn_convolution_add_relu(halves, self._weight, added, 1, *geometry)
        return (torch.cudnn_convolution_relu if relu else functional.conv2d)(halves, self._weight, *geometry)
