"""Which export writes which kind of file."""

from pathlib import Path

from rangescope.errors import InputError
from rangescope.files import AnyPath, checked_suffix

RASTERS, POLYGONS, TABLES = (".tif", ".tiff"), (".gpkg", ".geojson"), (".csv", ".parquet")
STILLS, FILMS, ATLASES = (".png", ".pdf"), (".gif", ".mp4"), (".zarr",)
_COMMANDS = {"export": RASTERS + POLYGONS, "statistics": TABLES, "figure": STILLS + FILMS, "atlas": ATLASES}


def kind_of(path: AnyPath, suffixes: tuple[str, ...]) -> str:
    """Its suffix, which must be one of these."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes and (command := next((name for name in _COMMANDS if suffix in _COMMANDS[name]), None)):
        raise InputError(f"This writes {' or '.join(suffixes)}. For {suffix}, use rangescope {command}.")
    return checked_suffix(path, suffixes, "the output")
