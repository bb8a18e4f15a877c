"""Upstream's weights as our network. Sizes come from the tensors, since stored settings can be missing or wrong."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor

from rangescope.models.geomodel.config import Film, GeomodelConfig, HeadShape
from rangescope.models.geomodel.evaluator import GeomodelEvaluator

# Any prefix is a wrapper's, such as the exporter's "model." or torch.compile's "_orig_mod.".
_PARAMETER = re.compile(
    r"(?:^|\.)((?:encoder|species_head|env_head|habitat_species_head|species_gate)\.(?:.+\.)?(?:weight|bias))$"
)


def from_upstream(tensors: Mapping[str, Tensor], film: Film, device: torch.device) -> GeomodelEvaluator | None:
    """An evaluator with these weights, or None if they are not those of a whole geomodel."""
    weights = {found[1]: tensor for name, tensor in tensors.items() if (found := _PARAMETER.search(name))}
    try:
        return GeomodelEvaluator(_config(weights, film), weights, device)
    except (KeyError, IndexError, ValueError, RuntimeError):
        return None


def _config(weights: dict[str, Tensor], film: Film) -> GeomodelConfig:
    def blocks(module: str) -> int:
        return len({name.split(".")[2] for name in weights if name.startswith(f"{module}.blocks.")})

    def head(module: str) -> HeadShape | None:
        if f"{module}.head.1.weight" not in weights:
            return None
        outputs, width = weights[f"{module}.head.1.weight"].shape
        return HeadShape(width, blocks(module), outputs if f"{module}.head.3.weight" in weights else 0)

    width, place_inputs = weights["encoder.input_proj.weight"].shape
    film_width, week_inputs = weights["encoder.film_generators.0.0.weight"].shape
    species_head = head("species_head")
    environment_head = head("env_head")
    if species_head is None:
        raise KeyError("species_head")
    return GeomodelConfig(
        n_species=len(weights["species_head.head.3.weight"]),
        coord_harmonics=place_inputs // 4,
        week_harmonics=week_inputs // 2,
        width=width,
        blocks=blocks("encoder"),
        film_width=film_width,
        film=film,
        species_head=species_head,
        n_features=len(weights["env_head.head.1.weight"]) if environment_head else 0,
        environment_head=environment_head,
        habitat_head=head("habitat_species_head"),
    )
