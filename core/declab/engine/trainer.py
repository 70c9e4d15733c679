"""The one training loop. It is never shown a true label, only a person's own corrections."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from declab.engine import batches
from declab.engine.anchor import Anchor
from declab.engine.model import Model
from declab.equations import neighbours_mean
from declab.errors import InputError
from declab.methods import method_of, recipe_for
from declab.nn.batch import Batch
from declab.nn.hardware import has_bf16, mixed_precision, pick_device, steady_arithmetic
from declab.nn.optimiser import Optimiser
from declab.spec.checkpoints import Checkpoint, bundled_checkpoint
from declab.spec.guidance import Guidance
from declab.spec.recipes import Recipe, Stage
from declab.spec.settings import SPECS, Change, Settings, change_value
from declab.spec.snapshots import Array, StepRecord


class Trainer:
    """Pretrains an autoencoder, finds the first clusters, and then trains Q towards P, one `step()` at a time."""

    step_count = stage_index = stage_step = since_refresh = 0
    stop_reason: Literal["tol", "step limit", "collapse", "divergence"] | None = None
    p: Tensor | None = None  # (n, K), fixed between refreshes
    labels: Tensor | None = None  # (n,), as of the last refresh
    start_labels: Tensor | None = None
    kmeans_labels: Tensor | None = None  # the autoencoder + k-means baseline
    unpinned_labels: Tensor | None = None  # the clusters before any pin, from which all pins are spread
    pretrained_z: Tensor | None = None
    anchor: Anchor
    _optimiser: Optimiser

    def step(self) -> StepRecord:
        """One optimiser step, or the search for the start."""
        self._check_can_step()
        record = StepRecord(self.step_count + 1, self.stage)
        with steady_arithmetic():
            self._find_start(record) if self.stage.task == "start" else self._optimise(record)
            self.step_count, self.stage_step = self.step_count + 1, self.stage_step + 1
            if self.stop_reason:
                return record
            if self.stage.task == "clustering":
                self._refresh_if_due(record)
            elif self.stage_step >= self.stage.steps:
                self._begin_stage(self.stage_index + 1)
                if self.stage.phase == "clustering":
                    self._refresh(record)
        return record

    @torch.enable_grad()
    def _optimise(self, record: StepRecord) -> None:
        samples = self.next_samples()
        if self.stage.phase == "pretraining":
            loss = self.method.pretraining_loss(self.batch(samples), self.stage)
        else:
            loss = self.method.clustering_loss(self.batch(samples), self.settings)
            if self.settings.anchor:
                loss = self.anchor.added_to(loss, samples, self.start_labels, self.model.in_use)
        total = torch.stack([loss.weights.get(name, 1.0) * term for name, term in loss.terms.items()]).sum()
        if total.isfinite():
            self._optimiser.step(total, self.stage.rate_at(self.stage_step))
            record.note_loss({name: term.item() for name, term in loss.terms.items()}, loss.weights)
        else:
            self.stop_reason = "divergence"

    def _refresh_if_due(self, record: StepRecord) -> None:
        """P is held for a while. Each time that it is refreshed, the run may stop."""
        self.since_refresh += 1
        due, finished = self.since_refresh >= (self.settings.refresh_interval or 1), self.stage_step >= self.stage.steps
        if not (due or finished) or (changed := self._refresh(record)) is None:
            return
        record.changed = changed
        if self._has_collapsed():
            self.stop_reason = "collapse"
        elif due and changed < self.settings.tol:
            self.stop_reason = "tol"
        elif finished:
            self.stop_reason = "step limit"

    def _refresh(self, record: StepRecord) -> float | None:
        """Computes P from the Q of all clean samples, and returns the share of them that changed cluster."""
        q = self.model.q(self.z(), self.settings)
        if not q.isfinite().all():
            self.stop_reason = "divergence"
            return None
        assert self.labels is not None and self.start_labels is not None
        previous, self.labels = self.labels, q.argmax(dim=1)
        self.labels[self.guidance.pinned] = self._tensor(self.guidance.pins)
        self.p, self.since_refresh = self.target(q), 0
        self.anchor.watch(self.labels, self.start_labels)
        record.labels = self.labels.byte().cpu().numpy()
        return float((self.labels != previous).float().mean())

    def _find_start(self, record: StepRecord) -> None:
        from declab.engine.contrast import contrasted_codes  # late, or the first frame would wait for scikit-learn
        from declab.engine.start import find_start, firm_samples

        z = self.z()
        if not z.isfinite().all():
            self.stop_reason = "divergence"
            return
        codes, steps = z.cpu().numpy(), self.recipe.contrast_steps
        chosen = codes, steps, self.settings.seed, self.settings.any_orientation
        better_codes = partial(contrasted_codes, *chosen, model=self.model, inputs=self.inputs)
        start = find_start(codes, self.inputs.cpu().numpy(), self.settings, better_codes if steps else None)
        self.pretrained_z, self.kmeans_labels = z, self._tensor(start.kmeans_labels)
        labels = start.labels
        if self.guidance.corrections:
            from declab.engine.correcting import numbered_like_the_pins

            labels = numbered_like_the_pins(labels, self.guidance, self.settings.n_clusters)
        if self.recipe.anchored:
            self.anchor.firm = self._tensor(firm_samples(codes, labels, self.settings.seed))
        record.labels = self._set_out(labels).astype("uint8")

    def _set_out(self, labels: Array) -> Array:
        """These clusters, as the pins amend them, place the head and serve as P during a warm-up."""
        self.start_labels = self._tensor(labels)
        if self.guidance.corrections:
            from declab.engine.correcting import with_pins

            self.unpinned_labels = self.start_labels
            labels = with_pins(labels, self.space, self.guidance, self.settings.n_clusters)
            self.start_labels = self._tensor(labels)
            self.anchor.hold(self.start_labels != self.unpinned_labels)
        self.labels, self.p = self.start_labels, F.one_hot(self.start_labels, self.settings.n_clusters).float()
        members = self.p.index_fill(0, self._tensor(self.guidance.aside), 0)
        means = members.T @ self.z() / members.sum(dim=0).clamp_min(1)[:, None]
        self.model.head.data[self.model.in_use] = self.method.first_head(means[self.model.in_use]).to(self.device)
        return labels

    # Setting up and steering

    def __init__(self, x: Array, settings: Settings, device: str = "auto", recipe: Recipe | None = None) -> None:
        """`x` is a `Dataset.x`: (n, d) vectors, or (n, c, h, w) images in [0, 1]. `recipe` is a saved run's."""
        if settings.n_clusters > len(x):
            raise InputError(f"Cannot make {settings.n_clusters} clusters of {len(x)} samples. Lower K.")
        self.device = pick_device(device)
        self.inputs = torch.from_numpy(x).to(self.device)
        self.first_settings, self.method = settings, method_of(settings)
        self.recipe = recipe or recipe_for(x.shape, settings)
        self.model = Model(x.shape[1:], self.recipe.architecture, settings).to(self.device)
        self._apply([])
        self.anchor, self._cache = Anchor(), _Cache()
        with steady_arithmetic():
            self.model.fit_scaling(self.inputs, self.recipe.scaling)
        ours, todays = (each.pretraining_key(settings) for each in (self.recipe, recipe_for(x.shape, settings)))
        self._lacks_weights = settings.pretraining == "bundled" and ours != todays
        if settings.pretraining == "bundled" and not self._lacks_weights:
            self.model.load_weights(bundled_checkpoint(x.shape[1:], settings))
        self._begin_stage(0)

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
        """Changes a live setting from the next step on, or makes a correction. A converged run may then go on."""
        change, tol_before = Change(self.step_count, name, change_value(name, value)), self.settings.tol
        if change.is_correction:
            self._correct(change)
            return
        if name == "centroid":
            self.model.head.data[int(value[0])] = torch.tensor(value[1:])
        elif not SPECS[name].live:
            raise InputError(f"{name} cannot change during a run. Start a new one.")
        self._apply([*self.changes, change])
        if self.stage.task != "clustering":
            return
        moves_the_stop = name in ("max_steps", "centroid") or self.settings.tol < tol_before
        if moves_the_stop and self.stop_reason in (None, "tol", "step limit"):
            self.stop_reason = "step limit" if self.stage_step >= self.stage.steps else None
        if name == "centroid" or (name in ("alpha", "target") and not self.settings.why_not(name)):
            with steady_arithmetic():
                q = self.model.q(self.z(), self.settings)
                self.p = self.target(q)
                self.labels = q.argmax(dim=1) if name == "centroid" else self.labels

    @steady_arithmetic()
    def _correct(self, change: Change) -> None:
        from declab.engine.correcting import regrouped

        self.guidance.check(change, len(self.inputs), self.settings.n_clusters)
        regroups = change.name in ("merge", "split")
        if self.stop_reason == "divergence" or (self.labels is None and regroups):
            raise InputError(f"This run has no clusters to {change.name} at step {self.step_count:,}.")
        if self.labels is None:  # the start will take it into account
            self._apply([*self.changes, change])
            return
        labels = (self.labels if regroups or self.unpinned_labels is None else self.unpinned_labels).cpu().numpy()
        labels = regrouped(labels, change, self.space, self.guidance, self.settings) if regroups else labels
        self._apply([*self.changes, change])
        self._set_out(labels)
        self._begin_stage(len(self.stages) - 2)
        self.stop_reason = None

    def checkpoint(self) -> Checkpoint:
        tensors = {f"model.{name}": value for name, value in self.model.state_dict().items()}
        tensors |= {f"optimiser.{name}": value for name, value in self._optimiser.state.items()}
        state = {name: getattr(self, name) for name in _TENSORS} | vars(self.anchor)
        tensors |= {name: value for name, value in state.items() if value is not None}
        arrays = {name: tensor.detach().cpu().numpy().copy(order="C") for name, tensor in tensors.items()}
        return Checkpoint(arrays, {name: getattr(self, name) for name in _POSITION}, tuple(self.changes))

    def restore(self, checkpoint: Checkpoint) -> None:
        """Returns to a checkpoint of this run, or of the pretraining that it shares with another."""
        self._apply(checkpoint.changes)
        self.model.load_weights(checkpoint)
        self._begin_stage(checkpoint.position["stage_index"])
        self._optimiser.load(checkpoint.section("optimiser"))
        for name in _POSITION:
            setattr(self, name, checkpoint.position[name])
        for owner, names in ((self, _TENSORS), (self.anchor, list(vars(self.anchor)))):
            for name in names:
                setattr(owner, name, self._tensor(checkpoint.arrays[name]) if name in checkpoint.arrays else None)
        self._cache, self._lacks_weights = _Cache(neighbours=self._cache.neighbours), False

    # What the loop, and whoever observes it, may ask

    @property
    def stage(self) -> Stage:
        return self.stages[self.stage_index]

    @property
    def total_steps(self) -> int:
        return sum(stage.steps for stage in self.stages)

    @property
    def space(self) -> Array:
        """Where distances between samples mean something, and training has not bent them. Only after the start."""
        assert self.pretrained_z is not None
        return (self.inputs if self.inputs.ndim == 2 else self.pretrained_z).cpu().numpy()

    def z(self, samples: Tensor | None = None) -> Tensor:
        """Clean codes now, of all samples or of some."""
        if self._cache.z_step == self.step_count:
            return self._cache.z if samples is None else self._cache.z[samples]
        with steady_arithmetic(), mixed_precision(self.device):
            z = self.model.codes(self.inputs if samples is None else self.inputs[samples])
        if samples is None:
            self._cache.z_step, self._cache.z = self.step_count, z
        return z

    def target(self, q: Tensor) -> Tensor:
        """P, from the Q of all samples. The neighbours' target is the method's own, of the Q around each sample.

        A pinned sample's row is fixed, and samples that were set aside count for nothing.
        """
        if self.settings.target == "neighbours":
            if self._cache.neighbours is None:
                from declab.engine.neighbours import degree_for, nearest_neighbours

                degree, seed = degree_for(len(q), self.first_settings.n_clusters), self.settings.seed
                self._cache.neighbours = self._tensor(nearest_neighbours(self.inputs.cpu().numpy(), degree, seed))
            q = neighbours_mean(q, self._cache.neighbours)
        if not self.guidance.corrections:
            return self.method.target(q, self.settings)
        p, kept = q.clone(), q.new_ones(len(q), dtype=torch.bool).index_fill(0, self._tensor(self.guidance.aside), 0)
        p[kept] = self.method.target(q[kept], self.settings)
        p[self.guidance.pinned] = F.one_hot(self._tensor(self.guidance.pins), q.shape[1]).to(p.dtype)
        return p

    def next_samples(self) -> Tensor:
        cache = self._cache
        if self.stage.focus and self.p is not None and cache.p is not self.p:
            cache.p, cache.doubtful = self.p, batches.least_confident(self.p, self.stage.focus, self.guidance)
        return batches.choose_samples(self._draw, len(self.inputs), self.stage, cache.doubtful, self.guidance).to(
            self.device
        )

    def batch(self, samples: Tensor) -> Batch:
        """These samples as the next step would corrupt them."""
        clean = self.model.scaled(self.inputs.index_select(0, samples))
        augmented, dropout = batches.corruption(self._draw, clean, self.recipe, self.stage, self.settings)
        p = clean.new_empty(0) if self.p is None else self.p[samples][:, self.model.in_use]
        return Batch(self.model.autoencoder, self.model.head_in_use, clean[: self.stage.decoded], augmented, dropout, p)

    @property
    def _draw(self) -> batches.Draw:
        return batches.Draw(self.settings.seed, len(self.stages) - self.stage_index, self.stage_step)

    @property
    def _may_step(self) -> bool:
        """A converged run stays converged when a setting changes, until it is asked for another step."""
        changed = bool(self.changes) and self.changes[-1].step == self.step_count
        return not self.stop_reason or (self.stop_reason == "tol" and changed and self.stage_step < self.stage.steps)

    def _check_can_step(self) -> None:
        if not self._may_step:
            raise RuntimeError(f"This run has stopped ({self.stop_reason}).")
        if self._lacks_weights:
            raise InputError("This run began from another release's bundled weights. Start a new one.")
        self.stop_reason = None

    def _has_collapsed(self) -> bool:
        """Nearly everything is in one cluster, and the start was not like that (or was just as useless)."""
        assert self.labels is not None and self.start_labels is not None
        now, first = (int(labels.bincount().max()) / len(labels) for labels in (self.labels, self.start_labels))
        return self.settings.n_clusters > 1 and (now == 1 or now >= _COLLAPSED_SHARE > first)

    def _apply(self, changes: Sequence[Change]) -> None:
        self.changes, self.settings = list(changes), self.recipe.resolve(self.first_settings.after(changes))
        self.stages, self.guidance = self.recipe.stages_under(self.settings, changes), Guidance.of(changes)
        self.model.set_clusters(k := self.settings.n_clusters, self.guidance.in_use(k))

    def _begin_stage(self, index: int) -> None:
        self.stage_index, self.stage_step = index, 0
        frozen = self.settings.frozen and not self.settings.why_not("frozen") and self.stage.phase != "pretraining"
        self.model.autoencoder.requires_grad_(not frozen)
        trained: dict[str, Tensor] = {name: p for name, p in self.model.named_parameters() if p.requires_grad}
        precision = torch.bfloat16 if has_bf16(self.device) else torch.float32
        self._optimiser = Optimiser(self.recipe.optimiser, trained, precision)

    def _tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, device=self.device)


@dataclass
class _Cache:
    """What would otherwise be computed again for the same step (z: 81 ms) or the same P (0.6 ms a step)."""

    z_step: int = -1
    z: Tensor = field(default_factory=Tensor)
    p: Tensor | None = None
    doubtful: Tensor | None = None
    neighbours: Tensor | None = None


_COLLAPSED_SHARE = 0.99
_POSITION = ("step_count", "stage_index", "stage_step", "since_refresh", "stop_reason")
_TENSORS = ("p", "labels", "start_labels", "kmeans_labels", "unpinned_labels", "pretrained_z")
