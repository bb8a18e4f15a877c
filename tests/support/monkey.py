"""Random actions on the real window, and a check of what it then shows against the library."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from tests.support.waiting import LEFT, NONE, pump, wait_until

from rangescope.layers.catalogue import Layer, layer_kinds
from rangescope_app.worker.messages import AreaRef

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
_KEYS = [
    (getattr(Qt.Key, f"Key_{name}"), NONE)
    for name in ("Space", "Left", "Right", "Plus", "Minus", "Return", *"0RCEMGLSOY")
]
_KEYS += [(Qt.Key.Key_Up, SHIFT), (Qt.Key.Key_Right, SHIFT), *((getattr(Qt.Key, f"Key_{n}"), CONTROL) for n in "123DK")]
_SEARCHES = ("swallow", "godwit", "sooty shear", "blackbrd", "Dodo", "emu", "zzzz", "")
_PLACES = ("Fiji", "Tromso", "Chile", "-89, 0", "0, 180", "Luxembourg", "140, 2")


@cache
def _opened(source):
    from rangescope.models.opening import open_model

    return open_model(source)


def _layer_values(source, name, species, threshold, lat, lon, week):
    from rangescope.layers.readout import point_values
    from rangescope.layers.selection import Selection

    model = _opened(source)
    return point_values(
        model, Selection.single(model.info, Layer.of(model.info, name, species, threshold), [week]), lat, lon
    )[0, 0]


def _year_at(source, lat, lon):
    return _opened(source).evaluator.read(_opened(source).year_latents(lat, lon)).cpu().numpy()


class Monkey:
    def __init__(self, window, seed, models):
        self.window, self.session, self.random, self.models = window, window.session, random.Random(seed), models

    def __enter__(self):
        # The answers come from another process, so that the window's memory can be measured alone.
        self._library = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        return self

    def __exit__(self, *_):
        self._library.shutdown()

    def act(self, count):
        actions = [self._key] * 4 + [self._click, self._pick_row, self._setting] * 2
        actions += [self._drag, self._zoom, self._scrub, self._search, self._rare]
        for _ in range(count):
            self.random.choice(actions)()
            pump(self.random.choice((0, 0, 5, 20, 60, 250)))

    def staleness(self):
        """Once at rest: what is wrong with the maps or the list, or None."""
        window, session = self.window, self.session
        window.playback.set_playing(False)
        waiting = session.place, session.area, session.in_area, *(side.range_core for side in session.sides)
        wait_until(lambda: session.picture_ready and window.sidebar.settled and not window.maps.basemaps.busy
                   and not any(query.busy for query in waiting))  # fmt: skip
        window.maps.repaint()
        if window.banner.problem:
            return f"an error: {window.banner.message.text()}"
        if window.maps.basemaps.latest.spec.viewport != session.viewport:
            return "the basemap is of another view"
        for view, side in zip(window.maps.views, session.sides, strict=True):
            sides = session.sides if session.shows_difference else [side]
            if view.isVisible() and (fault := self._map_fault(view, sides)):
                return f"{fault}, in {session.state}"
        listing, state = window.sidebar.table.rows.listing, session.state
        if state.place and not state.area:
            week = None if state.tab == "calendar" else session.week
            year = self._library.submit(_year_at, state.model, *state.place).result()
            if np.isnan(year).any():
                return "a list is shown for a place that is not covered" if listing else None
            if not np.allclose(listing.values, year[week - 1] if week else year.max(axis=0), atol=1e-3):
                return "the list is of another place, week or model"
        return None

    def _map_fault(self, view, sides):
        state, frame = self.session.state, view.frame
        if any(side.problem for side in sides):
            return "a map is shown beside a problem" if frame else None
        if frame is None or frame.lattice not in [self.session.viewport.lattice(cell) for cell in (2, 4)]:
            return "the map is missing or of another view"
        known = np.flatnonzero(np.isfinite(frame.values[0]))
        cells = known[np.argsort(np.abs(frame.values[0].ravel()[known]))][:: -(len(known) // 12 + 1)]
        if not len(cells):
            return None
        lat, lon = (one.ravel()[cells] for one in frame.lattice.centres()[:2])
        expected = 0
        for sign, side in zip((1, -1), sides, strict=False):
            source, name = (
                (state.model, state.species)
                if side is self.session.main
                else (state.comparison.model, state.comparison.species)
            )
            asked = source, state.layer, name, state.threshold, lat, lon, self.session.map_week
            expected = expected + sign * self._library.submit(_layer_values, *asked).result()
        # Counts and classes can tip over where a value lies at the threshold, or a curve is flat.
        slack = 0.01 * max(1, np.abs(expected).max(initial=0)) + 3 * (state.layer == "richness" or ":" in state.layer)
        wrong = np.abs(frame.values[0].ravel()[cells] - expected) > slack
        return "the map has other values" if wrong.sum() > 4 * (state.layer in ("peak", "seasons")) else None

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
        self.window.maps.main.zoom(self.random.choice((-24, -4, 4, 12)), self._spot(self.window.maps.main).toPointF())

    def _scrub(self):
        QTest.mouseClick(self.window.time.slider, LEFT, NONE, self._spot(self.window.time.slider))

    def _search(self):
        top = self.window.top
        box, texts = self.random.choice(
            [(top.species, _SEARCHES), (top.other_species, _SEARCHES), (top.place, _PLACES)]
        )
        if box.isVisible():
            box.begin()
            QTest.keyClicks(box, self.random.choice(texts))
            QTest.keyClick(box, Qt.Key.Key_Return)

    def _pick_row(self):
        viewport = self.window.sidebar.table.viewport()
        if viewport.isVisible():
            QTest.mouseClick(viewport, LEFT, NONE, self._spot(viewport))

    def _setting(self):
        info = self.session.main.info
        choices = {
            "layer": ["range"] * 12 + list(layer_kinds(info) if info else []),
            "threshold": [0, 0.0001, 0.03, 0.03, 0.5, 1],
            "backdrop": ["plain", "relief", "satellite"],
            "mask": ["auto", "land", "none"],
            "language": ["en", "de", "ja"],
            "colour_map": ["plasma", "cividis"],
            "speed": [8, 60],
        }
        name = self.random.choice(["layer", *choices])
        self.session.store.update(**{name: self.random.choice(choices[name])})

    def _rare(self):
        choice, window = self.random.randrange(5), self.window
        if choice == 0:
            window.opener.open(self.random.choice(self.models))
        elif choice == 1:
            window.resize(self.random.randrange(1100, 1401), self.random.randrange(650, 901))
        elif choice == 2:
            corners = tuple((self.random.uniform(-80, 80), self.random.uniform(-180, 180)) for _ in range(4))
            self.session.store.update(area=AreaRef(corners=corners))
        elif self.session.state.comparison:
            menu = window.commands.menus[self.random.choice(("comparison", "other model"))]
            menu.aboutToShow.emit()
            self.random.choice(menu.actions()).trigger()
