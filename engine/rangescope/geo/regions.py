"""Countries and states: which one a name means, and its outline."""

from functools import cache
from typing import Any

import numpy as np

from rangescope.errors import InputError
from rangescope.geo.gazetteer import COUNTRY_MARK, Place, gazetteer
from rangescope.geo.packed import load_runs
from rangescope.geo.places import find_places
from rangescope.text import fold
from rangescope_resources import FOLDER

_MOST_CHOICES = 30
_SUGGESTIONS = 3
# Saved views and scripts hold full names, so an earlier one still means the same ground.
_RENAMED = {
    "Altai Republic (2), Russia": "Altai Krai, Russia",
    "Antananarivo, Madagascar": "Analamanga, Madagascar",
    "Antananarivo (2), Madagascar": "Bongolava, Madagascar",
    "Antananarivo (3), Madagascar": "Vakinankaratra, Madagascar",
    "Antananarivo (4), Madagascar": "Itasy, Madagascar",
    "Mahaica-Berbice (2), Guyana": "Mahaica-Berbice, Guyana",
    "Toamasina, Madagascar": "Analanjirofo, Madagascar",
    "Toamasina (2), Madagascar": "Atsinanana, Madagascar",
    "Toamasina (3), Madagascar": "Alaotra-Mangoro, Madagascar",
    "Urozgan (2), Afghanistan": "Daykundi, Afghanistan",
}


def find_region(name: str) -> Place:
    """The one country or state of a name. A name that several share is refused, with the full name of each."""
    row = _rows_by_full_name().get(fold(name))
    if row is not None:
        return gazetteer()[row]
    found = find_places(name, _MOST_CHOICES, regions_only=True, exact=True)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{name!r} can mean several regions. Give one of these in full: {_quoted(found)}.")
    similar = find_places(name, _SUGGESTIONS, regions_only=True)
    way_out = f"Did you mean one of: {_quoted(similar)}?" if similar else "Check its spelling."
    raise InputError(f"{name!r} is not a file, a country or a state. {way_out}")


def stored_region_name(name: str) -> str:
    """Today's full name for one that an earlier release stored, in which a bare "Georgia" was the country."""
    marked = name + COUNTRY_MARK
    return marked if fold(marked) in _rows_by_full_name() else name


def region_outline(number: int) -> Any:
    """A shapely MultiPolygon in degrees, which rounding may have left invalid."""
    import shapely

    rings = load_runs("regions.npz", "rings")
    first, last = _column("region_starts")[number : number + 2]
    polygon_starts = _column("polygon_starts")[first : last + 1]
    own = rings.take(np.arange(polygon_starts[0], polygon_starts[-1]))
    offsets = own.starts, polygon_starts - polygon_starts[0]
    return shapely.multipolygons(shapely.from_ragged_array(shapely.GeometryType.POLYGON, own.points, offsets))


def region_notes(number: int) -> tuple[str, ...]:
    """What a region's name was taken to mean, wherever a reader could have meant more, or something else."""
    place = gazetteer()[number]
    notes = []
    distant = str(_column("distant")[number])
    if distant:
        notes.append(
            f"{place.name} means its main territory and near islands. "
            f"Left out, under their own names: {distant.replace('|', '; ')}."
        )
    if not place.within:
        found = find_places(place.name, regions_only=True, exact=True)
        namesakes = [other for other in found if other.within not in ("", place.name)]
        if namesakes:
            notes.append(f"{place.name} means the country, and not {_quoted(namesakes)}.")
    return tuple(notes)


def _quoted(places: list[Place]) -> str:
    return "; ".join(f'"{place}"' for place in places)


@cache
def _rows_by_full_name() -> dict[str, int]:
    places = gazetteer()
    rows = {fold(str(places[row])): row for row in range(places.regions)}
    return rows | {fold(earlier): rows[fold(name)] for earlier, name in _RENAMED.items()}


@cache
def _column(name: str) -> Any:
    with np.load(FOLDER / "regions.npz") as arrays:
        return arrays[name]
