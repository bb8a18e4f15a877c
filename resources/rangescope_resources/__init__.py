"""The data that ships with Rangescope. A script in `resources/recipes/` rebuilds each file."""

from pathlib import Path

FOLDER = Path(__file__).parent
