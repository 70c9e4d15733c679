"""What a recipe is: a network, stages with their schedules, and the values that settings leave open."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, get_args

Phase = Literal["pretraining", "initialisation", "clustering"]
Task = Literal["layer", "autoencoder", "start", "warm-up", "clustering"]


@dataclass(frozen=True)
class Architecture:
    convolutions: tuple[tuple[int, int, int], ...]  # (maps, kernel, padding), each of stride 2
    dense: tuple[int, ...]
    code_size: int
    leak: float = 0.0
    tanh_code: bool = False
    hidden_dropout: bool = False

    def level_shapes(self, input_shape: tuple[int, ...]) -> list[tuple[int, ...]]:
        """From the input to z. Convolutions that a small image has no room for are left out."""
        shapes = [input_shape]
        for maps, kernel, padding in self.convolutions if len(input_shape) == 3 else ():
            sides = [(side + 2 * padding - kernel) // 2 + 1 for side in shapes[-1][1:]]
            if min(sides) < 1:
                break
            shapes.append((maps, *sides))
        return [*shapes, *((width,) for width in (*self.dense, self.code_size))]

    def encoder_weights(self, input_shape: tuple[int, ...]) -> int:
        shapes = self.level_shapes(input_shape)
        return sum(
            above[0] * (1 + (below[0] * self.convolutions[level][1] ** 2 if len(above) == 3 else math.prod(below)))
            for level, (below, above) in enumerate(pairwise(shapes))
        )


@dataclass(frozen=True)
class Stage:
    task: Task
    steps: int
    rate: float = 0.0
    decay: Literal["constant", "cosine", "cycle", "tenths"] = "constant"
    plateau: float = 1.0  # for "tenths": the share of the stage between two drops of the rate
    batch_size: int = 128
    decoded: int = 256  # how many samples of a batch go through the decoder
    focus: float = 0.0  # half of each batch is drawn from this least confident share of the samples
    level: int = 0  # for "layer": which one is trained
    noise: float | None = None  # a dropout rate that the recipe fixes, whatever the setting

    @property
    def phase(self) -> Phase:
        if self.task in ("layer", "autoencoder"):
            return "pretraining"
        return "clustering" if self.task == "clustering" else "initialisation"

    @property
    def title(self) -> str:
        titles = {"layer": f"pretraining layer {self.level + 1}", "autoencoder": "pretraining"}
        return titles.get(self.task, "finding the start" if self.task == "start" else self.task)

    def rate_at(self, step: int) -> float:
        progress = step / self.steps
        if self.decay == "tenths":
            return self.rate * 0.1 ** int(progress / self.plateau)
        if self.decay == "constant":
            return self.rate
        ramp = min(1.0, (step + 1) / (0.1 * self.steps if self.decay == "cycle" else 20))
        return self.rate * ramp * (1 + math.cos(math.pi * progress)) / 2


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    stages: tuple[Stage, ...]
    noise: float
    refresh_interval: int
    target: str = "sharpened"
    optimiser: Literal["adam", "sgd", "muon"] = "adam"
    scaling: Literal["background", "unit power", "as is", "signed"] = "background"
    start: str = "kmeans"
    gamma: float = 0.1
    augment: bool = False
    anchored: bool = False  # with the graph start; k-means is too often wrong to be held to
    bend: float = 0.0  # the reach of a smooth distortion on top of the affine map

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Recipe":
        network, stages = dict(stored["architecture"]), tuple(Stage(**stage) for stage in stored["stages"])
        network |= {"convolutions": tuple(map(tuple, network["convolutions"])), "dense": tuple(network["dense"])}
        known = all(stage.task in get_args(Task) and stage.steps > 0 for stage in stages)  # a task reaches the page
        if not known or stages[-1].task != "clustering":
            raise ValueError("its recipe has an impossible stage")
        return cls(**{**stored, "architecture": Architecture(**network), "stages": stages})
