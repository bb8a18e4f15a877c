"""How the starter is measured against its teachers."""

import numpy as np
import torch
from shapely import STRtree, points
from sources import natural_earth

from rangescope import taxonomy
from rangescope.geo.land import distance_km
from rangescope.geo.sphere import even_points
from rangescope.layers.points import explain, predict, predict_year
from rangescope.models.model import Model
from rangescope.training.teachers import Teachers
from rangescope.weeks import ALL_WEEKS, WEEKS

CONTINENTS = ("Africa", "Asia", "Europe", "North America", "Oceania", "South America")
TOP = 30


def land_points(count: int, seed: int) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each continent, `count` places drawn evenly by area from its ice-free land, each with a random week."""
    random = np.random.default_rng(seed)
    lat, lon = np.degrees(np.arcsin(random.uniform(-1, 1, 100 * count))), random.uniform(-180, 180, 100 * count)
    countries, (continents,) = natural_earth("50m_admin_0_countries", "CONTINENT")
    country, point = STRtree(points(lon, lat)).query(countries, predicate="contains")
    # Natural Earth puts all of Russia in Europe.
    named = np.where(
        (continents[country] == "Europe") & (np.abs(lon[point]) > 60) & (lat[point] > 40), "Asia", continents[country]
    )
    ice_free = distance_km(lat[point], lon[point], "ice_free_land") == 0
    chosen = {name: np.sort(point[(named == name) & ice_free])[:count] for name in CONTINENTS}
    return {name: (lat[rows], lon[rows], random.integers(1, WEEKS + 1, len(rows))) for name, rows in chosen.items()}


def agreement(model: Model, teachers: Teachers, lat: np.ndarray, lon: np.ndarray, week: np.ndarray) -> float:
    """The share of the teachers' 30 highest species that are among the model's 30 highest."""
    theirs = teachers.targets(lat, lon, week).cpu().topk(TOP).indices
    ours = torch.from_numpy(predict(model, lat, lon, week)).topk(TOP).indices
    return (theirs[:, :, None] == ours[:, None]).any(2).float().mean().item()


def sharpness(model: Model, teachers: Teachers, lat: np.ndarray, lon: np.ndarray) -> dict[str, float]:
    """The model's seasonal swing and steepest weekly change, as shares of the teachers', over migrants' curves.

    A migrant's curve is one that the teachers move by at least 0.3 through the year.
    """
    totals = np.zeros((2, 2))
    for place in zip(lat, lon, strict=True):
        year = *(np.full(WEEKS, degrees) for degrees in place), np.array(ALL_WEEKS)
        curves = np.stack([predict(model, *year), teachers.targets(*year).cpu().numpy()])
        curves = curves[:, :, np.ptp(curves[1], axis=0) >= 0.3]
        totals += np.ptp(curves, axis=1).sum(1), np.abs(curves - np.roll(curves, 1, axis=1)).max(1).sum(1)
    return dict(zip(("seasonal swing", "steepest week"), (totals[:, 0] / totals[:, 1]).tolist(), strict=True))


def gate_spread(model: Model, lat: np.ndarray, lon: np.ndarray, week: np.ndarray) -> list[float]:
    """The 5th, 50th and 95th percentiles of the gate, over species that reach 0.03."""
    gates = explain(model, lat, lon, week).gate[predict(model, lat, lon, week) >= 0.03]
    return np.percentile(gates, (5, 50, 95)).tolist()


def stray_songbirds(model: Model) -> dict[str, float]:
    """Each place's highest songbird in any week, far out at sea and deep in the ice sheets."""
    names = list(taxonomy.birds())
    passerines = set(names[names.index("Acanthisitta chloris") :])
    songbirds = [one.scientific_name in passerines for one in model.info.species]
    lat, lon = even_points(30_000)
    remote = distance_km(lat, lon, "ice_free_land") > 500
    highest = predict_year(model, lat[remote], lon[remote])[:, songbirds].max(axis=1)
    return {"places": len(highest), "reaching 0.03": int((highest >= 0.03).sum()), "highest": float(highest.max())}
