"""The Compare page's sweep."""

import streamlit as st

from declab.engine.settings import SPECS
from declab.figures import charts
from declab.runs.comparison import PageSweep
from declab.runs.export import as_csv
from declab.runs.sweep import parse_variation
from declab.runs.workspace import Workspace
from pages.widgets.live import show_figure, show_task
from pages.widgets.session import literal

_MEASURES = {
    "acc": "ACC",
    "nmi": "NMI",
    "ari": "ARI",
    "confidence": "confidence",
    "steps": "steps",
    "seconds": "seconds",
}


def sweeps(space: Workspace) -> None:
    run = space.run
    with st.sidebar, st.form("sweep", border=False):
        names = ", ".join(name for name in SPECS if name != "seed")
        text = st.text_area(
            "Vary, a setting to a line",
            "noise=0,0.1,0.3" if run.settings.why_not("alpha") else "alpha=0.5,1,4",
            help=f"Settings: {names}.",
        )
        seeds = st.number_input("Seeds", 1, 20, 2)
        starting = st.form_submit_button("Run the sweep", type="primary", width="stretch")
        st.caption(
            literal(
                f"The other settings are those of run {run.title}, on {run.dataset.name}. Running it again resumes it."
            )
        )
    if starting:
        space.sweep = PageSweep(space, parse_variation([line for line in text.splitlines() if line.strip()]), seeds)
    if space.sweep is None:
        st.subheader("One seed proves little", anchor=False)
        st.markdown(
            "A sweep trains every combination of the settings on the left under several seeds, and plots the mean "
            "and the spread."
        )
        return
    task = space.task("sweep", "")
    show_task(task, "sweep")
    st.fragment(_results, run_every=2 if task and task.running else None)(space.sweep)


def _results(sweep: PageSweep) -> None:
    table = sweep.table()
    if not (measures := [name for name in _MEASURES if name in table]):
        st.dataframe(table, hide_index=True) if len(table) else st.caption("Results appear here as runs finish.")
        return
    measure = st.segmented_control(
        "Measure", measures, default=measures[0], required=True, format_func=_MEASURES.__getitem__
    )
    show_figure(charts.sweep_plot(table, sweep.names[:-1] or ["seed"], measure, _MEASURES[measure]), 360, "sweep")
    st.dataframe(table, hide_index=True)
    st.download_button("Download results.csv", lambda: as_csv(table), "results.csv", "text/csv", on_click="ignore")
