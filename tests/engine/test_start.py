from dataclasses import replace

import numpy as np
from sklearn.datasets import make_blobs, make_circles
from sklearn.preprocessing import scale

from declab import Settings, Trainer, load_dataset
from declab.analysis.scores import scores
from declab.engine.candidates import kmeans
from declab.engine.start import find_start, graph_clusters
from declab.methods import recipe_for


def test_the_graph_follows_shapes_that_kmeans_cuts_across():
    x, y = make_circles(600, noise=0.04, factor=0.4, random_state=0)
    assert scores(y, graph_clusters(x, 2, 0)[0])["acc"] == 1
    assert scores(y, kmeans(x, 2, 0))["acc"] < 0.6


def test_very_unequal_groups_stay_whole_and_are_numbered_by_size():
    z, y = make_blobs([60, 1500, 200], 6, random_state=0)
    start = find_start(z, np.zeros((len(z), 1, 2, 2)), Settings(n_clusters=3))
    assert np.bincount(start.labels).tolist() == [1500, 200, 60]
    assert scores(y, start.labels)["acc"] == 1


def test_a_prior_chooses_between_possible_cuts():
    z, _ = make_blobs([100] * 4, centers=[[0, 0], [3.5, 0], [7, 0], [10.5, 0]], random_state=0)
    assert np.bincount(graph_clusters(z, 2, 0)[0]).max() < 230
    assert np.bincount(graph_clusters(z, 2, 0, prior=(3, 1))[0]).max() > 270


def start_accuracy(x, y):
    x = x.astype(np.float32)
    return scores(y, find_start(x, x, Settings(n_clusters=int(y.max()) + 1)).labels)["acc"]


def test_on_vectors_the_right_kind_of_candidate_is_chosen():
    rng = np.random.default_rng(0)
    many = np.repeat(np.arange(20), 10)
    lighting = rng.normal(size=(200, 2)) @ rng.normal(0, 1.5, (2, 30))  # varies within every class alike
    sets = {
        "rings": make_circles(600, noise=0.04, factor=0.4, random_state=0),
        "unequal": make_blobs([2000, 500, 100], 12, cluster_std=5, random_state=12),
        "small classes": (rng.normal(size=(20, 30))[many] + lighting + rng.normal(0, 0.5, (200, 30)), many),
    }
    for name, (x, y) in sets.items():
        x = scale(x) if name == "unequal" else x
        assert start_accuracy(x, y) > max(0.9, scores(y, kmeans(x, int(y.max()) + 1, 0))["acc"] + 0.05), name


def test_a_stray_sample_gets_no_cluster_of_its_own():
    x, y = make_blobs(300, 8, centers=3, cluster_std=3, random_state=1)
    x[0] += 60
    assert start_accuracy(x, y) > 0.95


def test_a_second_look_keeps_a_large_class_of_digits_whole():
    data = load_dataset("mnist-test")
    shares = np.array([0.4, 1, 0.6, 0.35, 0.9, 0.3, 0.7, 0.5, 0.8, 0.25])
    data = data.subset(np.flatnonzero(np.random.default_rng(0).random(len(data)) < 0.7 * shares[data.classes[0]]))
    settings, accuracies = Settings(pretraining="bundled"), []
    recipe = recipe_for(data.x.shape, settings)
    for steps in (0, recipe.contrast_steps):
        trainer = Trainer(data.x, settings, recipe=replace(recipe, contrast_steps=steps))
        before = trainer.z().clone()
        accuracies.append(scores(data.classes[0], trainer.step().labels)["acc"])
        assert trainer.z().equal(before)
    assert accuracies[0] < 0.9 < 0.93 < accuracies[1]
