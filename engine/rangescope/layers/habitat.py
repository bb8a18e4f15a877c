"""Looking inside the habitat head."""

import math

import torch
from torch import Tensor

from rangescope.errors import ModelError
from rangescope.layers.answers import HabitatStory
from rangescope.layers.catalogue import NO_HABITAT_HEAD
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.geomodel.network import output_rows
from rangescope.models.model import Model

_PATH_STEPS = 32


def gated_evaluator(model: Model) -> GeomodelEvaluator:
    if not model.info.has_habitat_head or not isinstance(model.evaluator, GeomodelEvaluator):
        raise ModelError(f"{model.info.card.name} {NO_HABITAT_HEAD}")
    return model.evaluator


def real_environment(model: Model, latents: Tensor) -> Tensor:
    """[points, features], each in its own unit, and within the values that it was trained on."""
    assert isinstance(model.evaluator, GeomodelEvaluator)
    rows = [
        (one.mean, one.spread, -math.inf if one.low is None else one.low, math.inf if one.high is None else one.high)
        for one in model.info.features
    ]
    mean, spread, low, high = model.tensor(rows).T
    return torch.addcmul(mean, model.evaluator.parts(latents).environment, spread).clamp(low, high)


def habitat_story(model: Model, lat: float, lon: float, species: int) -> HabitatStory:
    evaluator, row = gated_evaluator(model), model.indices([species])
    latents = model.year_latents(lat, lon)
    heads = evaluator.heads(latents, row)
    assert heads.gate is not None and heads.habitat_logits is not None
    curves = heads.gate, heads.direct_logits.sigmoid(), heads.habitat_logits.sigmoid(), heads.logits.sigmoid()
    gate, direct, habitat, result = (curve[:, 0].cpu().numpy() for curve in curves)
    pushes = _pushes(evaluator, evaluator.parts(latents).environment, row)
    return HabitatStory(
        gate, direct, habitat, result, real_environment(model, latents).cpu().numpy(), pushes.cpu().numpy()
    )


def _pushes(evaluator: GeomodelEvaluator, environment: Tensor, species: Tensor) -> Tensor:
    """Integrated gradients (Sundararajan, Taly and Yan 2017) from average land, which standardises to zero.

    They sum to the difference between the habitat logit here and on average land.
    """
    head = evaluator.network.habitat_species_head
    fractions = (torch.arange(_PATH_STEPS, device=environment.device) + 0.5) / _PATH_STEPS
    with torch.enable_grad():
        path = (fractions[:, None, None] * environment).requires_grad_()
        (gradients,) = torch.autograd.grad(output_rows(head.output, head.latent(path), species).sum(), path)
    return gradients.mean(dim=0) * environment
