"""A clear word when Linux lacks something that Qt needs, since Qt itself would just abort."""

import ctypes
import os
import sys

from rangescope.errors import RangescopeError

# Each shared library, and the Debian package that has it.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def missing_packages(*, x11: bool = True) -> list[str]:
    needed = _ALWAYS | (_FOR_X11 if x11 else {}) if sys.platform == "linux" else {}
    return [package for library, package in needed.items() if not _loads(library)]


def check_qt() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if missing := missing_packages(x11=platform == "xcb"):
        raise RangescopeError(
            f"The window lacks system libraries. On Debian or Ubuntu: sudo apt install {' '.join(missing)}"
        )
    if sys.platform == "linux" and platform == "xcb" and not os.environ.get("DISPLAY"):
        raise RangescopeError(
            "There is no display for a window. Use `rangescope view --screenshot`, `list` or `export`."
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    print(" ".join(missing_packages()))
