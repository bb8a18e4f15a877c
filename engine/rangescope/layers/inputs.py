"""What a model read from its rasters at one place."""

from rangescope.errors import ModelError
from rangescope.models.evaluator import ExplainsInputs
from rangescope.models.explanations import InputExplanation
from rangescope.models.model import Model


def explain_inputs(model: Model, lat: float, lon: float, species: int) -> InputExplanation:
    if not model.info.explains_inputs or not isinstance(model.evaluator, ExplainsInputs):
        raise ModelError(f"{model.info.card.name} has no inputs to show. A MiTREE has.")
    return model.evaluator.explain_inputs(lat, lon, species)
