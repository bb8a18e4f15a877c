"""From a teacher's expected reports to a bird's reporting rate. Rates are [weeks, places, birds]."""

import torch
from starter_teacher import floored

from rangescope.training import rates

# The ten most reported birds are nearly certain, so they measure effort noisily. The first sixty steady it.
_STEADYING_BIRDS = 60
_USUAL_SHARE_OF_THE_TOP = 0.68  # their mean, over the first ten's
_STEADYING_POWER = 0.75
_STEADYING_FACTORS = (0.85, 1.2)
_SECOND_TEACHERS_SHARE = 0.4
_MOST_OVER_THE_FIRST = 3  # times its yearly level, so that the second teacher's strays add little
# Above this effort the teacher is nearly certain of its top birds, so its values grow more slowly than the checklists.
_SATURATING_EFFORT = 3
_WEEKLY_POWER = 0.35
# The power of a place's effort that a bird's rate keeps: for a scarce bird, and for one far above `_COMMON_RATE`.
_KEPT_POWERS = (-0.1, 0.3)
_COMMON_RATE = 0.15
_LEAST_TELLING_EFFORT = 0.3
_HIGHEST_RATE = 0.72
_HIGHEST_LABELLED_RATE = 0.78
_LONGEST_CHECKLIST = 45  # species, on average
# The open sea has few birds as well as few birders, so below this effort it is only partly corrected.
_EFFORT_AT_THE_COAST = 0.02
_TOP_RATE_AT_SEA = 0.3
_WEEKLY_POWER_AT_SEA = 0.6
_OFFSHORE_POWER = 0.3
_LEAST_OFFSHORE_FACTOR = 0.25
# Shares of a visitor's peak at a place, below which its rate falls away: in its described season, and out of it.
_TAIL_SHARES = (0.05, 0.2)
_SATURATED_TAIL_SHARES = (0.1, 0.55)
_SHARE_OF_A_VISITOR = 0.4
_SCARCE_GAIN = 4
_SCARCE_RATE = 0.004


def reporting_rates(
    reports: torch.Tensor, limit: torch.Tensor, is_at_sea: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The rates, which may pass 1, and the effort [weeks, places] among the birds that can be there."""
    possible = reports * limit
    effort = rates.effort_of(possible)
    wider = possible.topk(min(_STEADYING_BIRDS, possible.shape[2]), sorted=False).values.sum(dim=2) / _STEADYING_BIRDS
    steadying = (_USUAL_SHARE_OF_THE_TOP * (effort + 1e-12) / (wider + 1e-12)) ** _STEADYING_POWER
    on_land = steadying.clamp(*_STEADYING_FACTORS) * rates.TOP_RATE / floored(effort)
    return reports * torch.where(is_at_sea, _scale_at_sea(effort), on_land).unsqueeze(2), effort


def _scale_at_sea(effort: torch.Tensor) -> torch.Tensor:
    """[weeks, places]. A few birds make up a list at sea, so a week's effort partly follows their own seasons."""
    yearly = effort.mean(dim=0).clamp(min=1e-6)
    offshore = ((yearly / _EFFORT_AT_THE_COAST) ** _OFFSHORE_POWER).clamp(_LEAST_OFFSHORE_FACTOR, 1)
    return offshore * _TOP_RATE_AT_SEA / yearly / (floored(effort) / yearly) ** _WEEKLY_POWER_AT_SEA


def with_second_opinion(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """A mean of two teachers, whose errors differ."""
    level = first.mean(dim=0) + 1e-9
    restraint = (_MOST_OVER_THE_FIRST * level / (second.mean(dim=0) + 1e-9)).clamp(max=1)
    return torch.lerp(first, second * restraint, _SECOND_TEACHERS_SHARE)


def with_saturated_effort(taught: torch.Tensor, effort: torch.Tensor) -> torch.Tensor:
    """Where birders are many, the top birds understate how effort changes, and a common bird hardly feels it.

    So a busy week is lowered further. A busy place lowers its scarce birds further, and its common ones less.
    """
    yearly = effort.mean(dim=0)
    weekly = (floored(effort) / yearly.clamp(min=1e-6)) ** (-_WEEKLY_POWER * _saturation(effort))
    taught = taught * weekly.unsqueeze(2)
    peak = taught.amax(dim=0)
    power = torch.lerp(*torch.tensor(_KEPT_POWERS), peak / (peak + _COMMON_RATE))
    return taught * (yearly.clamp(min=_LEAST_TELLING_EFFORT) / _SATURATING_EFFORT).unsqueeze(1) ** power


def _saturation(effort: torch.Tensor) -> torch.Tensor:
    """[places], from 0 to 1."""
    return (effort.mean(dim=0) / _SATURATING_EFFORT).clamp(max=1)


def unsaturated(taught: torch.Tensor, limit: torch.Tensor) -> torch.Tensor:
    """Where birders are many, the teacher is nearly certain of hundreds of birds, and cannot tell their rates apart.

    The rates then add up to more than a checklist holds, so those below the top are lowered.
    """
    excess = ((softly_capped(taught) * limit).sum(dim=2).mean(dim=0) / _LONGEST_CHECKLIST).clamp(min=1)
    return taught * (taught / rates.TOP_RATE).clamp(1e-3, 1) ** (excess.sqrt() - 1).unsqueeze(1)


def without_tails(
    taught: torch.Tensor, present: torch.Tensor, visits: torch.Tensor, effort: torch.Tensor
) -> torch.Tensor:
    """One straggler in many years keeps a visitor in the teacher all year, though it is on almost no checklist.

    Where birders are many, every straggler is found. `visits` is [places, birds]: whether the bird is described as
    there for only a part of the year.
    """
    share = taught / taught.amax(dim=0).clamp(min=1e-9)
    saturation = _saturation(effort).unsqueeze(1)
    in_season, out_of_season = (
        usual + (saturated - usual) * saturation
        for usual, saturated in zip(_TAIL_SHARES, _SATURATED_TAIL_SHARES, strict=True)
    )
    knee = out_of_season + (in_season - out_of_season) * (3 * present).clamp(max=1)
    kept = share.square() * (1 + knee.square()) / (share.square() + knee.square())
    return taught * kept.where(visits, 1)


def with_scarce_visitors(
    taught: torch.Tensor, on_island: torch.Tensor, astray: torch.Tensor, effort: torch.Tensor
) -> torch.Tensor:
    """The teacher overstates a bird beyond its described range. Both flags are [places, birds].

    It lends an island the rates of the mainland. And where birders are many, it is sure of a warbler that strays to
    California every autumn, though few of them see it.
    """
    overstated = torch.maximum(on_island.float(), astray * _saturation(effort).unsqueeze(1))
    return taught * _SHARE_OF_A_VISITOR**overstated


def with_scarce_breeders(taught: torch.Tensor, breeding: torch.Tensor) -> torch.Tensor:
    """Owls and rails are on few checklists, yet a recorder hears them nightly.

    Where such a bird breeds, a low rate is raised towards the threshold. Places keep their order.
    """
    return taught + breeding * _SCARCE_GAIN * taught / (1 + (taught / _SCARCE_RATE) ** 1.5)


def softly_capped(taught: torch.Tensor) -> torch.Tensor:
    """No bird is on every checklist. Weeks and places keep their order."""
    return taught / (1 + (taught / _HIGHEST_RATE) ** 3) ** (1 / 3)


def firmly_capped(taught: torch.Tensor) -> torch.Tensor:
    """For rates that have been scaled towards their labels, and should stay near them."""
    return taught / (1 + (taught / _HIGHEST_LABELLED_RATE) ** 8) ** (1 / 8)
