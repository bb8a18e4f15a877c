"""Every command, declared once: its title, shortcut, menu, enablement and effect."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from rangescope import taxonomy
from rangescope.layers.catalogue import FEATURE_PREFIX, KINDS, LayerKind, layer_kinds
from rangescope_app.window.actions import Command, Entry, Menu
from rangescope_app.window.dialogs.export.outputs import OUTPUTS
from rangescope_app.window.panels.bars import COMPARISON_MODES, model_title
from rangescope_app.window.panels.sidebar import MEASURES, TABS
from rangescope_app.window.state import MapComparison, ViewState
from rangescope_app.window.widgets import menu_text

if TYPE_CHECKING:
    from rangescope_app.window.main_window import MainWindow

_PAN_PIXELS = 96
_PANS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_PROJECTIONS = {"equal-earth": ("Equal Earth", "E"), "mercator": ("Web Mercator", "M"), "globe": ("Globe", "G")}
_SPEEDS = (2, 4, 8, 16, 30, 60)
_MASKS = {"auto": "Hide it, except for seabirds", "land": "Always hide it", "none": "Always show it"}


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window, self._session, self._store = window, window.session, window.session.store

    @property
    def _state(self) -> ViewState:
        return self._store.state

    def menu_bar(self) -> list[Menu]:
        return [self._file(), self._ask(), self._view(), self._layer(), self._time(), self._model(), self._help()]

    def _file(self) -> Menu:
        window, main = self._window, self._session.main
        exports = [
            Command(f"{title}…", partial(window.export, title), enabled=lambda: main.info, explanation=explanation)
            for title, explanation, *_ in OUTPUTS
        ]
        return Menu("&File", [
            Command("&Open…", window.ask_to_open, "Ctrl+O", explanation="A model, area, observations or view."),
            Menu("Open &recent", self._recent, "recent"),
            None,
            Command("&Save view…", window.ask_to_save_view, "Ctrl+S", name="save view"),
            Menu("&Export", [replace(exports[0], shortcut="Ctrl+E"), *exports[1:]], "export"),
            None,
            Command("&Hide records", partial(self._store.update, records=None), enabled=lambda: self._state.records),
            None,
            Command("&Quit", window.close, "Ctrl+Q", name="quit"),
        ])  # fmt: skip

    def _ask(self) -> Menu:
        window, view = self._window, self._window.maps.main
        return Menu("&Ask", [
            Command("Find a &species", window.top.species.begin, "Ctrl+F"),
            Command("Find a &place, country or state", window.top.place.begin, "Ctrl+L"),
            Command(
                "&Draw an area", lambda: view.set_drawing(not view.drawing), "D", checked=lambda: view.drawing,
                explanation="Draw an area: click its corners, then double-click or press Enter.",
                name="draw", icon="mdi6.vector-polygon",
            ),
            Command("Open an &area…", partial(window.ask_to_open, "Areas")),
            Command("Open &observations…", partial(window.ask_to_open, "Observations")),
            Menu("Summarise an area &by", [
                self._choice(MEASURES["mean"], "area_measure", "mean", explanation="Weighted by area."),
                self._choice(MEASURES["highest"], "area_measure", "highest", explanation="Finds small ranges too."),
            ], "measure"),
            Command("C&lear the place or area", partial(self._store.update, place=None, area=None), "Delete"),
            None,
            *(self._choice(f"&{tab.title()}", "tab", tab, f"Ctrl+{number}") for number, tab in enumerate(TABS, 1)),
            Menu("Sor&t the list by", self._sorts),
            Command("&Filter the list", window.sidebar.filter.setFocus, "Ctrl+Shift+F"),
            Command("Cop&y the list", window.copy_list, "Ctrl+C", enabled=lambda: self._session.answer, name="copy"),
        ])  # fmt: skip

    def _view(self) -> Menu:
        window, view, navigator = self._window, self._window.maps.main, self._window.navigator
        pans: list[Entry] = [
            Command(way, partial(view.pan, x * _PAN_PIXELS, y * _PAN_PIXELS), f"Shift+{way}")
            for way, (x, y) in _PANS.items()
        ]
        return Menu("&View", [
            Command("Zoom &in", partial(view.zoom, 8), "+; =; Ctrl++", name="zoom in", icon="mdi6.plus"),
            Command("Zoom &out", partial(view.zoom, -8), "-; Ctrl+-", name="zoom out", icon="mdi6.minus"),
            Command("Whole &world", navigator.show_world, "0; Ctrl+0", name="world", icon="mdi6.earth"),
            Command(
                "Go to the species' &range", navigator.show_range, "R", enabled=lambda: self._session.main.chosen,
                name="range", icon="mdi6.crosshairs-gps",
            ),
            Command("&Centre on the place or area", navigator.centre_on_place, "C"),
            Menu("Pa&n", pans),
            None,
            *(self._projection(name) for name in _PROJECTIONS),
            None,
            Menu("&Backdrop", [self._choice(one.title(), "backdrop", one) for one in ("plain", "relief", "satellite")]),
            self._switch("Place &labels", "labels", "L"),
            Command("&Dark theme", self._flip_theme, "Ctrl+D", checked=lambda: self._state.theme == "dark"),
            Menu("Lan&guage of names", self._languages),
            Command("&Full screen", window.toggle_full_screen, "F11"),
        ])  # fmt: skip

    def _layer(self) -> Menu:
        colour_maps = "plasma", "viridis", "inferno", "cividis"
        return Menu("&Layer", [
            Menu("&Show", self._layers, "layer"),
            Command(
                "&Compare", self._flip_comparison, "Ctrl+K", checked=lambda: self._state.comparison is not None,
                explanation="Two species or two models, side by side or as a difference.", name="compare",
            ),
            Menu("Compare &with the model", self._other_models, "other model"),
            Menu("Compare &as", self._comparison_modes, "comparison"),
            None,
            Menu("Colou&rs", [self._choice(name.title(), "colour_map", name) for name in colour_maps]),
            Menu("&Opacity", [self._choice(f"{share:.0%}", "opacity", share) for share in (1.0, 0.85, 0.7, 0.5, 0.3)]),
            self._switch(
                "Species' own sca&le", "species_scale", "S",
                "Stretch the colours to the species' highest value anywhere in the year. For scarce species.",
            ),
            self._switch("&Threshold outline", "outline", "O", "A line around the values that reach the threshold."),
            Menu("S&ea", [self._choice(title, "mask", mask) for mask, title in _MASKS.items()]),
        ])  # fmt: skip

    def _time(self) -> Menu:
        playback = self._window.playback

        def has_weeks() -> bool:
            return not self._session.season

        return Menu("&Time", [
            Command(
                "&Play", lambda: playback.set_playing(not playback.playing), "Space", checked=lambda: playback.playing,
                explanation="Play the year (Space)", name="play", icon="mdi6.play", checked_icon="mdi6.pause",
                enabled=has_weeks,
            ),
            Command("&Next week", partial(playback.step, 1), "Right", enabled=has_weeks),
            Command("P&revious week", partial(playback.step, -1), "Left", enabled=has_weeks),
            Command(
                "Whole &year", lambda: self._store.update(layer="year" if self._session.week else "range"), "Y",
                checked=lambda: has_weeks() and self._session.week is None, explanation=KINDS["year"].explanation,
                name="year", short_title="Year", enabled=has_weeks,
            ),
            None,
            Menu("&Speed", [self._choice(f"{speed} weeks a second", "speed", speed) for speed in _SPEEDS], "speed"),
            replace(self._switch("&Loop", "loop"), name="loop", icon="mdi6.repeat"),
        ])  # fmt: skip

    def _model(self) -> Menu:
        return Menu("&Model", self._models, "model")

    def _help(self) -> Menu:
        return Menu("&Help", [
            Command("What the &values mean", self._window.show_card, "F1", enabled=lambda: self._session.main.info),
            Command("&About and credits", self._window.show_about),
        ])  # fmt: skip

    def _choice(self, title: str, field: str, value: Any, shortcut: str = "", explanation: str = "") -> Command:
        choose = partial(self._store.update, **{field: value})
        return Command(title, choose, shortcut, lambda: getattr(self._state, field) == value, explanation=explanation)

    def _switch(self, title: str, field: str, shortcut: str = "", explanation: str = "") -> Command:
        def flip() -> None:
            self._store.update(**{field: not getattr(self._state, field)})

        return Command(title, flip, shortcut, lambda: getattr(self._state, field), explanation=explanation)

    def _projection(self, name: Any) -> Command:
        def choose() -> None:
            self._store.update(camera=replace(self._state.camera, projection=name))

        title, key = _PROJECTIONS[name]
        return Command(title, choose, key, lambda: self._state.camera.projection == name)

    def _flip_theme(self) -> None:
        self._store.update(theme="light" if self._state.theme == "dark" else "dark")

    def _flip_comparison(self) -> None:
        self._store.update(comparison=None if self._state.comparison else self._comparison())
        if self._state.comparison:
            self._window.top.other_species.begin()

    def _layers(self) -> Iterator[Entry]:
        info = self._session.main.info
        kinds = layer_kinds(info) if info else {}

        def choice(name: str, kind: LayerKind) -> Command:
            command = self._choice(menu_text(kind.title), "layer", name, explanation=kind.explanation)
            return replace(command, enabled=lambda: name in kinds)

        yield from (choice(name, kinds.get(name, kind)) for name, kind in KINDS.items())
        if features := [choice(name, kind) for name, kind in kinds.items() if name.startswith(FEATURE_PREFIX)]:
            yield Menu("Predicted environment", lambda: features)

    def _models(self) -> Iterator[Entry]:
        window = self._window
        for source in window.opener.models:
            in_use = partial(str.__eq__, source, self._state.model)
            yield Command(
                menu_text(model_title(source)), partial(window.opener.open, source), checked=in_use, explanation=source
            )
        yield None
        yield Command("&Models…", window.show_models, explanation="Download, import and remove models.")
        yield Command("&Open a model…", partial(window.ask_to_open, "Models"))
        yield Command("Model &card", window.show_card, enabled=lambda: self._session.main.info)

    def _other_models(self) -> Iterator[Entry]:
        for source in self._window.opener.models:
            title = menu_text(model_title(source))
            yield self._choice(title, "comparison", self._comparison(model=source), explanation=source)

    def _comparison_modes(self) -> Iterator[Entry]:
        for difference, title in COMPARISON_MODES.items():
            yield self._choice(title, "comparison", self._comparison(difference=difference))

    def _comparison(self, **changes: object) -> MapComparison:
        state = self._state
        return msgspec.structs.replace(state.comparison or MapComparison(state.model, state.species), **changes)

    def _recent(self) -> Iterator[Entry]:
        opener = self._window.opener
        yield from (
            Command(menu_text(Path(path).name), partial(opener.open, path), explanation=path) for path in opener.recent
        )
        if not opener.recent:
            yield Command("Nothing yet", lambda: None, enabled=lambda: False)

    def _languages(self) -> Iterator[Entry]:
        for code, name in taxonomy.LANGUAGES.items():
            covered = "" if code == taxonomy.ENGLISH else f"\t{taxonomy.coverage()[code]:,} birds"
            yield self._choice(name + covered, "language", code)

    def _sorts(self) -> Iterator[Entry]:
        table = self._window.sidebar.table
        for number, column in enumerate(table.rows.columns):
            if not table.isColumnHidden(number):
                title = {"year": "Best week", "bars": "Highest value", "stay": "Arrival"}.get(column, column.title())
                yield Command(title, partial(table.sort_by, number))
