"""The data sets that have a name."""

import bz2
import gzip
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from declab.data.downloads import download
from declab.errors import InputError
from declab.paths import ASSETS, download_folder

Labelled = tuple[NDArray[Any], NDArray[Any] | None]
_GARMENTS = np.array(["T-shirt", "trouser", "pullover", "dress", "coat", "sandal", "shirt", "sneaker", "bag", "boot"])


@dataclass(frozen=True)
class Source:
    url: str
    subfolder: str  # the same as torchvision's, so that the two can share a folder
    md5s: dict[str, str]  # by file name; images come before their labels


SOURCES = {
    "MNIST": Source(
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        "MNIST/raw",
        {
            "train-images-idx3-ubyte.gz": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
            "train-labels-idx1-ubyte.gz": "d53e105ee54ea40749a09fcbcd1e9432",
            "t10k-images-idx3-ubyte.gz": "9fb629c4189551a2d022fa330f9573f3",
            "t10k-labels-idx1-ubyte.gz": "ec29112dd5afa0611ce80d1b7f02629c",
        },
    ),
    "FashionMNIST": Source(
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        "FashionMNIST/raw",
        {
            "train-images-idx3-ubyte.gz": "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "train-labels-idx1-ubyte.gz": "25c81989df183df01b3e8a0aad5dffbe",
            "t10k-images-idx3-ubyte.gz": "bef4ecab320f06d8554ea6380940ec79",
            "t10k-labels-idx1-ubyte.gz": "bb300cfdad3c16e7a12a480ee83cd310",
        },
    ),
    "USPS": Source(
        "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/",
        "",
        {"usps.bz2": "ec16c51db3855ca6c91edd34d0e9b197", "usps.t.bz2": "8ea070ee2aca1ac39742fdd1ef5ed118"},
    ),
}


def _mnist_test() -> Labelled:
    with np.load(ASSETS / "mnist-test.npz") as stored:
        return stored["x"], stored["y"]


def _digits() -> Labelled:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return digits.images, digits.target


def _downloaded(name: str) -> Labelled:
    """Keeps a copy as arrays, since parsing the files takes seconds."""
    folder = download_folder().expanduser()
    copy = folder / f"declab-{name}.npz"
    with (
        suppress(OSError, EOFError, KeyError, ValueError, BadZipFile),
        copy.open("rb") as file,
        np.load(file) as stored,
    ):
        return stored["x"], stored["y"]
    source = SOURCES[name]
    arrays = [array for file in source.md5s for array in _read(source, folder / source.subfolder / file)]
    x, y = np.concatenate(arrays[0::2]), np.concatenate(arrays[1::2])
    y = _GARMENTS[y] if name == "FashionMNIST" else y.astype(np.int64)
    with suppress(OSError):  # a read-only folder only costs time
        np.savez(copy, x=x, y=y)
    return x, y


def _read(source: Source, path: Path) -> list[NDArray[Any]]:
    """One file's arrays. It is downloaded unless it is there, packed or unpacked."""
    if path.suffix == ".gz" and path.with_suffix("").exists():
        path = path.with_suffix("")
    elif not path.exists():
        try:
            download(source.url + path.name, source.md5s[path.name], path)
        except InputError as error:
            raise InputError(
                f"{error} Try again, or put whole copies of {', '.join(source.md5s)} into {path.parent}, or set "
                "DECLAB_DATA to a folder that has them."
            ) from error
    content = path.read_bytes()
    try:
        if path.suffix == ".bz2":
            return _usps_images_and_labels(bz2.decompress(content))
        return [_idx_array(gzip.decompress(content) if path.suffix == ".gz" else content)]
    except (OSError, EOFError, ValueError, IndexError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short. Delete it, and it will be downloaded again.") from error


def _idx_array(content: bytes) -> NDArray[np.uint8]:
    """MNIST's format: the fourth byte counts the axes, their lengths follow, and then the values."""
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def _usps_images_and_labels(content: bytes) -> list[NDArray[Any]]:
    """LIBSVM's format: a line is the digit plus one, then 256 pairs of index:value, with values from -1 to 1."""
    rows = np.array(re.sub(rb"\d+:", b"", content).split(), np.float32).reshape(-1, 1 + 256)
    if not len(rows):
        raise ValueError("no rows")
    return [((rows[:, 1:] + 1) / 2 * 255).astype(np.uint8).reshape(-1, 16, 16), rows[:, 0] - 1]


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
    "mnist": partial(_downloaded, "MNIST"),
    "usps": partial(_downloaded, "USPS"),
    "fashion-mnist": partial(_downloaded, "FashionMNIST"),
    "toy-blobs": partial(_blobs, (200, 200, 200), 0.4),
    "toy-unequal": partial(_blobs, (480, 80, 40), 0.4),
    "toy-rings": _rings,
    "toy-noise": lambda: (np.random.default_rng(0).normal(size=(600, 10)), None),
}
