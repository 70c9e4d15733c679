"""The Compare page's side-by-side view."""

import streamlit as st

from declab.runs.comparison import differing_settings, race, score_table
from declab.runs.workspace import MOST_RUNS, Workspace
from declab.serving.compare_board import CompareBoard
from pages.widgets.live import board_for, show_board


def side_by_side(space: Workspace) -> None:
    def start_race() -> None:
        st.session_state["compared"] = [run.title for run in race(space)]
        st.session_state["racing"] = True

    runs = {run.title: run for run in space.runs if run.dataset.digest == space.run.dataset.digest}
    if st.session_state.get("comparable") != list(runs) and not st.session_state.pop("racing", False):
        st.session_state["compared"] = list(runs)[-4:]
    st.session_state["comparable"] = list(runs)
    st.session_state.setdefault("compared", list(runs)[-4:])
    with st.sidebar:
        st.button(
            "Race DEC, DCEC and DEPICT",
            type="primary",
            width="stretch",
            on_click=start_race,
        )
        chosen = [
            runs[title] for title in st.multiselect("Runs on this data", list(runs), key="compared", max_selections=4)
        ]
        st.caption(
            f"Clusters take the numbers and colours of the first run. The last {MOST_RUNS} runs are kept; save any "
            f"that matter."
        )
    if len(chosen) < 2:
        st.subheader("Two futures, side by side", anchor=False)
        st.markdown(
            "Choose two to four runs. To make some:\n"
            "- **Branch.** On the Train page, drag the timeline back, change a setting and press Play. The old "
            "run stays.\n"
            "- **Race** the three methods on the current data, with the button on the left."
        )
        return
    board = board_for("compare", id(space), lambda: CompareBoard(space))
    board.runs = chosen
    show_board(board)
    _tables(space, board)


def _tables(space: Workspace, board: CompareBoard) -> None:
    score_table(space, board.runs)  # starts the k-means baseline, which the table must then wait for
    ticking = any(run.playing for run in board.runs) or any(task.running for _, task in space.tasks.values())

    @st.fragment(run_every=1.5 if ticking else None)
    def tables() -> None:
        left, right = st.columns([3, 2])
        scores = score_table(space, board.runs)
        if len(scores):
            left.dataframe(scores, hide_index=True, row_height=30, placeholder="")
        else:
            left.caption("This data has no labels to score against. The Inspect page judges clusters without them.")
        right.dataframe(differing_settings(board.runs), row_height=30)

    tables()
