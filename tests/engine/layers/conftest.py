import pytest
from tests.support.limited import limited_model

from rangescope import RangeModel
from rangescope.models.model import Model


@pytest.fixture(scope="session")
def limited(starter):
    """With range limits, and local habitat off."""
    return limited_model(starter.species)


@pytest.fixture(scope="session", params=["plain", "limits", "habitat", "limits and habitat"])
def model(request, limited):
    """The same network with each combination of the optional parts."""
    info = limited.info
    plain = Model.of(limited.evaluator, info.card, info.species, info.features, threshold=info.threshold)
    return (limited if "limits" in request.param else plain).with_local_habitat("habitat" in request.param)


@pytest.fixture
def library(model):
    return RangeModel(model)
