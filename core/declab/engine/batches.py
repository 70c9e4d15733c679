"""Which samples a step trains on, and how they are corrupted. Both follow from the seed and the step alone."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from declab.nn.augment import warp
from declab.nn.randomness import Dropout, batch_indices, step_generator
from declab.spec.recipes import Recipe, Stage
from declab.spec.settings import Settings


class Draw(NamedTuple):
    """Names one step's random numbers."""

    seed: int
    stage: int  # counted from the end, so that skipping the pretraining leaves the later batches as they were
    step: int


def least_confident(p: Tensor, share: float) -> Tensor:
    return p.amax(dim=1).argsort(stable=True)[: math.ceil(share * len(p))]


def choose_samples(draw: Draw, n: int, stage: Stage, doubtful: Tensor | None) -> Tensor:
    """If the stage has a focus, half of the batch comes from the doubtful samples."""
    size = stage.batch_size // 2 if stage.focus else stage.batch_size
    samples = torch.from_numpy(batch_indices(*draw, n, size))
    if doubtful is None or not stage.focus:
        return samples
    return torch.cat([samples, doubtful.cpu()[batch_indices(*draw, len(doubtful), size)]])


def corruption(draw: Draw, clean: Tensor, recipe: Recipe, stage: Stage, settings: Settings) -> tuple[Tensor, Dropout]:
    """The samples augmented, and the dropout to apply to them."""
    assert settings.noise is not None
    generator, augmented = step_generator(*draw), clean
    if recipe.augment:
        augmented = warp(clean, generator, recipe.bend, settings.any_orientation)
        augmented = augmented.contiguous(memory_format=torch.channels_last)
    return augmented, Dropout(settings.noise if stage.noise is None else stage.noise, settings.seed, generator)
