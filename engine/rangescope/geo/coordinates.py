"""Coordinates as people paste them."""

import re

from rangescope.errors import InputError
from rangescope.geo.sphere import checked_coordinates

ACCOUNTING_NEGATIVE = r"^\(([\d.]+)\)$|^([\d.]+)-$"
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
    (first_letter, first), (second_letter, second) = (
        _angle(half, text) for half in _halves(_TOKEN.findall(plain), text)
    )
    if first_letter and second_letter and (first_letter in "NS") == (second_letter in "NS"):
        raise InputError(f"{text!r} needs one of N or S, and one of E or W.")
    lat, lon = (second, first) if first_letter in ("E", "W") or second_letter in ("N", "S") else (first, second)
    checked_coordinates(lat, lon)
    return lat, lon


def number_in(cell: str) -> float | None:
    """With a decimal point or comma. Spreadsheets also write a negative number in brackets, or with its sign last."""
    plain = cell.strip().replace(",", ".").replace("−", "-")
    try:
        return float(re.sub(ACCOUNTING_NEGATIVE, r"-\1\2", plain) if plain[-1:] in ")-" else plain)
    except ValueError:
        return None


def place_from_cells(lat: str, lon: str) -> tuple[float, float]:
    """From two cells of a table."""
    north, east = number_in(lat), number_in(lon)
    if north is not None and east is not None:
        if not (abs(north) <= 90 and abs(east) <= 180):
            checked_coordinates(north, east)
        return north, east
    place = parse_coordinates(f"{lat} {lon}") if lat and lon else None
    if not place:
        raise InputError(f"Cannot read {lat!r} and {lon!r} as latitude and longitude. Give both, in decimal degrees.")
    return place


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
    letter, numbers = "".join(filter(str.isalpha, tokens)), [token for token in tokens if not token.isalpha()]
    parts = [abs(float(number)) for number in numbers]
    well_formed = (
        1 <= len(parts) <= 3
        and all(part < 60 for part in parts[1:])
        and all(part.is_integer() for part in parts[:-1])
        and not any(number[0] in "+-" for number in numbers[1:])
    )
    if not well_formed:
        raise InputError(f"Cannot read {text!r} as latitude and longitude. {_EXAMPLES}")
    if letter and numbers[0].startswith("-"):
        raise InputError(f"{text!r} has both a minus sign and a hemisphere. Keep one of them.")
    degrees = sum(part / 60**place for place, part in enumerate(parts))
    return letter, -degrees if numbers[0].startswith("-") or letter in ("S", "W") else degrees
