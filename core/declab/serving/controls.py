"""The controls that show a run's settings, built from the settings table, and the reading of their gestures."""

from collections.abc import Sequence
from typing import Any

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.errors import InputError
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.live.titles import data_title, is_whole_builtin, run_titles
from declab.live.workspace import Workspace, has_bundled_weights
from declab.methods import METHODS
from declab.serving.board import Gesture
from declab.serving.inputs import Control, button
from declab.spec.settings import SPECS, as_text, parse

_STOPS: dict[str, Sequence[float]] = {
    "alpha": (0.1, 0.2, 0.5, 1, 2, 4, 10, 30, 100, 1000),
    "tol": (0, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1),
    "noise": (0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
    "gamma": (0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100),
    "learning_rate": (0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 1),
    "refresh_interval": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000),
    "schedule": (0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4),
}
_PACES = ("1", "2", "5", "10", "20", "40", "70", "100", "200", "500")
_NAMES = {name: name.upper() for name in METHODS} | {"kmeans": "k-means"}
_RESTARTS = "restarts"
_ADVANCED = (
    "gamma", "learning_rate", "refresh_interval", "target", "prior", "augment", "any_orientation", "anchor",
    "warm_up", "frozen", "recipe", "schedule", "seed",
)  # fmt: skip


def setting_controls(run: LiveRun, *names: str, owner: str = "") -> str:
    """Where a board steers several runs, the `owner` goes before each gesture's name."""
    return "".join(_setting(run, name, f"{owner} {name}".strip()) for name in names)


def other_values(run: LiveRun, name: str) -> list[Any]:
    """One or two that differ markedly from the run's own."""
    spec, value = SPECS[name], getattr(run.recipe.resolve(run.settings), name)
    if name in _STOPS:
        return [stop for stop in (_STOPS[name][1], _STOPS[name][-2]) if stop != value]
    options: list[Any] = _targets(run) if name == "target" else [not value] if spec.kind is bool else list(spec.choices)
    return [option for option in options if option != value][:2]


def _targets(run: LiveRun) -> list[Any]:
    return [*METHODS[run.settings.method].targets, "neighbours"]


def chosen_setting(run: LiveRun, gesture: Gesture) -> dict[str, Any]:
    """What a gesture on one of those controls asks for."""
    values = {gesture.name: parse(gesture.name, str(gesture.value))}
    if reason := _why_off(run, gesture.name):
        raise InputError(f"{SPECS[gesture.name].label} was not changed. {reason}")
    return values


def run_menu(space: Workspace, run: LiveRun) -> str:
    titles = run_titles(list(dict.fromkeys([*space.runs, run])))
    control = Control("run", "Run", "Your latest runs, the newest first. Those that you named or corrected all stay.")
    delete = button("Delete it, with its names and corrections", "discard")
    summary = f'<details class="minor"{" hidden" * (not run.holds_work)}><summary>Discard this run…'
    return (
        control.menu({other.id: title for other, title in reversed(titles.items())}, run.id)
        + f"{summary}</summary>{delete}</details>"
    )


def train_controls(space: Workspace, run: LiveRun) -> str:
    settings = run.settings
    bundled = has_bundled_weights(run.dataset, settings)
    scratch = Control(
        "scratch",
        "From scratch",
        "Watch the pretraining too. Pretrained weights are bundled only for mnist-test under the fast recipe.",
        _RESTARTS * bundled,
        enabled=bundled,
    )
    return (
        run_menu(space, run)
        + _data_menu(space, run)
        + setting_controls(run, "method")
        + f'<p class="caption">{"On vectors, all use dense networks." * (not run.dataset.input_is_pixels)}</p>'
        + setting_controls(run, "start", "alpha", "tol", "noise", "n_clusters")
        + f"<details><summary>Advanced</summary>{scratch.switch(settings.pretraining == 'scratch')}"
        + Control("pace", "Steps per frame").slider(_PACES, str(run.state.steps_per_frame))
        + f"{setting_controls(run, *_ADVANCED)}</details>"
    )


def chosen_data(space: Workspace, key: str) -> Dataset:
    if key in BUILTIN:
        return builtin_dataset(key)
    for run in space.runs:
        if _data_key(run.dataset) == key:
            return run.dataset
    raise InputError("That data is no longer loaded. Bring it again on the Data page.")


def _data_menu(space: Workspace, run: LiveRun) -> str:
    loaded = {_data_key(other.dataset): data_title(other.dataset) for other in (*space.runs, run)}
    control = Control("data", "Data", "Bring your own on the Data page.", _RESTARTS)
    return control.menu({name: name for name in BUILTIN} | loaded, _data_key(run.dataset))


def _data_key(dataset: Dataset) -> str:
    return dataset.name if is_whole_builtin(dataset) else str(id(dataset))


def _setting(run: LiveRun, name: str, gesture: str) -> str:
    spec, value, why_off = SPECS[name], getattr(run.recipe.resolve(run.settings_anew), name), _why_off(run, name)
    control = Control(gesture, spec.label, spec.help, why_off or _RESTARTS * (not spec.live), enabled=not why_off)
    if name in _STOPS:
        first = getattr(run.recipe.resolve(run.first_settings), name)  # stays on offer, so that one can go back to it
        return control.slider([as_text(stop) for stop in sorted({*_STOPS[name], first, value})], as_text(value))
    if name == "target":
        offered = _targets(run)
        return control.radio({target: target for target in offered}, value if value in offered else offered[0])
    if spec.choices:
        return control.radio({choice: _NAMES.get(choice, choice) for choice in spec.choices}, value)
    if spec.kind is bool:
        return control.switch(value and not why_off)
    if spec.kind is tuple:
        return control.text(as_text(value) if value else "", "equal")
    return control.number(value, int(spec.low), int(spec.high))


def _why_off(run: LiveRun, name: str) -> str:
    settings = run.recipe.resolve(run.settings)
    if name in ("augment", "any_orientation") and not run.dataset.input_is_pixels:
        return "Only images are augmented."
    if name == "anchor" and not settings.why_not(name) and not run.recipe.anchored:
        return "This run has no anchor."
    return settings.why_not(name)
