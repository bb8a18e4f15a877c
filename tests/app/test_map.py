import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from rangescope import Grid
from rangescope.geo.viewport import MAX_ZOOM, Camera
from rangescope_app.window.theme import THEMES

Key = Qt.Key
CONTROL = Qt.KeyboardModifier.ControlModifier


def test_dragging_and_the_wheel(user):
    start = user.pixel(0, 100)
    end = user.pixel(0, -70)
    user.qtbot.mousePress(user.map, Qt.MouseButton.LeftButton, pos=start)
    user.qtbot.mouseMove(user.map, end)
    user.qtbot.mouseRelease(user.map, Qt.MouseButton.LeftButton, pos=end)
    user.wait_for_map()
    assert abs(user.state.camera.lon) > 178 and user.state.place is None
    scale = user.map.viewport.scale
    at = QPointF(user.map.rect().center())
    wheel = QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(user.map, QWheelEvent(at, at, *wheel, Qt.ScrollPhase.NoScrollPhase, False))
    assert user.session.viewport.scale == pytest.approx(2 * scale)


def test_a_colour_means_the_same_in_every_projection_and_zoom(user):
    user.session.store.update(labels=False, backdrop="plain", species="Hylocichla mustelina", local_habitat=False)
    colours = []
    for camera in (
        Camera(name, 37, -84, zoom, -84) for name, zoom in (("equal-earth", 90), ("mercator", 100), ("globe", 110))
    ):
        user.session.store.update(camera=camera)
        user.wait_for_map()
        user.wait(lambda: not user.map.frame.draft)
        colours.append(user.colour_at(37.5, -84).getRgb())
    assert np.ptp(colours, axis=0).max() <= 3 and colours[0][1] < 100


def test_hill_shading_shows_through_the_highest_colours(user):
    def lightness_across_the_alps():
        user.wait_for_map()
        picture = user.map.grab().toImage()
        return np.array([picture.pixelColor(user.pixel(46.6, lon)).lightness() for lon in np.linspace(7.5, 10.5, 150)])

    # At a threshold of 0 every species is counted, so the whole map has the top colour.
    alps = Camera(lat=46.6, lon=9, zoom=104, meridian=9)
    user.window.resize(1000, 500)
    user.session.store.update(camera=alps, labels=False, layer="richness", threshold=0, backdrop="plain")
    flat = lightness_across_the_alps()
    user.session.store.update(backdrop="relief")
    shaded = lightness_across_the_alps()
    assert np.ptp(np.percentile(flat, (20, 80))) <= 2
    assert np.ptp(np.percentile(shaded, (20, 80))) >= 10
    assert np.median(shaded) < 110


def test_the_sea_is_masked_for_land_birds_only(user):
    def north_sea_is_clear():
        user.wait_for_map()
        return user.colour_at(54.2, 5).name() == THEMES["light"].sea

    user.session.store.update(camera=Camera(lat=54, lon=5, zoom=88))
    assert north_sea_is_clear()
    user.session.store.update(species="Morus bassanus")
    assert not north_sea_is_clear()
    user.session.store.update(mask="land")
    assert north_sea_is_clear()


def test_every_layer_is_drawn_from_its_own_values(user, starter):
    """At the closest zoom a map's cell is as good as a point, whatever the model does with larger ones."""
    user.window.resize(1000, 500)
    # A migrant, whose weeks and layers all differ.
    user.session.store.update(species="Apus apus", week=18, camera=Camera(lat=50.7, lon=13, zoom=MAX_ZOOM))
    kinds = {name: kind for name, kind in user.session.main.layer_kinds.items() if not kind.group}
    assert {"range", "year", "peak", "seasons", "richness", "gate"} <= kinds.keys()
    for name, kind in kinds.items():
        user.choose("layer", kind.title)
        user.wait_for_map()
        user.wait(lambda: not user.map.frame.draft)
        assert user.map.scene.caption.scale.title.startswith(kind.title)
        lats, lons, _ = user.map.frame.lattice.centres()
        lat = lats[40, 60]
        lon = lons[40, 60]
        drawn = user.map.frame.values[0, 40, 60]
        if name == "peak":
            # The map's half precision may tip between two weeks that all but tie, so the values are compared.
            year = starter.predict(lat, lon, np.arange(1, 49))[:, starter.species.index("Apus apus")]
            assert np.median(year) < 0.5 * year.max()
            assert 1 <= drawn <= 48
            assert year[int(drawn) - 1] == pytest.approx(year.max(), rel=0.002)
        else:
            cell = Grid(lon - 0.001, lat + 0.001, 0.002, 1, 1)
            expected = starter.layer(name, cell, "Apus apus" if kind.of_species else None, 18 if kind.weekly else None)
            assert drawn == pytest.approx(expected.item(), rel=0.01, abs=1e-3), name


def test_the_gate_fades_where_the_species_is_absent(user):
    user.choose("layer", "Habitat gate")
    user.wait_for_map()
    assert user.colour_at(48, 32).saturation() > 100 > user.colour_at(-25, 125).saturation()


def test_a_scarce_birds_range_is_plain_with_no_setting_changed(user, starter):
    ranges = user.session.main.info.ranges
    sides = ranges.bounds[:, 2:] - ranges.bounds[:, :2]
    # The widespread land bird whose peak is nearest to twice the threshold.
    candidates = [row for row in np.flatnonzero(sides.min(axis=1) > 10) if not starter.species[int(row)].is_seabird]
    scarce = int(min(candidates, key=lambda row: abs(ranges.peak[row] - 2 * starter.threshold)))
    assert ranges.peak[scarce] < 0.05
    lat = float(ranges.best_lat[scarce])
    lon = float(ranges.best_lon[scarce])
    week = int(ranges.best_week[scarce])
    user.session.store.update(week=week, camera=Camera(lat=lat, lon=lon, zoom=84, meridian=lon))
    user.session.choose_species(starter.species[scarce])
    user.wait_for_map()
    scale = user.map.scene.caption.scale
    assert "share of checklists" in scale.meaning
    # Local habitat moves the bird off its regional peak, so the library says where it is likeliest.
    nearby = Grid.from_bounds(lon - 1, lat - 1, lon + 1, lat + 1, resolution=0.25)
    (values,) = starter.range(scarce, nearby, weeks=[week])
    rows, columns = np.unravel_index(np.argsort(-values, axis=None)[:9], values.shape)
    likeliest = zip(nearby.latitudes[rows], nearby.longitudes[columns], strict=True)
    assert max(user.colour_at(*place).saturation() for place in likeliest) > 150

    user.press(Key.Key_S)
    assert scale.high < 0.1
    assert user.map.scene.caption.scale.high == 1


def test_a_tiny_range_gets_a_ring_and_a_key_goes_there(user, starter):
    user.search(user.window.top.species, "Aphelocoma insularis")
    user.wait_for_map()
    santa_cruz_island = pytest.approx((34.0, -119.7), abs=0.5)
    assert user.map.scene.ring_at == santa_cruz_island
    user.press(Key.Key_R)
    user.wait(lambda: user.state.camera.zoom > 90)
    assert (user.state.camera.lat, user.state.camera.lon) == santa_cruz_island
    assert user.map.scene.ring_at is None


def test_the_heading_says_when_a_range_comes_from_a_description(user, starter):
    described = user.session.main.info.ranges.from_description
    for row, expected in ((described.argmax(), True), (described.argmin(), False)):
        user.session.choose_species(starter.species[int(row)])
        assert ("Range from a description, not from records" in user.map.scene.caption.heading.facts) == expected


def test_a_model_that_knows_no_peaks_is_searched_for_one(user, plain_path):
    user.session.store.update(model=str(plain_path))
    user.wait_for_map()
    assert user.map.scene.caption.scale.high == 1
    user.press(Key.Key_S)
    user.wait(lambda: user.map.scene.caption.scale)
    assert user.map.scene.caption.scale.high == pytest.approx(user.session.main.range_core.result.value, rel=0.06)


def test_comparing_side_by_side_and_as_a_difference(user, plain_path):
    window = user.window
    first, second = user.window.maps.views
    user.press(Key.Key_K, CONTROL)
    user.search(window.top.other_species, "Petrochelidon pyrrhonota")
    user.wait_for_map()
    assert first.scene.caption.heading.subtitle == "Hirundo rustica"
    assert second.scene.caption.heading.subtitle == "Petrochelidon pyrrhonota"
    assert first.viewport == second.viewport and second.isVisible()

    user.choose("comparison", "Difference")
    user.wait_for_map()
    europe = user.colour_at(50, 30)
    sahara = user.colour_at(25, 0)
    assert second.isHidden() and europe.red() > europe.blue() + 80 and sahara.saturation() < 40

    window.opener.remember(str(plain_path))
    user.search(window.top.other_species, "Barn Swallow")
    user.choose("other model", plain_path.name)
    user.wait_for_map()
    assert user.map.scene.caption.heading.subtitle.endswith("− model · Hirundo rustica")


def test_the_year_becomes_ready_and_the_resting_week_finer(user):
    user.wait(lambda: user.window.finished_drawing)
    assert user.window.status.progress.text() == "CPU  ·  48/48 weeks"
    user.window.maps.repaint()
    assert user.map.frame.lattice.step * user.map.viewport.scale == pytest.approx(2)
    user.press(Key.Key_Plus)
    assert not user.session.ready_weeks()
