"""Ruling species out. A place's latents move little through the year, and most species are far from any threshold."""

from torch import Tensor

from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.model import Model

# The bounds cost as much as reading two weeks.
_FEWEST_WEEKS = 6
_ROUNDING = 0.999
_STEP = 128


def candidates(model: Model, latents: Tensor, threshold: float) -> Tensor | None:
    """For latents [weeks, cells, latent]: species that include all that reach the threshold there. None means all.

    On a GPU, waiting for the answer would cost more than reading every species.
    """
    evaluator = model.evaluator
    if (
        not (threshold and len(latents) >= _FEWEST_WEEKS and isinstance(evaluator, GeomodelEvaluator))
        or latents.is_cuda
    ):
        return None
    highest = evaluator.logit_ceilings(latents).amax(dim=0).sigmoid_()
    # In a few sizes only, since a kernel is compiled for each.
    count = (int((highest >= threshold * _ROUNDING).sum()) // _STEP + 1) * _STEP
    return highest.topk(count, sorted=False).indices if count < len(highest) / 2 else None
