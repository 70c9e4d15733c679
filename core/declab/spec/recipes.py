"""What a recipe is: a network, stages with their schedules, and the values that settings leave open."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import pairwise
from typing import Any, Literal, NamedTuple, get_args

from declab.spec.settings import SPECS, Change, Settings

Phase = Literal["pretraining", "initialisation", "clustering"]
Task = Literal["layer", "autoencoder", "start", "warm-up", "clustering"]


class Convolution(NamedTuple):
    """Always of stride 2."""

    maps: int
    kernel: int
    padding: int


@dataclass(frozen=True)
class Architecture:
    convolutions: tuple[Convolution, ...] = ()
    dense: tuple[int, ...] = ()
    code_size: int = 10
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
            above[0] * (1 + (below[0] * self.convolutions[level].kernel ** 2 if len(above) == 3 else math.prod(below)))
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
    decoded: int = 256  # how many of a batch go through the decoder; 16 of 128 take DCEC's step from 17 to 11 ms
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


START = Stage("start", steps=1)
_LONGEST_RELEARNING = 300  # steps


@dataclass(frozen=True)
class Defaults:
    """The recipe's values for the settings of these names, where they are left open."""

    noise: float
    refresh_interval: int
    target: str = "sharpened"
    start: str = "kmeans"
    gamma: float = 0.1


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    stages: tuple[Stage, ...]
    defaults: Defaults
    optimiser: Literal["adam", "sgd", "muon"] = "adam"
    scaling: Literal["background", "unit power", "as is", "signed"] = "background"
    augment: bool = False
    anchored: bool = False  # with the graph start; k-means is too often wrong to be held to
    bend: float = 0.0  # the reach of a smooth distortion on top of the affine map
    contrast_steps: int = 0  # of training for a second look, if the start is in doubt

    def scaled_to(self, settings: Settings) -> "Recipe":
        """With a run's code size and schedule, and without the stages that it skips."""
        stages = tuple(
            stage if stage == START else replace(stage, steps=max(1, round(stage.steps * settings.schedule)))
            for stage in self.stages
            if (stage.phase != "pretraining" or settings.pretraining == "scratch")
            and (stage.task != "warm-up" or settings.warm_up or settings.why_not("warm_up"))
        )
        code_size = settings.code_size or self.architecture.code_size
        network, contrast = (
            replace(self.architecture, code_size=code_size),
            self.contrast_steps * min(1, settings.schedule),
        )
        return replace(self, stages=stages, architecture=network, contrast_steps=round(contrast))

    def resolve(self, settings: Settings) -> Settings:
        """The settings, with every value that they leave open filled in."""
        last = self.stages[-1]
        own = {"learning_rate": last.rate, "max_steps": last.steps, "code_size": self.architecture.code_size}
        return settings.with_values(
            {name: value for name, value in (vars(self.defaults) | own).items() if getattr(settings, name) is None}
        )

    def stages_under(self, settings: Settings, changes: Sequence[Change] = ()) -> tuple[Stage, ...]:
        """The length and the rate of the last stage are live settings.

        A correction after the start cuts the stage that is under way short. A warm-up and the clustering follow anew.
        """
        *stages, last = self.stages
        last = replace(last, steps=settings.max_steps or last.steps, rate=settings.learning_rate or last.rate)
        warm_up = next((stage for stage in stages if stage.task == "warm-up"), replace(last, task="warm-up"))
        stages.append(last)
        for step in (change.step for change in changes if change.is_correction and change.step > self.start_step):
            kept: list[Stage] = []
            for stage in stages:
                if (room := step - sum(earlier.steps for earlier in kept)) > 0:
                    kept.append(replace(stage, steps=room if stage is last else min(room, stage.steps)))
            stages = [*kept, replace(warm_up, steps=min(warm_up.steps, _LONGEST_RELEARNING)), last]
        return tuple(stages)

    @property
    def start_step(self) -> int:
        """How many steps come before the start."""
        return sum(stage.steps for stage in self.stages if stage.phase == "pretraining")

    def trains_like(self, other: "Recipe", settings: Settings) -> bool:
        ours, theirs = (
            (recipe.resolve(settings), replace(recipe, stages=recipe.stages_under(settings), defaults=self.defaults))
            for recipe in (self, other)
        )
        return ours == theirs

    def pretraining_key(self, settings: Settings) -> str:
        """Runs on the same data for which this is equal can share one pretraining."""
        chosen = [getattr(settings, name) for name, spec in SPECS.items() if spec.affects == "pretraining"]
        stages = [stage for stage in self.stages if stage.phase == "pretraining"]
        noise = self.resolve(settings).noise
        return repr((chosen, noise, stages, self.architecture, self.optimiser, self.scaling, self.augment, self.bend))

    def as_json(self) -> dict[str, Any]:
        stored = asdict(self)
        return {**stored.pop("defaults"), **stored}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Recipe":
        rest, network = dict(stored), dict(stored["architecture"])
        network["convolutions"] = tuple(Convolution(*numbers) for numbers in network["convolutions"])
        network["dense"] = tuple(network["dense"])
        stages = tuple(Stage(**stage) for stage in stored["stages"])
        known = all(stage.task in get_args(Task) and stage.steps > 0 for stage in stages)  # a task reaches the page
        if not known or stages[-1].task != "clustering":
            raise ValueError("its recipe has an impossible stage")
        defaults = Defaults(**{field.name: rest.pop(field.name) for field in fields(Defaults)})
        rest.update(architecture=Architecture(**network), stages=stages, defaults=defaults)
        return cls(**rest)
