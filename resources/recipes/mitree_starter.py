"""Train the MiTREE starter on the inputs that `mitree_inputs.py` builds, measure it, and write it with its card.

python resources/recipes/mitree_starter.py DATA
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from mitree_study import TEST_BLOCKS

from rangescope import taxonomy
from rangescope.layers import effort
from rangescope.layers.points import predict
from rangescope.models.card import Card
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.rasters.sources import Inputs
from rangescope.models.registry.catalogue import SHARE_ALIKE, SHIPPED
from rangescope.models.storage import in_half_precision, save_model
from rangescope.species import Species, SpeciesList
from rangescope.surveys.observations import Observations, ReadingReport, species_of
from rangescope.surveys.scoring import score_values, site_values
from rangescope.surveys.sites import SurveySites, batches, read_sites, sites_of
from rangescope.surveys.split import SpatialSplit
from rangescope.training.baselines import predict_baseline
from rangescope.training.mitree import MitreeTraining
from rangescope.training.settings import MitreeSettings

TABLES = {"bbs_2001_2015": "2001-2015", "bbs_2003_2009": "2003-2009"}
# Where a split left the name with a bird of another region, the routes' records are of these.
AMERICAN_PARTS = {
    "Astur atricapillus",
    "Larus smithsonianus",
    "Numenius hudsonicus",
    "Setophaga aestiva",
    "Tyto furcata",
}
MID_JUNE = 22
PRETRAINING_PLACES = 40_000
# Checked on the validation blocks only.
PRETRAINING = MitreeSettings(
    preset="tiny", image_tokeniser="patch", epochs=8, learning_rate=2e-3, schedule="linear", input_dropout=0.1
)
FINE_TUNING = replace(PRETRAINING, epochs=30, batch_size=64, learning_rate=1e-3, dropout=0.1, input_dropout=0.15)
JITTER_KM = 12  # a route is 40 km long, and only its start is given
CARD = Card(
    name="MiTREE starter",
    meaning="The share of summers in which a Breeding Bird Survey route here finds the bird, from 0 to 1. A route is "
    "50 roadside counts along 40 km, on one morning. It covers the contiguous USA in June and July, and nothing else.",
    data="A small MiTREE (width 128, 2 layers), pretrained on the effort-corrected predictions of the BirdNET "
    "Geomodel of 10 March 2026, then trained on routes of the North American Breeding Bird Survey. Every input of the "
    "paper has a stand-in: the Blue Marble mosaic and MODIS NDVI for Sentinel-2, through a plain patch embedding "
    "instead of a ResNet; MODIS land cover and elevation for soil; Köppen zones for the 19 bioclimatic variables; and "
    "300 contiguous regions, clustered from those layers, for the EPA's ecoregions.",
    resolution="It reads about 50 km around a place, from pixels of about 5 km. Values can step at the edges of its "
    "regions.",
    licence=SHARE_ALIKE,
    credit="Powered by BirdNET; North American Breeding Bird Survey (USGS, ECCC and its volunteers), as compiled by "
    "the Hurlbert lab and N. J. Clark; NASA Blue Marble and MODIS; Köppen-Geiger zones",
)


def named(species: SpeciesList) -> SpeciesList:
    """Under AviList's names. The surveys give only scientific names, some of them old."""
    birds = []
    for one in species:
        parts = [part for part in taxonomy.extent(one.reference_name) if part in AMERICAN_PARTS]
        birds.append(taxonomy.birds()[parts[0] if parts else one.reference_name])
    return SpeciesList(Species(bird.code, bird.scientific_name, bird.common_name) for bird in dict.fromkeys(birds))


def taught_sites(teacher: Model, species: SpeciesList, inputs: Inputs) -> SurveySites:
    """Random places with the geomodel's corrected values for mid-June. It has never seen a route."""
    random = np.random.default_rng(0)
    lat = random.uniform(24, 50, 2 * PRETRAINING_PLACES)
    lon = random.uniform(-125, -66, 2 * PRETRAINING_PLACES)
    covering = teacher.info.species.covering(list(species))
    rates = np.zeros((len(lat), len(species)), dtype=np.float32)
    for rows in batches(np.arange(len(lat)), 256):
        values = torch.from_numpy(predict(teacher, lat[rows], lon[rows], np.full(len(rows), MID_JUNE)))
        columns = values[:, [parts[0] if parts else 0 for parts in covering]]
        for column, parts in enumerate(covering):
            if len(parts) != 1:  # split since, or unknown to the teacher and left to the routes
                columns[:, column] = values[:, parts].amax(dim=1) if parts else 0
        rates[rows] = effort.corrected(columns, effort.reporting_effort(values)).cpu().numpy()
    report = ReadingReport("the geomodel", "predictions", len(lat))
    seen = Observations.of_season(tuple(species), lat, lon, rates * (rates > 1e-3), "summer", report)
    return sites_of(seen, SpatialSplit(share=0), inputs)


def jittered(sites: SurveySites, inputs: Inputs) -> SurveySites:
    """Training routes are read at a slightly different place each time. The others stay where they are."""
    random = np.random.default_rng(0)
    seen = sites.observations

    def cut(rows: np.ndarray):
        shifts = random.normal(0, JITTER_KM / 111, (2, len(rows))) * np.isin(rows, sites.train)
        return inputs.cut(seen.lat[rows] + shifts[0], seen.lon[rows] + shifts[1] * 1.3)

    return replace(sites, cut=cut)


def pretrained(data: Path, routes: list[SurveySites], inputs: Inputs) -> Model:
    species = named(species_of([one.observations for one in routes]))
    taught = taught_sites(open_model(data / "models/birdnet-2026-03-10.onnx"), species, inputs)
    return MitreeTraining(PRETRAINING, [taught]).run("pretrained")


def main(data: Path) -> None:
    inputs = Inputs(SHIPPED["mitree"].with_suffix(".toml"))
    routes = [read_sites(data / f"surveys/{name}.parquet", TEST_BLOCKS, inputs) for name in TABLES]
    start = pretrained(data, routes, inputs)
    model = in_half_precision(
        MitreeTraining(FINE_TUNING, [jittered(one, inputs) for one in routes], start_from=start).run("")
    )
    results = []
    for years, sites in zip(TABLES.values(), routes, strict=True):
        values = site_values(model, sites.observations, sites.test, sites.cut)
        nearest = np.where(np.isnan(values), np.nan, predict_baseline("nearest", sites))
        ours, theirs = (score_values(one, sites.observations, sites.test) for one in (values, nearest))
        results.append(
            f"{ours.sites} routes of {years}, mean squared error {ours.mse:.4f} ({theirs.mse:.4f}) and "
            f"top-k {ours.top_k:.3f} ({theirs.top_k:.3f})"
        )
    accuracy = f"In held-out 1-degree blocks, with the ten nearest routes' mean in brackets: {'; '.join(results)}."
    print(len(model.info.species), "species.", accuracy)
    save_model(model.with_card(replace(CARD, accuracy=accuracy)), SHIPPED["mitree"], overwrite=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
