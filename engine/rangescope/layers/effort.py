"""Reporting effort. A geomodel's values sink together where few people report, so its highest ones measure that."""

from torch import Tensor

from rangescope.models.kernels.operations import top_values

TOP_SPECIES = 10
FLOOR = 0.02  # lower, and the correction paints oceans and ice


def reporting_effort(values: Tensor) -> Tensor:
    """[points, every species] to [points]: the mean of the ten highest values."""
    return top_values(values, TOP_SPECIES).mean(dim=1)


def corrected(values: Tensor, effort: Tensor) -> Tensor:
    """[points, any species], as a share of what the most reported species reach there."""
    return (values / effort.clamp(min=FLOOR).unsqueeze(-1)).clamp_(max=1)
