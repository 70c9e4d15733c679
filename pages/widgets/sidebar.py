"""The Train page's sidebar."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from declab.data.builtin import BUILTIN
from declab.runs.lab import builtin_dataset
from declab.runs.tasks import duration, finish
from declab.runs.workspace import Workspace, has_bundled_weights
from pages.widgets.controls import RESTARTS, follow, setting
from pages.widgets.session import remembered, showing_errors, telling_errors

_ADVANCED = (
    "gamma",
    "learning_rate",
    "refresh_interval",
    "target",
    "prior",
    "start",
    "augment",
    "any_orientation",
    "anchor",
    "frozen",
    "recipe",
    "schedule",
    "seed",
)


def train_controls(space: Workspace, on_noise: Callable[[], None]) -> None:
    run = space.run

    def apply(values: dict[str, Any]) -> None:
        space.change(values)
        if "noise" in values:
            on_noise()

    _data_choice(space)
    setting("method", run, apply)
    if not run.dataset.is_images:
        st.caption("On a table, all three use dense networks.")
    for name in ("alpha", "tol", "noise", "n_clusters"):
        setting(name, run, apply)
    _pretraining(space)
    follow("pace", run.steps_per_frame)
    st.select_slider(
        "Steps per frame", (1, 2, 5, 10, 20, 30, 50, 100, 200, 500), key="pace",
        on_change=lambda: setattr(space.run, "steps_per_frame", st.session_state["pace"]),
    )  # fmt: skip
    with st.expander("Advanced"):
        for name in _ADVANCED:
            setting(name, run, apply)


def time_estimate(space: Workspace) -> None:
    """The published schedules can take hours, so their cost is measured before anyone presses Play."""
    run = space.run
    if run.settings.recipe == "paper" and run.step == 0 and not run.playing:
        with showing_errors(), st.spinner("Timing the paper recipe…"):
            work = space.bench.work("declab.runs.fitting:estimate_seconds", run.dataset, run.settings)
            seconds = remembered("estimate", (run.id, run.settings), lambda: finish(work))
            st.info(
                f"The paper recipe will take up to **{duration(seconds)}** here. Schedule, under Advanced, shortens it."
            )


def run_choice(space: Workspace) -> None:
    if len(space.runs) > 1:
        runs = {run.title: run for run in space.runs}
        follow("run", space.run.title)
        st.selectbox("Run", list(runs)[::-1], key="run", on_change=lambda: _show(space, st.session_state["run"]))


def _show(space: Workspace, title: str) -> None:
    space.show(next((run for run in space.runs if run.title == title), space.run))


def _data_choice(space: Workspace) -> None:
    def name_of(dataset: Any) -> str:
        whole = dataset.origin == {"source": dataset.name} and dataset.name in BUILTIN
        return str(dataset.name if whole else f"{dataset.name} ({len(dataset):,})")

    loaded = {name_of(run.dataset): run.dataset for run in (*space.runs, space.run)}

    def changed() -> None:
        name = st.session_state["data"]
        with telling_errors():
            space.use(loaded[name] if name in loaded else builtin_dataset(name))

    follow("data", name_of(space.run.dataset))
    st.selectbox(
        "Data" + RESTARTS,
        list(dict.fromkeys([*BUILTIN, *loaded])),
        key="data",
        on_change=changed,
        help="Bring your own on the Data page.",
    )


def _pretraining(space: Workspace) -> None:
    settings = space.run.settings
    bundled = has_bundled_weights(space.run.dataset, replace(settings, pretraining="bundled"))
    follow("scratch", settings.pretraining == "scratch")
    st.toggle(
        "From scratch" + RESTARTS * bundled, key="scratch", disabled=not bundled,
        help="Watch the pretraining too. Pretrained weights are bundled only for mnist-test under the fast recipe.",
        on_change=lambda: space.change({"pretraining": "scratch" if st.session_state["scratch"] else "bundled"}),
    )  # fmt: skip
