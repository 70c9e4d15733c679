"""Runs side by side, and sweeps."""

import streamlit as st

from pages.widgets.comparison import side_by_side
from pages.widgets.session import showing_errors, workspace
from pages.widgets.sweeps import sweeps

space = workspace()
view = st.sidebar.segmented_control(
    "View",
    ("Side by side", "Sweep"),
    default="Side by side",
    required=True,
    width="stretch",
    label_visibility="collapsed",
)
with showing_errors():
    (sweeps if view == "Sweep" else side_by_side)(space)
