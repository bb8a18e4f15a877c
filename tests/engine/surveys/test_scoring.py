import json

import numpy as np
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from rangescope.species import Species
from rangescope.surveys.observations import Observations, ReadingReport
from rangescope.surveys.reading import read_observations
from rangescope.surveys.scoring import auc, score, score_values, top_overlap


def test_auc_with_ties_equals_scikit_learns():
    random = np.random.default_rng(0)
    values, present = random.integers(0, 5, 200) / 4, random.random(200) < 0.3
    assert auc(values, present) == pytest.approx(roc_auc_score(present, values))


def test_top_k_by_hand():
    values = np.array([[0.9, 0.8, 0.1], [0.9, 0.8, 0.1], [0.5, 0.4, 0.3]])
    assert top_overlap(values, np.array([[1, 0, 1], [1, 0, 0], [0, 0, 0]])).tolist() == pytest.approx(
        [0.5, 1, np.nan], nan_ok=True
    )


def test_a_survey_with_older_names(starter, starter_model, tmp_path):
    random = np.random.default_rng(1)
    lat, lon = random.uniform(30, 48, 60).round(3), random.uniform(-120, -75, 60).round(3)
    present = random.random((60, 2)) < 0.5
    rows = ["site_id,lat,lon,season,scientific_name,detections,visits"]
    for site in range(60):
        names = np.array(["Picoides pubescens", "Hylocichla mustelina"])[present[site]].tolist()
        rows += [f"{site},{lat[site]},{lon[site]},Summer,{name},1,2" for name in [*names, "Avis ignota"]]
    (tmp_path / "survey.csv").write_text("\n".join(rows))
    scores = score(starter_model, read_observations(tmp_path / "survey.csv"), threshold=0.2)

    columns = [starter.species.index(name) for name in ("Downy Woodpecker", "Wood Thrush")]
    values = np.mean([starter.predict(lat, lon, week)[:, columns] for week in range(21, 29)], axis=0)
    assert scores.unmatched == ["Avis ignota"] and scores.sites == 60
    assert scores.mean_auc == pytest.approx(roc_auc_score(present, values), abs=2e-3)
    assert scores.precision == pytest.approx(precision_score(present.ravel(), values.ravel() >= 0.2))
    assert scores.recall == pytest.approx(recall_score(present.ravel(), values.ravel() >= 0.2))


def test_the_march_model_scores_as_published(shared, march):
    scores = score(march._model, read_observations(shared / "surveys/bbs_2001_2015.parquet"))
    assert scores.mean_auc == pytest.approx(0.922, abs=1e-3)


def test_the_starter_beats_its_teacher_on_neon(shared, march, starter_model):
    neon = read_observations(shared / "surveys/neon.parquet")
    assert score(starter_model, neon).mean_auc >= score(march._model, neon).mean_auc + 0.01


def test_satbirds_own_figures(shared):
    for case in json.loads((shared / "formats/satbird_metric_cases.json").read_text())["cases"]:
        mask = np.array(case.get("range_mask", 1))
        rates, values = (np.array(case[name], dtype=np.float32) * mask for name in ("target", "pred"))
        species, nowhere = (Species("", "", ""),) * rates.shape[1], np.zeros(len(rates))
        seen = Observations.of_season(species, nowhere, nowhere, rates, "summer", ReadingReport("", "", 0))
        scores = score_values(values, seen, np.arange(len(rates)))
        for theirs, ours in {"mae": "mae", "mse": "mse", "top10": "top_10", "top30": "top_30", "topk": "top_k"}.items():
            expected, actual = case["expected"][theirs], getattr(scores, ours)
            if not isinstance(expected, float):  # NaN, or an error
                assert actual is None, (case["name"], ours)
            else:
                low, high = case["tie_dependent"].get(theirs, (expected, expected))
                assert low - 1e-5 <= actual <= high + 1e-5, (case["name"], ours)
