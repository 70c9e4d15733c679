"""Files of arrays: NumPy's, MATLAB's, HDF5 and Matrix Market. Each array's size is checked before it is read."""

import math
import zipfile
from collections.abc import Callable
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from declab.data import limits, single_cell
from declab.data.dataset import listing
from declab.data.files import File
from declab.data.metadata import described
from declab.data.options import Options
from declab.data.samples import Samples
from declab.data.sheets import chosen_part
from declab.errors import InputError, Remedy

_DATA_NAMES = ("x", "data", "fea", "features", "embeddings", "images")
_LABEL_NAMES = ("y", "gnd")


class Stored(NamedTuple):
    shape: tuple[int, ...]
    load: Callable[[], Any]
    is_sparse: bool = False


def read_npy(file: File, options: Options) -> Samples:
    with file.seekable() as content:
        return _samples({"x": _stored_npy("it", lambda: content)}, options)


def read_npz(file: File, options: Options) -> Samples:
    with file.seekable() as content, zipfile.ZipFile(content) as archive:
        limits.within(
            sum(entry.file_size for entry in archive.infolist()), limits.MAX_FILE_BYTES, "bytes when unpacked"
        )
        names = {name.removesuffix(".npy"): name for name in archive.namelist()}
        arrays = {key: _stored_npy(f"its array {key!r}", partial(archive.open, name)) for key, name in names.items()}
        if not {"format", "shape", "data"} <= set(arrays):
            return _samples(arrays, options)
        from scipy import sparse

        limits.within(arrays["data"].shape[0], limits.MAX_VALUES, "values")
        content.seek(0)
        return _samples(
            {"x": Stored(tuple(arrays["shape"].load().tolist()), partial(sparse.load_npz, content), True)}, options
        )


def read_mat(file: File, options: Options) -> Samples:
    import h5py
    from scipy import io

    with file.seekable() as content:
        if io.matlab.matfile_version(content)[0] == 2:  # saved with -v7.3: HDF5, with the axes reversed
            with h5py.File(content) as root:
                stored = _stored_in(root).items()
                return _samples(
                    {name: Stored(each.shape[::-1], partial(_reversed, each)) for name, each in stored}, options
                )

        def load(name: str) -> Any:
            return io.loadmat(content, variable_names=[name], simplify_cells=name in words)[name]

        found = io.whosmat(content)
        words = {name for name, _, kind in found if kind in ("cell", "char")}
        return _samples(
            {name: Stored(shape, partial(load, name), kind == "sparse") for name, shape, kind in found}, options
        )


def read_mtx(file: File, options: Options) -> Samples:
    from scipy import io

    with file.seekable() as content:
        header = [line for line in content.read(1 << 20).splitlines() if line.strip() and not line.startswith(b"%")]
        rows, columns, *entries = map(int, header[0].split())
        limits.within(sum(entries), limits.MAX_VALUES, "values")
        content.seek(0)
        return _samples({"x": Stored((rows, columns), partial(io.mmread, content), bool(entries))}, options)


def read_h5(file: File, options: Options) -> Samples:
    import h5py

    with file.seekable() as content, h5py.File(content) as root:
        if "obs" in root and "var" in root:
            return single_cell.anndata_samples(root, options)
        if "matrix/indptr" in root and "matrix/barcodes" in root:
            return single_cell.cell_ranger_samples(root["matrix"])
        if any("pandas_type" in item.attrs for item in root.values()):
            raise InputError("pandas wrote it with pickles, which are never opened. Save the table as Parquet.")
        return _samples(_stored_in(root), options)


def _stored_in(root: Any) -> dict[str, Stored]:
    """Only what the file itself holds: a data set may also point at other files."""
    arrays = {}

    def note(name: str, item: Any) -> None:
        if getattr(item, "shape", None) and not (item.is_virtual or item.external or name.startswith("#")):
            arrays[name] = Stored(item.shape, lambda: (item.asstr("utf-8") if item.dtype.kind in "OS" else item)[()])

    root.visititems(note)
    return arrays


def _reversed(stored: Stored) -> Any:
    return stored.load().T


def _stored_npy(title: str, opened: Callable[[], IO[bytes]]) -> Stored:
    version = np.lib.format.read_magic(content := opened())
    shape, _, dtype = (
        np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    )(content)

    def load() -> Any:
        if dtype.hasobject:
            raise InputError(
                f"{title} holds pickled Python objects, which are never opened. "
                "Convert it with .astype(float) or .astype(str) before saving."
            )
        limits.within(math.prod(shape) * dtype.itemsize, limits.MAX_FILE_BYTES, "bytes")
        (again := opened()).seek(0)
        return np.lib.format.read_array(again, allow_pickle=False)

    return Stored(shape, load)


def _samples(arrays: dict[str, Stored], options: Options) -> Samples:
    """The data is the one array of several dimensions. Those with a value for each sample describe it."""
    name = _data_name(arrays, options.sheet)
    data, others = arrays[name], {key: stored for key, stored in arrays.items() if key != name}
    shape = data.shape[::-1] if options.transpose else data.shape
    limits.check_shape(shape, 0 if data.is_sparse else None)
    n = next((side for side in shape if side != 1), 1) if len(shape) > 2 else shape[0] if shape else 0
    columns = {}
    for key, stored in others.items():
        is_label = key.lower() == name.lower().replace("x", "y") or key.lower() in _LABEL_NAMES
        if math.prod(stored.shape) == n == max(stored.shape, default=0):
            columns["label" if is_label else key.rpartition("/")[2]] = np.ravel(stored.load())
        elif is_label:
            remedy = Remedy("If the samples are its columns", "transpose") if math.prod(stored.shape) in shape else None
            raise InputError(
                f"{key} has shape {stored.shape}, but {name} has {n:,} samples and each needs one label.", remedy
            )
    values = data.load()
    samples = Samples(values.tocsr() if data.is_sparse else values, notes=(f"Read the array {name!r}.",) * bool(others))
    samples = samples.transposed() if options.transpose else samples
    return described(samples, pd.DataFrame(columns)) if columns else samples


def _data_name(arrays: dict[str, Stored], sheet: str | None) -> str:
    if not arrays:
        raise InputError("it holds no arrays.")
    if sheet is not None:
        return chosen_part(list(arrays), sheet)
    wide = [name for name, stored in arrays.items() if sum(side > 1 for side in stored.shape) > 1]
    named = [name for name in arrays if name.lower() == "x"] or [name for name in wide if name.lower() in _DATA_NAMES]
    if len(found := named or wide or list(arrays)) > 1:
        raise InputError(
            f"it holds several arrays: {listing(found, 12)}.", Remedy("To choose the data", "sheet", found[0])
        )
    return found[0]
