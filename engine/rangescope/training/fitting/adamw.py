"""AdamW for a training that lasts seconds.

PyTorch's own class imports its compiler when it is first used, which would be a fifth of a whole fit's time.
"""

from typing import Any

import torch
from torch.optim.adamw import adamw


class FusedAdamW(torch.optim.Optimizer):
    """It takes the same steps as `torch.optim.AdamW(fused=True)`. Each group must give its `weight_decay`."""

    def __init__(self, groups: list[dict[str, Any]], learning_rate: float) -> None:
        super().__init__(groups, {"lr": learning_rate})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        self.param_groups.append(self.defaults | param_group)
        for weight in param_group["params"]:
            self.state[weight] = {
                "mean": torch.zeros_like(weight),
                "mean_square": torch.zeros_like(weight),
                "steps": weight.new_zeros(()),
            }

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            states = [self.state[weight] for weight in weights]
            adamw(
                weights,
                grads=[weight.grad for weight in weights],
                exp_avgs=[state["mean"] for state in states],
                exp_avg_sqs=[state["mean_square"] for state in states],
                max_exp_avg_sqs=[],
                state_steps=[state["steps"] for state in states],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=group["lr"],
                weight_decay=group["weight_decay"],
                eps=1e-8,
                maximize=False,
            )
