"""Looking inside the habitat head."""

import math

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Floats
from rangescope.errors import ModelError
from rangescope.geo.land import distance_km
from rangescope.geo.sphere import even_points
from rangescope.layers.answers import HabitatExplanation
from rangescope.layers.catalogue import NO_HABITAT_HEAD
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.kernels.operations import output_rows
from rangescope.models.model import Model
from rangescope.weeks import WEEKS

_REFERENCE_SURVEY = 250  # points on the globe, of which about 70 are on land
_PATH_STEPS = 6
_FLAT_VARIANCE = 0.1  # of standardised features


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


def explain_habitat(model: Model, lat: float, lon: float, species: int) -> HabitatExplanation:
    evaluator, row = gated_evaluator(model), model.indices([species])
    latents = model.year_latents(lat, lon)
    heads = evaluator.heads(latents, row)
    assert heads.gate is not None and heads.habitat_logits is not None
    curves = heads.gate, heads.direct_logits.sigmoid(), heads.habitat_logits.sigmoid(), heads.logits.sigmoid()
    gate, direct, habitat, result = (curve[:, 0].cpu().numpy() for curve in curves)
    pushes = _pushes(model, evaluator.parts(latents).environment, row)
    return HabitatExplanation(
        gate, direct, habitat, result, real_environment(model, latents).cpu().numpy(), pushes.cpu().numpy()
    )


def reference_places() -> tuple[Floats, Floats]:
    """Ice-free land, spread evenly over the world: what a place is compared with."""
    lat, lon = even_points(_REFERENCE_SURVEY)
    on_land = distance_km(lat, lon, "ice_free_land") == 0
    return lat[on_land], lon[on_land]


def _pushes(model: Model, environment: Tensor, species: Tensor) -> Tensor:
    """Integrated gradients (Sundararajan, Taly and Yan 2017), averaged over paths from real places.

    They sum, roughly, to the habitat logit here less its mean at those places. Directions in which real places hardly
    vary, such as land covers that do not add up to 100%, are damped: the head is very steep along them, which would
    give related features huge pushes that only cancel out.
    """
    evaluator = gated_evaluator(model)
    head, (lat, lon) = evaluator.network.habitat_species_head, reference_places()
    week = np.arange(len(lat)) % WEEKS + 1
    starts = evaluator.parts(model.encode_points(lat, lon, week)).environment[:, None]
    # Each path is sampled at other fractions, so that together they cover the way finely.
    fractions = (torch.arange(_PATH_STEPS * len(lat), device=starts.device) + 0.5) / (_PATH_STEPS * len(lat))
    covariance = torch.atleast_2d(starts[:, 0].T.cov())
    damping = torch.linalg.solve(
        covariance + _FLAT_VARIANCE * torch.eye(len(covariance), device=starts.device), covariance
    )
    total = torch.zeros_like(environment)
    for fraction in fractions.view(_PATH_STEPS, -1, 1, 1):
        with torch.enable_grad():
            path = torch.lerp(starts, environment, fraction).requires_grad_()
            (gradients,) = torch.autograd.grad(output_rows(head.output, head.latent(path), species).sum(), path)
        total += (gradients @ damping * (environment - starts)).mean(dim=0)
    return total / _PATH_STEPS
