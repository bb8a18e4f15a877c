"""Muon's step against the singular value decomposition."""

import pytest
import torch

from rangescope.training import muon


@pytest.mark.parametrize("in_bfloat16", [False, True])
@pytest.mark.parametrize("shape", [(24, 64), (64, 24)])
def test_a_step_follows_the_gradients_singular_vectors(monkeypatch, shape, in_bfloat16):
    monkeypatch.setattr(muon, "_HAS_BFLOAT16", in_bfloat16)
    matrix = torch.zeros(shape)
    matrix.grad = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    muon.Muon([matrix], learning_rate=1, weight_decay=0).step()
    left, _, right = torch.linalg.svd(matrix.grad, full_matrices=False)
    assert torch.cosine_similarity(matrix.flatten(), -(left @ right).flatten(), dim=0) > 0.97
    assert matrix.square().mean().sqrt() == pytest.approx(0.2, rel=0.25)
