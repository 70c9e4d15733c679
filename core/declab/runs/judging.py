"""The Inspect page's two slow questions, asked of a finished run."""

from declab.analysis import evidence
from declab.analysis.verdict import Evidence, KEvidence, largest_k
from declab.errors import InputError
from declab.progress import Work, finish
from declab.runs.record import RunRecord
from declab.spec.snapshots import Array


def judge(run: RunRecord) -> Evidence:
    """Whether a run's clusters are real: see `.verdict` and `.explanation`."""
    return finish(judging(run))


def scan_k(run: RunRecord, low: int = 2, high: int = 15) -> list[KEvidence]:
    """The evidence for each K from `low` to `high`. `defensible_ks` picks from it."""
    return finish(scanning(run, low, high))


def judging(run: RunRecord) -> Work[Evidence]:
    return evidence.gather_evidence(run.dataset.x, run.settings.after(run.changes), _labels(run))


def scanning(run: RunRecord, low: int, high: int) -> Work[list[KEvidence]]:
    most = largest_k(len(_labels(run)))
    if most < 2:
        raise InputError("There are too few samples to compare values of K.")
    if not 2 <= low <= min(high, most):
        raise InputError(f"The range of K must rise, and begin between 2 and {most}; got {low} to {high}.")
    z, ks = run.outcome.checkpoint.arrays["pretrained_z"], range(low, min(high, most) + 1)
    return evidence.scan_k(run.dataset.x, z, ks, run.settings.seed)


def _labels(run: RunRecord) -> Array:
    if run.outcome.q is None:
        raise InputError("This run has no clusters: it diverged, or was saved during pretraining.")
    labels: Array = run.outcome.q.argmax(axis=1)
    return labels
