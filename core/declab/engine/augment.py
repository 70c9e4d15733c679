"""A random affine map for each image of a batch."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

# Largest turn (radians), shear, log zoom of each axis, and shift along each axis (as a share of half a side).
_REACH = np.array([0.2, 0.15, 0.12, 0.12, 0.16, 0.16], dtype=np.float32)


def warp(images: Tensor, generator: np.random.Generator, strength: float) -> Tensor:
    n, _, height, width = images.shape
    draws = generator.uniform(-strength, strength, (6, n)).astype(np.float32) * _REACH[:, None]
    turn, shear, zoom_x, zoom_y, shift_x, shift_y = draws
    x_row = [np.exp(zoom_x) * np.cos(turn), shear - np.sin(turn), shift_x]
    y_row = [np.sin(turn), np.exp(zoom_y) * np.cos(turn), shift_y]
    maps = torch.from_numpy(np.stack(x_row + y_row, axis=1)).to(images.device)  # (n, 6)
    # One matrix product; affine_grid gives the same grid 25 times more slowly.
    grid = (maps.view(-1, 3) @ _pixel_centres(height, width, images.device)).view(n, 2, height, width)
    return F.grid_sample(images, grid.permute(0, 2, 3, 1), padding_mode="zeros", align_corners=False)


@lru_cache(maxsize=4)
def _pixel_centres(height: int, width: int, device: torch.device) -> Tensor:
    y, x = torch.meshgrid(*((2 * torch.arange(side) + 1) / side - 1 for side in (height, width)), indexing="ij")
    return torch.stack([x, y, torch.ones_like(x)]).flatten(1).to(device)
