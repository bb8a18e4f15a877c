"""List the descriptions that disagree with AVONET's ranges or with the teacher's records, to be labelled again.

python resources/recipes/check_labels.py DATA
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import duckdb
import numpy as np
from descriptions import Description, descriptions, world_ground
from islands import MAINLAND, NUMBERS, land
from scipy.spatial import KDTree
from starter import living_birds
from starter_teacher import Teacher, WorldSurvey, outputs_of, sharers

from rangescope.geo.footprints import KM_PER_DEGREE
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors

_ISLANDS = {number: name for name, number in NUMBERS.items()}
_CLEAR_EFFORT = 0.3
_CLEAR_RATE = 0.04
_FAR_KM = 400
_AREA_RATIO = 4


def avonet_ranges(data: Path) -> dict[str, tuple[float, ...]]:
    """South, north, the centre and the area of each breeding range, where AVONET and AviList mean the same species."""
    query = """SELECT Scientific_name, "Min.Latitude", "Max.Latitude", "Centroid.Latitude", "Centroid.Longitude",
        "Range.Size" FROM read_parquet(?) JOIN read_parquet(?) ON upper(AvibaseID) = upper("Avibase.ID1")
        WHERE Taxon_rank = 'species' AND isfinite("Range.Size" + "Centroid.Longitude" + "Min.Latitude")"""
    tables = [str(data / "species" / name) for name in ("avilist_2025.parquet", "avonet_birdlife.parquet")]
    return {name: tuple(numbers) for name, *numbers in duckdb.execute(query, tables).fetchall()}


def against_avonet(description: Description, known: tuple[float, ...]) -> Iterator[str]:
    south, north, centre_lat, centre_lon, km2 = known
    step = 0.1 if km2 < 100_000 else 0.5
    ground = world_ground(step)
    places = ground.covered(description, "RB")
    if description.at_sea or not len(places):
        return
    lat, lon = ground.lat[places], ground.lon[places]
    slack = 1 + 0.2 * (north - south)
    if abs(lat.min() - south) > slack or abs(lat.max() - north) > slack:
        yield f"breeds from {lat.min():.1f} to {lat.max():.1f}, and in AVONET from {south:.1f} to {north:.1f}"
    km = np.linalg.norm(unit_vectors(lat, lon) - unit_vectors(centre_lat, centre_lon), axis=1).min() * EARTH_RADIUS_KM
    # AVONET puts the centre of a range across 180 degrees on the far side of the world.
    if km2 < 20_000 and 40 < km < 300 and north - south < 2:
        yield f"is {km:.0f} km from AVONET's centre, {centre_lat:.2f},{centre_lon:.2f}"
    drawn = np.cos(np.radians(lat)).sum() * (step * KM_PER_DEGREE) ** 2
    if drawn < km2 / _AREA_RATIO or drawn > km2 * _AREA_RATIO + 400_000:
        yield f"covers {drawn:,.0f} km2, and in AVONET {km2:,.0f}"


def against_records(
    description: Description, rates: np.ndarray, survey: WorldSurvey, others: list[Description]
) -> Iterator[str]:
    ground = survey.ground
    inside = np.concatenate([ground.covered(one) for one in (description, *others)])
    if len(inside) < 30:  # the teacher smears a small range
        return
    places = np.setdiff1d(np.flatnonzero((rates > _CLEAR_RATE) & (survey.effort > _CLEAR_EFFORT)), inside)
    tree = KDTree(unit_vectors(ground.lat[inside], ground.lon[inside]) * EARTH_RADIUS_KM)
    km = tree.query(unit_vectors(ground.lat[places], ground.lon[places]) * EARTH_RADIUS_KM)[0]
    islands = ground.island[places]
    far = places[(km > _FAR_KM) & (islands == MAINLAND)]
    if len(far) >= 4:
        countries = sorted(set(land().country_codes[ground.country[far]]))
        example = far[rates[far].argmax()]
        yield f"has records in {' '.join(countries[:12])}, as at {ground.lat[example]:.0f},{ground.lon[example]:.0f}"
    named = set(ground.island[inside])
    high = islands[rates[places] > 2 * _CLEAR_RATE]
    if omitted := [_ISLANDS[one] for one in np.unique(high) if one != MAINLAND and one not in named]:
        yield f"may have records on {' '.join(omitted)}"


def main(data: Path) -> None:
    described = descriptions()
    teacher = Teacher(data)
    outputs = outputs_of(living_birds(), described, teacher)
    avonet = avonet_ranges(data)
    for description, own, others in zip(described, outputs, sharers(outputs), strict=True):
        faults = [] if len(world_ground(0.5).covered(description)) else ["has no land in it"]
        if description.scientific_name in avonet:
            faults += against_avonet(description, avonet[description.scientific_name])
        if own:
            rates = teacher.survey.highest[own].max(axis=0)
            faults += against_records(description, rates, teacher.survey, [described[other] for other in others])
        if faults:
            print(description.scientific_name, "; ".join(faults), sep="\t")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with models/ and species/")
    main(parser.parse_args().data)
