"""Birds' habits as the term reads them.

Birds with the same heights in a season are one class, and so are those with the same use of habitats. The birds of a
place fall into a third as many classes, and a suitability is worked out once for each.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from rangescope.arrays import Flags, Floats, Integers
from rangescope.habitat import suitability, treeline, uplands
from rangescope.habitat.climate import treeline_m
from rangescope.habitat.features import COVERS
from rangescope.habitat.habits import COAST, FRESH_WATER, MAIN_USE, USE_WEIGHTS, Habits
from rangescope.habitat.seasons import PASSAGE, SEASONS, season_shares
from rangescope.weeks import WEEKS

KNOT_DEGREES = 6  # heights that vary with latitude are worked out at this spacing
_KNOTS = torch.arange(90 // KNOT_DEGREES + 2) * KNOT_DEGREES
_LAND_BIRD_AT_SEA = -2.0
# The share of each tie that a full migrant loses in each season. A waterbird keeps to water even then.
_FREEDOM_FROM_HEIGHTS = torch.tensor([0, 0.75, 0.5])
_FREEDOM_FROM_COVER = torch.tensor([0, 0.5, 0.25])
_STEPS_OF_MIGRATION = 2  # so that birds fall into few classes


@dataclass(frozen=True, eq=False)
class Birds:
    """Each array has a row for each bird, and each tensor is for the classes that they all share."""

    heights_class: Integers  # [birds, SEASONS]
    use_class: Integers  # [birds, SEASONS]
    levels: Floats  # [birds, SEASONS]
    changes: Flags  # whether anything differs between its seasons
    calendar: Integers  # the class of its passages' dates
    calendar_in_the_south: Integers  # half a year later for a northern bird that breeds there too, and else the same
    linear_weights: Floats  # [birds, 3 + finer features]: log-odds for open tops and for a rise, and its preferences
    is_seabird: Floats
    log_odds_at_sea: Floats
    bands: Tensor  # [knots, classes of heights, bands]: the suitability of each
    constant_up_to: Tensor  # [classes of heights]: the last knot that is the same as the equator's
    covers: Tensor  # [classes of use, finer features]
    calendars: Tensor  # [SEASONS, weeks from 0 to 48, classes of dates]: the share of each season

    @classmethod
    def of(cls, habits: Habits) -> Self:
        migration = (habits.migration * _STEPS_OF_MIGRATION).round() / _STEPS_OF_MIGRATION
        heights_class, bands = _classes_of_heights(habits, migration)
        use_class, covers = _classes_of_use(habits, migration)
        calendar, calendar_in_the_south, calendars = _classes_of_dates(habits)
        in_summer, in_winter = habits.level.unbind(dim=1)
        levels = torch.stack([in_summer, in_summer.minimum(in_winter), in_winter], dim=1).numpy()
        by_season = np.stack([heights_class, use_class, levels])
        changes = (by_season != by_season[..., :1]).any(axis=(0, 2))
        on_open_tops = treeline.log_odds_on_open_tops(habits.use[:, 0], habits.at_sea)
        of_a_rise = uplands.log_odds_of_a_rise(habits.use[:, 0])
        # Seabirds and birds of the coast keep their regional values at sea.
        of_the_sea = habits.at_sea.maximum(USE_WEIGHTS[habits.use[..., COAST].amax(dim=1).long()])
        return cls(
            heights_class=heights_class,
            use_class=use_class,
            levels=levels,
            changes=changes,
            calendar=calendar,
            calendar_in_the_south=np.where(changes, calendar_in_the_south, calendar),
            linear_weights=torch.cat([on_open_tops, of_a_rise, habits.preferences], dim=1).numpy(),
            is_seabird=habits.at_sea.numpy(),
            log_odds_at_sea=(of_the_sea - 1).mul(-_LAND_BIRD_AT_SEA).numpy(),
            bands=bands,
            constant_up_to=(bands == bands[0]).all(dim=2).cumprod(dim=0).sum(dim=0) - 1,
            covers=covers,
            calendars=calendars,
        )

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, birds: Integers) -> Self:
        columns = {name: column for name, column in vars(self).items() if isinstance(column, np.ndarray)}
        chosen: dict[str, Any] = {name: column.take(birds, axis=0) for name, column in columns.items()}
        return replace(self, **chosen)


def seasonal_heights(habits: Habits, latitude: float | Tensor) -> Tensor:
    """[..., birds, SEASONS, 2], as `usual_heights` gives them. On passage a bird may be at any height between."""
    in_summer, in_winter = (
        suitability.usual_heights(labelled, fall, latitude)
        for labelled, fall in zip(habits.heights.unbind(dim=1), habits.fall.unbind(dim=1), strict=True)
    )
    on_passage = torch.stack([in_summer.minimum(in_winter)[..., 0], in_summer.maximum(in_winter)[..., 1]], dim=-1)
    return torch.stack([in_summer, on_passage, in_winter], dim=-2)


def seasonal_use(habits: Habits) -> Tensor:
    """[birds, SEASONS, HABITATS]. On passage a bird uses the habitats of both its other seasons."""
    in_summer, in_winter = habits.use.unbind(dim=1)
    return torch.stack([in_summer, in_summer.maximum(in_winter), in_winter], dim=1)


def _classes_of_heights(habits: Habits, migration: Tensor) -> tuple[Integers, Tensor]:
    """As `Birds.heights_class` and `Birds.bands`."""
    alike, kind = _distinct_rows(torch.column_stack([habits.heights.flatten(1), habits.fall, migration]))
    heights = seasonal_heights(habits[alike], _KNOTS[:, None, None]).flatten(1, 2)
    ties = _ties(_FREEDOM_FROM_HEIGHTS, migration[alike])
    firsts, classes = _distinct_rows(torch.column_stack([heights.transpose(0, 1).flatten(1), ties]))
    bands = suitability.of_bands(heights[:, firsts]).mT.contiguous()
    # Above the trees a migrant keeps its tie.
    is_above = treeline.bands_above(torch.from_numpy(treeline_m(_KNOTS.numpy()))).unsqueeze(1)
    loose = (ties[firsts] < 1).nonzero().squeeze(1)
    bands[:, loose] **= torch.lerp(ties[firsts][loose, None], torch.ones(()), is_above)
    return classes.reshape(-1, len(SEASONS))[kind], bands


def _classes_of_use(habits: Habits, migration: Tensor) -> tuple[Integers, Tensor]:
    """As `Birds.use_class` and `Birds.covers`."""
    alike, kind = _distinct_rows(torch.column_stack([habits.use.flatten(1), migration]))
    use = seasonal_use(habits[alike])
    is_land_bird = use[:, PASSAGE, [FRESH_WATER, COAST]].amax(dim=1) < MAIN_USE
    ties = _ties(_FREEDOM_FROM_COVER, migration[alike] * is_land_bird)
    use = use.flatten(0, 1)
    firsts, classes = _distinct_rows(torch.column_stack([use, ties]))
    covers = suitability.of_covers(use[firsts])
    covers[:, : len(COVERS)] **= ties[firsts, None]
    return classes.reshape(-1, len(SEASONS))[kind], covers


def _classes_of_dates(habits: Habits) -> tuple[Integers, Integers, Tensor]:
    """As `Birds.calendar`, `Birds.calendar_in_the_south` and `Birds.calendars`."""
    in_the_south = habits.passages + WEEKS // 2 * habits.in_both_hemispheres.unsqueeze(1)
    passages = torch.cat([habits.passages, in_the_south])
    firsts, classes = _distinct_rows(passages)
    at_home, when_southern = classes.reshape(2, -1)
    return at_home, when_southern, torch.from_numpy(season_shares(passages[firsts].numpy()))


def _ties(freedom: Tensor, migration: Tensor) -> Tensor:
    """[birds x SEASONS]: the power to which a suitability is raised."""
    return (1 - migration.outer(freedom)).flatten()


def _distinct_rows(table: Tensor) -> tuple[Tensor, Integers]:
    """The position of the first of each distinct row, and each row's number among those."""
    rows = table.contiguous().numpy()
    as_bytes = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()  # these sort far faster than rows do
    _, firsts, numbers = np.unique(as_bytes, return_index=True, return_inverse=True)
    return torch.from_numpy(firsts), numbers
