"""Turning a teacher's values into reporting rates: the share of ordinary checklists on which a species is found.

A BirdNET Geomodel gives the chance that a species is reported at all in a large cell. With n checklists and a rate r,
that chance is about 1 - exp(-n r). Inverting it gives n r, the expected number of reports, and the most reported
species then measure n. Unlike a cap at 1, this keeps the order at the top of a list.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from rangescope.layers.effort import reporting_effort
from rangescope.weeks import WEEKS

THRESHOLD = 0.01
VALUE_PHRASE = "share of checklists that report it"
# The mean rate of a place's ten most reported species, from eBird hotspots in Spain and Kenya.
TOP_RATE = 0.37
HIGHEST_RATE = 0.9

_CERTAIN = 1 - 1e-6
# A month is four weeks, so a sawtooth has 12 cycles a year. Arrivals need fewer.
_FADED_HARMONICS = (9, 12)


def expected_reports(values: Tensor) -> Tensor:
    return values.clamp(0, _CERTAIN).neg_().log1p_().neg_()


def effort_of(reports: Tensor) -> Tensor:
    """[..., species] to [...]: the expected reports of the ten most reported species."""
    return reporting_effort(reports.flatten(0, -2)).view(reports.shape[:-1])


def reporting_rates(reports: Tensor, effort: Tensor) -> Tensor:
    """`reports` is [..., species], and `effort` [...]."""
    return (reports * (TOP_RATE / effort).unsqueeze(-1)).clamp_(max=HIGHEST_RATE)


def smoothed_year(year: Tensor, *, repair_week_48: bool) -> Tensor:
    """[48, places, ...] without the sawtooth that comes of each month's fourth week being up to ten days long."""
    return (_year_filter(repair_week_48).to(year.device) @ year.flatten(1)).view(year.shape)


@cache
def _year_filter(repair_week_48: bool) -> Tensor:
    weeks = np.eye(WEEKS)
    if repair_week_48:
        weeks[-1] = (weeks[-2] + weeks[0]) / 2
    gains = np.interp(np.arange(WEEKS // 2 + 1), _FADED_HARMONICS, (1, 0))
    return torch.from_numpy(np.fft.irfft(np.fft.rfft(weeks, axis=0) * gains[:, None], axis=0)).float()
