"""Muon (Jordan et al. 2024): momentum, with each matrix's update made orthogonal.

PyTorch's own always does this in bfloat16. That is three times as fast as FP32 on a processor with that type, and
thirty times slower on one without.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_ADAM_RMS = 0.2  # the typical size of AdamW's update, which lets both share one learning rate
_HAS_BFLOAT16 = (
    torch.backends.cpu.get_cpu_capability() == "AVX512"
    and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()  # private, so a release may drop it
)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], learning_rate: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": learning_rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in group["params"]:
                if matrix.grad is None:
                    continue
                momentum = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                update = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update, alpha=group["lr"] * _ADAM_RMS * max(matrix.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if is_tall else matrix
    wide = wide / wide.norm().clamp(min=1e-12)
    if _HAS_BFLOAT16 and matrix.is_cpu:
        wide = wide.bfloat16()
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = wide @ wide.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        wide = torch.addmm(wide, polynomial, wide, beta=linear)
    return (wide.T if is_tall else wide).to(matrix.dtype)
