"""A column of text, or a folder of text files, into a Dataset that awaits its backbone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from declab.data import limits
from declab.data.cells import Table
from declab.data.dataset import Dataset, listing, row_numbers
from declab.data.files import File, decoded, folder_columns, in_natural_order
from declab.data.options import Options
from declab.data.preparation import TextPreparation
from declab.data.recognition import words_per_text
from declab.data.roles import column_with
from declab.errors import InputError

TEXT_SUFFIXES = (".txt", ".md", ".rst", ".text")
_LONGEST = 10_000  # characters that are kept of a file; the backbone reads far fewer


def column_dataset(table: Table, roles: dict[str, str], metadata: pd.DataFrame, options: Options) -> Dataset:
    """`metadata` has all of the table's columns that can be text."""
    columns = [name for name in roles if roles[name] == "text"]
    id_column, label = column_with(roles, "id"), column_with(roles, "label")
    texts = (
        metadata[columns[0]].str.cat([metadata[name] for name in columns[1:]], sep="\n")
        if columns[1:]
        else metadata[columns[0]]
    )
    ids = metadata.pop(id_column).str.strip() if id_column else row_numbers(len(table))
    details = TextPreparation(columns=columns, id_column=id_column, centre=[], backbone=options.backbone)
    notes = (*table.notes, f"Features: the meaning of the text in {listing(columns)}.")
    return _dataset(texts, ids, metadata.drop(columns=columns), label, notes, details, options)


def are_prose(files: list[File]) -> bool:
    beginnings = [decoded(next(file.chunks(), b"")[:2000]) for file in files[:: max(1, len(files) // 20)]]
    return words_per_text(pd.Series(beginnings, dtype="str")) >= 3


def files_dataset(files: list[File], options: Options) -> Dataset:
    limits.within(len(files), limits.MAX_TEXTS, "texts")
    texts, notes = {}, ["Features: the meaning of each file's text."]
    for file in in_natural_order(files):
        try:
            texts[file.name] = decoded(file.read(limits.MAX_TEXT_BYTES))[:_LONGEST]
        except InputError as error:
            notes.append(f"Skipped {file.name!r}: {error}")
    ids = pd.Series(list(texts), dtype="str")
    details = TextPreparation(columns=["text"], centre=[], backbone=options.backbone)
    return _dataset(
        pd.Series(list(texts.values()), dtype="str"), ids, folder_columns(ids), None, tuple(notes), details, options
    )


def _dataset(
    texts: pd.Series,
    ids: pd.Series,
    metadata: pd.DataFrame,
    label: str | None,
    notes: tuple[str, ...],
    details: TextPreparation,
    options: Options,
) -> Dataset:
    options.features_among("text")
    limits.within(len(texts), limits.MAX_TEXTS, "texts")
    texts = texts.str.strip()
    dataset = Dataset(
        np.empty((len(ids), 0), np.float32), options.like or details, ids, metadata, label, notes=notes, texts=texts
    )
    if not (empty := (texts == "").to_numpy()).any():
        return dataset
    if empty.all():
        raise InputError("all its texts are empty.")
    note = f"Left out samples that have no text: {listing(ids[empty].tolist())}."
    return replace(dataset.subset(np.flatnonzero(~empty)), notes=(*notes, note))
