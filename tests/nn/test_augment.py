import numpy as np
import torch

from declab.nn import augment
from declab.nn.augment import warp


def dots(n, row, column, shape=(32, 48)):
    images = torch.zeros(n, 1, *shape)
    images[:, :, row - 1 : row + 1, column - 1 : column + 1] = 1
    return images


def offsets(images):
    """Each image's centre of mass, in pixels from its middle."""
    weights = images[:, 0] / images.sum(dim=(1, 2, 3))[:, None, None]
    rows, columns = (torch.arange(side) - (side - 1) / 2 for side in images.shape[2:])
    return torch.stack([weights.sum(dim=2) @ rows, weights.sum(dim=1) @ columns], dim=1)


def test_with_no_reach_it_changes_nothing(monkeypatch):
    monkeypatch.setattr(augment, "_REACH", np.zeros(6))
    images = torch.rand(3, 2, 9, 14, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(warp(images, np.random.default_rng(0)), images, atol=1e-5, rtol=0)


def test_each_image_gets_its_own_small_shift():
    moved = offsets(warp(dots(300, 16, 24), np.random.default_rng(0))) / torch.tensor([16, 24])
    assert (moved.std(dim=0) > 0.07).all()
    assert moved.abs().max() < 0.25


def test_any_orientation_turns_all_the_way_round_without_stretching(monkeypatch):
    monkeypatch.setattr(augment, "_REACH", np.zeros(6))
    moved = offsets(warp(dots(200, 16, 34), np.random.default_rng(0), any_orientation=True))
    torch.testing.assert_close(moved.norm(dim=1), torch.full((200,), 10.0), atol=0.2, rtol=0)
    assert len({tuple(signs) for signs in (moved > 0).tolist()}) == 4
