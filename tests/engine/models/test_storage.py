"""The model file in each of its versions, and the options that a model opens with."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from tests.support.limited import ISLANDER, SWALLOW, THRESHOLD, limited_model

import rangescope
from rangescope import InputError, ModelError, RangeModel
from rangescope.errors import NotDownloadedError
from rangescope.models.card import Feature
from rangescope.models.opening import open_model
from rangescope.models.portable import PackedModel
from rangescope.models.storage import in_half_precision, save_model

# Written by the last release that had format 1, which also gave these values.
VERSION_1 = Path(__file__).with_name("data") / "version-1.safetensors"
POINTS = np.array([[50.8, 12.9, 22], [-33, 151, 1], [64, -150, 48]]).T
VERSION_1_VALUES = [[0.48888, 0.55748, 0.52052], [0.54588, 0.59084, 0.46272], [0.47021, 0.55035, 0.52281]]


@pytest.fixture(scope="module")
def limited(starter):
    return limited_model(starter.species)


def header_of(path):
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["rangescope"])


def values(model):
    return RangeModel(model).predict(*POINTS)


def test_a_version_1_file_opens_whole():
    assert header_of(VERSION_1)["version"] == 1
    model = open_model(VERSION_1, "cpu")
    info = model.info
    assert_allclose(values(model), VERSION_1_VALUES, atol=1e-5)
    assert (info.threshold, info.ranges, info.local_habitat, info.explains_gate) == (0.03, None, None, True)
    assert (info.card.name, info.card.licence) == ("Version 1", "MIT")
    assert [species.code for species in info.species] == ["barswa", "eurbla", "comloo"]
    assert info.features[0] == Feature("Elevation", "m", 600, 800, 0, 6000)


@pytest.mark.parametrize("habitat", [False, True])
def test_a_saved_model_gives_the_same_answers(limited, tmp_path, habitat):
    model = in_half_precision(limited.with_local_habitat(habitat))
    save_model(model, tmp_path / "model.safetensors")
    again = open_model(tmp_path / "model.safetensors", "cpu")
    assert header_of(tmp_path / "model.safetensors")["version"] == 2
    assert_array_equal(values(again), values(model))
    assert not values(again)[1:].any()  # beyond every range
    assert (again.info.threshold, again.info.value_phrase) == (THRESHOLD, "share of checklists")
    assert again.info.range_from_description(ISLANDER)
    assert not again.info.range_from_description(SWALLOW)
    assert (again.info.local_habitat is not None) == habitat


@pytest.mark.parametrize(
    ("change", "cause"), [({"version": 3}, "newer Rangescope"), ({"kind": "forest"}, "newer"), ({"threshold": 7}, "7")]
)
def test_a_header_that_cannot_be_honoured(tmp_path, change, cause):
    header = json.dumps(header_of(VERSION_1) | change)
    save_file(load_file(VERSION_1), tmp_path / "changed.safetensors", {"rangescope": header})
    with pytest.raises(ModelError, match=cause):
        open_model(tmp_path / "changed.safetensors")


def test_the_limits_of_another_model_are_refused(limited, tmp_path):
    tensors = load_file(VERSION_1) | {f"limits.{name}": tensor for name, tensor in limited.limits.tensors().items()}
    save_file(tensors, tmp_path / "mixed.safetensors", {"rangescope": json.dumps(header_of(VERSION_1))})
    with pytest.raises(ModelError, match="3 species but 400 range limits"):
        open_model(tmp_path / "mixed.safetensors")


def test_local_habitat_is_on_for_the_starter_and_off_for_others_unless_asked(starter_model, plain_path):
    assert starter_model.info.local_habitat is not None
    assert starter_model.info.resolution_km < 5
    assert open_model("starter", local_habitat=False).info.local_habitat is None
    published = open_model(plain_path)
    sharpened = open_model(plain_path, local_habitat=True)
    assert published.info.local_habitat is None
    assert np.abs(values(sharpened) - values(published)).max() > 0.01


@pytest.mark.parametrize(
    ("source", "arguments", "option"),
    [
        ("mitree", {"local_habitat": True}, "local_habitat"),
        ("mitree", {"elevation": "fine.tif"}, "local_habitat"),
        (VERSION_1, {"local_habitat": False, "land_cover": "fine.tif"}, "local_habitat"),
        (VERSION_1, {"inputs": "inputs.toml"}, "inputs"),
        (VERSION_1, {"film": "linear"}, "film"),
    ],
)
def test_an_argument_that_means_nothing_for_the_model_is_refused(source, arguments, option):
    with pytest.raises((InputError, ModelError)) as refusal:
        open_model(source, **arguments)
    assert refusal.value.options == (option,)


def test_a_release_that_is_not_downloaded_is_named():
    with pytest.raises(NotDownloadedError) as refusal:
        rangescope.load("birdnet-3.0.2")
    assert refusal.value.model == "birdnet-3.0.2"


def test_a_packed_model_carries_its_inputs_and_its_local_habitat(limited, mitree):
    for model, place in ((mitree._model, (40, -100, 24)), (limited.with_local_habitat(), (46.5, 8, 24))):
        carried = pickle.loads(pickle.dumps(PackedModel.of(model))).open("cpu")
        expected = RangeModel(model).predict(*place)
        assert np.isfinite(expected).all()
        assert_array_equal(RangeModel(carried).predict(*place), expected)
