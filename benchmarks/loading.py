"""How fast users' files are read."""

import io
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageFilter

from benchmarks.results import Case, Result
from benchmarks.speed import timed
from declab import load_dataset


def cases() -> Iterator[Case]:
    yield from (Case("loading", {"kind": "images", "n": n}, partial(_images, n)) for n in (3000, 30_000))
    yield from (Case("loading", {"kind": "csv", "n": n}, partial(_table, n)) for n in (100_000, 1_000_000))


def _images(n: int) -> Result:
    """Colour PNGs and JPEGs of 96 to 160 pixels, in 30 folders."""
    generator, files = np.random.default_rng(0), []
    for index in range(100):
        pixels = generator.integers(256, size=(*generator.integers(96, 161, 2), 3), dtype=np.uint8)
        kind, content = ("png", "jpeg")[index % 2], io.BytesIO()
        Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(2)).save(content, kind)
        files.append((kind, content.getvalue()))
    with tempfile.TemporaryDirectory() as folder:
        for index in range(n):
            path = Path(folder, str(index % 30), f"{index}.{files[index % 100][0]}")
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(files[index % 100][1])
        return {"seconds": timed(lambda: load_dataset(folder, features="raw"))}


def _table(n: int) -> Result:
    """An id and 50 columns of numbers."""
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(10_000, 50)).round(5)).add_prefix("f").to_csv(index=False)
    header, *lines = rows.splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "table.csv")).open("w") as file:
            file.write(f"id,{header}")
            file.writelines(f"s{index},{lines[index % len(lines)]}" for index in range(n))
        return {"seconds": timed(lambda: load_dataset(path))}
