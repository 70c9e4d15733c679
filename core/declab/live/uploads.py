"""Uploaded files, kept on disk for as long as a page holds on to them."""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zipfile import is_zipfile

from declab.data.dataset import Dataset
from declab.data.readers import kind_of
from declab.errors import InputError, naming
from declab.workers.scratch import remove


class Upload:
    def __init__(self, root: Path, files: Sequence[tuple[str, bytes]]) -> None:
        weakref.finalize(self, remove, root)
        self._folder, paths = root / "upload", []
        for name, content in files:
            # A browser's file name is text, not a path to follow.
            parts = [
                part.replace(":", "_").replace("\0", "")
                for part in name.replace("\\", "/").split("/")
                if part.strip(". \0")
            ]
            path = self._folder.joinpath(*parts or ["unnamed"])
            with naming(path):
                if path.exists():
                    raise InputError("two files have this name. Upload their whole folder, or a ZIP of it.")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            paths.append(path)
        tables = [path for path in paths if kind_of(path) == "table"]
        others = [path for path in paths if path not in tables]
        self.metadata: Path | None = None
        if len(paths) > 1 and any(kind_of(path) == "images" and not is_zipfile(path) for path in others):
            top = list(self._folder.iterdir())
            self.source = top[0] if len(top) == 1 else self._folder
        elif len(paths) == 1 or len(tables) == len(others) == 1:
            self.source, self.metadata = (others[0], tables[0]) if len(paths) == 2 else (paths[0], None)
        else:
            raise InputError("Upload one table, array or ZIP at a time, with at most one table of metadata.")

    def without_paths(self, dataset: Dataset) -> Dataset:
        """The server's own paths must not reach saved runs or generated code."""
        origin = {
            name: f"./{Path(value).name}" if name in ("source", "metadata") else value
            for name, value in dataset.origin.items()
        }
        return replace(dataset, origin=origin)
