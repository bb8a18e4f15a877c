"""Each feature through the library, the command and the window, at its usual size and at ten times that.

This times some of them, at their own sizes or at another:

    python -m benchmarks.features NAME ... [--size SIZE] [--beside CHECKOUT]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.timing import heading, row
from benchmarks.trees import Bench
from benchmarks.ways import driving
from benchmarks.ways.catalogue import FEATURES

TENFOLD = 10
COLUMNS = "Feature, at its usual size", "Library", "Command", "Window", "Longest stall", "Command's memory"


def rows(bench, features=FEATURES):
    failures = []
    # Release 0.2.0 has none of these features.
    trees = [tree for tree in bench.trees if (tree.root / "engine" / "rangescope" / "jobs").is_dir()]
    cases = [(feature, size) for feature in features for size in (feature.size, TENFOLD * feature.size)]
    tasks = [bench.ours.call(feature.task, Path(mkdtemp(dir=bench.folder)), size) for feature, size in cases]
    in_window = {tree: tree.call(driving.through_window, tasks, bench.folder) for tree in trees}
    for number, feature in enumerate(features):
        both_sizes = slice(2 * number, 2 * number + 2)
        for tree in trees:
            try:
                cells = _cells(tree, tasks[both_sizes], in_window[tree][both_sizes], bench.clock)
            except Exception as error:  # noqa: BLE001 - raised again below, once the other features are timed
                error.add_note(feature.label)
                failures.append(error)
                continue
            if tree is bench.ours:
                yield feature.label, *cells
            else:
                row("The same, in the other checkout", *cells)
    if failures:
        raise ExceptionGroup("Some features failed.", failures)


def _cells(tree, tasks, in_window, clock):
    """Each has the figure for the usual size, and then that for ten times as much."""
    for outcome in in_window:
        if isinstance(outcome, str):
            raise RuntimeError(f"The window failed.\n{outcome}")
    window = _pair(f"{outcome.seconds:.2f}" for outcome in in_window)
    stall = _pair(f"{outcome.stall:.2f}" for outcome in in_window)
    if tasks[0].job is None:
        return "", "", window, stall, ""
    library = _pair(f"{tree.call(driving.through_library, task, clock):.2f}" for task in tasks)
    commands = [tree.call(driving.through_command, task, clock) for task in tasks]
    command = _pair(f"{seconds:.1f}" for seconds, _ in commands)
    memory = _pair(f"{peak / 1e9:.2f}" for _, peak in commands)
    return library, command, window, stall, f"{memory} GB"


def _pair(figures):
    return " / ".join(figures)


if __name__ == "__main__":
    by_name = {feature.name: feature for feature in FEATURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=by_name)
    parser.add_argument("--size", type=int, help="in place of the usual size")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="time that checkout too")
    parser.add_argument("--processor-time", action="store_true", help="for a busy machine; not for the window")
    options = parser.parse_args()
    chosen = [by_name[name]._replace(size=options.size or by_name[name].size) for name in options.names]
    with TemporaryDirectory() as scratch:
        bench = Bench(options.beside, None, Path(scratch), processor_time=options.processor_time)
        try:
            heading(*COLUMNS)
            for cells in rows(bench, chosen):
                row(*cells)
        finally:
            bench.close()
