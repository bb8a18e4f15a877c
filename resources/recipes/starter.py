"""Train the starter from random weights, measure it, and write it with its card.

    python resources/recipes/starter.py ../shared

It takes under two hours on one core, and resumes if it was interrupted. `--ablation` instead trains two short
runs, with and without the habitat head, and scores both in regions that neither saw.
"""

import argparse
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import starter_measures as measures
import torch
from sources import CACHE

from rangescope import taxonomy
from rangescope.geo.land import distance_km
from rangescope.models.card import Card
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.registry.catalogue import SHARE_ALIKE, STARTER
from rangescope.models.registry.catalogue import SHIPPED as SHIPPED_MODELS
from rangescope.models.storage import in_half_precision, save_model
from rangescope.species import Species, SpeciesList
from rangescope.surveys.observations import Observations
from rangescope.surveys.reading import read_observations
from rangescope.surveys.scoring import score
from rangescope.surveys.split import SpatialSplit
from rangescope.training.environment import SHIPPED, read_environment
from rangescope.training.geomodel import GeomodelTraining
from rangescope.training.loop import TrainingProgress
from rangescope.training.settings import Settings
from rangescope.training.teachers import Teacher

SETTINGS = Settings(
    coord_harmonics=16,
    bottleneck=96,
    gate_rank=16,
    steps=19_000,
    learning_rate=0.008,
    environment_weight=0.002,
    observation_weight=0.003,
    correct_effort=True,
    split=SpatialSplit(share=0.01, block_degrees=0.25),
)
# A second stage spends the network's last capacity on the top of each list. The routes' weight rises to keep their say.
FINISHING = replace(SETTINGS, steps=4500, learning_rate=0.003, top_weight=30, observation_weight=0.04, seed=1)
CLEARING = replace(FINISHING, steps=500, learning_rate=0.0004, split=SpatialSplit(share=0), seed=2)
TEACHER_WEIGHTS = {"birdnet-2026-03-10.onnx": 0.9, "birdnet-2026-03-09.onnx": 0.1}
BBS_TABLES = ("bbs_2001_2015.parquet", "bbs_2003_2009.parquet")
# Routes in these blocks are removed before training starts, so not even validation sees them.
BBS_TEST_BLOCKS = SpatialSplit(share=0.25, block_degrees=2, seed=1)
FEATURES = (
    "Mean temperature", "Precipitation", "Elevation", "Canopy height", "Peak greenness", "Lowest greenness",
    "Conifer forest", "Broadleaf and mixed forest", "Savanna and open woodland", "Shrubland", "Grassland", "Cropland",
    "Bare ground", "Snow and ice", "Water and wetland",
)  # fmt: skip
SURVEY_NAMES = {
    "bbs_2001_2015": "North American BBS 2001-2015",
    "bbs_2003_2009": "BBS 2003-2009",
    "neon": "NEON",
    "taiwan_bbs": "Taiwan BBS",
}
CARD = Card(
    name="Rangescope starter",
    meaning="How readily the bird is reported at this place in this week, from 0 to 1, where 1 means as readily as the "
    "ten most reported species there. It is not abundance, and a low value does not prove absence. Where almost nobody "
    "reports birds, as in deserts and the Arctic winter, all values fall towards 0.",
    data="Trained from random weights, taught by two pre-release BirdNET Geomodels of March 2026 (nine parts the 10th, "
    "one part the 9th) after correcting them for reporting effort, repairing their week 48, "
    "and clearing land birds from the open sea and the "
    "ice sheets, and by three quarters of the North American Breeding Bird Survey's routes. Its names follow the 2021 "
    "eBird taxonomy, so species split since then are shown together. Birds that its teachers lack are missing.",
    resolution="Ranges are smooth over a hundred kilometres or more, and the environment over several hundred. "
    "Finer pixels add smoothness, not information.",
    licence=SHARE_ALIKE,
    credit="Powered by BirdNET; North American Breeding Bird Survey (USGS, ECCC and its volunteers), as compiled by "
    "the Hurlbert lab and N. J. Clark; MODIS land cover and NDVI (NASA)",
)


class ClearingTheSea(GeomodelTraining):
    """A last stage. Sampling species seldom catches one stray bird far out at sea, so here all of them are checked."""

    def loss(self, random: np.random.Generator) -> torch.Tensor:
        lat, lon = np.degrees(np.arcsin(random.uniform(-1, 1, 600))), random.uniform(-180, 180, 600)
        remote = distance_km(lat, lon, "ice_free_land") > 400
        points = torch.tensor(np.stack([lat, lon, random.integers(1, 49, 600)])[:, remote], device=self.device).float()
        logits = self.network(*points).logits[:, self._land_birds]
        # Cross-entropy against 0 with the odds raised 400-fold, so that a value of 0.003 already counts.
        return super().loss(random) + 0.25 * torch.nn.functional.softplus(logits + 6).mean()

    @cached_property
    def _land_birds(self) -> torch.Tensor:
        return torch.tensor([not one.is_seabird for one in self.species], device=self.device)


def open_teachers(shared: Path) -> list[Teacher]:
    return [Teacher(open_model(shared / "models" / name), weight) for name, weight in TEACHER_WEIGHTS.items()]


def birds_known_to(teacher: Model) -> SpeciesList:
    birds = [Species(bird.code, bird.scientific_name, bird.common_name) for bird in taxonomy.birds().values()]
    return SpeciesList(bird for bird, parts in zip(birds, teacher.info.species.covering(birds), strict=True) if parts)


def training(
    shared: Path, settings: Settings, *, with_bbs: bool = True, start_from: Model | None = None
) -> GeomodelTraining:
    teachers = open_teachers(shared)
    surveys = [read_observations(shared / "surveys" / name) for name in BBS_TABLES if with_bbs]
    routes = [survey.where(~BBS_TEST_BLOCKS.held_out(survey.lat, survey.lon)) for survey in surveys]
    environment = read_environment([SHIPPED, shared / "covariates/global_environment_h3.parquet"]).only(FEATURES)
    return (ClearingTheSea if settings is CLEARING else GeomodelTraining)(
        settings, environment, teachers, routes, birds_known_to(teachers[0].model), start_from=start_from
    )


def train(run: GeomodelTraining, name: str) -> Model:
    """Or open the result of an earlier call, so that measuring again needs no training."""
    result, checkpoint = (CACHE / f"{name}-{run.identity[:12]}{suffix}" for suffix in (".safetensors", ".checkpoint"))

    def report(now: TrainingProgress) -> None:
        if now.validated:
            print(f"{name}: step {now.step:,} of {now.steps:,}, loss {now.loss:.5f}", flush=True)

    if not result.exists():
        save_model(run.run(name, checkpoint, checkpoint.exists(), report), result)
    return open_model(result)


def unseen_sites(shared: Path) -> dict[str, Observations]:
    surveys = {path.stem: read_observations(path) for path in sorted((shared / "surveys").glob("*.parquet"))}
    return {
        name: survey.where(BBS_TEST_BLOCKS.held_out(survey.lat, survey.lon)) if name.startswith("bbs") else survey
        for name, survey in surveys.items()
    }


def paired_auc(models: list[Model], survey: Observations) -> list[float]:
    """Each model's mean AUC, over the species that all of them can be scored on."""
    aucs = [
        {one.species: one.auc for one in score(model, survey).by_species if one.auc is not None} for model in models
    ]
    common = set.intersection(*map(set, aucs))
    return [float(np.mean([scores[species] for species in common])) for scores in aucs]


def build(shared: Path) -> None:
    first = train(training(shared, SETTINGS), "starter")
    run = training(shared, CLEARING, start_from=train(training(shared, FINISHING, start_from=first), "finished"))
    model, march = in_half_precision(train(run, "cleared")), open_teachers(shared)[0].model
    places = measures.land_points(2000, seed=2027)
    agreement = {name: measures.agreement(model, run.teachers, *points) for name, points in places.items()}
    auc = {name: paired_auc([model, march], survey) for name, survey in unseen_sites(shared).items()}
    lat, lon, week = (np.concatenate([points[column][:100] for points in places.values()]) for column in range(3))
    print("Top-30 agreement", agreement, "\nMean AUC, starter then March model", auc)
    print(
        "Sharpness",
        measures.sharpness(model, run.teachers, lat, lon),
        "\nGate",
        measures.gate_spread(model, lat, lon, week),
    )

    print("Songbirds over 500 km from ice-free land", measures.stray_songbirds(model))

    compared = "; ".join(f"{SURVEY_NAMES[name]} {ours:.3f} ({theirs:.3f})" for name, (ours, theirs) in auc.items())
    card = replace(
        CARD,
        accuracy=f"Mean per-species AUC at sites that it was not trained on, with its main teacher's in brackets: "
        f"{compared}. Of its corrected teachers' 30 highest species at a place it shares "
        f"{min(agreement.values()):.0%} to {max(agreement.values()):.0%}, by continent. "
        "It is unchecked against surveys in other regions or seasons.",
    )
    save_model(Model(replace(model.info, card=card), model.evaluator), SHIPPED_MODELS[STARTER], overwrite=True)


def ablation(shared: Path) -> None:
    regions = SpatialSplit(share=0.2, block_degrees=10)
    places = measures.land_points(2000, seed=2027).values()
    lat, lon, week = (np.concatenate(column) for column in zip(*places, strict=True))
    routes = read_observations(shared / "surveys" / BBS_TABLES[1])
    routes, unseen = routes.where(regions.held_out(routes.lat, routes.lon)), regions.held_out(lat, lon)
    for seed in (0, 1):
        for head in (True, False):
            settings = replace(SETTINGS, steps=1200, habitat_head=head, split=regions, seed=seed)
            run = training(shared, settings, with_bbs=False)
            model = train(run, "ablation")
            seen, held_out = (
                measures.agreement(model, run.teachers, lat[on], lon[on], week[on]) for on in (~unseen, unseen)
            )
            print(
                f"Seed {seed}, habitat head {head}: agreement {seen:.3f} where trained and {held_out:.3f} held out; "
                f"AUC {score(model, routes).mean_auc:.3f} on {len(routes)} held-out BBS routes",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with models/, surveys/ and covariates/")
    parser.add_argument("--ablation", action="store_true")
    arguments = parser.parse_args()
    torch.set_flush_denormal(True)
    (ablation if arguments.ablation else build)(arguments.shared)
