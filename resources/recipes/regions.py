"""The countries and states of the gazetteer, with their outlines. `places.py` writes them.

They are Natural Earth's, with the small islands that it lacks. A country loses the distant territories that
geography/territories.tsv lists, a model-labelled table. Those are the islands and overseas parts some 400 km or more
from the rest of their country. Alaska and Borneo are main territory, and a nation of scattered islands stays whole.

Natural Earth gives some states a neighbour's name, or that of a former province. geography/misnamed_states.tsv has the
right ones, which follow its own column of GeoNames' names.
"""

import csv
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import gshhg
import numpy as np
import shapely
from scipy.spatial import KDTree
from sources import natural_earth

from rangescope.geo.footprints import KM_PER_DEGREE
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.text import fold

TABLES = Path(__file__).parent / "geography"
# States have no population in Natural Earth. This ranks one between a city and a town of the same name.
STATE_RANK = 500_000
# A state makes a foreign country's name ambiguous if it has at least this share of that country's area.
RIVAL_SHARE = 0.05
# An island that Natural Earth lacks joins the nearest state if it is worth drawing, and no other country is as near.
ISLAND_KM2 = 5
ISLET_FROM_KM = 15
FARTHEST_ISLAND_KM = 250
FOREIGN_DISTANCE_RATIO = 2
OTHER_NAMES = {
    "COD": ["Congo", "DRC", "DR Congo", "Congo-Kinshasa"],
    "COG": ["Congo", "Congo-Brazzaville"],
    "KOR": ["Korea"],
    "PRK": ["Korea"],
    "VIR": ["Virgin Islands", "US Virgin Islands"],
    "VGB": ["Virgin Islands"],
    "USA": ["US"],
    "MMR": ["Burma"],
    "SWZ": ["Swaziland"],
    "TUR": ["Türkiye"],
}


@dataclass
class Region:
    name: str
    within: str  # a state's country
    country: str  # Natural Earth's three letters
    iso_code: str  # two letters, as GeoNames has them
    lat: float
    lon: float
    population: int
    other_names: list[str]
    shape: shapely.Geometry
    distant: list[str] = field(default_factory=list)  # the territories that a country's shape leaves out


def table(name: str) -> list[dict[str, str]]:
    with (TABLES / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def read_countries() -> dict[str, Region]:
    columns = "ADM0_A3", "ISO_A2_EH", "LABEL_Y", "LABEL_X", "POP_EST", "NAME_EN", "NAME_LONG", "NAME", "ADMIN", "ABBREV"
    shapes, fields = natural_earth("10m_admin_0_countries", *columns)
    countries = {}
    for shape, code, iso_code, lat, lon, population, *names in zip(shapes, *fields, strict=True):
        if code == "PGA":  # its English name in Natural Earth is that of another island
            names[0] = names[1]
        name = min(names[:2], key=len)
        other_names = [*names, *OTHER_NAMES.get(code, [])]
        countries[code] = Region(name, "", code, iso_code, lat, lon, int(population), other_names, shape)
    return countries


def read_states(countries: dict[str, Region]) -> list[Region]:
    columns = "adm1_code", "name_en", "name", "adm0_a3", "latitude", "longitude", "iso_a2"
    shapes, fields = natural_earth("10m_admin_1_states_provinces_lakes", *columns)
    right_names = {row["code"]: (row["name"], row["local_name"]) for row in table("misnamed_states.tsv")}
    states = []
    namesakes = Counter()
    for shape, code, english, local, country, lat, lon, iso_code in zip(shapes, *fields, strict=True):
        if not local or country not in countries:
            continue
        if code in right_names:
            english, local = right_names[code]
        # English names drop the word that tells Washington from its capital district.
        name = local if country == "USA" else english or local
        # A full name must pick out one region, since saved views and the command line go by it.
        namesakes[fold(name), country] += 1
        if (count := namesakes[fold(name), country]) > 1:
            name = f"{name} ({count})"
        states.append(Region(name, countries[country].name, country, iso_code, lat, lon, STATE_RANK, [local], shape))
    return states


def positions_km(points: np.ndarray) -> np.ndarray:
    return unit_vectors(points[:, 1], points[:, 0]) * EARTH_RADIUS_KM


def km2(shapes: np.ndarray) -> np.ndarray:
    """Roughly."""
    lat = shapely.get_y(shapely.centroid(shapes))
    return shapely.area(shapes) * KM_PER_DEGREE**2 * np.cos(np.radians(lat))


def add_islands(countries: dict[str, Region], states: list[Region], towns: list[dict]) -> None:
    """An island with a town goes to the nearest state of the town's country."""
    land = gshhg.shores(gshhg.LAND)
    known = shapely.get_parts([country.shape for country in countries.values()])
    islands = np.delete(land, shapely.STRtree(land).query(known, predicate="intersects")[1])
    centres = positions_km(shapely.get_coordinates(shapely.centroid(islands)))

    points, owners = shapely.get_coordinates([state.shape for state in states], return_index=True)
    shores = KDTree(positions_km(points))
    iso_codes = np.array([state.iso_code for state in states])[owners]
    distances, nearest = shores.query(centres)
    town_points = shapely.points([(town["longitude"], town["latitude"]) for town in towns])
    settled = dict(shapely.STRtree(town_points).query(islands, predicate="dwithin", distance=0.005).T.tolist())

    additions = defaultdict(list)
    is_wanted = ((km2(islands) >= ISLAND_KM2) | (distances >= ISLET_FROM_KM)) & (distances <= FARTHEST_ISLAND_KM)
    for number in np.flatnonzero(is_wanted):
        if number in settled:
            around = np.array(shores.query_ball_point(centres[number], FARTHEST_ISLAND_KM))
            around = around[iso_codes[around] == towns[settled[number]]["countrycode"]]
            if len(around):
                closest = np.linalg.norm(shores.data[around] - centres[number], axis=1).argmin()
                additions[owners[around[closest]]].append(islands[number])
        else:
            around = shores.query_ball_point(centres[number], FOREIGN_DISTANCE_RATIO * distances[number])
            if len(set(iso_codes[around])) == 1:
                additions[owners[nearest[number]]].append(islands[number])

    for number, found in additions.items():
        light = shapely.simplify(found, np.sqrt(shapely.area(found)) / 8)
        for region in (states[number], countries[states[number].country]):
            region.shape = shapely.multipolygons([*shapely.get_parts(region.shape), *light])


def divided(shape: shapely.Geometry, box: shapely.Polygon) -> tuple[shapely.Geometry, shapely.Geometry]:
    """The parts of a shape that lie outside a box, and those inside it."""
    parts = shapely.get_parts(shape)
    inside = shapely.contains(box, shapely.centroid(parts))
    return shapely.MultiPolygon(list(parts[~inside])), shapely.MultiPolygon(list(parts[inside]))


def set_territories_apart(countries: dict[str, Region], states: list[Region]) -> None:
    for row in table("territories.tsv"):
        name = row["name"]
        country = countries[row["country"]]
        box = shapely.box(*(float(row[side]) for side in ("west", "south", "east", "north")))
        country.shape, territory = divided(country.shape, box)
        if territory.is_empty:
            continue
        country.distant.append(name)
        own_states = [state for state in states if state.country == country.country]
        for state in own_states:
            near, far = divided(state.shape, box)
            if state.name != name and near.area > far.area > 0:
                state.shape = near
                state.distant.append(name)
        if name not in [state.name for state in own_states]:
            lon, lat = max(territory.geoms, key=shapely.area).point_on_surface().coords[0]
            states.append(Region(name, country.name, country.country, "", lat, lon, STATE_RANK, [], territory))


def mark_ambiguous_countries(countries: dict[str, Region], states: list[Region]) -> None:
    """Georgia becomes "Georgia (country)", so that its full name is its own."""
    by_name = {fold(country.name): country for country in countries.values()}
    ambiguous = set()
    for state in states:
        for name in (state.name, *state.other_names):
            country = by_name.get(fold(name))
            if country is None or country.country == state.country:
                continue
            is_foreign = not country.shape.intersects(state.shape.point_on_surface())
            if is_foreign and km2(state.shape) >= RIVAL_SHARE * km2(country.shape):
                ambiguous.add(country.country)
    for code in ambiguous:
        countries[code].other_names.insert(0, countries[code].name)
        countries[code].name += " (country)"


def countries_and_states(towns: list[dict]) -> tuple[list[Region], list[Region]]:
    countries = read_countries()
    states = read_states(countries)
    for region in (*countries.values(), *states):
        # Each region keeps detail in proportion to its size.
        region.shape = shapely.simplify(region.shape, np.clip(np.sqrt(region.shape.area) / 150, 0.002, 0.02))
    add_islands(countries, states, towns)
    set_territories_apart(countries, states)
    mark_ambiguous_countries(countries, states)
    return list(countries.values()), states
