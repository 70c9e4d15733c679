"""Watch and steer one run."""

import streamlit as st

from declab.serving.run_boards import TrainBoard
from pages.widgets.keeping import keeping_dialog
from pages.widgets.live import board_for, show_board
from pages.widgets.session import workspace
from pages.widgets.sidebar import run_choice, time_estimate, train_controls

space = workspace()
board = board_for("train", id(space), lambda: TrainBoard(space))
state = board.state()
with st.sidebar:
    estimate = st.container()
    train_controls(space, board.show_noise)
    with st.container(horizontal=True):
        if st.button("Slow motion", help="One step, explained", width="stretch"):
            space.run.pause()
            st.switch_page("pages/learn.py", query_params={"lesson": "slow-motion"})
        keep = st.button("Save…", help="The run, a replay, a link or Python", width="stretch")
    run_choice(space)
show_board(board, state)
with estimate:
    time_estimate(space)
if keep:
    keeping_dialog(space)
