"""Ways to take a run away: as a file, a replay or Python."""

from pathlib import Path

import streamlit as st

from declab.data.loading import typed_path
from declab.live.run import LiveRun
from declab.live.sharing import python_for, replay_of
from declab.live.titles import file_stem, title_in
from declab.live.workspace import Workspace
from declab.runs.safe_writing import unused_path
from declab.runs.storage import save_run, zipped
from pages.widgets.session import is_local, literal, remembered, showing_errors


@st.dialog("Save and share", width="medium", on_dismiss="rerun")  # or it would reopen on the last run
def save_dialog(space: Workspace, run: LiveRun) -> None:
    if run.frame is None:
        st.info("The run has not started yet.")
        return
    title, frame, last = title_in(space, run), run.frame, run.history.frames[-1]
    st.markdown(f"**{literal(title)}**")
    if frame is not last:
        extents = {f"Up to step {frame.step:,}, as on screen": frame, f"The whole run, to step {last.step:,}": last}
        frame = extents[st.radio("How much", list(extents), horizontal=True, label_visibility="collapsed")]
    stem = file_stem(title) + f"-step-{frame.step}" * (frame is not last)
    with st.container(horizontal=True):
        st.download_button(
            "Download the run",
            lambda: zipped(run.record(frame)),
            f"{stem}.zip",
            "application/zip",
            on_click="ignore",
            type="primary",
        )
        st.download_button(
            "Download a replay", lambda: replay_of(run, frame), f"{stem}.html", "text/html", on_click="ignore"
        )
    st.caption(
        "The run reopens on the Data page, and holds its data. The replay plays in any browser, offline, and "
        "shows up to 3,000 samples."
    )
    if is_local():
        with st.form("save", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            unused = remembered("folder", (run.id, stem), lambda: unused_path(Path("runs"), stem))
            folder = st.text_input("Or save it in a folder", str(unused))
            overwrite = st.checkbox("Overwrite", help="Replace a run that is already in this folder.")
            saving = st.form_submit_button("Save")
        if saving:
            with showing_errors():
                save_run(run.record(frame), typed_path(folder), overwrite)
                st.success(literal(f"Saved in {typed_path(folder).resolve()}"))
    st.markdown(
        "**Link.** The address bar holds the settings, the seed and any built-in data. Whoever opens it gets a "
        "run of their own."
    )
    if not run.has_current_recipe:
        st.info("This run was made with another release's recipe, so neither a link nor Python can repeat it.")
        return
    st.markdown("**Python** that repeats this run, with its changes:")
    st.code(python_for(run.dataset, run.first_settings, run.changes[: frame.n_changes], frame.step))
