from dataclasses import replace
from itertools import combinations

import numpy as np
import plotly.graph_objects as go
import pytest

from declab import Change, Settings, fit
from declab.analysis.projection import pca_layout, with_layout
from declab.figures import panels
from declab.figures.assignments import telling_samples
from declab.figures.galleries import gallery
from declab.figures.latent import latent_map
from declab.figures.style import to_json


def view_of(record, **options):
    history = record.outcome.history
    frames = tuple(with_layout(frame, pca_layout(frame.z)) for frame in history.frames)
    return panels.View(record.dataset, record.settings, record.changes, replace(history, frames=frames), **options)


@pytest.mark.parametrize("colouring", ["cluster", "label", "confidence"])
def test_the_map_is_a_valid_plotly_figure(record, colouring):
    figure = go.Figure(panels.map_panel(view_of(record, colouring=colouring))["figure"])
    assert len(figure.data[0].x) == len(record.dataset)
    assert [note.text.strip() for note in figure.layout.annotations[:4]] == ["0", "1", "2", "3"]


def test_class_names_do_not_cover_each_other_on_an_untrained_map(record):
    xy = np.random.default_rng(0).normal(size=(300, 2))
    frame = with_layout(record.outcome.history.frames[0], xy)
    notes = latent_map([frame], "label", (np.arange(300) % 10, list("0123456789")))["layout"]["annotations"]
    assert len(notes) == 10
    assert all(abs(a["x"] - b["x"]) > 0.2 or abs(a["y"] - b["y"]) > 0.09 for a, b in combinations(notes, 2))


def test_the_bars_hold_the_rows_of_q_and_p(record):
    view = view_of(record, selection=np.array([7]))
    q, p = go.Figure(panels.assignment_panel(view)["figure"]).data
    assert q.x[0] == pytest.approx(view.frame.q[7].max())
    assert p.x[0] == pytest.approx(view.frame.p[7, view.frame.q[7].argmax()])


def test_the_shown_samples_span_sure_to_ambiguous(record):
    frame = record.outcome.history.frames[-1]
    shown = frame.q.max(axis=1)[telling_samples([frame], kernel=False)]
    assert (len(shown), shown[0], shown[-1]) == (24, frame.q.max(axis=1).max(), frame.q.max(axis=1).min())


def test_changes_are_marked_on_the_curves(blobs):
    run = fit(blobs, Settings(n_clusters=3, schedule=0.1), [Change(30, "alpha", 4.0)])
    layout = go.Figure(panels.curves_panel(view_of(run))["figure"]).layout
    assert ("α 4", 30) in [(note.text, note.x) for note in layout.annotations]


def test_the_plane_is_a_valid_plotly_figure(blobs):
    run = fit(blobs, Settings(n_clusters=3, schedule=0.1, code_size=2))
    assert [trace.type for trace in go.Figure(panels.plane_panel(view_of(run))["figure"]).data].count("contour") == 4


def test_users_text_stays_text(blobs):
    markup = '"><img src=x>'
    data = replace(blobs, ids=blobs.ids.radd("<img>"), preparation=replace(blobs.preparation, columns=[markup] * 12))
    view = view_of(fit(data, Settings(n_clusters=3, schedule=0.05)), names={0: markup})
    drawn = to_json([panels.map_panel(view), panels.assignment_panel(view), panels.clusters_panel(view)])
    drawn += gallery(data, np.arange(2), np.arange(2), [markup, markup])
    assert "&lt;img" in drawn
    assert "<img" not in drawn


def test_a_missing_number_is_a_gap_and_not_broken_json():
    assert to_json({"y": [1.5, float("nan"), np.float32("inf")], "name": "NaN"}) == '{"y":[1.5,null,null],"name":"NaN"}'
