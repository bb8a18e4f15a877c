"""Keeping memory tidy at little cost, in the worker and the window alike."""

import ctypes
import gc
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_M_ARENA_MAX = -8  # from malloc.h
_TRIM_SECONDS = 1


@contextmanager
def making_lasting_objects() -> Iterator[None]:
    """For starting up. A search for garbage among the libraries' objects would take a tenth of a second each time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def keep_returning_memory() -> None:
    """Call it once, before other threads start.

    glibc holds on to what is freed between lasting blocks, which here comes to hundreds of megabytes.
    """
    if platform.libc_ver()[0] != "glibc":
        return
    glibc = ctypes.CDLL(None)
    glibc.mallopt(_M_ARENA_MAX, 1)  # the free end of a thread's own heap could not be handed back
    threading.Thread(target=_keep_trimming, args=(glibc,), daemon=True).start()


def _keep_trimming(glibc: ctypes.CDLL) -> None:
    while True:
        time.sleep(_TRIM_SECONDS)
        glibc.malloc_trim(0)
