"""Local habitat in the window: its switch, the user's rasters, its layers, and the Habitat tab."""

import numpy as np
import pytest
import rasterio
from PySide6.QtCore import Qt
from rasterio.transform import from_origin

import rangescope
from rangescope.geo.viewport import MAX_ZOOM, Camera
from rangescope_app.window import storage
from rangescope_app.window.state import ViewState
from rangescope_app.window.storage import WindowSettings

QUETZAL = "Pharomachrus mocinno"
MONTEVERDE = 10.33, -84.79  # cloud forest, at about 1,400 m
COSTA_RICA = Camera(lat=10.2, lon=-84.5, zoom=108, meridian=-84.5)


@pytest.fixture
def user(open_window):
    view = ViewState(species=QUETZAL, camera=COSTA_RICA, place=MONTEVERDE, tab="habitat")
    made = open_window(WindowSettings(view=view))
    made.wait(made.window.sidebar.habitat.factors.isVisible)
    return made


@pytest.fixture(scope="module")
def regional():
    return rangescope.load(device="cpu", local_habitat=False)


def quetzal_at_monteverde(model):
    return float(model.predict(*MONTEVERDE, 22)[0, model.species.index(QUETZAL)])


def shown_value(user):
    return float(user.session.answer.at(22)[user.session.main.species])


def log_odds(value):
    return np.log(value / (1 - value))


def number_in(text):
    return float(text.split()[0].replace(",", ""))


def test_the_tab_leads_with_what_is_measured_and_its_factors_are_exact(user, starter, regional):
    panel = user.window.sidebar.habitat
    assert panel.words.text().startswith("Measured here: 1,")
    assert "evergreen broadleaf forest" in panel.words.text()
    factors = {row.title: row for row in panel.factors.rows}
    assert "inside its usual" in factors["Elevation"].words.text()
    assert "its main habitat" in factors["Land cover"].words.text()

    local_term = log_odds(quetzal_at_monteverde(starter)) - log_odds(quetzal_at_monteverde(regional))
    assert sum(row.log_odds for row in factors.values()) == pytest.approx(local_term, abs=0.02)
    assert float(panel.factors.total.multiplier.removeprefix("×")) == pytest.approx(np.exp(local_term), rel=0.06)
    assert panel.factors.chart.marked_metres == pytest.approx(1400, abs=200)
    assert panel.factors.y() < panel.gate.y() < panel.environment.y()


def test_the_gate_stays_and_the_predicted_environment_stands_beside_the_measured(user, starter):
    panel = user.window.sidebar.habitat
    explained = starter.explain(*MONTEVERDE, 22)
    assert f"The gate is {explained.gate[0, starter.species.index(QUETZAL)]:.2f}" in panel.gate.words.text()
    assert "A high gate means less habitat influence" in panel.gate.words.text()
    assert len(panel.gate.chart.curves) == 4

    elevation = panel.environment.rows[0]
    predicted = explained.environment[0, [feature.name for feature in starter.features].index("Elevation")]
    assert number_in(elevation.measured.text) == pytest.approx(1400, abs=200)
    assert number_in(elevation.predicted.text) == pytest.approx(predicted, abs=1)


def test_a_click_in_the_tab_maps_the_local_term_or_a_layer(user):
    panel = user.window.sidebar.habitat
    user.click(panel.factors.total)
    assert user.state.layer == "local"
    user.click(panel.environment, panel.environment.box(0, 0.8, 0.1).center().toPoint())
    assert user.state.layer == "environment:Elevation"
    user.click(panel.environment, panel.environment.box(0, 0.5, 0.1).center().toPoint())
    assert user.state.layer == "measured:Elevation"

    user.wait_for_map()
    lat, lon, _ = user.map.frame.lattice.centres()
    metres = np.nan_to_num(user.map.frame.values[0])
    summit = np.unravel_index(metres.argmax(), metres.shape)
    assert 2800 < metres[summit] < 3821  # Chirripó, the highest mountain of Costa Rica
    assert (lat[summit], lon[summit]) == pytest.approx((9.5, -83.5), abs=0.6)
    assert "measured" in user.map.scene.caption.scale.title


def test_the_switch_is_on_for_the_starter_and_is_kept_in_a_view(user, starter, regional, tmp_path):
    switch = user.window.top.local_habitat
    assert switch.isChecked()
    assert shown_value(user) == pytest.approx(quetzal_at_monteverde(starter), abs=1e-4)

    user.session.store.update(layer="local")
    user.click(switch)
    user.wait(lambda: user.state.local_habitat is False and user.session.habitat.result)
    assert not switch.isChecked()
    assert user.state.layer == "range"
    assert shown_value(user) == pytest.approx(quetzal_at_monteverde(regional), abs=1e-4)
    assert not user.window.sidebar.habitat.factors.isVisible()
    user.window.dialogs.save_view(str(tmp_path / "off.rangescope"))
    assert storage.read_view(tmp_path / "off.rangescope")[0].local_habitat is False

    user.click(user.window.sidebar.habitat.offer_habitat)
    user.wait(user.window.sidebar.habitat.factors.isVisible)
    assert switch.isChecked()


def test_another_model_has_it_off_until_it_is_asked_for(user, plain_path):
    switch = user.window.top.local_habitat
    user.session.store.update(species="Turdus merula", local_habitat=True)
    user.window.opener.open(str(plain_path))
    user.wait(lambda: user.state.model == str(plain_path) and user.session.answer)
    assert not switch.isChecked()
    user.press(Qt.Key.Key_H)
    user.wait(lambda: user.window.sidebar.habitat.words.text().startswith("Measured here"))
    assert switch.isChecked()
    assert not user.window.sidebar.habitat.gate.isVisible()

    user.window.opener.open("mitree")
    user.wait(lambda: not user.session.periods.weekly)
    assert not switch.isEnabled()


def test_a_finer_elevation_raster_is_read_and_a_bad_one_changes_nothing(user, tmp_path):
    (tmp_path / "bad.tif").write_text("not a raster")
    before = user.state
    user.window.opener.use_raster("elevation_raster", str(tmp_path / "bad.tif"))
    user.wait(lambda: user.window.banner.problem)
    assert "bad.tif" in user.window.banner.problem
    assert "went wrong" not in user.window.banner.problem
    assert user.state == before

    profile = {"width": 200, "height": 200, "count": 1, "dtype": "int16", "crs": "EPSG:4326"}
    with rasterio.open(
        tmp_path / "low.tif", "w", transform=from_origin(-84.9, 10.4, 0.001, 0.001), **profile
    ) as raster:
        raster.write(np.full((1, 200, 200), 120, np.int16))
    in_the_mountains = shown_value(user)
    user.window.opener.use_raster("elevation_raster", str(tmp_path / "low.tif"))
    user.wait(lambda: user.window.sidebar.habitat.words.text().startswith("Measured here: 120 m"))
    assert shown_value(user) < in_the_mountains / 2

    user.choose("rasters", "Stop using low.tif")
    user.wait(lambda: user.window.sidebar.habitat.words.text().startswith("Measured here: 1,"))


def test_the_map_says_when_it_is_zoomed_past_the_models_detail(user):
    user.wait_for_map()
    assert not user.map.scene.caption.zoom_warning
    user.session.store.update(camera=Camera(lat=10.3, lon=-84.8, zoom=MAX_ZOOM - 8, meridian=-84.8))
    assert user.map.scene.caption.zoom_warning.endswith("about 4 km")


def test_a_model_with_nothing_to_explain_offers_the_starter(open_window, plain_path):
    user = open_window(WindowSettings(view=ViewState(model=str(plain_path), tab="habitat", place=(50, 12))))
    panel = user.window.sidebar.habitat
    user.wait(panel.offer_starter.isVisible)
    assert "has no habitat head" in panel.words.text()
    user.click(panel.offer_starter)
    user.wait(panel.gate.isVisible)
    assert user.state.model == "starter"


def test_the_words_follow_a_mountain_bird_through_its_seasons(open_window):
    engadin = 46.5, 9.9
    user = open_window(WindowSettings(view=ViewState(species="Anthus spinoletta", place=engadin, tab="habitat")))
    factors = user.window.sidebar.habitat.factors
    user.wait(factors.isVisible)
    elevation = factors.rows[0]
    assert "inside its usual" in elevation.words.text()
    in_summer = elevation.log_odds

    user.session.store.update(week=2)
    user.wait(lambda: elevation.words.text().endswith("when wintering"))
    assert "above its usual" in elevation.words.text()
    assert elevation.log_odds < in_summer - 2
