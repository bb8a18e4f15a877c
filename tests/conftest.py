import os
from pathlib import Path

import pytest
from hypothesis import settings

import rangescope

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def models_folder(tmp_path_factory):
    """Never the user's own. Worker processes inherit it."""
    os.environ["RANGESCOPE_MODELS"] = str(folder := tmp_path_factory.mktemp("models"))
    return folder


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "models").is_dir():
        pytest.skip("the reference material in ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def march_path(shared):
    return shared / "models/birdnet-2026-03-10.onnx"


@pytest.fixture(scope="session")
def march(march_path):
    return rangescope.load(march_path, "cpu")


@pytest.fixture(scope="session")
def starter():
    return rangescope.load(device="cpu")


@pytest.fixture(scope="session")
def starter_model(starter):
    """The same, as the engine's inner modules take it."""
    return starter._model


@pytest.fixture(scope="session")
def plain_path(tmp_path_factory):
    """A small ONNX export with random weights, three real names and no habitat head."""
    from tests.support.graphs import geomodel_graph, random_weights, write_export

    from rangescope.models.geomodel.config import GeomodelConfig

    config = GeomodelConfig.from_scale(0.125, 3)
    labels = ["barswa\tHirundo rustica\tBarn Swallow", "eurbla\tTurdus merula\t=Blackbird <b>", "x\tGavia immer\tLoon"]
    return write_export(tmp_path_factory.mktemp("plain"), geomodel_graph(config, random_weights(config)), labels)


@pytest.fixture(scope="session")
def mitree():
    return rangescope.load("mitree", "cpu")


@pytest.fixture(scope="session")
def landscape(tmp_path_factory):
    """The description of a made-up landscape, with survey.csv beside it."""
    from tests.support.landscape import write_landscape, write_survey

    folder = tmp_path_factory.mktemp("landscape")
    write_survey(folder / "survey.csv")
    return write_landscape(folder)


@pytest.fixture(scope="session")
def release_path(tmp_path_factory):
    """An export of the official release's size, with random weights."""
    from tests.support.graphs import geomodel_graph, random_weights, write_export

    from rangescope.models.geomodel.config import GeomodelConfig

    config = GeomodelConfig.from_scale(0.75, 14_082)
    labels = ["barswa\tHirundo rustica\tBarn Swallow", *(f"{n}\tGenus species{n}\tBird {n}" for n in range(14_081))]
    return write_export(tmp_path_factory.mktemp("release"), geomodel_graph(config, random_weights(config)), labels)


@pytest.fixture
def releases(release_path, models_folder, monkeypatch):
    """A local server for the recommended release. The folder of models is emptied afterwards."""
    from tests.support.releases import serving

    with serving(release_path, monkeypatch) as server:
        yield server
    for path in models_folder.glob("[!.]*"):
        path.unlink()
