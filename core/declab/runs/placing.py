"""Puts files and folders in place whole or not at all, and never over a user's own files."""

import os
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from declab.errors import InputError, naming

MANIFEST = "run.json"  # what marks a folder as a run


def write_whole(path: Path, content: bytes) -> None:
    """A file appears complete or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def check_destination(folder: Path, overwrite: bool) -> None:
    """Called before training too, so that no work is lost to a folder that cannot take it."""
    with naming(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("it is a file, and a run needs a folder.")
        if folder.exists() and any(folder.iterdir()):
            if not (folder / MANIFEST).exists():
                raise InputError("this folder already holds other files. Choose a new or empty one.")
            if not overwrite:
                raise InputError("this folder already holds a run. Choose another, or pass --overwrite.")
        _staging_place(folder.resolve()).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=_staging_place(folder.resolve())).close()


@contextmanager
def replacing(folder: Path, ours: Sequence[str]) -> Iterator[Path]:
    """An empty folder to fill, which then takes the place of `folder`. Of its old files, only `ours` are dropped."""
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=_staging_place(folder)) as staging:
        (new := Path(staging, "run")).mkdir()
        yield new
        _swap_in(new, folder, ours)


def _staging_place(folder: Path) -> Path:
    """Beside the folder, unless it must stay where it is, as a working directory or a mounted volume must."""
    return folder if folder == Path.cwd() or os.path.ismount(folder) else folder.parent


def _swap_in(new: Path, folder: Path, ours: Sequence[str]) -> None:
    if _staging_place(folder) == folder:
        for name in reversed(ours):  # the manifest last
            (new / name).replace(folder / name) if (new / name).exists() else (folder / name).unlink(missing_ok=True)
        return
    if not folder.exists():
        new.rename(folder)
        return
    old = folder.rename(folder.with_name(f"{folder.name}.replaced-{uuid.uuid4().hex[:6]}"))
    new.rename(folder)
    for path in list(old.iterdir()):  # whatever the user put beside the old run stays
        path.unlink() if path.name in ours else path.rename(folder / path.name)
    old.rmdir()
