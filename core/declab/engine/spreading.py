"""From a few pinned samples to all that are like them, and which samples are most worth asking about."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_limits

from declab.engine.candidates import Labels, kmeans, linear_scores
from declab.engine.neighbours import as_points, degree_for, half_whitened, neighbour_graph, neighbour_index
from declab.memo import memoised

_MOST_SAMPLES = 4000
_ANSWERS_PER_CLUSTER = 5  # each answer is taken to speak for such a share of a cluster


@dataclass(frozen=True)
class Likeness:
    """Which samples are alike, among at most 4,000 that stand for all."""

    known: Labels  # those samples
    stand_ins: Labels  # for every sample, the position of the nearest of them
    points: NDArray[Any]
    graph: sparse.csr_matrix


@memoised
def likeness_of(space: NDArray[Any], k: int) -> Likeness:
    """`space` is the input for vectors, and the pretrained codes for images."""
    known = np.sort(np.random.default_rng(0).permutation(len(space))[:_MOST_SAMPLES])
    with threadpool_limits(1):
        points, degree, stand_ins = as_points(space), degree_for(len(known), k), np.arange(len(space))
        if len(known) < len(space):
            stand_ins = neighbour_index(points[known], 1).kneighbors(points, return_distance=False)[:, 0]
        whitened = half_whitened(points[known])
        return Likeness(
            known, stand_ins, whitened, neighbour_graph(points[known], degree) + neighbour_graph(whitened, degree)
        )


@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def spread_pins(likeness: Likeness, labels: Labels, pinned: Labels, pins: Labels, k: int) -> Labels:
    """New clusters for all samples. Pins flow along the neighbour graph, and a linear classifier has a say too.

    Someone who only mends mistakes says nothing about the rest, so their pins reach only a little way. Pins that also
    confirm clusters are a survey: they reach far, and the more of them disagree, the less the old clusters count.
    """
    old, confirmed = labels[likeness.known], labels[pinned] == pins
    votes, held = np.zeros((len(old), k)), np.eye(k)[old]
    votes[likeness.stand_ins[pinned], pins] = 1
    scores = np.log(_diffused(likeness.graph, votes, 0.85) + 0.045 * held + 1e-4)
    asked = np.bincount(labels[pinned], minlength=k)
    is_survey = min(1.0, confirmed.sum() / k) * np.clip((np.minimum(asked, 8).sum() / k - 1.5) / 1.5, 0, 1)
    if is_survey:
        trust = (np.bincount(labels[pinned], confirmed, k) + 1) / (asked + 1)
        reach = is_survey * (asked[old, None] > 0)  # a cluster that nobody looked into is left alone
        scores += reach * (_surveyed(likeness, votes, held * trust**2, float(confirmed.mean())) - scores)
    scores -= 1e3 * ~(votes + held).any(axis=0)  # clusters that were merged away
    new = scores.argmax(axis=1)
    moves = (new != old)[likeness.stand_ins] & (labels == old[likeness.stand_ins])
    return np.where(moves, new[likeness.stand_ins], labels)


def _surveyed(likeness: Likeness, votes: NDArray[Any], trusted: NDArray[Any], agreement: float) -> NDArray[Any]:
    """Each sample's score for each cluster. The weights were fitted on the sets that docs/benchmarks.md marks so."""
    (n, k), answered = votes.shape, votes.sum(axis=1) > 0
    flow = _diffused(likeness.graph, votes * n / max(_ANSWERS_PER_CLUSTER * k, votes.sum()), 0.85)
    shares, linear = flow + 0.3 * _diffused(likeness.graph, trusted, 0.3) + 1e-3, np.zeros((n, k))
    for _ in range(2):
        sharpened = softmax(2 * (np.log(shares) + 0.3 * linear), axis=1)
        linear = linear_scores(likeness.points, np.where(answered[:, None], votes, sharpened), ridge=0.05)
        linear -= linear.max(axis=1, keepdims=True)
    scores = 2 * np.log(flow + 0.02) - 0.9 * np.log1p(-linear) - 0.8 * np.log(votes.sum(axis=0) + 0.5)
    points = likeness.points / np.sqrt(np.square(likeness.points).sum(axis=1).mean() + 1e-12)
    from_pins_alone = Ridge(alpha=0.5).fit(points[answered], votes[answered]).predict(points)
    # The better the pins agree with the old clusters, the more those count, and the less a fresh start from the pins.
    return np.asarray(scores + 3 * agreement**6 * (trusted > 0) + 300 * (1 - agreement) ** 3 * from_pins_alone)


@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def worth_asking(likeness: Likeness, count: int, answered: Labels) -> Labels:
    """The most typical sample of each of many small groups that has no answer yet, the largest groups first."""
    points, done = likeness.points, likeness.stand_ins[answered]
    groups = kmeans(points, min(len(points), count + min(len(done), 3 * count)), seed=0, restarts=3)
    sizes, found = np.bincount(groups), []
    for group in np.lexsort((-sizes, np.isin(np.arange(len(sizes)), groups[done]))):
        if len(members := np.setdiff1d(np.flatnonzero(groups == group), done)):
            found.append(members[np.square(points[members] - points[members].mean(axis=0)).sum(axis=1).argmin()])
    return likeness.known[np.array(found[:count], dtype=np.int64)]


def _diffused(graph: sparse.csr_matrix, sources: NDArray[Any], onward: float) -> NDArray[Any]:
    scale, found = np.asarray(graph.sum(axis=1)) ** -0.5, sources
    for _ in range(30 if onward > 0.5 else 5):
        found = onward * scale * (graph @ (scale * found)) + (1 - onward) * sources
    return found
