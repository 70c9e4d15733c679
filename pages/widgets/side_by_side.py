"""The Compare page's side-by-side view."""

import streamlit as st

from declab.live.comparison import compared, differing_settings, score_table
from declab.live.run import LiveRun
from declab.live.workspace import MOST_RUNS, Workspace
from declab.serving.compare_board import CompareBoard
from pages.widgets.boards import board_for, show_board, show_controls
from pages.widgets.session import this_visit


def side_by_side(space: Workspace) -> None:
    board = board_for("compare", (id(space), this_visit()), lambda: CompareBoard(space))
    state, runs = board.state(), compared(space)
    show_controls()
    st.sidebar.caption(
        f"Clusters take the numbers and colours of the first run. The last {MOST_RUNS} runs are kept; save any that "
        f"matter."
    )
    show_board(board, state)
    if len(runs) < 2:
        st.subheader("Two futures, side by side", anchor=False)
        st.markdown(
            "Choose two to four runs. To make some:\n"
            "- **Branch.** On the Train page, drag the timeline back, change a setting and press Play. The old "
            "run stays.\n"
            "- **Race** the three methods on the current data, with the button on the left."
        )
        return
    _tables(space, runs)


def _tables(space: Workspace, runs: list[LiveRun]) -> None:
    unscored = len(first := score_table(space, runs)) and (first["ACC / NMI"] == "").any()
    ticking = unscored or any(run.playing for run in runs)

    @st.fragment(run_every=1.5 if ticking else None)
    def tables() -> None:
        left, right = st.columns([3, 2])
        scores = score_table(space, runs)
        if len(scores):
            left.dataframe(scores, hide_index=True, row_height=30, placeholder="")
        else:
            left.caption("This data has no labels to score against. The Inspect page judges clusters without them.")
        right.dataframe(differing_settings(space, runs), row_height=30)

    tables()
