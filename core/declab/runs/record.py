"""A run at rest: everything that is saved, reopened, replayed or swept."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from declab.analysis.scores import scores
from declab.analysis.verdict import Evidence, KEvidence
from declab.data.dataset import Dataset
from declab.spec.checkpoints import Checkpoint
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


@dataclass(frozen=True)
class Outcome:
    """What training produced."""

    recipe: Recipe
    history: History
    checkpoint: Checkpoint  # at the last step
    pretrained: Checkpoint | None  # at the end of pretraining
    q: Array | None  # (n, K); None before the start
    seconds: float = 0.0


@dataclass(frozen=True)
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

    def metrics(self) -> dict[str, Any]:
        outcome, classes = self.outcome, self.dataset.classes
        history, reason = outcome.history, outcome.checkpoint.position["stop_reason"]
        metrics: dict[str, Any] = {"stop_reason": reason, "steps": outcome.checkpoint.step}
        metrics["seconds"] = round(outcome.seconds, 2)
        if outcome.q is not None:
            labels = outcome.q.argmax(axis=1)
            metrics = scores(classes and classes[0], labels) | metrics | {"clusters_used": len(set(labels.tolist()))}
            metrics["confidence"] = round(float(outcome.q.max(axis=1).mean()), 4)
        if history.baselines:
            metrics |= {"below_start": history.below_start(), "baselines": history.baselines}
        return metrics


def stop_message(reason: str, history: History) -> str:
    """A run that the labels show to have got worse, or that fills too few clusters, is not called converged."""
    last = history.frames[-1]
    if reason not in ("tol", "step limit") or last.labels is None or last.q is None:
        return STOP_MESSAGES[reason]
    if (used := len(np.unique(last.labels))) < (k := last.q.shape[1]):
        return f"Stopped ({reason}) with only {used} of its {k} clusters in use. Try a lower K."
    if history.below_start():
        now, start = history.latest("acc"), history.baselines["start"]["acc"]
        return f"Stopped ({reason}) below its start: ACC went from {start:.4f} to {now:.4f}."
    first = next(frame.labels for frame in history.frames if frame.labels is not None)
    return STOP_MESSAGES[reason] + " Training left every sample in its first cluster." * np.array_equal(
        first, last.labels
    )
