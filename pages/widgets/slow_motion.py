"""One step of the current run, formula by formula."""

import numpy as np
import streamlit as st

from declab.data.dataset import Dataset
from declab.engine.snapshots import StepTrace
from declab.figures.step import network_diagram
from declab.figures.style import plain
from declab.figures.thumbnails import picture
from declab.lessons.walkthrough import scenes
from declab.runs.live import LiveRun
from pages.widgets.controls import setting
from pages.widgets.live import show_figure
from pages.widgets.session import literal, remembered, workspace


def slow_motion() -> None:
    space = workspace(show_link=False)
    run = space.run
    with st.sidebar:
        setting("method", run, space.change)
    run.pause()
    with st.spinner("Waiting for the run…"):
        run.wait(timeout=30)
    frame = run.frame
    if frame is None or frame.q is None or frame.stop_reason == "divergence":
        st.info(
            "Slow motion follows the run on the Train page, and that run has no clusters yet. Play it for a while "
            "first."
        )
        st.page_link("pages/train.py", label="Go to Train", icon=":material/play_arrow:")
        return
    sample = _sample_choice(run)
    with st.spinner("Taking one step…"):
        trace: StepTrace = remembered(
            "trace", (run.id, frame.step, frame.n_changes, sample), lambda: run.ask("trace", frame, sample)
        )
    st.sidebar.caption(
        literal(
            f"Sample {run.dataset.ids[trace.sample]} of run {run.title}, at step {trace.step:,}. The step is taken "
            f"on a copy, with P freshly computed."
        )
    )
    by_name = {scene.name: scene for scene in scenes(trace)}
    names = list(by_name)
    if st.session_state.get("scene") not in names:
        st.session_state["scene"] = names[0]
    at = names.index(st.session_state["scene"])
    with st.container(horizontal=True):
        st.button("Back", disabled=at == 0, on_click=lambda: st.session_state.update(scene=names[at - 1]))
        st.button(
            "Next",
            type="primary",
            disabled=at == len(names) - 1,
            on_click=lambda: st.session_state.update(scene=names[at + 1]),
        )
        scene = by_name[
            st.segmented_control("Scene", names, key="scene", required=True, label_visibility="collapsed") or names[0]
        ]
    st.html(f'<img class="network" alt="the network" src="{network_diagram(trace, scene.lit, scene.backward)}">')
    st.latex(scene.formula)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader(f"{at + 1}. {scene.name} :gray[· {trace.settings.method.upper()}]", anchor=False)
        st.markdown(scene.caption)
        st.html(_faces(trace, run.dataset))
    with right:
        show_figure(scene.figure, 330, "scene")


def _sample_choice(run: LiveRun) -> int | None:
    picked = str(run.dataset.ids[run.selection[0]]) if len(run.selection) else ""
    hint = "Type an id, or click a sample on the Train page's map first."
    wanted = st.sidebar.text_input("Sample id", picked, placeholder="an ambiguous one", help=hint).strip()
    found = np.flatnonzero(run.dataset.ids == wanted)
    if wanted and not len(found):
        st.sidebar.warning("No sample has this id.")
    return int(found[0]) if len(found) else None


def _faces(trace: StepTrace, dataset: Dataset) -> str:
    if not dataset.is_images:
        return f"<p>Row <b>{plain(dataset.ids[trace.sample])}</b></p>"
    views = {"clean": dataset.x[trace.sample], "corrupted": trace.corrupted}
    views |= {} if trace.settings.method == "dec" else {"restored": trace.reconstruction}
    figures = (
        f'<figure><img alt="{name}" src="{picture(image)}"><figcaption>{name}</figcaption></figure>'
        for name, image in views.items()
    )
    return f'<div class="gallery large" style="--cluster:#3a3f4a">{"".join(figures)}</div>'
