import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from tests.support.limited import ISLANDER, ISLET, PTARMIGAN, SWALLOW, plain_values

from rangescope.geo.footprints import Footprints
from rangescope.geo.viewport import Camera, Viewport
from rangescope.habitat import layers as habitat_layers
from rangescope.habitat.blocks import BlockReader
from rangescope.layers import tiles
from rangescope.layers.catalogue import Layer, layer_kinds
from rangescope.layers.looking_ahead import read_ahead
from rangescope.layers.readout import footprint_values
from rangescope.layers.selection import Selection
from rangescope.layers.steps import finish
from rangescope.layers.tiles import TileCache

VIEW = Viewport(Camera(lat=48, lon=0, zoom=80, meridian=0), 400, 300)
ONE_COLOUR_STEP = 4e-3


def frames(cache, model, species, weeks, viewport=VIEW, land_only=False, name="range"):
    layer = Layer.of(model.info, name, species)
    return [frame for frame in cache.frames(model, layer, viewport.lattice(8), weeks, land_only) if frame]


def cells_of(lattice):
    lat, lon, inside = lattice.centres()
    shrinking = np.cos(np.radians(lat[inside])) if lattice.projection.name == "mercator" else 1
    return Footprints.at(lat[inside], lon[inside], lattice.step * 6371.0072 * shrinking), inside


@pytest.fixture
def encoded(limited, monkeypatch):
    return count_encoded(limited, monkeypatch)


def count_encoded(model, monkeypatch):
    """How many cell-weeks each call of the encoder is asked for."""
    counts = []
    encode = model.evaluator.encode

    def counting(lat, lon, weeks):
        counts.append(len(lat) * len(weeks))
        return encode(lat, lon, weeks)

    monkeypatch.setattr(model.evaluator, "encode", counting)
    return counts


@pytest.mark.parametrize("camera", [VIEW.camera, Camera("globe", 60, 20), Camera("mercator", lon=180)])
def test_frames_hold_the_values_of_their_cells(model, camera):
    cache = TileCache()
    viewport = Viewport(camera, 400, 300)
    footprints, inside = cells_of(viewport.lattice(8))
    expected = plain_values(model, footprints, [30, 2])
    for species in (SWALLOW, PTARMIGAN):  # the second comes from kept tiles
        for frame, of_week in zip(frames(cache, model, species, [30, 2], viewport), expected, strict=True):
            assert_allclose(frame.values[0][inside], of_week[:, species], atol=ONE_COLOUR_STEP)
            assert np.isnan(frame.values[0][~inside]).all()


@pytest.mark.parametrize("camera", [Camera("equal-earth", 57.6, 10.3, 118, 10), Camera("mercator", 43.5, 7.5, 124, 7)])
@pytest.mark.parametrize("source", ["starter", "march"])
def test_a_close_view_encodes_few_places_and_keeps_its_colours(request, monkeypatch, source, camera):
    model = request.getfixturevalue(source)._model
    viewport = Viewport(camera, 400, 300)
    lattice = viewport.lattice(8)
    footprints, inside = cells_of(lattice)
    cache = TileCache()
    encoded = count_encoded(model, monkeypatch)
    frames(cache, model, "Mallard", [22], viewport)
    assert 0 < sum(encoded) < len(footprints) / 5
    for species in ("Barn Swallow", "Mallard"):  # the second comes from kept tiles
        expected = footprint_values(model, Selection.of(model.info, "range", species, [22, 40]), footprints)[0]
        found = np.array([frame.values[0][inside] for frame in frames(cache, model, species, [22, 40], viewport, True)])
        assert np.isfinite(found).mean() > 0.5
        assert np.nanquantile(np.abs(found - expected), 0.999) < 2 * ONE_COLOUR_STEP


def test_every_layer_maps_as_it_exports_and_has_colours(model):
    viewport = Viewport(VIEW.camera, 100, 100)
    footprints, inside = cells_of(viewport.lattice(8))
    for name, kind in layer_kinds(model.info).items():
        layer = Layer.of(model.info, name, SWALLOW)
        (frame,) = frames(TileCache(), model, SWALLOW, [22], viewport, name=name)
        expected = footprint_values(model, Selection.single(model.info, layer, [22]), footprints)[0, 0]
        assert np.isclose(frame.values[0][inside], expected, atol=1e-3, rtol=1e-3, equal_nan=True).mean() > 0.99, name
        assert pickle.loads(pickle.dumps(layer)) == layer  # as it travels to the worker
        assert len(frame.values) == (2 if kind.fades else 1)
        assert layer.colours(model.info, "plasma", dark=False).pixels(frame.values)[..., 3].any(), name
        assert layer.format(model.info, float(np.nanmax(expected))) != "Not covered"


def test_only_new_cells_are_encoded(limited, encoded):
    cache = TileCache()
    frames(cache, limited, SWALLOW, [22], land_only=True, name="gate")
    land = sum(encoded)
    frames(cache, limited, PTARMIGAN, [22], land_only=True)
    assert sum(encoded) == land
    frames(cache, limited, PTARMIGAN, [22], name="gate")
    assert land < sum(encoded) == np.prod(VIEW.lattice(8).shape)
    encoded.clear()
    frames(cache, limited, PTARMIGAN, [22], Viewport(VIEW.panned(128, 0), 400, 300), name="gate")
    assert sum(encoded) == VIEW.lattice(8).shape[0] * 16


def test_a_frame_that_is_dropped_midway_keeps_its_finished_tiles(limited, monkeypatch):
    monkeypatch.setattr(limited.evaluator, "block_rows", 1024)
    cache = TileCache()
    dropped = cache.frames(limited, Layer.of(limited.info, "gate", SWALLOW), VIEW.lattice(8), [22], False)
    while not cache.used_bytes:
        next(dropped)
    dropped.close()
    afterwards = count_encoded(limited, monkeypatch)
    frames(cache, limited, SWALLOW, [22], name="gate")
    assert 0 < sum(afterwards) < np.prod(VIEW.lattice(8).shape)


def test_the_land_is_measured_once_for_every_species_and_week(limited, encoded, monkeypatch):
    model = limited.with_local_habitat()
    measured = []
    measure = model.habitat.measure
    monkeypatch.setattr(model.habitat, "measure", lambda cells: measured.append(len(cells)) or measure(cells))
    cache = TileCache()
    finish(cache.fill(limited, VIEW.lattice(8), range(1, 23), land_only=False))
    encoded.clear()
    frames(cache, model, SWALLOW, [22])
    assert not encoded
    frames(cache, model, PTARMIGAN, range(1, 13))
    assert sum(measured) == np.prod(VIEW.lattice(8).shape)


def test_the_budget_holds_and_changes_no_answer(model):
    small = TileCache(1_500_000)
    for species in (SWALLOW, PTARMIGAN):
        tight = frames(small, model, species, range(1, 13))
        roomy = frames(TileCache(), model, species, range(1, 13))
        assert_allclose([one.values for one in tight], [one.values for one in roomy], atol=ONE_COLOUR_STEP)
        assert 1_000_000 < small.used_bytes <= 1_500_000


def test_a_frame_moves_to_another_projection(limited):
    globe = Viewport(Camera("globe", 48, 0, 82), 400, 300)
    (flat,) = frames(TileCache(), limited, SWALLOW, [22])
    (direct,) = frames(TileCache(), limited, SWALLOW, [22], globe)
    error = np.nanmean(np.abs(flat.on(globe.lattice(8)).values - direct.values))
    assert error < 0.1 * np.nanmean(direct.values)


def test_only_cells_within_the_range_limit_are_encoded_until_the_rest_is_filled_in(limited, encoded):
    cache = TileCache()
    viewport = Viewport(Camera("mercator", *ISLET, 92, 8), 200, 200)
    (frame,) = frames(cache, limited, ISLANDER, [22], viewport)
    assert 0 < sum(encoded) == np.count_nonzero(frame.values) < 10
    finish(cache.fill(limited, viewport.lattice(8), [22], land_only=False))
    encoded.clear()
    (frame,) = frames(cache, limited, SWALLOW, [22], viewport)
    assert frame.values.min() > 0 and not encoded


def test_filling_in_stops_when_the_budget_is_spent(limited, encoded):
    finish(TileCache(1_500_000).fill(limited, VIEW.lattice(8), range(1, 49), land_only=False))
    assert 0 < sum(encoded) <= np.prod(VIEW.lattice(8).shape) * tiles.WEEKS_AT_ONCE


def playable(model, species, viewport):
    layer = Layer.of(model.info, "range", species)
    found = TileCache().playable_frames(model, layer, viewport.lattice(8), [10, 22], land_only=True)
    return [frame for frame in found if frame]


def test_a_long_year_comes_first_as_drafts_that_are_near_the_real_frames(starter, monkeypatch):
    model = starter._model
    viewport = Viewport(Camera(lat=48, lon=10, zoom=88, meridian=10), 300, 200)
    real = playable(model, "Barn Swallow", viewport)
    monkeypatch.setattr(tiles, "_QUICK_YEAR", 0)
    drafts = playable(model, "Barn Swallow", viewport)
    assert [(frame.week, frame.draft) for frame in real + drafts] == [(10, False), (22, False), (10, True), (22, True)]
    assert np.nanmean(np.abs(drafts[1].values - real[1].values)) < 0.1 * np.nanmean(real[1].values)


def test_without_range_limits_a_draft_has_the_likely_tiles_and_leaves_the_others_blank(march, monkeypatch):
    viewport = Viewport(Camera(), 1400, 800)
    _, real = playable(march._model, "Wood Thrush", viewport)
    monkeypatch.setattr(tiles, "_QUICK_YEAR", 0)
    _, draft = playable(march._model, "Wood Thrush", viewport)
    drawn = np.isfinite(draft.values)
    assert draft.draft and drawn.sum() < 0.5 * np.isfinite(real.values).sum()
    assert np.abs(draft.values - real.values)[drawn].sum() < 0.2 * np.nansum(real.values)
    assert real.values[drawn].sum() > 0.9 * np.nansum(real.values)


def test_a_slow_picture_comes_first_as_a_draft_which_is_exact_where_tiles_were_kept(limited, monkeypatch):
    monkeypatch.setattr(tiles, "_QUICK_DRAFTED_PICTURE", 0)
    cache = TileCache()
    close = Viewport(Camera(lat=48, lon=10, zoom=92, meridian=10), 300, 200)
    frames(cache, limited, SWALLOW, [22], close)
    panned = Viewport(close.panned(128, 0), 300, 200)
    layer = Layer.of(limited.info, "range", SWALLOW)
    found = cache.previewed_frame(limited, layer, panned.lattice(8), 22, False, panned.lattice(16))
    draft, real = [frame for frame in found if frame]
    assert (draft.draft, real.draft) == (True, False) and draft.lattice == real.lattice == panned.lattice(8)
    assert np.array_equal(draft.values[..., :-16], real.values[..., :-16])
    assert 0 < np.abs(draft.values - real.values).max() < 0.05


def test_unmeasured_ground_comes_first_as_a_coarse_draft_and_measured_ground_does_not(starter, monkeypatch):
    monkeypatch.setattr(tiles, "_QUICK_DRAFTED_PICTURE", 0)
    monkeypatch.setattr(tiles, "_QUICK_NEW_CELLS", 0)
    model = starter._model
    cache = TileCache()
    viewport = Viewport(Camera(lat=48, lon=10, zoom=88, meridian=10), 300, 200)
    fine = viewport.lattice(8)
    coarse = viewport.lattice(16)
    layer = Layer.of(model.info, "range", "Barn Swallow")

    def pictures(week):
        return [frame for frame in cache.previewed_frame(model, layer, fine, week, False, coarse) if frame]

    found = pictures(22)
    assert [(frame.lattice, frame.draft) for frame in found] == [(coarse, True), (fine, True), (fine, False)]
    footprints, inside = cells_of(coarse)
    expected = footprint_values(model, Selection.single(model.info, layer, [22]), footprints)[0, 0]
    assert np.abs(found[0].values[0][inside] - expected).mean() < 0.15 * expected.mean()
    assert [frame.lattice for frame in pictures(23)] == [fine, fine]


def test_once_a_view_is_measured_no_species_measures_it_again(starter, monkeypatch):
    model = starter._model
    cache = TileCache()
    finish(cache.measure(model, VIEW.lattice(8)))
    with monkeypatch.context() as patch:
        patch.setattr(type(model.habitat), "measure", lambda *_: pytest.fail("it was measured again"))
        (frame,) = frames(cache, model, "Barn Swallow", [22], land_only=True)
    footprints, inside = cells_of(frame.lattice)
    expected = footprint_values(model, Selection.of(model.info, "range", "Barn Swallow", [22]), footprints)[0, 0]
    assert np.nanmax(np.abs(frame.values[0][inside] - expected)) < ONE_COLOUR_STEP


def first_picture(cache, model, species, viewport, week):
    layer = Layer.of(model.info, "range", species)
    found = cache.previewed_frame(model, layer, viewport.lattice(4), week, True, viewport.lattice(8))
    return next(filter(None, found))


@pytest.mark.parametrize(
    ("species", "camera"),
    [
        ("Barn Swallow", Camera("equal-earth", 45, 10, 74, 10)),
        ("Common Raven", Camera("mercator", 64, 180, 72, 180)),
        ("Common Raven", Camera("globe", 68, -100, 76)),
    ],
)
def test_once_prepared_a_draft_of_any_view_needs_no_encoder(starter, monkeypatch, prepared, species, camera):
    model = starter._model
    viewport = Viewport(camera, 500, 300)
    encoded = count_encoded(model, monkeypatch)
    draft = first_picture(prepared, model, species, viewport, 23)
    footprints, inside = cells_of(viewport.lattice(4))
    assert draft.draft and draft.lattice == viewport.lattice(4) and sum(encoded) < 0.02 * len(footprints)
    expected = footprint_values(model, Selection.of(model.info, "range", species, [23]), footprints)[0, 0]
    assert np.nansum(np.abs(draft.values[0][inside] - expected)) < 0.12 * expected.sum()


@pytest.fixture(scope="module")
def prepared(starter):
    cache = TileCache()
    finish(cache.prepare_drafts(starter._model, [23]))
    return cache


def test_a_year_of_drafts_encodes_a_few_weeks_and_serves_the_next_species(starter, monkeypatch):
    model = starter._model
    lattice = Viewport(Camera(lat=50, lon=20, zoom=84, meridian=20), 300, 200).lattice(4)
    footprints, inside = cells_of(lattice)
    cache = TileCache()
    encoded = count_encoded(model, monkeypatch)

    def year(species):
        found = cache.playable_frames(model, Layer.of(model.info, "range", species), lattice, range(1, 49), False)
        return np.array([frame.values[0][inside] for frame in found if frame])

    drafts = year("Barn Swallow")
    assert sum(encoded) < 4 * len(footprints)
    encoded.clear()
    year("Mallard")
    assert not encoded
    expected = footprint_values(model, Selection.of(model.info, "range", "Barn Swallow"), footprints[::7])[0]
    assert np.abs(drafts[:, ::7] - expected).mean(axis=1).max() < 0.15 * expected.mean(axis=1).max()


def test_looking_ahead_reads_what_a_zoom_needs(starter, monkeypatch):
    model = starter._model
    habitat_layers._reader.cache_clear()
    viewport = Viewport(Camera(lat=48, lon=25, zoom=84, meridian=25), 500, 300)
    finish(read_ahead(model, viewport.lattice(4)))
    monkeypatch.setattr(BlockReader, "_load", lambda *_: pytest.fail("a file was read"))
    closer = Viewport(viewport.zoomed(12, 250, 150), 500, 300)
    assert np.nanmax(first_picture(TileCache(), model, "Barn Swallow", closer, 22).values) > 0.1
