"""A table of named columns into samples."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from declab.data import limits
from declab.data.cells import Table, as_text, flat, is_list, per_cell
from declab.data.dataset import Dataset, column_key, find_column, listing, row_numbers
from declab.data.numbers import is_empty, is_number, read_numbers
from declab.data.options import Options
from declab.data.preparation import ImagePreparation, PhotoPreparation, TextPreparation, VectorPreparation
from declab.data.recognition import words_per_text
from declab.data.roles import MOST_CATEGORIES, Content, column_contents, column_roles, column_with
from declab.data.samples import Samples, samples_dataset
from declab.data.summaries import summary_rows
from declab.data.texts import column_dataset
from declab.errors import InputError, Remedy

_PROBED_COLUMNS = 12  # that summaries and remarks are looked for in


def table_dataset(table: Table, options: Options) -> Dataset:
    if isinstance(options.like, ImagePreparation | PhotoPreparation):
        raise InputError("it is a table, but the model was trained on images.")
    like, contents = None if options.transpose else options.like, column_contents(table)
    limits.check_shape(table.cells.shape)
    if texts := text_columns(table, contents, options):
        roles = column_roles(table, dict(options.roles) | dict.fromkeys(texts, "text"), contents=contents)
        metadata = as_text(table.cells.select([name for name in roles if contents[name] != "vectors"]))
        return column_dataset(table, roles, metadata, options)
    table, positions = (
        (table, row_numbers(len(table))) if options.as_given else without_non_samples(table, contents, options.decimal)
    )
    if len(table) < (fewest := 1 if options.like else 2):
        raise InputError(f"it has {len(table)} row{'s' * (len(table) != 1)} of data, and at least {fewest} are needed.")
    trained = _trained_columns(contents, like) if like and like.named else {}
    known_id = {like.id_column: "id"} if like and like.id_column and like.id_column in contents else {}
    chosen = dict.fromkeys(trained, "feature") | known_id | dict(options.roles)
    roles = column_roles(table, chosen, options.as_given, contents)
    features = trained or {name: name for name, role in roles.items() if role == "feature"}
    if not features:
        problem = f"it has no column of numbers to cluster on. Its columns are {listing(list(roles), 12)}."
        raise InputError(
            problem, Remedy("If its cells are divided otherwise", "separator", ";") if len(roles) == 1 else None
        )
    id_column, label = column_with(roles, "id"), column_with(roles, "label")
    others = [name for name in roles if name not in features]
    text = as_text(table.cells.select([name for name in others if contents[name] != "vectors"]))
    ids = text.pop(id_column).str.strip() if id_column else positions
    notes = [*table.notes, f"Read {len(table):,} rows, from row {table.rows[0]:,} to row {table.rows[-1]:,}."]
    if others:
        described = ", ".join(f"{name!r} ({roles[name]})" for name in others[:20])
        notes.append(f"Not features: {described}{f' and {len(others) - 20:,} more' * (len(others) > 20)}.")
    values, columns, expanded = _feature_values(table, features, contents, options.decimal, like)
    return samples_dataset(Samples(values, columns, ids, text, label, tuple(notes), id_column, expanded), options)


def text_columns(table: Table, contents: Mapping[str, Content], options: Options) -> list[str]:
    """Those to embed, if the table is to be clustered by its text."""
    if options.like:
        return list(_trained_columns(contents, options.like)) if isinstance(options.like, TextPreparation) else []
    chosen = {find_column(name, contents): role for name, role in options.roles.items()}
    if "text" in chosen.values() or options.features not in ("auto", "text") or not len(table):
        return [name for name, role in chosen.items() if role == "text"]
    wordy = [name for name, content in contents.items() if content == "words" and name not in chosen][:50]
    lengths = {name: words_per_text(flat(table.cells.select([name]).slice(0, 200))) for name in wordy}
    longest = max(lengths, key=lengths.__getitem__, default=None)
    if options.features == "text" and longest is None:
        raise InputError("it has no column of text.")
    if longest is None or (options.features == "auto" and (lengths[longest] < 3 or "feature" in chosen.values())):
        return []
    # A year or a rating beside long texts is hardly what they are to be clustered by.
    numbers = list(column_roles(table, chosen, contents=contents).values()).count("feature")
    is_the_point = not numbers or (numbers <= 2 and lengths[longest] >= 12 and "vectors" not in contents.values())
    return [longest] if options.features == "text" or is_the_point else []


def without_non_samples(table: Table, contents: Mapping[str, Content], decimal: str | None) -> tuple[Table, pd.Series]:
    """Leaves out summaries, and remarks: rows with no value in any column of numbers. Also numbers the samples."""
    numeric = [name for name, content in contents.items() if content == "numbers"]
    kept, is_gap = np.ones(len(table), dtype=bool), np.zeros(len(table), dtype=bool)
    if not numeric or "vectors" in contents.values():
        return table, row_numbers(len(table))
    probe = read_numbers(table, numeric[-_PROBED_COLUMNS:], decimal, strict=False)
    if (suspects := np.isnan(probe).all(axis=1)).any() and not suspects.all():
        rows = table.cells.filter(pa.array(suspects))
        values = flat(rows.select(numeric))
        # "<1" is a value, if not a number, and is refused later on. A remark fills only one cell.
        has_value = per_cell(values.str.contains(r"\d"), rows.select(numeric)).any(axis=1)
        is_remark = per_cell(flat(rows).str.strip() != "", rows).sum(axis=1) == 1
        has_number = per_cell(is_number(values), rows.select(numeric)).any(axis=1)
        kept[suspects] = has_number | (has_value & ~is_remark)
        is_gap[suspects] = per_cell(is_empty(flat(rows)), rows).all(axis=1)  # it keeps its line in a metadata file
    reasons = {"have no value": ~kept, "sum up the others": np.zeros_like(kept)}
    reasons["sum up the others"][kept] = summary_rows(probe[kept])
    for reason, mask in reasons.items():
        if mask.any():
            table = table.with_notes(f"Left out rows that {reason}: {listing(table.quoted(np.flatnonzero(mask)))}.")
            kept = kept & ~mask
    return table if kept.all() else table.keep(kept), pd.Series(np.cumsum(kept | is_gap)[kept] - 1).astype("str")


def _trained_columns(contents: Mapping[str, Content], like: VectorPreparation) -> dict[str, str]:
    """From each column's name here to its name in training."""
    by_key, made = (
        {column_key(name): name for name in contents},
        {name for names in like.expanded.values() for name in names},
    )
    wanted = [*(name for name in like.columns if name not in made), *like.expanded]
    found = {name: name if name in contents else by_key.get(column_key(name), "") for name in wanted}
    if missing := [name for name, match in found.items() if not match]:
        raise InputError(f"it lacks columns that the model was trained on: {listing(missing)}.")
    return {match: name for name, match in found.items()}


def _feature_values(
    table: Table,
    features: Mapping[str, str],
    contents: Mapping[str, Content],
    decimal: str | None,
    like: VectorPreparation | None,
) -> tuple[NDArray[Any], list[str], dict[str, list[str]]]:
    """A column of lists or of words becomes several features; the last result names them."""
    blocks, expanded = [], {}
    for name, title in features.items():
        if contents[name] == "vectors":
            blocks.append(_vectors(table, name))
            expanded[title] = [f"{title}[{index}]" for index in range(blocks[-1].shape[1])]
        elif title in like.expanded if like else contents[name] == "words" and _are_categories(table, name):
            cells = flat(table.cells.select([name]))
            words = (f"{title} = " + cells.str.strip().str.lower()).where(~is_empty(cells))
            seen = sorted(words.dropna().unique())
            expanded[title] = like.expanded[title] if like else seen[len(seen) == 2 :]  # one tells of two
            block = np.array([words == word for word in expanded[title]], dtype=float).T
            blocks.append(np.where(words.isna().to_numpy()[:, None], np.nan, block))
    plain = [name for name, title in features.items() if title not in expanded]
    values = read_numbers(table, plain, decimal)
    columns = [*(features[name] for name in plain), *(name for names in expanded.values() for name in names)]
    return np.hstack([values, *blocks]) if blocks else values, columns, expanded


def _are_categories(table: Table, name: str) -> bool:
    values = pd.Series(flat(table.cells.select([name])).unique())
    return len(values) <= MOST_CATEGORIES and not is_number(values).any()


def _vectors(table: Table, name: str) -> NDArray[np.float64]:
    lists = table.cells[name].combine_chunks()
    if not is_list(lists.type):
        text = flat(table.cells.select([name])).str.replace(r"^[a-z\[({\s]+|[\])},;\s]+$", "", regex=True)
        if (shortened := text.str.contains("...", regex=False)).any():
            raise InputError(
                f"column {name!r} was cut with '...' in row {table.rows[shortened.argmax()]}. Save it as Parquet."
            )
        lists = compute.split_pattern_regex(pa.array(text.where(text != "")), r"[,;\s]+")
    lengths, values = (
        compute.list_value_length(lists).fill_null(0).to_numpy(),
        compute.list_flatten(lists, recursive=True),
    )
    filled = lengths > 0
    if (odd := filled & (lengths != lengths[filled.argmax()])).any() or not filled.any() or len(values) % filled.sum():
        raise InputError(
            f"column {name!r} holds lists of several lengths, as in row {table.rows[odd.argmax()]}. Make it metadata."
        )
    matrix = np.full((len(table), len(values) // filled.sum()), np.nan)
    matrix[filled] = values.cast(pa.float64()).to_numpy(zero_copy_only=False).reshape(filled.sum(), -1)
    return matrix
