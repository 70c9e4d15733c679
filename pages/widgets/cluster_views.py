"""The Inspect page's views of clusters and samples. Each shows only the selected samples."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from declab.analysis import scores
from declab.analysis.inspection import nearest, portrait
from declab.data.preparation import TablePreparation
from declab.figures import charts
from declab.figures.galleries import description, gallery
from declab.figures.style import colour
from declab.figures.thumbnails import data_uri, encoded, face, mosaic, picture
from declab.live.titles import file_stem, title_in
from declab.serving.inspect_boards import ExportBoard
from declab.spec.snapshots import Array
from pages.widgets.boards import board_for, show_board, show_figure
from pages.widgets.selection import Subject
from pages.widgets.session import literal, remembered

_ROW = 12
_LISTED = 2000


def sizes(subject: Subject) -> None:
    counts = np.bincount(subject.detail.labels[subject.chosen], minlength=subject.k)
    show_figure(charts.cluster_bars({"samples": counts}, "Samples in each cluster", "{:,.0f}"), 230, "sizes")


def clusters(subject: Subject) -> None:
    detail, dataset, labels = subject.detail, subject.dataset, subject.detail.labels[subject.chosen]
    if not len(labels):
        st.info("No sample passes these filters.")
        return
    present = np.unique(labels).tolist()
    titles = {"format_func": lambda cluster: literal(subject.title(cluster)), "required": True}
    cluster = st.pills("Cluster", present, default=present[0], **titles)  # type: ignore[call-overload]
    members = subject.chosen[labels == cluster]
    found = portrait(detail, dataset.x, cluster, members, _ROW)
    has_portrait = dataset.preparation.features not in ("counts", "embedding")
    widths = [1, 3] if dataset.pictures is not None else [3, 4]
    left, right = st.columns(widths) if has_portrait else (st.empty(), st.container())
    with right:
        st.subheader(literal(subject.title(cluster)), anchor=False)
        rival = (
            "" if found.confused_with is None else f" Most confused with cluster {subject.title(found.confused_with)}."
        )
        st.markdown(
            literal(f"{len(members):,} samples, {detail.q[members, cluster].mean():.0%} confident on average.{rival}")
        )
        if dataset.pictures is None:
            st.html(f'<div style="--cluster:{colour(cluster)}">{description(dataset, members, 8)}</div>')
    with left:
        if isinstance(dataset.preparation, TablePreparation):
            values = dataset.preparation.restore(detail.decoded[cluster])
            st.dataframe(pd.DataFrame({"decoded centroid": values}, dataset.preparation.columns), height=280)
        elif dataset.texts is not None:
            st.text(dataset.texts[found.typical[0]][:600])
            st.caption("The most typical text")
        elif dataset.thumbnails is not None:
            st.html(f'<img class="portrait" alt="the most typical" src="{face(dataset, found.typical[0])}">')
        elif dataset.input_is_pixels:
            st.html(
                f'<img class="portrait" style="max-width:130px" alt="decoded centroid" '
                f'src="{picture(detail.decoded[cluster])}">'
            )
            st.caption(
                "The decoded centroid" + ", blurred over all orientations" * subject.run.settings.any_orientation
            )
    _gallery(subject, "**Typical:** nearest the centroid", found.typical)
    _gallery(
        subject,
        "**Borderline:** the least sure, with their second choice and its q",
        found.borderline,
        second_choice=True,
    )
    _gallery(subject, "**Outlying:** least like the rest, in the input", found.outlying)
    if dataset.pictures is not None:
        rows = [np.resize(part, _ROW) for part in (found.typical, found.borderline, found.outlying)]
        sheet = mosaic(dataset.pictures[np.concatenate(rows)], _ROW, 2)
        st.download_button(
            "Save as a picture",
            encoded(sheet.resize((3 * sheet.width, 3 * sheet.height))),
            f"{file_stem(title_in(subject.space, subject.run))}-cluster-{cluster}.png",
            on_click="ignore",
        )


def samples(subject: Subject) -> None:
    detail, dataset = subject.detail, subject.dataset
    if not len(subject.chosen):
        st.info("No sample passes these filters.")
        return
    wanted = st.text_input("Find", placeholder="Find by id", label_visibility="collapsed").strip()
    pool = (
        subject.chosen[dataset.ids.iloc[subject.chosen].str.contains(wanted, case=False, regex=False)]
        if wanted
        else subject.chosen
    )
    listed = pool[np.argsort(detail.q[pool].max(axis=1), kind="stable")[:_LISTED]]
    listed = listed[np.argsort((dataset.ids.iloc[listed] != wanted).to_numpy(), kind="stable")]
    table = pd.DataFrame({"id": dataset.ids.iloc[listed].to_numpy(), "cluster": detail.labels[listed]})
    table["at the start"], table["confidence"] = subject.first_labels[listed], detail.q[listed].max(axis=1).round(3)
    rows = st.dataframe(table, height=176, hide_index=True, on_select="rerun", selection_mode="single-row")[
        "selection"
    ]["rows"]
    st.caption(f"The {len(listed):,} least confident of {len(pool):,}. Tick one to open it.")
    if len(listed):
        _sample(subject, int(listed[rows[0] if rows and rows[0] < len(listed) else 0]))


def cross_table(subject: Subject) -> None:
    if not (columns := subject.categorical_columns()):
        st.info("This data has no label or other column of categories. Add a metadata table on the Data page.")
        return
    codes, names = subject.categories(st.selectbox("Against", columns, width=260))
    labels, chosen = subject.detail.labels, subject.chosen
    # Matched on all samples, so that a selection of mistakes stays a selection of mistakes.
    matched = scores.matching(scores.cross_table(codes, labels, (len(names), subject.k)))
    order = sorted(range(subject.k), key=lambda cluster: matched.get(cluster, len(names)))
    table = scores.cross_table(codes[chosen], labels[chosen], (len(names), subject.k))
    show_figure(
        charts.cross_table(table[:, order], names, [subject.title(cluster) for cluster in order]), 380, "cross-table"
    )
    expected = np.array([matched.get(cluster, -1) for cluster in range(subject.k)])
    known = chosen[codes[chosen] >= 0]
    wrong = known[codes[known] != expected[labels[known]]]
    wrong = wrong[np.argsort(-subject.detail.q[wrong].max(axis=1), kind="stable")]
    st.markdown(
        f"**{len(wrong):,} of {len(known):,}** lie outside their value's cluster. The most confident, as value → "
        f"cluster:"
    )
    shown = wrong[: 3 * _ROW]
    st.html(
        gallery(subject.dataset, shown, labels[shown], [f"{names[codes[index]]} → {labels[index]}" for index in shown])
    )


def export(subject: Subject) -> None:
    make = partial(ExportBoard, subject.space, subject.run, subject.detail, subject.chosen)
    show_board(board_for("export", (subject.moment, subject.chosen.tobytes()), make))


def _sample(subject: Subject, index: int) -> None:
    detail, dataset = subject.detail, subject.dataset
    left, middle, right = st.columns([1 if dataset.texts is None else 2, 2, 2])
    with left:
        if (pictures := dataset.pictures) is not None:
            source = data_uri(dataset.originals[index], "jpeg") if dataset.originals else picture(pictures[index])
            st.html(f'<img class="portrait" alt="the original" src="{source}">')
        elif dataset.texts is not None:
            st.container(height=180, border=False).text(dataset.texts[index])
        elif dataset.terms:
            st.html(description(dataset, np.array([index]), 6))
        elif isinstance(dataset.preparation, TablePreparation):
            values = dataset.preparation.restore(dataset.x[index])
            st.dataframe(pd.DataFrame({"value": values}, dataset.preparation.columns), height=180)
        st.text(
            "\n".join(
                [
                    f"id: {dataset.ids[index]}",
                    *(f"{name}: {value}" for name, value in list(dataset.metadata.iloc[index].items())[:4]),
                ]
            )
        )
    with middle:
        show_figure(charts.cluster_bars({"Q": detail.q[index], "P": detail.p[index]}, "Q (pale) and P"), 210, "shares")
    with right:
        frames = [frame for frame in subject.run.history.until(subject.frame.step).frames if frame.labels is not None]
        path = [frame.labels[index] for frame in frames if frame.labels is not None]
        show_figure(
            charts.cluster_over_time([frame.step for frame in frames], np.array(path), subject.k), 210, "over-time"
        )
    for name, points in (("z", detail.z), ("the input", dataset.x)):
        found = remembered(f"nearest in {name}", (subject.moment, index), partial(nearest, points, index, _ROW))
        _gallery(subject, f"**Its neighbours in {name}**", found)


def _gallery(subject: Subject, title: str, indices: Array, second_choice: bool = False) -> None:
    ranks: Sequence[int] | Array = np.argsort(-subject.detail.q[indices], axis=1)[
        :, min(int(second_choice), subject.k - 1)
    ]
    st.markdown(title)
    captions = [f"{j}: {subject.detail.q[i, j]:.0%}" for i, j in zip(indices, ranks, strict=True)]
    st.html(gallery(subject.dataset, indices, np.asarray(ranks), captions if second_choice else None))
