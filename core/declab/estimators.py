"""The three methods as scikit-learn estimators. `declab.spec.settings` describes every parameter."""

import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from declab.analysis.evidence import modularity
from declab.analysis.scores import accuracy
from declab.data.dataset import Dataset, listing
from declab.data.loading import dataset_of, with_inputs
from declab.data.options import Options
from declab.data.preparation import Preparation, VectorPreparation
from declab.engine.predictor import Predictor
from declab.errors import InputError
from declab.methods import METHODS
from declab.methods.dcec import Dcec
from declab.methods.dec import Dec
from declab.methods.depict import Depict
from declab.nn.cores import requested_device
from declab.nn.hardware import pick_device
from declab.runs.fitting import fit
from declab.runs.record import STOP_MESSAGES
from declab.spec.checkpoints import Checkpoint
from declab.spec.settings import DEFAULTS, SPECS, Settings
from declab.spec.snapshots import Array


@dataclass(repr=False, eq=False)
class DeepClustering(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """The settings that all methods have. A subclass names its method, and adds a field for each of its own."""

    method: ClassVar[str]
    n_clusters: int = DEFAULTS["n_clusters"]
    _: KW_ONLY
    tol: float = DEFAULTS["tol"]
    noise: float | None = DEFAULTS["noise"]
    learning_rate: float | None = DEFAULTS["learning_rate"]
    refresh_interval: int | None = DEFAULTS["refresh_interval"]
    max_steps: int | None = DEFAULTS["max_steps"]
    target: str | None = DEFAULTS["target"]
    start: str | None = DEFAULTS["start"]
    augment: bool = DEFAULTS["augment"]
    any_orientation: bool = DEFAULTS["any_orientation"]
    anchor: bool = DEFAULTS["anchor"]
    warm_up: bool = DEFAULTS["warm_up"]
    recipe: str = DEFAULTS["recipe"]
    schedule: float = DEFAULTS["schedule"]
    pretraining: str = DEFAULTS["pretraining"]
    code_size: int | None = DEFAULTS["code_size"]
    features: str = "auto"
    backbone: str | None = None
    device: str = "auto"
    verbose: bool = False
    random_state: Any = None

    def fit(self, X: Any, y: Any = None, *, pins: Any = None) -> Self:
        """X is (n, d), dense or sparse, (n, h, w), (n, h, w, c) or a DataFrame. y is never read.

        `pins` has a cluster for each sample that you are sure of, and -1 for the others.
        """
        seed = self.random_state
        seed = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)
        chosen = {name: value for name, value in self.get_params().items() if name in SPECS}
        settings = Settings(method=self.method, seed=int(seed), **chosen)
        dataset = with_inputs(self._dataset(X, None))
        dataset.check_trainable()
        self._columns_in = list(X.columns) if _has_names(X) else []
        if left_out := _left_out(self._columns_in, dataset):
            warnings.warn(f"Not clustering on {listing(left_out, 20)}: ids, labels or free text.", stacklevel=2)
        run = fit(dataset, settings, device=self.device, pins=pins, progress=self.verbose)
        checkpoint = run.outcome.checkpoint
        reason = checkpoint.position["stop_reason"]
        if reason == "divergence":
            raise InputError(STOP_MESSAGES["divergence"])
        if reason == "collapse":
            warnings.warn(STOP_MESSAGES["collapse"], ConvergenceWarning, stacklevel=2)
        elif (used := len(np.unique(run.labels))) < self.n_clusters:
            warnings.warn(
                f"Only {used} of the {self.n_clusters} clusters are in use.", ConvergenceWarning, stacklevel=2
            )
        kept = {name: array for name, array in checkpoint.arrays.items() if not name.startswith("optimiser.")}
        self._predictor = Predictor(Checkpoint(kept, position={}), settings, run.outcome.recipe)
        self.run_, self.labels_, self.cluster_centers_ = run, run.labels, self._centres(dataset.x)
        self.stop_reason_, self.n_iter_, self.notes_ = reason, checkpoint.step, dataset.notes
        self.preparation_, self._n_features_out = dataset.preparation, self.cluster_centers_.shape[1]
        self.n_features_in_ = int(np.prod(X.shape[1:] if hasattr(X, "shape") else np.asarray(X).shape[1:]))
        if self._columns_in and all(isinstance(name, str) for name in self._columns_in):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any) -> Array:
        """Each sample's cluster."""
        return np.asarray(self._assign(X)[1].argmax(axis=1))

    def predict_proba(self, X: Any) -> Array:
        """Q, as (n, K)."""
        if sparse.issparse(X):  # scikit-learn's checks take whatever allows this for a classifier
            raise TypeError("predict_proba takes no sparse input. Pass X.toarray(), or use predict or transform.")
        return self._assign(X)[1]

    def transform(self, X: Any) -> Array:
        """The codes z."""
        return self._assign(X)[0]

    def score(self, X: Any, y: Any = None) -> float:
        """ACC against y. Without y, the clusters' modularity on X's neighbour graph, which training cannot inflate."""
        check_is_fitted(self)
        x = with_inputs(self._dataset(X, self.preparation_)).x
        labels = self._here().assign(x)[1].argmax(axis=1)
        return modularity(x, labels) if y is None else accuracy(pd.factorize(np.asarray(y))[0], labels)

    def __getstate__(self) -> dict[str, Any]:
        """The run holds the training data, which does not belong in a pickle."""
        return {name: value for name, value in super().__getstate__().items() if name != "run_"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = tags.input_tags.sparse = True
        return tags

    def _assign(self, X: Any) -> tuple[Array, Array]:
        check_is_fitted(self)
        x = with_inputs(self._dataset(X, self.preparation_)).x
        return self._here().assign(x)

    def _here(self) -> Predictor:
        return replace(self._predictor, device=self._device_here())

    def _centres(self, x: Array) -> Array:
        z, q = map(torch.from_numpy, self._here().assign(x))
        head = torch.tensor(self._predictor.checkpoint.arrays["model.head"])
        return np.asarray(METHODS[self.method].centroids(head, z.float(), q.float()))

    def _device_here(self) -> str:
        """`device` may name the GPU of the machine that fitted the model."""
        requested_device(self.device)
        try:
            return str(pick_device(self.device))
        except InputError:
            if self.device == "auto":  # this machine's own DECLAB_DEVICE is wrong
                raise
            return "cpu"

    def _dataset(self, X: Any, like: Preparation | None) -> Dataset:
        options = Options(features=self.features, backbone=self.backbone, like=like, as_given=True)
        if _has_names(X) and getattr(like, "named", like is None):
            return dataset_of(X, options)
        array = check_array(X, accept_sparse="csr", allow_nd=True, ensure_all_finite=False, estimator=self)
        if like and array.ndim == 2 and array.shape[1] != self.n_features_in_:
            expected = f"{type(self).__name__} is expecting {self.n_features_in_} features as input"
            raise InputError(f"X has {array.shape[1]} features, but {expected}.")
        if like and array.ndim == 2 and self._columns_in:  # by position, as the DataFrame had them
            dense = array.toarray() if hasattr(array, "toarray") else array
            return dataset_of(pd.DataFrame(dense, columns=self._columns_in), options)
        return dataset_of(array, options)


@dataclass(repr=False, eq=False, kw_only=True)
class DEC(DeepClustering):
    """Deep Embedded Clustering: a dense encoder and centroids, trained on KL(P‖Q) alone."""

    method = Dec.name
    alpha: float = DEFAULTS["alpha"]
    frozen: bool = DEFAULTS["frozen"]


@dataclass(repr=False, eq=False, kw_only=True)
class DCEC(DeepClustering):
    """Deep Convolutional Embedded Clustering: DEC with convolutions, and the decoder kept."""

    method = Dcec.name
    alpha: float = DEFAULTS["alpha"]
    gamma: float | None = DEFAULTS["gamma"]


@dataclass(repr=False, eq=False, kw_only=True)
class DEPICT(DeepClustering):
    """Deep Embedded Regularized Clustering: a softmax head. `cluster_centers_` are the Q-weighted means of z."""

    method = Depict.name
    prior: Sequence[float] | None = DEFAULTS["prior"]


def _has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)


def _left_out(columns: list[Any], dataset: Dataset) -> list[str]:
    preparation = dataset.preparation
    if not isinstance(preparation, VectorPreparation):
        return []
    varying = {name for name in dataset.metadata if dataset.metadata[name].nunique() > 1}
    return [str(name) for name in columns if str(name) in varying or name == preparation.id_column]
