"""MiTREE with the paper's four inputs on the BBS routes, beside its ablations and baselines. Prints the docs' table.

python resources/recipes/mitree_study.py DATA
"""

import sys
from dataclasses import replace
from pathlib import Path

from sources import CACHE

from rangescope.downloads.files import resnet_weights
from rangescope.models.mitree.paper import CLIMATE_UNITS
from rangescope.models.rasters.sources import Inputs
from rangescope.surveys.scoring import score_values, site_values
from rangescope.surveys.sites import SurveySites, read_sites
from rangescope.surveys.split import SpatialSplit
from rangescope.training.baselines import predict_baseline
from rangescope.training.mitree import MitreeTraining
from rangescope.training.settings import BASELINES, MitreeSettings

TEST_BLOCKS = SpatialSplit(share=0.2, block_degrees=1, seed=0)
# Chosen on the validation blocks. The paper's settings are for fifty times as many sites.
SETTINGS = MitreeSettings(
    preset="tiny", freeze_resnet=True, epochs=40, batch_size=64, learning_rate=2e-3, schedule="linear",
    dropout=0.15, input_dropout=0.25,
)  # fmt: skip
VARIANTS = {
    "MiTREE": {},
    "MiTREE, plain patch embedding": {"image_tokeniser": "patch"},
    "MiTREE, no ecoregion": {"leave_out": ("ecoregion",)},
    "MiTREE, plain patch embedding and no ecoregion": {"image_tokeniser": "patch", "leave_out": ("ecoregion",)},
}


def routes(data: Path) -> SurveySites:
    covariates = (data / "covariates").resolve()
    soils = [path.as_posix() for path in sorted(covariates.glob("soil/*.tif"))]
    climates = [(covariates / f"worldclim/wc2.1_10m_{name}.tif").as_posix() for name in CLIMATE_UNITS]
    (CACHE / "study.toml").write_text(
        f"[image]\nfiles = ['{covariates.as_posix()}/bluemarble_usa_500m.tif']\nmetres = 500\n"
        f"[soil]\nfiles = {soils}\n[climate]\nfiles = {climates}\n"
        f"[ecoregions]\nfile = '{covariates.as_posix()}/epa_ecoregions.gpkg'\n",
        "utf-8",
    )
    return read_sites(data / "surveys/bbs_2003_2009.parquet", TEST_BLOCKS, Inputs(CACHE / "study.toml"))


def print_row(name: str, values, sites: SurveySites) -> None:
    s = score_values(values, sites.observations, sites.test)
    print(f"| {name} | {s.mae:.4f} | {s.mse:.4f} | {s.top_10:.3f} | {s.top_30:.3f} | {s.top_k:.3f} |", flush=True)


def main(data: Path) -> None:
    sites = routes(data)
    pretrained = resnet_weights()
    print(f"Routes: {len(sites.train)} to train, {len(sites.validation)} to validate, {len(sites.test)} to test")
    for name, changes in VARIANTS.items():
        model = MitreeTraining(replace(SETTINGS, **changes), [sites], pretrained).run(name)
        print_row(name, site_values(model, sites.observations, sites.test, sites.cut), sites)
    for name in BASELINES:
        print_row(name, predict_baseline(name, sites, pretrained=pretrained), sites)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
