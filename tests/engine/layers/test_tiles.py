import numpy as np
import pytest
from numpy.testing import assert_allclose

from rangescope.geo.viewport import Camera, Viewport
from rangescope.layers.catalogue import Layer
from rangescope.layers.tiles import TileCache

VIEW = Viewport(Camera(lat=45, lon=-75, zoom=80, meridian=-75), 400, 300)


def frames(cache, model, species, weeks, viewport=VIEW, land_only=False, name="range"):
    layer = Layer.of(model.info, name, species)
    return [frame for frame in cache.frames(model, layer, viewport.lattice(8), weeks, land_only) if frame]


@pytest.fixture
def encoded(starter_model, monkeypatch):
    """How many cell-weeks each call of the encoder is asked for."""
    counts, encode = [], starter_model.evaluator.encode

    def counting(lat, lon, weeks):
        counts.append(len(lat) * len(weeks))
        return encode(lat, lon, weeks)

    monkeypatch.setattr(starter_model.evaluator, "encode", counting)
    return counts


@pytest.mark.parametrize("camera", [VIEW.camera, Camera("globe", 60, 170), Camera("mercator", lon=180)])
def test_frames_hold_the_values_at_their_cells(starter, starter_model, camera):
    cache, viewport = TileCache(), Viewport(camera, 400, 300)
    lat, lon, inside = viewport.lattice(8).centres()
    for species in ("Barn Swallow", "Mallard"):  # the second comes from kept latents
        for frame in frames(cache, starter_model, species, [30, 2], viewport):
            expected = starter.predict(lat[inside], lon[inside], frame.week)[:, starter.species.index(species)]
            assert_allclose(frame.values[0][inside], expected, atol=4e-3)  # within one step of an 8-bit colour
            assert np.isnan(frame.values[0][~inside]).all()


def test_only_new_cells_are_encoded(starter_model, encoded):
    cache = TileCache()
    frames(cache, starter_model, "Barn Swallow", [22], land_only=True)
    land = sum(encoded)
    frames(cache, starter_model, "Mallard", [22], land_only=True, name="gate")
    assert sum(encoded) == land
    frames(cache, starter_model, "Mallard", [22])
    assert land < sum(encoded) == np.prod(VIEW.lattice(8).shape)
    encoded.clear()
    frames(cache, starter_model, "Mallard", [22], Viewport(VIEW.panned(128, 0), 400, 300))
    assert sum(encoded) == VIEW.lattice(8).shape[0] * 16


def test_the_budget_holds_and_changes_no_answer(starter_model):
    small = TileCache(3_000_000)
    for species in ("Barn Swallow", "Mallard"):
        tight, roomy = (frames(cache, starter_model, species, range(1, 13)) for cache in (small, TileCache()))
        assert_allclose([one.values for one in tight], [one.values for one in roomy], atol=4e-3)
        assert 2_000_000 < small.used_bytes <= 3_000_000


def test_a_frame_moves_to_another_projection(starter_model):
    globe = Viewport(Camera("globe", 45, -75, 82), 400, 300)
    (flat,), (direct,) = (frames(TileCache(), starter_model, "Wood Thrush", [22], view) for view in (VIEW, globe))
    assert np.nanmean(np.abs(flat.on(globe.lattice(8)).values - direct.values)) < 0.03
