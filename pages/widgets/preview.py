"""A data set as the network will see it."""

import pandas as pd
import streamlit as st

from declab.data.dataset import Dataset
from declab.data.preparation import TablePreparation
from declab.figures.thumbnails import data_uri, encoded, mosaic
from declab.live.draft import ends_of
from pages.widgets.session import literal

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
    else:
        sheet = mosaic(dataset.x[:: max(1, len(dataset) // 48)][:48], 12, 2)
        st.html(f'<img alt="samples" style="width:100%;image-rendering:pixelated" src="{data_uri(encoded(sheet))}">')
    if dataset.notes:
        st.markdown("\n".join(f"- {literal(note)}" for note in dataset.notes[:_NOTES]))
    if dataset.notes[_NOTES:]:
        st.dataframe(pd.DataFrame({"and": dataset.notes[_NOTES:]}), hide_index=True, height=180)
