"""Codes that are better for finding neighbours, from a copy of the encoder that is trained by contrast.

An autoencoder's code must record slant and thickness, so a large class falls into styles, and a small one is lost
beside them. The copy learns to tell which of a batch is the same sample, or a near neighbour, however it is distorted.
"""

import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from declab.engine.model import Model
from declab.engine.neighbours import neighbour_index, searched_samples
from declab.memo import memoised
from declab.nn.augment import warp
from declab.nn.hardware import has_bf16, mixed_precision
from declab.nn.optimiser import Optimiser
from declab.spec.recipes import Stage
from declab.spec.snapshots import Array

_PAIRS, _NEIGHBOURS = 128, 3
_TEMPERATURE, _BEND = 0.25, 0.04


@memoised
@torch.enable_grad()
def contrasted_codes(z: Array, steps: int, seed: int, any_orientation: bool, *, model: Model, inputs: Tensor) -> Array:
    """Of unit length, for all samples. z is what the model, which is left as it is, makes of the inputs."""
    model, generator = copy.deepcopy(model).requires_grad_(), np.random.default_rng(seed)
    known = searched_samples(len(z), seed)
    nearest = known[neighbour_index(z[known], _NEIGHBOURS).kneighbors(return_distance=False)]
    precision = torch.bfloat16 if has_bf16(inputs.device) else torch.float32
    optimiser = Optimiser("muon", dict(model.named_parameters()), precision)
    schedule = Stage("start", steps, rate=3e-3, decay="cosine")
    itself = torch.eye(2 * _PAIRS, dtype=torch.bool, device=inputs.device)
    partners = torch.arange(2 * _PAIRS, device=inputs.device).roll(_PAIRS)
    for step in range(steps):
        picks = generator.integers(len(known), size=_PAIRS)
        neighbours = nearest[picks, generator.integers(_NEIGHBOURS, size=_PAIRS)]
        samples = np.r_[known[picks], np.where(generator.random(_PAIRS) < 0.5, known[picks], neighbours)]
        views = warp(model.scaled(inputs[samples]), generator, _BEND, any_orientation)
        with mixed_precision(inputs.device):
            codes = F.normalize(model.autoencoder.encode(views.contiguous(memory_format=torch.channels_last))[-1])
        likeness = (codes @ codes.T / _TEMPERATURE).masked_fill(itself, -1e4)
        optimiser.step(F.cross_entropy(likeness, partners), schedule.rate_at(step))
    with mixed_precision(inputs.device):
        return np.asarray(F.normalize(model.codes(inputs)).cpu().numpy())
