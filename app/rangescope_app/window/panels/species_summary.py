"""The chosen species at the chosen place or area: its curve, and why it is or is not on the list."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from rangescope.layers.answers import SpeciesRank
from rangescope.layers.catalogue import NOT_COVERED, format_value
from rangescope.weeks import week_span
from rangescope_app.window.painting import text_width
from rangescope_app.window.panels.chart import Curve, YearChart, round_up, short_number
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES
from rangescope_app.window.widgets import label

_LOWEST_SUGGESTED_THRESHOLD = 0.0001
_LOWEST_SHOWN_VALUE = 0.001  # a best week that is below it means nothing
_LINE_HEIGHT = 18
_CHART_HEIGHT = 112
_TIGHT_CHART_HEIGHT = 66


class SpeciesSummary(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._plotted = ChangeDetector()
        self._has_room = True
        self._is_tight = False
        self._subject = ChangeDetector()
        self._has_two_lines = False
        self.title = label(bold=True)
        self.detail = label(size=13, muted=True, wrap=True)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.chart = YearChart("The chosen species through the year", _CHART_HEIGHT)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 8, 12, 4)
        layout.setSpacing(0)
        for widget in (self.title, self.detail, self.chart):
            layout.addWidget(widget)

    def refresh(self) -> None:
        title, detail = self._words()
        self.title.setText(title)
        self.detail.setText(detail)
        self.make_room(for_chart=self._has_room, tight=self._is_tight)
        if self._session.periods.weekly:
            self._plot()

    def make_room(self, *, for_chart: bool, tight: bool) -> None:
        """If it is `tight`, the chart is lower, and the detail takes a second line only when it has one."""
        self._has_room = for_chart
        self._is_tight = tight
        if self._subject.changed(self._session.main.species, self.width(), by_identity=(self._session.answer,)):
            self._has_two_lines = False
        # It keeps the second line from week to week, so that nothing bobs while the year plays.
        text = self.detail.text()
        self._has_two_lines |= "\n" in text or text_width(text, self.detail.font()) > self.detail.width()
        self.detail.setFixedHeight(_LINE_HEIGHT if tight and not self._has_two_lines else 2 * _LINE_HEIGHT)
        self.chart.setFixedHeight(_TIGHT_CHART_HEIGHT if tight else _CHART_HEIGHT)
        self.chart.setVisible(for_chart and self._session.periods.weekly)

    def _plot(self) -> None:
        session = self._session
        species = session.main.species
        answer = session.answer
        occupancy = session.occupancy.result
        area = session.state.area
        theme = THEMES[session.state.theme]
        if not self._plotted.changed(species, session.threshold, area, theme, by_identity=(answer, occupancy)):
            return
        if answer is None or species is None or (area and occupancy is None):
            self.chart.clear()
            return
        values = Curve(answer.values[:, species], theme.accent, filled=True)
        top = round_up(max(float(values.values.max()), session.threshold, _LOWEST_SUGGESTED_THRESHOLD))
        if occupancy is None:
            self.chart.plot([values], theme, top, session.threshold)
            return
        # The occupied area alone is a flat line wherever the bird fills the whole area all year.
        top_km2 = round_up(max(float(occupancy.km2.max()), 1))
        self.chart.plot([Curve(occupancy.km2, theme.muted, dashed=True, top=top_km2), values], theme, top)
        self.chart.label_right_axis([(0, "0"), (top / 2, "km²"), (top, short_number(top_km2))])

    def _words(self) -> tuple[str, str]:
        """A title and a detail. Unlikely, out of range, not in this model and failed are kept apart."""
        session = self._session
        main = session.main
        if failure := session.answer_failure or session.occupancy.failure:
            return "Failed: there is no value", failure.message
        if session.not_covered:
            return NOT_COVERED, session.not_covered
        if main.missing_species:
            detail = f"It has no value for {session.state.species}, which says nothing about whether it is here."
            return "Not in this model", detail
        if main.species is None or main.chosen is None or session.answer is None:
            return "", ""
        name = main.chosen.name_in(session.state.language)
        rank = session.answer.standing(main.species, session.week)
        if rank.best_value == 0:
            return f"{name}: outside its range", "Its value here is 0 in every week."
        title = f"{name}: {'expected' if rank.value >= session.threshold else 'unlikely'}"
        second_line = self._occupied_area() if session.state.area else self._listing_threshold(rank.value)
        return title, f"{self._value_and_rank(rank)}\n{second_line}".strip()

    def _value_and_rank(self, rank: SpeciesRank) -> str:
        periods = self._session.periods
        if rank.best_value < _LOWEST_SHOWN_VALUE:
            return f"Its value stays below {_LOWEST_SHOWN_VALUE:g} here{' all year' if periods.weekly else ''}."
        if not periods.weekly:
            return f"{format_value(rank.value)} in {periods.name}, rank {rank.rank:,}."
        when = "this week" if self._session.week else "at best"
        best = f"Best {week_span(rank.best_week)}, at {format_value(rank.best_value)}."
        return f"{format_value(rank.value)} {when}, rank {rank.rank:,}. {best}"

    def _occupied_area(self) -> str:
        session = self._session
        occupancy = session.occupancy.result
        area = session.area.result
        if occupancy is None or area is None:
            return ""
        if not occupancy.whole_km2:
            return "The area has no land."
        km2 = occupancy.km2[session.week - 1] if session.week else occupancy.km2.max()
        share = f"{km2 / occupancy.whole_km2:.0%} of the {'land' if occupancy.land_only else 'area'}"
        dashed = " (dashed)" if session.periods.weekly else ""
        words = f"It occupies {float(f'{km2:.3g}'):,.0f} km²{dashed}, {share}."
        covered = session.in_area.result.km2 / area.km2 if session.in_area.result else 1
        return f"{words} The model covers {covered:.0%}." if covered < 0.995 else words

    def _listing_threshold(self, value: float) -> str:
        if not _LOWEST_SUGGESTED_THRESHOLD <= value < self._session.threshold:
            return ""
        return f"It would be listed at a threshold of {_round_down(value):g}."


def _round_down(value: float) -> float:
    """To one significant digit."""
    digits, power = f"{value:.6e}".split("e")
    return float(f"{digits[0]}e{power}")
