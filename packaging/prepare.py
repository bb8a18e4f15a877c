"""Set up .venv in the checkout: with what running needs or, given --dev, with the extras and tools too.

TORCH is the torch to install. On Linux without an NVIDIA GPU it is first looked for in TORCH_INDEX, which has the CPU
build: PyPI's is for CUDA, and several gigabytes larger. An empty TORCH_INDEX skips that.

This file must run on old Pythons, so that it can say that they are too old.
"""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
OLDEST_PYTHON = (3, 11)
TORCH = "torch==2.13.0"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def problem(version, system, machine):
    """Why Rangescope cannot be installed with this Python, or None."""
    if version < OLDEST_PYTHON:
        return (
            f"Rangescope needs Python 3.11 or later, and this is {version[0]}.{version[1]}. "
            "Name a newer one, as in: make run PYTHON=python3.12"
        )
    if system == "Darwin" and machine == "x86_64":
        return "PyTorch has no build for Intel Macs. On Apple silicon, use a Python for arm64."
    return None


def has_nvidia_gpu():
    program = shutil.which("nvidia-smi")
    return bool(program) and subprocess.run([program, "--list-gpus"], capture_output=True).returncode == 0


def install(*arguments):
    """With pip's own progress on show. Gives whether it succeeded."""
    python = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin") / "python"
    return subprocess.run([str(python), "-m", "pip", "install", *arguments], cwd=ROOT).returncode == 0


def install_torch(system):
    requirement = os.environ.get("TORCH", TORCH).split()
    index = os.environ.get("TORCH_INDEX", CPU_INDEX)
    if index and system == "Linux" and not has_nvidia_gpu():
        if install("--index-url", index, "--retries", "1", *requirement):
            return True
        print(
            "The CPU build of PyTorch could not be had, so pip's usual one follows. It may be several GB.", flush=True
        )
    return install(*requirement)


def step(number, text):
    print(f"[{number}/3] {text}", flush=True)


def main(for_development):
    reason = problem(sys.version_info[:2], platform.system(), platform.machine())
    if reason:
        sys.exit(reason)
    if importlib.util.find_spec("ensurepip") is None:
        sys.exit("This Python cannot make an environment. On Debian or Ubuntu: sudo apt install python3-venv")
    step(1, "Making .venv")
    if subprocess.run([sys.executable, "-m", "venv", str(ENVIRONMENT)]).returncode:
        sys.exit("Could not make .venv. Check that this folder is writable.")
    step(2, "Installing PyTorch")
    if not install_torch(platform.system()):
        sys.exit("Could not install PyTorch. See pip's message above, and docs/install.md.")
    step(3, "Installing Rangescope")
    if not install("--editable", ".[dev]" if for_development else "."):
        sys.exit("Could not install Rangescope. See pip's message above.")


if __name__ == "__main__":
    main("--dev" in sys.argv[1:])
