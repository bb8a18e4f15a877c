"""Times Rangescope on the CPU: beside its peers and, if one is named, beside another checkout.

python -m benchmarks DATA/models/birdnet-2026-03-10.onnx [--beside CHECKOUT] [--write docs/performance.md]
"""

import argparse
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import tables
from benchmarks.trees import Bench

# Each is a module whose `rows` yields its results: as a `Row`, or as the cells of its own `COLUMNS`.
PARTS = ("inference", "starter", "habitat", "commands", "training", "mitree", "everyday", "window", "features")


def run_part(bench, part, page):
    """Gives whether it finished. One that fails does not hold up the rest."""
    start = time.monotonic()
    rows = []
    try:
        module = import_module(f"benchmarks.{part}")
        columns = getattr(module, "COLUMNS", None)
        print(f"\n## {part}\n\n{tables.heading(*columns) if columns else tables.COMPARISON_HEADING}", flush=True)
        for row in module.rows(bench):
            print(tables.line(*row) if columns else tables.compared(row), flush=True)
            rows.append(row)
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        return False
    if page:
        tables.write_into(page, part, rows, columns)
    print(f"\nThis part took {time.monotonic() - start:.0f} s.", flush=True)
    return True


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("march", type=Path, help="the March model")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="time that checkout too")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--write", type=Path, metavar="PAGE", help="put this checkout's figures into the page")
    parser.add_argument("--processor-time", action="store_true", help="for a busy machine; not for the window")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        bench = Bench(options.beside, options.march.resolve(), Path(scratch), processor_time=options.processor_time)
        try:
            failed = [part for part in options.only if not run_part(bench, part, options.write)]
        finally:
            bench.close()
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}.")
