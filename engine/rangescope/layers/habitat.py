"""Why one species has its value at one place: what is measured there, the range limit, and the habitat head."""

from torch import Tensor

from rangescope.arrays import Floats
from rangescope.geo.footprints import Footprints
from rangescope.layers.answers import BlendExplanation, HabitatExplanation
from rangescope.layers.blocks import Block
from rangescope.layers.points import year_block
from rangescope.models.model import Model


def explain_habitat(model: Model, lat: float, lon: float, species: int) -> HabitatExplanation:
    footprint = Footprints.at(lat, lon)
    block = year_block(model, footprint)
    chosen = model.indices([species])
    limit = block.ground.limit(chosen)
    return HabitatExplanation(
        result=_curve(block.values(chosen)),
        regional=_curve(block.regional_value_of(block.log_odds(chosen), chosen)),
        limit=None if limit is None else float(limit),
        local=None if model.habitat is None else model.habitat.explain(footprint, species),
        blend=_explain_blend(block, chosen) if model.info.explains_gate else None,
    )


def _explain_blend(block: Block, species: Tensor) -> BlendExplanation:
    blend = block.blend(species)
    return BlendExplanation(
        gate=_curve(blend.gate),
        direct=_curve(block.regional_value_of(blend.direct, species)),
        habitat=_curve(block.regional_value_of(blend.habitat, species)),
        environment=block.environment()[:, 0].cpu().numpy(),
    )


def _curve(values: Tensor) -> Floats:
    """[weeks, one cell, one species] to [weeks]."""
    return values[:, 0, 0].cpu().numpy()
