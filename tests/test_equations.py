import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from declab.equations import (
    balanced_target,
    kl_divergence,
    log_softmax_assignment,
    neighbours_mean,
    sharpened_target,
    soft_assignment,
)


def tensor(*rows):
    return torch.tensor(rows, dtype=torch.float64)


Z, CENTROIDS = tensor([0, 0]), tensor([1, 0], [0, 3])  # squared distances 1 and 9
Q = tensor([0.8, 0.2], [0.6, 0.4])  # frequencies 1.4 and 0.6


def test_q_with_alpha_1():
    assert_close(soft_assignment(Z, CENTROIDS, 1), tensor([5 / 6, 1 / 6]))  # kernels 1/2 and 1/10


def test_q_with_alpha_3():
    assert_close(soft_assignment(Z, CENTROIDS, 3), tensor([0.9, 0.1]))  # kernels 9/16 and 1/16


def test_q_with_alpha_1000():
    odds = (1.009 / 1.001) ** 500.5
    assert_close(soft_assignment(Z, CENTROIDS, 1000), tensor([odds / (1 + odds), 1 / (1 + odds)]))


def test_a_large_alpha_survives_far_centroids():
    q = soft_assignment(torch.zeros(1, 2), torch.tensor([[300.0, 0], [0, 400]]), 1000)
    assert q.tolist() == [[1, 0]]


def test_softmax_head():
    assert_close(log_softmax_assignment(tensor([1, 0]), tensor([math.log(3), 5], [0, 5])).exp(), tensor([0.75, 0.25]))


def test_sharpened_target():
    # .64/1.4 : .04/.6 = 48 : 7 and .36/1.4 : .16/.6 = 27 : 28
    assert_close(sharpened_target(Q), tensor([48 / 55, 7 / 55], [27 / 55, 28 / 55]))


def test_balanced_target():
    q = tensor([0.9, 0.1], [0.7, 0.3])  # frequencies 1.6 and 0.4, whose roots are 2 : 1
    assert_close(balanced_target(q), tensor([9 / 11, 2 / 11], [7 / 13, 6 / 13]))


def test_balanced_target_leaves_q_alone_when_sizes_match_the_prior():
    assert_close(balanced_target(Q, tensor(7, 3)), Q)


def test_kl_is_the_mean_over_rows():
    p = tensor([1, 0], [0.5, 0.5])
    by_hand = (math.log(1 / 0.8) + 0.5 * math.log(0.5 / 0.6) + 0.5 * math.log(0.5 / 0.4)) / 2
    assert kl_divergence(p, Q).item() == pytest.approx(by_hand)


@pytest.mark.parametrize("alpha", [0.5, 1, 4, 1000])
def test_autograd_matches_the_closed_form(alpha):
    generator = torch.Generator().manual_seed(0)
    z, mu = (torch.randn(n, 3, generator=generator, dtype=torch.float64, requires_grad=True) for n in (7, 4))
    q = soft_assignment(z, mu, alpha)
    p = sharpened_target(q).detach()
    on_z, on_mu = torch.autograd.grad(len(z) * kl_divergence(p, q), [z, mu])
    offsets = z[:, None] - mu
    terms = ((alpha + 1) / alpha * (p - q) / (1 + offsets.square().sum(2) / alpha))[:, :, None] * offsets
    assert_close(on_z, terms.sum(1))
    assert_close(on_mu, -terms.sum(0))


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 8), st.floats(0.01, 1000), st.floats(0.1, 100))
def test_properties(seed, n, k, alpha, spread):
    generator = torch.Generator().manual_seed(seed)
    z, mu = (spread * torch.randn(count, 3, generator=generator, dtype=torch.float64) for count in (n, k))
    q = soft_assignment(z, mu, alpha)
    assert torch.equal(q.argmax(1), torch.cdist(z, mu).argmin(1))
    for rows in (q, sharpened_target(q), balanced_target(q)):
        assert_close(rows.sum(1), torch.ones(n, dtype=torch.float64))
        assert kl_divergence(rows, q) > -1e-12
    assert kl_divergence(q, q).item() == pytest.approx(0, abs=1e-12)


def test_the_neighbours_mean_by_hand():
    q = torch.tensor([[1.0, 0.0], [0.5, 0.5], [0.1, 0.9]])
    mean = neighbours_mean(q, torch.tensor([[1, 2], [0, 2], [0, 1]]))
    torch.testing.assert_close(mean, torch.tensor([[0.3, 0.7], [0.55, 0.45], [0.75, 0.25]]))
