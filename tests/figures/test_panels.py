import re
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

from declab import Change, Settings, fit
from declab.analysis.projection import pca_layout, with_layout
from declab.figures import panels
from declab.figures.assignments import telling_samples
from declab.figures.galleries import main_classes
from declab.figures.latent import latent_map
from declab.figures.style import to_json
from declab.figures.timeline import timeline


def view_of(record, **options):
    history = record.outcome.history
    frames = tuple(with_layout(frame, pca_layout(frame.z)) for frame in history.frames)
    return panels.View(record.dataset, record.settings, record.changes, replace(history, frames=frames), **options)


@pytest.mark.parametrize("colouring", ["cluster", "label", "confidence"])
def test_the_map_is_a_valid_plotly_figure(record, colouring):
    view = view_of(record)
    figure = go.Figure(latent_map(view.history.frames, colouring, view.watched_classes))
    assert len(figure.data[0].x) == len(record.dataset)
    assert [note.text.strip() for note in figure.layout.annotations[:4]] == ["C0", "C1", "C2", "C3"]


def test_a_sample_that_changes_cluster_is_ringed(record):
    view = view_of(record)
    q = view.frame.q.copy()
    q[7] = np.roll(q[7], 1)
    history = replace(view.history, frames=(view.frame, replace(view.frame, q=q)))
    assert panels.map_panel(replace(view, history=history))["drawing"]["ringed"].tolist() == [7]


def test_the_bars_hold_the_rows_of_q_and_p(record):
    view = view_of(record, selection=np.array([7, 8]))
    html, cluster = panels.assignment_panel(view)["html"], view.frame.q[7].argmax()
    assert f"q = {view.frame.q[7, cluster]:.3f} for C{cluster}" in html
    assert f"p = {float(view.frame.p[7, cluster]):.3f} for C{cluster}" in html
    followed = go.Figure(panels.assignment_panel(view_of(record, selection=np.array([7])))["figure"])
    assert followed.data[0].y[-1] == view.frame.q[7, cluster]


def test_a_cluster_is_headed_by_its_main_class(blobs):
    labels = np.where(np.arange(240) < 12, 0, (blobs.classes[0] + 1) % 3)
    assert main_classes(blobs, labels, 4) == ["91% “2”", "100% “0”", "100% “1”", ""]


def test_the_shown_samples_span_sure_to_ambiguous(record):
    frame = record.outcome.history.frames[-1]
    shown = frame.q.max(axis=1)[telling_samples([frame], kernel=False)]
    assert (len(shown), shown[0], shown[-1]) == (24, frame.q.max(axis=1).max(), frame.q.max(axis=1).min())


def test_crowded_changes_share_a_label_on_the_timeline(record):
    changes = [Change(30, "alpha", 2.0), Change(31, "alpha", 4.0), Change(32, "noise", 0.3), Change(150, "tol", 0.1)]
    html = timeline(record.outcome.recipe.stages, changes, [0, 160], 1)
    assert re.findall(r">([^<>]+)</b>", html) == ["Noise 0.3 +1", "tol 0.1"]
    assert re.findall(r">([^<>]+)</span>", html) == ["pretraining", "start + warm-up", "clustering"]


def test_the_planes_arrows_point_along_the_pull(blobs):
    view = view_of(fit(blobs, Settings(n_clusters=3, schedule=0.1, code_size=2)))
    drawing, strongest = panels.plane_panel(view)["drawing"], view.frame.pull_sizes.argmax()
    shafts = np.diff(drawing["arrows"], axis=1)[:, 0]
    longest, pull = shafts[np.linalg.norm(shafts, axis=1).argmax()], view.frame.pulls[strongest]
    np.testing.assert_allclose(longest / np.linalg.norm(longest), pull / np.linalg.norm(pull), atol=0.02)


def test_users_text_stays_text(blobs):
    markup = '"><img src=x>'
    data = replace(blobs, ids=blobs.ids.radd("<img>"), preparation=replace(blobs.preparation, columns=[markup] * 12))
    view = view_of(fit(data, Settings(n_clusters=3, schedule=0.05)), names={0: markup})
    drawn = to_json(
        [latent_map(view.history.frames, names=view.names), panels.assignment_panel(view), panels.clusters_panel(view)]
    )
    assert "&lt;img" in drawn
    assert "<img" not in drawn


def test_a_missing_number_is_a_gap_and_not_broken_json():
    assert to_json({"y": [1.5, float("nan"), np.float32("inf")], "name": "NaN"}) == '{"y":[1.5,null,null],"name":"NaN"}'
