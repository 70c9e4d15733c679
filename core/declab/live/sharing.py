"""A run as a link, and as Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from declab.analysis.projection import umap_layout
from declab.data.builtin import BUILTIN
from declab.data.dataset import Dataset
from declab.errors import InputError
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.live.workspace import has_bundled_weights, opening_settings
from declab.progress import finish
from declab.runs.replay import replay_html
from declab.spec.settings import SPECS, Change, Settings, as_text, parse
from declab.spec.snapshots import Snapshot

DEFAULT_DATA = "mnist-test"


def link_of(dataset: Dataset, settings: Settings) -> dict[str, str]:
    """The query of a link. It names built-in data only: nobody else's browser may open a user's files."""
    source, query = dataset.origin.get("source"), {}
    if source in BUILTIN:
        query = {
            "data": source,
            "classes": ",".join(dataset.origin.get("classes", ())),
            "size": str(dataset.origin.get("size", "")),
        }
    shown = {
        "method": settings.method,
        "n_clusters": settings.n_clusters,
        "seed": settings.seed,
    } | settings.non_default()
    shown["pretraining"] = settings.pretraining
    if settings.pretraining == ("bundled" if has_bundled_weights(dataset, settings) else "scratch"):
        del shown["pretraining"]
    return {name: text for name, text in query.items() if text} | {
        name: as_text(value) for name, value in shown.items()
    }


def names_a_run(query: Mapping[str, str]) -> bool:
    return any(name == "data" or name in SPECS for name in query)


def follow_link(query: Mapping[str, str], current: Dataset | None) -> tuple[Dataset, Settings, list[str]]:
    """The data and settings that a link asks for, and what was wrong with it. Nonsense falls back to the default."""
    problems: list[str] = []
    values: dict[str, Any] = {} if names_a_run(query) else {"pretraining": "scratch"}  # with no link, the whole story
    dataset = current or builtin_dataset(DEFAULT_DATA)
    try:
        dataset = _linked_dataset(query) if "data" in query else dataset
    except InputError as error:
        problems.append(str(error))
    for name in (name for name in SPECS if name in query):
        try:
            tried = values | {name: parse(name, query[name][:200])}
            dataset.check_clusters(opening_settings(dataset, tried).n_clusters)
            values = tried
        except InputError as error:
            problems.append(str(error))
    return dataset, opening_settings(dataset, values), problems


def python_for(dataset: Dataset, settings: Settings, changes: Sequence[Change], step: int) -> str:
    """A script that repeats a run up to a step. All of a user's text in it is written with repr."""
    origin = dict(dataset.origin)
    arguments = [
        repr(origin.pop("source", dataset.name)),
        *(f"{name}={value!r}" for name, value in origin.items() if name.isidentifier()),
    ]
    chosen = ", ".join(
        f"{name}={value!r}" for name, value in ({"method": settings.method} | settings.non_default()).items()
    )
    listed = "".join(f"\n    {change!r}," for change in changes) + "\n" * bool(changes)
    return (
        "from declab import Change, Settings, fit, load_dataset\n\n"
        f"data = load_dataset({', '.join(arguments)})\n"
        f"settings = Settings({chosen})\n"
        f"changes = [{listed}]\n"
        f"run = fit(data, settings, changes, until={step})\n"
        "print(run.metrics())\n"
    )


def replay_of(run: LiveRun, frame: Snapshot) -> bytes:
    return finish(replay_html(run.record(frame), lambda z, last: run.backend.mapper.call(run, umap_layout, z, last)))


def _linked_dataset(query: Mapping[str, str]) -> Dataset:
    name, size = query["data"].strip().lower(), query.get("size", "")
    if name not in BUILTIN:
        raise InputError(f"There is no built-in data set {name[:60]!r}.")
    if size and not (size.isascii() and size.isdigit() and len(size) < 10):
        raise InputError(f"size must be a whole number; got {size[:20]!r}.")
    return builtin_dataset(name, tuple(filter(None, query.get("classes", "").split(","))), int(size) if size else None)
