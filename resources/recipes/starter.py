"""Train the starter, and write it with its range limits and its card.

    python resources/recipes/starter.py DATA

docs/training.md says what the folder DATA must hold. Training resumes if it was interrupted.
"""

import argparse
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import torch
from descriptions import descriptions
from sources import CACHE
from starter_funnels import labelled_funnels
from starter_labels import labelled_regions, labelled_visits
from starter_limits import draw_limits
from starter_opinions import LEAST_PEAK
from starter_targets import Targets
from starter_teacher import SECOND_TEACHER, Teacher, outputs_of

from rangescope import taxonomy
from rangescope.geo.sphere import narrowest_box
from rangescope.models.card import Card
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.range_facts import RangeFacts
from rangescope.models.registry.catalogue import SHARE_ALIKE, SHIPPED, STARTER
from rangescope.models.storage import in_half_precision, save_model
from rangescope.species import Species, SpeciesList, parse_label
from rangescope.surveys.observations import Observations
from rangescope.surveys.reading import read_observations
from rangescope.surveys.split import SpatialSplit
from rangescope.training import environment, rates
from rangescope.training.geomodel import GeomodelTraining
from rangescope.training.loop import TrainingProgress
from rangescope.training.settings import GeomodelSettings
from rangescope.weeks import ALL_WEEKS

SETTINGS = GeomodelSettings(
    coord_harmonics=16,
    bottleneck=96,
    gate_rank=16,
    steps=20_000,
    learning_rate=0.002,
    environment_weight=0.004,
    observation_weight=0.006,
    correct_effort=True,
    held_out=0,
)
BBS_TABLES = ("bbs_2001_2015.parquet", "bbs_2003_2009.parquet")
# Routes in these blocks teach nothing, so that they can score the result.
BBS_TEST_BLOCKS = SpatialSplit(share=0.25, block_degrees=2, seed=1)
FEATURES = (
    "Mean temperature", "Precipitation", "Elevation", "Canopy height", "Peak greenness", "Lowest greenness",
    "Conifer forest", "Broadleaf and mixed forest", "Savanna and open woodland", "Shrubland", "Grassland", "Cropland",
    "Bare ground", "Snow and ice", "Water and wetland",
)  # fmt: skip
CARD = Card(
    name="Rangescope starter",
    meaning="The reporting rate: the share of ordinary checklists on which the bird is found at this place in this "
    "week. It is not abundance, and a low value does not prove absence. Beyond the bird's range limit it is 0.",
    data="Trained on every living bird of AviList 2025. Where birds are well reported, it learned "
    "from two pre-release BirdNET Geomodels of March 2026, corrected for effort, and from the North American Breeding "
    "Bird Survey, with model-labelled rates and seasons for 182 regions and 70 places where birds gather, and "
    "dates for 624 migrants. Elsewhere, and for small ranges, it learned from model-labelled descriptions of each "
    "range, read by rules that the well-reported places taught. The descriptions also give the range limits. No "
    "ornithologist has reviewed those labels.",
    resolution="Seasons and rates are smooth over a hundred kilometres or more. Range limits follow islands to about "
    "10 km, and local habitat follows the land to about 4 km.",
    accuracy="It is checked against surveys on four continents, mostly in the breeding season; the manual's page on "
    "accuracy has the figures. Its rates are calibrated on eBird hotspots in Spain and Kenya, and are rough elsewhere.",
    licence=SHARE_ALIKE,
    credit="Powered by BirdNET; AviList Core Team 2025; AVONET (Tobias et al. 2022); North American Breeding Bird "
    "Survey (USGS, ECCC and its volunteers), as compiled by the Hurlbert lab and N. J. Clark; "
    "MODIS land cover and NDVI (NASA)",
)
_STARTS_FROM = "db1b1c0"  # release 0.9.0, whose own recipe says where its starter came from
_PEAK_QUANTILE = 0.97


def living_birds() -> SpeciesList:
    birds = (taxonomy.birds()[description.scientific_name] for description in descriptions())
    return SpeciesList(Species(bird.code, bird.scientific_name, bird.common_name) for bird in birds)


def training_surveys(data: Path) -> list[Observations]:
    routes = [read_observations(data / "surveys" / name) for name in BBS_TABLES]
    return [survey.where(~BBS_TEST_BLOCKS.held_out(survey.lat, survey.lon)) for survey in routes]


def released_starter(commit: str) -> Model:
    path = CACHE / f"starter-{commit}.safetensors"
    command = ["git", "show", f"{commit}:resources/rangescope_resources/starter.safetensors"]
    path.write_bytes(subprocess.run(command, cwd=Path(__file__).parent, check=True, capture_output=True).stdout)
    return open_model(path, "cpu", local_habitat=False)


def range_facts(model: Model, targets: Targets) -> RangeFacts:
    """From the trained network's values at the pool's places."""
    found = []
    weeks = ALL_WEEKS[1::2]
    for one in targets.neighbourhoods:
        blocks = model.encode(targets.ground.lat[one.places], targets.ground.lon[one.places], weeks)
        latents = torch.cat(list(blocks), dim=1)
        highest, week = model.evaluator.log_odds(latents, one.birds).sigmoid_().max(dim=0)
        rows, columns = one.limit.nonzero().T
        values = (highest * one.limit)[rows, columns]
        found.append((one.birds[columns].numpy(), one.places[rows], values.numpy(), week[rows, columns].numpy()))
    bird, place, value, week = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(bird, kind="stable")
    count = len(model.info.species)
    facts = RangeFacts(targets.from_description, *np.zeros((3, count)), np.ones(count, int), np.zeros((count, 4)))
    for index, rows in enumerate(np.split(order, np.searchsorted(bird[order], np.arange(1, count)))):
        if not len(rows):
            raise ValueError(f"No place of the pool is within the range of {model.info.species[index]}.")
        lat, lon = targets.ground.lat[place[rows]], targets.ground.lon[place[rows]]
        best = np.argmax(value[rows] * np.where(targets.ground.is_dry[place[rows]], 1, 0.5))
        core = value[rows] >= value[rows].max() / 4
        facts.peak[index] = np.quantile(value[rows][core], _PEAK_QUANTILE)
        facts.best_lat[index] = lat[best]
        facts.best_lon[index] = lon[best]
        facts.best_week[index] = weeks[week[rows][best]]
        facts.bounds[index] = narrowest_box(lat[core], lon[core], margin=0.7)
    return facts


def finished(trained: Model, facts: RangeFacts) -> Model:
    """With its card, and with each rare bird raised until it is expected in the best of its range.

    Birds with no known wild population stay below the threshold, unless BirdNET can hear them.
    """
    birds = trained.info.species
    heard = birds.covering([parse_label(label) for label in taxonomy.birdnet_classes()])
    is_extant = np.array([one.commonness > 0 for one in descriptions()])
    is_extant[[parts[0] for parts in heard if parts]] = True
    peak = np.where(is_extant, np.maximum(facts.peak, LEAST_PEAK), facts.peak)
    rise = torch.from_numpy(np.log(peak / facts.peak)).float()
    weights = trained.evaluator.stored()[1]
    for name in ("species_head.head.3.bias", "habitat_species_head.head.3.bias"):
        weights[name] = weights[name] + rise
    config = msgspec.convert(trained.evaluator.stored()[0], GeomodelConfig)
    model = Model.of(
        GeomodelEvaluator(config, weights, torch.device("cpu")),
        CARD,
        birds,
        trained.info.features,
        threshold=rates.THRESHOLD,
        value_phrase=rates.VALUE_PHRASE,
        limits=trained.limits.with_facts(replace(facts, peak=peak)),
    )
    return in_half_precision(model)


def report(now: TrainingProgress) -> None:
    if now.validated:
        print(f"{time.strftime('%X')} step {now.step:,} of {now.steps:,}, loss {now.loss:.5f}", flush=True)


def build(data: Path, settings: GeomodelSettings, out: Path) -> None:
    birds = living_birds()
    teacher = Teacher(data)
    sources = [environment.SHIPPED, data / "covariates/global_environment_h3.parquet"]
    features = environment.read_environment(sources).only(FEATURES)
    outputs = outputs_of(birds, descriptions(), teacher)
    drawn = draw_limits(descriptions(), outputs, labelled_visits(birds), teacher.survey, features)
    teachers = teacher, Teacher(data, SECOND_TEACHER)
    labels = labelled_regions(birds), labelled_funnels(birds)
    targets = Targets(descriptions(), outputs, drawn, teachers, features, *labels)
    surveys = training_surveys(data)
    run = GeomodelTraining(settings, features, (), surveys, birds, prepared=targets, limits=drawn.limits)
    # It already knows the world's regions and seasons, which saves hours of training.
    run.network.load_state_dict(released_starter(_STARTS_FROM).evaluator.stored()[1])
    checkpoint = CACHE / f"starter-{run.identity[:12]}.checkpoint"
    trained = in_half_precision(run.run(STARTER, checkpoint, checkpoint.exists(), report))
    save_model(finished(trained, range_facts(trained, targets)), out, overwrite=True)
    checkpoint.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with models/, surveys/ and covariates/")
    parser.add_argument("--steps", type=int, default=SETTINGS.steps)
    parser.add_argument("--out", type=Path, default=SHIPPED[STARTER])
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    build(arguments.data, replace(SETTINGS, steps=arguments.steps), arguments.out)
