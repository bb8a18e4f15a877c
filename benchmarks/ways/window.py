"""The window's process. The worker and a fit import this module again as they start, so it imports little itself."""

import pickle
import sys
import time
import traceback
from functools import partial
from pathlib import Path

from benchmarks.ways.tasks import TASK_SECONDS
from benchmarks.window import in_real_window


def do_all(path, tasks, window, worker):
    """The outcomes replace the tasks in their file."""
    from benchmarks.scenes import Stopwatch
    from benchmarks.ways.user import timed

    watch = Stopwatch(window, worker, time.perf_counter())
    outcomes = []
    for number, task in enumerate(tasks):
        try:
            outcomes.append(timed(watch, task, number))
        except Exception:  # noqa: BLE001 - it is reported, and the other tasks go on
            outcomes.append(traceback.format_exc())
    path.write_bytes(pickle.dumps(outcomes))


if __name__ == "__main__":
    file = Path(sys.argv[1])
    wanted_tasks = pickle.loads(file.read_bytes())
    in_real_window(partial(do_all, file, wanted_tasks), TASK_SECONDS * len(wanted_tasks))
