"""The fast and the published recipes. They see the shape of the data and nothing else of it."""

import math
from dataclasses import replace

from declab.spec.recipes import Architecture, Recipe, Stage
from declab.spec.settings import Settings

START = Stage("start", 1)


def recipe_for(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    """The recipe for data of shape (n, d) or (n, c, h, w), with the settings' own values written in."""
    recipe = settings.stored_recipe or _scheduled(data_shape, settings)
    stages = list(recipe.stages)
    last = stages[-1]
    stages[-1] = replace(last, steps=settings.max_steps or last.steps, rate=settings.learning_rate or last.rate)
    return replace(
        recipe,
        architecture=replace(recipe.architecture, code_size=settings.code_size or recipe.architecture.code_size),
        stages=tuple(stages),
        noise=recipe.noise if settings.noise is None else settings.noise,
        refresh_interval=settings.refresh_interval or recipe.refresh_interval,
        gamma=recipe.gamma if settings.gamma is None else settings.gamma,
        target=settings.target or recipe.target,
        start=settings.start or recipe.start,
    )


def resolved(data_shape: tuple[int, ...], settings: Settings) -> Settings:
    """The settings with every value that they leave to the recipe filled in."""
    recipe = recipe_for(data_shape, settings)
    return replace(
        settings,
        noise=recipe.noise,
        gamma=recipe.gamma,
        learning_rate=recipe.stages[-1].rate,
        refresh_interval=recipe.refresh_interval,
        max_steps=recipe.stages[-1].steps,
        target=recipe.target,
        start=recipe.start,
        code_size=recipe.architecture.code_size,
    )


def _scheduled(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    recipe = (_fast if settings.recipe == "fast" else _paper)(data_shape, settings)
    stages = (
        stage if stage is START else replace(stage, steps=max(1, round(stage.steps * settings.schedule)))
        for stage in recipe.stages
        if stage.phase != "pretraining" or settings.pretraining == "scratch"
    )
    return replace(recipe, stages=tuple(stages))


def _fast(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    recipe = (_fast_images if len(data_shape) == 4 else _fast_table)(data_shape, settings)
    architecture = replace(recipe.architecture, hidden_dropout=settings.method == "depict")
    depth = len(architecture.dense) + 1 if settings.method == "dec" else 0
    layers = (Stage("layer", recipe.stages[0].steps // 25, 2e-3, "cycle", level=level) for level in range(depth))
    return replace(recipe, architecture=architecture, stages=(*layers, *recipe.stages), start="graph", gamma=1.0)


def _fast_images(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    size = min(7.0, max(0.25, data_shape[0] / 10_000))
    dense = settings.method == "dec"
    pretraining = _round((1000 if dense else 800) * size**0.2)
    clustering = _round((2200 if dense else 1500) * size ** (1 / 3))
    batch_size = 256 if dense else 128  # a dense step is so cheap that Muon's share would otherwise dominate
    stages = (
        Stage("autoencoder", pretraining, 4e-3, "cycle", batch_size=batch_size),
        START,
        Stage("warm-up", 200, 1e-3, "cycle", decoded=16),
        Stage("clustering", clustering, 3e-3, "cosine", batch_size=batch_size, decoded=16, focus=0.2),
    )
    return Recipe(
        Architecture((), (256, 256, 128), 16)
        if dense
        else Architecture(((16, 4, 1), (32, 4, 1), (64, 3, 1)), (128,), 16),
        stages,
        noise=0.1 if dense else 0.05,
        refresh_interval=_round(clustering / 20),
        optimiser="muon",
        anchored=settings.start != "kmeans",
        augment=settings.augment,
        bend=0.04 if dense else 0.0,  # a dense network has no tolerance of small shifts built in
    )


def _fast_table(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    n, features = data_shape
    steps = _round(min(2000, max(400, 20 * n**0.5)))
    width = 128 if features <= 64 else 256
    stages = (
        Stage("autoencoder", steps, 3e-3, "cycle"),
        START,
        Stage("warm-up", steps // 2, 3e-3, "cycle"),
        Stage("clustering", steps, 3e-4, "cosine"),
    )
    noise = 0.05 if features >= 10 else 0.0  # dropping one of a few features leaves too little
    return Recipe(Architecture((), (width, width), 10), stages, noise=noise, refresh_interval=_round(steps / 10))


def _round(steps: float) -> int:
    return 10 * round(steps / 10)


def _paper(data_shape: tuple[int, ...], settings: Settings) -> Recipe:
    n, images = data_shape[0], len(data_shape) == 4
    dense = Architecture((), (500, 500, 2000), 10)
    if settings.method == "dec":
        stages = (
            *(Stage("layer", 50_000, 0.1, "tenths", 0.4, 256, level=level, noise=0.2) for level in range(4)),
            Stage("autoencoder", 100_000, 0.1, "tenths", 0.2, 256),
            START,
            Stage("clustering", 20_000, 0.01, batch_size=256),
        )
        return Recipe(dense, stages, noise=0.0, refresh_interval=160, optimiser="sgd", scaling="unit power")
    if settings.method == "dcec":
        last_padding = int(data_shape[-1] % 8 == 0)
        network = Architecture(((32, 5, 2), (64, 5, 2), (128, 3, last_padding)), (), 10) if images else dense
        pretraining = Stage("autoencoder", 200 * math.ceil(n / 256), 1e-3, batch_size=256)
        clustering = Stage("clustering", 20_000, 1e-3, batch_size=256)
        return Recipe(network, (pretraining, START, clustering), noise=0.0, refresh_interval=140, scaling="as is")
    epoch = math.ceil(n / 100)
    network = replace(
        Architecture(((50, 4, 0), (50, 5, 2)), (), 10) if images else dense,
        code_size=max(2, settings.n_clusters),
        leak=0.01,
        tanh_code=True,
        hidden_dropout=True,
    )
    stages = (
        Stage("autoencoder", 4000 * epoch, 1e-4, batch_size=100),
        START,
        Stage("warm-up", 1000 * epoch, 1e-4, batch_size=100),
        Stage("clustering", 4000 * epoch, 1e-4, batch_size=100),
    )
    return Recipe(network, stages, noise=0.1, refresh_interval=epoch, target="balanced", scaling="signed")
