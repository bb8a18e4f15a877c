"""What a model says about itself. Nothing here imports torch, so a front end can hold it."""

from dataclasses import dataclass

from rangescope.species import SpeciesList

NOT_STATED = "Not stated"


@dataclass(frozen=True)
class Card:
    name: str
    meaning: str = NOT_STATED
    data: str = NOT_STATED
    resolution: str = NOT_STATED
    accuracy: str = NOT_STATED
    licence: str = NOT_STATED
    credit: str = NOT_STATED

    def sections(self) -> dict[str, str]:
        """Headings and texts, for display."""
        return {
            "What its values mean": self.meaning,
            "How it was made": self.data,
            "Resolution": self.resolution,
            "Accuracy": self.accuracy,
            "Licence": self.licence,
            "Credit": self.credit,
        }


@dataclass(frozen=True)
class Feature:
    """One output of the environment head. Its real value is `mean + spread * output`, kept within `low` to `high`."""

    name: str
    unit: str = "standardised"
    mean: float = 0.0
    spread: float = 1.0
    low: float | None = None
    high: float | None = None

    def format(self, value: float, *, unit: bool = True) -> str:
        decimals = 0 if self.spread >= 20 or self.unit == "%" else 1 if self.spread >= 2 else 2
        return f"{round(value, decimals) + 0.0:,.{decimals}f} {self.unit if unit else ''}".strip()


@dataclass(frozen=True)
class ModelInfo:
    card: Card
    species: SpeciesList
    features: tuple[Feature, ...] = ()
    has_habitat_head: bool = False
