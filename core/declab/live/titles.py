"""What runs are called in lists and in the names of their files."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.live.run import LiveRun
from declab.live.workspace import Workspace, first_k
from declab.methods import recipe_for
from declab.spec.settings import SPECS, Settings, as_text

_MOST_UNUSUAL = 2
_SHORT_LABELS = {"n_clusters": "K"}


def data_title(dataset: Dataset) -> str:
    cut = dataset.origin.get("classes") or dataset.origin.get("size")
    return f"{dataset.name} ({len(dataset):,})" if cut else dataset.name


def is_whole_builtin(dataset: Dataset) -> bool:
    return dataset.origin == {"source": dataset.name} and dataset.name in BUILTIN


def run_titles(runs: Sequence[LiveRun], with_data: bool = True) -> dict[LiveRun, str]:
    """Each run's method, what sets it apart from its like, and its data: "DCEC · α 4 · digits". No two are equal."""
    chosen = {run: _chosen(run) for run in runs}
    kinds = {run: (chosen[run].method, data_title(run.dataset)) for run in runs}
    titles, taken = {}, Counter[str]()
    for run, settings in chosen.items():
        shown = _shown(run, settings)
        alike = [_shown(other, chosen[other]) for other in runs if kinds[other] == kinds[run]]
        names = [name for name in shown if any(other.get(name, shown[name]) != shown[name] for other in alike)]
        if len(alike) == 1:
            usual = _shown(run, Settings(settings.method, first_k(run.dataset), recipe=settings.recipe))
            usual |= {"recipe": "fast"} | ({"pretraining": "bundled"} if settings.pretraining == "bundled" else {})
            names = [name for name in shown if usual.get(name) != shown[name]][:_MOST_UNUSUAL]
        apart = [_in_words(name, shown[name]) for name in names]
        apart += ["guided"] * bool(run.guidance.corrections)
        apart += [] if run.branched_at is None else [f"from step {run.branched_at:,}"]
        title = " · ".join(filter(None, (settings.method.upper(), ", ".join(apart), kinds[run][1] * with_data)))
        taken[title] += 1
        titles[run] = title if taken[title] == 1 else f"{title} · take {taken[title]}"
    return titles


def title_in(space: Workspace, run: LiveRun) -> str:
    return run_titles(list(dict.fromkeys([*space.runs, run])))[run]


def file_stem(title: str) -> str:
    """ "DCEC · α 4 · digits" becomes dcec-alpha-4-digits, which every system allows as a file's name."""
    words = re.findall(r"\d+\.\d+|[^\W_]+", title.replace("α ", "alpha ").replace("γ ", "gamma ").replace(",", ""))
    return "-".join(words).lower()[:80]


def _chosen(run: LiveRun) -> Settings:
    """Training on raises the step limit, and a split K. Neither is a reason to call the run something else."""
    first = run.first_settings
    return run.latest_settings.with_values({"max_steps": first.max_steps, "n_clusters": first.n_clusters})


def _shown(run: LiveRun, settings: Settings) -> dict[str, Any]:
    values = recipe_for(run.dataset.x.shape, settings).resolve(settings).values()
    values |= {"max_steps": settings.max_steps}
    if settings.refresh_interval is None:
        values["refresh_interval"] = None  # the recipe's follows the schedule, which is named itself
    return {name: value for name, value in values.items() if not settings.why_not(name)}


def _in_words(name: str, value: Any) -> str:
    label = _SHORT_LABELS.get(name) or SPECS[name].label.lower()
    if name == "pretraining":
        return {"scratch": "from scratch", "bundled": "pretrained", "none": "no pretraining"}[value]
    if isinstance(value, bool):
        return label if value else f"no {label}"
    return f"{label} {as_text(value)}"
