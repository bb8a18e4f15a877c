import pytest

from rangescope import taxonomy
from rangescope.species import Species, SpeciesList


@pytest.fixture(scope="session")
def avilist():
    """Every bird, labelled as the starter labels it."""
    return SpeciesList(Species(bird.code, bird.scientific_name, bird.common_name) for bird in taxonomy.birds().values())
