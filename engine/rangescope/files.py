"""Naming and writing files, so that a failure never leaves a partial one or harms an earlier one."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rangescope.errors import OutputError, RangescopeError, SuffixError

AnyPath = str | os.PathLike[str]

_WINDOWS_DEVICES = re.compile(r"(?i)con|prn|aux|nul|com\d|lpt\d")
_MAX_NAME_LETTERS = 60


def safe_name(text: str) -> str:
    """Any text as a part of a file's name that is legal on every system, and can lead to no other folder."""
    name = re.sub(r"[^\w-]+", "-", unicodedata.normalize("NFC", text))[:_MAX_NAME_LETTERS].strip("-") or "unnamed"
    return f"{name}_" if _WINDOWS_DEVICES.fullmatch(name) else name


def distinct_names(texts: Iterable[str]) -> list[str]:
    """A `safe_name` for each, numbered where a system that ignores case would take two for one."""
    names = []
    taken = set[str]()
    repeats = Counter[str]()
    for name in map(safe_name, texts):
        numbered = name
        while numbered.casefold() in taken:
            repeats[name] += 1
            numbered = f"{name}-{repeats[name] + 1}"
        taken.add(numbered.casefold())
        names.append(numbered)
    return names


def checked_suffix(path: AnyPath, suffixes: Collection[str], what: str) -> str:
    """The ending of a file's name, in lower case. `what` names the file in the message, such as "the map"."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        message = f"The name of {what} must end in {' or '.join(suffixes)}, and {Path(path).name} does not."
        raise SuffixError(message, suffix=suffix)
    return suffix


def check_writable(path: AnyPath, *, overwrite: bool, folder: bool = False) -> Path:
    """Refuse a destination before any long work is done for it."""
    target = Path(path)
    with blamed_on(target):
        if target.exists() and target.is_dir() != folder:
            wanted, found = ("folder", "file") if folder else ("file", "folder")
            raise OutputError(f"{target} is a {found}. Give the name of a {wanted}.")
        is_empty_folder = target.is_dir() and not any(target.iterdir())
        if target.exists() and not overwrite and not is_empty_folder:
            message = f"{target} already exists. Choose another name, or allow it to be replaced."
            raise OutputError(message, options=["overwrite"])
        if not target.parent.is_dir():
            raise OutputError(f"The folder {target.parent} does not exist. Create it, or choose another.")
    return target


@contextmanager
def blamed_on(target: Path) -> Iterator[None]:
    """Turns the system's errors into one that names the file being written."""
    try:
        yield
    except RangescopeError:
        raise
    except OSError as error:
        raise OutputError(
            f"Could not write {target}: {error.strerror or error}. Check that the folder is writable and has room."
        ) from error


@contextmanager
def scratch_beside(target: Path) -> Iterator[Path]:
    """A folder on the same disk as `target`, from which a draft can be renamed into place."""
    with (
        blamed_on(target),
        TemporaryDirectory(prefix=".rangescope-", dir=target.parent, ignore_cleanup_errors=True) as scratch,
    ):
        yield Path(scratch)


@contextmanager
def atomic_writes(paths: Sequence[AnyPath], *, overwrite: bool) -> Iterator[list[Path]]:
    """Yield a draft for each of some files of one folder. The drafts take their places only if the block succeeds."""
    targets = [check_writable(path, overwrite=overwrite) for path in paths]
    with scratch_beside(targets[0]) as scratch:
        drafts = [scratch / f"draft-{number}{target.suffix}" for number, target in enumerate(targets)]
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            check_writable(target, overwrite=overwrite)
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)


@contextmanager
def atomic_write(path: AnyPath, *, overwrite: bool) -> Iterator[Path]:
    """`atomic_writes` for one file."""
    with atomic_writes([path], overwrite=overwrite) as (draft,):
        yield draft


def replace_folder(draft: Path, target: Path) -> None:
    """No system replaces a folder in one step, so the earlier one is set aside until the draft is in its place."""
    with scratch_beside(target) as scratch:
        earlier = target.rename(scratch / "earlier") if target.exists() else None
        try:
            draft.rename(target)
        finally:
            if earlier and not target.exists():
                earlier.rename(target)
