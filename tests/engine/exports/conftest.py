import pytest

from rangescope import RangeModel
from rangescope.models.model import Model


@pytest.fixture(scope="session")
def regional(starter_model):
    """The starter without local habitat. It keeps its range limits, beyond which the network was taught nothing."""
    return RangeModel(starter_model.with_local_habitat(False))


@pytest.fixture(scope="session")
def network(starter_model):
    """The starter without local habitat or range limits, so that a cell of any size has the value at its centre."""
    info = starter_model.info
    return RangeModel(
        Model.of(starter_model.evaluator, info.card, info.species, info.features, threshold=info.threshold)
    )
