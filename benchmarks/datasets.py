"""The built-in sets, and sets unlike those that the recipes were tuned on."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
from PIL import Image
from sklearn import datasets

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.data.loading import load_dataset
from declab.data.samples import array_dataset
from declab.spec.snapshots import Array


def _training_digits(shares: list[float], n: int, seed: int = 7) -> tuple[Array, Array]:
    """About n of MNIST's training images, with each digit in its share."""
    x, y = BUILTIN["mnist"]()
    assert y is not None
    chance = np.array(shares)[y[:60_000]] * n / (6000 * sum(shares))
    kept = np.flatnonzero(np.random.default_rng(seed).random(60_000) < chance)
    return x[kept], y[kept]


def unequal_draw(seed: int) -> Dataset:
    """About 5,000 digits, in classes whose sizes run from 1 to 4 in a random order."""
    shares = np.random.default_rng([seed, 1]).permutation(np.linspace(1, 4, 10))
    return array_dataset(*_training_digits(shares.tolist(), 5000, seed))


def _dark_on_light() -> Dataset:
    x, y = _training_digits([1] * 10, 5000)
    return array_dataset(np.stack([np.asarray(Image.fromarray(255 - image).resize((37, 45))) for image in x]), y)


def _colour() -> Dataset:
    x, y = _training_digits([1, 1, 1, 1, 1, 0, 0, 0, 0, 0], 3000)
    ink = np.array([0.9, 0.7, 0.2]) + np.random.default_rng(0).normal(0, 0.06, (len(x), 1, 1, 3))
    return array_dataset((x[..., None] / 255 * (ink - [0.1, 0.2, 0.4]) + [0.1, 0.2, 0.4]).clip(0, 1), y)


OTHER_IMAGES: dict[str, Callable[[], Dataset]] = {
    "10 digits, sizes 1 to 4": lambda: array_dataset(*_training_digits(np.linspace(1, 4, 10).tolist(), 5000)),
    "3 digits, sizes 10:3:1": lambda: array_dataset(*_training_digits([0, 0, 10, 0, 3, 0, 1, 0, 0, 0], 3000)),
    "dark on light, 37×45": _dark_on_light,
    "5 digits in colour": _colour,
    "400 digits of 4 kinds": lambda: array_dataset(*_training_digits([1, 0, 0, 1, 0, 0, 1, 1, 0, 0], 400)),
    "4 garments": lambda: load_dataset("fashion-mnist", classes=["trouser", "bag", "sneaker", "coat"], size=3000),
    "digits": lambda: load_dataset("digits"),
}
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
    made = OTHER_IMAGES | TABLES | DRAWS
    return made[name]() if name in made else load_dataset(name)
