"""Finding a species by any name, in the library and in the search box."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rangescope import taxonomy
from rangescope.errors import InputError, NameChangedWarning
from rangescope.species import Species, SpeciesList, parse_label

SMALL = SpeciesList(
    [
        Species("1", "Hirundo rustica", "Barn Swallow"),
        Species("2", "Accipiter cooperii", "Cooper's Hawk"),
        Species("3", "Tyto furcata", "American Barn Owl"),
        Species("4", "Larus argentatus", "Herring Gull"),
        Species("5", "Acanthis hornemanni", "Hoary Redpoll"),
        Species("6", "Rana una", "Marsh Frog"),
        Species("7", "Rana altera", "Marsh Frog"),
    ]
)


@pytest.mark.parametrize(
    ("name", "scientific_name"),
    [
        ("barn swallow", "Hirundo rustica"),
        (" HIRUNDO  rustica", "Hirundo rustica"),
        ("barswa", "Hirundo rustica"),
        ("Hirundo rustica_Rauchschwalbe", "Hirundo rustica"),
        ("Rauchschwalbe", "Hirundo rustica"),
        ("ツバメ", "Hirundo rustica"),
        ("mesange charbonniere", "Parus major"),
        ("European Starling", "Sturnus vulgaris"),
        ("Common Starling", "Sturnus vulgaris"),
        ("Great Northern Diver", "Gavia immer"),
        ("Goosander", "Mergus merganser"),
        ("Gray Heron", "Ardea cinerea"),
        ("Common Barn-owl", "Tyto alba"),
        ("Coopers Hawk", "Astur cooperii"),
        ("Accipiter cooperii", "Astur cooperii"),
        ("Picoides pubescens", "Dryobates pubescens"),
        ("McCown's Longspur", "Rhynchophanes mccownii"),
        ("Northern Yellow Warbler", "Setophaga aestiva"),
        ("WOTH", "Hylocichla mustelina"),
        ("HYLMUS", "Hylocichla mustelina"),
        ("MYWA", "Setophaga coronata"),
    ],
)
def test_any_name_finds_its_bird_in_the_library_and_the_search(avilist, name, scientific_name):
    row = avilist.index(name)
    assert avilist[row].scientific_name == scientific_name
    assert avilist.search(name)[0] == row


@pytest.mark.parametrize(
    ("name", "kept", "left_out"),
    [
        ("Barn Owl", "Western Barn Owl", "American Barn Owl"),
        ("Tyto alba", "Western Barn Owl", "Eastern Barn Owl"),
        ("brnowl", "American Barn Owl", "Western Barn Owl"),
        ("Accipiter gentilis_Northern Goshawk", "Eurasian Goshawk", "American Goshawk"),
        ("Cattle Egret", "Western Cattle Egret", "Eastern Cattle Egret"),
        ("Yellow Warbler", "American Yellow Warbler", "Mangrove Warbler"),
        ("Cory's Shearwater", "Cory's Shearwater", "Scopoli's Shearwater"),
    ],
)
def test_a_split_name_gives_the_part_that_kept_it_and_says_so(avilist, name, kept, left_out):
    row, note = avilist.find(name)
    assert avilist[row].common_name == kept
    assert "has been split" in note
    assert left_out in note.partition("without")[2]


@pytest.mark.parametrize("name", ["Wood Thrush", "Western Barn Owl", "Accipiter cooperii", "Eurasian Wren", "Redpoll"])
def test_a_name_that_means_what_it_did_has_no_note(avilist, name):
    assert avilist.find(name).note is None


def test_an_old_script_is_warned_of_a_split(avilist):
    with pytest.warns(NameChangedWarning, match="'Barn Owl' has been split"):
        assert avilist[avilist.index("Barn Owl")].scientific_name == "Tyto alba"


def test_a_lumped_name_gives_the_whole_and_says_so(avilist):
    row, note = avilist.find("Hoary Redpoll")
    assert avilist[row].scientific_name == "Acanthis flammea"
    assert "is part of Redpoll" in note


def test_a_model_keeps_its_own_names_and_answers_to_newer_ones():
    assert SMALL.find("Hoary Redpoll") == (4, None)
    assert SMALL.find("Herring Gull") == (3, None)
    assert SMALL.find("Astur cooperii") == (1, None)
    assert SMALL.index("1") == SMALL.index(0) == SMALL.index(SMALL[0]) == 0
    assert "is part of Herring Gull" in SMALL.find("American Herring Gull").note


def test_a_regional_model_gives_its_own_part_of_a_split_name_but_not_of_a_sister():
    assert SMALL.index("Barn Owl") == 2
    with pytest.raises(InputError, match=r"Western Barn Owl \(Tyto alba\) is not in this model"):
        SMALL.index("Western Barn Owl")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Barn Swalow", r"'Barn Swalow' is not in this model. Did you mean Barn Swallow \(Hirundo"),
        ("Marsh Frog", "una.*altera"),
        ("", "is not in this model"),
        (7, "outside 0–6"),
    ],
)
def test_a_name_is_never_guessed(name, message):
    with pytest.raises(InputError, match=message):
        SMALL.index(name)


@pytest.mark.parametrize(
    ("query", "language", "name"),
    [
        ("wood thrsh", "en", "Wood Thrush"),
        ("hudsonain godwt", "en", "Hudsonian Godwit"),
        ("hylocichla must", "en", "Wood Thrush"),
        ("ospery", "en", "Osprey"),
        ("rauchschw", "de", "Barn Swallow"),
        ("rauchschw", "en", "Barn Swallow"),
    ],
)
def test_a_partial_or_misspelt_search(avilist, query, language, name):
    assert avilist[avilist.search(query, language)[0]].common_name == name


def test_a_search_gives_every_part_and_the_name_that_matched(avilist):
    owls = [avilist[row].scientific_name for row in avilist.search("Barn Owl")[:3]]
    assert owls == ["Tyto alba", "Tyto furcata", "Tyto javanica"]
    assert avilist.suggest("european starl")[0] == (avilist.index("Sturnus vulgaris"), "European Starling")
    assert avilist.suggest("common starl")[0].other_name is None


def test_a_foreign_name_that_is_an_english_word_is_offered_but_not_first(avilist):
    rows = avilist.search("star")
    assert avilist.index("Sturnus vulgaris") in rows[1:]


def test_the_mitree_has_the_american_parts_under_old_and_new_names(mitree):
    for one in mitree.species:
        assert taxonomy.birds()[one.scientific_name].common_name == one.common_name
    for name, scientific_name in [
        ("Barn Owl", "Tyto furcata"),
        ("Larus argentatus", "Larus smithsonianus"),
        ("Whimbrel", "Numenius hudsonicus"),
        ("yelwar", "Setophaga aestiva"),
        ("House Wren", "Troglodytes aedon"),
    ]:
        assert mitree.species[mitree.species.index(name)].scientific_name == scientific_name


def test_every_name_code_and_label_of_birdnet_finds_one_of_its_parts(avilist):
    classes = [Species(code, *label.split("_")) for label, code in taxonomy.birdnet_classes().items()]
    birds = [(one, rows) for one, rows in zip(classes, avilist.covering(classes), strict=True) if rows]
    assert len(birds) > 6400
    for one, rows in birds:
        for name in (*one, f"{one.scientific_name}_{one.common_name}"):
            row, note = avilist.find(name)
            assert row in rows, name
            assert note or len(rows) == 1, name


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data())
def test_whatever_the_library_finds_the_search_offers(avilist, data):
    index = data.draw(st.sampled_from([taxonomy.english_names(), taxonomy.translated_names()]))
    name = index[data.draw(st.integers(0, len(index.keys) - 1))].text
    typed = data.draw(st.sampled_from([name, name.lower(), f" {name}  ", name.replace("-", " ")]))
    offered = avilist.search(typed)
    assert offered
    try:
        assert avilist.index(typed) in offered
    except InputError as error:
        assert "can mean" in str(error)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(max_size=20))
def test_any_text_finds_a_species_or_is_refused_in_words(text):
    assert set(SMALL.search(text)) <= set(range(len(SMALL)))
    try:
        assert 0 <= SMALL.index(text) < len(SMALL)
    except InputError as error:
        assert "this model" in str(error) or "can mean" in str(error)


WORDS = st.from_regex(r"[A-Za-zäé'-]{1,8}( [A-Za-zäé'-]{1,8})?", fullmatch=True)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(WORDS, WORDS, st.sampled_from(["{}_{}", "{}, {} ", 'x\t"{}"\t"{}"', "\t{}\t{}\textra"]))
def test_a_label_in_any_layout_gives_its_two_names(scientific_name, common_name, layout):
    assert parse_label(layout.format(scientific_name, common_name))[1:] == (scientific_name, common_name)


def test_a_label_with_a_hard_space_and_a_separate_accent():
    assert parse_label("Gyps\xa0rueppelli_Ru\u0308ppell's Griffon")[1:] == ("Gyps rueppelli", "Rüppell's Griffon")


def test_a_list_is_sent_to_another_process_without_its_indexes():
    before = pickle.dumps(SMALL)
    SMALL.search("owl")
    assert pickle.dumps(SMALL) == before
    assert pickle.loads(before).index("Barn Owl") == 2
