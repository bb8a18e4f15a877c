import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF

from rangescope.geo.viewport import Camera, Viewport
from rangescope_app.window.map.basemap import BasemapRenderer, BasemapSpec, render
from rangescope_app.window.theme import THEMES


def spec_at(lat, lon, zoom, backdrop="relief", theme="light"):
    viewport = Viewport(Camera("equal-earth", lat, lon, zoom, lon), 600, 400)
    return BasemapSpec(viewport, 1.0, THEMES[theme], backdrop, labels=True)


def colour_at(image, spec, lat, lon):
    across, down, _ = spec.viewport.pixels_of(lat, lon)
    return image.pixelColor(int(across), int(down))


def opacities(image):
    return np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1) >> 24


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_hills_are_shaded_and_water_is_not(qapp, theme):
    spec = spec_at(46.3, 6.8, 114, theme=theme)
    drawn = render(spec)
    lake_geneva = 46.45, 6.6
    assert (opacities(drawn.shading) > 25).mean() > 0.4
    assert colour_at(drawn.shading, spec, *lake_geneva).alpha() == 0
    assert colour_at(drawn.ground, spec, *lake_geneva).name() == spec.theme.sea
    assert colour_at(drawn.ground, spec, 46.1, 7.0).name() == spec.theme.land


@pytest.mark.parametrize("backdrop", ["plain", "satellite"])
def test_the_other_backdrops_mask_water_and_have_no_shading(qapp, backdrop):
    spec = spec_at(46.3, 6.8, 114, backdrop)
    drawn = render(spec)
    assert drawn.shading is None
    assert colour_at(drawn.sea, spec, 46.45, 6.6).alpha() == 255
    assert colour_at(drawn.sea, spec, 46.1, 7.0).alpha() == 0


def test_the_first_map_does_not_wait_for_its_shading(qtbot, qapp):
    renderer = BasemapRenderer(qapp)
    shaded = []
    renderer.changed.connect(lambda: shaded.append(renderer.latest.shading is not None))
    renderer.want(spec_at(0, 10, 0))
    qtbot.waitUntil(lambda: not renderer.busy, timeout=60_000)
    renderer.close()
    assert shaded == [False, True]


def test_closer_views_are_read_only_once_that_is_allowed(qtbot, qapp, monkeypatch):
    read = []
    monkeypatch.setattr("rangescope_app.window.map.basemap._PRELOAD_MS", 0)
    monkeypatch.setattr("rangescope_app.window.map.basemap._preload", read.append)
    renderer = BasemapRenderer(qapp)
    renderer.want(spec_at(0, 10, 0))
    qtbot.waitUntil(lambda: not renderer.busy, timeout=60_000)
    qtbot.wait(20)
    assert not read
    renderer.allow_preloading()
    qtbot.waitUntil(lambda: read == [spec_at(0, 10, 0)], timeout=60_000)
    renderer.close()


def test_a_village_can_be_found_and_its_hills_show_through_the_data(user):
    user.session.store.update(species="Fringilla coelebs", week=22)
    user.search(user.window.top.place, "Hallstatt")
    user.wait(lambda: user.state.place == pytest.approx((47.56, 13.65), abs=0.02))
    user.wait_for_map()
    lats = np.linspace(47.1, 47.4, 12)
    with_hills = [user.colour_at(lat, 13.0).lightness() for lat in lats]
    user.session.store.update(backdrop="plain")
    user.wait(lambda: user.window.maps.basemaps.latest.spec.backdrop == "plain")
    user.wait_for_map()
    without = [user.colour_at(lat, 13.0).lightness() for lat in lats]
    assert np.ptp(np.subtract(with_hills, without)) > 15


@pytest.mark.parametrize("along", [-6, 0, 12, 30, 60])
def test_a_name_steps_aside_for_the_pin(open_briefly, along):
    user = open_briefly()
    user.session.store.update(camera=Camera(lat=50.6, lon=13, zoom=104, meridian=13))
    user.wait_for_map()
    number = [name.label.text for name in user.window.maps.basemaps.latest.names].index("Magdeburg")
    before = user.map.name_boxes[number]
    pin = QPointF(before.left() + along, before.center().y()).toPoint()
    user.click(user.map, pin)
    user.map.repaint()
    after = user.map.name_boxes[number]
    assert not after.intersects(QRectF(pin.x() - 9, pin.y() - 9, 18, 18))
    assert (after.topLeft() - before.topLeft()).manhattanLength() <= 24
    first_letter = user.map.grab(after.toRect()).toImage()
    assert min(first_letter.pixelColor(x, y).lightness() for x in range(10) for y in range(3, 11)) < 70
    assert max(first_letter.pixelColor(x, y).lightness() for x in range(10) for y in range(3, 11)) > 200
