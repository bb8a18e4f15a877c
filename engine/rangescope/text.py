"""Comparing names as people type them."""

import re
import unicodedata

_MARKS = re.compile(r"[\u0300-\u036f'’`.]")
_SEPARATORS = re.compile(r"[\s\-–_,()/]+")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})  # noqa: RUF001


def fold(text: str) -> str:
    """Text without its letter case, accents and punctuation."""
    plain = text.casefold() if text.isascii() else unicodedata.normalize("NFKD", text.casefold()).translate(_LETTERS)
    return _SEPARATORS.sub(" ", _MARKS.sub("", plain)).strip()
