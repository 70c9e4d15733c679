"""What a method must say about itself. It holds no state, and can be imported without torch.

In the methods' files, n counts all samples and b those of a batch; d is the size of a code and K that of the head.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from declab.spec.recipes import Recipe, Stage
from declab.spec.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor

    from declab.nn.batch import Batch


@dataclass(frozen=True)
class Loss:
    """The sum of weight × term. Each term gets a curve under its name."""

    terms: dict[str, Tensor]
    weights: Mapping[str, float] = field(default_factory=dict)  # 1 for a term that is not here
    log_q: Tensor | None = None  # (b, K): the Q that is being trained, once there is one


class Method(ABC):
    name: ClassVar[str]  # in lower case; pages show it in capitals
    own_settings: ClassVar[tuple[str, ...]]  # which it has of the settings that only some methods have
    targets: ClassVar[tuple[str, ...]] = ("sharpened",)  # those that `target` knows
    has_centroids: ClassVar[bool]  # whether the head is centroids under a Student-t kernel, or else a softmax layer
    keeps_decoder: ClassVar[bool]  # whether the decoder is still trained after the pretraining

    @abstractmethod
    def log_q(self, z: Tensor, head: Tensor, settings: Settings) -> Tensor:
        """log Q, from codes and the (K, d) head."""

    @abstractmethod
    def target(self, q: Tensor, settings: Settings) -> Tensor:
        """P, from the Q of all samples."""

    @abstractmethod
    def pretraining_loss(self, batch: Batch, stage: Stage) -> Loss: ...

    @abstractmethod
    def clustering_loss(self, batch: Batch, settings: Settings) -> Loss:
        """Its term called KL also serves the warm-up, where P is the start's labels."""

    @abstractmethod
    def paper_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe: ...

    @abstractmethod
    def fast_recipe(self, data_shape: tuple[int, ...], settings: Settings) -> Recipe: ...

    def first_head(self, means: Tensor) -> Tensor:
        """The head to set out with, from the mean code of each of the start's clusters."""
        return means

    def centroids(self, head: Tensor, z: Tensor, q: Tensor) -> Tensor:
        """Where each cluster is drawn."""
        return head
