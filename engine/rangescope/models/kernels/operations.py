"""Steps of the networks that have a quicker form than the obvious one."""

import torch
from torch import Tensor, nn

from rangescope.models.kernels import onednn, tensor_cores

_MANY_ROWS = 64  # from here, oneDNN's product is the quicker
_MANY_OUTPUTS = 1 << 16  # a smaller product gains too little to pay for compiling its kernel
_CHUNK = 32  # how many values share one maximum in `top_values`
_JOINED = 3  # how many sequences attend as one


class Residual(nn.Sequential):
    """Layers whose result is added to their input."""

    def forward(self, input: Tensor) -> Tensor:
        *layers, last = self
        x = input
        for layer in layers:
            x = layer.forward(x)
        return plus(last, x, input)


def plus(layer: nn.Module, x: Tensor, added: Tensor) -> Tensor:
    """`layer(x) + added`, in one pass if the layer has a `plus` method."""
    fused = getattr(type(layer), "plus", None)
    result: Tensor = fused(layer, x, added) if fused else layer.forward(x).add_(added)
    return result


def convolved(
    layer: nn.Module, norm: nn.Module, x: Tensor, added: Tensor | None = None, *, relu: bool = True
) -> Tensor:
    """`relu(norm(layer(x)) + added)`, in one pass if the layer has a fused kernel. With `added`, `relu` must be on."""
    if fused := vars(layer).get("fused"):
        result: Tensor = fused(x, added, relu)
        return result
    plain: Tensor = norm(layer(x)) if added is None else norm(layer(x)) + added
    return plain.relu_() if relu else plain


def output_rows(layer: nn.Module, latent: Tensor, rows: Tensor | None) -> Tensor:
    """A linear layer's outputs [..., k] for `latent` [..., width]: all of them, or the k that `rows` indexes.

    In training, `rows` may be [groups, k] for `latent` [groups, n, width], so that each group has its own.
    """
    if rows is None:
        outputs: Tensor = layer(latent)
        return outputs
    assert isinstance(layer, nn.Linear)
    if rows.dim() == 2:
        return (latent @ nn.functional.embedding(rows, layer.weight).mT).add_(layer.bias[rows].unsqueeze(-2))
    many = len(rows) >= _MANY_ROWS and onednn.is_available(latent.device) and not layer.weight.requires_grad
    if many and not onednn.is_worth_compiling(latent, len(rows)):
        return nn.functional.linear(latent, nn.functional.embedding(rows, layer.weight), layer.bias[rows])
    if many:
        # oneDNN compiles a kernel for each size, so sizes are rounded up to a few.
        padded = nn.functional.pad(rows, (0, -len(rows) % _MANY_ROWS))
        weights = nn.functional.embedding(padded, layer.weight)
        if latent.dim() == 2:
            return onednn.product(latent, weights, layer.bias[padded])[:, : len(rows)]
    # From here on each row's outputs lie together in memory, as maps and rasters want them.
    biases = layer.bias[rows].unsqueeze(-1)
    if many:
        by_row = onednn.product(weights, latent.flatten(0, -2).contiguous())[: len(rows)].add_(biases)
        return by_row.view(len(rows), *latent.shape[:-1]).movedim(0, -1)
    weights = nn.functional.embedding(rows, layer.weight)
    return (weights.expand(*latent.shape[:-2], -1, -1) @ latent.mT).add_(biases).mT


def host_product(weights: Tensor, x: Tensor) -> Tensor:
    """`weights @ x.T` for two matrices on the CPU, without gradients. The count of `weights` may vary freely."""
    count = len(weights)
    if count < _MANY_ROWS or len(x) * count < _MANY_OUTPUTS or not onednn.is_available(x.device):
        return weights @ x.T
    padded = nn.functional.pad(weights, (0, 0, 0, -count % _MANY_ROWS))  # to one of a few sizes
    return onednn.product(padded, x.contiguous())[:count]


def self_attention(qkv: Tensor, heads: int, *, fast: bool = False) -> Tensor:
    """[n, tokens, 3 * width] to [n, tokens, width].

    A dozen tokens cost mostly overhead. With `fast`, a CPU runs a few sequences as one, with a mask between them.
    """
    if fast and (attended := tensor_cores.short_attention(qkv, heads)) is not None:
        return attended
    count, tokens, _ = qkv.shape
    mask = None
    joined = fast and count >= _JOINED and qkv.device.type == "cpu"
    if joined and (rest := count % _JOINED):
        return torch.cat([self_attention(qkv[:-rest], heads, fast=True), self_attention(qkv[-rest:], heads)])
    if joined:
        qkv = qkv.reshape(count // _JOINED, _JOINED * tokens, -1)
        mask = torch.block_diag(*torch.ones(_JOINED, tokens, tokens)).log()
    query, key, value = qkv.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    by_head = nn.functional.scaled_dot_product_attention(query, key, value, mask)
    return by_head.transpose(1, 2).reshape(count, tokens, -1)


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
