"""The Compare page's sweep."""

import streamlit as st

from declab.figures import charts
from declab.live.comparison import PageSweep
from declab.live.titles import file_stem, title_in
from declab.live.workspace import Workspace
from declab.runs.export import as_csv
from declab.spec.settings import SPECS
from pages.widgets.boards import show_figure, show_task
from pages.widgets.session import literal, visitor

_MEASURES = {
    "acc": "ACC",
    "nmi": "NMI",
    "ari": "ARI",
    "confidence": "confidence",
    "steps": "steps",
    "seconds": "seconds",
}


def sweeps(space: Workspace) -> None:
    run, last = space.run, visitor().sweep
    usual = "noise=0,0.1,0.3" if run.settings.why_not("alpha") else "alpha=0.5,1,4"
    with st.sidebar, st.form("sweep", border=False):
        names = ", ".join(name for name in SPECS if name != "seed")
        text = st.text_area(
            "Vary, a setting to a line", last.text if last else usual, key="vary", help=f"Settings: {names}."
        )
        seeds = st.number_input("Seeds", 1, 20, last.seeds if last else 2, key="seeds")
        # The key ties a click to the run that the caption named.
        starting = st.form_submit_button("Run the sweep", key=f"sweep {run.id}", type="primary", width="stretch")
        st.caption(literal(f"A new sweep takes its data and other settings from {title_in(space, run)}."))
    if starting:
        visitor().sweep = PageSweep(space, run, text, seeds, last)
    if (sweep := visitor().sweep) is None:
        st.subheader("One seed proves little", anchor=False)
        st.markdown(
            "A sweep trains every combination of the settings on the left under several seeds, and plots the mean "
            "and the spread."
        )
        return
    st.subheader(literal(f"Sweep of {sweep.title}"), anchor=False)
    show_task(sweep.task, "sweep")
    if not sweep.task.running and sweep.done < len(sweep.runs):
        st.button(f"Resume: {sweep.done} of {len(sweep.runs)} runs are done", on_click=sweep.resume)
    st.fragment(_results, run_every=2 if sweep.task.running else None)(sweep)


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
    name = f"{file_stem(sweep.title)}-sweep.csv"
    st.download_button("Download the results", as_csv(table), name, "text/csv", on_click="ignore")
