"""The files in a folder or a ZIP, by relative path. Nothing is ever unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from bs4.dammit import UnicodeDammit

from declab.data import limits
from declab.errors import InputError

IMAGE_SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".jfif",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".webp",
    ".pgm",
    ".ppm",
    ".jp2",
    ".avif",
)
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}
_UTF8_FLAG = 0x800
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.input_stream, compression="zstd"),
}


@dataclass(frozen=True)
class File:
    name: str
    raw: Callable[[], IO[bytes]]
    size: Callable[[], int]
    on_disk: bool = False

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    def chunks(self, limit: int = limits.MAX_FILE_BYTES) -> Iterator[bytes]:
        limits.within(self.size(), limit, "bytes")
        try:
            with self.raw() as raw:
                stream, size = self._decompressor(raw) if self._decompressor else raw, 0
                while chunk := stream.read(1 << 22):
                    limits.within(size := size + len(chunk), limit, "bytes or more when unpacked")
                    yield chunk
        except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise InputError(f"it is damaged, locked or packed in an unknown way ({str(error)[:80]}).") from error

    def read(self, limit: int = limits.MAX_FILE_BYTES) -> bytes:
        return b"".join(self.chunks(limit))

    def seekable(self) -> IO[bytes]:
        """For formats whose header tells their size before the rest is read."""
        limits.within(self.size(), limits.MAX_FILE_BYTES, "bytes")
        return self.raw() if self.on_disk and not self._decompressor else io.BytesIO(self.read())

    @property
    def _decompressor(self) -> Callable[[IO[bytes]], Any] | None:
        return _DECOMPRESSORS.get("." + self.name.rpartition(".")[2].lower())


def decoded(content: bytes) -> str:
    return UnicodeDammit(content or b" ", user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def suffix_of(name: str) -> str:
    """That of its content, if it is compressed."""
    stem, suffix = os.path.splitext(name.lower())  # noqa: PTH122 (many times faster)
    return PurePosixPath(stem).suffix if suffix in _DECOMPRESSORS else suffix


@contextmanager
def open_files(path: Path) -> Iterator[list[File]]:
    """Without the operating systems' litter."""
    if path.is_dir():
        yield _folder_files(path)
    elif path.suffix.lower() != ".zip":
        yield [_disk_file(path.name, str(path))]
    else:
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError) as error:
            raise InputError("it is truncated, damaged or not a ZIP file.") from error
        with archive:
            yield _zip_files(archive)


def in_natural_order(files: list[File]) -> list[File]:
    """2 comes before 10."""
    return sorted(
        files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name.lower()) + file.name
    )


def folder_columns(names: pd.Series) -> pd.DataFrame:
    """Each file's folder and, where that says something else, its top folder."""
    folders = pd.DataFrame({"folder": [name.rpartition("/")[0] for name in names]}, dtype="str")
    tops = folders["folder"].str.split("/").str[0].astype("str")
    return folders if tops.nunique() in (1, folders["folder"].nunique()) else folders.assign(**{"top folder": tops})


def _disk_file(name: str, path: str) -> File:
    return File(unicodedata.normalize("NFC", name), lambda: Path(path).open("rb"), partial(os.path.getsize, path), True)


def _folder_files(root: Path) -> list[File]:
    files: list[File] = []
    seen = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real, prefix = Path(folder).resolve(), "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        subfolders[:] = [] if real in seen else sorted(name for name in subfolders if not _is_litter(name))
        limits.within(len(files) + len(names), 2 * limits.MAX_IMAGES, "files or more")
        if real not in seen:
            files += (_disk_file(prefix + name, f"{folder}/{name}") for name in names if not _is_litter(name))
        seen.add(real)
    return files


def _zip_files(archive: zipfile.ZipFile) -> list[File]:
    entries, files = archive.infolist(), {}
    limits.within(sum(entry.file_size for entry in entries), limits.MAX_ZIP_BYTES, "bytes when unpacked")
    _check_count(entry.filename for entry in entries)
    for entry in entries:
        name = entry.filename
        if not name.isascii() and not entry.flag_bits & _UTF8_FLAG:
            with suppress(UnicodeError):  # macOS's Finder writes UTF-8 and does not say so
                name = name.encode("cp437").decode()
        parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
        if (not parts[0] and parts[1:] != [""]) or ".." in parts or re.fullmatch("[A-Za-z]:", parts[0]):
            raise InputError(f"its entry {name!r} points outside the archive's folder.")
        kept = [part for part in parts if part not in ("", ".")]
        if parts[-1] and kept and not any(map(_is_litter, kept)):
            name = "/".join(kept)
            files[name] = File(name, partial(archive.open, entry), partial(int, entry.file_size))
    return list(files.values())


def _check_count(names: Iterable[str]) -> None:
    """Before any work is spent on each file."""
    images = sum(name.lower().endswith(IMAGE_SUFFIXES) and "/._" not in name for name in names)
    limits.within(images, limits.MAX_IMAGES, "images")


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER
