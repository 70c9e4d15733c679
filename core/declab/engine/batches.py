"""Which samples a step trains on, and how they are corrupted. Both follow from the seed and the step alone."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from declab.nn.augment import warp
from declab.nn.randomness import Dropout, batch_indices, step_generator
from declab.spec.guidance import Guidance
from declab.spec.recipes import Recipe, Stage
from declab.spec.settings import Settings
from declab.spec.snapshots import Array

_PINS_PER_BATCH = 8


class Draw(NamedTuple):
    """Names one step's random numbers."""

    seed: int
    stage: int  # counted from the end, so that skipping the pretraining leaves the later batches as they were
    step: int


def least_confident(p: Tensor, share: float, guidance: Guidance) -> Tensor:
    ranked = p.amax(dim=1).argsort(stable=True).cpu()
    return ranked[torch.from_numpy(~np.isin(ranked.numpy(), guidance.aside))][: math.ceil(share * len(p))]


def choose_samples(draw: Draw, n: int, stage: Stage, doubtful: Tensor | None, guidance: Guidance) -> Tensor:
    """If the stage has a focus, half of the batch comes from the doubtful samples. A few pinned ones join."""
    size = stage.batch_size // 2 if stage.focus else stage.batch_size
    kept = _kept(n, guidance)
    parts = [kept[batch_indices(*draw, len(kept), size)]]
    if doubtful is not None and stage.focus:
        parts.append(doubtful.numpy()[batch_indices(*draw, len(doubtful), size)])
    if len(pinned := guidance.pinned):
        parts.append(pinned[batch_indices(*draw, len(pinned), _PINS_PER_BATCH)])
    return torch.from_numpy(np.concatenate(parts))


@lru_cache(maxsize=8)
def _kept(n: int, guidance: Guidance) -> Array:
    return np.delete(np.arange(n), guidance.aside)


def corruption(draw: Draw, clean: Tensor, recipe: Recipe, stage: Stage, settings: Settings) -> tuple[Tensor, Dropout]:
    """The samples augmented, and the dropout to apply to them."""
    assert settings.noise is not None
    generator, augmented = step_generator(*draw), clean
    if recipe.augment:
        augmented = warp(clean, generator, recipe.bend, settings.any_orientation)
        augmented = augmented.contiguous(memory_format=torch.channels_last)
    return augmented, Dropout(settings.noise if stage.noise is None else stage.noise, settings.seed, generator)
