"""What each command does. Each returns its exit status, and checks its input before it imports torch."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from declab.analysis.verdict import advice
from declab.data.dataset import Dataset, column_key
from declab.data.loading import read_dataset, with_inputs
from declab.errors import InputError
from declab.nn.cores import requested_device
from declab.progress import with_bar
from declab.runs import judging, pins
from declab.runs import sweep as sweeps
from declab.runs.export import as_csv, assignment_table, codes_and_map
from declab.runs.record import RunRecord, stop_message
from declab.runs.safe_writing import OVERWRITE, check_writable, write_whole
from declab.runs.storage import check_destination, is_saved_run, open_model, open_run, save_to_checked
from declab.spec.settings import SPECS, Settings, parse


def fit(arguments: Namespace) -> int:
    settings = _settings(arguments)
    check_destination(arguments.out, arguments.overwrite)
    _check_device(arguments.device)
    dataset = _dataset(arguments)
    dataset.check_clusters(settings.n_clusters)
    groups = arguments.pins and pins.read_pins(arguments.pins, dataset)
    dataset = _reported(dataset)
    for name in settings.non_default():
        if reason := settings.why_not(name):
            _say(f"Ignoring {name}. {reason}")
    from declab.runs import fitting

    record = fitting.fit(dataset, settings, device=arguments.device, pins=groups, progress=True)
    save_to_checked(record, arguments.out, arguments.overwrite)
    metrics = record.metrics()
    found = "".join(f" {name.upper()} {metrics[name]:.4f}." for name in ("acc", "nmi", "ari") if name in metrics)
    print(f"{stop_message(metrics['stop_reason'], record.outcome.history)}{found} Saved in {arguments.out}")
    return int(metrics["stop_reason"] in ("collapse", "divergence"))


def predict(arguments: Namespace) -> int:
    _check_output(arguments)
    _check_device()
    model = open_model(arguments.run)
    dataset = read_dataset(arguments.data, like=model.preparation, **_reading(arguments))
    dataset = _reported(dataset)
    from declab.engine.predictor import Predictor
    from declab.nn.hardware import pick_device

    _, q = Predictor(model.checkpoint, model.settings, model.recipe, pick_device("auto")).assign(dataset.x)
    return _write(arguments.out, as_csv(assignment_table(dataset, q, model.names)))


def sweep(arguments: Namespace) -> int:
    settings, varied = _settings(arguments), sweeps.parse_variation(arguments.vary)
    runs = sweeps.plan(settings, varied, arguments.seeds)
    device = requested_device(arguments.device)  # by name, since a cluster's workers have their own environment
    if not arguments.scheduler:
        _check_device(arguments.device)
    dataset = _dataset(arguments)
    dataset.check_clusters(min(run.n_clusters for run in runs))
    dataset = _reported(dataset)
    table = with_bar(
        sweeps.sweep(dataset, settings, varied, arguments.seeds, arguments.out, device, arguments.scheduler)
    )
    if measures := [name for name in ("acc", "nmi", "confidence") if name in table]:
        groups = table.groupby(list(varied) or ["seed"], sort=False)[measures]
        print(groups.agg(["mean", "min", "max"]).round(4).to_string())
    for error in table["error"][table["error"] != ""]:
        _say(f"A run failed. {error}")
    write_whole(arguments.out / "results.csv", as_csv(table))  # the sweep passes over a locked file in silence
    print(f"Saved a row per run in {arguments.out / 'results.csv'}, and the runs in {arguments.out / 'runs'}")
    return int((table["error"] != "").all())


def replay(arguments: Namespace) -> int:
    _check_output(arguments)
    record = open_run(arguments.run)
    from declab.runs.replay import replay_html

    return _write(arguments.out, with_bar(replay_html(record)))


def suggest(arguments: Namespace) -> int:
    _check_output(arguments)
    status = _write(arguments.out, as_csv(pins.suggest(open_run(arguments.run), arguments.n)))
    print(f"Fill in its column 'group', and then give it to declab fit as --pins {arguments.out}")
    return status


def export(arguments: Namespace) -> int:
    _check_output(arguments)
    return _write(arguments.out, as_csv(codes_and_map(open_run(arguments.run))))


def course(arguments: Namespace) -> int:
    from declab.serving.course import course_files

    folder: Path = arguments.out
    if folder.is_dir() and any(folder.iterdir()) and not arguments.overwrite:
        raise InputError(f"{folder} is not empty.", OVERWRITE)
    check_writable(folder, ["index.html"])
    _check_device()
    files = with_bar(course_files())
    for name, content in files.items():
        write_whole(folder / name, content)
    size = sum(map(len, files.values())) / 1e6
    print(f"Saved {size:.0f} MB. Open {folder / 'index.html'}, or put the folder on any web host.")
    return 0


def judge(arguments: Namespace) -> int:
    _check_device()
    if arguments.clusters is None:
        subject: RunRecord | Dataset = open_run(arguments.data)
    else:
        subject = _run_or_data(arguments, not_a_feature=arguments.clusters)
    found = judging.judge(subject, arguments.clusters, progress=True)
    seeds = "" if found.seed_agreement is None else f"with another seed: {found.seed_agreement:.2f}; "
    print(
        f"{found.headline}. {found.explanation}\n"
        f"Agreement (ARI) {seeds}with k-means: {found.kmeans_agreement:.2f}\n"
        f"Neighbours parted, relative to chance: {found.crossing:.1%}; in a single cloud: {found.null_crossing:.1%}"
    )
    for each in found.clusters:
        print(f"{found.named(each.cluster):>5} {each.size:7,} samples {each.leak:6.1%} parted  {found.finding(each)}")
    return 0


def scan(arguments: Namespace) -> int:
    rows = judging.scan_k(_run_or_data(arguments), *arguments.k, progress=True)
    print("  K  modularity  cleaner  stability  evidence")
    for row in rows:
        print(f"{row.k:3}{row.modularity:12.3f}{row.cleaner:9.3f}{row.stability:11.3f}{row.gain:10.3f}")
    print(advice(rows))
    return 0


def _run_or_data(arguments: Namespace, not_a_feature: str | None = None) -> RunRecord | Dataset:
    if is_saved_run(Path(arguments.data)):
        return open_run(arguments.data)
    dataset = _dataset(arguments)
    if not_a_feature and column_key(not_a_feature) not in map(column_key, dataset.metadata):
        arguments.role.append(f"{not_a_feature}=metadata")
        dataset = _dataset(arguments)
    return _reported(dataset)


def _settings(arguments: Namespace) -> Settings:
    given = {name: value for name in SPECS if (value := getattr(arguments, name)) is not None}
    return Settings(**{name: parse(name, str(value)) for name, value in given.items()})


def _dataset(arguments: Namespace) -> Dataset:
    if wrong := [text for text in arguments.role if "=" not in text]:
        raise InputError(f"--role takes COLUMN=ROLE, such as batch=metadata; got {wrong[0]!r}.")
    return read_dataset(
        arguments.data,
        label_column=arguments.label_column,
        roles=dict(text.rsplit("=", 1) for text in arguments.role),
        metadata=arguments.metadata,
        image_size=arguments.image_size,
        classes=[name.strip() for name in arguments.classes.split(",") if name.strip()],
        size=arguments.size,
        features=arguments.features,
        backbone=arguments.backbone,
        **_reading(arguments),
    )


def _reading(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("separator", "decimal", "header", "sheet", "transpose")}


def _reported(dataset: Dataset) -> Dataset:
    """Says what was read before any wait for a backbone."""
    _say("\n  ".join([f"{dataset.name}: {dataset.summary}.", *dataset.notes]))
    return with_inputs(dataset)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _check_device(name: str = "auto") -> None:
    if requested_device(name) not in ("auto", "cpu"):  # these always work, and need no wait for torch
        from declab.nn.hardware import pick_device

        pick_device(name)


def _check_output(arguments: Namespace) -> None:
    if arguments.out.exists() and not arguments.overwrite:
        raise InputError(f"{arguments.out} exists.", OVERWRITE)
    check_writable(arguments.out.parent, [arguments.out.name])


def _write(path: Path, content: bytes) -> int:
    write_whole(path, content)
    print(f"Saved {path}")
    return 0
