"""The reference birds, and what is known of each."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rangescope import taxonomy
from rangescope.errors import InputError
from rangescope.species import Species


def test_the_birds_are_avilists_in_its_order():
    birds = list(taxonomy.birds().values())
    assert len(birds) == len({bird.code for bird in birds}) == 11_131
    assert len({bird.family for bird in birds}) == 252
    assert birds[0].order == "Struthioniformes"
    assert birds[-1].family == "Thraupidae"
    assert {bird.iucn for bird in birds} == set(taxonomy.IUCN_CATEGORIES)


@pytest.mark.parametrize(
    ("scientific_name", "facts"),
    [
        ("Hirundo rustica", ("Hirundinidae", "Passeriformes", "LC")),
        ("Accipiter cooperii", ("Accipitridae", "Accipitriformes", "LC")),
        ("Gymnogyps californianus", ("Cathartidae", "Cathartiformes", "CR")),
        ("Acanthis hornemanni", ("Fringillidae", "Passeriformes", None)),
        ("Bufo bufo", (None, None, None)),
    ],
)
def test_family_order_and_iucn_category(scientific_name, facts):
    species = Species("", scientific_name, "")
    assert (species.family, species.order, species.iucn) == facts


def test_translations_follow_a_renamed_species_but_never_pass_to_a_split_one():
    assert Species("", "Astur cooperii", "Cooper's Hawk").name_in("de") == "Rundschwanzhabicht"
    assert Species("", "Tyto furcata", "American Barn Owl").name_in("de") == "American Barn Owl"
    with pytest.raises(InputError, match="no names in 'xx'"):
        Species("", "Tyto furcata", "").name_in("xx")


def test_every_language_offered_has_names():
    languages = [code for code in taxonomy.LANGUAGES if code != taxonomy.ENGLISH]
    assert taxonomy.coverage() == {code: len(taxonomy.translations(code)) for code in languages}
    assert min(taxonomy.coverage().values()) > 100


@pytest.mark.parametrize("names", [taxonomy.english_names, taxonomy.translated_names])
def test_the_stored_keys_are_those_that_a_query_gets(names):
    """If this fails, `name_key` has changed, and names.zip must be built again."""
    index = names()
    assert index.keys == sorted(index.keys)
    for row in range(0, len(index.keys), 7):
        assert taxonomy.name_key(index[row].text) == index.keys[row]
        assert taxonomy.is_taxon(index[row].taxon)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.text("aGRy é-'._(\0\n", max_size=8)))
def test_keys_made_together_are_those_made_one_by_one(names):
    assert taxonomy.name_keys(names) == [taxonomy.name_key(name) for name in names]
