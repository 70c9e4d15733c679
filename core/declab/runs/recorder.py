"""Turns a trainer's step records into rows of the curves. True labels enter here, and go no further."""

from collections import defaultdict
from statistics import fmean

from declab.analysis.scores import scores
from declab.engine.trainer import Trainer
from declab.spec.history import Row
from declab.spec.settings import SPECS
from declab.spec.snapshots import Array, StepRecord

_STEPS_PER_ROW = 15


class Recorder:
    def __init__(self, trainer: Trainer, truth: Array | None) -> None:
        self._trainer, self._truth = trainer, truth
        self._losses: dict[str, list[float]] = defaultdict(list)
        self._rows: list[Row] = []
        self._baselines: dict[str, Row] = {}

    def note(self, record: StepRecord) -> None:
        for name, value in record.losses.items():
            self._losses[name].append(value)
        measured = {} if record.labels is None else self._scores(record.labels)
        if record.changed is not None:
            measured["changed"] = record.changed
        if record.stage.task == "start" and measured and self._trainer.kmeans_labels is not None:
            kmeans = self._scores(self._trainer.kmeans_labels.cpu().numpy())
            self._baselines = {"start": dict(measured), "autoencoder + k-means": kmeans}
        if measured or record.step % _STEPS_PER_ROW == 0 or self._trainer.stage_step == 0:
            self._close_row(measured)

    def drain(self) -> tuple[list[Row], dict[str, Row]]:
        """The rows and baselines since the last call."""
        trainer = self._trainer
        by_hand = any(change.step == trainer.step_count and change.name not in SPECS for change in trainer.changes)
        self._close_row(self._scores(trainer.labels.cpu().numpy()) if by_hand and trainer.labels is not None else {})
        drained, self._rows, self._baselines = (self._rows, self._baselines), [], {}
        return drained

    def _scores(self, labels: Array) -> Row:
        return scores(self._trainer.guidance.for_scoring(self._truth), labels)

    def _close_row(self, measured: Row) -> None:
        if row := {name: fmean(values) for name, values in self._losses.items()} | measured:
            self._rows.append({"step": self._trainer.step_count, **row})
        self._losses.clear()
