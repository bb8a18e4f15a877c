"""Writing files so that a failure never leaves a partial one, or harms an earlier one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rangescope.errors import OutputError

AnyPath = str | os.PathLike[str]


def check_writable(path: AnyPath, *, overwrite: bool) -> Path:
    """Refuse a destination before any long work is done for it."""
    target = Path(path)
    if target.is_dir():
        raise OutputError(f"{target} is a folder. Give the name of a file.")
    if target.exists() and not overwrite:
        raise OutputError(f"{target} already exists. Choose another name, or replace it with --overwrite.")
    if not target.parent.is_dir():
        raise OutputError(f"The folder {target.parent} does not exist. Create it, or choose another.")
    return target


@contextmanager
def atomic_write(path: AnyPath, *, overwrite: bool) -> Iterator[Path]:
    """Yield a draft path in a scratch folder beside `path`; the draft takes its place only if the block succeeds."""
    target = check_writable(path, overwrite=overwrite)
    try:
        with TemporaryDirectory(prefix=".rangescope-", dir=target.parent, ignore_cleanup_errors=True) as scratch:
            draft = Path(scratch) / f"draft{target.suffix}"
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            check_writable(target, overwrite=overwrite)
            draft.replace(target)
    except OutputError:
        raise
    except OSError as error:
        raise OutputError(
            f"Could not write {target}: {error.strerror or error}. Check that the folder is writable and has room."
        ) from error
