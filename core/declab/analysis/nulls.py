"""Made-up data that is shaped like the real, but surely has no clusters."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.isotonic import isotonic_regression

from declab.spec.snapshots import Array


def gaussian_like(points: Array, seed: int) -> Array:
    """One Gaussian with the same size and covariance, along its own axes."""
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False) / np.sqrt(len(points))
    return np.asarray(np.random.default_rng([seed, 1]).normal(size=(len(points), len(spreads))) * spreads, np.float32)


def is_skewed(points: Array) -> bool:
    """Whether the columns have, on the whole, longer tails than a Gaussian's, whose kurtosis is 3."""
    squares = np.square(points - points.mean(axis=0, dtype=np.float64))
    variances = squares.mean(axis=0) + 1e-12
    return bool(np.average(np.square(squares / variances).mean(axis=0), weights=variances) > 4.5)


def skewed_like(points: Array, seed: int) -> Array:
    """One cloud whose columns have the data's own skew, tails and rank correlations, but one peak each and no gaps."""
    n = len(points)
    normal = ndtri(rankdata(points, axis=0) / (n + 1))
    _, spreads, axes = np.linalg.svd(normal - normal.mean(axis=0), full_matrices=False)
    drawn = np.random.default_rng([seed, 2]).normal(size=(n, len(spreads))) * spreads @ axes
    columns = np.array([_with_one_peak(column) for column in np.sort(points.astype(np.float64), axis=0).T]).T
    return np.take_along_axis(columns, drawn.argsort(axis=0).argsort(axis=0), axis=0).astype(np.float32)


def _with_one_peak(values: Array) -> Array:
    """Sorted values, respaced so that the gaps between them shrink up to the densest place and grow after it."""
    gaps, window = np.diff(values), max(2, len(values) // 5)
    peak = int((values[window:] - values[:-window]).argmin()) + window // 2
    smooth = np.r_[isotonic_regression(gaps[:peak], increasing=False), isotonic_regression(gaps[peak:])]
    return np.asarray(values[0] + np.r_[0, np.cumsum(smooth)])
