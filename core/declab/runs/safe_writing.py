"""Puts files and folders in place whole or not at all, never over a user's own files, and never losing finished work.

Nothing here uses `tempfile`. On Windows it retries a forbidden folder almost for ever, and what is built inside its
folders stays private to the owner after it is moved out.
"""

import itertools
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from declab.errors import InputError, Remedy, naming

MANIFEST = "run.json"  # what marks a folder as a run
KEPT_ASIDE = "-new"  # ends the name of work whose destination could not take it
OVERWRITE = Remedy("To replace it", "overwrite")
_UNFINISHED = ".declab-"  # begins the name of whatever is still being written


class SavedElsewhere(InputError):
    """The destination could not be replaced. The message says where the new work is."""


def check_free(folder: Path, overwrite: bool) -> None:
    """A run may go into a new or empty folder, and over another run if that was asked for."""
    with naming(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("it is a file, and a run needs a folder.")
        if folder.exists() and any(not path.name.startswith(_UNFINISHED) for path in folder.iterdir()):
            if not (folder / MANIFEST).exists():
                raise InputError("this folder already holds other files. Choose a new or empty one.")
            if not overwrite:
                raise InputError("this folder already holds a run.", OVERWRITE)


def unused_path(folder: Path, stem: str, suffix: str = "") -> Path:
    paths = (folder / f"{stem}{number if number > 1 else ''}{suffix}" for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


def check_writable(folder: Path, names: Sequence[str]) -> None:
    """Finds out before the work, and leaving no trace, whether these files could be made or replaced."""
    with naming(folder):
        folder = folder.resolve()
        existing = next((place for place in (folder, *folder.parents) if place.exists()), folder)
        trial = _unfinished_in(existing)
        try:
            (trial / folder.relative_to(existing)).mkdir(parents=True)
        finally:
            _remove(trial)
    for path in (folder / name for name in names):
        with naming(path), suppress(FileNotFoundError):
            if path.is_dir():
                raise InputError("it is a folder, where a file must go.")
            try:
                path.replace(path)  # changes nothing, but Windows refuses if a program has it open
            except PermissionError as error:
                raise InputError("it cannot be replaced. If a program such as Excel has it open, close it.") from error


def write_whole(path: Path, content: bytes, keep_if_refused: bool = True) -> None:
    """A file appears complete or not at all. If the old one cannot be replaced, the new one is kept beside it."""
    new = _unfinished_in(path.parent)
    with naming(path), _removed_on_failure(new):
        path.parent.mkdir(parents=True, exist_ok=True)
        new.write_bytes(content)
    try:
        new.replace(path)
    except OSError as error:
        if not keep_if_refused:
            _remove(new)
            raise InputError(_refusal(path, error)) from error
        kept = _keep(new, path.stem, path.suffix, [path.parent])
        raise SavedElsewhere(f"{_refusal(path, error)} The new file is {kept}") from error


@contextmanager
def replacing(folder: Path, ours: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """An empty folder to fill, whose files then take the place of `ours` in `folder`, all of them or none."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Inside the folder if it exists, since it may be a volume of its own.
    (new := _unfinished_in(folder if folder.is_dir() else folder.parent)).mkdir()
    with _removed_on_failure(new):
        yield new
    try:
        check_free(folder, overwrite)  # another run may have been saved here meanwhile
        _swap_in(new, folder, ours)
    except (InputError, OSError) as error:
        refusal = _refusal(folder, error) if isinstance(error, OSError) else error.problem
        kept = _keep(new, folder.name, "", [folder.parent, folder])
        raise SavedElsewhere(f"{refusal} The new run is in {kept}") from error


def _swap_in(new: Path, folder: Path, ours: Sequence[str]) -> None:
    """File by file if the folder exists: it may hold the user's files, or be someone's working directory."""
    if not folder.exists():
        new.rename(folder)
        return
    (old := _unfinished_in(folder)).mkdir()
    # The manifest leaves first and arrives last, so that a mixture of two runs is never taken for a run.
    moves = [(folder / name, old / name) for name in ours] + [(new / name, folder / name) for name in reversed(ours)]
    with ExitStack() as undo:
        undo.callback(old.rmdir)
        for source, target in moves:
            if source.exists():
                source.replace(target)
                undo.callback(target.replace, source)
        undo.pop_all()
    _remove(old)
    _remove(new)


def _keep(new: Path, stem: str, suffix: str, places: Sequence[Path]) -> Path:
    """Gives finished work an unused name in the first of the places that takes it, or else leaves it where it is."""
    for place in places:
        with suppress(OSError):
            return new.rename(unused_path(place, f"{stem}{KEPT_ASIDE}", suffix))
    return new


def _refusal(path: Path, error: OSError) -> str:
    cause = (error.strerror or str(error)).rstrip(".")
    return f"{path.name}: it could not be replaced ({cause}); a program such as Excel may have a file open."


def _unfinished_in(folder: Path) -> Path:
    return folder / f"{_UNFINISHED}{uuid.uuid4().hex[:8]}"


@contextmanager
def _removed_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        _remove(path)
        raise


def _remove(path: Path) -> None:
    with suppress(OSError):  # a leftover must not hide the outcome
        shutil.rmtree(path) if path.is_dir() else path.unlink()
