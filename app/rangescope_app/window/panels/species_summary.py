"""The chosen species at the chosen place or area: its curve, and why it is or is not on the list."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from rangescope.layers.catalogue import NOT_COVERED, format_value
from rangescope.weeks import week_span
from rangescope_app.window.panels.chart import Curve, YearChart
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES
from rangescope_app.window.widgets import label


class SpeciesSummary(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._watch = session, ChangeDetector()
        self.title, self.detail = label(bold=True), label(size=13, muted=True, wrap=True)
        self.detail.setFixedHeight(36)
        self.chart = YearChart("The chosen species through the year", 112)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 8, 12, 4)
        layout.setSpacing(0)
        for widget in (self.title, self.detail, self.chart):
            layout.addWidget(widget)

    def refresh(self) -> None:
        session, state, species = self._session, self._session.state, self._session.main.species
        title, detail = self._words()
        self.title.setText(title)
        self.detail.setText(detail)
        answer, occupancy, theme = session.answer, session.occupancy.result, THEMES[state.theme]
        self.chart.setVisible(not session.season)
        if session.season or not self._watch.changed(
            species, state.threshold, state.area, theme, same=(answer, occupancy)
        ):
            return
        if state.area and occupancy is not None and session.area.result:
            self.chart.plot([Curve(occupancy, theme.accent, filled=True)], theme, session.area.result.km2)
        elif answer and species is not None and not state.area:
            curve = answer.values[:, species]
            top = next(top for top in (0.01, 0.1, 1.0) if max(curve.max(), state.threshold) <= top)
            self.chart.plot([Curve(curve, theme.accent, filled=True)], theme, top, state.threshold)
        else:
            self.chart.plot([], theme)

    def _words(self) -> tuple[str, str]:
        """Unlikely, not in this model, and failed are kept apart."""
        session, state, week = self._session, self._session.state, self._session.week
        species, chosen, answer = session.main.species, session.main.chosen, session.answer
        if failure := session.answer_failure or session.occupancy.failure:
            return "Failed: there is no value", failure.message
        if session.not_covered:
            return NOT_COVERED, session.not_covered
        if session.main.finding.result and chosen is None:
            return (
                "Not in this model",
                f"It has no value for {state.species}, which says nothing about whether it is here.",
            )
        if species is None or chosen is None or answer is None:
            return "", ""
        standing = answer.standing(species, week)
        title = f"{chosen.name_in(state.language)}: {'expected' if standing.value >= state.threshold else 'unlikely'}"
        when = f"in {session.season}" if session.season else "this week" if week else "at best"
        detail = f"{format_value(standing.value)} {when}, rank {standing.rank:,}."
        if not session.season:
            detail += f" Best {week_span(standing.best_week)}, at {format_value(standing.best_value)}."
        occupancy, area = session.occupancy.result, session.area.result
        if occupancy is not None and area:
            km2 = occupancy[week - 1] if week else occupancy.max()
            detail += f"\nIt occupies {float(f'{km2:.3g}'):,.0f} km² ({km2 / area.km2:.0%})."
            covered = session.in_area.result.km2 / area.km2 if session.in_area.result else 1
            detail += (
                f" The model covers {covered:.0%} of the area." if session.season else " Through the year, in km²:"
            )
        elif 1e-4 <= standing.value < state.threshold and not state.area:
            detail += f"\nIt would be listed at a threshold of {_round_down(standing.value):g}."
        return title, detail


def _round_down(value: float) -> float:
    """To one significant digit."""
    digits, power = f"{value:.6e}".split("e")
    return float(f"{digits[0]}e{power}")
