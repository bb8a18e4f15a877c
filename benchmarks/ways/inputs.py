"""Made-up files of any size, laid out as users' are. Each writer gives the path of what it wrote, as text."""

import datetime as dt
import math

import numpy as np
import pandas as pd
import rasterio
import shapely
from pyogrio import raw
from pyproj import Transformer
from rasterio.transform import from_origin

from benchmarks import jobs
from rangescope.geo.footprints import KM_PER_DEGREE

RECORDERS = {
    "Marsh": (42.48, -76.45),
    "Ridge": (44.27, -71.3),
    "Creek": (40.1, -79.9),
    "Dunes": (41.65, -87.05),
    "Old Wood": (45.9, -84.7),
}
DETECTIONS_A_FILE = 200
SURVEYED_SPECIES = 200
_FIRST_DAY = dt.datetime(2026, 3, 1)
_DAYS = 180
_VISITS = 10
_RASTER_SIDE_M = 200_000
_PARCEL_VERTICES = 100
_MAP_DEGREES = 0.7  # around a place, within which parcels and records lie
_RANGE_MODEL_WIDTHS = 256, 512, 1024, 6522  # those of BirdNET 2.4's


def likeliest(place, count):
    """The species with the highest values there, in any week."""
    starter = jobs.opened("starter")
    best = starter.at(*place).values.max(axis=0)
    return [starter.species[row] for row in np.argsort(-best)[:count]]


def reserve(path, place, km2):
    """One polygon with a wavy edge."""
    return _write_polygons(path, [_blob(*place, math.sqrt(km2 / math.pi) / KM_PER_DEGREE, 500)])


def parcels(path, place, count):
    across = math.ceil(math.sqrt(count))
    steps = np.linspace(-_MAP_DEGREES, _MAP_DEGREES, across)
    centres = [(place[0] + north, place[1] + east) for north in steps for east in steps][:count]
    return _write_polygons(path, [_blob(*centre, 0.6 * _MAP_DEGREES / across, _PARCEL_VERTICES) for centre in centres])


def heights(path, place, cells):
    """In UTM, in compressed tiles without overviews, as a GIS saves them by default."""
    lat, lon = place
    side = round(math.sqrt(cells))
    crs = f"EPSG:{(32601 if lat >= 0 else 32701) + int((lon + 180) // 6)}"
    x, y = Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(lon, lat)
    corner = from_origin(x - _RASTER_SIDE_M / 2, y + _RASTER_SIDE_M / 2, _RASTER_SIDE_M / side, _RASTER_SIDE_M / side)
    wave = np.sin(np.linspace(0, 40, side, dtype=np.float32))
    layout = {"width": side, "height": side, "count": 1, "dtype": "int16", "tiled": True, "compress": "deflate"}
    with rasterio.open(path, "w", "GTiff", crs=crs, transform=corner, zlevel=1, **layout) as file:
        file.write(np.outer(1000 * wave, wave).astype(np.int16) + 1200, 1)
    return str(path)


def records(path, place, count, mapped):
    """Dated presences, of which half are of the `mapped` species and the rest of a hundred others."""
    random = np.random.default_rng(0)
    names = [mapped] * 100 + [species.scientific_name for species in likeliest(place, 100)]
    lat, lon = (place + random.normal(0, _MAP_DEGREES / 3, (count, 2))).round(5).T
    days = np.datetime64("2020-01-01") + random.integers(2000, size=count)
    table = {"latitude": lat, "longitude": lon, "date": days, "species": random.choice(names, count)}
    write = pd.DataFrame.to_excel if path.suffix == ".xlsx" else pd.DataFrame.to_csv
    write(pd.DataFrame(table), path, index=False)
    return str(path)


def own_list(path, species):
    """With the headings of an eBird life list."""
    table = {
        "Row #": range(1, len(species) + 1),
        "Common Name": [one.common_name for one in species],
        "Scientific Name": [one.scientific_name for one in species],
    }
    pd.DataFrame(table).to_csv(path, index=False)
    return str(path)


def season(folder, files):
    """The folder of results, and the table of sites. Most birds belong there, and some are from anywhere."""
    random = np.random.default_rng(0)
    starter = jobs.opened("starter")
    local = starter.at(42.5, -76.5).ranking(22)[:120].tolist()
    birds = [starter.species[index] for index in (*local, *random.choice(len(starter.species), 200).tolist())]
    names = np.array([f"{bird.scientific_name},{bird.common_name}" for bird in birds], dtype=object)
    chances = np.array([100.0] * len(local) + [1.0] * 200)
    sheet = ["site,recorder,latitude,longitude,start,end"]
    for number, (site, (lat, lon)) in enumerate(RECORDERS.items()):
        sheet.append(f"{site},SMA0000{number},{lat},{lon},2026-03-01,2026-08-31")
        (folder / "season" / site).mkdir(parents=True)
        count = files // len(RECORDERS)
        for file in range(count):
            stem = f"SMA0000{number}_{_FIRST_DAY + dt.timedelta(_DAYS * file / count):%Y%m%d_%H%M%S}"
            heard = random.choice(names, DETECTIONS_A_FILE, p=chances / chances.sum())
            confidences = random.random(DETECTIONS_A_FILE).tolist()
            lines = [
                f"{3.0 * step},{3.0 * step + 3},{name},{confidence:.4f},D:/audio/{site}/{stem}.wav\n"
                for step, (name, confidence) in enumerate(zip(heard, confidences, strict=True))
            ]
            text = "Start (s),End (s),Scientific name,Common name,Confidence,File\n" + "".join(lines)
            (folder / "season" / site / f"{stem}.BirdNET.results.csv").write_text(text, "utf-8")
    (folder / "sites.csv").write_text("\n".join(sheet), "utf-8")
    return str(folder / "season"), str(folder / "sites.csv")


def survey(path, sites):
    """Over western Europe. Detections are drawn from the starter's values, so a fit must start from every bird."""
    random = np.random.default_rng(0)
    lat, lon = _places_in_europe(sites, random)
    starter = jobs.opened("starter")
    commonest = np.argsort(-starter.predict([44, 47, 53], [4, 11, 7], 23).sum(axis=0))[:SURVEYED_SPECIES]
    parts = np.array_split(np.arange(len(lat)), 10)
    values = np.concatenate([starter.predict(lat[some], lon[some], 23)[:, commonest] for some in parts])
    detections = random.binomial(_VISITS, values)
    site, column = np.nonzero(detections)
    names = np.array([starter.species[index].scientific_name for index in commonest])
    table = {"site_id": site, "lat": lat[site], "lon": lon[site], "season": "summer"}
    table |= {"scientific_name": names[column], "detections": detections[site, column], "visits": _VISITS}
    pd.DataFrame(table).to_csv(path, index=False)
    return str(path)


def presences(path, count):
    """Of one plant, on the highest fifth of western Europe."""
    from tests.support.records import ALPINE, elevation, write_gbif

    lat, lon = _places_in_europe(5 * count, np.random.default_rng(0))
    highest = np.argsort(-elevation(lat, lon))[:count]
    return str(write_gbif(path, ALPINE, lat[highest], lon[highest]))


def station_model(folder):
    """In the layout and of the size of BirdNET 2.4's range model, with random weights."""
    from tests.support.tflite_graphs import range_model

    path = folder / "BirdNET_GLOBAL_6K_V2.4_MData_Model_V2_FP16.tflite"
    path.write_bytes(range_model(_RANGE_MODEL_WIDTHS))
    return str(path)


def _places_in_europe(count, random):
    from rangescope.models.fitted.predictors import LAND_COLUMN, measure_shipped

    lat, lon = random.uniform((42, -5), (55, 16), (2 * count, 2)).T
    on_land = np.flatnonzero(measure_shipped(lat, lon)[:, LAND_COLUMN] == 100)[:count]
    return lat[on_land], lon[on_land]


def _blob(lat, lon, radius, vertices):
    angle = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    reach = radius * (1 + 0.1 * np.sin(7 * angle))
    east = reach * np.cos(angle) / math.cos(math.radians(lat))
    return shapely.Polygon(np.column_stack([lon + east, lat + reach * np.sin(angle)]))


def _write_polygons(path, polygons):
    names = np.array([f"{path.stem.title()} {number}" for number in range(1, len(polygons) + 1)], dtype=object)
    raw.write(str(path), shapely.to_wkb(polygons), [names], ["name"], crs="EPSG:4326", geometry_type="Polygon")
    return str(path)
