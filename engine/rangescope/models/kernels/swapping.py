"""Giving a network the fastest layers that its device has. Its weights keep their names, so it saves as it was."""

from typing import TypeVar

import torch
from torch import Tensor, nn

from rangescope.models.kernels import onednn, tensor_cores

Network = TypeVar("Network", bound=nn.Module)


def accelerate(network: nn.Module, device: torch.device, *, frozen: bool) -> None:
    """Swap its layers for faster ones, in place. `frozen` promises that the weights will not change."""
    if onednn.is_available(device):
        swap = onednn.swap
    elif frozen and device.type == "cuda":
        swap = tensor_cores.swap
    else:
        return
    for parent in list(network.modules()):
        names = [name for name, _ in parent.named_children()]
        for name, next_name in zip(names, [*names[1:], ""], strict=False):
            following = getattr(parent, next_name, None)
            gelu = isinstance(parent, nn.Sequential) and isinstance(following, nn.GELU)
            if faster := swap(getattr(parent, name), following, gelu=gelu, frozen=frozen):
                setattr(parent, name, faster)
                if gelu:
                    setattr(parent, next_name, nn.Identity())


def check_depth(blocks: int, weights: dict[str, Tensor]) -> None:
    """Building a network of a million blocks would take minutes, only to find that its weights are missing."""
    if not 0 <= blocks <= len(weights):
        raise RuntimeError("more blocks than weights")


def frozen(network: Network, weights: dict[str, Tensor], device: torch.device) -> Network:
    """Fill a network that was built on the meta device with copies of `weights`, ready for inference alone."""
    copies = {
        name: weight.to(device, torch.float32 if weight.is_floating_point() else weight.dtype, copy=True)
        for name, weight in weights.items()
    }
    network.load_state_dict(copies, assign=True)
    accelerate(network.eval().requires_grad_(False), device, frozen=True)
    return network
