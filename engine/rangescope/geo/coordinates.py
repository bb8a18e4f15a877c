"""Coordinates as people paste them."""

import re

from rangescope.errors import InputError
from rangescope.geo.sphere import checked_coordinates
from rangescope.tables.coordinates import sexagesimal

_TOKEN = re.compile(r"[NSEW]|[-+]?\d+(?:\.\d+)?|[-+]?\.\d+")
_ONLY_COORDINATES = re.compile(r"""[NSEW\d\s.,;:/()\[\]+\-°º˚'"′″’”]*""")
_DECIMAL_COMMAS = re.compile(r"[^.]*?\d,\d+[^.,]*(?:[\s;/NSEW]|, )[^.,]*\d,\d+[^.,]*")
_EXAMPLES = "Write 50.83, 12.92 or 50°49′48″N 12°55′12″E."


def parse_coordinates(text: str) -> tuple[float, float] | None:
    """Latitude and longitude from decimal degrees, or degrees, minutes and seconds. None if the text is a name.

    Latitude comes first unless hemisphere letters say otherwise.
    """
    plain = text.upper().replace("−", "-").replace("–", "-").strip()
    if not _ONLY_COORDINATES.fullmatch(plain) or not re.search(r"\d", plain):
        return None
    if re.search(r"-(?![\d.])", plain):
        raise InputError(f"{text!r} has a minus sign that is not just before a number. {_EXAMPLES}")
    if _DECIMAL_COMMAS.fullmatch(plain):
        plain = re.sub(r"(?<=\d),(?=\d)", ".", plain)
    first_half, second_half = _halves(_TOKEN.findall(plain), text)
    first_letter, first = _angle(first_half, text)
    second_letter, second = _angle(second_half, text)
    if first_letter and second_letter and (first_letter in "NS") == (second_letter in "NS"):
        raise InputError(f"{text!r} needs one of N or S, and one of E or W.")
    longitude_is_first = first_letter in ("E", "W") or second_letter in ("N", "S")
    lat, lon = (second, first) if longitude_is_first else (first, second)
    checked_coordinates(lat, lon)
    return lat, lon


def _halves(tokens: list[str], text: str) -> tuple[list[str], list[str]]:
    letters = [position for position, token in enumerate(tokens) if token.isalpha()]
    if len(letters) == 2:
        middle = letters[1] if letters[0] == 0 else letters[0] + 1
    elif not letters and len(tokens) % 2 == 0:
        middle = len(tokens) // 2
    else:
        raise InputError(f"Cannot read {text!r} as latitude and longitude. {_EXAMPLES}")
    return tokens[:middle], tokens[middle:]


def _angle(tokens: list[str], text: str) -> tuple[str, float]:
    """The hemisphere letter, if any, and signed degrees."""
    letter = "".join(token for token in tokens if token.isalpha())
    numbers = [token for token in tokens if not token.isalpha()]
    degrees = sexagesimal(numbers)
    if degrees is None:
        raise InputError(f"Cannot read {text!r} as latitude and longitude. {_EXAMPLES}")
    if letter and numbers[0].startswith("-"):
        raise InputError(f"{text!r} has both a minus sign and a hemisphere. Keep one of them.")
    return letter, -degrees if letter in ("S", "W") else degrees
