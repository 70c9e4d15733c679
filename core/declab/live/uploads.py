"""Uploaded files, kept on disk for as long as a page holds on to them."""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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
        self.metadata: Path | None = None
        kinds = [kind_of(path.name) for path in paths]
        if len(paths) == 1:
            self.source = paths[0]
        elif len(paths) == 2 and "table" in kinds and "image" not in kinds:
            # The metadata is the table or, of two tables, the one that says so or is smaller.
            self.metadata, self.source = sorted(
                paths,
                key=lambda path: (kind_of(path.name) != "table", "meta" not in path.name.lower(), path.stat().st_size),
            )
        else:
            top = list(self._folder.iterdir())
            self.source = top[0] if len(top) == 1 else self._folder

    def without_paths(self, dataset: Dataset) -> Dataset:
        """The server's own paths must not reach saved runs or generated code."""
        origin = {
            name: f"./{Path(value).name}" if name in ("source", "metadata") else value
            for name, value in dataset.origin.items()
        }
        return replace(dataset, origin=origin)
