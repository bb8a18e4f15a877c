"""Build a package, install it far from the checkout, and use it as a new user would.

    python packaging/check.py wheel | git | frozen

"git" installs the last commit. The first two download every dependency; "frozen" needs PyInstaller.
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
THRUSH = "--species", "Wood Thrush", "--bounds", "-90", "30", "-75", "45"
USES = {
    "window.png": ("view", "--at", "40", "-80", "--screenshot"),
    "range.tif": ("export", *THRUSH, "--crs", "EPSG:5070", "--out"),
    "mitree.gpkg": ("export", *THRUSH, "--model", "mitree", "--out"),
    "ohio.parquet": ("statistics", *THRUSH[:2], "--regions", "Ohio", "--out"),
    "map.pdf": ("figure", *THRUSH, "--weeks", "22", "--out"),
    "year.mp4": ("figure", *THRUSH, "--weeks", "20-23", "--size", "400x300", "--out"),
    "species_list.txt": ("list", "--lat", "40", "--lon", "-80", "--out"),
    "atlas.zarr": ("atlas", *THRUSH, "--out"),
}


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def installed(folder, requirement):
    venv.create(folder / "environment", with_pip=True)
    scripts = folder / "environment" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "python", "-m", "pip", "install", "--quiet", requirement)
    return scripts / "rangescope"


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", ROOT / "dist", ROOT)
    return installed(folder, max((ROOT / "dist").glob("*.whl"), key=os.path.getmtime).as_uri())


def git(folder):
    return installed(folder, f"git+{ROOT.as_uri()}")


def frozen(folder):
    run(sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "ERROR", "build.spec", cwd=ROOT)
    return shutil.copytree(ROOT / "dist/rangescope", folder / "Ränge scope", symlinks=True) / "rangescope"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        program = {"wheel": wheel, "git": git, "frozen": frozen}[sys.argv[1]](Path(scratch))
        bare = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {"PATH": ""}
        for name, arguments in USES.items():
            if name == "atlas.zarr" and sys.argv[1] != "frozen":  # last, so that the rest is tried without the extra
                run(program.with_name("python"), "-m", "pip", "install", "--quiet", "rangescope[atlas]")
            run(program, *arguments, name, cwd=scratch, env=bare)
            assert (Path(scratch) / name).exists(), name
        print(f"The {sys.argv[1]} package works.")
