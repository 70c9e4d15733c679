"""Photographs and texts that have been read, on their way through a backbone. The vectors are kept on disk."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from declab.data import backbones
from declab.data.dataset import Dataset
from declab.data.preparation import EmbeddingPreparation
from declab.data.terms import word_terms
from declab.paths import download_folder
from declab.progress import Progress, Work

Embed = Callable[[Path, Any], NDArray[np.float32]]
_AT_ONCE = 32
_CACHE_BYTES = 2_000_000_000


def awaited_backbone(dataset: Dataset) -> backbones.Backbone | None:
    """The model that a data set must still go through before it has inputs."""
    preparation = dataset.preparation
    if dataset.x.shape[1] or not isinstance(preparation, EmbeddingPreparation):
        return None
    return backbones.Backbone(preparation.features, preparation.backbone or backbones.DEFAULTS[preparation.features])


def embedded(dataset: Dataset, embed: Embed = backbones.embed, in_parallel: int = 1) -> Work[Dataset]:
    """The data set with its inputs. What was embedded before it was cancelled is not embedded again."""
    preparation, backbone = dataset.preparation, awaited_backbone(dataset)
    if backbone is None or not isinstance(preparation, EmbeddingPreparation):
        return dataset
    yield Progress(0.0, f"getting {backbone.name}")
    folder, source = backbone.fetch()
    inputs: Sequence[Any] = dataset.originals or ([] if dataset.texts is None else dataset.texts.str[:4000].tolist())
    order = np.argsort([len(each) * (not dataset.originals) for each in inputs], kind="stable")  # to pad less
    batches = [[inputs[index] for index in order[start : start + _AT_ONCE]] for start in range(0, len(order), _AT_ONCE)]
    cache = _Cache(folder, embed)
    vectors: list[NDArray[np.float32]] = []
    with ThreadPoolExecutor(in_parallel) as threads:
        for start in range(0, len(batches), in_parallel):
            yield Progress(start / len(batches), f"embedding with {backbone.name}")
            vectors += threads.map(cache.vectors, batches[start : start + in_parallel])
    cache.trim()
    values = np.concatenate(vectors)[np.argsort(order)]
    if not preparation.centre:
        preparation = replace(preparation, centre=preparation.fit(values, []).centre, backbone=source)
    terms = None if dataset.texts is None else word_terms(dataset.texts)
    return replace(dataset, x=preparation.apply(values), preparation=preparation, terms=terms)


@dataclass(frozen=True)
class _Cache:
    """A file for each batch, named by its content and the model's. A cache that cannot be written only costs time."""

    model: Path
    embed: Embed

    @property
    def folder(self) -> Path:
        return download_folder().expanduser() / "embeddings"

    def vectors(self, batch: list[Any]) -> NDArray[np.float32]:
        weights = (self.model / "model.safetensors").stat()
        key = repr((backbones.VERSION, str(self.model), weights.st_size, weights.st_mtime_ns, batch))
        path = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(path))
        vectors = self.embed(self.model, batch)
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            np.save(path, vectors)
        return vectors

    def trim(self) -> None:
        with suppress(OSError):
            files = sorted(os.scandir(self.folder), key=lambda file: -file.stat().st_mtime)
            for file, total in zip(files, np.cumsum([file.stat().st_size for file in files]), strict=True):
                if total > _CACHE_BYTES:
                    Path(file.path).unlink()
