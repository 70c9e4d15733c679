"""A data set as the network will see it."""

import pandas as pd
import streamlit as st

from declab.analysis.verdict import KEvidence, advice, defensible_ks
from declab.data.dataset import Dataset
from declab.data.embedding import awaited_backbone
from declab.data.preparation import TablePreparation
from declab.figures.charts import k_scan
from declab.figures.thumbnails import data_uri, encoded, mosaic
from declab.live.draft import embedded_by, ends_of
from declab.live.workspace import Workspace
from declab.progress import Work
from declab.runs.judging import k_range
from declab.workers import jobs
from pages.widgets.boards import show_figure, show_task
from pages.widgets.session import literal, remembered

_NOTES = 12


def preview(dataset: Dataset) -> None:
    labels = f" Labels from {dataset.label_column!r} are used for scores only." if dataset.label_column else ""
    st.markdown(literal(f"{dataset.name}: {dataset.summary}.{labels}"))
    if isinstance(dataset.preparation, TablePreparation):
        ends, preparation = ends_of(len(dataset)), dataset.preparation
        rows = pd.DataFrame(
            preparation.restore(dataset.x[ends])[:, :40], dataset.ids[ends].rename("id"), preparation.columns[:40]
        )
        st.dataframe(rows.map(lambda value: float(f"{value:.5g}")), row_height=28)
        st.caption("The first and last rows, before each feature is scaled.")
    elif dataset.pictures is None:
        ends = ends_of(len(dataset))
        texts = {} if dataset.texts is None else {"text": dataset.texts}
        shown = dataset.metadata.iloc[:, :20].assign(**texts).iloc[ends]
        st.dataframe(shown.set_axis(dataset.ids[ends].rename("id")), row_height=28)
    else:
        sheet = mosaic(dataset.pictures[:: max(1, len(dataset) // 48)][:48], 12, 2)
        st.html(f'<img alt="samples" style="width:100%;image-rendering:pixelated" src="{data_uri(encoded(sheet))}">')
    if dataset.notes:
        st.markdown("\n".join(f"- {literal(note)}" for note in dataset.notes[:_NOTES]))
    if dataset.notes[_NOTES:]:
        st.dataframe(pd.DataFrame({"and": dataset.notes[_NOTES:]}), hide_index=True, height=180)


def embedded_on_demand(space: Workspace, dataset: Dataset, asked: bool) -> Dataset | None:
    """The data with its inputs, once it has been asked for and any backbone has finished."""
    if (backbone := awaited_backbone(dataset)) is None:
        return dataset if asked else None
    if asked:
        space.tasks.launch("embedding", embedded_by(space.backend, dataset), dataset)
    if (task := space.tasks.get("embedding", dataset)) is None:
        if notice := remembered("download", backbone, backbone.download_notice):
            st.info(literal(notice))
        return None
    show_task(task, "embedding")
    if task.running or task.result is None:
        return None
    space.tasks.forget("embedding")
    result: Dataset = task.result
    return result


def suggest_k(space: Workspace, dataset: Dataset) -> None:
    def scanning(ks: range) -> Work[list[KEvidence]]:
        ready = (yield from embedded_by(space.backend, dataset)) if awaited_backbone(dataset) else dataset
        return (yield from space.backend.work(jobs.scan_k, ready, None, ks, 0))

    task = space.tasks.get("scan", dataset)
    if (task is None or task.error) and st.button(
        "Unsure of K? Scan for it", type="tertiary", icon=":material/search:"
    ):
        task = space.tasks.launch("scan", scanning(k_range(len(dataset), 2, 30)), dataset)
    show_task(task, "scan")
    if task and task.result:
        st.info(advice(task.result))
        show_figure(k_scan(task.result, defensible_ks(task.result)), 240, "scan")
