"""Every combination of some settings and seeds, with each pretraining done once."""

import itertools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from declab.data.dataset import Dataset
from declab.errors import InputError, naming
from declab.methods import is_current, recipe_for
from declab.nn.cores import parallel_runs
from declab.progress import Cancelled, Progress, Work, finish
from declab.runs.export import as_csv
from declab.runs.record import Outcome, RunRecord
from declab.runs.safe_writing import KEPT_ASIDE, SavedElsewhere, write_whole
from declab.runs.storage import clear_remains, save_to_checked, saved_metrics
from declab.spec.recipes import Recipe
from declab.spec.settings import SPECS, Settings, as_text, parse
from declab.spec.snapshots import Array

MOST_RUNS = 1000
Train = Callable[[Settings, Outcome | None, float], Outcome]  # settings, what to resume from, the step to stop at
Variation = Mapping[str, Sequence[Any]]


def parse_variation(texts: Sequence[str]) -> dict[str, list[Any]]:
    """From texts like alpha=0.5,1,4."""
    varied: dict[str, list[Any]] = {}
    for text in texts:
        name, equals, values = text.partition("=")
        name = name.strip().lower().replace("-", "_")
        name = "n_clusters" if name == "k" else name
        if not equals or not values.strip(" ,"):
            raise InputError(f"Give a setting and its values, such as alpha=0.5,1,4; got {text!r}.")
        parsed = (parse(name, value) for value in values.split(",") if value.strip())
        varied[name] = list(dict.fromkeys([*varied.get(name, []), *parsed]))
    return varied


def plan(base: Settings, varied: Variation, seeds: int) -> list[Settings]:
    if seeds < 1:
        raise InputError(f"seeds must be at least 1; got {seeds}.")
    if (count := seeds * int(np.prod([len(values) for values in varied.values()]))) > MOST_RUNS:
        raise InputError(f"This sweep has {count:,} runs, and the limit is {MOST_RUNS:,}.")
    grid = {"seed": range(base.seed, base.seed + seeds), **varied}
    runs = [base.with_values(dict(zip(grid, values, strict=True))) for values in itertools.product(*grid.values())]
    for name in varied:
        if all(run.why_not(name) for run in runs):
            raise InputError(f"Varying {name} would change nothing. {runs[0].why_not(name)}")
    return runs


def sweep(
    dataset: Dataset,
    base: Settings,
    varied: Variation,
    seeds: int = 1,
    folder: Path | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    train: Train | None = None,
    rows: dict[Settings, dict[str, Any]] | None = None,
) -> Work[pd.DataFrame]:
    """A row per run. With a folder, each run is saved there and a second call skips those that finished.

    `train` replaces training in joblib's own processes, and `rows` then keeps the results between calls.
    """
    runs, rows = plan(base, varied, seeds), {} if rows is None else rows
    names = column_names(varied)
    if folder:
        _claim(folder, dataset, base, runs, names)
        rows |= {run: _row(found) for run in runs if (found := saved_metrics(_run_folder(folder, run, names)))}
    waiting = [run for run in runs if run not in rows or rows[run].get("error")]
    groups = _by_pretraining(waiting, dataset.x.shape)
    trainer = _Trainer(dataset.x, dataset.classes and dataset.classes[0], device)

    def table() -> pd.DataFrame:
        return results_table(runs, names, rows)

    with _workers(trainer, scheduler, train) as (train, width):
        # A few groups at a time: enough to fill the workers, and an interruption loses little pretraining.
        for batch in (groups[start : start + width] for start in range(0, len(groups), width)):
            yield _progress(rows, runs, "pretraining")
            shared = joblib.Parallel()(joblib.delayed(_pretrain)(train, group, dataset.x.shape) for group in batch)
            calls = (
                joblib.delayed(_attempt)(train, run, pretrained)
                for group, pretrained in zip(batch, shared, strict=True)
                for run in group
            )
            yield _progress(rows, runs, "clustering")
            with closing(joblib.Parallel(return_as="generator_unordered", batch_size=1)(calls)) as results:
                for run, outcome in results:
                    rows[run] = (
                        {"error": outcome}
                        if isinstance(outcome, str)
                        else _row(RunRecord(dataset, run, outcome).metrics())
                    )
                    if folder and isinstance(outcome, Outcome):
                        try:
                            clear_remains(place := _run_folder(folder, run, names))
                            save_to_checked(RunRecord(dataset, run, outcome), place, overwrite=True)
                        except SavedElsewhere as error:
                            rows[run]["error"] = str(error)
                    _write_results(folder, table())
                    yield _progress(rows, runs, "clustering")
    _write_results(folder, table())
    return table()


def column_names(varied: Variation) -> list[str]:
    return [*(name for name in varied if name != "seed"), "seed"]


def results_table(
    runs: Sequence[Settings], names: Sequence[str], rows: Mapping[Settings, dict[str, Any]]
) -> pd.DataFrame:
    def shown(value: Any) -> Any:
        return as_text(value) if value is None or isinstance(value, tuple) else value

    table = pd.DataFrame(
        [{name: shown(getattr(run, name)) for name in names} | rows[run] for run in runs if run in rows]
    )
    errors = table.pop("error").fillna("") if "error" in table else ""
    return table.assign(error=errors)


class _Trainer:
    """Picklable, so that it can travel to other processes and machines."""

    def __init__(self, x: Array, truth: Array | None, device: str) -> None:
        self.x, self.truth, self.device = x, truth, device

    def __call__(self, settings: Settings, resume: Outcome | None, until: float) -> Outcome:
        from declab.runs.fitting import train

        return finish(train(np.array(self.x), self.truth, settings, self.device, resume, until=until))


def _pretrain(train: Train, group: list[Settings], shape: tuple[int, ...]) -> Outcome | None:
    """None if there is nothing to share, or if it fails: each run then meets and reports its own failure."""
    steps = sum(stage.steps for stage in recipe_for(shape, group[0]).stages if stage.phase == "pretraining")
    if not steps or len(group) == 1:
        return None
    outcome = _attempt(train, min(group, key=lambda run: run.n_clusters), None, steps)[1]
    return outcome if isinstance(outcome, Outcome) else None


def _attempt(
    train: Train, run: Settings, resume: Outcome | None, until: float = float("inf")
) -> tuple[Settings, Outcome | str]:
    try:
        return run, train(run, resume, until)
    except Cancelled:
        raise
    except Exception as error:  # one failed run must not stop the others
        return run, str(error) or type(error).__name__


@contextmanager
def _workers(trainer: _Trainer, scheduler: str | None, given: Train | None) -> Iterator[tuple[Train, int]]:
    """Sets joblib up, and gives the way to train and the number of runs that fit at once."""
    if scheduler is None:
        with joblib.parallel_config("threading" if given else "loky", n_jobs=parallel_runs()):
            yield given or trainer, parallel_runs()
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise InputError('--scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}.") from error
    # Threads that wait for the cluster. joblib's own Dask backend trains locally if the cluster has one thread.
    with client:
        if not (width := sum(client.nthreads().values())):
            raise InputError(f"The Dask cluster at {scheduler} has no workers.")
        remote = client.scatter(trainer)
        with joblib.parallel_config("threading", n_jobs=width):
            yield (lambda *job: client.submit(_Trainer.__call__, remote, *job, pure=False).result()), width


def _by_pretraining(runs: Sequence[Settings], shape: tuple[int, ...]) -> list[list[Settings]]:
    groups: dict[str, list[Settings]] = {}
    for run in runs:
        groups.setdefault(recipe_for(shape, run).pretraining_key(run), []).append(run)
    return list(groups.values())


def _progress(rows: Mapping[Settings, Any], runs: Sequence[Settings], text: str) -> Progress:
    done = sum(run in rows and not rows[run].get("error") for run in runs)
    return Progress(done / len(runs), f"{text}, {done} of {len(runs)} runs done")


def _row(metrics: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in metrics.items() if name != "baselines"}


def _run_folder(folder: Path, run: Settings, names: Sequence[str]) -> Path:
    return folder / "runs" / "_".join(f"{name}={as_text(getattr(run, name))}" for name in SPECS if name in names)


def _claim(folder: Path, dataset: Dataset, base: Settings, runs: Sequence[Settings], names: Sequence[str]) -> None:
    """Makes sure that runs found in the folder belong to this sweep."""
    fixed = {name: as_text(value) for name, value in base.values().items() if name not in names}
    identity = {"data": dataset.digest, "settings": fixed, "recipe": recipe_for(dataset.x.shape, base).as_json()}
    path = folder / "sweep.json"
    with naming(folder):
        if folder.exists() and any(folder.iterdir()):
            if not _is_same_sweep(path, dataset, base, names):
                raise InputError(
                    "this folder holds other files, or a sweep of other data, settings or recipe. Choose another."
                )
            found = {path for path in folder.glob("runs/[!.]*") if KEPT_ASIDE not in path.name}
            if found - {_run_folder(folder, run, names) for run in runs}:
                raise InputError("it holds runs that this sweep leaves out. Include their values, or choose another.")
        else:
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(identity, indent=2))


def _is_same_sweep(path: Path, dataset: Dataset, base: Settings, names: Sequence[str]) -> bool:
    """The recipe counts too, so that runs of two releases never share a table."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(path.read_bytes())
        fixed = {name: parse(name, text) for name, text in stored["settings"].items()}
        settings = Settings().with_values(fixed | {name: getattr(base, name) for name in names})
        same = (stored["data"], settings) == (dataset.digest, base) and not fixed.keys() & set(names)
        return same and is_current(Recipe.from_json(stored["recipe"]), dataset.x.shape, base)
    return False


def _write_results(folder: Path | None, table: pd.DataFrame) -> None:
    if folder:
        with suppress(InputError):  # Excel may have it open, and the saved runs hold every row
            write_whole(folder / "results.csv", as_csv(table), keep_if_refused=False)
