"""The data sets that have a name."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from declab.errors import InputError
from declab.paths import ASSETS, download_folder

Labelled = tuple[NDArray[Any], NDArray[Any] | None]
_GARMENTS = np.array(["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"])
_IDX_FILES = "train-images-idx3-ubyte, train-labels-idx1-ubyte, t10k-images-idx3-ubyte and t10k-labels-idx1-ubyte"


def _mnist_test() -> Labelled:
    with np.load(ASSETS / "mnist-test.npz") as stored:
        return stored["x"], stored["y"]


def _digits() -> Labelled:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return digits.images, digits.target


def _downloaded(kind: str, files: str, subfolder: str) -> Labelled:
    """Keeps a copy as arrays: importing torchvision and parsing its files takes seconds."""
    copy = download_folder() / f"declab-{kind}.npz"
    with (
        suppress(OSError, EOFError, KeyError, ValueError, BadZipFile),
        copy.open("rb") as file,
        np.load(file) as stored,
    ):
        return stored["x"], stored["y"]
    x, y = _through_torchvision(kind, files, subfolder)
    with suppress(OSError):  # a read-only folder only costs time
        np.savez(copy, x=x, y=y)
    return x, y


def _through_torchvision(kind: str, files: str, subfolder: str) -> tuple[NDArray[Any], NDArray[Any]]:
    from torchvision import datasets

    folder = download_folder()
    try:
        parts = [getattr(datasets, kind)(folder, train=train, download=True) for train in (True, False)]
    except (OSError, RuntimeError, EOFError, ValueError, HTTPException) as error:
        raise InputError(
            f"the download failed or was cut short. Put whole copies of {files} into {folder / subfolder} "
            "(delete any partial ones there), or set DECLAB_DATA to a folder that has them."
        ) from error
    x, y = (np.concatenate([np.asarray(getattr(part, name)) for part in parts]) for name in ("data", "targets"))
    return x, _GARMENTS[y] if kind == "FashionMNIST" else y


def _blobs(sizes: tuple[int, ...], spread: float) -> Labelled:
    y = np.repeat(np.arange(len(sizes)), sizes)
    angles = 2 * np.pi * y / len(sizes)
    return np.c_[np.sin(angles), np.cos(angles)] + np.random.default_rng(0).normal(0, spread, (len(y), 2)), y


def _rings() -> Labelled:
    from sklearn.datasets import make_circles

    x, y = make_circles(600, noise=0.05, factor=0.45, random_state=0)
    return x, y


BUILTIN: dict[str, Callable[[], Labelled]] = {
    "mnist-test": _mnist_test,
    "digits": _digits,
    "mnist": partial(_downloaded, "MNIST", f"the unzipped {_IDX_FILES}", "MNIST/raw"),
    "usps": partial(_downloaded, "USPS", "usps.bz2 and usps.t.bz2 (from the LIBSVM data sets)", ""),
    "fashion-mnist": partial(_downloaded, "FashionMNIST", f"the unzipped {_IDX_FILES}", "FashionMNIST/raw"),
    "toy-blobs": partial(_blobs, (200, 200, 200), 0.4),
    "toy-unequal": partial(_blobs, (480, 80, 40), 0.4),
    "toy-rings": _rings,
    "toy-noise": lambda: (np.random.default_rng(0).normal(size=(600, 10)), None),
}
