"""What plain k-means achieves, for comparison."""

from declab.engine.candidates import kmeans
from declab.engine.neighbours import main_directions
from declab.progress import Progress, Work
from declab.spec.snapshots import Array


def input_kmeans(x: Array, k: int) -> Work[Array]:
    """It runs on the input's 50 main directions, at a fraction of the cost of all."""
    yield Progress(0.0, "k-means on the input")
    return kmeans(main_directions(x), k, 0, restarts=10)
