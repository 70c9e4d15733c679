"""Runs side by side, and sweeps."""

import streamlit as st

from pages.widgets.session import showing_errors, visitor, workspace
from pages.widgets.side_by_side import side_by_side
from pages.widgets.sweep_view import sweeps

VIEWS = {"Side by side": side_by_side, "Sweep": sweeps}

space = workspace()
view = visitor().compare_view = st.sidebar.segmented_control(
    "View",
    list(VIEWS),
    default=visitor().compare_view or "Side by side",
    key="compare view",
    required=True,
    width="stretch",
    label_visibility="collapsed",
)
with showing_errors():
    VIEWS[view](space)
