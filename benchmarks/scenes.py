"""What the window's benchmark does, as a user would, and the stopwatch that times it."""

import random
import sys
import time
from collections import defaultdict
from functools import partial
from itertools import pairwise, product

import numpy as np
import psutil
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from tests.support.hands import entry
from tests.support.waiting import LEFT, NONE, pump, wait_until

from rangescope.geo.viewport import Camera

WEEKS = 48
CLICKS = 12
FRAMES = 120
STALL = "The longest stall of the interface in an action"
SHARP_CELLS = (2, 4)  # in pixels
ANY_CELLS = (2, 4, 8)
RICH_PLACES = (10.3, -84.81), (-0.6, -77.9)  # Monteverde, and the richest slope of the Andes
CHOICES = (
    ("sort", "Most special first"),
    ("sort", "Taxonomic order"),
    ("birds", "Songbirds"),
    ("birds", "Small range"),
    ("birds", "All species"),
    ("birds", "Raptors"),
    ("birds", "Threatened"),
    ("birds", "All species"),
    ("sort", "By name"),
    ("sort", "Likeliest first"),
)


def memory_of(worker):
    """The proportional set size of the window and its worker."""
    return sum(process.memory_full_info().pss for process in (psutil.Process(), psutil.Process(worker.pid)))


class Stopwatch:
    def __init__(self, window, worker, started):
        self.window = window
        self.session = window.session
        self.samples = defaultdict(list)  # seconds, by name
        self.paints = []  # the time, frame and viewport of each
        self.most_bytes = 0
        self.chance = random.Random(0)
        self._worker = worker
        self._start = started
        self._beat = time.perf_counter()
        self._stall = 0.0
        self._timer = QTimer(window, interval=4, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._on_beat)
        self._timer.start()
        window.maps.main.painted.connect(self._on_paint)

    def time(self, action, stages):
        """`stages` has a name and a test for each thing that follows the action, in order."""
        self.paints.clear()
        self._start = self._beat = time.perf_counter()
        self._stall = 0.0
        action()
        for name, is_done in stages.items():
            self.note(name, is_done)
        pump(150)  # what follows the answer can stall too
        self.samples[STALL].append(self._stall)
        self.most_bytes = max(self.most_bytes, memory_of(self._worker))

    def note(self, name, is_done):
        wait_until(is_done)
        self.samples[name].append(time.perf_counter() - self._start)

    def shows(self, cells=SHARP_CELLS):
        """Whether a picture of the present view and subject has been painted, in cells of one of these sizes."""
        _, frame, viewport = self.paints[-1] if self.paints else (None, None, None)
        if not frame or viewport != self.session.viewport:
            return False
        return any(frame.lattice == viewport.lattice(cell) for cell in cells)

    def shows_no_draft(self):
        return self.shows() and not getattr(self.paints[-1][1], "draft", False)  # release 0.2.0 has no drafts

    def has_the_year(self):
        return len(self.session.ready_weeks()) == WEEKS

    def has_the_exact_year(self):
        return self.has_the_year() and not self.session.main.frames.drafted_weeks()

    def settle(self, **changes):
        self.session.store.update(**changes)
        wait_until(lambda: self.window.finished_drawing)

    def _on_beat(self):
        now = time.perf_counter()
        self._stall = max(self._stall, now - self._beat)
        self._beat = now

    def _on_paint(self):
        """It notes the frame as it was computed. While the world turns, an old one is painted on the new lattice."""
        maps = self.window.maps
        computed = maps.main.scene.frames[0] if maps.main.frame else None
        self.paints.append((time.perf_counter(), computed, maps.basemaps.latest.spec.viewport))


def launching(watch):
    watch.note("Launch to a visible window", watch.window.windowHandle().isExposed)
    assert "torch" not in sys.modules
    watch.note("Launch to the first range", partial(watch.shows, ANY_CELLS))


def years(watch):
    _time_years(watch, "ready to play", watch.has_the_year)


def exact_years(watch):
    _time_years(watch, "exact in every week", watch.has_the_exact_year)


def _time_years(watch, stage, is_done):
    """Each view is new, so nothing that was kept serves it."""
    views = [
        ("The world: a continental bird's year", "Turdus migratorius", Camera(lon=-100, meridian=-100)),
        ("The world: a continental bird's year", "Erithacus rubecula", Camera(lon=60, meridian=60)),
        ("A continent: its bird's year", "Turdus migratorius", Camera(lat=45, lon=-98, zoom=77, meridian=-98)),
        ("The world: Barn Swallow's year", "Hirundo rustica", Camera(lon=170, meridian=170)),
    ]
    wait_until(watch.shows)
    pump(1500)  # for the worker to warm up
    for name, species, camera in views:
        change = partial(watch.session.store.update, species=species, camera=camera)
        watch.time(change, {f"{name}, {stage}": is_done})


def exploring(watch):
    watch.settle(speed=60)
    _play(watch, "A frame, playing at 60 weeks a second")
    for _ in range(CLICKS):
        watch.time(partial(_click, watch), {"Click to ranking and curves": partial(_is_answered, watch)})
        watch.time(partial(_choose_species, watch), {"Another species, in the world": watch.shows})
    watch.settle(camera=Camera(lat=9.9, lon=-84.2, zoom=110, meridian=-84.2), place=(10.33, -84.79))
    for _ in range(CLICKS):
        watch.time(partial(_choose_species, watch), {"Another species, zoomed in on Costa Rica": watch.shows})
    watch.settle(tab="habitat")
    _play(watch, "A frame, playing in Costa Rica beside the Habitat tab")
    watch.session.store.update(tab="ranking", species="Hirundo rustica")
    view = watch.window.maps.main
    stages = {
        "Pan or zoom to a first picture": partial(watch.shows, ANY_CELLS),
        "Pan or zoom to a sharp picture": watch.shows,
        "Pan or zoom to the exact picture": watch.shows_no_draft,
    }
    for projection in ("equal-earth", "mercator", "globe"):
        watch.session.store.update(camera=Camera(projection, 45, 10, 0, 10))
        pump(500)
        for steps in (12, 12, 12, -8):
            watch.time(partial(view.zoom, steps, QPointF(view.rect().center())), stages)
            watch.time(partial(_drag, watch), stages)


def choosing(watch):
    """The rest of the year is still being mapped meanwhile, as it would be for a user."""
    session = watch.session
    for place, tab in product(RICH_PLACES, ("ranking", "calendar")):
        session.store.update(place=place, tab=tab)
        wait_until(lambda: session.answer and session.lists.facts.result and not session.lists.world_means.busy)
        for name, title in CHOICES:
            menu = watch.window.commands.menus[name]
            menu.aboutToShow.emit()
            watch.time(entry(menu, title).trigger, {"Choosing or sorting birds": partial(_is_listed, watch)})


def mitree(watch):
    session = watch.session
    session.store.update(camera=Camera(lat=39, lon=-96, zoom=80, meridian=-96))
    wait_until(watch.shows)
    starter = session.main.info

    def is_mapped():
        return session.main.info is not starter and session.main.subject and watch.shows(ANY_CELLS)

    watch.time(partial(watch.window.opener.open, "mitree"), {"MiTREE: opening it, to a first map": is_mapped})
    wait_until(lambda: session.picture_ready)
    for species in list(session.main.info.species)[:400:80]:
        watch.time(partial(session.choose_species, species), {"MiTREE: another species": watch.shows})


def _play(watch, name):
    watch.paints.clear()
    QTest.mouseClick(watch.window.time.play, LEFT)
    wait_until(lambda: len(watch.paints) > FRAMES)
    watch.window.playback.set_playing(False)
    times = [at for (_, before, _), (at, frame, _) in pairwise(watch.paints) if frame is not before]
    watch.samples[name] += np.diff(times).tolist()


def _click(watch):
    view = watch.window.maps.main
    lat, lon = watch.chance.choice([(40, -95), (-10, -55), (50, 20), (0, 25), (30, 105), (-25, 135)])
    across, down, _ = view.viewport.pixels_of(lat + watch.chance.uniform(-5, 5), lon + watch.chance.uniform(-8, 8))
    QTest.mouseClick(view, LEFT, NONE, QPoint(int(across), int(down)))


def _is_answered(watch):
    if watch.session.answer:
        watch.window.sidebar.repaint()
    return watch.session.answer


def _is_listed(watch):
    sidebar = watch.window.sidebar
    if sidebar.table.rows.listing:
        sidebar.repaint()
    return sidebar.table.rows.listing


def _choose_species(watch):
    """One of the ten most likely at the chosen place."""
    side = watch.session.main
    likeliest = np.argsort(-watch.session.answer.values[watch.session.state.week - 1])[:10].tolist()
    watch.session.choose_species(side.info.species[watch.chance.choice([i for i in likeliest if i != side.species])])


def _drag(watch):
    view = watch.window.maps.main
    start = view.rect().center()
    end = start + QPoint(watch.chance.randint(-300, 300), watch.chance.choice((-150, 150)))
    QTest.mousePress(view, LEFT, NONE, start)
    QTest.mouseMove(view, end)
    QTest.mouseRelease(view, LEFT, NONE, end)
