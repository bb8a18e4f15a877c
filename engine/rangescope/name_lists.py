"""Text files with a name on each line."""

import os
from collections.abc import Iterable
from pathlib import Path

from rangescope.errors import InputError
from rangescope.files import AnyPath

Names = AnyPath | Iterable[AnyPath]  # names, or files of them
_MAX_BYTES = 20_000_000


def read_lines(path: AnyPath) -> list[str]:
    """Those that are not blank, trimmed."""
    file = Path(path)
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise InputError(f"{file.name} is too large to be a list of names. Check that it is the right file.")
        return [line.strip() for line in file.read_text("utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError:
        raise InputError(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot open {file}: {error.strerror}.") from error


def listed_names(entries: Names) -> list[str]:
    """Each entry is a name, or a .txt file of names."""
    names: list[str] = []
    for entry in [entries] if isinstance(entries, str | os.PathLike) else entries:
        is_file = not isinstance(entry, str) or entry.lower().endswith(".txt")
        names += read_lines(entry) if is_file else [str(entry).strip()]
    return names
