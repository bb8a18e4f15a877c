"""Drives the real window, at 1400 by 900 on the starter, and times what a user waits for.

xvfb-run -s "-screen 0 1600x1000x24" python -m benchmarks.window [--random-actions 2000]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from itertools import pairwise
from tempfile import TemporaryDirectory

LAUNCHES = 5
PLACES = 40


def in_real_window(script):
    """Start as the `rangescope` command does, and hand the window to `script` in place of waiting for the user."""
    import rangescope_app.cli.main  # noqa: F401
    from rangescope_app.worker.process import WorkerProcess

    with WorkerProcess("cpu") as worker:
        from rangescope_app.window import launch

        def instead_of_waiting(window, _):
            if window.isVisible():
                script(window, worker)
                window.close()

        launch._wait = instead_of_waiting
        launch.run(worker, None, {}, None, False)


class Stopwatch:
    def __init__(self, window):
        from PySide6.QtCore import Qt, QTimer

        self.window = window
        self.samples = defaultdict(list)
        self.paints = []  # the time, frame and viewport of each
        self._beat = time.perf_counter()
        self._stall = 0.0
        self._timer = QTimer(window, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._on_beat)
        self._timer.start()
        window.maps.main.painted.connect(self._on_paint)

    def time(self, name, action, done):
        from tests.support.waiting import pump, wait_until

        self.paints.clear()
        start = self._beat = time.perf_counter()
        self._stall = 0.0
        action()
        wait_until(done)
        self.samples[name].append(1000 * (time.perf_counter() - start))
        pump(150)  # what follows the answer can stall too
        self.samples["stall: " + name].append(1000 * self._stall)

    def shows(self, *, ready=False):
        """Whether a picture of the present view and subject has been painted."""
        session = self.window.session
        maps = self.window.maps
        frame = self.paints[-1][1] if self.paints else None
        cells = [session.viewport.lattice(cell) for cell in ((2, 4) if ready else (2, 4, 8))]
        return frame and frame.lattice in cells and self.paints[-1][2] == session.viewport and maps.main.scene.frames

    def _on_beat(self):
        now = time.perf_counter()
        self._stall = max(self._stall, now - self._beat)
        self._beat = now

    def _on_paint(self):
        maps = self.window.maps
        self.paints.append((time.perf_counter(), maps.main.frame, maps.basemaps.latest.spec.viewport))


def launching(window, _):
    from tests.support.waiting import wait_until

    watch = Stopwatch(window)
    began = float(os.environ["LAUNCHED_AT"])

    def note(name):
        watch.samples[name].append(1000 * (time.time() - began))

    def wait_for_range():
        wait_until(window.windowHandle().isExposed)
        note("Launch to a visible window")
        assert "torch" not in sys.modules and window.session.main.info is None
        wait_until(watch.shows)
        note("Launch to the first range")

    watch.time("launch", wait_for_range, lambda: True)
    del watch.samples["launch"]
    wait_until(lambda: len(window.session.ready_weeks()) == 48)
    note("Launch to the whole year")
    print(json.dumps(watch.samples))


def exploring(window, _):
    from PySide6.QtCore import QPoint, QPointF
    from PySide6.QtTest import QTest
    from tests.support.waiting import LEFT, NONE, pump, wait_until

    from rangescope.geo.viewport import Camera

    session = window.session
    view = window.maps.main
    table = window.sidebar.ranking
    slider = window.time.slider
    watch = Stopwatch(window)
    chance = random.Random(0)

    def click():
        lat, lon = chance.choice([(40, -95), (-10, -55), (50, 20), (0, 25), (30, 105), (-25, 135)])
        across, down, _ = view.viewport.pixels_of(lat + chance.uniform(-5, 5), lon + chance.uniform(-8, 8))
        QTest.mouseClick(view, LEFT, NONE, QPoint(int(across), int(down)))

    def answered():
        if session.answer and window.sidebar.summary.chart.curves:
            window.sidebar.repaint()
            return True

    def pick_species():
        rows = [row for row in range(10) if table.rows.rows[row] != session.main.species]
        QTest.mouseClick(
            table.viewport(), LEFT, NONE, table.visualRect(table.rows.index(chance.choice(rows), 1)).center()
        )

    def frame_times(name, weeks):
        times = [at for (_, before, _), (at, frame, _) in pairwise(watch.paints) if frame is not before]
        watch.samples[name] += [1000 * (later - earlier) for earlier, later in pairwise(times[:weeks])]

    def scrub():
        QTest.mousePress(slider, LEFT, NONE, slider.centre_of(1).toPoint())
        for week in [*range(2, 49), *range(47, 0, -1)] * 2:
            painted = len(watch.paints)
            QTest.mouseMove(slider, slider.centre_of(week).toPoint())
            wait_until(lambda painted=painted: len(watch.paints) > painted)
        QTest.mouseRelease(slider, LEFT, NONE, slider.centre_of(1).toPoint())

    def drag():
        start = view.rect().center()
        QTest.mousePress(view, LEFT, NONE, start)
        QTest.mouseMove(view, end := start + QPoint(chance.randint(-300, 300), chance.choice((-150, 150))))
        QTest.mouseRelease(view, LEFT, NONE, end)

    wait_until(lambda: window.finished_drawing)
    for lon in (-100, 170, 60, -30, 120):  # each turn of the world needs every cell afresh
        turn = lambda lon=lon: session.store.update(camera=Camera(lon=lon, meridian=lon))  # noqa: E731
        watch.time("The world's whole year", turn, lambda: len(session.ready_weeks()) == 48)
    for _ in range(PLACES):
        watch.time("Click to ranking and curves", click, answered)
        watch.time("Another species in the same view", pick_species, lambda: watch.shows(ready=True))
    session.store.update(species="Hirundo rustica", speed=60)
    wait_until(lambda: window.finished_drawing)
    watch.time("playing", lambda: QTest.mouseClick(window.time.play, LEFT), lambda: len(watch.paints) > 240)
    frame_times("A frame, playing at 60 weeks a second", 240)
    watch.time("scrubbing", scrub, lambda: True)
    frame_times("A frame, scrubbing as fast as it goes", 180)
    session.store.update(camera=Camera(lat=9.9, lon=-84.2, zoom=110, meridian=-84.2), place=(10.33, -84.79))
    wait_until(lambda: window.finished_drawing)
    for _ in range(PLACES):
        watch.time("Another species, zoomed in on Costa Rica", pick_species, lambda: watch.shows(ready=True))
    session.store.update(tab="habitat")
    wait_until(lambda: window.finished_drawing)
    watch.time("playing", lambda: QTest.mouseClick(window.time.play, LEFT), lambda: len(watch.paints) > 240)
    frame_times("A frame, playing there beside the Habitat tab", 240)
    window.playback.set_playing(False)
    session.store.update(tab="ranking", species="Hirundo rustica")
    del watch.samples["playing"], watch.samples["scrubbing"]
    for projection in ("equal-earth", "mercator", "globe"):
        session.store.update(camera=Camera(projection, 45, 10, 0, 10))
        pump(500)
        for steps in (12, 8, 8, 8, -8, -12):
            zoom = lambda steps=steps: view.zoom(steps, QPointF(view.rect().center()))  # noqa: E731
            for move in (zoom, drag):
                watch.time("Pan or zoom to a first picture", move, watch.shows)
    print(json.dumps(watch.samples))


def switching_to_mitree(window, _):
    from tests.support.waiting import wait_until

    from rangescope.geo.viewport import Camera

    session = window.session
    watch = Stopwatch(window)
    session.store.update(camera=Camera(lat=39, lon=-96, zoom=80, meridian=-96))
    wait_until(lambda: session.picture_ready)
    watch.time(
        "MiTREE: a first map of the USA",
        lambda: window.opener.open("mitree"),
        lambda: not session.periods.weekly and watch.shows(),
    )
    wait_until(lambda: window.finished_drawing)
    for species in list(session.main.info.species)[:400:50]:
        choose = lambda species=species: session.choose_species(species)  # noqa: E731
        watch.time("MiTREE: another species", choose, lambda: watch.shows(ready=True))
    print(json.dumps(watch.samples))


def random_actions(count):
    def script(window, worker):
        import psutil
        from tests.support.monkey import Monkey

        processes = psutil.Process(), psutil.Process(worker.pid)
        with Monkey(window, seed=1, models=["starter", "starter", "mitree"]) as monkey:
            for done in range(50, count + 1, 50):
                monkey.act(50)
                fault = monkey.staleness()
                ours, theirs = (process.memory_full_info().pss / 1e6 for process in processes)
                print(
                    f"{done:>5} actions: window {ours:.0f} MB, worker {theirs:.0f} MB, {fault or 'no fault'}",
                    flush=True,
                )
                if fault:
                    sys.exit(1)

    return script


def child(*arguments):
    with TemporaryDirectory() as folder:
        environment = os.environ | {"XDG_CONFIG_HOME": folder, "LAUNCHED_AT": str(time.time())}
        command = [sys.executable, "-m", "benchmarks.window", "--child", *arguments]
        output = subprocess.PIPE if arguments[0] != "random" else None
        return subprocess.run(command, env=environment, stdout=output, check=True).stdout


def report():
    import numpy as np

    samples = defaultdict(list)
    for part in ["launching", "mitree"] * LAUNCHES + ["exploring"]:
        for name, values in json.loads(child(part)).items():
            samples[name] += values
    print("| Milliseconds | Median | 95th percentile | Longest | Samples |\n|---|---|---|---|---|")
    for name, values in sorted(samples.items(), key=lambda item: item[0].startswith("stall")):
        print(
            f"| {name} | "
            + " | ".join(f"{one:,.1f}" for one in np.percentile(values, (50, 95, 100)))
            + f" | {len(values)} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random-actions", type=int, metavar="COUNT", help="check for faults and memory, instead")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        scripts = {
            "launching": launching,
            "exploring": exploring,
            "mitree": switching_to_mitree,
            "random": random_actions(options.random_actions),
        }
        in_real_window(scripts[options.child])
    elif options.random_actions:
        child("random", "--random-actions", str(options.random_actions))
    else:
        report()
