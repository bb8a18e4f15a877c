"""The offline gazetteer: towns of 5,000 people or more, countries, and states."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from rangescope.arrays import Floats, Integers
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.text import fold
from rangescope_resources import FOLDER

_IN_TOWN_KM = 4
_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class Place(NamedTuple):
    name: str
    within: str  # such as "Saxony, Germany"; empty for a country
    lat: float
    lon: float
    region: int | None  # for a country or state, its number among the shipped outlines

    def __str__(self) -> str:
        return f"{self.name}, {self.within}" if self.within else self.name


@dataclass(frozen=True)
class Gazetteer:
    """Countries come first, then states, then towns from the largest down."""

    names: list[str]
    within: list[str]
    lat: Floats
    lon: Floats
    population: Integers
    countries: int
    regions: int

    def __getitem__(self, row: int) -> Place:
        region = row if row < self.regions else None
        return Place(self.names[row], self.within[row], float(self.lat[row]), float(self.lon[row]), region)


@cache
def gazetteer() -> Gazetteer:
    with np.load(FOLDER / "places.npz") as arrays:
        lat, lon = arrays["lat"] / 1000, arrays["lon"] / 1000
        return Gazetteer(_lines("names"), _lines("within"), lat, lon, arrays["population"], *arrays["counts"].tolist())


def find_places(query: str, limit: int = 10, *, regions_only: bool = False, exact: bool = False) -> list[Place]:
    """Places for "Chemnitz" or "Portland, Maine", best first. Unless `exact`, a name may be partial or misspelt."""
    from rapidfuzz import fuzz, process

    places, name, qualifiers = gazetteer(), fold(query.partition(",")[0]), fold(query.partition(",")[2]).split()
    if not name:
        return []
    keys = _keys()[: places.regions] if regions_only else _keys()
    whole, start = f"|{name}|", f"|{name}"
    rows = [row for row, key in enumerate(keys) if (whole if exact else start) in key]
    rows.sort(key=lambda row: (not keys[row].startswith(whole), whole not in keys[row], -int(places.population[row])))
    if not rows and not exact:
        firsts = [key[: key.index("|", 1) + 1] for key in keys]
        rows = [row for *_, row in process.extract(whole, firsts, scorer=fuzz.ratio, limit=50, score_cutoff=78)]

    def fits(row: int) -> bool:
        surroundings = f" {fold(places.within[row])} {_abbreviations(places.within[row])}"
        return all(f" {word}" in surroundings for word in qualifiers)

    return [places[row] for row in (filter(fits, rows[:2000]) if qualifiers else rows[:limit])][:limit]


def describe_place(lat: float, lon: float) -> str:
    """By the nearest town: "Chemnitz, Saxony, Germany", or "40 km NE of ..."."""
    places = gazetteer()
    closeness = _town_vectors() @ unit_vectors(lat, lon)
    town = places[places.regions + int(closeness.argmax())]
    km = EARTH_RADIUS_KM * math.acos(min(closeness.max(), 1))
    if km < _IN_TOWN_KM:
        return str(town)
    start, end, turn = math.radians(town.lat), math.radians(lat), math.radians(lon - town.lon)
    northwards = math.cos(start) * math.sin(end) - math.sin(start) * math.cos(end) * math.cos(turn)
    bearing = math.atan2(math.sin(turn) * math.cos(end), northwards)
    return f"{km:,.0f} km {_COMPASS[round(bearing / (math.pi / 4)) % 8]} of {town}"


def _lines(name: str) -> list[str]:
    with np.load(FOLDER / "places.npz") as arrays:
        return str(arrays[name].tobytes().decode("utf-8")).split("\n")


@cache
def _keys() -> list[str]:
    """Each place's folded names, between bars."""
    return _lines("keys")


@cache
def _abbreviations(within: str) -> str:
    """The other names of a place's country, such as "usa"."""
    places = gazetteer()
    countries = places.names[: places.countries]
    country = within.rpartition(", ")[2]
    return _keys()[countries.index(country)].replace("|", " ") if country in countries else ""


@cache
def _town_vectors() -> Floats:
    places = gazetteer()
    return unit_vectors(places.lat[places.regions :], places.lon[places.regions :])
