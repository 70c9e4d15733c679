import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from declab import InputError, load_dataset
from declab.data import limits
from declab.data.delimited import read_delimited
from declab.data.files import File
from declab.data.loading import dataset_of
from declab.data.options import Options

CLEAN = "id,length,mass,species\n007,1.5,1200.25,wren\n008,2.5,900.5,wren\n009,4.25,1500,rook\n010,3.5,-20.75,rook\n"
VALUES = [[1.5, 1200.25], [2.5, 900.5], [4.25, 1500], [3.5, -20.75]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def load(tmp_path):
    def load(content, name="birds.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_dataset(tmp_path / name, **options)

    return load


def from_text(text):
    return dataset_of(
        read_delimited(File("t.csv", lambda: io.BytesIO(text.encode()), text.__len__), Options()), Options()
    )


def check_birds(data):
    assert data.ids.tolist() == ["007", "008", "009", "010"]
    assert data.preparation.columns == ["length", "mass"]
    assert data.metadata[data.label_column].tolist() == ["wren", "wren", "rook", "rook"]
    np.testing.assert_allclose(data.preparation.restore(data.x), VALUES, rtol=1e-5)


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "grouped digits": GERMAN.replace("1200,25", "1.200,25").replace("1500", "1.500"),
    "quoted thousands": CLEAN.replace("1200.25", '"1,200.25"').replace("1500", '"1,500"'),
    "BOM and CRLF": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "titles": "Bird survey\nExported 3 May, by the field station\n\n" + CLEAN,
    "padded titles": "Bird survey;;;\n;;;\n" + GERMAN,
    "blank rows": CLEAN.replace("009", "\n,,,\n  \n009") + "\n\n",
    "dashes for units": CLEAN.replace("007", ",-,-,\n007"),
    "units": CLEAN.replace("007", ",cm,g,\n007"),
    "footer": CLEAN + "Total,11.75,3580,\n\nSource: the field station\n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "repeated header": CLEAN.replace("009", "id,length,mass,species\n009"),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_table_as_people_save_it(load, content):
    data = load(content)
    data.metadata[data.label_column] = data.metadata[data.label_column].str.strip()
    check_birds(data)


def test_excel_and_parquet(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str})
    with pd.ExcelWriter(tmp_path / "birds.XLSX", engine="openpyxl") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="cover", header=False, index=False)
        frame.to_excel(book, sheet_name="data", startrow=2, startcol=1, index=False)
    frame.set_index("id").to_parquet(tmp_path / "birds.parquet")
    check_birds(load_dataset(tmp_path / "birds.XLSX"))
    check_birds(load_dataset(tmp_path / "birds.parquet"))


def test_a_first_row_with_a_word_for_its_only_number_is_no_row_of_units(load):
    with pytest.raises(InputError, match="'about 1' in column 'dose', row 2"):
        load("id,kind,dose\na,wild,about 1\nb,mutant,2\nc,wild,3\nd,mutant,5\n")


def test_labels_as_people_type_them(load):
    assert load(CLEAN.replace("wren", " Wren.", 1), label_column="species").classes[0].tolist() == [1, 1, 0, 0]


def test_windows_text(load):
    assert load(CLEAN.replace("length", "größe µm").encode("cp1252")).preparation.columns[0] == "größe µm"


@pytest.mark.parametrize(("header", "first"), [("", "column 1"), ("0,1,2,3\n", "0"), ("400,410,420,430\n", "400")])
def test_no_row_is_taken_for_a_header_nor_a_header_for_a_row(load, header, first):
    data = load(header + "0.5,0.2,0.9,0.1\n0.7,0.1,0.3,0.2\n0.1,0.8,0.2,0.6\n")
    assert (len(data), data.preparation.columns[0]) == (3, first)


def test_empty_cells_are_filled_and_a_row_with_no_value_is_no_sample(load):
    data = load("id,a,b\nu,,NA\nv,1,5\nw,2,6\nx,9,\ny,n/a,9\n")
    assert data.ids.tolist() == list("vwxy")
    np.testing.assert_allclose(data.preparation.restore(data.x)[2:], [[9, 6], [2, 9]], rtol=1e-5)
    assert "have no value: 'row 2: u  NA'" in " ".join(data.notes)
    assert "Filled 2 empty cells" in " ".join(data.notes)


def test_ids_and_labels_never_become_features(load):
    rng = np.random.default_rng(0)
    columns = {"SampleID": rng.permutation(900)[:40], "n": range(1, 41), "Class": rng.integers(3, size=40)}
    columns |= {"x": rng.random(40), "y": rng.random(40), "count": rng.integers(5, size=40), "note": "fine", "same": 1}
    text = pd.DataFrame(columns).to_csv()
    assert load(text).preparation.columns == ["x", "y", "count"]
    chosen = load(text, label_column="COUNT", roles={"n": "feature"})
    assert (chosen.preparation.columns, chosen.label_column) == (["n", "x", "y"], "count")


def test_an_index_is_no_feature_and_a_coordinate_no_label(load):
    frame = pd.DataFrame({"x": [5, 1, 4, 1, 5, 4], "y": [1, 2, 1, 2, 1, 1]}, index=[7, 3, 3, 90, 12, 5])
    assert load(frame.to_csv()).preparation.columns == ["x", "y"]
    assert load(frame.rename_axis("dose").to_parquet(), "a.parquet").preparation.columns == ["x", "y"]


@pytest.mark.parametrize("dialect", [{}, {"sep": ";"}, {"sep": ";", "decimal": ","}, {"sep": "\t", "decimal": ","}])
@pytest.mark.parametrize("decimals", [1, 3, 5])
def test_rounded_numbers_are_not_taken_for_thousands(load, dialect, decimals):
    frame = pd.DataFrame(np.random.default_rng(0).normal(0, 2, (300, 3)).round(decimals), columns=list("abc"))
    data = load(frame.to_csv(index=False, **dialect))
    np.testing.assert_allclose(data.preparation.restore(data.x), frame, atol=1e-5)


def test_time_points_as_column_names(load):
    assert load("sample,0,5,10\na,1,2,3\nb,2,3,5\nc,0,4,9\n").preparation.columns == ["0", "5", "10"]


def test_new_data_matches_columns_by_name_and_keeps_the_scaling(load):
    first = load(CLEAN)
    again = load("Mass,extra,LENGTH,id\n900.5,1,2.5,008\n", like=first.preparation)
    assert np.array_equal(again.x, first.x[1:2])
    assert again.ids.tolist() == ["008"]
    with pytest.raises(InputError, match=r"lacks columns.*'mass'"):
        load("length\n1\n", like=first.preparation)


BAD = {
    "it is empty": "",
    "0 rows of data": "a,b\n",
    "1 rows? of data": "a,b\n1,2\n",
    "constant": "a,b\n1,2\n1,2\n1,2\n",
    "'b' is infinite in row 3": "a,b\n1,2\n2,inf\n3,1\n",
    "'<0.1' in column 'b', row 3": "a,b\n1,2\n2,<0.1\n3,1\n5,3\n",
    "no column of numbers": "a,b\nx,y\nz,w\n",
    "truncated": "a,b,c\n1,2,3\n4,5,6\n7,8",
    "row 3 has 3 cells": "a,b\n1,2\n4,5,6\n7,8\n",
    "thousands or decimals": 'a,b\n"1,234",2\n987,3\n12,5\n',
    "may mean thousands": 'a,b\n"1,234",2\n"4,445",3\n',
    "'1.500' in column": "a;b\n1.500;2\n950;3\n",
    "'<1' in column 'a', row 2": "id,a,b,c\ns0,<1,<1,0.5\ns1,1,2,3\ns2,2,1,4\ns3,5,2,2\n",
    "'\"5' in column 'b', row 3": 'a,b,c\n1,2,3\n4,"5,6\n7,8,9\n1,1,1\n',
    "row 4 opens a quotation mark": 'a,b,c\n1,2,x\n2,1,x\n4,5,"y,\n7,8,z\n1,1,z\n',
    "not a text file": b"\x89PNG\r\n\x1a\n\x00\x00\x00\x0d",
}


@pytest.mark.parametrize(("cause", "content"), BAD.items())
def test_bad_tables_name_the_file_and_the_cause(load, cause, content):
    with pytest.raises(InputError, match=rf"^birds\.csv: .*{cause}"):
        load(content)


@pytest.mark.parametrize("name", ["birds.xlsx", "birds.parquet"])
def test_damaged_binary_tables(load, name):
    with pytest.raises(InputError, match="truncated, damaged"):
        load(b"PK\x03\x04PAR1 cut short", name)


def test_too_many_cells(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 10)
    with pytest.raises(InputError, match="the limit is 10"):
        load(CLEAN)


@given(
    st.integers(0, 999),
    st.sampled_from(",;\t|"),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(0, 2),
    st.integers(-6, 9),
)
def test_any_dialect_gives_the_same_numbers(seed, separator, comma, newline, titles, magnitude):
    values = np.random.default_rng(seed).normal(size=(6, 3)) * 10.0**magnitude
    text = io.StringIO()
    rows = [
        [f"s{i}", *(repr(v).replace(".", "," if comma else ".") for v in row)] for i, row in enumerate(values.tolist())
    ]
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows(
        [*[["A title"]] * titles, ["id", "a", "b", "c"], *rows]
    )
    data = from_text(text.getvalue())
    np.testing.assert_allclose(data.preparation.centre, values.mean(axis=0), rtol=1e-9)


@given(st.text('019ab,;.\n\r" -\t', max_size=60))
def test_any_text_is_read_or_refused_with_a_message(text):
    try:
        assert np.isfinite(from_text(text).x).all()
    except InputError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize("above", ["", "A title\n\n"])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_too_many_rows_are_refused_before_they_are_parsed(load, monkeypatch, above, ending):
    monkeypatch.setattr(limits, "MAX_SAMPLES", 4)
    check_birds(load(above + CLEAN.strip() + ending))
    monkeypatch.setattr(limits, "MAX_SAMPLES", 3)
    monkeypatch.setattr(File, "read", pytest.fail)
    with pytest.raises(InputError, match="4 rows, and the limit is 3"):
        load(above + CLEAN.strip() + ending)


def test_an_empty_quoted_cell_opens_no_quotation(tmp_path):
    rows = [f'"s{row}","{"" if row == 1 else "a"}","{row**2 % 7}","{row**3 % 5}"' for row in range(9)]
    (tmp_path / "t.csv").write_text("\n".join(['"id","kind","x","y"', *rows]))
    assert load_dataset(tmp_path / "t.csv").x.shape == (9, 2)
