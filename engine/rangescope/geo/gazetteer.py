"""The offline gazetteer: countries, states, towns of 500 people or more, and some islands and reserves."""

import re
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rangescope.arrays import Floats, Integers
from rangescope.geo.packed import load_runs
from rangescope.geo.sphere import unit_vectors
from rangescope_resources import FOLDER

COUNTRY_MARK = " (country)"  # ends the name of a country that shares it with a large foreign state


class Place(NamedTuple):
    name: str
    within: str  # such as "Saxony, Germany"; empty for a country
    lat: float
    lon: float
    region: int | None  # for a country or state, its number among the shipped outlines

    def __str__(self) -> str:
        return f"{self.name}, {self.within}" if self.within else self.name


class Lines:
    """Many short texts, kept as one so that they load and can be searched in a few milliseconds."""

    def __init__(self, utf8: NDArray[np.uint8]) -> None:
        self._text = utf8.tobytes()
        self._starts = np.concatenate([[0], np.flatnonzero(utf8 == ord("\n")) + 1, [len(utf8) + 1]])

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, row: int) -> str:
        return self._text[self._starts[row] : self._starts[row + 1] - 1].decode()

    def as_list(self) -> list[str]:
        return self._text.decode().split("\n")

    def containing(self, part: str, rows: int | None = None) -> tuple[Integers, Integers]:
        """For each time that `part` occurs in the first `rows` lines: the line's number, and how many bytes in."""
        end = len(self._text) if rows is None else int(self._starts[rows])
        pattern = re.compile(re.escape(part.encode(errors="replace")))
        positions = np.array([match.start() for match in pattern.finditer(self._text, 0, end)], dtype=np.int64)
        found = np.searchsorted(self._starts, positions, side="right") - 1
        return found, positions - self._starts[found]


class Gazetteer:
    """A row for each place: first the countries, then the states, then the towns. Columns are read when first used."""

    def __init__(self) -> None:
        # How many rows are countries, and how many are countries or states.
        self.countries, self.regions = _column("counts").tolist()
        self.lon, self.lat = load_runs("places.npz", "positions").points.T.copy()
        self.population: Integers = _column("population")
        self.names = Lines(_column("names"))
        self.within: Integers = _column("within")  # a line of `surroundings`
        self.surroundings = Lines(_column("surroundings"))

    def __getitem__(self, row: int) -> Place:
        return Place(
            name=self.names[row],
            within=self.surroundings[self.within[row]],
            lat=float(self.lat[row]),
            lon=float(self.lon[row]),
            region=int(row) if row < self.regions else None,
        )

    @cached_property
    def name_keys(self) -> Lines:
        """Each place's folded names between bars, its own first: "|munich|munchen|"."""
        return Lines(_column("name_keys"))

    @cached_property
    def own_keys(self) -> list[str]:
        """Each place's own folded name."""
        return [keys.split("|", 2)[1] for keys in self.name_keys.as_list()]

    @cached_property
    def surroundings_keys(self) -> list[str]:
        """For each of `surroundings`, its folded words and their short forms, such as "usa"."""
        return Lines(_column("surroundings_keys")).as_list()

    @cached_property
    def town_vectors(self) -> Floats:
        return unit_vectors(self.lat[self.regions :], self.lon[self.regions :])


@cache
def gazetteer() -> Gazetteer:
    return Gazetteer()


def _column(name: str) -> Any:
    with np.load(FOLDER / "places.npz") as arrays:
        return arrays[name]
