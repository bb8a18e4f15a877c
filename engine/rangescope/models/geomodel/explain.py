"""Looking inside a geomodel's habitat head."""

from rangescope.errors import ModelError
from rangescope.models.card import NO_HABITAT_HEAD
from rangescope.models.evaluator import Blend
from rangescope.models.geomodel.network import Heads


def blend_of(heads: Heads) -> Blend:
    """The gate, and the two log-odds that it blends."""
    if heads.gate is None or heads.habitat_logits is None:
        raise ModelError(f"This model {NO_HABITAT_HEAD}")
    return Blend(heads.gate, heads.direct_logits, heads.habitat_logits)
