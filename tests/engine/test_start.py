import numpy as np
from sklearn.datasets import make_blobs, make_circles

from declab import Settings
from declab.analysis.scores import scores
from declab.engine.start import find_start, graph_clusters, kmeans


def test_the_graph_follows_shapes_that_kmeans_cuts_across():
    x, y = make_circles(600, noise=0.04, factor=0.4, random_state=0)
    assert scores(y, graph_clusters(x, 2, 0))["acc"] == 1
    assert scores(y, kmeans(x, 2, 0))["acc"] < 0.6


def test_very_unequal_groups_stay_whole_and_are_numbered_by_size():
    z, y = make_blobs([60, 1500, 200], 6, random_state=0)
    start = find_start(z, np.zeros((len(z), 1, 2, 2)), Settings(n_clusters=3))
    assert np.bincount(start.labels).tolist() == [1500, 200, 60]
    assert scores(y, start.labels)["acc"] == 1


def test_a_prior_chooses_between_possible_cuts():
    z, _ = make_blobs([100] * 4, centers=[[0, 0], [3.5, 0], [7, 0], [10.5, 0]], random_state=0)
    assert np.bincount(graph_clusters(z, 2, 0)).max() < 230
    assert np.bincount(graph_clusters(z, 2, 0, prior=(3, 1))).max() > 270


def test_a_table_keeps_kmeans_unless_the_graph_is_far_better():
    x, _ = make_blobs(500, 5, centers=4, cluster_std=5, random_state=1)
    assert scores(kmeans(x, 4, 0), find_start(x, x, Settings(n_clusters=4)).labels)["acc"] == 1
