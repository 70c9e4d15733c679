"""A run at rest: everything that is saved, reopened, replayed or swept."""

import html
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from declab.analysis.scores import scores
from declab.analysis.verdict import Evidence, KEvidence
from declab.data.dataset import Dataset
from declab.errors import InputError
from declab.spec.checkpoints import Checkpoint
from declab.spec.guidance import ASIDE, Guidance
from declab.spec.history import History
from declab.spec.recipes import Recipe
from declab.spec.settings import Change, Settings
from declab.spec.snapshots import Array

STOP_MESSAGES = {
    "tol": "Converged: less than tol changed cluster.",
    "step limit": "Stopped at the step limit.",
    "collapse": "Collapsed into one cluster. Try a lower learning rate, less noise or another seed.",
    "divergence": "Diverged: the loss is no longer finite. Try a lower learning rate.",
}


@dataclass(frozen=True, repr=False)
class Outcome:
    """What training produced."""

    recipe: Recipe
    history: History
    checkpoint: Checkpoint  # at the last step
    pretrained: Checkpoint | None  # at the end of pretraining
    q: Array | None  # (n, K); None before the start
    seconds: float = 0.0


@dataclass(frozen=True, repr=False)
class RunRecord:
    dataset: Dataset
    settings: Settings  # as the run began; `changes` says the rest
    outcome: Outcome
    names: dict[int, str] = field(default_factory=dict)
    verdicts: dict[int, Evidence] = field(default_factory=dict)  # by the step that was judged
    scan: tuple[KEvidence, ...] = ()

    @property
    def changes(self) -> tuple[Change, ...]:
        return self.outcome.checkpoint.changes

    @property
    def guidance(self) -> Guidance:
        return Guidance.of(self.changes)

    @property
    def labels(self) -> Array:
        """Each sample's cluster. A pinned one is where it was put, and one that was set aside has -1."""
        if self.outcome.q is None:
            raise InputError("This run has no clusters: it diverged, or was saved during pretraining.")
        return self.guidance.applied_to(self.outcome.q.argmax(axis=1))

    def __repr__(self) -> str:
        shown = {name: value for name, value in self.metrics().items() if name in ("acc", "clusters_used", "steps")}
        facts = ", ".join(f"{name} {value:.4g}" for name, value in shown.items())
        return (
            f"<Run of {self.settings.method.upper()} on {self.dataset.name} ({len(self.dataset):,} samples): {facts}>"
        )

    def _repr_html_(self) -> str:
        """Jupyter shows this."""
        from declab.analysis.projection import umap_layout, with_layout
        from declab.figures.latent import map_svg

        frame = self.outcome.history.frames[-1]
        frame = with_layout(frame, umap_layout(frame.z)) if frame.xy is None else frame
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{map_svg(frame, self.names)}"

    def metrics(self) -> dict[str, Any]:
        outcome, classes = self.outcome, self.dataset.classes
        history, reason = outcome.history, outcome.checkpoint.position["stop_reason"]
        metrics: dict[str, Any] = {"stop_reason": reason, "steps": outcome.checkpoint.step}
        metrics["seconds"] = round(outcome.seconds, 2)
        if outcome.q is not None:
            metrics = scores(self.guidance.for_scoring(classes and classes[0]), self.labels) | metrics
            metrics["clusters_used"] = len(set(self.labels.tolist()) - {ASIDE})
            metrics["confidence"] = round(float(outcome.q.max(axis=1).mean()), 4)
        if self.guidance.corrections:
            metrics |= {"pinned": len(self.guidance.pinned), "set_aside": len(self.guidance.aside)}
        if history.baselines:
            metrics |= {"below_start": history.below_start(), "baselines": history.baselines}
        return metrics


def stop_message(reason: str, history: History) -> str:
    """A run that the labels show to have got worse, or that fills too few clusters, is not called converged."""
    last = history.frames[-1]
    if reason not in ("tol", "step limit") or last.labels is None or last.q is None:
        return STOP_MESSAGES[reason]
    if (used := len(np.unique(last.labels))) < (k := int(last.q.any(axis=0).sum())):
        return f"Stopped ({reason}) with only {used} of its {k} clusters in use. Try a lower K."
    if history.below_start():
        now, start = history.latest("acc"), history.baselines["start"]["acc"]
        return f"Stopped ({reason}) below its start: ACC went from {start:.4f} to {now:.4f}."
    first = next(frame.labels for frame in history.frames if frame.labels is not None)
    return STOP_MESSAGES[reason] + " Training left every sample in its first cluster." * np.array_equal(
        first, last.labels
    )


def run_of(model: Any) -> RunRecord:
    """A run itself, or that of a fitted estimator."""
    if isinstance(model, RunRecord):
        return model
    if not isinstance(run := getattr(model, "run_", None), RunRecord):
        fitted = hasattr(model, "labels_")
        raise InputError(
            "An estimator's pickle leaves its data out. Call save_run before pickling, or fit it again."
            if fitted and hasattr(model, "method")
            else f"This needs a run or a fitted declab estimator; got {type(model).__name__}."
        )
    return run
