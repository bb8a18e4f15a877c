"""What a user waits for in the real window, at 1400 by 900 on the starter.

Each scene runs in a fresh process, under Xvfb if there is no display. This checks for faults and memory instead:

    python -m benchmarks.window --random-actions 2000
"""

import argparse
import faulthandler
import json
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.tables import Row

STARTED = time.perf_counter()
SCENES = ("launching", "launching", "years", "exact_years", "exploring", "choosing", "mitree")
NEWER_SCENES = ("exact_years", "choosing")  # than release 0.2.0, so they are timed in this checkout alone
SCENE_SECONDS = 300  # after which a scene shows where it is, and ends
RANDOM_ACTION_SECONDS = 5
MEMORY = "Memory of both processes, at its highest"
SHARP = "Pan or zoom to a sharp picture"
TARGETS = {
    "The world: a continental bird's year, ready to play": "5x, and under 1 s",
    "A continent: its bird's year, ready to play": "5x, and under 1 s",
    "Another species, in the world": "under 100 ms",
    "Another species, zoomed in on Costa Rica": "under 100 ms",
    "A frame, playing at 60 weeks a second": "16.7 ms",
    "A frame, playing in Costa Rica beside the Habitat tab": "16.7 ms",
    "Choosing or sorting birds": "under 100 ms",
    SHARP: "95th percentile under 100 ms",
    MEMORY: "under 1.5 GB",
}


def in_real_window(script, seconds=SCENE_SECONDS):
    """Start as the `rangescope` command does, and hand the window to `script` in place of waiting for the user."""
    faulthandler.dump_traceback_later(seconds, exit=True)
    import rangescope_app.cli.main
    import rangescope_app.cli.view  # noqa: F401
    from rangescope_app.worker.process import WorkerProcess

    with WorkerProcess("cpu") as worker:
        from rangescope_app.window import launch

        def instead_of_waiting(window, _):
            # The window's own handlers only close it, after which the script would wait for it in vain.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_DFL)
            if window.isVisible():
                script(window, worker)
                window.close()

        launch._wait = instead_of_waiting
        launch.run(worker, None, {}, None, False)


def run_with_display(module, *arguments, output=subprocess.PIPE):
    """In a fresh process with no settings, under Xvfb if there is no display."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", module, *arguments]
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            command = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24", *command]
        environment = os.environ | {"XDG_CONFIG_HOME": folder}
        finished = subprocess.run(command, env=environment, stdout=output, text=True)
    if finished.returncode:
        raise RuntimeError(f"{module} {' '.join(arguments)} failed.\n{finished.stdout or ''}")
    return finished.stdout


def run_child(*arguments, output=subprocess.PIPE):
    return run_with_display("benchmarks.window", "--child", *arguments, output=output)


def play_scene(name, window, worker):
    from benchmarks import scenes

    watch = scenes.Stopwatch(window, worker, STARTED)
    getattr(scenes, name)(watch)
    print(json.dumps(watch.samples | {MEMORY: [watch.most_bytes / 1e9]}))


def rows(bench):
    import numpy as np

    samples = [defaultdict(list) for _ in bench.trees]
    failures = []
    for scene in SCENES:
        for tree, its_samples in zip(bench.trees, samples, strict=True):
            if scene in NEWER_SCENES and tree is not bench.ours:
                continue
            try:
                output = tree.call(run_child, scene)
            except RuntimeError as error:
                failures.append(error)
                continue
            # xvfb-run mixes Qt's warnings into the output.
            (results,) = (line for line in output.splitlines() if line.startswith("{"))
            for name, values in json.loads(results).items():
                its_samples[name] += values
    ours = samples[0]
    for name in [name for name in ours if name != MEMORY]:
        percentile = 95 if name == SHARP else 50
        figures = [float(np.percentile(one[name], percentile)) for one in samples if one[name]]
        tail = f"95th percentile {1000 * np.percentile(ours[name], 95):,.0f} ms" if len(ours[name]) >= 10 else ""
        remark = f"the 95th percentile; the median is {1000 * np.median(ours[name]):,.0f} ms" if name == SHARP else tail
        yield Row(name, *figures, remark=remark, target=TARGETS.get(name, ""))
    yield Row(MEMORY, *(max(one[MEMORY]) for one in samples if one[MEMORY]), target=TARGETS[MEMORY], unit="GB")
    if failures:
        raise ExceptionGroup("Some scenes failed.", failures)


def act_at_random(count, window, worker):
    from tests.support.monkey import Monkey

    from benchmarks.scenes import memory_of

    with Monkey(window, seed=1, models=["starter", "starter", "mitree"]) as monkey:
        for done in range(50, count + 1, 50):
            monkey.act(50)
            fault = monkey.staleness()
            print(f"{done:>5} actions: {memory_of(worker) / 1e6:.0f} MB, {fault or 'no fault'}", flush=True)
            if fault:
                sys.exit(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random-actions", type=int, metavar="COUNT", default=2000)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child == "random":
        in_real_window(partial(act_at_random, options.random_actions), options.random_actions * RANDOM_ACTION_SECONDS)
    elif options.child:
        in_real_window(partial(play_scene, options.child))
    else:
        run_child("random", "--random-actions", str(options.random_actions), output=None)
