from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.manifold import trustworthiness

from declab import Settings, fit, load_dataset
from declab.analysis.evidence import gather_evidence, scan_k
from declab.analysis.inspection import nearest, portrait, with_undrawn
from declab.analysis.projection import align, umap_layout, with_layout
from declab.analysis.scores import renumbering, scores
from declab.analysis.verdict import defensible_ks
from declab.data.samples import array_dataset
from declab.progress import finish
from declab.spec.snapshots import Detail, watched_samples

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
    frame = replace(record.outcome.history.frames[-1], z=z, centroids=np.array([[2.0, 0, 0], [9, 0, 0]]))
    np.testing.assert_allclose(with_layout(frame, z[:, :2]).centroid_xy, [[2, 0], [9, 0]], atol=0.05)


def test_a_portrait_by_hand():
    z, q = np.array([[0.0], [1], [3]]), np.array([[0.9, 0.02, 0.08], [0.5, 0.1, 0.4], [0.7, 0.2, 0.1]])
    found = portrait(Detail(z, q, q, np.zeros((3, 1)), z), np.array([[0.0], [1], [9]]), 0, np.arange(3), 1)
    assert (*found.typical, *found.borderline, *found.outlying, found.confused_with) == (0, 1, 2, 2)
    assert nearest(z, 2, 5).tolist() == [1, 0]


def test_a_lasso_takes_undrawn_samples_along():
    z, y = make_blobs(5000, 4, centers=2, random_state=0)
    drawn = watched_samples(5000)
    assert np.array_equal(with_undrawn(drawn[y[drawn] == 1], z), np.flatnonzero(y == 1))


FEATURELESS = {
    "uniform noise": lambda rng: rng.random((600, 8)),
    "a round Gaussian": lambda rng: rng.normal(size=(600, 20)),
    "a long Gaussian": lambda rng: rng.normal(size=(600, 3)) @ [[5, 4, 3], [0, 1, 0], [0, 0, 0.5]],
    "a flat Gaussian": lambda rng: rng.normal(size=(300, 2)),
    "noise images": lambda rng: rng.random((300, 16, 16)),
}


def verdict(data, k):
    settings = Settings(method="dec", n_clusters=k, schedule=0.3)
    return finish(gather_evidence(data.x, settings, fit(data, settings).outcome.q.argmax(axis=1))).verdict


@pytest.mark.parametrize("make", FEATURELESS.values(), ids=FEATURELESS)
def test_featureless_data_is_unsupported(make):
    assert verdict(array_dataset(make(np.random.default_rng(1))), 3) == "unsupported"


def test_digits_and_wines_are_supported():
    assert verdict(load_dataset("digits", size=900), 10) == "supported"
    assert verdict(array_dataset(load_wine().data), 3) == "supported"


def test_one_distinct_iris_of_three_is_partial_support():
    assert verdict(array_dataset(load_iris().data), 3) == "partly supported"


def test_the_scan_finds_k_and_admits_when_there_is_none():
    x = make_blobs(500, 6, centers=5, random_state=3)[0].astype(np.float32)
    noise = RNG.normal(size=(500, 6)).astype(np.float32)
    assert defensible_ks(finish(scan_k(x, x, range(2, 9), 0)))[0] == 5
    assert defensible_ks(finish(scan_k(noise, noise, range(2, 6), 0))) == []
