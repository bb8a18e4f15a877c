import pytest

from rangescope import taxonomy
from rangescope.errors import InputError
from rangescope.species import Species, SpeciesList, parse_label

NEWER = SpeciesList(
    [
        Species("1", "Hirundo rustica", "Barn Swallow"),
        Species("2", "Astur cooperii", "Cooper's Hawk"),
        Species("3", "Tyto alba", "Western Barn Owl"),
        Species("4", "Tyto furcata", "American Barn Owl"),
        Species("5", "Gyps rueppelli", "Rüppell's Griffon"),
        Species("6", "Dryobates pubescens", "Downy Woodpecker"),
        Species("7", "Rana una", "Marsh Frog"),
        Species("8", "Rana altera", "Marsh Frog"),
    ]
)


@pytest.mark.parametrize(
    ("name", "index"),
    [("barn swallow", 0), (" HIRUNDO  rustica", 0), ("barswa", 0), ("1", 0), ("Accipiter cooperii", 1),
     ("Coopers Hawk", 1), ("ruppells griffon", 4), ("Picoides pubescens", 5), (NEWER[3], 3), (7, 7)],
)  # fmt: skip
def test_any_name_finds_its_species(name, index):
    assert NEWER.index(name) == index


def test_a_misspelling_is_refused_with_near_matches():
    with pytest.raises(InputError, match=r"'Barn Swalow' is not in this model. Did you mean Barn Swallow \(Hirundo"):
        NEWER.index("Barn Swalow")


@pytest.mark.parametrize(("name", "meanings"), [("Marsh Frog", "una.*altera")])
def test_a_repeated_name_is_never_guessed(name, meanings):
    with pytest.raises(InputError, match=meanings):
        NEWER.index(name)


@pytest.mark.parametrize(
    ("query", "language", "name"),
    [("wood thrsh", "en", "Wood Thrush"), ("woothr", "en", "Wood Thrush"),
     ("hudsonain godwt", "en", "Hudsonian Godwit"), ("hylocichla must", "en", "Wood Thrush"),
     ("rauchschwalbe", "de", "Barn Swallow"), ("Astur cooperii", "en", "Cooper's Hawk"),
     ("American Herring Gull", "en", "Herring Gull"), ("mesange charbonniere", "fr", "Great Tit")],
)  # fmt: skip
def test_search(starter, query, language, name):
    assert starter.species[starter.species.search(query, language)[0]].common_name == name


def test_an_older_species_is_covered_by_all_of_its_parts():
    old_owl, new_owl = Species("", "Tyto alba", ""), Species("", "Tyto furcata", "")
    assert NEWER.covering([old_owl, Species("", "Pica pica", "")]) == [[2, 3], []]
    assert NEWER.covering([old_owl, new_owl]) == [[2], [3]]


def test_two_outputs_of_one_name_each_cover_themselves():
    twins = SpeciesList([Species("1", "Rana una", "Frog"), Species("2", "Rana una", "Frog")])
    assert twins.covering(list(twins)) == [[0], [1]]


def test_translations_follow_a_renamed_species_but_never_pass_to_a_split_one():
    assert NEWER[1].name_in("de") == "Rundschwanzhabicht"
    assert NEWER[3].name_in("de") == "American Barn Owl"


def test_every_language_offered_has_names():
    assert taxonomy.coverage() == {
        code: len(taxonomy.translations(code)) for code in taxonomy.LANGUAGES if code != "en"
    }
    assert min(taxonomy.coverage().values()) > 100


@pytest.mark.parametrize(
    "label",
    [
        "Gyps rueppelli_Rüppell's Griffon",
        '"x"\t"Gyps\xa0rueppelli"\t"Ru\u0308ppell\'s Griffon"',
        "Gyps rueppelli, Rüppell's Griffon ",
    ],
)
def test_labels_as_people_save_them(label):
    assert parse_label(label)[1:] == ("Gyps rueppelli", "Rüppell's Griffon")


def test_a_name_in_another_language(starter):
    assert (
        starter.species.index("Alpine Chough")
        == starter.species.index("alpendohle")
        == starter.species.index("yebcho1")
    )
