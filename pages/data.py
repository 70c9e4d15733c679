"""Choose data, see what the network will get, and start a run on it."""

import streamlit as st

from declab.live.workspace import first_k
from declab.spec.settings import MAX_CLUSTERS, SPECS
from pages.widgets import sources
from pages.widgets.preview import embedded_on_demand, preview, suggest_k
from pages.widgets.session import is_local, showing_errors, visitor, workspace

SOURCES = {
    "Upload": sources.upload,
    "Path": sources.local_path,
    "Built-in": sources.builtin,
    "Saved run": sources.saved_run,
}

space = workspace()
left, right = st.columns([2, 3], gap="large")
with left:
    st.subheader("Your data", anchor=False)
    names = [name for name in SOURCES if name != "Path" or is_local()]
    last = "Path" if (draft := visitor().draft) and not draft.upload and is_local() else "Upload"
    source = st.segmented_control(
        "Source", names, default=last, key="source", required=True, label_visibility="collapsed"
    )
    dataset = None
    with showing_errors():
        dataset = SOURCES[source](space)
with right:
    if dataset is None:
        st.subheader("In use now", anchor=False)
        preview(space.run.dataset)
    else:
        st.subheader("What the network will see", anchor=False)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            k = st.number_input(
                "Clusters K",
                1,
                min(MAX_CLUSTERS, len(dataset)),
                first_k(dataset),
                width=160,
            )
            spec = SPECS["any_orientation"]
            turns = dataset.input_is_pixels and st.toggle(f"{spec.label}, like cells", help=spec.help)
            chosen = st.button("Use this data", type="primary")
        with showing_errors():
            if ready := embedded_on_demand(space, dataset, chosen):
                space.use(space.run, ready, n_clusters=k, any_orientation=turns)
                st.switch_page("pages/train.py")
        with showing_errors():
            suggest_k(space, dataset)
        preview(dataset)
