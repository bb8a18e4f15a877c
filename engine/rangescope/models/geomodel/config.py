"""The shape of a geomodel."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from rangescope.errors import InputError

Film = Literal["tanh", "linear"]
MAX_SCALE = 4.0


@dataclass(frozen=True)
class HeadShape:
    width: int
    blocks: int
    bottleneck: int = 0  # 0: the head has none, as in the environment head


@dataclass(frozen=True)
class GeomodelConfig:
    n_species: int
    coord_harmonics: int
    week_harmonics: int
    width: int
    blocks: int
    film_width: int
    film: Film
    species_head: HeadShape
    n_features: int = 0
    environment_head: HeadShape | None = None
    habitat_head: HeadShape | None = None
    gate_rank: int = 0  # 0: full rank

    @classmethod
    def from_scale(
        cls,
        model_scale: float,
        n_species: int,
        n_features: int = 0,
        *,
        habitat_head: bool = False,
        coord_harmonics: int = 8,
        week_harmonics: int = 8,
        film: Film = "tanh",
        gate_rank: int = 0,
    ) -> Self:
        """Sizes by upstream's rule: linear in `model_scale` from the reference network at 1.0."""
        if not 0 < model_scale <= MAX_SCALE:
            raise InputError(f"The model scale {model_scale:g} must be above 0 and at most {MAX_SCALE:g}.")
        if habitat_head and not n_features:
            raise InputError("A habitat head needs environment features to read. Give it some, or leave it out.")

        def scaled(reference: int, step: int = 1) -> int:
            return max(1, round(reference * model_scale / step)) * step

        width = scaled(512, 64)
        bottleneck = scaled(128, 32)
        side_head = HeadShape(scaled(256, 64), scaled(1))
        return cls(
            n_species=n_species,
            coord_harmonics=coord_harmonics,
            week_harmonics=week_harmonics,
            width=width,
            blocks=scaled(4),
            film_width=width,
            film=film,
            species_head=HeadShape(width, scaled(2), bottleneck),
            n_features=n_features,
            environment_head=side_head if n_features else None,
            habitat_head=replace(side_head, bottleneck=bottleneck) if habitat_head else None,
            gate_rank=gate_rank if habitat_head else 0,
        )
