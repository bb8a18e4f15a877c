"""Matching one source's species to another's, across renames, splits and lumps."""

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rangescope import taxonomy
from rangescope.birdnet.classifier import BIRDNET, Classifier, completed
from rangescope.errors import InputError
from rangescope.species import Species, SpeciesList, parse_label


def labelled(*labels):
    return [parse_label(label) for label in labels]


def names_covering(known, *labels):
    return [[known[row].scientific_name for row in rows] for rows in known.covering(labelled(*labels))]


def test_an_older_species_is_covered_by_all_of_its_parts(avilist):
    assert names_covering(avilist, "Tyto alba") == [["Tyto alba", "Tyto furcata", "Tyto javanica"]]
    assert names_covering(avilist, "Circus cyaneus") == [["Circus cyaneus", "Circus hudsonius"]]


def test_a_part_that_is_listed_separately_is_not_counted_twice(avilist):
    assert names_covering(avilist, "Tyto alba", "Tyto furcata") == [["Tyto alba", "Tyto javanica"], ["Tyto furcata"]]


def test_the_english_name_tells_a_whole_from_the_part_that_kept_its_name(avilist):
    assert names_covering(avilist, "Tyto alba_Western Barn Owl") == [["Tyto alba"]]
    both = SpeciesList(labelled("Numenius phaeopus_Whimbrel", "Numenius hudsonicus_Hudsonian Whimbrel"))
    assert both.covering(labelled("Numenius hudsonicus", "Numenius phaeopus_Eurasian Whimbrel")) == [[1, 0], [0]]


def test_a_lump_in_either_direction():
    older = SpeciesList(labelled("Acanthis flammea_Common Redpoll", "Acanthis hornemanni_Hoary Redpoll"))
    newer = SpeciesList(labelled("Acanthis flammea_Redpoll"))
    assert older.covering(list(newer)) == [[0, 1]]
    assert newer.covering(list(older)) == [[0], [0]]
    assert older.covering(labelled("Carduelis hornemanni", "Carduelis flammea")) == [[1], [0]]


def test_a_model_with_only_a_part_cannot_rule_the_whole_out():
    known = SpeciesList(
        labelled("Astur cooperii_Cooper's Hawk", "Tyto furcata_American Barn Owl", "Hyla una_Green Frog")
    )
    classes = labelled("Accipiter cooperii_Cooper's Hawk", "Tyto alba_Barn Owl", "Rana una_Green Frog", "Dog_Dog")
    assert known.matches(classes) == [([0], True), ([1], False), ([2], True), ([], False)]
    assert known.match("Tyto alba") == 1
    assert known.same_as("Tyto alba") is None


def test_two_outputs_of_one_name_each_cover_themselves():
    twins = SpeciesList([Species("1", "Rana una", "Frog"), Species("2", "Rana una", "Frog")])
    assert twins.covering(list(twins)[::-1]) == [[1], [0]]


def test_a_mammal_with_a_birds_english_name_stays_a_mammal():
    assert Species("", "Rusa timorensis", "Sulawesi Crow").order is None
    assert Species("", "Novum mustelinum", "Wood Thrush").reference_name == "Hylocichla mustelina"


def test_every_bird_of_birdnet_is_judged(avilist):
    classes = Classifier.open(BIRDNET, avilist).classes
    unjudged = [one for one, match in zip(classes, avilist.matches(list(classes)), strict=True) if not match.whole]
    genera = {name.split()[0] for name in taxonomy.birds()}
    assert len(unjudged) == 101  # frogs, insects, mammals and noises
    assert [one for one in unjudged if one.scientific_name.split()[0] in genera] == []


def test_a_classifier_names_itself_in_its_errors(avilist):
    with pytest.raises(InputError, match=r"Dodo \(Raphus cucullatus\) is not in BirdNET 2\.4"):
        Classifier.open(BIRDNET, avilist).find("Dodo")


@pytest.mark.parametrize(
    ("code", "common_name", "scientific_name"),
    [
        ("woothr", "", "Hylocichla mustelina"),
        ("", "Amsel", "Turdus merula"),
        ("", "Cory's Shearwater", "Calonectris diomedea"),
        ("", "Bars", ""),
    ],
)
def test_a_detection_without_a_scientific_name_is_completed(code, common_name, scientific_name):
    assert completed(Species(code, "", common_name)).scientific_name == scientific_name


RELATED = labelled(
    "Tyto alba",
    "Tyto alba_Barn Owl",
    "Tyto alba_Western Barn Owl",
    "Tyto furcata",
    "Tyto javanica",
    "Acanthis flammea_Redpoll",
    "Acanthis flammea_Common Redpoll",
    "Acanthis hornemanni",
    "Carduelis flammea",
    "Accipiter gentilis",
    "Astur atricapillus",
)
LISTS = st.lists(st.sampled_from(RELATED), unique_by=lambda one: taxonomy.taxon_of(one.scientific_name))


@settings(derandomize=True, deadline=None, max_examples=100)
@given(LISTS, LISTS)
def test_matching_is_the_same_in_both_directions(ours, theirs):
    forward = {(row, column) for column, rows in enumerate(SpeciesList(ours).covering(theirs)) for row in rows}
    backward = {(row, column) for row, columns in enumerate(SpeciesList(theirs).covering(ours)) for column in columns}
    assert forward == backward


def test_every_bird_of_the_march_model_is_claimed(avilist, shared):
    march = SpeciesList(labelled(*(shared / "models/labels.txt").read_text("utf-8").splitlines()))
    claimed = {row for rows in march.covering(list(avilist)) for row in rows}
    genera = {name.split()[0] for name in taxonomy.birds()}
    birds = {row for row, one in enumerate(march) if one.scientific_name.split()[0] in genera}
    assert len(birds) > 9600
    assert birds <= claimed


def test_every_bird_of_every_survey_is_matched(avilist, shared):
    query = "SELECT DISTINCT scientific_name FROM read_parquet(?, union_by_name = true)"
    names = [name for (name,) in duckdb.execute(query, [str(shared / "surveys/**/*.parquet")]).fetchall()]
    unmatched = {name.split()[0] for name in names if avilist.match(name) is None}
    mammals = {"Callosciurus", "Capricornis", "Dremomys", "Herpestes", "Lepus", "Macaca", "Martes", "Muntiacus"}
    assert unmatched == mammals | {"Rusa", "Tamiops", "Hylarana", "Rhabdophis", "No"}  # the last is "No survey"


def test_ebirds_species_lead_to_the_avilist_species_with_their_concept_ids(shared):
    query = """SELECT DISTINCT SCI_NAME, Scientific_name
        FROM read_parquet(?) JOIN read_parquet(?) ON TAXON_CONCEPT_ID = AvibaseID"""
    paths = [str(shared / "species" / name) for name in ("clements_2021_2025.parquet", "avilist_2025.parquet")]
    pairs = duckdb.execute(query, paths).fetchall()
    assert len(pairs) > 11_000
    for name, concept in pairs:
        assert taxonomy.reference_name(name) == " ".join(concept.split()[:2])
