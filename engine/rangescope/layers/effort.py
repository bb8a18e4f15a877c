"""Reporting effort. A geomodel's values sink together where few people report, so its highest ones measure that."""

from torch import Tensor

from rangescope.models.kernels.operations import top_values

TOP_SPECIES = 10
FLOOR = 0.02  # lower, and the correction paints oceans and ice


def reporting_effort(values: Tensor, species_count: int | None = None) -> Tensor:
    """[points, species] to [points]: the mean of the ten highest values.

    Species whose values are 0 may be left out, if `species_count` says how many there are in all.
    """
    return top_values(values, TOP_SPECIES).sum(dim=1) / min(species_count or values.shape[1], TOP_SPECIES)


def corrected(values: Tensor, effort: Tensor) -> Tensor:
    """[..., any species], as a share of what the most reported species reach there."""
    return (values / effort.clamp(min=FLOOR).unsqueeze(-1)).clamp_(max=1)
