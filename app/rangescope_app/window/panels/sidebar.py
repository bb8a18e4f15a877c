"""The answers about the chosen place or area."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLineEdit, QStackedWidget, QTabBar, QVBoxLayout, QWidget

from rangescope.exports.rankings import ranking_rows
from rangescope.exports.tables import as_delimited
from rangescope.geo.sphere import format_coordinates
from rangescope.layers.catalogue import NOT_COVERED
from rangescope_app.window.panels.habitat import HabitatPanel
from rangescope_app.window.panels.raster_inputs import RasterInputsPanel
from rangescope_app.window.panels.species_rows import Listing
from rangescope_app.window.panels.species_table import SpeciesTable
from rangescope_app.window.panels.threshold import ThresholdControl
from rangescope_app.window.panels.species_summary import SpeciesSummary
from rangescope_app.window.playback import Playback
from rangescope_app.window.session import Session
from rangescope_app.window.state import ChangeDetector
from rangescope_app.window.theme import THEMES
from rangescope_app.window.widgets import MenuButton, keep_keys, label, row, tip

TABS = ("ranking", "calendar", "habitat")
MEASURES = {"mean": "Area mean", "highest": "Best place"}
# Nobody can read a list that changes faster, and the map needs the time.
_WEEK_REFRESH_MS = 125
_HINT = "Click anywhere on the map to see\nthe species expected there."
_PLAY_HINT = "\n\nPress Space to play the year."


class Sidebar(QWidget):
    def __init__(self, session: Session, playback: Playback) -> None:
        super().__init__()
        self._session = session
        self.title, self.subtitle = label(size=18, bold=True), label(size=13, muted=True)
        self.measure, self.tabs, self.filter = MenuButton("How an area is summarised"), QTabBar(), QLineEdit()
        self.threshold = ThresholdControl(session.store)
        self.ranking = SpeciesTable("Ranking", ("rank", "species", "value", "year", "gate"))
        self.calendar = SpeciesTable("Calendar", ("species", "bars", "stay"))
        self.habitat, self.inputs, self.summary = HabitatPanel(session), RasterInputsPanel(session), SpeciesSummary(session)
        self.hint, self._pages = label(muted=True, wrap=True), QStackedWidget()
        self._footer = row((self.summary, 1), name="footer")
        self._lay_out()
        self._watch, self._week_watch, self._rows_watch, self._answer_watch = ChangeDetector(), ChangeDetector(), ChangeDetector(), ChangeDetector()
        self._pause = QTimer(self, singleShot=True, interval=_WEEK_REFRESH_MS)
        self._pause.timeout.connect(self._on_change)
        session.changed.connect(self._on_change)
        self.filter.textChanged.connect(self._on_change)
        self.tabs.currentChanged.connect(self._choose_tab)
        for table in (self.ranking, self.calendar):
            table.species_chosen.connect(self._choose_species)
        for chart in (self.summary.chart, self.habitat.chart):
            chart.week_chosen.connect(playback.go_to)

    @property
    def table(self) -> SpeciesTable:
        return self.calendar if self._session.state.tab == "calendar" and not self._session.season else self.ranking

    @property
    def settled(self) -> bool:
        return not self._pause.isActive()

    def copy(self) -> int:
        """Put the expected species on the clipboard as they are sorted and filtered, and say how many."""
        self._refresh()
        rows, listing = self.table.rows, self.table.rows.listing
        if listing is None or not rows.expected:
            return 0
        shown = rows.rows[: rows.expected]
        records = ranking_rows(listing.species, listing.answer, listing.week, shown, listing.language)
        if self.table is self.calendar:
            for record, index in zip(records, shown, strict=True):
                record["stay"] = listing.text(index, "stay")
                record |= {
                    f"week_{week}": round(value, 4)
                    for week, value in enumerate(listing.answer.values[:, index].tolist(), 1)
                }
        QApplication.clipboard().setText(as_delimited(records, "\t"))
        return len(records)

    def _lay_out(self) -> None:
        for name in TABS:
            self.tabs.addTab(name.title())
        self.tabs.setDrawBase(False)
        self.tabs.setAccessibleName("Answers")
        keep_keys(self.tabs)
        self.filter.setPlaceholderText("Filter")
        self.filter.setAccessibleName("Filter the list by name")
        self.filter.setClearButtonEnabled(True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setMargin(24)
        for page in (self.ranking, self.calendar, self.habitat, self.inputs, self.hint):
            self._pages.addWidget(page)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 10, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(row((self.title, 1), margins=(14, 0)))
        layout.addWidget(row((self.subtitle, 1), self.measure, margins=(14, 0)))
        layout.addWidget(row((self.filter, 2), (self.threshold, 3), margins=(14, 8)))
        layout.addWidget(row(self.tabs, None, name="bar"))
        layout.addWidget(self._pages, 1)
        layout.addWidget(self._footer)
        self.setMinimumWidth(400)

    def _on_change(self) -> None:
        session, state, main = self._session, self._session.state, self._session.main
        for chart in (self.summary.chart, self.habitat.chart):
            chart.mark(session.week)
        queries = (
            session.place,
            session.habitat,
            session.inputs,
            session.area,
            session.in_area,
            session.occupancy,
            main.finding,
            main.opening,
        )
        chosen = (
            state.but(week=1, camera=None),
            self.filter.text(),
            [query.failure for query in queries],
            session.answer_failure,
        )
        if self._watch.changed(*chosen, same=(session.answer, *(query.result for query in queries))):
            self._week_watch.changed(state.week)
            self._refresh()
        elif not self._pause.isActive() and self._week_watch.changed(state.week):
            self._pause.start()
            self._refresh()

    def _refresh(self) -> None:
        session, state, info, answer = self._session, self._session.state, self._session.main.info, self._session.answer
        self.tabs.blockSignals(True)
        self.tabs.setTabVisible(TABS.index("calendar"), not session.season)
        self.tabs.setTabText(TABS.index("habitat"), "Inputs" if session.season else "Habitat")
        self.tabs.setCurrentIndex(0 if session.season and state.tab == "calendar" else TABS.index(state.tab))
        self.tabs.blockSignals(False)
        self.measure.setVisible(state.area is not None)
        self.measure.set_title(MEASURES[state.area_measure])
        table, week = self.table, None if state.tab == "calendar" else session.week
        table.theme, table.chosen, table.week = THEMES[state.theme], session.main.species, session.week
        if self._rows_watch.changed(week, state.threshold, state.language, self.filter.text(), same=(table, answer)):
            listing = Listing(info.species, answer, week, state.threshold, state.language) if info and answer else None
            table.rows.show(listing, self.filter.text())
            self.ranking.setColumnHidden(3, session.season is not None)
            self.ranking.setColumnHidden(4, answer is None or answer.gate is None)
            if self._answer_watch.changed(same=(answer,)):
                table.scrollToTop()
        table.viewport().update()
        self._show_heading(table.rows.listing)
        asked = bool(state.place or state.area)
        failure = session.answer_failure
        waiting = "Working…" if state.area else "" if asked else _HINT + _PLAY_HINT * (not session.season)
        self.hint.setText(f"Failed: {failure.message}" if failure else NOT_COVERED if session.not_covered else waiting)
        inspector = self.inputs if session.season else self.habitat
        self._pages.setCurrentWidget(inspector if state.tab == "habitat" else table if answer else self.hint)
        self._footer.setVisible(asked and state.tab != "habitat")
        (inspector if state.tab == "habitat" else self.summary).refresh()

    def _show_heading(self, listing: Listing | None) -> None:
        session, state = self._session, self._session.state
        period = "this week" if listing and listing.week else f"in {session.season or 'the year'}"
        count = f" · {listing.expected:,} species {period}" if listing else ""
        if state.area:
            area = session.area.result
            title, subtitle = (area.name, f"{area.km2:,.0f} km²{count}") if area else ("Area", "")
        elif state.place:
            title = session.place.result.description if session.place.result else " "
            subtitle = format_coordinates(*state.place) + count
        else:
            title, subtitle = "What lives here?", "No place is chosen yet"
        self.title.setText(title)
        self.title.setToolTip(tip(title))
        self.subtitle.setText(subtitle)

    def _choose_tab(self, number: int) -> None:
        self._session.store.update(tab=TABS[number])

    def _choose_species(self, index: int) -> None:
        if info := self._session.main.info:
            self._session.choose_species(info.species[index])
