"""The files in a folder or a ZIP, by relative path. A ZIP is read in place and never unpacked."""

import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from declab.data import limits
from declab.errors import InputError

Files = dict[str, Callable[[], bytes]]
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


@contextmanager
def open_files(path: Path) -> Iterator[Files]:
    """Each file's reader, in natural order (2 before 10), without the operating systems' litter."""
    if path.is_dir():
        yield _tidy(_folder_files(path))
    elif path.suffix.lower() != ".zip":
        yield {path.name: partial(_read_file, path)}
    else:
        try:
            archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile as error:
            raise InputError("it is truncated, damaged or not a ZIP file.") from error
        with archive:
            yield _tidy(_zip_files(archive))


def _folder_files(root: Path) -> Files:
    files: Files = {}
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = Path(folder).resolve()
        subfolders[:] = [] if real in seen else sorted(name for name in subfolders if not _is_litter(name))
        prefix = Path(folder).relative_to(root)
        for name in () if real in seen else names:
            files[(prefix / name).as_posix()] = partial(_read_file, real / name)
        seen.add(real)
        limits.within(len(files), 2 * limits.MAX_IMAGES, "files or more")
    return files


def _zip_files(archive: zipfile.ZipFile) -> Files:
    entries = archive.infolist()
    limits.within(sum(entry.file_size for entry in entries), limits.MAX_ZIP_BYTES, "bytes when unpacked")
    files: Files = {}
    for entry in entries:
        name = entry.filename.replace("\\", "/")
        if name.startswith("/") or ".." in name.split("/") or re.match(r"[A-Za-z]:/", name):
            raise InputError(f"its entry {entry.filename!r} points outside the archive's folder.")
        limits.within(entry.file_size, limits.MAX_IMAGE_BYTES, f"bytes in {name!r} when unpacked")
        if not name.endswith("/"):
            files[PurePosixPath(name).as_posix()] = partial(archive.read, entry)
    return files


def _read_file(path: Path) -> bytes:
    limits.within(path.stat().st_size, limits.MAX_IMAGE_BYTES, "bytes")
    return path.read_bytes()


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def _tidy(files: Files) -> Files:
    def natural(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.lower()) + name

    kept = (name for name in files if not any(map(_is_litter, name.split("/"))))
    return {unicodedata.normalize("NFC", name): files[name] for name in sorted(kept, key=natural)}
