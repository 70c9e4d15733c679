"""The Data page's controls for how a file is read. Each begins at the draft's value, and writes its own back."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from declab.data import limits
from declab.data.dataset import Dataset
from declab.data.options import FEATURES, SEPARATORS
from declab.data.readers import Reader
from declab.live.draft import Draft
from pages.widgets.session import is_local, remembered


def corrected(draft: Draft, version: Hashable = None) -> Dataset:
    key = draft.id, version
    with st.spinner("Reading…"):
        reader = remembered("reader", key, draft.reader)
        _features(draft)
        if reader:
            _layout(draft, reader, key)
        if reader and reader.kind == "table":
            _roles(draft, key)
        elif draft.options["features"] in ("auto", "raw"):
            _image_size(draft)
        dataset = remembered("loaded", (key, repr(draft.options)), draft.load)
    if (reader and reader.kind == "table" and not draft.metadata) or not (columns := list(dataset.metadata)):
        return dataset
    guess = columns.index(dataset.label_column) if dataset.label_column else None
    label = st.selectbox("Score against", columns, guess, placeholder="no labels", help="True labels, for scores only.")
    if label == dataset.label_column:
        return dataset
    origin = dataset.origin | {"label_column": label}
    return remembered("labelled", (dataset, label), lambda: replace(dataset.labelled_by(label), origin=origin))


def _features(draft: Draft) -> None:
    options, row = draft.options, st.container(horizontal=True)
    hint = "What the network is given. auto judges from the data, and the notes say what it chose."
    chosen = FEATURES.index(options.get("features", "auto"))
    options["features"] = row.selectbox("Features", FEATURES, chosen, key=f"features {draft.id}", help=hint, width=160)
    if is_local():  # elsewhere it would name the server's folders, and fill its disk
        hint = "Another pretrained model for photographs or texts: its name on huggingface.co, or its folder."
        typed = row.text_input(
            "Backbone", options.get("backbone") or "", key=f"backbone {draft.id}", placeholder="the default", help=hint
        )
        options["backbone"] = typed.strip() or None


def _layout(draft: Draft, reader: Reader, key: Hashable) -> None:
    options, row = draft.options, st.container(horizontal=True, vertical_alignment="bottom")

    def menu(name: str, choices: Mapping[str, Any]) -> None:
        values, names = [None, *choices.values()], ["auto", *choices]
        index = values.index(options.get(name)) if options.get(name) in values else 0
        chosen = row.selectbox(name.capitalize(), names, index, key=f"{name} {draft.id}", width=125)
        options[name] = values[names.index(chosen)]

    if "separator" in reader.options:
        menu("separator", SEPARATORS)
    if "decimal" in reader.options:
        menu("decimal", {"point": ".", "comma": ","})
    if "header" in reader.options:
        menu("header", {"none": 0} | {f"row {number}": number for number in range(1, 101)})
    if "sheet" in reader.options and reader.kind == "table":
        outline = remembered("sheets", key, Draft(draft.source).outline)
        menu("sheet", {name: name for name in outline.sheets} if outline else {})
    elif "sheet" in reader.options:
        hint = "The array to cluster, in a file that holds several."
        typed = row.text_input(
            "Sheet", options.get("sheet") or "", key=f"sheet {draft.id}", placeholder="auto", help=hint
        )
        options["sheet"] = typed.strip() or None
    hint = "The samples are the file's columns, as in a table of genes by cells."
    options["transpose"] = st.checkbox(
        "Transpose", options.get("transpose", False), key=f"transpose {draft.id}", help=hint
    )


def _image_size(draft: Draft) -> None:
    size = st.select_slider(
        "Longer side of any images, at most",
        (16, 24, 32, 48, 64, 96),
        draft.options.get("image_size") or limits.IMAGE_SIZE,
        key=f"size {draft.id}",
        help="Larger shows the network more detail, and trains more slowly.",
    )
    draft.options["image_size"] = None if size == limits.IMAGE_SIZE else size


def _roles(draft: Draft, key: Hashable) -> None:
    """Keeps the roles that differ from the guess."""
    layout = repr([draft.options.get(name) for name in ("separator", "decimal", "header", "sheet", "features")])
    if (outline := remembered("outline", (key, layout), draft.outline)) is None:
        return
    guessed, columns = outline.roles, list(outline.roles)
    now = guessed | {name: role for name, role in draft.options.get("roles", {}).items() if name in guessed}
    widgets = f"{draft.id} {hash(tuple(guessed.items()))}"

    def one(role: str, label: str, placeholder: str) -> str | None:
        choices: Sequence[str | None] = [None, *columns]
        index = next((index for index, name in enumerate(columns, start=1) if now[name] == role), 0)
        return st.selectbox(label, choices, index, lambda name: name or placeholder, key=f"{role} {widgets}")

    special = {
        one("id", "Id column", "(row numbers)"): "id",
        one("label", "True labels, for scores only", "(none)"): "label",
    }
    if text := one("text", "Text to embed", "(none)"):
        special[text] = "text"
    others = st.multiselect(
        "Not features",
        columns,
        [name for name in columns if now[name] != "feature"],
        key=f"others {widgets}",
        placeholder="none",
        help="Kept as metadata. The id and the label are never features.",
    )
    left_out = set(others)
    roles = {name: special.get(name, "metadata" if name in left_out else "feature") for name in columns}
    draft.options["roles"] = {name: role for name, role in roles.items() if role != guessed[name]}
    with st.expander("The file as it stands"):
        st.dataframe(outline.ends, row_height=28)
