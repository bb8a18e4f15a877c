"""The training loop: optimisers, schedule, validation, checkpoints and resuming. It knows no particular model."""

import math
import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from rangescope.errors import InputError, ModelError
from rangescope.files import atomic_write

CHECKPOINT_VERSION = 1
_CHECKPOINT_SECONDS = 30
_WARM_UP = 0.02
_GRADIENT_NORM = 1.0


class Task(Protocol):
    network: nn.Module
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
        if self.patience is not None:
            return float(0.5**halvings)
        return min((step + 1) / (_WARM_UP * self.steps), 1) * (1 - step / self.steps)


@dataclass(frozen=True)
class TrainingProgress:
    step: int
    steps: int
    loss: float
    validation_loss: float | None  # the latest
    validated: bool  # whether this step ended one of the run's stages


def fit(
    task: Task,
    schedule: Schedule,
    seed: int,
    checkpoint: Path | None,
    resume: bool,
    report: Callable[[TrainingProgress], None],
) -> float | None:
    """Train, leave the network with the weights that validated best, and give their validation loss.

    A step's batch depends only on the seed and its number, so a resumed run ends as an unbroken one does.
    """
    optimisers, steps = task.optimisers(), schedule.steps
    full_rates = [group["lr"] for group in _groups(optimisers)]
    state: dict[str, Any] = {"step": 0, "latest_loss": None, "best_loss": None, "best_weights": None}
    state |= {"stalled": 0, "halvings": 0}
    if resume and checkpoint:
        state |= _restore(checkpoint, task, optimisers)
    saved_at = -math.inf
    for step in range(state["step"], steps):
        for group, rate in zip(_groups(optimisers), full_rates, strict=True):
            group["lr"] = rate * schedule.rate(step, state["halvings"])
        loss = _step(task, optimisers, np.random.default_rng([seed, step]))
        state["step"] = step + 1
        if validated := (steps - state["step"]) % max(1, steps // schedule.validations) == 0:
            _validate(task, state, schedule.patience)
        if checkpoint and time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            _save(checkpoint, task, optimisers, state)
            saved_at = time.monotonic()
        report(TrainingProgress(state["step"], steps, loss, state["latest_loss"], validated))
    if state["best_weights"]:
        task.network.load_state_dict(state["best_weights"])
    best_loss: float | None = state["best_loss"]
    return best_loss


def _groups(optimisers: list[torch.optim.Optimizer]) -> list[dict[str, Any]]:
    return [group for optimiser in optimisers for group in optimiser.param_groups]


def _step(task: Task, optimisers: list[torch.optim.Optimizer], random: np.random.Generator) -> float:
    torch.manual_seed(random.integers(2**63))  # for dropout
    task.network.train().zero_grad()
    loss = task.loss(random)
    loss.backward()
    if not nn.utils.clip_grad_norm_(task.network.parameters(), _GRADIENT_NORM, foreach=True).isfinite():
        raise ModelError("Training diverged: its gradients are no longer numbers. Try a lower learning rate.")
    for optimiser in optimisers:
        optimiser.step()
    return loss.item()


def _validate(task: Task, state: dict[str, Any], patience: int | None) -> None:
    task.network.eval()
    with torch.no_grad():
        loss = state["latest_loss"] = task.validation_loss()
    if loss is not None and (state["best_loss"] is None or loss <= state["best_loss"]):
        state["best_loss"], state["stalled"] = loss, 0
        state["best_weights"] = {name: weight.clone() for name, weight in task.network.state_dict().items()}
    elif loss is not None and patience is not None:
        state["stalled"] = (state["stalled"] + 1) % (patience + 1)
        state["halvings"] += state["stalled"] == 0


def _save(path: Path, task: Task, optimisers: list[torch.optim.Optimizer], state: dict[str, Any]) -> None:
    content = {
        "version": CHECKPOINT_VERSION,
        "identity": task.identity,
        "weights": task.network.state_dict(),
        "optimisers": [optimiser.state_dict() for optimiser in optimisers],
        "state": state,
    }
    # Through a Python file, so that a full disk is an OSError.
    with atomic_write(path, overwrite=True) as draft, draft.open("wb") as file:
        torch.save(content, file)


def _restore(path: Path, task: Task, optimisers: list[torch.optim.Optimizer]) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no checkpoint {path} to resume. Start without --resume.")
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
        version, identity = content["version"], content["identity"]
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, TypeError, OSError):
        raise InputError(f"{path} is damaged, or is not a checkpoint. Delete it, and start without --resume.") from None
    if (version, identity) != (CHECKPOINT_VERSION, task.identity):
        raise InputError(f"{path} is from a run with other data or settings. Repeat that run's command with --resume.")
    task.network.load_state_dict(content["weights"])
    for optimiser, saved in zip(optimisers, content["optimisers"], strict=True):
        optimiser.load_state_dict(saved)
    state: dict[str, Any] = content["state"]
    return state
