"""One step of the current run, formula by formula."""

import numpy as np
import streamlit as st

from declab.figures.step import network_diagram, sample_faces
from declab.lessons.walkthrough import scenes
from declab.live.run import LiveRun
from declab.live.titles import title_in
from declab.serving.run_boards import SlowMotionBoard
from declab.workers import jobs
from pages.widgets.boards import board_for, show_board, show_controls, show_figure
from pages.widgets.session import literal, on_arrival, remembered, visitor, workspace


def slow_motion() -> None:
    space = workspace()
    on_arrival(space.run.pause)
    if not space.run.has_clusters and space.run.step < space.run.end_of("start") - 1:
        space = visitor().example()
    run = space.run
    show_controls()
    with st.sidebar:
        show_board(board_for("slow motion", id(space), lambda: SlowMotionBoard(space)))
    if run.playing:
        st.button("Pause the run and take one step", key=f"pause {run.id}", type="primary", on_click=run.pause)
        return
    with st.spinner("Waiting for the run…"):
        run.wait(timeout=30)
    frame = run.frame
    if frame is None or frame.q is None or frame.stop_reason == "divergence":
        st.info("Slow motion follows the run on the Train page, and that run has no clusters at this step.")
        st.page_link("pages/train.py", label="Go to Train", icon=":material/play_arrow:")
        return
    sample = _sample_choice(run)
    with st.spinner("Taking one step…"):
        trace = remembered(
            "trace", (run.id, frame.step, frame.n_changes, sample), lambda: run.ask(jobs.trace, frame, sample)
        )
    when = f"at step {frame.step:,}"
    if trace.step > frame.step:
        when = "as its clustering phase will begin, once the warm-up has taught the network its first clusters"
    st.sidebar.caption(
        literal(
            f"Sample {run.dataset.ids[trace.sample]} of {title_in(space, run)}, {when}. The step is taken on a copy."
        )
    )
    shown = scenes(trace)
    at = _scene_choice([scene.name for scene in shown])
    scene = shown[at]
    st.html(f'<img class="network" alt="the network" src="{network_diagram(trace, scene.lit, scene.backward)}">')
    st.latex(scene.formula)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader(f"{at + 1}. {scene.name} :gray[· {trace.settings.method.upper()}]", anchor=False)
        st.markdown(scene.caption)
        st.html(sample_faces(trace, run.dataset))
    with right:
        show_figure(scene.figure, 330, "scene")


def _scene_choice(names: list[str]) -> int:
    """Buttons hold no value of their own, so none can send an old one back."""

    def go_to(index: int) -> None:
        st.session_state["scene"] = names[max(0, min(index, len(names) - 1))]

    def position() -> int:
        return names.index(st.session_state["scene"]) if st.session_state.get("scene") in names else 0

    at = position()
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.button("Back", disabled=at == 0, on_click=lambda: go_to(position() - 1))
        st.button("Next", type="primary", disabled=at == len(names) - 1, on_click=lambda: go_to(position() + 1))
        for index, name in enumerate(names):
            label = f":primary[**{name}**]" if index == at else name
            st.button(label, key=f"scene {name}", on_click=go_to, args=(index,))
    return at


def _sample_choice(run: LiveRun) -> int | None:
    picked = str(run.dataset.ids[run.state.focus.samples[0]]) if len(run.state.focus.samples) else ""
    hint = "Type an id, or click a sample on the Train page's map first."
    wanted = st.sidebar.text_input("Sample id", picked, placeholder="an ambiguous one", help=hint).strip()
    found = np.flatnonzero(run.dataset.ids == wanted)
    if wanted and not len(found):
        st.sidebar.warning("No sample has this id.")
    return int(found[0]) if len(found) else None
