"""Training with a code of two dimensions, which needs no projection."""

from typing import Any

import streamlit as st

from declab.runs.lab import builtin_dataset
from declab.runs.workspace import opening_settings
from declab.serving.run_boards import PlaygroundBoard
from pages.widgets.controls import follow, setting
from pages.widgets.live import board_for, show_board
from pages.widgets.session import visitor

_SETS: dict[str, tuple[Any, ...]] = {
    "Blobs": ("toy-blobs",),
    "Unequal sizes": ("toy-unequal",),
    "Rings": ("toy-rings",),
    "Pure noise": ("toy-noise",),
    "Digits 0, 1, 7": ("mnist-test", ("0", "1", "7"), 900),
    "Digits 3, 5, 8": ("mnist-test", ("3", "5", "8"), 900),
}
_SETTINGS = {
    "code_size": 2,
    "start": "kmeans",
    "tol": 0,
    "max_steps": 3000,
    "learning_rate": 0.001,
    "refresh_interval": 20,
    "schedule": 0.25,
}


def playground() -> None:
    room = visitor().room("playground")

    def start(name: str) -> None:
        dataset, method = builtin_dataset(*_SETS[name]), room.run.settings.method if room.current else "dec"
        k = len(dataset.classes[1]) if dataset.classes else 3
        room.start(
            dataset, opening_settings(dataset, _SETTINGS | {"method": method, "n_clusters": k})
        ).steps_per_frame = 10

    if room.current is None:
        start("Blobs")
    run = room.run
    if run.step < run.end_of("warm-up") and not (run.playing or run.error or run.stop_reason or run.rewound):
        run.play(until=run.end_of("warm-up"), hurry=True)  # the playground is about the clustering phase
    board = board_for("playground", id(room), lambda: PlaygroundBoard(room))
    state = board.state()
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        follow(
            "toy",
            next(
                name
                for name, source in _SETS.items()
                if run.dataset.name == source[0] and run.dataset.origin.get("classes", []) == list(*source[1:2])
            ),
        )
        st.selectbox("Data", list(_SETS), key="toy", on_change=lambda: start(st.session_state["toy"]), width=145)
        for name, width in (("method", 215), ("n_clusters", 165), ("alpha", 170), ("frozen", 175)):
            with st.container(width=width):
                setting(name, run, room.change)
    show_board(board, state)
