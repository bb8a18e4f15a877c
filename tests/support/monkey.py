"""Random actions on the real window, and a check of what it then shows against the engine."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QSlider, QTabBar, QToolButton
from shiboken6 import isValid
from tests.support.hands import ALT, CONTROL, SHIFT
from tests.support.own_files import box, write_features, write_quarters, write_records
from tests.support.waiting import LEFT, NONE, pump, wait_until

from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import EARTH_RADIUS_KM
from rangescope.layers.catalogue import Layer
from rangescope.species import ChosenSpecies
from rangescope_app.window.state import NamedPlace
from rangescope_app.worker.messages import AreaRef

_PLAIN_KEYS = ("Space", "Left", "Right", "Plus", "Minus", "Return", *"0RCEMGHLSOYT", "Up", "Down", "Delete")
_KEYS = [
    *((getattr(Qt.Key, f"Key_{name}"), NONE) for name in _PLAIN_KEYS),
    *((getattr(Qt.Key, f"Key_{name}"), CONTROL) for name in "12345BDKYZ"),
    (Qt.Key.Key_Left, ALT),
    (Qt.Key.Key_Right, ALT),
    (Qt.Key.Key_Up, SHIFT),
    (Qt.Key.Key_Right, SHIFT),
]
_SEARCHES = ("swallow", "godwit", "sooty shear", "blackbrd", "Dodo", "emu", "zzzz", "")
_PLACES = ("Fiji", "Tromso", "Chile", "-89, 0", "0, 180", "Luxembourg", "140, 2")
_CELLS_CHECKED = 12


@lru_cache(4)
def _opened(source, local_habitat):
    from rangescope.models.opening import open_model

    return open_model(source, local_habitat=local_habitat)


def _layer_values(model_choice, name, species, threshold, birds, targets, footprints, week):
    from rangescope.layers.readout import footprint_values
    from rangescope.layers.selection import Selection

    model = _opened(*model_choice)
    among = birds.among(model.info.species)
    if name == "expected" and targets:
        rows = {model.info.species.match(target) for target in targets} - {None}
        among = ChosenSpecies(tuple(sorted(rows)), "targets")
    layer = Layer.of(model.info, name, species, threshold, among)
    return footprint_values(model, Selection.single(model.info, layer, [week]), footprints)[0, 0]


def _year_at(model_choice, lat, lon):
    from rangescope.layers.points import answer_at

    return answer_at(_opened(*model_choice), lat, lon).values


def _chosen_rows(model_choice, birds):
    return birds.among(_opened(*model_choice).info.species).rows


def _footprints(lattice, cells):
    lats, lons, _ = lattice.centres()
    lat = lats.ravel()[cells]
    side_km = lattice.step * EARTH_RADIUS_KM
    if lattice.projection.name == "mercator":
        side_km = side_km * np.cos(np.radians(lat))
    return Footprints.at(lat, lons.ravel()[cells], side_km)


def one_of_each(folder):
    """A user's raster, polygon, records and BirdNET results."""
    results = folder / "20260601_050000.BirdNET.results.csv"
    results.write_text("Start (s),Common name,Confidence,lat,lon\n0,Eastern Bluebird,0.9,40,-80\n")
    return [
        write_quarters(folder / "cover.tif", 40, -80, 40, "EPSG:32617"),
        write_features(folder / "reserve.geojson", ("Reserve", box(-80.2, 39.9, -79.9, 40.1))),
        write_records(folder / "seen.csv", (40, -80, "2026-06-10", "Sialia sialis")),
        results,
    ]


class Monkey:
    def __init__(self, window, seed, models, files=()):
        """`files` are the user's own, to be opened on the starter: layers, and a classifier's results."""
        self.window = window
        self.session = window.session
        self.random = random.Random(seed)
        self.models = models
        self.files = [str(path) for path in files]

    def __enter__(self):
        # The answers come from another process, so that the window's memory can be measured alone.
        self._engine = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return self

    def __exit__(self, *_):
        self._engine.shutdown()

    def act(self, count):
        weights = {
            self._key: 4,
            self._click: 2,
            self._pick_row: 2,
            self._setting: 2,
            self._drag: 1,
            self._zoom: 1,
            self._scrub: 1,
            self._search: 1,
            self._choose_birds: 2,
            self._sort: 1,
            self._undo_or_redo: 1,
            self._go_elsewhere: 1,
            self._use_a_panel: 2,
            self._open_own_file: 1,
            self._rare: 1,
        }
        # Dealt like cards, so that even a short run has every kind of action.
        pack = [action for action, weight in weights.items() for _ in range(weight)]
        packs = [self.random.sample(pack, len(pack)) for _ in range(count // len(pack) + 1)]
        for action in [action for shuffled in packs for action in shuffled][:count]:
            action()
            pump(self.random.choice((0, 0, 5, 20, 60, 250)))

    def staleness(self):
        """Once at rest: what is wrong with the maps or the list, or None."""
        window = self.window
        session = self.session
        window.playback.set_playing(False)
        wait_until(self._is_at_rest)
        window.maps.repaint()
        if window.banner.problem:
            return f"an error: {window.banner.problem}"
        if window.maps.basemaps.latest.spec.viewport != session.viewport:
            return "the basemap is of another view"
        for view, side in zip(window.maps.views, session.sides, strict=True):
            sides = session.sides if session.shows_difference else [side]
            if view.isVisible() and (fault := self._map_fault(view, sides)):
                return f"{fault}, in {session.state}"
        return self._list_fault()

    def _is_at_rest(self):
        window = self.window
        session = self.session
        queries = [session.here, session.lists.unlike, session.lists.facts, session.lists.world_means]
        queries += window.opener.trials.values()
        queries += [query for side in session.sides for query in (side.range_core, side.choosing)]
        drawn = session.picture_ready and window.sidebar.settled and not window.maps.basemaps.busy
        drawn = drawn and not any(side.frames.current and side.frames.current.draft for side in session.sides)
        return drawn and not any(query.busy for query in queries)

    def _list_fault(self):
        state = self.session.state
        if not state.place or state.area:
            return None
        listing = self.window.sidebar.table.rows.listing
        year = self._engine.submit(_year_at, (state.model, state.local_habitat), *state.place).result()
        if np.isnan(year).any():
            return "a list is shown for a place that is not covered" if listing else None
        if self.session.lists.problem:
            return "a list is shown beside a problem" if listing else None
        week = None if state.tab == "calendar" else self.session.week
        expected = year[week - 1] if week else year.max(axis=0)
        if not np.allclose(listing.values, expected, atol=1e-3):
            return "the list is of another place, week or model"
        return self._rows_fault(listing.values)

    def _rows_fault(self, values):
        state = self.session.state
        rows = self.window.sidebar.table.rows
        shown = rows.rows[: rows.expected]
        model_choice = state.model, state.local_habitat
        threshold = self.session.threshold
        chosen = self._engine.submit(_chosen_rows, model_choice, state.birds).result()
        wanted = {row for row in chosen if values[row] >= threshold}
        doubtful = set()
        if state.unlike and state.unlike.point:
            there = self._engine.submit(_year_at, model_choice, *state.unlike.point).result().max(axis=0)
            wanted -= set(np.flatnonzero(there >= threshold))
            doubtful = set(np.flatnonzero(np.isclose(there, threshold, rtol=1e-3)))
        elif state.unlike:  # an area's answer is too slow to work out again
            doubtful = wanted - set(shown)
        if (set(shown) ^ wanted) - doubtful:
            return f"the list is of another choice than {state.choice_label!r}"
        if state.sort == "value" and not rows.sort_column and (np.diff(values[shown]) > 0).any():
            return "the list is in another order"
        return None

    def _map_fault(self, view, sides):
        frame = view.frame
        if any(side.problem for side in sides):
            return "a map is shown beside a problem" if frame else None
        if frame is None or frame.lattice not in [self.session.viewport.lattice(cell) for cell in (2, 4)]:
            return "the map is missing or of another view"
        # Cells from the largest value down to the smallest.
        drawn = frame.values[0].ravel()
        known = np.flatnonzero(np.isfinite(drawn))
        cells = known[np.argsort(-np.abs(drawn[known]))][:: len(known) // _CELLS_CHECKED + 1]
        if not len(cells):
            return None
        first, *second = (self._expected(side, _footprints(frame.lattice, cells)) for side in sides)
        expected = first - second[0] if second else first
        # Counts and classes can tip over where a value lies at the threshold, or a curve is flat.
        kind = sides[0].subject.layer.kind
        slack = 0.002 + 0.01 * np.abs(expected).max(initial=0)
        if kind.group or (kind.quantity.whole and kind.quantity.has_mean):
            slack += 3
        wrong = np.count_nonzero(np.abs(drawn[cells] - expected) > slack)
        return "the map has other values" if wrong > (0 if kind.quantity.has_mean else 4) else None

    def _expected(self, side, footprints):
        state = self.session.state
        if side is self.session.second:
            state = state.but(model=state.comparison.model, species=state.comparison.species)
        question = (
            state.layer,
            state.species,
            state.threshold,
            state.birds,
            state.targets,
            footprints,
            self.session.map_week,
        )
        return self._engine.submit(_layer_values, (state.model, state.local_habitat), *question).result()

    def _spot(self, widget):
        return QPoint(self.random.randrange(1, widget.width()), self.random.randrange(1, widget.height()))

    def _key(self):
        self.window.maps.main.setFocus()
        QTest.keyClick(self.window.maps.main, *self.random.choice(_KEYS))

    def _click(self):
        QTest.mouseClick(self.window.maps.main, LEFT, NONE, self._spot(self.window.maps.main))

    def _drag(self):
        view = self.window.maps.main
        QTest.mousePress(view, LEFT, NONE, self._spot(view))
        for _ in range(3):
            QTest.mouseMove(view, at := self._spot(view))
            pump(5)
        QTest.mouseRelease(view, LEFT, NONE, at)

    def _zoom(self):
        view = self.window.maps.main
        view.zoom(self.random.choice((-24, -4, 4, 12)), self._spot(view).toPointF())

    def _scrub(self):
        QTest.mouseClick(self.window.time.slider, LEFT, NONE, self._spot(self.window.time.slider))

    def _search(self):
        top = self.window.top
        box = self.random.choice([top.species, top.other_species, top.place])
        if box.isVisible():
            box.begin()
            QTest.keyClicks(box, self.random.choice(_PLACES if box is top.place else _SEARCHES))
            QTest.keyClick(box, Qt.Key.Key_Return)

    def _pick_row(self):
        viewport = self.window.sidebar.table.viewport()
        if viewport.isVisible():
            QTest.mouseClick(viewport, LEFT, NONE, self._spot(viewport))

    def _setting(self):
        choices = {
            "layer": ["range"] * 20 + list(self.session.main.layer_kinds),
            "threshold": [None, None, 0, 0.0001, 0.03, 0.5, 1],
            "backdrop": ["plain", "relief", "satellite"],
            "mask": ["auto", "land", "none"],
            "language": ["en", "de", "ja"],
            "colour_map": ["plasma", "cividis"],
            "speed": [8, 60],
        }
        name = self.random.choice(["layer", *choices])
        self.session.store.update(**{name: self.random.choice(choices[name])})

    def _rare(self):
        self.random.choice([self._open_model, self._resize, self._draw_area, self._change_comparison])()

    def _open_model(self):
        self.window.opener.open(self.random.choice(self.models))

    def _resize(self):
        self.window.resize(self.random.randrange(1100, 1401), self.random.randrange(650, 901))

    def _draw_area(self):
        corners = tuple((self.random.uniform(-80, 80), self.random.uniform(-180, 180)) for _ in range(4))
        area = AreaRef(corners=corners)
        self.session.store.update(area=area, drawn=(*self.session.state.drawn, NamedPlace("Drawn", area=area)))

    def _change_comparison(self):
        if self.session.state.comparison:
            self._from_menu(self.random.choice(("comparison", "other model")))

    def _choose_birds(self):
        if self.session.state.choice_label and self.random.random() < 0.4:  # or the list would soon be empty for good
            self.session.choose_all()
        else:
            self._from_menu("birds")

    def _sort(self):
        self._from_menu("sort")

    def _undo_or_redo(self):
        for _ in range(self.random.randint(1, 4)):
            self.window.commands.named[self.random.choice(("undo", "undo", "redo"))].trigger()

    def _go_elsewhere(self):
        self._from_menu("places")

    def _use_a_panel(self):
        """Any control of the panels that wait until they are asked for."""
        window = self.window
        if window.sidebar.pages:
            window.sidebar.open_tab(self.random.choice(list(window.sidebar.pages)))
        kinds = QAbstractButton, QAbstractItemView, QComboBox, QSlider, QTabBar
        controls = [one for panel in self._panels() for kind in kinds for one in panel.findChildren(kind)]
        usable = [one for one in controls if one.isVisible() and one.isEnabled() and not _opens_a_dialog(one)]
        for control in self.random.sample(usable, min(len(usable), 2)):
            self._use(control)

    def _panels(self):
        return [*self.window.sidebar.pages.values(), self.window.maps.overlays, self.window.season]

    def _open_own_file(self):
        if self.files and self.session.state.model == "starter" and not self.window.opener.trials["Models"].busy:
            self.window.opener.open_all([self.random.choice(self.files)])

    def _use(self, control):
        if not (isValid(control) and control.isVisible()):  # the last one has changed the panel
            return
        if isinstance(control, QToolButton) and control.menu():
            self._through(control.menu())
        elif isinstance(control, QComboBox):
            QTest.keyClick(control, self.random.choice((Qt.Key.Key_Up, Qt.Key.Key_Down)))
        else:
            surface = control.viewport() if isinstance(control, QAbstractItemView) else control
            QTest.mouseClick(surface, LEFT, NONE, self._spot(surface))

    def _from_menu(self, name):
        self._through(self.window.commands.menus[name])

    def _through(self, menu):
        menu.aboutToShow.emit()
        usable = [one for one in menu.actions() if one.text() and one.isEnabled() and not _opens_a_dialog(one)]
        if not usable:
            return
        action = self.random.choice(usable)
        if action.menu():
            self._through(action.menu())
        else:
            action.trigger()


def _opens_a_dialog(control):
    """A button that shows only an icon has its ellipsis in the name that a screen reader says."""
    names = [getattr(control, kind)() for kind in ("text", "accessibleName") if hasattr(control, kind)]
    return any(name.endswith("…") for name in names)
