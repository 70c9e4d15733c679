"""What each of a person's corrections does to the clusters. The trainer then warms up on the result."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from declab.engine.spreading import likeness_of, spread_pins
from declab.engine.start import halves
from declab.errors import InputError
from declab.spec.guidance import FEWEST_TO_SPLIT, Guidance
from declab.spec.settings import Change, Settings
from declab.spec.snapshots import Array


def numbered_like_the_pins(labels: Array, guidance: Guidance, k: int) -> Array:
    """For pins that were given before there were any clusters."""
    table = np.bincount(labels[guidance.pinned] * k + guidance.pins, minlength=k * k).reshape(k, k)
    return np.asarray(linear_sum_assignment(table, maximize=True)[1][labels])


def regrouped(labels: Array, change: Change, space: Array, guidance: Guidance, settings: Settings) -> Array:
    """After a merge or a split. `guidance` and `settings` are those before it."""
    if change.name == "merge":
        return np.where(labels == change.value[1], change.value[0], labels)
    members = np.setdiff1d(np.flatnonzero(labels == change.value[0]), guidance.aside)
    if len(members) < FEWEST_TO_SPLIT:
        raise InputError(f"C{change.value[0]} has only {len(members)} samples, too few to split.")
    leaving = halves(space[members], settings.seed).astype(bool)
    pinned = np.isin(members, guidance.pinned)
    leaving ^= (pinned & leaving).sum() > (pinned & ~leaving).sum()  # the half with most pins keeps the number
    return np.where(np.isin(np.arange(len(labels)), members[leaving]), settings.n_clusters, labels)


def with_pins(labels: Array, space: Array, guidance: Guidance, k: int) -> Array:
    if len(guidance.pinned):
        labels = spread_pins(likeness_of(space, k), labels, guidance.pinned, guidance.pins, k)
        labels[guidance.pinned] = guidance.pins
    return labels
