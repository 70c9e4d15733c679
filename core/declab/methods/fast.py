"""What the methods' fast recipes share. They see the shape of the data and nothing else of it."""

from declab.spec.recipes import START, Architecture, Convolution, Defaults, Recipe, Stage
from declab.spec.settings import Settings

_CONVOLUTIONAL = Architecture(
    convolutions=(
        Convolution(maps=16, kernel=4, padding=1),
        Convolution(maps=32, kernel=4, padding=1),
        Convolution(maps=64, kernel=3, padding=1),
    ),
    dense=(128,),
    code_size=16,
)


def for_images(
    data_shape: tuple[int, ...],
    settings: Settings,
    architecture: Architecture = _CONVOLUTIONAL,
    pretraining_steps: int = 800,
    clustering_steps: int = 1500,
    batch_size: int = 128,
    noise: float = 0.05,
    bend: float = 0.0,
) -> Recipe:
    """The numbers of steps are for 10,000 images, and grow slowly with more."""
    size = min(7.0, max(0.25, data_shape[0] / 10_000))
    pretraining, clustering = _round(pretraining_steps * size**0.2), _round(clustering_steps * size ** (1 / 3))
    return Recipe(
        architecture,
        stages=(
            Stage("autoencoder", pretraining, rate=4e-3, decay="cycle", batch_size=batch_size),
            START,
            Stage("warm-up", steps=200, rate=1e-3, decay="cycle", decoded=16),
            Stage("clustering", clustering, rate=3e-3, decay="cosine", batch_size=batch_size, decoded=16, focus=0.2),
        ),
        defaults=Defaults(noise, refresh_interval=_round(clustering / 20), start="graph", gamma=1.0),
        optimiser="muon",
        anchored=settings.start != "kmeans",
        augment=settings.augment,
        bend=bend,
        contrast_steps=(400 if architecture.convolutions else 800) * settings.augment,
    )


def for_vectors(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    """Vectors have no augmentation. Dropout and the neighbours' target take its place."""
    n, features = data_shape
    steps = _round(min(2000, max(400, 7 * n**0.5)))
    noise = 0.3 if features >= 64 else 0.15 if features >= 30 else 0.05 if features >= 10 else 0.0
    return Recipe(
        Architecture(dense=(256, 256), code_size=16) if features > 64 else Architecture(dense=(128, 128), code_size=10),
        stages=(
            Stage("autoencoder", steps, rate=3e-3, decay="cycle"),
            START,
            Stage("warm-up", steps // 2, rate=3e-3, decay="cycle"),
            Stage("clustering", steps, rate=1e-3, decay="cosine"),
        ),
        defaults=Defaults(noise, refresh_interval=_round(steps / 10), target="neighbours", start="graph", gamma=1.0),
        anchored=settings.start != "kmeans",
    )


def _round(steps: float) -> int:
    return 10 * round(steps / 10)
