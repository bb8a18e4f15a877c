"""Training a model's members, all at once. Each never sees one fold, so it can be scored there."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rangescope.arrays import Floats, Integers
from rangescope.models.fitted.network import MEMBERS, Ensemble, Method, NetworkShape
from rangescope.training.fitting.adamw import FusedAdamW
from rangescope.training.fitting.sites import Design
from rangescope.training.loop import Schedule, TrainingProgress, fit

_BATCH = 128
_AMPLE_SITES = 2500
_LEARNING_RATES: dict[Method, float] = {"habitat": 0.005, "mitree": 0.003}
_DROPOUT = 0.1
_TOWN_BIAS_RATE = 0.1  # one number must keep up with a whole network, or the layers would take its effect
_PLACES_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Examples:
    """All but `groups` and `level_loadings` have a row for each site."""

    design: Design
    layers: Tensor
    groups: tuple[int, ...]  # as in `NetworkShape`
    position: Tensor
    season: Tensor
    rates: Tensor
    folds: Integers
    # The starter's level is their product. Without a starter they have no components.
    level: Tensor
    level_loadings: Tensor
    remoteness: Tensor


class Recipe(NamedTuple):
    steps: int
    learning_rate: float
    weight_decay: float
    input_noise: float
    dropout: float
    wave_gain: float


def recipe_for(examples: Examples, method: Method) -> Recipe:
    """The fewer the records, the more the network is held back. Chosen on open surveys and NCEAS's training files."""
    sites = int(examples.rates.any(dim=1).sum()) if examples.design is Design.BACKGROUND else len(examples.rates)
    scarcity = _AMPLE_SITES / sites
    steps = int(np.clip(600 / math.sqrt(scarcity), 400, 3000))
    rate = _LEARNING_RATES[method]
    if examples.design is Design.ABSENCES:
        noise = np.clip(0.3 * math.sqrt(scarcity), 0.15, 1.2)
        return Recipe(steps, rate, min(0.5 * scarcity, 3), float(noise), _DROPOUT, wave_gain=1)
    # A pattern in space among presences is as likely to be the observers' as the species'.
    if examples.design is Design.TARGET_GROUP:
        return Recipe(steps, rate, min(0.7 * scarcity, 3), min(0.35 * scarcity**0.3, 1.2), _DROPOUT, wave_gain=0.25)
    steps = int(np.clip(400 / scarcity**0.3, 150, 1000))
    return Recipe(steps, rate, min(scarcity, 2), min(0.3 * scarcity**0.3, 1.2), _DROPOUT, wave_gain=0.4)


class EnsembleTraining:
    """A `Task` for the training loop."""

    identity = ""  # it is too short to need checkpoints

    def __init__(self, examples: Examples, method: Method, seed: int, recipe: Recipe | None = None) -> None:
        self.recipe = recipe or recipe_for(examples, method)
        self._examples = examples
        self._seed = seed
        torch.manual_seed(seed)
        self.ensemble = Ensemble(NetworkShape(method, examples.rates.shape[1], examples.groups, self.recipe.wave_gain))
        self.network: nn.Module = self.ensemble
        # How much less often people record far from towns. It explains the records, and is left out of the map.
        self._town_bias = nn.Parameter(torch.zeros(MEMBERS, 1, 1))
        self.auxiliary: nn.Module = nn.ParameterList([self._town_bias])
        chances = np.stack([self._chances(examples.folds != fold) for fold in range(MEMBERS)])
        self._cumulative_chances = chances.cumsum(axis=1)
        half_a_record = 0.5 / len(examples.folds)
        mean_rates = torch.from_numpy(chances).float() @ examples.rates
        self.ensemble.intercepts.data[:, 0] = mean_rates.logit(eps=half_a_record)

    def run(self, report: Callable[[TrainingProgress], None] = lambda _: None) -> None:
        fit(self, Schedule(self.recipe.steps), self._seed, None, False, report)
        self.ensemble.eval()

    def held_out_values(self) -> Floats:
        """[sites, species]: each site's values from the member that never saw its fold."""
        folds = torch.from_numpy(self._examples.folds)
        values = torch.empty(self._examples.rates.shape)
        with torch.no_grad():
            for rows in torch.arange(len(folds)).split(_PLACES_AT_ONCE):
                values[rows] = self._log_odds(rows)[folds[rows], torch.arange(len(rows))].sigmoid_()
        return values.numpy()

    def optimisers(self) -> list[torch.optim.Optimizer]:
        free = [self.ensemble.intercepts, self.ensemble.starter_weight]
        free += [one for name, one in self.ensemble.body.named_parameters() if "bias" in name or one.dim() == 1]
        decaying = [one for one in self.ensemble.parameters() if not any(one is other for other in free)]
        groups: list[dict[str, Any]] = [
            {"params": decaying, "weight_decay": self.recipe.weight_decay},
            {"params": free, "weight_decay": 0},
            {"params": [self._town_bias], "weight_decay": 0, "lr": _TOWN_BIAS_RATE},
        ]
        return [FusedAdamW(groups, self.recipe.learning_rate)]

    def loss(self, random: np.random.Generator) -> Tensor:
        drawn = [np.searchsorted(one, random.random(_BATCH) * one[-1], "right") for one in self._cumulative_chances]
        rows = torch.from_numpy(np.stack(drawn))
        log_odds = self._log_odds(rows)
        if self._examples.design is Design.BACKGROUND:
            self._town_bias.data.clamp_(min=0)  # a species that shuns towns does so for its own reasons
            log_odds = log_odds - self._town_bias * self._examples.remoteness[rows].unsqueeze(-1)
        return binary_cross_entropy_with_logits(log_odds, self._examples.rates[rows])

    def validation_loss(self) -> None:
        """Nothing is chosen by the held-out folds, so their scores are not flattered."""

    def _chances(self, is_seen: np.ndarray) -> Floats:
        """Of drawing each site. Random places are drawn as often as records, however many there are of each."""
        weights = is_seen.astype(np.float64)
        if self._examples.design is Design.BACKGROUND:
            has_records = self._examples.rates.any(dim=1).numpy()
            for group in (has_records, ~has_records):
                weights[group] /= max(weights[group].sum(), 1)
        return np.asarray(weights / weights.sum())

    def _log_odds(self, rows: Tensor) -> Tensor:
        """[members, rows, species]. The members share the rows, or each has its own."""
        examples = self._examples
        inputs = self.ensemble.inputs(examples.layers[rows], examples.position[rows], examples.season[rows])
        if self.ensemble.training:
            # The members see different sites, so one draw of noise can serve them all.
            inputs.add_(torch.randn(inputs.shape[1:]), alpha=self.recipe.input_noise)
        hidden = self.ensemble.hidden(inputs)
        if self.ensemble.training:
            hidden = hidden * nn.functional.dropout(torch.ones(hidden.shape[1:]), self.recipe.dropout)
        return self.ensemble.log_odds(hidden, examples.level[rows] @ examples.level_loadings)
