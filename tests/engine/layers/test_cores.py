import threading
from itertools import islice

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from tests.support.limited import PTARMIGAN, SWALLOW, plain_values

import rangescope
from rangescope.geo.viewport import Camera, Viewport
from rangescope.layers.catalogue import Layer
from rangescope.layers.cores import Cores, on_one_core
from rangescope.layers.pieces import joined, pieces_of
from rangescope.layers.tiles import TileCache

LATTICE = Viewport(Camera(lat=48, lon=0, zoom=80, meridian=0), 400, 300).lattice(8)


@pytest.fixture(params=[1, 2, 3])
def core_count(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


def threads_of_a_new_thread():
    counts = []
    thread = threading.Thread(target=lambda: counts.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    return counts[0]


def test_each_step_has_one_core_and_other_work_keeps_them_all(core_count):
    assert set(Cores().map(lambda _: torch.get_num_threads(), range(20))) == {1}
    assert torch.get_num_threads() == threads_of_a_new_thread() == core_count


def test_results_come_in_order_from_steps_that_run_together(core_count):
    together = threading.Barrier(core_count, timeout=60)

    def work(number):
        together.wait()  # passed only if every core has a step
        return -number

    assert list(Cores().map(work, range(12))) == [-number for number in range(12)]


def test_a_paused_job_has_begun_only_a_few_steps(core_count):
    numbers = iter(range(100))
    results = Cores().map(str, numbers)
    assert next(results) == "0"
    assert next(numbers) <= core_count + 1


def test_a_step_that_fails_fails_its_job(core_count):
    results = Cores().map(lambda number: 6 // number, [3, 2, 0, 1])
    assert list(islice(results, 2)) == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_the_cores_are_given_back_at_every_pause_and_after_a_failure(core_count):
    def steps():
        yield torch.get_num_threads()
        raise ValueError

    job = on_one_core(steps())
    assert next(job) == 1
    assert torch.get_num_threads() == core_count
    with pytest.raises(ValueError):
        next(job)
    assert torch.get_num_threads() == core_count


def test_frames_hold_the_plain_values_on_any_number_of_cores(limited, core_count, monkeypatch):
    monkeypatch.setattr(limited.evaluator, "block_rows", 500)  # so that steps end within tiles
    positions, footprints = joined(pieces_of(LATTICE, land_only=False))
    expected = plain_values(limited, footprints, [30, 2])
    cache = TileCache()
    for species in (SWALLOW, PTARMIGAN, SWALLOW):  # the last comes from kept tiles
        steps = on_one_core(cache.frames(limited, Layer.of(limited.info, "range", species), LATTICE, [30, 2], False))
        found = [frame.values[0].ravel()[positions] for frame in steps if frame]
        assert_allclose(found, expected[..., species], atol=1e-3)


def test_mitree_maps_on_any_number_of_cores_as_its_plain_network_does(core_count):
    model = rangescope.load("mitree", device="cpu")._model
    lattice = Viewport(Camera(lat=32, lon=-112, zoom=85, meridian=-112), 200, 200).lattice(8)
    layer = Layer.of(model.info, "range", "Mourning Dove")
    (frame,) = filter(None, on_one_core(TileCache().frames(model, layer, lattice, model.info.weeks[:1], False)))

    lat, lon = (degrees.ravel().astype(np.float32).astype(float) for degrees in lattice.centres()[:2])
    chips = model.inputs.cut(lat, lon)
    plain = model.evaluator.network(chips.batch(model.evaluator.needs, torch.device("cpu"))).sigmoid()
    assert 0.1 < chips.covered().mean() < 0.9  # the view takes in the sea and Mexico
    assert_allclose(frame.values.ravel(), np.where(chips.covered(), plain[:, layer.species], np.nan), atol=1e-3)
