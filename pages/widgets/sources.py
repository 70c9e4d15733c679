"""The Data page's sources. Each draws its widgets and returns the data, once there is some."""

import os
from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from declab.data import limits, sheets
from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.loading import load_dataset, typed_path
from declab.data.readers import kind_of, read_table_file
from declab.data.roles import column_roles
from declab.errors import naming
from declab.live.shared_data import builtin_dataset
from declab.live.uploads import Upload
from declab.live.workspace import Workspace
from declab.runs.storage import open_run
from pages.widgets.session import is_local, remembered

_KINDS = "Images (a folder, a ZIP or many files), a table (CSV, TSV, Excel, Parquet) or an array (.npy, .npz)."


def builtin(space: Workspace) -> Dataset:
    name = st.selectbox("Data set", list(BUILTIN))
    with st.spinner("Loading; the larger sets are downloaded once…"):
        whole = builtin_dataset(name)
    classes = st.multiselect("Classes", whole.classes[1], placeholder="all") if whole.classes else []
    size = st.number_input("Samples, at most", 2, len(whole), None, 500, placeholder="all")
    return builtin_dataset(name, tuple(classes), size) if classes or size else whole


def upload(space: Workspace) -> Dataset | None:
    st.caption(f"{_KINDS} A table that comes with images is joined to them by file name.")
    folder = st.toggle("Upload a whole folder")
    files = st.file_uploader(
        "Files", accept_multiple_files="directory" if folder else True, label_visibility="collapsed"
    )
    if not files:
        return None
    key = tuple(file.file_id for file in files)
    stored = remembered(
        "upload", key, lambda: Upload(space.backend.new_path(), [(file.name, file.getvalue()) for file in files])
    )
    return stored.without_paths(_own_data(key, stored.source, stored.metadata))


def local_path(space: Workspace) -> Dataset | None:
    st.caption(_KINDS)
    if "File or folder on this machine" not in st.session_state:  # the page was left since, and files may have changed
        st.session_state["readings"] = st.session_state.get("readings", 0) + 1
    source = _path_field("File or folder on this machine")
    metadata = _path_field("Table of metadata for the images (optional)")
    if source is None:
        return None
    st.session_state["readings"] = st.session_state.get("readings", 0) + st.button("Read again")
    return _own_data((source, metadata, st.session_state["readings"]), source, metadata)


def saved_run(space: Workspace) -> None:
    st.caption("A run from Save… on the Train page, or from `declab fit`, here or on another machine.")
    file = st.file_uploader("The run's ZIP", "zip")
    path = _path_field("Or its folder on this machine") if is_local() else None
    if st.button("Open the run", type="primary", disabled=not (file or path)):
        stored = file and Upload(space.backend.new_path(), [(file.name, file.getvalue())])
        with st.spinner("Opening…"):
            space.open(open_run(stored.source if stored else path or ""))
        st.switch_page("pages/train.py")


def _path_field(label: str) -> Path | None:
    text = st.text_input(label, key=label).strip().strip("\"'")  # file managers copy paths with quotes
    return typed_path(text).absolute() if text else None


def _own_data(key: Hashable, source: Path, metadata: Path | None) -> Dataset:
    options: dict[str, Any] = {"metadata": metadata}
    is_table = kind_of(source) == "table" and os.path.isfile(source)  # noqa: PTH113 (never raises)

    @cache  # for this run of the page only: a large table is too big to keep
    def table() -> sheets.Table:
        with naming(source):
            return read_table_file(source)

    with st.spinner("Reading…"):
        if is_table:
            options["roles"] = _role_choices(remembered("roles", key, lambda: column_roles(table().cells)))
        else:
            size = st.select_slider(
                "Longer side of the images, at most",
                (16, 24, 32, 48, 64, 96),
                limits.IMAGE_SIZE,
                help="Larger shows the network more detail, and trains more slowly.",
            )
            options["image_size"] = None if size == limits.IMAGE_SIZE else size
        dataset = remembered(
            "loaded", (key, repr(options)), lambda: load_dataset(source, table=table() if is_table else None, **options)
        )
    columns = list(dataset.metadata)
    if is_table or not columns:
        return dataset
    guess = columns.index(dataset.label_column) if dataset.label_column else None
    label = st.selectbox("True labels, for scores only", columns, guess, placeholder="none")
    if label == dataset.label_column:
        return dataset
    return remembered(
        "labelled",
        (dataset, label),
        lambda: replace(dataset.labelled_by(label), origin=dataset.origin | {"label_column": label}),
    )


def _role_choices(guessed: dict[str, str]) -> dict[str, str]:
    """The roles that differ from the guess."""
    columns = list(guessed)

    def one(role: str, label: str, placeholder: str) -> str | None:
        index = next((index for index, name in enumerate(columns) if guessed[name] == role), None)
        options = [None, *columns]
        return st.selectbox(
            label,
            options,
            0 if index is None else index + 1,
            format_func=lambda name: placeholder if name is None else name,
        )

    special = {
        one("id", "Id column", "(row numbers)"): "id",
        one("label", "True labels, for scores only", "(none)"): "label",
    }
    default = [name for name in columns if guessed[name] != "feature"]
    others = st.multiselect(
        "Not features",
        columns,
        default,
        placeholder="none",
        help="Kept as metadata. The id and the label are never features.",
    )
    roles = {name: special.get(name, "metadata" if name in others else "feature") for name in columns}
    return {name: role for name, role in roles.items() if role != guessed[name]}
