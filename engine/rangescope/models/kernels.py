"""Faster arithmetic for networks, chosen by what the processor has. Each gives the plain answer, up to rounding."""

import platform
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from rangescope.errors import InputError

_CHUNK = 32
_JOINED = 3
Network = TypeVar("Network", bound=nn.Module)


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


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    operation, variant = ("gelu", "none") if gelu else ("none", "")  # the exact GELU, with no approximation
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, operation, [], variant)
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
    """Shares its parameters with the layer that it stands in for, and may take on the GELU after it."""

    def __init__(self, layer: nn.Linear, frozen: bool, gelu: bool) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias, self.gelu = layer.weight, layer.bias, gelu
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024) if frozen else None

    def forward(self, input: Tensor) -> Tensor:
        rows = input.reshape(-1, self.in_features)
        if self.packed is None or rows.requires_grad:
            product: Tensor = _DifferentiableProduct.apply(rows, self.weight, self.bias)  # type: ignore[no-untyped-call]
            product = nn.functional.gelu(product) if self.gelu else product
        else:
            product = _product(rows, self.packed, self.bias, self.gelu)
        return product if input.dim() == 2 else product.view(*input.shape[:-1], self.out_features)


def accelerate(network: nn.Module, device: torch.device, *, frozen: bool) -> None:
    """Swap the network's linear layers for faster ones. `frozen` promises that the weights will not change."""
    if has_onednn(device):
        for parent in list(network.modules()):
            children = [*parent.named_children(), ("", nn.Identity())]
            for (name, layer), (next_name, following) in pairwise(children):
                if isinstance(layer, nn.Linear):
                    gelu = isinstance(parent, nn.Sequential) and isinstance(following, nn.GELU)
                    setattr(parent, name, _OneDnnLinear(layer, frozen, gelu))
                    if gelu:
                        setattr(parent, next_name, nn.Identity())
                elif frozen and isinstance(layer, nn.Conv2d) and isinstance(following, nn.BatchNorm2d):
                    layer.forward = _folded_convolution(layer, following)  # type: ignore[method-assign, assignment]
                    following.forward = nn.Identity().forward  # type: ignore[method-assign]


def _folded_convolution(convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> Callable[[Tensor], Tensor]:
    """The pair as one convolution. The modules keep their own weights, so the network still saves as it was."""
    folded = nn.utils.fuse_conv_bn_eval(convolution, norm)
    geometry = list(folded.padding), list(folded.stride), list(folded.dilation), folded.groups
    packed: dict[torch.Size, Tensor] = {}

    def convolve(x: Tensor) -> Tensor:
        if x.shape[1:] not in packed:
            packed[x.shape[1:]] = torch.ops.mkldnn._reorder_convolution_weight(folded.weight, *geometry, list(x.shape))
        result: Tensor = torch.ops.mkldnn._convolution_pointwise(
            x, packed[x.shape[1:]], folded.bias, *geometry, "none", [], ""
        )
        return result

    return convolve


def frozen(network: Network, weights: dict[str, Tensor], device: torch.device) -> Network:
    """Fill a network that was built on the meta device with copies of `weights`, ready for inference alone."""
    copies = {
        name: weight.to(device, torch.float32 if weight.is_floating_point() else weight.dtype, copy=True)
        for name, weight in weights.items()
    }
    network.load_state_dict(copies, assign=True)
    accelerate(network.eval().requires_grad_(False), device, frozen=True)
    return network


def output_rows(layer: nn.Module, latent: Tensor, rows: Tensor | None) -> Tensor:
    """A linear layer, or only some of its outputs."""
    if rows is None:
        outputs: Tensor = layer(latent)
        return outputs
    assert isinstance(layer, nn.Linear)
    return (latent @ nn.functional.embedding(rows, layer.weight).mT).add_(layer.bias[rows].unsqueeze(-2))


def self_attention(qkv: Tensor, heads: int, *, joined: bool = False) -> Tensor:
    """[n, tokens, 3 * width] to [n, tokens, width].

    On a CPU a dozen tokens cost mostly overhead, so `joined` runs a few sequences as one, with a mask between them.
    """
    count, tokens, _ = qkv.shape
    mask, joined = None, joined and count >= _JOINED and qkv.device.type == "cpu"
    if joined and (rest := count % _JOINED):
        return torch.cat([self_attention(qkv[:-rest], heads, joined=True), self_attention(qkv[-rest:], heads)])
    if joined:
        qkv = qkv.reshape(count // _JOINED, _JOINED * tokens, -1)
        mask = torch.block_diag(*torch.ones(_JOINED, tokens, tokens)).log()
    query, key, value = qkv.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    return (
        nn.functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).reshape(count, tokens, -1)
    )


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
