"""Training a geomodel from teachers, observations, or both."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rangescope.errors import InputError
from rangescope.models.card import NOT_STATED, Card, ModelInfo
from rangescope.models.devices import choose_device
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.geomodel.network import Geomodel, Heads
from rangescope.models.kernels.swapping import accelerate
from rangescope.models.model import Model
from rangescope.species import SpeciesList
from rangescope.surveys.observations import Observations, species_of
from rangescope.training.environment import Environment
from rangescope.training.examples import GROUP_SIZE, Examples, Source, favouring_the_top
from rangescope.training.loop import Schedule, TrainingProgress, fit
from rangescope.training.observed import Observed
from rangescope.training.settings import Settings
from rangescope.training.teachers import Teacher, Teachers

MAX_SPECIES = 100_000
_VALIDATION_GROUPS = 64
_STARTING_LOGIT = -7.0  # most species are absent from most places
_ADAM_EPSILON = 1e-12  # the loss is a mean over thousands of species, so each one's gradient is tiny


class GeomodelTraining:
    """One run. Its species are those given, or else the first teacher's, or else all that were observed."""

    def __init__(
        self,
        settings: Settings,
        environment: Environment,
        teachers: Sequence[Teacher] = (),
        observations: Sequence[Observations] = (),
        species: SpeciesList | None = None,
        device: str = "auto",
        start_from: Model | None = None,
    ) -> None:
        """`start_from` is the result of an earlier run of the same shape, whose weights go on."""
        if not teachers and not observations:
            raise InputError("There is nothing to learn from. Give a teacher, observations, or both.")
        if seasonal := next((one.model.info for one in teachers if one.model.info.season), None):
            raise InputError(f"{seasonal.card.name} covers only {seasonal.season}, so it cannot teach a whole year.")
        self.settings, self.environment, self.device = settings, environment, choose_device(device)
        self._teachers, self._observations = teachers, observations
        self.species = species or (teachers[0].model.info.species if teachers else species_of(observations))
        if len(self.species) > MAX_SPECIES:
            raise InputError(f"There are more than {MAX_SPECIES:,} species. Leave out some groups.")
        self.observed = [Observed(one, self.species, settings.split) for one in observations]
        taught = teachers, self.species, settings.split
        self.teachers = Teachers(*taught, correct_effort=settings.correct_effort) if teachers else None
        self._sources = self._weighted_sources()
        self.config = self._config()
        torch.manual_seed(settings.seed)
        self._network = Geomodel(self.config, settings.dropout).to(self.device)
        accelerate(self._network, self.device, frozen=False)
        for layer in self._species_layers():
            nn.init.constant_(layer.get_parameter("bias"), _STARTING_LOGIT)
        if start_from:
            self._network.load_state_dict(start_from.evaluator.stored()[1])
        self.network: nn.Module = self._network
        self.identity = self._identity()

    def run(
        self,
        name: str,
        checkpoint: Path | None = None,
        resume: bool = False,
        report: Callable[[TrainingProgress], None] = lambda _: None,
    ) -> Model:
        loss = fit(self, Schedule(self.settings.steps), self.settings.seed, checkpoint, resume, report)
        info = ModelInfo(self._card(name, loss), self.species, self.environment.features, self.settings.habitat_head)
        return Model(info, GeomodelEvaluator(self.config, self.network.state_dict(), self.device))

    def optimisers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices, and Adam for the species' rows and everything else."""
        rows = {id(layer.weight) for layer in self._species_layers()}
        if self.config.habitat_head:
            rows.add(id(self._network.species_gate.weight))
        hidden = {id(one): one for one in self.network.parameters() if one.dim() == 2 and id(one) not in rows}
        others = [one for one in self.network.parameters() if id(one) not in hidden]
        rate = self.settings.learning_rate
        return [
            torch.optim.Muon(list(hidden.values()), rate, weight_decay=0.01, adjust_lr_fn="match_rms_adamw", eps=1e-12),
            torch.optim.AdamW(others, rate, betas=(0.9, 0.99), eps=_ADAM_EPSILON, weight_decay=1e-3, fused=True),
        ]

    def loss(self, random: np.random.Generator) -> Tensor:
        examples = self._draw(random, held_out=False)
        assert examples is not None
        heads, environment = self._forward(examples)
        loss = self._species_loss(heads.logits, examples, focused=True)
        if heads.habitat_logits is not None:
            loss = loss + self.settings.habitat_weight * self._species_loss(heads.habitat_logits, examples)
        return loss + self.settings.environment_weight * self._environment_loss(environment, examples)

    def validation_loss(self) -> float | None:
        if self._validation is None:
            return None
        return self._species_loss(self._forward(self._validation)[0].logits, self._validation, focused=True).item()

    @cached_property
    def _validation(self) -> Examples | None:
        return self._draw(np.random.default_rng(self.settings.seed), held_out=True)

    def _draw(self, random: np.random.Generator, *, held_out: bool) -> Examples | None:
        """Every source's examples as one batch, with weights that make the loss a weighted mean over sources."""
        drawn = []
        for source, groups, share in self._sources:
            examples = source.draw(max(groups, _VALIDATION_GROUPS * held_out), random, held_out=held_out)
            if examples is not None:
                if source is self.teachers and self.settings.top_weight:
                    examples = favouring_the_top(examples, self.settings.top_weight)
                weights = examples.weights * (share / (examples.lat.numel() * len(self.species)))
                drawn.append([part.to(self.device) for part in examples._replace(weights=weights)])
        return Examples(*(torch.cat(parts) for parts in zip(*drawn, strict=True))) if drawn else None

    def _forward(self, examples: Examples) -> tuple[Heads, Tensor]:
        embedding = self._network.embed(examples.lat, examples.lon, examples.week)
        latents = self._network.latents(embedding)
        return self._network.read_out(latents, examples.species), latents.environment

    @staticmethod
    def _species_loss(logits: Tensor, examples: Examples, *, focused: bool = False) -> Tensor:
        targets = examples.targets
        if focused:
            # Multiplying the odds on both sides leaves the best answer the same, and makes faint lists count.
            raised = targets * examples.offsets.exp()
            logits, targets = logits + examples.offsets, raised / (1 - targets + raised)
        return binary_cross_entropy_with_logits(logits, targets, examples.weights, reduction="sum")

    def _environment_loss(self, predicted: Tensor, examples: Examples) -> Tensor:
        """Mean squared error over the values that are known."""
        actual = self.environment.at(examples.lat.cpu().numpy(), examples.lon.cpu().numpy())
        targets = torch.from_numpy(actual).to(self.device)
        known = targets.isfinite()
        return ((predicted - targets.nan_to_num()) * known).square().sum() / known.sum().clamp(min=1)

    def _weighted_sources(self) -> list[tuple[Source, int, float]]:
        """Each source, its groups in a batch, and its share of the loss. Files weigh as their numbers of sites do."""
        settings, groups = self.settings, self.settings.batch_size // GROUP_SIZE
        observed_share = settings.observation_weight / (1 + settings.observation_weight) if self._teachers else 1.0
        sites = sum(map(len, self._observations))
        shares: list[tuple[Source, float]] = [
            (source, observed_share * len(one) / sites)
            for source, one in zip(self.observed, self._observations, strict=True)
        ]
        if self.teachers:
            shares.append((self.teachers, 1 - observed_share if self.observed else 1.0))
        return [(source, max(1, round(groups * share)), share) for source, share in shares]

    def _config(self) -> GeomodelConfig:
        settings = self.settings
        config = GeomodelConfig.from_scale(
            settings.model_scale,
            len(self.species),
            len(self.environment.features),
            habitat_head=settings.habitat_head,
            coord_harmonics=settings.coord_harmonics,
            week_harmonics=settings.week_harmonics,
            gate_rank=settings.gate_rank,
        )
        bottleneck = settings.bottleneck or config.species_head.bottleneck
        return replace(config, species_head=replace(config.species_head, bottleneck=bottleneck))

    def _species_layers(self) -> list[nn.Module]:
        habitat = [self._network.habitat_species_head.output] if self.config.habitat_head else []
        return [self._network.species_head.output, *habitat]

    def _identity(self) -> str:
        teachers = [(one.model.info.card.name, one.weight) for one in self._teachers]
        observations = [(len(one), float(one.rates.sum())) for one in self._observations]
        features = [feature.name for feature in self.environment.features]
        return hashlib.sha256(
            repr((self.settings, teachers, observations, features, list(self.species))).encode()
        ).hexdigest()

    def _card(self, name: str, validation_loss: float | None) -> Card:
        cards = [one.model.info.card for one in self._teachers]
        meanings = [card.meaning for card in cards[:1]] or [
            "The share of visits on which the species is found at this place in this week or, where it learned from "
            "presence records, the chance of a record. It says nothing reliable about places and weeks without data."
        ]
        if cards and self.settings.correct_effort:
            meanings = ["How readily the species is reported here this week, beside the ten most reported species."]
        sources = [card.name for card in cards] + [one.report.name for one in self._observations]
        terms = [card.licence for card in cards] + ["The terms of its observations apply"] * bool(self._observations)
        held_out = f"{self.settings.split.share:.0%} of {self.settings.split.block_degrees:g}-degree blocks"
        return Card(
            name=name,
            meaning=meanings[0],
            data=f"Trained by Rangescope for {self.settings.steps:,} steps, from: {'; '.join(sources)}.",
            resolution="No finer than what it learned from. Finer pixels add smoothness, not information.",
            accuracy=NOT_STATED if validation_loss is None else f"Loss {validation_loss:.5f} on {held_out}, held out.",
            licence=". ".join(dict.fromkeys(terms)),
            credit="; ".join(dict.fromkeys(card.credit for card in cards)) or NOT_STATED,
        )
