"""The one training loop. It is never shown a true label."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from declab.engine.anchor import anchor_loss, firm_samples, is_drifting
from declab.engine.cookbook import recipe_for, resolved
from declab.engine.start import find_start
from declab.equations import kl_divergence_from_log
from declab.errors import InputError
from declab.methods import build_model
from declab.methods.base import Terms
from declab.nn.augment import warp
from declab.nn.hardware import has_bf16, pick_device, steady_arithmetic
from declab.nn.optimiser import Optimiser
from declab.nn.randomness import Dropout, batch_indices, step_generator
from declab.spec.checkpoints import Checkpoint, bundled_checkpoint
from declab.spec.recipes import Stage
from declab.spec.settings import SPECS, Change, Settings

StopReason = Literal["tol", "step limit", "collapse", "divergence"]
_COLLAPSED_SHARE = 0.99


@dataclass(frozen=True)
class StepRecord:
    step: int
    stage: Stage
    losses: dict[str, float]
    changed: float | None = None  # the share of samples that changed cluster, if P was refreshed
    labels: NDArray[np.uint8] | None = None  # every sample's cluster, if they were just assigned


class Trainer:
    """Pretrains, finds a start and clusters, one `step()` at a time.

    `x` is a `Dataset.x`: (n, d) standardised vectors or (n, c, h, w) images in [0, 1].
    """

    def __init__(self, x: NDArray[Any], settings: Settings, device: str = "auto") -> None:
        if settings.n_clusters > len(x):
            raise InputError(f"Cannot make {settings.n_clusters} clusters of {len(x)} samples. Lower K.")
        self.device = pick_device(device)
        self.inputs = torch.from_numpy(x).to(self.device)
        self.first_settings = settings
        self.changes: list[Change] = []
        self._configure()
        self.model = build_model(x.shape, settings).to(self.device)
        self.step_count = self.stage_index = self.stage_step = self.since_refresh = 0
        self.stop_reason: StopReason | None = None
        self.p: Tensor | None = None  # (n, K), fixed between refreshes
        self.labels: Tensor | None = None  # as of the last refresh
        self.start_labels: Tensor | None = None
        self.kmeans_labels: Tensor | None = None  # the autoencoder + k-means baseline
        self.pretrained_z: Tensor | None = None
        self.firm: Tensor | None = None  # which samples lay deep inside the start's clusters
        self.anchored: Tensor | None = None  # the same, from the first sign of drift on
        self._bf16 = has_bf16(self.device)
        self._encoded: tuple[int, Tensor] | None = None
        self._doubtful: tuple[Tensor, Tensor] | None = None  # a P, and its least confident samples
        with steady_arithmetic():
            self.model.fit_scaling(self.inputs, self.recipe.scaling)
        self._lacks_weights = settings.pretraining == "bundled" and settings.stored_recipe is not None
        if settings.pretraining == "bundled" and not self._lacks_weights:
            self.model.load_weights(bundled_checkpoint(x.shape[1:], settings))
        self._begin_stage(0)

    @property
    def stage(self) -> Stage:
        return self.recipe.stages[self.stage_index]

    @property
    def total_steps(self) -> int:
        return sum(stage.steps for stage in self.recipe.stages)

    def step(self) -> StepRecord:
        """One optimiser step, or the search for the start."""
        if not self._may_step:
            raise RuntimeError(f"This run has stopped ({self.stop_reason}).")
        self.stop_reason = None
        if self._lacks_weights:
            raise InputError("This run began from another release's bundled weights. Start a new one.")
        stage, previous_labels = self.stage, self.labels
        with steady_arithmetic():
            losses = self._start() if stage.task == "start" else self._optimise(stage)
            self.step_count += 1
            self.stage_step += 1
            changed = None if self.stop_reason else self._after_step(stage)
        labels = None if self.labels is None or self.labels is previous_labels else self.labels.byte().cpu().numpy()
        return StepRecord(self.step_count, stage, losses, changed, labels)

    def run(self, changes: Sequence[Change] = (), until: float = math.inf) -> Iterator[StepRecord]:
        """Steps until the run stops or has made `until` steps. `changes` lists all its changes, past ones too."""
        while True:
            for change in changes[len(self.changes) :]:
                if change.step <= self.step_count:
                    self.change(change.name, change.value)
            if not self._may_step or self.step_count >= until:
                return
            yield self.step()

    def change(self, name: str, value: Any) -> None:
        """Changes a live setting from the next step on. A run that had converged may then go on."""
        tol_before = self.settings.tol
        if name == "centroid":
            self.model.head.data[int(value[0])] = torch.tensor(value[1:])
        else:
            value = getattr(self.settings.with_values({name: value}), name)
            if not SPECS[name].live:
                raise InputError(f"{name} cannot change during a run. Start a new one.")
        self.changes.append(Change(self.step_count, name, value))
        self._configure()
        if self.stage.task != "clustering":
            return
        moves_the_stop = name in ("max_steps", "centroid") or self.settings.tol < tol_before
        if moves_the_stop and self.stop_reason in (None, "tol", "step limit"):
            self.stop_reason = "step limit" if self.stage_step >= self.stage.steps else None
        if name == "centroid" or (name in ("alpha", "target") and not self.settings.why_not(name)):
            with steady_arithmetic():
                q = self.model.q(self.z(), self.settings)
                self.p = self.model.target(q, self.settings)
                self.labels = q.argmax(dim=1) if name == "centroid" else self.labels

    def z(self, indices: Tensor | None = None) -> Tensor:
        """Clean codes now, of all samples or of some."""
        if self._encoded and self._encoded[0] == self.step_count:
            return self._encoded[1] if indices is None else self._encoded[1][indices]
        with steady_arithmetic(), self._precision():
            z = self.model.codes(self.inputs if indices is None else self.inputs[indices])
        if indices is None:
            self._encoded = self.step_count, z
        return z

    def next_batch(self) -> Tensor:
        position = self.settings.seed, self._stream, self.stage_step
        size = self.stage.batch_size // 2 if self.stage.focus else self.stage.batch_size
        batch = torch.from_numpy(batch_indices(*position, len(self.inputs), size)).to(self.device)
        if not self.stage.focus or self.p is None:
            return batch
        if self._doubtful is None or self._doubtful[0] is not self.p:
            self._doubtful = (
                self.p,
                self.p.amax(dim=1).argsort(stable=True)[: math.ceil(self.stage.focus * len(self.p))],
            )
        doubtful = self._doubtful[1]
        return torch.cat([batch, doubtful[batch_indices(*position, len(doubtful), size)]])

    def trained_pathway(self, indices: Tensor) -> tuple[Tensor, Tensor, Dropout]:
        """These samples clean, as the next step would augment them, and the dropout that it would apply."""
        generator = step_generator(self.settings.seed, self._stream, self.stage_step)
        x = clean = self.model.scaled(self.inputs.index_select(0, indices))
        if self.recipe.augment:
            x = warp(clean, generator, self.recipe.bend, self.settings.any_orientation).contiguous(
                memory_format=torch.channels_last
            )
        rate = self.recipe.noise if self.stage.noise is None else self.stage.noise
        return clean, x, Dropout(rate, self.settings.seed, generator)

    def checkpoint(self) -> Checkpoint:
        tensors = {f"model.{name}": value for name, value in self.model.state_dict().items()}
        tensors |= {f"optimiser.{name}": value for name, value in self._optimiser.state.items()}
        tensors |= {name: getattr(self, name) for name in _TENSORS if getattr(self, name) is not None}
        arrays = {name: tensor.detach().cpu().numpy().copy(order="C") for name, tensor in tensors.items()}
        return Checkpoint(arrays, {name: getattr(self, name) for name in _POSITION}, tuple(self.changes))

    def restore(self, checkpoint: Checkpoint) -> None:
        """Returns to a checkpoint of this run, or of the pretraining that it shares with another."""
        self.changes = list(checkpoint.changes)
        self._configure()
        self.model.load_weights(checkpoint)
        self._begin_stage(checkpoint.position["stage_index"])
        self._optimiser.load(checkpoint.section("optimiser"))
        for name in _POSITION:
            setattr(self, name, checkpoint.position[name])
        for name in _TENSORS:
            array = checkpoint.arrays.get(name)
            setattr(self, name, None if array is None else torch.tensor(array, device=self.device))
        self._encoded, self._lacks_weights = None, False

    def _configure(self) -> None:
        chosen, shape = self.first_settings.after(self.changes), tuple(self.inputs.shape)
        self.recipe, self.settings = recipe_for(shape, chosen), resolved(shape, chosen)

    @property
    def _may_step(self) -> bool:
        """A converged run stays converged when a setting changes, until it is asked for another step."""
        changed = bool(self.changes) and self.changes[-1].step == self.step_count
        return not self.stop_reason or (self.stop_reason == "tol" and changed and self.stage_step < self.stage.steps)

    @property
    def _stream(self) -> int:
        """Stages counted from the end, so that skipping the pretraining leaves the later batches as they were."""
        return len(self.recipe.stages) - self.stage_index

    def _begin_stage(self, index: int) -> None:
        self.stage_index, self.stage_step = index, 0
        frozen = self.settings.frozen and not self.settings.why_not("frozen") and self.stage.phase != "pretraining"
        self.model.autoencoder.requires_grad_(not frozen)
        trained: dict[str, Tensor] = {name: p for name, p in self.model.named_parameters() if p.requires_grad}
        self._optimiser = Optimiser(self.recipe.optimiser, trained, torch.bfloat16 if self._bf16 else torch.float32)

    def _precision(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, enabled=self._bf16)

    def _optimise(self, stage: Stage) -> dict[str, float]:
        with torch.enable_grad():
            terms = self._loss_terms(stage, self.next_batch())
            loss = torch.stack([self.model.weight(name, self.settings) * term for name, term in terms.items()]).sum()
        losses = {name: term.item() for name, term in terms.items()}
        if all(map(math.isfinite, losses.values())):
            self._optimiser.step(loss, stage.rate_at(self.stage_step))
            return losses
        self.stop_reason = "divergence"
        return {}

    def _loss_terms(self, stage: Stage, batch: Tensor) -> Terms:
        clean, x, corrupt = self.trained_pathway(batch)
        with self._precision():
            if stage.task == "layer":
                return self.model.layer_terms(x, stage.level, corrupt)
            z = self.model.autoencoder.encode(x, corrupt)[-1]
            decodes = stage.task == "autoencoder" or self.model.keeps_decoder
            terms = self.model.reconstruction_terms(clean[: stage.decoded], z[: stage.decoded]) if decodes else {}
        if self.p is not None:
            log_q = self.model.log_q(z, self.settings)
            terms["KL" if stage.task == "clustering" else "warm-up"] = kl_divergence_from_log(self.p[batch], log_q)
            if self.settings.anchor and self.anchored is not None and self.start_labels is not None:
                terms["anchor"] = anchor_loss(log_q, self.start_labels[batch], self.anchored[batch])
        return terms

    def _start(self) -> dict[str, float]:
        z = self.z()
        if not z.isfinite().all():
            self.stop_reason = "divergence"
            return {}
        start = find_start(z.cpu().numpy(), self.inputs.cpu().numpy(), self.settings, self.recipe.start)
        self.pretrained_z = z
        self.kmeans_labels = torch.tensor(start.kmeans_labels, device=self.device)
        self.start_labels = self.labels = torch.tensor(start.labels, device=self.device)
        if self.recipe.anchored:
            self.firm = torch.tensor(
                firm_samples(z.cpu().numpy(), start.labels, self.settings.seed), device=self.device
            )
        self.p = F.one_hot(self.labels, self.settings.n_clusters).float()
        self.model.initialise_head(self.p.T @ z / self.p.sum(dim=0).clamp_min(1)[:, None])
        return {}

    def _after_step(self, stage: Stage) -> float | None:
        finished = self.stage_step >= stage.steps
        if stage.task != "clustering":
            if finished:
                self._begin_stage(self.stage_index + 1)
                if self.stage.task == "clustering":
                    self._refresh()
            return None
        self.since_refresh += 1
        due = self.since_refresh >= self.recipe.refresh_interval
        if not (due or finished):
            return None
        changed = self._refresh()
        if self.stop_reason:
            return None
        if self._collapsed():
            self.stop_reason = "collapse"
        elif due and changed < self.settings.tol:
            self.stop_reason = "tol"
        elif finished:
            self.stop_reason = "step limit"
        return changed

    def _refresh(self) -> float:
        """Recomputes P on all the data, and returns the share of samples that changed cluster."""
        q = self.model.q(self.z(), self.settings)
        if not q.isfinite().all():
            self.stop_reason = "divergence"
            return math.nan
        assert self.labels is not None and self.start_labels is not None
        previous, self.labels = self.labels, q.argmax(dim=1)
        self.p, self.since_refresh = self.model.target(q, self.settings), 0
        if self.firm is not None and is_drifting(self.labels, self.start_labels, self.firm):
            self.anchored = self.firm
        return float((self.labels != previous).float().mean())

    def _collapsed(self) -> bool:
        """Nearly everything is in one cluster, and the start was not like that (or was just as useless)."""
        assert self.labels is not None and self.start_labels is not None
        now, first = (int(labels.bincount().max()) / len(labels) for labels in (self.labels, self.start_labels))
        return self.settings.n_clusters > 1 and (now == 1 or now >= _COLLAPSED_SHARE > first)


_POSITION = ("step_count", "stage_index", "stage_step", "since_refresh", "stop_reason")
_TENSORS = ("p", "labels", "start_labels", "kmeans_labels", "pretrained_z", "firm", "anchored")
