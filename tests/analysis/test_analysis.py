from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.manifold import trustworthiness

from declab.analysis.inspection import disagreeing, nearest, oddness
from declab.analysis.placement import Placement
from declab.analysis.projection import align, umap_layout, with_layout
from declab.analysis.scores import renumbering, scores
from declab.spec.snapshots import watched_samples

RNG = np.random.default_rng(0)


def test_accuracy_matches_clusters_to_labels_and_skips_the_unlabelled():
    assert scores(np.array([0, 0, 1, 1, 1, -1]), np.array([1, 1, 0, 0, 1, 0]))["acc"] == 4 / 5
    assert scores(None, np.array([0])) == {}


def test_renumbering_gives_extra_clusters_new_numbers():
    assert renumbering(np.array([0, 0, 0, 1, 1]), np.array([2, 2, 1, 0, 0]), 3).tolist() == [1, 2, 0]


def test_alignment_undoes_a_turn_and_a_flip():
    xy = RNG.normal(size=(50, 2))
    np.testing.assert_allclose(align(xy @ [[0.6, 0.8], [0.8, -0.6]] + 3, xy), xy, atol=1e-5)


def test_the_map_is_faithful_and_holds_still():
    z = make_blobs(600, 10, centers=6, random_state=0)[0].astype(np.float32)
    first = umap_layout(z)
    second = umap_layout(z + RNG.normal(0, 0.02, z.shape).astype(np.float32), first)
    assert trustworthiness(z, second) > 0.95
    assert np.median(np.linalg.norm(second - first, axis=1)) < 0.05 * np.sqrt(first.var(axis=0).sum())
    assert np.isfinite(umap_layout(np.zeros((50, 4), np.float32))).all()


def test_a_centroid_is_drawn_inside_its_cluster_even_if_that_is_split(record):
    frame = record.outcome.history.frames[-1]
    labels = frame.q.argmax(axis=1)
    xy = np.c_[10.0 * labels, 100 * (np.arange(len(labels)) % 2)] + RNG.normal(0, 0.1, (len(labels), 2))
    for cluster, place in enumerate(with_layout(frame, xy).centroid_xy):
        assert np.linalg.norm(xy[labels == cluster] - place, axis=1).min() < 0.5


def test_a_centroid_is_drawn_where_it_is_and_not_where_its_samples_are(record):
    z = np.c_[np.linspace(0, 10, 300), np.zeros((300, 2))]
    frame = replace(
        record.outcome.history.frames[-1], z=z, q=np.ones((300, 2)), centroids=np.array([[2.0, 0, 0], [9, 0, 0]])
    )
    np.testing.assert_allclose(with_layout(frame, z[:, :2]).centroid_xy, [[2, 0], [9, 0]], atol=0.05)


def test_oddness_and_disagreement_by_hand():
    x, labels = np.array([[0.0], [1], [8], [50], [60]]), np.array([0, 0, 0, 1, -1])
    assert oddness(x, labels).tolist() == pytest.approx([1, 2 / 3, 5 / 3, np.inf, 0])
    assert disagreeing(np.array([4, 4, 2, -1, 2]), labels).tolist() == [False, False, True, False, False]
    assert nearest(x, 2, 2).tolist() == [1, 0]


def test_unwatched_samples_are_placed_among_their_like():
    z, y = make_blobs(5000, 4, centers=2, random_state=0)
    xy = Placement.of(z).on(z[watched_samples(5000), :2] + 100 * y[watched_samples(5000), None], np.arange(5000))
    assert np.median(np.linalg.norm(xy - z[:, :2] - 100 * y[:, None], axis=1)) < 0.2
    assert np.array_equal(xy[:, 0] > 50, y == 1)
