import numpy as np
import pytest
import torch
from torch import nn

from declab import Settings, Trainer, fit, load_dataset
from declab.methods import METHODS, recipe_for
from declab.paths import ASSETS


def moved_while_clustering(x, **values):
    """The parts of the model that the clustering phase changes, and its loss terms."""
    trainer = Trainer(x, Settings(n_clusters=4, schedule=0.01, max_steps=3, anchor=False, **values), "cpu")
    while trainer.stage.task != "clustering":
        trainer.step()
    before = trainer.checkpoint().section("model")
    terms = set(list(trainer.run())[-1].losses)
    after = trainer.checkpoint().section("model")
    changed = (name for name in before if not np.array_equal(before[name], after[name]))
    return {name.removeprefix("autoencoder.").split(".")[0] for name in changed}, terms


def test_dec_drops_its_decoder(digits):
    assert moved_while_clustering(digits.x, method="dec") == ({"down", "head"}, {"KL"})


def test_frozen_dec_moves_only_centroids(digits):
    assert moved_while_clustering(digits.x, method="dec", frozen=True)[0] == {"head"}


def test_dcec_keeps_its_decoder_and_gamma_weighs_the_kl(digits):
    assert moved_while_clustering(digits.x, method="dcec") == ({"down", "up", "head"}, {"KL", "reconstruction"})
    assert moved_while_clustering(digits.x, method="dcec", gamma=0)[0] == {"down", "up"}


def test_depict_reconstructs_hidden_layers(digits):
    assert moved_while_clustering(digits.x, method="depict")[1] == {"KL", "reconstruction", "hidden layers"}


def test_dec_pretrains_one_layer_at_a_time(digits):
    trainer = Trainer(digits.x, Settings(method="dec", n_clusters=4, schedule=0.03), "cpu")
    for level in range(trainer.model.autoencoder.depth):
        before = trainer.checkpoint().section("model")
        for _ in range(trainer.stage.steps):
            trainer.step()
        after = trainer.checkpoint().section("model")
        assert {name.split(".")[2] for name in before if not np.array_equal(before[name], after[name])} == {str(level)}
    assert trainer.stage.task == "autoencoder"


def test_dcec_has_strided_convolutions_both_ways():
    network = Trainer(np.zeros((100, 1, 28, 28), np.float32), Settings(recipe="paper")).model.autoencoder
    assert network.shapes == [(1, 28, 28), (32, 14, 14), (64, 7, 7), (128, 3, 3), (10,)]
    assert all(isinstance(layer, nn.ConvTranspose2d) and layer.stride == (2, 2) for layer in network.up[:3])


def test_the_paper_recipe_has_the_published_schedule_and_scales():
    full, short = (
        recipe_for((70_000, 1, 28, 28), Settings(method="dec", recipe="paper", schedule=s)) for s in (1, 0.1)
    )
    assert [stage.steps for stage in full.stages[:5]] == [50_000] * 4 + [100_000]
    assert [full.stages[0].rate_at(step) for step in (19_999, 20_000, 40_000)] == pytest.approx([0.1, 0.01, 0.001])
    assert short.stages[4].steps == 10_000
    assert (full.defaults.start, full.augment, full.optimiser) == ("kmeans", False, "sgd")


@pytest.mark.parametrize("recipe", ["fast", "paper"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(3, 17, 31), (1, 1, 16), (2, 32, 32), (1,)])
def test_networks_fit_any_shape(method, recipe, shape):
    x = np.random.default_rng(0).random((12, *shape), dtype=np.float32)
    trainer = Trainer(
        x, Settings(method=method, recipe=recipe, n_clusters=2, pretraining="none", schedule=0.001), "cpu"
    )
    records = list(trainer.run(until=4))
    assert all(np.isfinite(list(record.losses.values())).all() for record in records)
    network = trainer.model.autoencoder
    assert network.decode(network.encode(torch.from_numpy(x))[-1])[0].shape == x.shape


@pytest.mark.parametrize("method", METHODS)
def test_the_bundled_weights_cluster_the_bundled_digits(method):
    run = fit(load_dataset("mnist-test"), Settings(method=method, pretraining="bundled", max_steps=200))
    assert run.metrics()["acc"] >= 0.95


def test_the_bundled_weights_are_small():
    assert sum(path.stat().st_size for path in (ASSETS / "weights").iterdir()) < 10_000_000
