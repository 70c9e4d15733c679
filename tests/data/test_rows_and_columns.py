"""Which rows are samples, which columns are features, and what one wild value may do."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from declab import InputError, load_dataset
from declab.data.summaries import summary_rows

RNG = np.random.default_rng(1)
FRAME = pd.DataFrame(RNG.normal([20, 1500, 7], [5, 300, 0.4], (60, 3)).round(2), columns=["länge", "gewicht", "ph"])
FRAME.index = pd.Index([f"S{row}" for row in range(60)], name="probe")


@pytest.fixture
def load(tmp_path):
    def load(table, name="t.csv", **options):
        (tmp_path / name).write_bytes((table if isinstance(table, str) else table.to_csv()).encode())
        return load_dataset(tmp_path / name, **options)

    return load


def rows(frame, *statistics):
    return frame.agg(list(statistics)).set_axis([f"合計{number}" for number in range(len(statistics))])


GROUPS = [FRAME[start : start + 20] for start in (0, 20, 40)]
WITH_SUMMARIES = {
    "a sum": [FRAME, rows(FRAME, "sum")],
    "a rounded mean and SD": [FRAME, rows(FRAME, "mean", "std").round(2)],
    "describe": [FRAME, FRAME.describe()],
    "a total on top": [rows(FRAME, "sum"), FRAME],
    "a total of some columns": [FRAME, rows(FRAME, "sum").assign(ph=np.nan)],
    "a total that is out of date": [FRAME, rows(FRAME[:50], "sum")],
    "subtotals": [*(part for group in GROUPS for part in (group, rows(group, "sum"))), rows(FRAME, "sum")],
    "means of groups": [part for group in GROUPS for part in (group, rows(group, "mean", "sem"))],
}


@pytest.mark.parametrize("parts", WITH_SUMMARIES.values(), ids=WITH_SUMMARIES)
def test_a_summary_is_known_by_its_values(load, parts):
    data = load(pd.concat(parts))
    assert data.ids.tolist() == FRAME.index.tolist()
    assert any("sum up the others" in note for note in data.notes)


def test_a_total_named_in_a_column_of_numbers(load):
    assert len(load("nr,a,b\n" + "".join(f"{i},{i % 7}.5,{i % 5}.25\n" for i in range(1, 13)) + "Итого,42,26\n")) == 12


@given(st.integers(0, 9999), st.integers(5, 300), st.integers(1, 6), st.integers(0, 3), st.booleans())
def test_real_samples_are_not_taken_for_summaries(seed, n, width, decimals, is_sorted):
    values = np.random.default_rng(seed).lognormal(1, 0.7, (n, width)).round(decimals)
    assert not summary_rows(np.sort(values, axis=0) if is_sorted else values).any()


def test_regular_and_repeated_rows_are_samples_whatever_they_are_called(load):
    assert not summary_rows(np.arange(200)[:, None] * [0.37, 1.21, 5.03]).any()
    assert not summary_rows(np.repeat(RNG.normal(size=(4, 3)), 10, axis=0)).any()
    assert len(load(FRAME.rename({"S58": "mean", "S59": "total"}))) == 60


@pytest.mark.parametrize("place", [("S7", "ph"), ("S7", slice(None))], ids=["cell", "row"])
def test_one_wild_value_sets_no_scale_and_is_named(load, place):
    wild = FRAME.copy()
    wild.loc[place] = -99999.0
    data = load(wild)
    assert np.delete(data.x, 7, axis=0).std(axis=0).min() > 0.85
    assert -4 < data.x[7, 2] == data.x[:, 2].min()
    assert "-99999 in ph, sample S7" in " ".join(data.notes)


def test_tokens_that_are_quotation_marks_swallow_no_rows(load):
    tokens = ['"' if row in (3, 9) else f"w{row}" for row in range(12)]
    for separator in "\t ":
        data = load(
            "".join(f"{token}{separator}{row % 5}.5{separator}{row**2}.1\n" for row, token in enumerate(tokens))
        )
        assert data.metadata["column 1"].tolist() == tokens


def test_whole_numbers_between_spaces_are_not_one_number(load):
    assert load("h w d\n181 192 213\n173 211 256\n170 163 168\n").x.shape == (3, 3)
    assert load("a;b\n1 234,5;2\n12 000;3\n7;5\n").preparation.fill[0] == 1234.5


def test_a_very_long_header(load):
    table = pd.DataFrame(RNG.integers(99, size=(3, 3000))).add_prefix("Cells_Texture_Measurement_of_Some_Channel_")
    assert load(table.to_csv(index=False)).x.shape[0] == 3


def test_oranges_three_lines_of_header(load):
    data = load("a\tb\tkind\nc\tc\td\n\t\tclass\n1.5\t2\tx\n3\t1\ty\n2\t7\tx\n", "t.tab")
    assert (data.ids.tolist(), data.preparation.columns) == (["0", "1", "2"], ["a", "b"])


def test_the_layout_can_be_set_and_each_interface_is_told_how(load):
    text = "a\tb\n5,643\t7,435\n1,512\t6,078\n6,844\t6,132\n"
    with pytest.raises(InputError) as caught:
        load(text)
    assert [caught.value.worded_for(where).split("which, ")[1] for where in ("python", "command line", "page")] == [
        'pass decimal=",".', 'pass --decimal ",".', "set “Decimal”.",
    ]  # fmt: skip
    assert [load(text, decimal=mark).preparation.fill[0] for mark in ",."] == [5.643, 5643]
    numbers = "9:3\n1:2\n4:4\n7:1\n"
    assert load(numbers, separator=":", header=1).preparation.columns == ["9", "3"]
    assert len(load("1,2,3,4\n5,1,7,2\n9,1,1,0\n", header=0)) == 3
    assert load(text, decimal=",", header=2).origin["header"] == 2


def test_a_sorted_column_is_a_feature_and_earlier_clusters_are_not(load):
    kinds = np.arange(60) % 3
    table = FRAME.reset_index(drop=True).assign(
        zelltyp=np.array(["B", "NK", "T"])[kinds],
        gruppe=2 - kinds,
        leiden=np.arange(60) % 4,
        **{"RNA_snn_res.0.5": np.arange(60) % 5},
    )
    table.insert(0, "age", range(18, 78))
    assert load(table.to_csv(index=False)).preparation.columns == ["age", "länge", "gewicht", "ph"]


def test_cellprofilers_positions_and_numbers_are_not_measurements(load):
    names = [
        "ImageNumber",
        "ObjectNumber",
        "AreaShape_Area",
        "Intensity_Mean_DNA",
        "Location_Center_X",
        "AreaShape_Center_Y",
        "Parent_Cells",
    ]
    table = pd.DataFrame(RNG.integers(1, 90, (12, 7)), columns=names).to_csv(index=False)
    for above in ("", "Image" + ",Nuclei" * 6 + "\n"):
        assert load(above + table).preparation.columns == names[2:4]


def test_words_as_features(load):
    table = FRAME.assign(flag=np.arange(60) % 2 == 0, blood=np.resize(["A", "B", "0+"], 60))
    data = load(table, roles={"flag": "feature", "blood": "feature"})
    assert data.preparation.columns[3:] == ["flag = true", "blood = 0+", "blood = a", "blood = b"]
    np.testing.assert_allclose(data.preparation.restore(data.x)[:2, 3:], [[1, 0, 1, 0], [0, 0, 0, 1]], atol=1e-5)
    assert np.array_equal(load(table[1:2], like=data.preparation).x, data.x[1:2])


def test_values_that_differ_in_case_stay_apart_unless_one_is_a_stray(load):
    data = load(
        FRAME.assign(
            genotype=["AA"] * 45 + ["Aa"] * 13 + ["aa"] * 2, site=["Oslo"] * 30 + ["oslo"] * 2 + ["Bergen"] * 28
        )
    )
    assert (data.categories("genotype")[1], data.categories("site")[1]) == (["AA", "Aa", "aa"], ["Bergen", "Oslo"])
    assert data.notes[-1] == "In 'site', read 'oslo' as 'Oslo'."


@pytest.mark.parametrize("seed", range(6))
def test_no_gene_in_a_table_of_counts_is_taken_for_a_summary(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(-2 + seed / 3, 2, (3000, 1)) * np.ones(12))
    assert not summary_rows(counts.astype(float)).any()


def test_an_average_sample_among_columns_that_move_together_is_no_mean():
    tables = [(RNG.normal(5, 1, (40, 1)) + RNG.normal(0, 0.1, (40, 8))).round(1) for _ in range(40)]
    assert not any(summary_rows(table).any() for table in tables)
