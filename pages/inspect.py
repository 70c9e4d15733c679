"""Look into a run's clusters, and judge them."""

import streamlit as st

from declab.live.run import LiveRun
from declab.live.workspace import Workspace
from declab.serving.inspect_boards import MapBoard, RunMenuBoard
from pages.widgets import cluster_views, evidence_views
from pages.widgets.boards import board_for, show_board, show_controls
from pages.widgets.selection import Subject, inspected, selection_controls
from pages.widgets.session import on_arrival, showing_errors, workspace

VIEWS = {
    "Clusters": cluster_views.clusters,
    "Samples": cluster_views.samples,
    "Cross-table": cluster_views.cross_table,
    "Are they real?": evidence_views.verdict,
    "Which K?": evidence_views.which_k,
    "Name and export": cluster_views.export,
}


def not_ready(space: Workspace, run: LiveRun, state: str) -> None:
    show_board(board_for("run menu", id(space), lambda: RunMenuBoard(space)), state)
    if run.playing and run.has_clusters:
        st.info("This run is playing, and must hold still to be inspected.")
        st.button("Pause and inspect", key=f"pause {run.id}", type="primary", on_click=run.pause)
    else:
        advice = "It is still pretraining" if run.playing else "Press Play on the Train page"
        st.info(f"This run has no clusters yet. {advice}; then come back.")
        st.page_link("pages/train.py", label="Go to Train", icon=":material/play_arrow:")


def map_and_views(subject: Subject, board: MapBoard, state: str) -> None:
    with st.sidebar:
        subject = selection_controls(subject)
    board.highlight(subject.run, subject.chosen)
    left, right = st.columns([1, 2], gap="medium")
    with left:
        show_board(board, state)
        st.caption(
            "Lasso or click the map to filter every view. Samples that are not drawn go with their nearest drawn one."
        )
        cluster_views.sizes(subject)
    with right:
        view = st.segmented_control(
            "View", list(VIEWS), default="Clusters", required=True, label_visibility="collapsed"
        )
        VIEWS[view](subject)


space = workspace()
run = space.run
on_arrival(lambda: run.pause() if run.has_clusters else None)
board = board_for("map", id(space), lambda: MapBoard(space))
show_controls()
with showing_errors():
    state = board.state()
    # No st.stop() here: Streamlit would keep the values of widgets that the browser then resets.
    if subject := inspected(space, run):
        map_and_views(subject, board, state)
    else:
        not_ready(space, run, state)
