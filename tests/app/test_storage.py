"""Saved views and settings. The files in version_1/ and version_2/ were written by releases with those formats."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rangescope import Area, InputError
from rangescope.geo.viewport import Camera
from rangescope.overlays.overlay import Overlay
from rangescope_app.window import storage
from rangescope_app.window.migration import Remarks, as_reporting_rate
from rangescope_app.window.state import MapComparison, ViewState
from rangescope_app.worker.messages import AreaRef
from rangescope_app.worker.user_files import open_area

VERSION_1 = Path(__file__).with_name("version_1")
VERSION_2 = Path(__file__).with_name("version_2")
GODWIT = ViewState(
    species="Limosa lapponica",
    layer="corrected",
    week=35,
    threshold=0.013,  # 0.1 on the old starter
    camera=Camera("globe", 10, -175, 72, -175),
    place=(60, -165),
    area=AreaRef("", ((1, 2), (3, 4), (1, 5))),
    area_measure="highest",
    comparison=MapComparison("starter", "Limosa limosa", True),
    overlays=(Overlay("birds.csv", "records"),),
    theme="dark",
    backdrop="satellite",
    colour_map="viridis",
    opacity=0.7,
    species_scale=True,
    outline=True,
    labels=False,
    mask="none",
    language="de",
    tab="calendar",
    speed=16,
    loop=False,
)


def copied(name, folder):
    return Path(shutil.copy(VERSION_1 / name, folder))


def test_a_view_of_version_1_opens_whole_and_says_what_changed():
    view, remarks = storage.read_view(VERSION_1 / "godwit.rangescope")
    assert view == GODWIT
    assert "threshold of 0.1 has become 0.013" in remarks.notes[0]


def test_a_view_of_version_2_opens_whole_with_its_records_as_a_layer():
    expected = GODWIT.but(local_habitat=True, elevation_raster="valley.tif", land_cover_raster="cover.tif")
    assert storage.read_view(VERSION_2 / "godwit.rangescope") == (expected, Remarks())


def test_settings_of_version_2_keep_even_what_were_the_defaults_of_version_1(tmp_path):
    path = Path(shutil.copy(VERSION_2 / "settings.json", tmp_path))
    settings, remarks = storage.read_settings(path)
    garden = Overlay("garden.csv", "records")
    assert settings.view == ViewState(
        week=30, threshold=0.03, backdrop="plain", species_scale=False, overlays=(garden,)
    )
    assert (settings.recent, settings.official_model_mentioned, remarks) == (["reserve.gpkg"], True, Remarks())
    storage.write_settings(path, settings)
    assert storage.read_settings(path) == (settings, Remarks())


def test_a_view_is_written_as_version_3_and_is_not_migrated_twice(tmp_path):
    view = GODWIT.but(local_habitat=True, elevation_raster="valley.tif", land_cover_raster="cover.tif")
    storage.write_view(tmp_path / "godwit.rangescope", view)
    assert json.loads((tmp_path / "godwit.rangescope").read_text())["version"] == 3
    assert storage.read_view(tmp_path / "godwit.rangescope") == (view, Remarks())


def test_the_threshold_of_another_model_stays():
    view, remarks = storage.read_view(VERSION_1 / "mitree.rangescope")
    assert (view.model, view.threshold) == ("mitree", 0.2)
    assert not remarks.notes


def test_a_saved_view_keeps_even_the_old_default_threshold_and_gets_the_default_colours():
    view, _ = storage.read_view(VERSION_1 / "goshawk.rangescope")
    assert view.threshold == 0.0061
    assert view.species_scale is None


def test_an_old_view_of_a_country_that_shares_its_name_still_means_the_country(tmp_path):
    old = (VERSION_1 / "goshawk.rangescope").read_text().replace('"area": null', '"area": ["Georgia", []]')
    (tmp_path / "georgia.rangescope").write_text(old)
    view, _ = storage.read_view(tmp_path / "georgia.rangescope")
    assert Area.find(view.area.source).bounds == pytest.approx((40, 41, 46.7, 43.6), abs=0.5)


def test_a_view_of_a_state_that_has_since_been_renamed_opens_on_the_same_ground(tmp_path):
    storage.write_view(tmp_path / "altai.rangescope", ViewState(area=AreaRef("Altai Republic (2), Russia")))
    view, _ = storage.read_view(tmp_path / "altai.rangescope")
    area = open_area(view.area)
    assert area.name == "Altai Krai, Russia"
    assert area.bounds == pytest.approx((77.9, 50.6, 87.2, 54.5), abs=0.5)


def test_settings_of_version_1_are_migrated_once(tmp_path):
    path = copied("settings.json", tmp_path)
    settings, remarks = storage.read_settings(path)
    assert settings.view == ViewState(week=30, threshold=0.047)
    assert settings.recent == ["reserve.gpkg"]
    assert settings.official_model_mentioned
    assert remarks.notes
    storage.write_settings(path, settings)
    assert storage.read_settings(path) == (settings, Remarks())


def test_settings_that_were_never_touched_get_todays_defaults(tmp_path):
    settings, remarks = storage.read_settings(copied("untouched-settings.json", tmp_path))
    assert settings == storage.WindowSettings()
    assert not remarks.notes


@given(st.floats(0, 1), st.floats(0, 1))
def test_migrated_thresholds_keep_their_order_and_their_bounds(first, second):
    lower, higher = map(as_reporting_rate, sorted((first, second)))
    assert 0 <= lower <= higher <= 1


@given(st.floats(0.0001, 0.9999))
def test_a_migrated_threshold_follows_the_calibration(old):
    odds = np.exp(-3) * (old / (1 - old)) ** 0.6
    assert as_reporting_rate(old) == pytest.approx(odds / (1 + odds), rel=0.05)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 4', "newer"),
        ('"week": 35', '"week": 53', "week"),
        ('"threshold": 0.1', '"threshold": 1.1', "threshold"),
        ("60.0", "140.0", "Latitude 140"),
        ('"de"', '"xx"', "xx"),
        ("}", "", "damaged"),
    ],
)
def test_bad_views_name_the_cause(tmp_path, old, new, cause):
    (tmp_path / "bad.rangescope").write_text((VERSION_1 / "godwit.rangescope").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        storage.read_view(tmp_path / "bad.rangescope")


def test_corrupt_settings_are_set_aside(tmp_path):
    (tmp_path / "settings.json").write_text("{oops")
    settings, remarks = storage.read_settings(tmp_path / "settings.json")
    assert settings == storage.WindowSettings()
    assert "kept as" in remarks.notes[-1]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{oops"]
