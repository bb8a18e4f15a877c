"""The settings of a geomodel's training. Nothing here imports torch, so the command line can show the defaults."""

from dataclasses import dataclass, field

from rangescope.errors import InputError
from rangescope.surveys.split import SpatialSplit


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
            "seed": (0, 2**32 - 1),
        }
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"The {name.replace('_', ' ')} {value:g} is outside {low:g} to {high:g}.")
