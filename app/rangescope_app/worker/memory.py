"""Handing freed memory back to the system, in the worker and the window alike."""

import ctypes
import platform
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
