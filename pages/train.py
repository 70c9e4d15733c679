"""Watch and steer one run."""

import streamlit as st

from declab.progress import duration, finish
from declab.serving.run_boards import TrainBoard, awaiting_estimate
from declab.workers import jobs
from pages.widgets.boards import board_for, show_board, show_controls
from pages.widgets.save_dialog import save_dialog
from pages.widgets.session import remembered, showing_errors, workspace

space = workspace()
board = board_for("train", id(space), lambda: TrainBoard(space))
state, run = board.state(), space.run
show_controls()
with st.sidebar.container(horizontal=True):
    if st.button("Slow motion", help="One step, explained", width="stretch"):
        st.switch_page("pages/learn.py", query_params={"lesson": "slow-motion"})
    keep = st.button("Save…", help="The run, a replay, a link or Python", width="stretch")
notice = st.container(key="estimate")
show_board(board, state)
if keep:
    run.pause()
    with notice, st.spinner("Waiting for the run…"):
        run.wait()
    save_dialog(space, run)
if settings := awaiting_estimate(run):
    with notice, showing_errors(), st.spinner("Timing the paper recipe…"):
        work = space.backend.work(jobs.estimate_seconds, run.dataset, settings)
        seconds = remembered("estimate", (run.id, settings), lambda: finish(work))
        st.info(
            f"The paper recipe will take up to **{duration(seconds)}** here. Schedule, under Advanced, shortens it."
        )
