"""The rows of the ranking and the calendar: which species, in what order, and their text."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from rangescope.arrays import Floats, Integers
from rangescope.layers.answers import Answer
from rangescope.layers.catalogue import format_value
from rangescope.species import SpeciesList
from rangescope.text import fold
from rangescope.weeks import MONTHS, WEEKS, week_dates, week_span
from rangescope_app.window.widgets import tip

Column = Literal["rank", "species", "value", "year", "gate", "bars", "stay"]
Index = QModelIndex | QPersistentModelIndex

ALL_YEAR = "All year"
_NEAR_MISSES = 15
_HEADINGS: dict[Column, tuple[str, str]] = {
    "rank": ("#", "The rank among all the model's species here."),
    "species": ("Species", "Click a species to map it."),
    "value": ("Value", "The model's value, from 0 to 1. Grey rows are the nearest misses below the threshold."),
    "year": ("Year", "The value through the 48 weeks, on the species' own scale. Sorts by the best week."),
    "gate": ("Gate", "The share that comes from place and week directly. A high gate means less habitat influence."),
    "bars": ("", "The thicker the bar, the higher the value. Weeks below the threshold are empty. Sorts by the value."),
    "stay": (
        "Stay",
        "From arrival to departure: the weeks above the threshold and a quarter of the species' peak here.",
    ),
}


@dataclass(frozen=True, eq=False)
class RankedSpecies:
    """An answer, as the user has chosen to list it. A `week` of None is the whole year."""

    species: SpeciesList
    answer: Answer
    week: int | None
    threshold: float
    language: str

    @cached_property
    def values(self) -> Floats:
        return self.answer.at(self.week)

    @cached_property
    def gate(self) -> Floats | None:
        return self.answer.gate_at(self.week)

    @cached_property
    def ranked(self) -> list[int]:
        ranked: list[int] = self.answer.ranking(self.week, 0).tolist()
        return ranked

    @cached_property
    def ranks(self) -> Integers:
        return self.answer.ranks(self.week)

    @cached_property
    def expected(self) -> int:
        return int((self.values >= self.threshold).sum())

    @cached_property
    def above_zero(self) -> int:
        return int((self.values > 0).sum())

    def bar_length(self, values: Floats) -> Floats:
        """From 0 to 1, the year's highest value here. The square root keeps the bars of scarce species visible."""
        lengths: Floats = np.sqrt(values / self._highest)
        return lengths

    @cached_property
    def _highest(self) -> float:
        return float(self.answer.at(None).max()) or 1.0

    def longest_stay(self, index: int) -> tuple[int, int] | None:
        return max(self.answer.stays(index, self.threshold), key=_stay_length, default=None)

    def stay_lines(self, index: int) -> list[str]:
        """The dates of its two longest stays."""
        stays = sorted(self.answer.stays(index, self.threshold), key=_stay_length, reverse=True)
        if stays == [(1, WEEKS)]:
            return [ALL_YEAR]
        return [_stay_dates(*stay) for stay in sorted(stays[:2])]

    def text(self, index: int, column: Column) -> str:
        match column:
            case "rank":
                return str(self.ranks[index])
            case "species":
                return f"{self.species[index].name_in(self.language)}, {self.species[index].scientific_name}"
            case "value":
                return format_value(self.values[index])
            case "gate":
                return "" if self.gate is None else f"{self.gate[index]:.2f}"
            case "stay":
                return ", ".join(self.stay_lines(index))
            case _:
                return f"Best {week_span(int(self.answer.best_weeks[index]))}"

    def sort_key(self, index: int, column: Column) -> Any:
        match column:
            case "species":
                return fold(self.species[index].name_in(self.language))
            case "year":
                return self.answer.best_weeks[index]
            case "gate" if self.gate is not None:
                return self.gate[index]
            case "stay":  # migrants in order of arrival, then residents
                stay = self.longest_stay(index)
                return WEEKS + 1 if stay is None or stay == (1, WEEKS) else stay[0]
            case _:
                return self.ranks[index]


def _stay_length(stay: tuple[int, int]) -> int:
    first, last = stay
    return (last - first) % WEEKS + 1


def _stay_dates(first_week: int, last_week: int) -> str:
    arrival, _ = week_dates(first_week)
    _, departure = week_dates(last_week)
    return " – ".join(f"{day.day} {MONTHS[day.month - 1]}" for day in (arrival, departure))


class SpeciesRows(QAbstractTableModel):
    """Expected species come first, then those below the threshold, whatever the sort."""

    def __init__(self, columns: tuple[Column, ...]) -> None:
        super().__init__()
        self.columns = columns
        self.listing: RankedSpecies | None = None
        self.rows: list[int] = []  # species indices
        self.expected = 0  # how many rows reach the threshold
        self.sort_column: Column = "bars" if "bars" in columns else "rank"
        self._descending = False
        self._filter = ""

    @property
    def filtered(self) -> bool:
        return bool(self._filter.strip())

    def show(self, listing: RankedSpecies | None, text: str) -> None:
        self.listing = listing
        self._filter = text
        self._arrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.sort_column = self.columns[column]
        self._descending = order == Qt.SortOrder.DescendingOrder
        self._arrange()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, explanation = _HEADINGS[self.columns[section]]
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(explanation)
        return title if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if not self.listing or role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.listing.text(self.rows[index.row()], self.columns[index.column()])
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def _arrange(self) -> None:
        self.beginResetModel()
        expected, near_misses = self._choose_rows(self.listing) if self.listing else ([], [])
        self.rows = expected + near_misses
        self.expected = len(expected)
        self.endResetModel()

    def _choose_rows(self, listing: RankedSpecies) -> tuple[list[int], list[int]]:
        """The species that reach the threshold, and the nearest that do not, each sorted."""
        above = listing.ranked[: listing.expected]
        if self.filtered:  # a filter also finds species far below the line
            wanted = set(listing.species.containing(self._filter, listing.language))
            above = [index for index in above if index in wanted]
            below = [index for index in listing.ranked[listing.expected :] if index in wanted]
        else:  # one that is outside its range is no near miss
            below = listing.ranked[listing.expected : listing.above_zero]

        def in_order(indices: list[int]) -> list[int]:
            if self.sort_column == "rank":  # they are in that order already, and playing asks often
                return indices[::-1] if self._descending else indices
            return sorted(
                indices, key=lambda index: listing.sort_key(index, self.sort_column), reverse=self._descending
            )

        return in_order(above), in_order(below[:_NEAR_MISSES])
