"""A random affine map, and perhaps a gentle bend, for each image of a batch."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

# Largest turn (radians), shear, log zoom of each axis, and shift along each axis (as a share of half a side).
_REACH = np.array([0.2, 0.15, 0.12, 0.12, 0.16, 0.16])


def warp(images: Tensor, generator: np.random.Generator, bend: float = 0.0, any_orientation: bool = False) -> Tensor:
    n, _, height, width = images.shape
    turn, shear, zoom_x, zoom_y, shift_x, shift_y = generator.uniform(-1, 1, (6, n)) * _REACH[:, None]
    x_row = [np.exp(zoom_x) * np.cos(turn), shear - np.sin(turn), shift_x]
    y_row = [np.sin(turn), np.exp(zoom_y) * np.cos(turn), shift_y]
    affine = np.stack(x_row + y_row, axis=1).reshape(2 * n, 3)
    if any_orientation:
        angle, mirror = generator.uniform(-np.pi, np.pi, n), generator.choice([-1, 1], n)
        aspect = width / height  # the grid runs from -1 to 1 along both sides
        spin = np.stack(
            [mirror * np.cos(angle), -mirror * np.sin(angle) / aspect, np.sin(angle) * aspect, np.cos(angle)], axis=1
        )
        affine = (spin.reshape(n, 2, 2) @ affine.reshape(n, 2, 3)).reshape(2 * n, 3)
    maps = np.hstack([affine, generator.uniform(-bend, bend, (2 * n, 8))]).astype(np.float32)
    # One matrix product takes 0.05 ms for 128 digits, where affine_grid takes 0.6 ms and cannot bend.
    grid = (torch.from_numpy(maps).to(images.device) @ _basis(height, width, images.device)).view(n, 2, height, width)
    return F.grid_sample(images, grid.permute(0, 2, 3, 1), padding_mode="zeros", align_corners=False)


@lru_cache(maxsize=4)
def _basis(height: int, width: int, device: torch.device) -> Tensor:
    """(11, pixels): x, y and 1 for the affine map, then eight slow waves for the bend."""
    y, x = torch.meshgrid(*((2 * torch.arange(side) + 1) / side - 1 for side in (height, width)), indexing="ij")
    across, down = ([(torch.pi * axis).sin(), (torch.pi * axis).cos()] for axis in (x, y))
    waves = [*across, *down, *(a * b for a in across for b in down)]
    return torch.stack([x, y, torch.ones_like(x), *waves]).flatten(1).to(device)
