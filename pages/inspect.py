"""Look into a run's clusters, and judge them."""

import streamlit as st

from declab.serving.run_boards import MapBoard
from pages.widgets import inspection, judging
from pages.widgets.live import board_for, show_board
from pages.widgets.selection import inspected, selection_controls
from pages.widgets.session import showing_errors, workspace
from pages.widgets.sidebar import run_choice

VIEWS = {
    "Clusters": inspection.clusters,
    "Samples": inspection.samples,
    "Cross-table": inspection.cross_table,
    "Are they real?": judging.verdict,
    "Which K?": judging.which_k,
    "Name and export": inspection.export,
}

space = workspace()
board = board_for("map", id(space), lambda: MapBoard(space))
with st.sidebar:
    run_choice(space)
with showing_errors():
    subject = inspected(space)
    state = board.state()
    if subject is None:
        advice = "It is still pretraining" if space.run.playing else "Press Play on the Train page"
        st.info(f"This run has no clusters yet. {advice}; then come back.")
        st.page_link("pages/train.py", label="Go to Train", icon=":material/play_arrow:")
        st.stop()
    with st.sidebar:
        subject = selection_controls(subject)
    board.highlight(subject.chosen)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        show_board(board, state)
        st.caption(
            "Lasso or click the map to filter every view. Samples that are not drawn go with their nearest drawn one."
        )
        inspection.sizes(subject)
    with right:
        view = st.segmented_control(
            "View", list(VIEWS), default="Clusters", required=True, label_visibility="collapsed"
        )
        VIEWS[view](subject)
