"""A small geomodel with random weights and made-up range limits, and its values by the plain definition."""

import numpy as np
import torch
from tests.support.graphs import random_weights

from rangescope.geo.footprints import Footprints
from rangescope.models.card import Card, Feature
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.geomodel.network import Geomodel
from rangescope.models.limits import FULL, Outline, RangeLimits
from rangescope.models.model import Model
from rangescope.models.range_facts import RangeFacts
from rangescope.species import SpeciesList

THRESHOLD = 0.02
NAMED = ["Barn Swallow", "Northern Gannet", "Rock Ptarmigan", "Eurasian Wren"]
SWALLOW, GANNET, PTARMIGAN, ISLANDER = range(4)
ISLET = 54.18, 7.89  # Heligoland, to which the fourth species is confined
SPECIES_COUNT = 400


def box(west, south, east, north, step=1.0):
    """An outline that is full within these bounds, and falls to 0 over one step outside them."""
    inside = np.full((round((north - south) / step) + 1, round((east - west) / step) + 1), FULL, np.uint8)
    return Outline(np.pad(inside, 1), north + step, west - step, step)


def made_up_limits():
    """The first three range over Europe, and the others each over a random box in or near it."""
    random = np.random.default_rng(0)
    lat, lon = ISLET
    bounds = [(-10, 36, 30, 62)] * 3 + [(lon - 0.04, lat - 0.04, lon + 0.04, lat + 0.04)]
    for _ in range(SPECIES_COUNT - len(bounds)):
        west = random.integers(-30, 40)
        south = random.integers(20, 60)
        bounds.append((west, south, west + random.integers(2, 30), south + random.integers(2, 20)))
    outlines = [box(*edges, step=0.04 if row == ISLANDER else 1) for row, edges in enumerate(bounds)]
    edges = np.array(bounds, dtype=np.float32)
    facts = RangeFacts(
        from_description=np.arange(SPECIES_COUNT) == ISLANDER,
        peak=np.where(np.arange(SPECIES_COUNT) == ISLANDER, 0.014, 0.4).astype(np.float32),
        best_lat=edges[:, 1::2].mean(axis=1),
        best_lon=edges[:, 0::2].mean(axis=1),
        best_week=np.full(SPECIES_COUNT, 22),
        bounds=edges,
    )
    one_mainland = np.zeros((180, 360), np.uint8)
    everyone = np.ones((1, SPECIES_COUNT), dtype=bool)
    return RangeLimits.of(outlines, np.arange(SPECIES_COUNT) == GANNET, everyone, one_mainland, one_mainland, facts)


def limited_model(birds):
    """`birds` is a long list of real ones, so that local habitat knows them."""
    named = [birds[birds.index(name)] for name in NAMED]
    others = [bird for bird in list(birds)[::20] if bird not in named]
    config = GeomodelConfig.from_scale(0.125, SPECIES_COUNT, 2, habitat_head=True, gate_rank=4)
    weights = {name: torch.tensor(weight) for name, weight in random_weights(config).items()}
    # From common to very scarce, so that many lie on either side of the threshold.
    for head in ("species_head", "habitat_species_head"):
        weights[f"{head}.head.3.bias"] = torch.linspace(-1, -11, SPECIES_COUNT)
    return Model.of(
        GeomodelEvaluator(config, weights, torch.device("cpu")),
        Card("Limited"),
        SpeciesList([*named, *others][:SPECIES_COUNT]),
        (Feature("Warmth", "°C", 10, 8), Feature("Forest", "%", 30, 30, 0, 100)),
        threshold=THRESHOLD,
        value_phrase="share of checklists",
        limits=made_up_limits(),
    )


def plain_values(model, footprints: Footprints, weeks):
    """[weeks, footprints, every species] in plain FP32, with nothing skipped, kept or rearranged."""
    network = Geomodel(model.evaluator.network.config).eval().requires_grad_(False)
    network.load_state_dict(model.evaluator.stored()[1])
    lat = torch.tensor(footprints.lat, dtype=torch.float32)
    lon = torch.tensor(footprints.lon, dtype=torch.float32)
    species = torch.arange(len(model.info.species))
    limit = 1 if model.limits is None else model.limits.factor(footprints, species)
    sites = None if model.habitat is None else model.habitat.measure(footprints)
    values = []
    for week in weeks:
        log_odds = network(lat, lon, torch.full_like(lat, week)).logits
        if sites is not None:
            log_odds = log_odds + model.habitat.log_odds(sites, torch.tensor([[week]]), species)[0]
        values.append(log_odds.sigmoid() * limit)
    return torch.stack(values).numpy()
