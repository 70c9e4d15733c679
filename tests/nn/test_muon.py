import pytest
import torch

from declab.nn.muon import muon_step, orthogonalised


@pytest.mark.parametrize("shape", [(3, 7), (7, 3)])
@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e4])
def test_singular_values_come_near_one_and_directions_stay(shape, scale):
    u, _, vt = torch.linalg.svd(torch.randn(shape, generator=torch.Generator().manual_seed(0)), full_matrices=False)
    result = u.T @ orthogonalised(u @ torch.tensor([1, 0.2, 0.03]).diag() @ vt * scale) @ vt.T
    torch.testing.assert_close(result, result.diag().diag(), atol=1e-3, rtol=0)
    assert ((result.diag() > 0.6) & (result.diag() < 1.25)).all()


def test_a_convolution_moves_in_place_against_its_gradient():
    weight = torch.zeros(16, 4, 3, 3).to(memory_format=torch.channels_last)
    gradient = torch.empty_like(weight).normal_(generator=torch.Generator().manual_seed(0))
    muon_step(weight, gradient, torch.zeros_like(weight), 0.01, torch.float32)
    assert torch.cosine_similarity(weight.flatten(), gradient.flatten(), dim=0) < -0.8
    assert weight.square().mean().sqrt().item() == pytest.approx(0.006, rel=0.2)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_vanishing_gradients_give_vanishing_steps(precision):
    x = torch.randn(16, 128, generator=torch.Generator().manual_seed(0))
    sizes = [orthogonalised((x * 10.0**-power).to(precision)).abs().max() for power in range(50)]
    assert all(size < 1 for size in sizes)
    assert sizes[-1] == 0
