"""A data set as the network will see it."""

import pandas as pd
import streamlit as st

from declab.data.dataset import Dataset
from declab.data.preparation import TablePreparation
from declab.figures.thumbnails import data_uri, encoded, mosaic
from pages.widgets.session import literal

_NOTES = 8


def preview(dataset: Dataset) -> None:
    labels = f" Labels from {dataset.label_column!r} are used for scores only." if dataset.label_column else ""
    st.markdown(literal(f"{dataset.name}: {dataset.summary}.{labels}"))
    if isinstance(dataset.preparation, TablePreparation):
        rows = pd.DataFrame(
            dataset.x[:8, :40].astype(float).round(2), dataset.ids[:8].rename("id"), dataset.preparation.columns[:40]
        )
        st.dataframe(rows)
        st.caption(
            "Features are scaled. On a table all three methods use dense networks, and DCEC is then known as IDEC."
        )
    else:
        sheet = mosaic(dataset.x[:: max(1, len(dataset) // 48)][:48], 12, 2)
        st.html(f'<img alt="samples" style="width:100%;image-rendering:pixelated" src="{data_uri(encoded(sheet))}">')
    if dataset.notes:
        st.markdown("\n".join(f"- {literal(note)}" for note in dataset.notes[:_NOTES]))
    if dataset.notes[_NOTES:]:
        st.dataframe(pd.DataFrame({"and": dataset.notes[_NOTES:]}), hide_index=True, height=180)
