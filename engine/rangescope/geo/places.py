"""Finding places by name, and naming a point by the towns near it."""

import math

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.geo.gazetteer import Place, gazetteer
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.text import fold

__all__ = ["Place", "describe_place", "find_places", "town_near"]

# Matches are ranked by population, times a weight for how well the name fits.
_WHOLE_NAME = 1000.0
_WHOLE_OTHER_NAME = 30.0
_START_OF_NAME = 1.0
_START_OF_OTHER_NAME = 0.05
_FEWEST_PEOPLE = 100  # for a place whose population is not known
_LETTERS_A_TYPO = 4
_MOST_TYPOS = 2
_LONGEST_SURROUNDINGS_WORDS = 3

_AT_TOWN_KM = 0.7  # so near that even a village beats any city
_IN_TOWN_KM = 3
# A town is a landmark for a point by its population to this power, over its distance.
_LANDMARK_POWER = 0.3
_LANDMARK_NEAREST_KM = 5  # added to every distance, so that a suburb does not beat its city
# It is sought within so many times the nearest town's distance, and so many kilometres more.
_LANDMARK_FARTHEST = 1.5
_LANDMARK_SEARCH_KM = 30
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def find_places(query: str, limit: int = 10, *, regions_only: bool = False, exact: bool = False) -> list[Place]:
    """Places for "Chemnitz" or "Portland, Maine", best first. Unless `exact`, a name may be partial or misspelt."""
    places = gazetteer()
    name, _, surroundings = query.replace("|", " ").partition(",")
    name = fold(name)
    qualifiers = fold(surroundings).split()
    if not name:
        return []
    searched = places.regions if regions_only else len(places.names)
    rows = _qualified(_named(name, searched, exact), qualifiers)
    if not len(rows) and not exact:
        rows = _without_comma(name.split(), qualifiers, searched)
    if not len(rows) and not exact:
        rows = _qualified(_misspelt(name, searched), qualifiers)
    return [places[row] for row in rows[:limit].tolist()]


def town_near(lat: float, lon: float) -> tuple[Place, float]:
    """The town by which people would say where a point is, and its distance in kilometres.

    It is the town that the point is at, if any. Otherwise a larger town is preferred to a slightly nearer village.
    """
    places = gazetteer()
    closeness = places.town_vectors @ unit_vectors(lat, lon)
    nearest = math.acos(min(closeness.max(), 1))
    near = np.flatnonzero(closeness >= math.cos(_LANDMARK_FARTHEST * nearest + _LANDMARK_SEARCH_KM / EARTH_RADIUS_KM))
    km = EARTH_RADIUS_KM * np.arccos(closeness[near].clip(max=1))
    rows = places.regions + near
    prominence = _people(rows) ** _LANDMARK_POWER / (km + _LANDMARK_NEAREST_KM)
    is_at = km < _AT_TOWN_KM
    best = int((prominence * is_at if is_at.any() else prominence).argmax())
    return places[int(rows[best])], float(km[best])


def describe_place(lat: float, lon: float) -> str:
    """By a town near it: "Chemnitz, Saxony, Germany", or "40 km NE of ..."."""
    town, km = town_near(lat, lon)
    if km < _IN_TOWN_KM:
        return str(town)
    return f"{km:,.0f} km {_direction(town, lat, lon)} of {town}"


def _direction(town: Place, lat: float, lon: float) -> str:
    """The point of the compass at which a great circle leaves the town for a point."""
    start = math.radians(town.lat)
    end = math.radians(lat)
    turn = math.radians(lon - town.lon)
    eastwards = math.sin(turn) * math.cos(end)
    northwards = math.cos(start) * math.sin(end) - math.sin(start) * math.cos(end) * math.cos(turn)
    return _COMPASS[round(math.atan2(eastwards, northwards) / (math.pi / 4)) % 8]


def _people(rows: Integers) -> Floats:
    return np.maximum(gazetteer().population[rows], _FEWEST_PEOPLE).astype(np.float64)


def _named(name: str, searched: int, exact: bool) -> Integers:
    """Those of the first `searched` rows that have the name, or one that starts with it, best first."""
    keys = gazetteer().name_keys
    rows, offsets = keys.containing(f"|{name}|", searched)
    weights = np.where(offsets == 0, _WHOLE_NAME, _WHOLE_OTHER_NAME)
    if not exact:
        partial, offsets = keys.containing(f"|{name}", searched)
        rows = np.append(rows, partial)
        weights = np.append(weights, np.where(offsets == 0, _START_OF_NAME, _START_OF_OTHER_NAME))
    ranked = rows[np.argsort(-weights * _people(rows), kind="stable")]
    _, firsts = np.unique(ranked, return_index=True)
    return ranked[np.sort(firsts)]


def _without_comma(words: list[str], qualifiers: list[str], searched: int) -> Integers:
    """Read "portland maine" as "Portland, Maine"."""
    for count in range(1, min(len(words), _LONGEST_SURROUNDINGS_WORDS + 1)):
        named = _named(" ".join(words[:-count]), searched, exact=True)
        rows = _qualified(named, [*words[-count:], *qualifiers])
        if len(rows):
            return rows
    return np.array([], dtype=np.int64)


def _misspelt(name: str, searched: int) -> Integers:
    """The rows whose own names are a typing slip or two away, the closest and largest first."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    allowed = min(len(name) // _LETTERS_A_TYPO, _MOST_TYPOS)
    keys = gazetteer().own_keys[:searched]
    matches = process.extract(name, keys, scorer=OSA.distance, score_cutoff=allowed, limit=None)
    rows = np.array([row for _, _, row in matches], dtype=np.int64)
    typos = np.array([distance for _, distance, _ in matches])
    return rows[np.lexsort((-_people(rows), typos))]


def _qualified(rows: Integers, qualifiers: list[str]) -> Integers:
    """The rows for which each qualifier starts a word of their state or country."""
    if not qualifiers:
        return rows
    places = gazetteer()
    fitting = [
        number
        for number in np.unique(places.within[rows]).tolist()
        if all(f" {word}" in f" {places.surroundings_keys[number]}" for word in qualifiers)
    ]
    return rows[np.isin(places.within[rows], fitting)]
