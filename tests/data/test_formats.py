"""The same samples, as other programs, systems and locales save them."""

import bz2
import gzip
import lzma
import shutil
import subprocess
import zipfile

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from scipy import io, sparse

from declab import InputError, load_dataset, open_run, save_run

X = np.random.default_rng(5).normal(0, 3, (24, 4)).round(4)
Y = np.arange(24) % 3
FRAME = pd.DataFrame(X, columns=list("abcd"))
WORDS = [f"wörd{row}" for row in range(24)]
CSV = FRAME.to_csv(index=False).encode()


def values(data):
    return data.preparation.restore(data.x)


def zipped(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)


def hdf5(path, **arrays):
    with h5py.File(path, "w", userblock_size=512 * (path.suffix == ".mat")) as file:
        for name, array in arrays.items():
            file[name] = array
    if path.suffix == ".mat":
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def h5ad(path, x=X):
    with pd.option_context("future.infer_string", False):
        cells = pd.DataFrame({"cell_type": pd.Categorical(np.array(["B", "NK", "T"])[Y])}, WORDS)
        anndata.AnnData(x, cells, pd.DataFrame(index=list("abcd")), obsm={"X_pca": X[:, :2]}).write_h5ad(path)


def arff(path):
    head = "% a remark\r\n@RELATION t\r\n" + "".join(f"@ATTRIBUTE {name} REAL\r\n" for name in "abcd")
    rows = FRAME.assign(kind=Y).to_csv(header=False, index=False, lineterminator="\r\n")
    path.write_bytes(f"{head}@ATTRIBUTE kind {{0,1,2}}\r\n@DATA\r\n{rows}".encode())


LISTS = pd.DataFrame({"id": WORDS, "tokens": range(100, 340, 10), "embedding": list(X)})
WRITERS = {
    "savetxt.txt": lambda path: np.savetxt(path, X),
    "commented.txt": lambda path: np.savetxt(path, X, header="a b c d", comments="# ", newline="\r\n"),
    "aligned.dat": lambda path: np.savetxt(path, X, "%12.4f"),
    "german.txt": lambda path: FRAME.to_csv(path, sep=" ", decimal=",", index=False),
    "headless german.txt": lambda path: FRAME.to_csv(path, sep=" ", decimal=",", index=False, header=False),
    "r.txt": lambda path: path.write_text(
        '"a" "b" "c" "d"\n' + FRAME.rename("plot {}".format).to_csv(sep=" ", header=False)
    ),
    "word2vec.vec": lambda path: path.write_bytes(
        ("24 4\n" + FRAME.set_axis(WORDS).to_csv(sep=" ", header=False).replace("\n", " \n")).encode()
    ),
    "numbered.csv": lambda path: pd.DataFrame(X).to_csv(path),
    "numbered.xlsx": lambda path: pd.DataFrame(X).to_excel(path),
    "from one.csv": lambda path: pd.DataFrame(X, WORDS, range(1, 5)).to_csv(path, sep=";", encoding="utf-16"),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV)),
    "T.CSV.BZ2": lambda path: path.write_bytes(bz2.compress(CSV)),
    "t.csv.xz": lambda path: path.write_bytes(lzma.compress(CSV)),
    "t.csv.zst": lambda path: path.write_bytes(pa.compress(CSV, "zstd", asbytes=True)),
    "t.zip": lambda path: zipped(path, t_csv=CSV, _DS_Store=b"\0"),
    "sparse.npz": lambda path: sparse.save_npz(path, sparse.csc_array(X)),
    "named.npz": lambda path: np.savez(path, vectors=X, names=WORDS, labels=Y),
    "unsqueezed.npy": lambda path: np.save(path, X[:, None, :, None].astype(">f8")),
    "batch of one.npy": lambda path: np.save(path, X[None]),
    "t.mat": lambda path: io.savemat(path, {"fea": X, "gnd": Y, "names": np.array(WORDS, dtype=object)}),
    "sparse.mat": lambda path: io.savemat(path, {"X": sparse.csc_matrix(X)}, do_compression=True),
    "v73.mat": lambda path: hdf5(path, X=X.T, Y=Y[None]),
    "t.mtx": lambda path: io.mmwrite(path, sparse.coo_matrix(X)),
    "t.h5": lambda path: hdf5(path, **{"train/data": X, "train/id": np.array(WORDS, dtype=h5py.string_dtype())}),
    "t.h5ad": h5ad,
    "sparse.h5ad": lambda path: h5ad(path, sparse.csr_matrix(X)),
    "t.arff": arff,
    "lists.parquet": lambda path: LISTS.to_parquet(path),
    "lists.csv": lambda path: LISTS.assign(embedding=X.tolist()).to_csv(path, index=False),
    "printed arrays.csv": lambda path: LISTS.to_csv(path, sep=";"),
    "nested.parquet": lambda path: FRAME.assign(
        image=[{"bytes": b"\xff"}] * 24, blob=b"\xfe", tags=[["x"]] * 24
    ).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_numbers(tmp_path, name):
    WRITERS[name](tmp_path / name)
    data = load_dataset(tmp_path / name)
    np.testing.assert_allclose(values(data), X, atol=1e-4)
    assert np.array_equal(load_dataset(tmp_path / name, like=data.preparation).x, data.x)


@pytest.mark.parametrize(
    "name", [name for name in WRITERS if name.endswith(("gz", "xz", "npz", "mat", "h5", "h5ad", "parquet"))]
)
def test_a_truncated_file_is_named(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=f"^{name}: .*damaged"):
        load_dataset(path)


@pytest.mark.parametrize("name", ["named.npz", "t.mat", "t.h5ad"])
def test_ids_and_labels_come_along(tmp_path, name):
    WRITERS[name](tmp_path / name)
    data = load_dataset(tmp_path / name)
    assert (data.ids.tolist(), data.classes[0].tolist()) == (WORDS, Y.tolist())


def test_one_of_several_arrays_or_sheets_can_be_chosen(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=X, y_train=Y, x_test=X[:9], y_test=Y[:9])
    with pytest.raises(InputError, match=r'several arrays.*pass sheet="x_train"'):
        load_dataset(tmp_path / "a.npz")
    assert load_dataset(tmp_path / "a.npz", sheet="x_test").classes[0].tolist() == Y[:9].tolist()
    h5ad(tmp_path / "a.h5ad")
    assert load_dataset(tmp_path / "a.h5ad", sheet="obsm/X_pca").x.shape == (24, 2)
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME[:5].to_excel(book, sheet_name="Clean", index=False)
        FRAME.to_excel(book, sheet_name="raw", index=False)
    assert [len(load_dataset(tmp_path / "a.xlsx", sheet=sheet)) for sheet in (None, "clean", 1)] == [24, 5, 5]


def test_pickled_labels_are_named_as_the_cause(tmp_path):
    np.savez(tmp_path / "a.npz", x=X, y=np.array(WORDS, dtype=object))
    with pytest.raises(InputError, match="array 'y' holds pickled"):
        load_dataset(tmp_path / "a.npz")


def test_genes_by_cells_is_transposed_when_asked_and_cell_rangers_always(tmp_path):
    FRAME.set_axis(WORDS).T.to_csv(tmp_path / "t.csv")
    io.savemat(tmp_path / "t.mat", {"X": X.T, "Y": Y})
    with pytest.raises(InputError, match="pass transpose=True"):
        load_dataset(tmp_path / "t.mat")
    np.testing.assert_allclose(values(load_dataset(tmp_path / "t.mat", transpose=True)), X, atol=1e-4)
    (folder := tmp_path / "filtered").mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_matrix(X.T))
    pd.Series(WORDS).to_csv(folder / "barcodes.tsv.gz", header=False, index=False)
    pd.Series(list("abcd")).to_csv(folder / "features.tsv.gz", sep="\t", header=False)
    stored = sparse.csr_matrix(X)
    parts = {name: getattr(stored, name) for name in ("data", "indices", "indptr")} | {"shape": X.T.shape}
    parts |= {"barcodes": [word.encode() for word in WORDS], "features/name": list("abcd")}
    hdf5(tmp_path / "t.h5", **{f"matrix/{name}": part for name, part in parts.items()})
    for data in (
        load_dataset(tmp_path / "t.csv", transpose=True),
        load_dataset(folder),
        load_dataset(tmp_path / "t.h5"),
    ):
        assert (data.ids.tolist(), data.preparation.columns) == (WORDS, list("abcd"))
        np.testing.assert_allclose(values(data), X, atol=1e-4)


METADATA = {
    "one column": "".join(f"kind {label}\n" for label in Y),
    "one column with a header": "label\n" + "".join(f"kind {label}\n" for label in Y),
    "numbers": "".join(f"{label}\r\n" for label in Y),
    "two columns": pd.DataFrame({"word": WORDS, "label": Y}).to_csv(sep="\t", index=False),
    "counted from one": pd.DataFrame({"row": range(1, 25), "label": Y}).to_csv(sep="\t", index=False),
}


@pytest.mark.parametrize("vectors", ["savetxt.txt", "unsqueezed.npy", "numbered.csv"])
@pytest.mark.parametrize("content", METADATA.values(), ids=METADATA)
def test_line_i_of_the_metadata_describes_row_i(tmp_path, vectors, content):
    WRITERS[vectors](tmp_path / vectors)
    (tmp_path / "meta.tsv").write_bytes(content.encode())
    assert load_dataset(tmp_path / vectors, metadata=tmp_path / "meta.tsv").classes[0].tolist() == Y.tolist()


def test_metadata_goes_by_id_if_it_can_and_is_refused_if_it_is_too_short(tmp_path):
    FRAME.set_axis(WORDS).to_csv(tmp_path / "a.csv")
    pd.DataFrame({"word": WORDS, "kind": Y})[::-1].to_csv(tmp_path / "m.csv", index=False)
    assert (
        load_dataset(tmp_path / "a.csv", metadata=tmp_path / "m.csv", label_column="kind").classes[0].tolist()
        == Y.tolist()
    )
    np.save(tmp_path / "a.npy", X[:20])
    with pytest.raises(InputError, match="a row for each of the 20 samples"):
        load_dataset(tmp_path / "a.npy", metadata=tmp_path / "m.csv")


def test_a_vector_with_no_value_keeps_its_line_in_the_metadata(tmp_path):
    np.savetxt(tmp_path / "a.tsv", np.where(np.arange(24)[:, None] == 4, np.nan, X), delimiter="\t")
    (tmp_path / "m.tsv").write_text(METADATA["one column"])
    assert load_dataset(tmp_path / "a.tsv", metadata=tmp_path / "m.tsv").classes[0].tolist() == np.delete(Y, 4).tolist()


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls", "csv"])
def test_totals_as_libreoffice_saves_them(tmp_path, suffix):
    book = openpyxl.Workbook()
    for row in (
        ["Mätningar"],
        [],
        ["Prov", *"abcd"],
        *([word, *row] for word, row in zip(WORDS, X.tolist(), strict=True)),
        [],
    ):
        book.active.append(row)
    for title, function in (
        ("Antal", "COUNT"),
        ("Summa", "SUM"),
        ("Medel", "AVERAGE"),
        ("s", "STDEV"),
        ("Störst", "MAX"),
    ):
        book.active.append([title, *(f"={function}({column}4:{column}27)" for column in "BCDE")])
    book.save(tmp_path / "a.xlsx")
    profile = f"-env:UserInstallation={(tmp_path.parent / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", tmp_path / "out", tmp_path / "a.xlsx"],
        check=True,
    )
    np.testing.assert_allclose(values(load_dataset(tmp_path / f"out/a.{suffix}")), X, atol=1e-4)


def test_a_run_given_as_data_and_data_given_as_a_run_are_told_where_they_belong(record, tmp_path):
    save_run(record, tmp_path / "run")
    for path in (tmp_path / "run", shutil.make_archive(tmp_path / "run", "zip", tmp_path / "run")):
        with pytest.raises(InputError, match="a saved run, not data"):
            load_dataset(path)
    for name in ("t.zip", "t.csv.gz", "named.npz"):
        WRITERS[name](tmp_path / name)
        with pytest.raises(InputError, match=r"not a saved run.*Data page"):
            open_run(tmp_path / name)
