"""Keyboard, files, saved state, and faults."""

import json

import psutil
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QLineEdit, QSlider, QTabBar
from tests.support.monkey import Monkey

from rangescope import InputError
from rangescope.geo.viewport import Camera
from rangescope_app.window import storage
from rangescope_app.window.jobs import Query
from rangescope_app.window.state import MapComparison, ViewState
from rangescope_app.worker.messages import AreaRef, AskHabitat

Key = Qt.Key

# As version 1 writes it. It must open whole in every later release.
VERSION_1 = """{"version": 1, "view": {
  "model": "starter", "species": "Limosa lapponica", "layer": "corrected", "week": 35, "threshold": 0.1,
  "camera": {"projection": "globe", "lat": 10.0, "lon": -175.0, "zoom": 72, "meridian": -175.0},
  "place": [60.0, -165.0], "area": ["", [[1.0, 2.0], [3.0, 4.0], [1.0, 5.0]]], "area_measure": "highest",
  "comparison": {"model": "starter", "species": "Limosa limosa", "difference": true}, "records": "birds.csv",
  "theme": "dark", "backdrop": "relief", "colour_map": "viridis", "opacity": 0.7, "species_scale": true,
  "outline": true, "labels": false, "mask": "none", "language": "de", "tab": "calendar", "speed": 16, "loop": false}}"""
VERSION_1_STATE = ViewState(
    species="Limosa lapponica", layer="corrected", week=35, threshold=0.1, camera=Camera("globe", 10, -175, 72, -175),
    place=(60, -165), area=AreaRef("", ((1, 2), (3, 4), (1, 5))), area_measure="highest",
    comparison=MapComparison("starter", "Limosa limosa", True), records="birds.csv", theme="dark", backdrop="relief",
    colour_map="viridis", opacity=0.7, species_scale=True, outline=True, labels=False, mask="none", language="de",
    tab="calendar", speed=16, loop=False,
)  # fmt: skip


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(user.window, QDragEnterEvent(QPointF(200, 200), *how))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(200, 200), *how))


def test_saved_views(tmp_path):
    path = tmp_path / "godwit.rangescope"
    path.write_text(VERSION_1)
    assert storage.read_view(path) == VERSION_1_STATE
    storage.write_view(path, VERSION_1_STATE)
    assert json.loads(path.read_text()) == json.loads(VERSION_1)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"version": 1', '"version": 2', "newer"), ('"week": 35', '"week": 53', "week"), ("60.0", "140.0", "Latitude 140"),
     ('"de"', '"xx"', "xx"), ("}}", "", "damaged")],
)  # fmt: skip
def test_bad_views_name_the_cause(tmp_path, old, new, cause):
    (tmp_path / "bad.rangescope").write_text(VERSION_1.replace(old, new))
    with pytest.raises(InputError, match=cause):
        storage.read_view(tmp_path / "bad.rangescope")


def test_corrupt_settings_are_set_aside(tmp_path):
    (tmp_path / "settings.json").write_text("{oops")
    settings, warning = storage.read_settings(tmp_path / "settings.json")
    assert settings == storage.WindowSettings() and "kept as" in warning
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{oops"]


def test_the_last_view_and_recent_files_return(open_window, tmp_path):
    path = tmp_path / "new folder" / "settings.json"
    user = open_window(path=path)
    user.wait_for_map()
    user.press(Key.Key_G)
    user.window.dialogs.save_view(str(tmp_path / "a&b.rangescope"))
    user.press(Key.Key_Right)
    user.window.close()
    again = open_window(storage.read_settings(path)[0])
    assert (again.state.week, again.state.camera.projection) == (23, "globe")
    again.choose("recent", "a&&b.rangescope")
    assert again.state.week == 22


def test_the_keyboard_alone(user):
    for key in (Key.Key_Left, Key.Key_Left, Key.Key_Right):
        user.press(key)
    assert user.state.week == 21
    user.press(Key.Key_Plus)
    user.press(Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    user.wait_for_map()
    user.press(Key.Key_Return)
    user.wait(lambda: user.session.answer)
    assert user.state.place == pytest.approx((user.state.camera.lat, user.state.camera.lon), abs=0.01)

    reached = []
    for _ in range(30):
        user.press(Key.Key_Tab)
        reached.append(user.window.focusWidget())
    kinds = QAbstractButton, QLineEdit, QSlider, QTabBar, QAbstractItemView
    controls = [one for kind in kinds for one in user.window.findChildren(kind) if one.isVisible()]
    controls = [one for one in controls if not isinstance(one.parent(), (QLineEdit, QAbstractItemView))]
    assert len(controls) > 15 and [one for one in controls if one not in reached or not one.accessibleName()] == []

    user.window.sidebar.threshold.slider.setFocus()
    user.press(Key.Key_Right)
    assert (user.state.threshold, user.state.week) == (0.05, 21)


def test_playing_stops_at_the_years_end_unless_it_loops(user):
    user.session.store.update(week=46, loop=False, speed=60)
    user.press(Key.Key_Space)
    user.wait(lambda: not user.window.playback.playing)
    assert user.state.week == 48
    user.session.store.update(week=47, loop=True)
    user.press(Key.Key_Space)
    user.wait(lambda: user.state.week < 40)
    assert user.window.playback.playing


def test_names_in_another_language(user):
    user.session.store.update(language="de")
    user.search(user.window.top.species, "mauersegler")
    user.wait_for_map()
    assert (user.map.scene.caption.title, user.map.scene.caption.heading.subtitle) == ("Mauersegler", "Apus apus")


def test_dropped_records_follow_the_week(user, tmp_path):
    (tmp_path / "seen.csv").write_text(
        "lat;lon;date;species\n-25;125;10.06.2026;Apus apus\n-20;140;3.1.2026;Apus apus\n"
    )
    drop(user, tmp_path / "seen.csv")
    user.wait(lambda: user.state.species == "Apus apus" and user.session.records.result)
    user.wait_for_map()

    def has_large_dot(lat, lon):
        at, image = user.pixel(lat, lon), user.map.grab().toImage()
        return (
            sum(image.pixelColor(at.x() + x, at.y() + y).lightness() < 80 for x in range(-4, 5) for y in range(-4, 5))
            > 12
        )

    assert has_large_dot(-25, 125) and not has_large_dot(-20, 140)
    user.session.store.update(week=1)
    assert has_large_dot(-20, 140) and not has_large_dot(-25, 125)


def test_a_dropped_model_opens_and_a_bad_file_changes_nothing(user, plain_path, tmp_path):
    before = user.state
    for name, cause in (
        ("cut.onnx", "cut short"),
        ("cut.geojson", "Cannot read"),
        ("cut.csv", "not a table"),
        ("a.doc", "not a kind"),
    ):
        (tmp_path / name).write_bytes(plain_path.read_bytes()[:5000])
        drop(user, tmp_path / name)
        user.wait(lambda cause=cause: cause in user.window.banner.message.text())
    assert user.state == before and user.window.opener.recent == []
    user.session.store.update(layer="gate")
    drop(user, plain_path.with_name("labels.txt"), plain_path)
    user.wait(lambda: user.state.model == str(plain_path))
    user.wait_for_map()
    assert user.state.layer == "range"


def test_a_fault_in_the_worker_reaches_the_user_with_a_log(user):
    Query(user.session.jobs, "faulty").ask(AskHabitat(user.session.main.ref, 0, 0, 10**6))
    user.wait(user.window.banner.isVisible)
    assert "went wrong" in user.window.banner.message.text() and "Traceback" in user.window.banner._log


def test_the_window_outlives_its_worker(user, worker):
    process = psutil.Process(worker.pid)
    process.suspend()
    user.press(Key.Key_M)
    process.kill()
    user.wait(user.window.banner.retry.isVisible)
    assert not user.map.scene.frames and "could not be computed" in user.map.scene.caption.message
    user.click(user.window.banner.retry)
    user.wait_for_map()
    assert user.map.frame.lattice.projection.name == "mercator"


def test_random_actions_leave_no_stale_layer(user, plain_path):
    with Monkey(user.window, seed=0, models=["starter", "mitree", str(plain_path)]) as monkey:
        for _ in range(3):
            monkey.act(40)
            assert monkey.staleness() is None
