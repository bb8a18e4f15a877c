import csv
import os

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from tests.support.graphs import geomodel_graph, random_weights, write_export

import rangescope
from rangescope import Grid, ModelError
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.opening import open_model

POINTS = np.array([[50.8, 12.9, 22], [-33, 151, 1], [64, -150, 48]], dtype=np.float32)
CONFIG = GeomodelConfig.from_scale(0.25, 5, 3, habitat_head=True)


def by_onnxruntime(graph):
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"input": POINTS})[0]


def kind(model):
    return model._model.evaluator.kind


def test_march_model_gives_upstreams_answers(shared, march_path):
    march = rangescope.RangeModel(open_model(march_path, "cpu", repair_week_48=False))
    with (shared / "models/birdnet-2026-03-10.expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    lat, lon, week, index, expected = (
        np.array([float(row[key]) for row in rows]) for key in ("lat", "lon", "week", "index", "probability")
    )
    assert_allclose(march.predict(lat, lon, week)[np.arange(600), index.astype(int)], expected, atol=1e-4, rtol=0)
    assert [march.species[int(one)].scientific_name for one in index] == [row["scientific_name"] for row in rows]
    assert kind(march) == "geomodel" and "CC BY-SA" in march.card.licence


def test_the_9th_of_march_opens_as_our_network(shared):
    model = rangescope.load(shared / "models/birdnet-2026-03-09.onnx")
    assert kind(model) == "geomodel"
    assert model.predict(50.83, 12.92, 22)[0, model.species.index("Eurasian Blackbird")] > 0.9


def test_gated_checkpoint_gives_upstreams_answers_for_every_head(shared):
    expected = np.load(shared / "models/gated-checkpoint/expected.npz")
    model = rangescope.load(shared / "models/gated-checkpoint/checkpoint_best.pt", "cpu")
    points = expected["lat"], expected["lon"], expected["week"]
    explained = model.explain(*points)
    for head in ("gate", "direct_logits", "habitat_logits", "environment"):
        assert_allclose(getattr(explained, head), expected[head], atol=1e-4, rtol=0)
    logits = model._model.evaluator.network(*(torch.tensor(one, dtype=torch.float32) for one in points)).logits
    assert_allclose(logits, expected["logits"], atol=1e-4, rtol=0)
    assert_allclose(model.predict(*points), 1 / (1 + np.exp(-expected["logits"])), atol=1e-4, rtol=0)


@pytest.mark.parametrize("half", [False, True])
@pytest.mark.parametrize("config", [CONFIG, GeomodelConfig.from_scale(0.75, 5, film="linear", coord_harmonics=2)])
def test_exports_become_our_network_with_exact_constants(tmp_path, config, half):
    weights = {name: one.astype(np.float16).astype(np.float32) for name, one in random_weights(config).items()}
    model = rangescope.load(write_export(tmp_path, geomodel_graph(config, weights, half=half)))
    assert kind(model) == "geomodel" and model.has_habitat_head == bool(config.habitat_head)
    assert_allclose(model.predict(*POINTS.T), by_onnxruntime(geomodel_graph(config, weights)), atol=1e-4)


@pytest.mark.parametrize("difference", ["a floor", "other names"])
def test_other_graphs_run_through_onnxruntime_and_can_be_saved(tmp_path, difference):
    graph = geomodel_graph(CONFIG, random_weights(CONFIG), floor=0.45 if difference == "a floor" else None)
    if difference == "other names":
        graph = onnx.load_from_string(graph.SerializeToString().replace(b"species_head", b"SPECIES_HEAD"))
    model = rangescope.load(write_export(tmp_path, graph))
    assert kind(model) == "onnx"
    model.save(tmp_path / "saved.safetensors")
    cell = Grid.from_bounds(150.5, -33.5, 151.5, -32.5, 1)
    for opened in (model, rangescope.load(tmp_path / "saved.safetensors")):
        assert_allclose(opened.predict(*POINTS.T), by_onnxruntime(graph), atol=1e-6)
        assert_allclose(opened.range(3, cell)[0].item(), by_onnxruntime(graph)[1, 3], atol=1e-6)


def test_even_a_slight_difference_in_a_half_precision_graph_is_caught(tmp_path):
    weights = random_weights(CONFIG)
    weights["species_head.head.3.bias"] -= 9
    assert (
        kind(rangescope.load(write_export(tmp_path, geomodel_graph(CONFIG, weights, half=True, floor=0.01)))) == "onnx"
    )


def write_checkpoint(folder, **extra):
    weights = {f"_orig_mod.{name}": torch.tensor(one) for name, one in random_weights(CONFIG).items()}
    vocabulary = {"species_to_idx": {f"sp{index}": index for index in range(5)}}
    torch.save({"model_state_dict": weights, "species_vocab": vocabulary, **extra}, folder / "model.pt")
    (folder / "labels.txt").write_text("".join(f"sp{index}\tGenus no{index}\tBird\n" for index in (4, 3, 2, 1, 0)))
    return folder / "model.pt"


def test_a_checkpoint_orders_its_labels_and_saves_whole(tmp_path):
    model = rangescope.load(write_checkpoint(tmp_path, best_geoscore=np.float64(0.5)))
    assert [one.code for one in model.species] == ["sp0", "sp1", "sp2", "sp3", "sp4"]
    assert_allclose(model.predict(*POINTS.T), by_onnxruntime(geomodel_graph(CONFIG, random_weights(CONFIG))), atol=1e-4)
    model.save(tmp_path / "saved.safetensors")
    again = rangescope.load(tmp_path / "saved.safetensors")
    assert_array_equal(again.explain(*POINTS.T).gate, model.explain(*POINTS.T).gate)
    assert (list(again.species), again.card, again.features) == (list(model.species), model.card, model.features)
    assert (
        np.abs(
            rangescope.load(tmp_path / "model.pt", film="linear").predict(*POINTS.T) - model.predict(*POINTS.T)
        ).max()
        > 1e-3
    )


def test_a_pickle_that_runs_code_is_refused_unrun(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(ModelError, match="could run code"):
        rangescope.load(write_checkpoint(tmp_path, history=MakesFolder()))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", [".onnx", ".pt", ".safetensors"])
@pytest.mark.parametrize(("share", "cause"), [(0, "is empty"), (0.01, "cut short"), (0.6, "cut short")])
def test_truncated_files(tmp_path, suffix, share, cause):
    rangescope.load(write_checkpoint(tmp_path)).save(tmp_path / "model.safetensors")
    write_export(tmp_path, geomodel_graph(CONFIG, random_weights(CONFIG)))
    path = tmp_path / f"model{suffix}"
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ModelError, match=cause):
        rangescope.load(path)


def test_weights_that_are_not_numbers_or_lie_elsewhere(tmp_path):
    weights = random_weights(CONFIG)
    path = write_export(tmp_path, geomodel_graph(CONFIG, weights))
    onnx.save(geomodel_graph(CONFIG, weights), path, save_as_external_data=True, location="weights.bin")
    with pytest.raises(ModelError, match="other files"):
        rangescope.load(path)
    weights["encoder.norm.bias"][0] = np.nan
    with pytest.raises(ModelError, match="from 0 to 1"):
        rangescope.load(write_export(tmp_path, geomodel_graph(CONFIG, weights)))


def test_labels(tmp_path):
    path = write_export(tmp_path, geomodel_graph(CONFIG, random_weights(CONFIG)), ["a\tB c\tD"] * 4, "Geo_V3_FP16")
    with pytest.raises(ModelError, match=r"5 species but labels\.txt names 4"):
        rangescope.load(path)
    (tmp_path / "Geo_V3_Labels.txt").write_bytes(
        "\ufeffGyps rueppelli_Rüppell's Griffon\r\n".encode() + b"A b_C\r\n" * 4
    )
    assert rangescope.load(path).species[0][1:] == ("Gyps rueppelli", "Rüppell's Griffon")
    for labels in tmp_path.glob("*.txt"):
        labels.unlink()
    with pytest.raises(ModelError, match=r"Put Geo_V3_Labels\.txt"):
        rangescope.load(path)
