"""What the Inspect page looks at: one frame of a run, and one selection of its samples."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import streamlit as st

from declab.analysis.inspection import with_undrawn
from declab.data.dataset import Dataset
from declab.figures.style import cluster_title
from declab.live.run import LiveRun
from declab.live.workspace import Workspace
from declab.spec.snapshots import Array, Detail, Snapshot
from declab.workers import jobs
from pages.widgets.session import remembered

MOST_VALUES = 60  # of a metadata column, for it to serve as categories


@dataclass(frozen=True)
class Subject:
    space: Workspace
    run: LiveRun
    frame: Snapshot
    detail: Detail
    chosen: Array  # the selected samples; all of them if nothing is selected

    @property
    def dataset(self) -> Dataset:
        return self.run.dataset

    @property
    def k(self) -> int:
        return int(self.detail.q.shape[1])

    @property
    def moment(self) -> str:
        return f"{self.run.id} {self.frame.step} {self.frame.n_changes}"

    @property
    def first_labels(self) -> Array:
        return next(frame.labels for frame in self.run.history.frames if frame.labels is not None)

    def title(self, cluster: int) -> str:
        return cluster_title(cluster, self.run.state.notes.names)

    def categorical_columns(self) -> list[str]:
        dataset = self.dataset

        def find() -> list[str]:
            columns = [
                name
                for name in dataset.metadata
                if name == dataset.label_column or dataset.metadata[name].nunique() <= MOST_VALUES
            ]
            return sorted(
                (name for name in columns if (dataset.metadata[name] != "").any()),
                key=lambda name: name != dataset.label_column,
            )

        return remembered("columns", dataset, find)

    def categories(self, column: str) -> tuple[Array, list[str]]:
        return remembered("categories", (self.dataset, column), lambda: self.dataset.categories(column))


def inspected(space: Workspace, run: LiveRun) -> Subject | None:
    """None while the run plays or has no clusters."""
    if run.playing:
        return None
    with st.spinner("Waiting for the run…"):
        run.wait(timeout=20)
        frame = run.frame
        if frame is None or frame.q is None or frame.stop_reason == "divergence":
            return None
        detail = remembered("detail", (run.id, frame.step, frame.n_changes), lambda: run.ask(jobs.detail, frame))
    lassoed = run.state.focus.samples
    chosen = remembered("lasso", (run.id, frame.step, lassoed.tobytes()), lambda: with_undrawn(lassoed, detail.z))
    return Subject(space, run, frame, detail, chosen if len(chosen) else np.arange(len(run.dataset)))


def selection_controls(subject: Subject) -> Subject:
    """Narrows the map's selection by cluster, confidence, change and metadata."""
    detail, keep = subject.detail, np.zeros(len(subject.dataset), dtype=bool)
    keep[subject.chosen] = True
    st.caption(f"{'Stopped' if subject.frame.stop_reason else 'Paused'} at step {subject.frame.step:,}")
    if clusters := list(subject.run.state.focus.clusters):
        keep &= np.isin(detail.labels, clusters)
    low, high = st.slider("Confidence", 0.0, 1.0, (0.0, 1.0))
    confidence = detail.q.max(axis=1).clip(0, 1)
    keep &= (low <= confidence) & (confidence <= high)
    if st.toggle("Changed cluster since the start"):
        keep &= detail.labels != subject.first_labels
    if (columns := subject.categorical_columns()) and (
        column := st.selectbox("Metadata", columns, None, placeholder="any")
    ):
        codes, names = subject.categories(column)
        if values := st.multiselect(
            "Values", range(len(names)), format_func=lambda code: names[code], placeholder="all"
        ):
            keep &= np.isin(codes, values)
    if len(lassoed := subject.run.state.focus.samples):
        st.button("Clear the map's selection", on_click=partial(subject.run.focus_on, samples=lassoed[:0]))
    st.markdown(f"**{keep.sum():,}** of {len(keep):,} samples")
    return replace(subject, chosen=np.flatnonzero(keep))
