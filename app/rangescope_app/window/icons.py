"""Icons, from the Material Design font that qtawesome ships."""

from functools import cache
from pathlib import Path

import qtawesome
from PySide6.QtGui import QIcon


def icon(name: str, **options: str) -> QIcon:
    """As `qtawesome.icon`, for names that start with "mdi6."."""
    made: QIcon = _font().icon(name, **options)
    return made


@cache
def _font() -> qtawesome.IconicFont:
    """`qtawesome.icon` would load all twelve of its fonts, and hold up the window by a tenth of a second."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    (font,) = folder.glob("materialdesignicons6-*.ttf")
    (characters,) = folder.glob("materialdesignicons6-*.json")
    return qtawesome.IconicFont(("mdi6", font.name, characters.name))
