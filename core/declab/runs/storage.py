"""The saved form of a run: a folder, or a ZIP of one. docs/saved-runs.md describes it."""

import io
import json
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from safetensors import SafetensorError

from declab.analysis.verdict import Evidence, KEvidence
from declab.data import limits
from declab.data.dataset import Dataset
from declab.data.preparation import Preparation, preparation_as_json, preparation_from_json
from declab.data.readers import kind_of
from declab.data.terms import Terms
from declab.errors import InputError, naming
from declab.runs.export import as_csv, assignment_table
from declab.runs.record import STOP_MESSAGES, Outcome, RunRecord, run_of
from declab.runs.safe_writing import MANIFEST, check_free, check_writable, replacing
from declab.spec.checkpoints import Checkpoint
from declab.spec.history import History
from declab.spec.recipes import Recipe
from declab.spec.settings import Settings
from declab.spec.snapshots import Array, Snapshot

FORMAT = 3  # the earlier ones are this one without some of its optional parts
_CHECKED = (
    "checkpoint.safetensors",
    "pretrained.safetensors",
    "arrays.npz",
    "samples.parquet",
    "originals.parquet",
    "texts.parquet",
)
_IF_DATA = "Data goes on the Data page under Upload, or to declab fit or load_dataset."
_FILES = (MANIFEST, *_CHECKED, "assignments.csv", "metrics.json")


class SavedModel(NamedTuple):
    checkpoint: Checkpoint
    settings: Settings
    recipe: Recipe
    preparation: Preparation
    names: dict[int, str]


def save_run(record: Any, folder: str | Path, overwrite: bool = False) -> None:
    """Saves a run, or a fitted estimator's.

    A failure leaves what was there. If that cannot be replaced, the error says where the new run was put.
    """
    check_free(Path(folder), overwrite)
    save_to_checked(run_of(record), Path(folder), overwrite)


def check_destination(folder: Path, overwrite: bool) -> None:
    """Everything that can be known against a folder before training."""
    check_free(folder, overwrite)
    check_writable(folder, _FILES)


def save_to_checked(record: RunRecord, folder: Path, overwrite: bool) -> None:
    """Saves in a folder that was free when checked, or beside it if it no longer is."""
    folder = folder.resolve()
    try:
        with replacing(folder, _FILES, overwrite) as new:
            _write(record, new)
    except OSError as error:
        raise InputError(f"{folder.name}: the run could not be saved ({error.strerror or error}).") from error


def zipped(record: RunRecord) -> bytes:
    buffer = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(buffer, "w") as archive:
        _write(record, Path(folder))
        for path in sorted(Path(folder).iterdir()):
            archive.write(path, path.name)
    return buffer.getvalue()


def open_run(source: str | Path) -> RunRecord:
    with _opened(Path(source)) as (folder, manifest):
        with np.load(folder / "arrays.npz", allow_pickle=False) as stored:
            limits.within(sum(entry.file_size for entry in stored.zip.infolist()), 2 * limits.MAX_FILE_BYTES, "bytes")
            arrays = dict(stored)
        samples, data = pd.read_parquet(folder / "samples.parquet"), manifest["data"]
        files = manifest["checksums"]
        originals = (
            pd.read_parquet(folder / "originals.parquet")["jpeg"].tolist() if "originals.parquet" in files else None
        )
        dataset = Dataset(
            arrays["x"], preparation_from_json(manifest["preparation"]), samples.iloc[:, 0].rename(None),
            samples.iloc[:, 1:].set_axis(data["metadata"], axis=1), data["label_column"], data["name"],
            tuple(data["notes"]), originals, data["origin"], arrays.get("thumbnails"),
            pd.read_parquet(folder / "texts.parquet")["text"] if "texts.parquet" in files else None,
            Terms.from_arrays(arrays, data["terms"]) if data.get("terms") else None,
            {str(name): arrays[f"traits.{index}"] for index, name in enumerate(data.get("traits", ()))},
        )  # fmt: skip
        frames = tuple(
            Snapshot(**{**frame, **{name: arrays[f"{index}.{name}"] for name in names}})
            for index, (frame, names) in enumerate((entry["values"], entry["arrays"]) for entry in manifest["frames"])
        )
        for frame in frames:  # these words reach the page
            if not re.fullmatch(r"[\w -]+", frame.stage) or frame.stop_reason not in (None, *STOP_MESSAGES):
                raise InputError("it is damaged: a frame has an unknown stage.")
        checkpoint = Checkpoint.read(folder / "checkpoint.safetensors")
        outcome = Outcome(
            _recipe(manifest, dataset.preparation, checkpoint),
            History(frames, tuple(manifest["log"]), manifest["baselines"]),
            checkpoint,
            Checkpoint.read(folder / "pretrained.safetensors") if "pretrained.safetensors" in files else None,
            arrays.get("q"),
            manifest["seconds"],
        )
        settings = Settings().with_values(manifest["settings"])
        verdicts = {int(step): Evidence.from_json(found) for step, found in manifest.get("verdicts", {}).items()}
        scan = tuple(KEvidence.from_json(row) for row in manifest.get("scan", ()))
        return RunRecord(dataset, settings, outcome, _names(manifest), verdicts, scan)


def open_model(source: str | Path) -> SavedModel:
    """Just what predictions need, without the training data."""
    with _opened(Path(source)) as (folder, manifest):
        checkpoint = Checkpoint.read(folder / "checkpoint.safetensors")
        if "labels" not in checkpoint.arrays or checkpoint.position["stop_reason"] == "divergence":
            raise InputError("this run has no clusters: it diverged, or was saved during pretraining.")
        preparation = preparation_from_json(manifest["preparation"])
        settings, recipe = Settings().with_values(manifest["settings"]), _recipe(manifest, preparation, checkpoint)
        return SavedModel(checkpoint, settings, recipe, preparation, _names(manifest))


def is_saved_run(path: Path) -> bool:
    """By its look alone."""
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return (path / MANIFEST).exists()
    with zipfile.ZipFile(path) as archive:
        return any(Path(name).name == MANIFEST for name in archive.namelist())


def saved_metrics(folder: Path) -> dict[str, Any] | None:
    """None unless the whole run is there, undamaged."""
    with suppress(InputError), _opened(folder):
        return dict(json.loads((folder / "metrics.json").read_bytes()))
    return None


def clear_remains(folder: Path) -> None:
    """Of a run that lost its manifest, and would otherwise be taken for a user's own files."""
    for name in _FILES if not (folder / MANIFEST).exists() else ():
        with suppress(OSError):
            (folder / name).unlink()


def _recipe(manifest: dict[str, Any], preparation: Preparation, checkpoint: Checkpoint) -> Recipe:
    """A run keeps the recipe that it was made with."""
    recipe = Recipe.from_json(manifest["recipe"])
    encoder = [array for name, array in checkpoint.arrays.items() if ".down." in name and name.startswith("model.")]
    if recipe.architecture.encoder_weights(preparation.sample_shape) != sum(array.size for array in encoder):
        raise InputError("it is damaged: its recipe does not match its weights.")
    return recipe


def _names(manifest: dict[str, Any]) -> dict[int, str]:
    return {int(cluster): str(name) for cluster, name in manifest["names"].items()}


def _write(record: RunRecord, folder: Path) -> None:
    dataset, outcome, history = record.dataset, record.outcome, record.outcome.history
    outcome.checkpoint.write(folder / "checkpoint.safetensors")
    if outcome.pretrained:
        outcome.pretrained.write(folder / "pretrained.safetensors")
    arrays = {
        f"{index}.{name}": array for index, frame in enumerate(history.frames) for name, array in frame.arrays.items()
    }
    others = {"x": dataset.x, "q": outcome.q, "thumbnails": dataset.thumbnails}
    others |= {f"traits.{index}": values for index, values in enumerate(dataset.traits.values())}
    arrays |= {name: array for name, array in others.items() if array is not None}
    _write_arrays(folder / "arrays.npz", arrays | (dataset.terms.as_arrays() if dataset.terms else {}))
    if dataset.texts is not None:
        dataset.texts.to_frame("text").to_parquet(folder / "texts.parquet")
    samples = pd.concat([dataset.ids, dataset.metadata], axis=1)
    samples.set_axis(["id", *map(str, range(dataset.metadata.shape[1]))], axis=1).to_parquet(folder / "samples.parquet")
    if dataset.originals:
        pd.DataFrame({"jpeg": dataset.originals}).to_parquet(folder / "originals.parquet")
    if outcome.q is not None:
        (folder / "assignments.csv").write_bytes(
            as_csv(assignment_table(dataset, outcome.q, record.names, guidance=record.guidance))
        )
    (folder / "metrics.json").write_text(json.dumps(record.metrics(), indent=2) + "\n")
    manifest = {
        "format": FORMAT,
        "settings": record.settings.values(),
        "recipe": outcome.recipe.as_json(),
        "changes": [asdict(change) for change in record.changes],
        "names": record.names,
        "verdicts": {step: asdict(found) for step, found in record.verdicts.items()},
        "scan": [asdict(row) for row in record.scan],
        "seconds": outcome.seconds,
        "data": {name: getattr(dataset, name) for name in ("name", "label_column", "notes", "origin")}
        | {
            "metadata": list(dataset.metadata),
            "terms": dataset.terms and dataset.terms.names,
            "traits": list(dataset.traits),
        },
        "preparation": preparation_as_json(dataset.preparation),
        "checksums": {name: _checksum(folder / name) for name in _CHECKED if (folder / name).exists()},
        "baselines": history.baselines,
        "frames": [
            {
                "values": {
                    name: value
                    for name, value in vars(frame).items()
                    if name not in frame.arrays and (value is not None or name == "stop_reason")
                },
                "arrays": list(frame.arrays),
            }
            for frame in history.frames
        ],
        "log": history.log,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest) + "\n")


def _write_arrays(path: Path, arrays: dict[str, Array]) -> None:
    """An .npz that spends time on compression only where it pays: on images."""
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            archive.compression = zipfile.ZIP_DEFLATED if array.ndim > 2 else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            checksum = zlib.crc32(block, checksum)
    return checksum


@contextmanager
def _opened(source: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The run's folder and manifest. Whatever goes wrong inside becomes one message."""
    with naming(source), tempfile.TemporaryDirectory() as scratch:
        if not source.exists():
            raise InputError("there is no such run.")
        try:
            if kind_of(source.name) and source.is_file():
                raise InputError(f"it is not a saved run. {_IF_DATA}")
            folder = source if source.is_dir() else _unpacked(source, Path(scratch))
            if (folder / "sweep.json").exists():
                raise InputError("it is a sweep. Open one of the folders under its runs/.")
            if not (folder / MANIFEST).exists():
                raise InputError(f"it is not a saved run: it has no {MANIFEST}. {_IF_DATA}")
            manifest = json.loads((folder / MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"it has format {manifest['format']}, and this declab reads up to {FORMAT}. Upgrade declab."
                )
            for name in set(manifest["checksums"]) & set(_CHECKED):
                if not (folder / name).exists() or _checksum(folder / name) != manifest["checksums"][name]:
                    raise InputError(f"it is damaged: {name} is missing or has changed.")
            yield folder, manifest
        except InputError:
            raise
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            EOFError,
            SafetensorError,
            zipfile.BadZipFile,
            zlib.error,
            RuntimeError,
        ) as error:
            raise InputError(f"it is damaged or not a saved run ({type(error).__name__}: {error}).") from error


def _unpacked(source: Path, folder: Path) -> Path:
    """Only the known names are taken, and the archive's own paths are never used."""
    with zipfile.ZipFile(source) as archive:
        entries = [entry for entry in archive.infolist() if Path(entry.filename).name in _FILES]
        limits.within(sum(entry.file_size for entry in entries), 2 * limits.MAX_FILE_BYTES, "bytes when unpacked")
        if len({Path(entry.filename).parent for entry in entries}) > 1:
            raise InputError("it holds several runs. Open one at a time.")
        for entry in entries:
            (folder / Path(entry.filename).name).write_bytes(archive.read(entry))
    return folder
