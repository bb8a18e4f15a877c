"""The settings of training. Nothing here imports torch, so the command line can show the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from rangescope.errors import InputError
from rangescope.models.mitree.config import ECOREGION, RASTERS, Tokeniser
from rangescope.surveys.split import SpatialSplit

BASELINES = ("mean", "nearest", "trees", "mosaiks", "resnet")


@dataclass(frozen=True)
class Settings:
    model_scale: float = 0.5
    coord_harmonics: int = 8
    week_harmonics: int = 8
    bottleneck: int | None = None  # of the species head; None follows the scale
    habitat_head: bool = True
    gate_rank: int = 0  # 0: full rank
    dropout: float = 0.0
    steps: int = 5000
    batch_size: int = 2048
    learning_rate: float = 0.004
    environment_weight: float = 0.1
    habitat_weight: float = 0.5
    observation_weight: float = 0.02  # beside teachers, which have 1
    top_weight: float = 0.0  # extra weight on the species at the top of each teacher's list
    correct_effort: bool = False
    split: SpatialSplit = field(default_factory=SpatialSplit)
    seed: int = 0

    def __post_init__(self) -> None:
        limits = {
            "coord_harmonics": (1, 256),
            "week_harmonics": (1, 24),
            "bottleneck": (1, 2048),
            "gate_rank": (0, 2048),
            "dropout": (0, 0.9),
            "steps": (1, 10**9),
            "batch_size": (64, 262_144),
            "learning_rate": (1e-8, 1),
            "environment_weight": (0, 1000),
            "habitat_weight": (0, 1000),
            "observation_weight": (0, 1000),
            "top_weight": (0, 1000),
            "seed": (0, 2**32 - 1),
        }
        _check(self, limits)


@dataclass(frozen=True)
class MitreeSettings:
    """The defaults are the paper's, and SatBird's where it is silent."""

    preset: Literal["paper", "small", "tiny"] = "paper"
    image_tokeniser: Tokeniser = "resnet"
    freeze_resnet: bool = False
    leave_out: tuple[str, ...] = ()
    ecoregion_level: str = "III"
    stacked: bool = False
    epochs: int = 50
    batch_size: int = 128
    learning_rate: float = 1e-4
    schedule: Literal["plateau", "linear"] = "plateau"
    patience: int = 20
    weight_decay: float = 1e-5
    dropout: float = 0.0
    input_dropout: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        if unknown := set(self.leave_out) - {*RASTERS, ECOREGION}:
            raise InputError(f"There is no input {unknown.pop()!r}. Choose from: {', '.join([*RASTERS, ECOREGION])}.")
        limits = {"epochs": (1, 10**6), "batch_size": (2, 65_536), "learning_rate": (1e-8, 1), "patience": (0, 10**6)}
        _check(
            self,
            limits | {"weight_decay": (0, 10), "dropout": (0, 0.9), "input_dropout": (0, 0.9), "seed": (0, 2**32 - 1)},
        )


def _check(settings: object, limits: Mapping[str, tuple[float, float]]) -> None:
    for name, (low, high) in limits.items():
        value = getattr(settings, name)
        if value is not None and not low <= value <= high:
            raise InputError(f"The {name.replace('_', ' ')} {value:g} is outside {low:g} to {high:g}.")
