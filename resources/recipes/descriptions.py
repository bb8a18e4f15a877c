"""The model-labelled descriptions of every bird's range, and the places that they cover. See labels/README.md."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np
from islands import GROUPS, MAINLAND, NUMBERS, WORLD, in_box, land

from rangescope.geo.footprints import KM_PER_DEGREE

LABELS = Path(__file__).with_name("labels") / "birds.tsv"
RESIDENT, BREEDING, WINTER, PASSAGE, INTRODUCED, AT_SEA = "RBWPIS"

# No range has straight sides and square corners, so a box is drawn rounded, a little wider, and slightly wavy.
_ROUNDNESS = 2.3
_BULGE = 1.14
_WAVINESS = 0.14
_LARGEST_RADIUS = 9  # degrees
_LARGEST_RADIUS_AT_SEA = 16
_SMALL_ISLAND_CELLS = 1000
_MOST_TERMS_OF_AN_ENDEMIC = 4
_BOXED = re.compile(r"([A-Za-z]*)(?:\[(.*)\])?")


@dataclass(frozen=True)
class Description:
    scientific_name: str
    sections: dict[str, list[str]]  # the terms of each kind of presence
    heights: list[list[float]]  # the usual lowest and highest metres at a latitude, and the same nearer the pole
    habitats: list[str]  # the letters of its main, frequent and occasional ones
    commonness: int

    @property
    def elevation(self) -> tuple[float, float]:
        """Over all latitudes."""
        return min(band[0] for band in self.heights), max(band[1] for band in self.heights)

    @property
    def is_endemic(self) -> bool:
        return sum(map(len, self.sections.values())) <= _MOST_TERMS_OF_AN_ENDEMIC

    @property
    def migrates(self) -> bool:
        return any(kind in self.sections for kind in (BREEDING, WINTER, PASSAGE))

    @property
    def at_sea(self) -> bool:
        return AT_SEA in self.sections or "O" in self.habitats[0] + self.habitats[1]


@cache
def descriptions() -> list[Description]:
    with LABELS.open(encoding="utf-8", newline="") as file:
        return [_description(row) for row in csv.DictReader(file, delimiter="\t")]


def _description(row: dict[str, str]) -> Description:
    sections: dict[str, list[str]] = {}
    kind = RESIDENT
    for term in row["range"].split():
        if term.endswith(":"):
            kind = term[0]
        else:
            sections.setdefault(kind, []).append(term)
    heights = read_heights(row["elevation"])
    return Description(row["scientific_name"], sections, heights, row["habitat"].split("/"), int(row["commonness"]))


def read_heights(label: str) -> list[list[float]]:
    """As `Description.heights`."""
    bands = re.findall(r"(-?[\d.]+)-([\d.]+)(?:@(\d+))?", label)
    heights = sorted(
        ([100 * float(low), 100 * float(high), float(lat or 0)] for low, high, lat in bands), key=itemgetter(2)
    )
    return [heights[0], heights[-1]]


class Ground:
    """Places to lay descriptions over. A box or corridor also takes those within `tolerance_km` of it."""

    def __init__(self, lat: np.ndarray, lon: np.ndarray, tolerance_km: float, shore_steps: int = 0) -> None:
        cells = WORLD.locate(lat, lon)
        self.lat = lat
        self.lon = lon
        self.island = land().island[cells]
        self.is_dry = land().offshore[cells] == 0
        self.on_land = land().offshore[cells] <= shore_steps
        self.on_small_island = _small_islands()[self.island]
        self._is_outlying = land().is_outlying[cells]
        self.country = land().country[cells]
        self._tolerance_km = tolerance_km
        self._by_latitude = np.argsort(lat, kind="stable")
        self._sorted_lat = lat[self._by_latitude]
        self._named: dict[str, np.ndarray] = {}

    def covered(self, description: Description, kinds: str = "RBWPIS") -> np.ndarray:
        """The indices of the places in these sections of a description."""
        found = [np.empty(0, np.int64)]
        for kind in kinds:
            terms = description.sections.get(kind, [])
            added = [self._term(term, kind) for term in terms if not term.startswith("-")]
            removed = [self._term(term[1:], kind) for term in terms if term.startswith("-")]
            if kind == AT_SEA:
                added = [places[~self.is_dry[places] | self.on_small_island[places]] for places in added]
            elif description.is_endemic:  # only a widespread bird is assumed to reach an island's distant islets
                added = [
                    places if term.startswith("@") or "[" in term else places[~self._is_outlying[places]]
                    for term, places in zip((term for term in terms if term[0] != "-"), added, strict=True)
                ]
            if added and removed:
                added = [np.setdiff1d(np.concatenate(added), np.concatenate(removed))]
            found += added
        return np.unique(np.concatenate(found))

    def _term(self, term: str, kind: str) -> np.ndarray:
        if term.startswith("@"):
            places = self._corridor(term)
            return places if kind == AT_SEA else places[self.on_land[places]]
        name, corners = _BOXED.fullmatch(term).groups()
        if not corners:
            return self._region(name)
        box = tuple(float(number) for number in corners.split(","))
        if name not in ("", "ALL"):
            places = self._region(name)
            return places[self._in_rounded_box(places, box, _LARGEST_RADIUS)]
        margin = (box[1] - box[0]) * (_BULGE + 2 * _WAVINESS - 1) + self._tolerance_km / KM_PER_DEGREE
        places = self._between(box[0] - margin, box[1] + margin)
        if kind != AT_SEA:
            places = places[self.on_land[places] & (name == "ALL" or self.island[places] == MAINLAND)]
        largest_radius = _LARGEST_RADIUS_AT_SEA if kind == AT_SEA else _LARGEST_RADIUS
        return places[self._in_rounded_box(places, box, largest_radius)]

    def _in_rounded_box(self, places: np.ndarray, box: tuple[float, ...], largest_radius: float) -> np.ndarray:
        south, north, west, east = box
        lat = self.lat[places]
        lon = self.lon[places]
        slack = self._tolerance_km / KM_PER_DEGREE
        half_height = (north - south) / 2
        half_width = (east - west if east >= west else east - west + 360) / 2
        # Only the last few degrees are rounded, so that a wide box keeps the land in its corners.
        radius = min(half_height, half_width, largest_radius)
        up = np.abs(lat - south - half_height) - half_height + radius
        across = np.abs((lon - west - half_width + 180) % 360 - 180) - half_width + radius
        distance = (up.clip(0) ** _ROUNDNESS + across.clip(0) ** _ROUNDNESS) ** (1 / _ROUNDNESS)
        size = max(radius, 0.5)
        waves = np.sin((lon + 0.6 * lat) * 1.8 / size + south) + np.sin((lat - 0.5 * lon) * 2.9 / size + west) * 0.6
        inside = distance <= radius * (_BULGE + _WAVINESS * waves) + slack
        # A small island is either in a box or not.
        return np.where(self.on_small_island[places] & (radius > 1), in_box(lat, lon, box), inside)

    def _corridor(self, term: str) -> np.ndarray:
        path, _, km = term[1:].rpartition(",")
        points = [tuple(map(float, point.split(","))) for point in path.split(">")]
        reach = np.hypot(float(km), self._tolerance_km) / KM_PER_DEGREE
        found = []
        for (lat, lon), (end_lat, end_lon) in pairwise([*points, points[-1]]):
            places = self._between(min(lat, end_lat) - reach, max(lat, end_lat) + reach)
            squeeze = np.cos(np.radians((lat + end_lat) / 2))
            x = ((self.lon[places] - lon + 180) % 360 - 180) * squeeze
            y = self.lat[places] - lat
            end_x = ((end_lon - lon + 180) % 360 - 180) * squeeze
            end_y = end_lat - lat
            along = ((x * end_x + y * end_y) / max(end_x**2 + end_y**2, 1e-9)).clip(0, 1)
            found.append(places[(x - along * end_x) ** 2 + (y - along * end_y) ** 2 <= reach**2])
        return np.concatenate(found)

    def _between(self, south: float, north: float) -> np.ndarray:
        first, last = np.searchsorted(self._sorted_lat, [south, north])
        return self._by_latitude[first:last]

    def _region(self, name: str) -> np.ndarray:
        if name not in self._named:
            if name in NUMBERS or name in GROUPS:
                inside = np.isin(self.island, [NUMBERS[one] for one in GROUPS.get(name, name).split()])
            else:
                countries = (land().country_codes == name) | (land().continents == name)
                inside = countries[self.country] & (self.island == MAINLAND)
            self._named[name] = np.flatnonzero(inside & self.on_land)
        return self._named[name]


@cache
def _small_islands() -> np.ndarray:
    return np.bincount(land().island[land().offshore == 0]) < _SMALL_ISLAND_CELLS


@cache
def world_ground(step: float) -> Ground:
    """For each cell of this many degrees: its centre if that is at sea, and a point on each island or country in it."""
    factor = round(step / WORLD.resolution)
    rows, columns = np.nonzero(land().offshore == 0)
    centrality = np.hypot(rows % factor - factor // 2, columns % factor - factor // 2)
    order = np.argsort(centrality, kind="stable")
    rows, columns = rows[order], columns[order]
    cell = rows // factor * WORLD.columns + columns // factor
    _, first = np.unique((cell * 256 + land().island[rows, columns]) * 512 + land().country[rows, columns], True)
    cells = rows[first] * WORLD.columns + columns[first]
    if step >= 0.5:  # no range at sea is drawn any finer
        centres = np.arange(WORLD.size).reshape(WORLD.shape)[factor // 2 :: factor, factor // 2 :: factor].ravel()
        cells = np.concatenate([cells, centres[land().offshore.ravel()[centres] > 0]])
    return Ground(*WORLD.centres(cells), tolerance_km=0.6 * step * KM_PER_DEGREE)
