"""The parts of a page that change by themselves: boards, figures and progress bars."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from declab.figures.style import Figure, to_json
from declab.live.background import Task
from declab.serving.board import Board
from pages.widgets.session import component, literal, remembered

B = TypeVar("B", bound=Board)


def board_for(name: str, key: Hashable, make: Callable[[], B]) -> B:
    return remembered(f"board {name}", key, make)


def show_board(board: Board, state: str | None = None) -> None:
    """`state` is the board's state from before the rest of the page was drawn; by default, that of now."""
    data = {"kind": "board", "feed": f"declab/board/{board.token}", "state": board.state() if state is None else state}
    component(key=f"board-{type(board).__name__}", data=data, on_outdated_change=lambda: None)


def show_controls() -> None:
    """The place, in the sidebar, for the controls of this page's board."""
    with st.sidebar:
        component(key="dock", data={"kind": "dock"})


def show_figure(figure: Figure, height: int, key: str) -> None:
    """Not `st.plotly_chart`, which would make the browser load and start a second copy of Plotly."""
    component(key=f"figure-{key}", data={"kind": "figure", "figure": to_json(figure), "height": height})


def show_task(task: Task[Any] | None, name: str) -> None:
    """Progress and Cancel while it runs, and its error if it failed."""
    if task and task.running:
        _progress(task, name)
    elif task and task.error:
        st.warning(literal(task.error))


@st.fragment(run_every=0.5)
def _progress(task: Task[Any], name: str) -> None:
    if not task.running:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(1.0, task.progress.share), literal(task.progress.text))
        st.button("Cancel", on_click=task.cancel, key=f"cancel {name}")
