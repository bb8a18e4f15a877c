"""Each job beside its peer, interleaved in one run.

    python -m benchmarks [MARCH.onnx] [--only inference|commands|training|mitree]

A network of release size, with random weights, is always included.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks import commands, inference, mitree, peers, training
from benchmarks.timing import ROUNDS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("march", nargs="?", type=Path)
    parser.add_argument("--only")
    arguments = parser.parse_args()
    print(f"Medians of {ROUNDS}, on {torch.get_num_threads()} threads")
    with TemporaryDirectory() as scratch:
        parts = {
            "inference": lambda: inference.main(arguments.march, peers.release_size_export(Path(scratch))),
            "commands": lambda: commands.main(arguments.march, Path(scratch)),
            "training": lambda: training.main(arguments.march or "starter"),
            "mitree": lambda: mitree.main("cpu"),
        }
        for name in [arguments.only] if arguments.only else parts:
            parts[name]()
