"""List the birds whose labelled heights rule them out of whole regions where they are often reported.

    python resources/recipes/check_heights.py DATA

The starter's regional values stand for the records. They are smooth, so some of these birds have only spread from
mountains nearby. The others need new labels.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from starter_targets import well_reported_towns
from starter_teacher import Teacher

import rangescope
from rangescope.geo.footprints import Footprints
from rangescope.habitat.birds import Birds
from rangescope.habitat.habits import shipped_habits
from rangescope.habitat.layers import mean_over_land
from rangescope.habitat.local import LocalHabitat
from rangescope.habitat.seasons import BREEDING, WINTER
from rangescope.habitat.sites import Sites
from rangescope.habitat.term import elevation_suitability

_WEEKS = (23, 48)  # a bird is judged in whichever is more wholly of the season
_REGION_KM = 330
_PARTS_ACROSS = 3
_OFTEN = 0.04
_UNSUITABLE = 0.2
_LEAST_SUM_OF_RATES = 0.3


def regions_around(lat: np.ndarray, lon: np.ndarray, local: LocalHabitat) -> Sites:
    parts_lat, parts_lon = Footprints.at(lat, lon, _REGION_KM).points(_PARTS_ACROSS)
    parts = local.measure(Footprints.at(parts_lat.ravel(), parts_lon.ravel(), _REGION_KM / _PARTS_ACROSS))
    mean = mean_over_land(parts.here.numpy().reshape(*parts_lat.shape, -1))
    return replace(local.measure(Footprints.at(lat, lon)), here=torch.from_numpy(mean))


def main(data: Path) -> None:
    model = rangescope.load("starter", local_habitat=False)
    local = LocalHabitat(model.species)
    birds = Birds.of(shipped_habits()[1])
    lat, lon = well_reported_towns(Teacher(data).survey)
    scales = local.measure(Footprints.at(lat, lon)), regions_around(lat, lon, local)
    in_june, in_december = (model.predict(lat, lon, week) for week in _WEEKS)
    for season in (BREEDING, WINTER):
        of_june, of_december = birds.calendars[season, _WEEKS].numpy()[:, birds.calendar]
        rates = np.where(of_june > of_december, in_june, in_december).T
        for bird in np.flatnonzero((rates.max(axis=1) > _OFTEN) & (birds.changes | (season == BREEDING))):
            towns = np.flatnonzero(rates[bird] > _OFTEN)
            near, wide = (elevation_suitability(sites[towns], birds[bird[None]])[0, season] for sites in scales)
            towns = towns[near.maximum(wide).numpy() < _UNSUITABLE]
            if rates[bird, towns].sum() > _LEAST_SUM_OF_RATES:
                worst = towns[rates[bird, towns].argmax()]
                when = "breeding" if season == BREEDING else "winter"
                where = f"{len(towns)} towns, as {rates[bird, worst]:.2f} at {lat[worst]:.1f},{lon[worst]:.1f}"
                print(model.species[bird].common_name, when, where, sep="\t")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with models/")
    main(parser.parse_args().data)
