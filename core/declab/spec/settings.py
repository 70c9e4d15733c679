"""The one table of settings. Widgets, links, the command line, estimators and saved runs all read it."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

from declab.errors import InputError

# By method, those that it has of the settings that only some have. Importing declab fills this from `declab.methods`.
OWN_SETTINGS: dict[str, tuple[str, ...]] = {}
MAX_CLUSTERS = 100
CORRECTIONS = ("pin", "unpin", "aside", "merge", "split")


@dataclass(frozen=True)
class Spec:
    """What a setting may hold, where it applies, and the first phase that it affects."""

    label: str
    help: str
    kind: type
    low: float = 0
    high: float = 0
    choices: Collection[str] = ()
    affects: Literal["pretraining", "start", "live"] = "pretraining"
    some_methods_only: bool = False
    fast_only: bool = False

    @property
    def live(self) -> bool:
        return self.affects == "live"


def _setting(default: Any, *args: Any, **details: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(*args, **details)})


@dataclass(frozen=True)
class Settings:
    """None leaves a value to the recipe. A setting that does not apply to the method is ignored."""

    method: str = _setting("dcec", "Method", "The deep clustering method.", str, choices=OWN_SETTINGS.keys())
    n_clusters: int = _setting(10, "Clusters K", "How many clusters to find.", int, 1, MAX_CLUSTERS, affects="start")
    alpha: float = _setting(
        1.0, "α", "Degrees of freedom of the Student-t kernel. Larger is more confident; the nearest centroid stays.",
        float, 0.01, 1000, affects="live", some_methods_only=True,
    )  # fmt: skip
    tol: float = _setting(
        1e-3, "tol", "Stop when less than this share of samples changes cluster between refreshes of P. 0 never stops.",
        float, 0, 1, affects="live",
    )  # fmt: skip
    noise: float | None = _setting(None, "Noise", "Dropout on the trained pathway.", float, 0, 0.9, affects="live")
    gamma: float | None = _setting(
        None, "γ", "Weight of KL(P‖Q) beside the reconstruction loss.",
        float, 0, 100, affects="live", some_methods_only=True,
    )  # fmt: skip
    learning_rate: float | None = _setting(
        None, "Learning rate", "Peak learning rate of the clustering phase.", float, 1e-6, 1000, affects="live"
    )
    refresh_interval: int | None = _setting(
        None, "Refresh interval", "Optimiser steps between refreshes of P.", int, 1, 100_000, affects="live"
    )
    max_steps: int | None = _setting(
        None, "Step limit", "Most steps of the clustering phase.", int, 1, 10_000_000, affects="live"
    )
    target: str | None = _setting(
        None, "Target", "sharpened is q²/f. neighbours sharpens the mean Q of each sample's 10 nearest in the input, "
        "and is not in the papers. balanced is q/√f, as in DEPICT's paper; the other methods sharpen in its place.",
        str, choices=("sharpened", "neighbours", "balanced"), affects="live",
    )  # fmt: skip
    prior: tuple[float, ...] | None = _setting(
        None, "Prior sizes", "Expected relative cluster sizes, K numbers in any order, such as 5,3,1. Equal if empty.",
        tuple, affects="start", some_methods_only=True,
    )  # fmt: skip
    start: str | None = _setting(
        None, "Start", "The first clusters: the best of many on the neighbour graph, or k-means on the codes.",
        str, choices=("graph", "kmeans"), affects="start",
    )  # fmt: skip
    augment: bool = _setting(
        True, "Augmentation", "Train on slightly shifted, turned and scaled images.", bool, fast_only=True
    )
    any_orientation: bool = _setting(
        False, "Any orientation", "The images have no up or down, like cells: augment with any turn or mirroring.",
        bool, fast_only=True,
    )  # fmt: skip
    anchor: bool = _setting(
        True, "Anchor", "With the graph start: pull back samples that drift from deep inside a cluster.",
        bool, affects="live", fast_only=True,
    )  # fmt: skip
    frozen: bool = _setting(
        False, "Frozen encoder", "After pretraining, move only the centroids.",
        bool, affects="start", some_methods_only=True,
    )  # fmt: skip
    recipe: str = _setting(
        "fast", "Recipe", "fast takes about a minute; paper follows the published networks and schedules.",
        str, choices=("fast", "paper"),
    )  # fmt: skip
    schedule: float = _setting(1.0, "Schedule", "Scales the length of every phase.", float, 0.001, 100)
    pretraining: str = _setting(
        "scratch", "Pretraining", "Train the autoencoder, load the one bundled for MNIST digits, or skip it.",
        str, choices=("scratch", "bundled", "none"),
    )  # fmt: skip
    code_size: int | None = _setting(None, "Code size", "Dimensions of z.", int, 2, 256)
    seed: int = _setting(0, "Seed", "Fixes every random choice of the run.", int, 0, 2**32 - 1)
    warm_up: bool = _setting(
        True, "Warm-up", "Learn the start's clusters by heart before the clustering phase.", bool, fast_only=True
    )

    def __post_init__(self) -> None:
        for name in SPECS:
            object.__setattr__(self, name, checked(name, getattr(self, name)))
        if self.prior and not self.why_not("prior") and len(self.prior) != self.n_clusters:
            raise InputError(f"prior has {len(self.prior)} sizes, but there are {self.n_clusters} clusters.")

    def with_values(self, values: Mapping[str, Any]) -> "Settings":
        return replace(self, **{name: checked(name, value) for name, value in values.items()})

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in SPECS}

    def after(self, changes: Sequence["Change"]) -> "Settings":
        """A split adds a cluster's number. A merge leaves one unused, so that the others keep theirs."""
        values, names = {c.name: c.value for c in changes if c.name in SPECS}, [change.name for change in changes]
        if "split" in names or "merge" in names:
            values |= {"n_clusters": self.n_clusters + names.count("split"), "prior": None}
        return self.with_values(values)

    def why_not(self, name: str) -> str:
        """Why a setting has no effect on this run; empty if it has one."""
        spec = SPECS[name]
        if spec.some_methods_only and name not in OWN_SETTINGS[self.method]:
            return f"Only for {' and '.join(method.upper() for method, own in OWN_SETTINGS.items() if name in own)}."
        if spec.fast_only and self.recipe != "fast":
            return "Only the fast recipe has this."
        if name == "anchor" and self.start == "kmeans":
            return "A k-means start has no anchor."
        return ""

    def non_default(self) -> dict[str, Any]:
        return {name: value for name, value in self.values().items() if value != DEFAULTS[name]}


SPECS: dict[str, Spec] = {setting.name: setting.metadata["spec"] for setting in fields(Settings)}
DEFAULTS: dict[str, Any] = {setting.name: setting.default for setting in fields(Settings)}


@dataclass(frozen=True)
class Change:
    """Something done to a run after `step` steps: a live setting's new value, or one of these.

    pin: (cluster, *samples) · unpin and aside: samples · merge: (kept, gone) · split: (cluster,)
    centroid: (cluster, *position)
    """

    step: int
    name: str
    value: Any

    @property
    def is_correction(self) -> bool:
        return self.name in CORRECTIONS

    @property
    def is_shown(self) -> bool:
        """Training on raises the step limit, which is nobody's experiment."""
        return self.name != "max_steps"

    @property
    def title(self) -> str:
        if self.name in SPECS:
            return f"{SPECS[self.name].label} {as_text(self.value)}"
        count, first, last = len(self.value), int(self.value[0]), self.value[-1]
        return {
            "centroid": f"moved C{first}",
            "pin": f"pinned {count - 1:,} to C{first}",
            "unpin": f"released {count:,}",
            "aside": f"set {count:,} aside",
            "merge": f"merged C{last} into C{first}",
            "split": f"split C{first}",
        }[self.name]

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Change":
        return cls(int(stored["step"]), stored["name"], change_value(stored["name"], stored["value"]))


def change_value(name: str, value: Any) -> Any:
    """In its plain form. Whether a correction suits its run is for `Guidance.check` to say."""
    if name in CORRECTIONS:
        return tuple(map(int, value if isinstance(value, Iterable) else [value]))
    return tuple(map(float, value)) if name == "centroid" else checked(name, value)


def checked(name: str, value: Any) -> Any:
    """The value as a plain Python one, or an error that names the value and the limit."""
    spec = _spec(name)
    if value is None and DEFAULTS[name] is None:
        return None
    if spec.choices:
        if isinstance(value, str) and value in spec.choices:
            return value
        raise InputError(f"{name} must be one of {', '.join(spec.choices)}; got {value!r}.")
    if spec.kind is bool:
        if value in (True, False):
            return bool(value)
        raise InputError(f"{name} must be true or false; got {value!r}.")
    if spec.kind is tuple:
        if hasattr(value, "__len__") and all(isinstance(size, Real) and 0 < float(size) < math.inf for size in value):
            return tuple(float(size) for size in value) or None
        raise InputError(f"{name} must be a list of positive numbers; got {value!r}.")
    if isinstance(value, Integral if spec.kind is int else Real) and spec.low <= spec.kind(value) <= spec.high:
        return spec.kind(value)
    number = "a whole number" if spec.kind is int else "a number"
    raise InputError(f"{name} must be {number} from {spec.low:.10g} to {spec.high:.10g}; got {value!r}.")


_TRUTH = {"true": True, "1": True, "on": True, "yes": True, "false": False, "0": False, "off": False, "no": False}


def parse(name: str, text: str) -> Any:
    """A setting as typed on a command line or in a link."""
    kind, text = _spec(name).kind, text.strip().lower()
    if text in ("", "auto") and DEFAULTS[name] is None:
        return None
    value: Any
    try:
        if kind is tuple:
            value = tuple(float(part) for part in text.replace(",", " ").replace(":", " ").split())
        else:
            value = _TRUTH[text] if kind is bool else kind(text)
    except (KeyError, ValueError):
        value = text
    return checked(name, value)


def as_text(value: Any) -> str:
    """The inverse of `parse`."""
    if isinstance(value, tuple):
        return ",".join(as_text(part) for part in value)
    return "auto" if value is None else str(value).lower().removesuffix(".0")


def _spec(name: str) -> Spec:
    if name not in SPECS:
        raise InputError(f"There is no setting {name!r}. The settings are {', '.join(SPECS)}.")
    return SPECS[name]
