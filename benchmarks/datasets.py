"""The built-in sets, and sets unlike those that the recipes were tuned on."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from sklearn import datasets

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.loading import load_dataset
from declab.data.samples import array_dataset


def unequal_draw(seed: int) -> Dataset:
    """About 5,000 of MNIST's training images, in classes whose sizes run from 1 to 4 in a random order."""
    (x, y), shares = BUILTIN["mnist"](), np.random.default_rng([seed, 1]).permutation(np.linspace(1, 4, 10))
    assert y is not None
    chance = shares[y[:60_000]] * 5000 / (6000 * sum(shares.tolist()))
    kept = np.flatnonzero(np.random.default_rng(seed).random(60_000) < chance)
    return array_dataset(x[kept], y[kept])


DRAWS: dict[str, Callable[[], Dataset]] = {f"draw {seed}": partial(unequal_draw, seed) for seed in range(10, 20)}
TABLES: dict[str, Callable[[], Dataset]] = {
    "iris": lambda: array_dataset(*datasets.load_iris(return_X_y=True)),
    "wine": lambda: array_dataset(*datasets.load_wine(return_X_y=True)),
    "breast cancer": lambda: array_dataset(*datasets.load_breast_cancer(return_X_y=True)),
    "digits as a table": lambda: array_dataset(*datasets.load_digits(return_X_y=True)),
    "moons": lambda: array_dataset(*datasets.make_moons(1000, noise=0.08, random_state=11)),
    "unequal blobs": lambda: array_dataset(*datasets.make_blobs([2000, 500, 100], 12, cluster_std=5, random_state=12)),
    "150 × 300": lambda: array_dataset(*datasets.make_blobs(150, 300, centers=4, cluster_std=22, random_state=13)),
    "100,000 × 50": lambda: array_dataset(
        *datasets.make_blobs(100_000, 50, centers=6, cluster_std=13, random_state=14)
    ),
}


@lru_cache(maxsize=1)
def dataset(name: str) -> Dataset:
    made = TABLES | DRAWS
    return made[name]() if name in made else load_dataset(name)
