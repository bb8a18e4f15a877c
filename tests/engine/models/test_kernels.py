"""oneDNN's operators are private to PyTorch. If a release changes them, the plain layers take over."""

import pytest
import torch
from numpy.testing import assert_allclose

import rangescope
from rangescope.models.kernels import onednn
from rangescope.models.kernels.swapping import frozen
from rangescope.models.mitree.resnet import ResNetTrunk

pytestmark = pytest.mark.skipif(not onednn._BUILT_IN, reason="this PyTorch has no oneDNN for this processor")
TWO_YEARS = [*range(1, 49)] * 2  # too many points for the plain layers, which take the few


@pytest.fixture(autouse=True)
def probe_afresh():
    probes = onednn._products_work, onednn._convolutions_work
    for probe in probes:
        probe.cache_clear()
    yield
    for probe in probes:
        probe.cache_clear()


def gone(*arguments):
    raise RuntimeError("no such operator")


def test_this_pytorch_passes_both_probes():
    assert onednn._products_work()
    assert onednn._convolutions_work()


@pytest.mark.parametrize("fault", ["gone", "another GELU"])
def test_a_changed_product_changes_no_value(plain_path, monkeypatch, fault):
    expected = rangescope.load(plain_path, "cpu").predict(50, 12, TWO_YEARS)
    real = torch.ops.mkldnn._linear_pointwise

    def approximate(x, weight, bias, operation, scalars, variant):
        return real(x, weight, bias, operation, scalars, variant and "tanh")

    onednn._products_work.cache_clear()
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", gone if fault == "gone" else approximate)
    assert not onednn.is_available(torch.device("cpu"))
    assert_allclose(rangescope.load(plain_path, "cpu").predict(50, 12, TWO_YEARS), expected, atol=1e-5)


def test_a_missing_convolution_changes_no_value(monkeypatch):
    torch.manual_seed(0)
    plain = ResNetTrunk(3).eval().requires_grad_(False)
    image = torch.randn(2, 3, 32, 32)
    monkeypatch.setattr(torch.ops.mkldnn, "_convolution_pointwise", gone)
    fallen_back = frozen(ResNetTrunk(3), plain.state_dict(), torch.device("cpu"))
    assert_allclose(fallen_back(image), plain(image), atol=1e-5)
