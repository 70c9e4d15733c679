"""The Data page's sources. Each draws its widgets and returns the data, once there is some."""

from pathlib import Path

import streamlit as st

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.loading import typed_path
from declab.live.draft import Draft
from declab.live.shared_data import builtin_dataset
from declab.live.uploads import Upload
from declab.live.workspace import Workspace
from declab.runs.storage import open_run
from pages.widgets.corrections import corrected
from pages.widgets.session import is_local, literal, remembered, this_visit, visitor

_KINDS = (
    "Images or texts (a folder, a ZIP or many files), a table (CSV, Excel, Parquet…) or arrays (NumPy, MATLAB, HDF5, "
    "AnnData…)."
)


def builtin(space: Workspace) -> Dataset:
    name = st.selectbox("Data set", list(BUILTIN))
    with st.spinner("Loading; the larger sets are downloaded once…"):
        whole = builtin_dataset(name)
    classes = st.multiselect("Classes", whole.classes[1], placeholder="all") if whole.classes else []
    size = st.number_input("Samples, at most", 2, len(whole), None, 500, placeholder="all")
    return builtin_dataset(name, tuple(classes), size) if classes or size else whole


def upload(space: Workspace) -> Dataset | None:
    st.caption(f"{_KINDS} A table that comes with them is joined as metadata.")
    folder = st.toggle("Upload a whole folder")
    files = st.file_uploader(
        "Files", accept_multiple_files="directory" if folder else True, label_visibility="collapsed"
    )

    def keep() -> None:
        stored = Upload(space.backend.new_path(), [(file.name, file.getvalue()) for file in files])
        visitor().draft = Draft(stored.source, stored.metadata, stored)

    if files:
        remembered("upload", tuple(file.file_id for file in files), keep)
    if (draft := visitor().draft) is None or draft.upload is None:
        return None
    if not files:
        st.caption(literal(f"Your last upload: {draft.source.name}"))
    return corrected(draft)


def local_path(space: Workspace) -> Dataset | None:
    st.caption(_KINDS)
    draft = visitor().draft
    last = (draft.source, draft.metadata) if draft and not draft.upload else (None, None)
    source = _path_field("File or folder on this machine", last[0])
    metadata = _path_field("Table of metadata (optional)", last[1])
    if source is None:
        return None
    if draft is None or (source, metadata) != last:
        draft = visitor().draft = Draft(source, metadata)
    st.session_state["readings"] = st.session_state.get("readings", 0) + st.button("Read again")
    return corrected(draft, version=(this_visit(), st.session_state["readings"]))  # the files may have changed


def saved_run(space: Workspace) -> None:
    st.caption("A run from Save… on the Train page, or from `declab fit`, here or on another machine.")
    file = st.file_uploader("The run's ZIP")
    path = _path_field("Or its folder on this machine") if is_local() else None
    if st.button("Open the run", type="primary", disabled=not (file or path)):
        stored = file and Upload(space.backend.new_path(), [(file.name, file.getvalue())])
        with st.spinner("Opening…"):
            space.open(open_run(stored.source if stored else path or ""))
        st.switch_page("pages/train.py")


def _path_field(label: str, last: Path | None = None) -> Path | None:
    text = st.text_input(label, str(last or ""), key=label).strip().strip("\"'")  # file managers copy paths with quotes
    return typed_path(text).absolute() if text else None
