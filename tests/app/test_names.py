"""Birds' names in the window: searching by any of them, and old ones in old views."""

from pathlib import Path

import pytest

from rangescope_app.worker.searching import suggest_species

GOSHAWK_VIEW = Path(__file__).with_name("version_1") / "goshawk.rangescope"


@pytest.mark.parametrize(
    ("name", "scientific_name"),
    [
        ("European Starling", "Sturnus vulgaris"),  # eBird
        ("Common Starling", "Sturnus vulgaris"),  # British
        ("Great Northern Diver", "Gavia immer"),
        ("Dendroica petechia", "Setophaga petechia"),  # an older genus
        ("Mauersegler", "Apus apus"),  # German, while the window is in English
        ("WOTH", "Hylocichla mustelina"),  # banding code
        ("barswa", "Hirundo rustica"),  # eBird code
    ],
)
def test_the_first_suggestion_is_the_bird_that_the_library_finds(starter, name, scientific_name):
    first, *_ = suggest_species(starter.species, name, "en")
    assert first.choice.scientific_name == scientific_name
    assert first.choice == starter.species[starter.species.index(name)]


def test_a_suggestion_says_which_other_name_matched(starter):
    first, *_ = suggest_species(starter.species, "great northern div", "en")
    assert (first.title, first.aside) == ("Common Loon", "for Great Northern Diver")


def test_the_heading_gives_the_family_and_the_iucn_category(user):
    user.search(user.window.top.species, "CERW")
    heading = user.map.scene.caption.heading
    assert heading.title == "Cerulean Warbler"
    assert heading.facts[0] == "Parulidae · IUCN: Near Threatened"


def test_a_bird_that_the_red_list_draws_otherwise_is_not_called_unevaluated(user):
    user.search(user.window.top.species, "AMRO")
    assert user.map.scene.caption.heading.facts[0] == "Turdidae · IUCN: no category for these species limits"


def test_an_old_view_of_a_bird_that_has_been_split_says_so(user):
    user.window.opener.open(str(GOSHAWK_VIEW))
    banner = user.window.banner
    user.wait(lambda: "split" in banner.message.text())
    assert user.session.main.chosen.scientific_name == "Astur gentilis"
    assert "American Goshawk" in banner.message.text()
    assert "threshold" in banner.message.text()
    assert not banner.problem


def test_a_name_that_was_kept_in_a_split_is_remarked_on_only_in_an_old_view(user, tmp_path):
    user.search(user.window.top.species, "Tyto alba")
    user.wait_for_map()
    assert not user.window.banner.isVisible()
    (tmp_path / "owl.rangescope").write_text(GOSHAWK_VIEW.read_text().replace("Accipiter gentilis", "Tyto alba"))
    user.window.opener.open(str(tmp_path / "owl.rangescope"))
    user.wait(lambda: "American Barn Owl" in user.window.banner.message.text())
    assert user.session.main.chosen.scientific_name == "Tyto alba"
