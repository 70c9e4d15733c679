"""Runs side by side, and sweeps."""

import streamlit as st

from pages.widgets.comparison import side_by_side
from pages.widgets.session import showing_errors, workspace
from pages.widgets.sweeps import sweeps

VIEWS = {"Side by side": side_by_side, "Sweep": sweeps}

space = workspace()
view = space.compare_view = st.sidebar.segmented_control(
    "View",
    list(VIEWS),
    default=space.compare_view or "Side by side",
    key="compare view",
    required=True,
    width="stretch",
    label_visibility="collapsed",
)
with showing_errors():
    VIEWS[view](space)
