"""The training loop: optimisers, schedule, validation and resuming. It knows no particular model."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from rangescope.errors import ModelError
from rangescope.training.checkpoints import Checkpoint, RunState

_CHECKPOINT_SECONDS = 30
_WARM_UP = 0.02
_GRADIENT_NORM = 1.0


class Task(Protocol):
    network: nn.Module
    auxiliary: nn.Module  # learned beside the network, and no part of the finished model
    identity: str  # differs whenever the data or settings do, so that a checkpoint resumes only its own run

    def optimisers(self) -> list[torch.optim.Optimizer]: ...

    def loss(self, random: np.random.Generator) -> Tensor:
        """The objective on one random training batch."""

    def validation_loss(self) -> float | None:
        """On the same held-out examples each time. None if nothing is held out."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    validations: int = 20
    # The rate is halved after this many validations without gain. With None, it rises briefly and then falls to zero.
    patience: int | None = None

    def rate(self, step: int, halvings: int) -> float:
        """As a share of the full learning rate."""
        if self.patience is not None:
            return float(0.5**halvings)
        return min((step + 1) / (_WARM_UP * self.steps), 1) * (1 - step / self.steps)

    def validates_after(self, steps_done: int) -> bool:
        return (self.steps - steps_done) % max(1, self.steps // self.validations) == 0


@dataclass(frozen=True)
class TrainingProgress:
    """How far a run has come.

    Attributes:
        step: The steps that are done.
        steps: The steps of the whole run.
        loss: The loss of the latest batch.
        validation_loss: The latest loss on the held-out blocks, or None if there is none.
        validated: Whether this step was followed by a validation.
    """

    step: int
    steps: int
    loss: float
    validation_loss: float | None
    validated: bool


def fit(
    task: Task,
    schedule: Schedule,
    seed: int,
    checkpoint_path: Path | None,
    resume: bool,
    report: Callable[[TrainingProgress], None],
) -> float | None:
    """Train, leave the network with the weights that validated best, and give their validation loss.

    A step's batch depends only on the seed and its number, so a resumed run ends as an unbroken one does.
    """
    optimisers = task.optimisers()
    full_rates = [[group["lr"] for group in optimiser.param_groups] for optimiser in optimisers]
    checkpoint = None
    if checkpoint_path:
        checkpoint = Checkpoint(checkpoint_path, task.identity, task.network, task.auxiliary, optimisers)
    state = checkpoint.restore() if checkpoint and resume else RunState()
    saved_at = -math.inf
    while state.step < schedule.steps:
        for optimiser, rates in zip(optimisers, full_rates, strict=True):
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * schedule.rate(state.step, state.halvings)
        loss = take_step(task, optimisers, np.random.default_rng([seed, state.step]))
        state.step += 1
        validated = schedule.validates_after(state.step)
        if validated:
            _validate(task, state, schedule.patience)
        if checkpoint and time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            checkpoint.save(state)
            saved_at = time.monotonic()
        report(TrainingProgress(state.step, schedule.steps, loss, state.latest_loss, validated))
    if state.best_weights:
        task.network.load_state_dict(state.best_weights)
    return state.best_loss


def take_step(task: Task, optimisers: list[torch.optim.Optimizer], random: np.random.Generator) -> float:
    """Learn from one batch, and give its loss."""
    torch.manual_seed(random.integers(2**63))  # for dropout
    task.network.train().zero_grad()
    task.auxiliary.zero_grad()
    loss = task.loss(random)
    loss.backward()
    if not nn.utils.clip_grad_norm_(task.network.parameters(), _GRADIENT_NORM, foreach=True).isfinite():
        message = "Training diverged: its gradients are no longer numbers. Try a lower learning rate."
        raise ModelError(message, options=["learning_rate"])
    for optimiser in optimisers:
        optimiser.step()
    return loss.item()


def _validate(task: Task, state: RunState, patience: int | None) -> None:
    task.network.eval()
    with torch.no_grad():
        loss = task.validation_loss()
    state.latest_loss = loss
    if loss is None:
        return
    if state.best_loss is None or loss <= state.best_loss:
        state.best_loss = loss
        state.best_weights = {name: weight.clone() for name, weight in task.network.state_dict().items()}
        state.stalled = 0
    elif patience is not None:
        state.stalled += 1
        if state.stalled > patience:
            state.stalled = 0
            state.halvings += 1
