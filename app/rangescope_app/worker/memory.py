"""Keeping memory tidy at little cost, in the worker and the window alike."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_M_ARENA_MAX = -8  # from malloc.h


def share_one_heap() -> None:
    """Call it before threads start. glibc would give each its own heap, whose free end cannot be handed back."""
    if glibc := _glibc():
        glibc.mallopt(_M_ARENA_MAX, 1)


def return_freed_memory() -> None:
    """glibc holds on to what is freed between lasting blocks, which here comes to hundreds of megabytes."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


@cache
def _glibc() -> Any:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def making_lasting_objects() -> Iterator[None]:
    """For starting up. A search for garbage among the libraries' objects would take a tenth of a second each time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
