"""From what is typed in the export form to the values of options."""

import re
from pathlib import Path

from rangescope.errors import InputError
from rangescope.geo.coordinates import parse_coordinates
from rangescope.tables.numbers import number_in
from rangescope_app.window.dialogs.export.fields import Values


def number(text: str) -> float:
    value = number_in(text)
    if value is None:
        raise InputError(f"{text!r} is not a number.")
    return value


def whole_number(text: str) -> int:
    value = number(text)
    if not float(value).is_integer():
        raise InputError(f"{text!r} is not a whole number.")
    return int(value)


def absolute(text: str) -> str:
    """A name without a folder is in the user's own, since a window has no working folder that users know of."""
    return str(Path.home() / re.sub(r"^~[/\\]?", "", text))


def path_or_name(text: str) -> str:
    return absolute(text) if text.startswith("~") else text


def names(text: str) -> list[str]:
    """A file of names, or names with commas or semicolons between them."""
    if text.lower().endswith(".txt"):
        return [absolute(text)]
    return [name for name in re.split(r"\s*[,;]\s*", text) if name]


def box_or_area(text: str) -> Values:
    edges = [number_in(part.rstrip(",")) for part in text.replace(";", " ").split()]
    if len(edges) == 4 and None not in edges:
        return {"bounds": tuple(edges)}
    return {"area": path_or_name(text)}


def point_or_area(text: str) -> Values:
    return point(text) if parse_coordinates(text) else {"area": path_or_name(text)}


def point(text: str) -> Values:
    place = parse_coordinates(text)
    if not place:
        raise InputError("Write the place as latitude and longitude, such as 50.83, 12.92.")
    lat, lon = rounded(*place)
    return {"lat": lat, "lon": lon}


def rounded(*degrees: float) -> tuple[float, ...]:
    """To about ten metres, so that the command is short. Adding 0 turns -0 into 0."""
    return tuple(round(float(one), 4) + 0.0 for one in degrees)
