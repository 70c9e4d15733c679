"""A brake on self-training's drift.

Where clusters overlap, a network that learns from its own guesses lets whole regions slide from one cluster into
another. Moving borders is the method's job; losing samples from deep inside the start's clusters is the sign of drift.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from declab.methods.base import Loss

_MOST_STRAYS = 0.02  # of the firm samples; sound runs on 10,000 digits lose about 0.6%
_WEIGHT = 3.0  # enough to outpull KL(P‖Q), which holds a stray in its new cluster


@dataclass
class Anchor:
    firm: Tensor | None = None  # which samples lay deep inside the start's clusters; None if the run has no anchor
    anchored: Tensor | None = None  # the same, from the first sign of drift on

    def watch(self, labels: Tensor, start_labels: Tensor) -> None:
        if self.firm is not None and ((labels != start_labels) & self.firm).sum() > _MOST_STRAYS * self.firm.sum():
            self.anchored = self.firm

    def hold(self, moved: Tensor) -> None:
        """Samples that a correction moved would otherwise slide back to where the input puts them."""
        if self.firm is not None and moved.any():
            self.firm = self.firm | moved
            self.anchored = moved if self.anchored is None else self.anchored | moved

    def added_to(self, loss: Loss, samples: Tensor, start_labels: Tensor | None, in_use: list[int]) -> Loss:
        """A method's loss with the anchor's term, if the run has drifted. It is weighted like KL."""
        if self.anchored is None or loss.log_q is None or start_labels is None:
            return loss
        columns = torch.searchsorted(start_labels.new_tensor(in_use), start_labels[samples])
        term = anchor_loss(loss.log_q, columns, self.anchored[samples])
        return Loss({**loss.terms, "anchor": term}, {**loss.weights, "anchor": loss.weights.get("KL", 1.0)})


def anchor_loss(log_q: Tensor, start_labels: Tensor, firm: Tensor) -> Tensor:
    """The cross-entropy of a batch's firm samples to their first clusters."""
    return -_WEIGHT * (log_q.gather(1, start_labels[:, None])[:, 0] * firm).mean()
