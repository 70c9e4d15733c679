import json
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits, load_iris

from declab import defensible_ks, open_run, scan_k
from declab.cli import main


@pytest.fixture(autouse=True)
def iris(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = load_iris(as_frame=True).frame.rename(columns={"target": "truth code"})
    frame.insert(0, "id", [f"f{i:03}" for i in range(150)])
    frame.to_csv("iris.csv", index=False)
    return frame


def test_fit_then_predict_on_a_table(iris):
    assert main(["fit", "iris.csv", "--out", "run", "-k", "3", "--method", "DEC", "--label-column", "truth code"]) == 0
    assigned = pd.read_csv("run/assignments.csv")
    assert list(assigned) == ["id", "cluster", "confidence", "q0", "q1", "q2"]
    assert assigned["id"].equals(iris["id"])
    assert json.loads(Path("run/metrics.json").read_text())["acc"] > 0.8
    iris.iloc[:, ::-1].to_csv("new.csv", sep=";", decimal=",", index=False)
    assert main(["predict", "run", "new.csv", "--out", "new/out.csv"]) == 0
    assert Path("new/out.csv").read_text() == Path("run/assignments.csv").read_text()


def test_fit_then_predict_on_images_without_labels():
    Path("cells/a").mkdir(parents=True)
    for index, image in enumerate(load_digits().images[:40]):
        Image.fromarray((image * 200).astype(np.uint16)).save(f"cells/a/{index}.tif")
    assert main(["fit", "cells", "--out", "run", "-k", "4", "--schedule", "0.03"]) == 0
    assert "acc" not in json.loads(Path("run/metrics.json").read_text())
    assert main(["predict", "run", "cells", "--out", "out.csv"]) == 0
    assert Path("out.csv").read_text() == Path("run/assignments.csv").read_text()


def test_judge_and_scan_a_saved_run(capsys):
    y = np.arange(150) % 3
    np.save("blobs.npy", np.random.default_rng(0).normal(size=(150, 6)) + 8 * np.eye(6)[y])
    assert main(["fit", "blobs.npy", "--out", "run", "-k", "3", "--schedule", "0.3"]) == 0
    assert main(["judge", "run"]) == main(["scan", "run", "-k", "2", "5"]) == 0
    printed = capsys.readouterr().out
    assert "Supported." in printed
    assert "strongest at K = 3" in printed
    assert defensible_ks(scan_k(open_run("run"), 2, 4)) == [3]
    assert main(["scan", "run", "-k", "5", "2"]) == 2
    assert "must rise" in capsys.readouterr().err


def test_suggest_fill_in_and_fit_with_pins(iris, capsys):
    fit = ["fit", "iris.csv", "-k", "3", "--schedule", "0.2", "--label-column", "truth code", "--out"]
    assert main([*fit, "run"]) == main(["suggest", "run", "-n", "15", "--out", "pins.csv"]) == 0
    assert main([*fit, "guided", "--pins", "pins.csv"]) == 2
    assert "'group' is empty" in capsys.readouterr().err
    pins = pd.read_csv("pins.csv")
    pins["group"] = [
        ["Setosa", "versicolor", "virginica"][code] for code in iris.set_index("id")["truth code"][pins["id"]]
    ]
    pins.loc[14, "group"], pins.loc[pins["group"].tolist().index("Setosa"), "group"] = "", "Setosa "
    Path("pins.csv").write_text("My answers\n\n" + pins.rename(columns=str.upper).to_csv(sep=";", index=False))
    assert main([*fit, "guided", "--pins", "pins.csv"]) == main(["export", "guided", "--out", "z.csv"]) == 0
    assigned = pd.read_csv("guided/assignments.csv")
    assert (assigned["pinned"].sum(), set(assigned["name"][:50])) == (14, {"Setosa"})
    assert list(pd.read_csv("z.csv"))[:5] == ["id", "cluster", "map_x", "map_y", "z0"]
    for text, message in (
        ("f999,a", "name no one sample"),
        ("f001,a\nf001,b", "several groups"),
        ("f001,a\nf002,b\nf003,c\nf004,d", "but K is 3"),
    ):
        Path("bad.csv").write_text(f"id,group\n{text}\n")
        assert main([*fit, "bad", "--pins", "bad.csv"]) == 2
        assert message in capsys.readouterr().err


def test_judge_a_column_and_scan_plain_data(iris, capsys):
    iris.drop(columns="truth code").assign(mine=[7] * 50 + [9] * 100).to_csv("mine.csv", index=False)
    assert main(["judge", "mine.csv", "--clusters", "Mine"]) == main(["scan", "iris.csv", "-k", "2", "4"]) == 0
    printed = capsys.readouterr()
    assert "150 rows of 4 features" in printed.err
    assert all(text in printed.out for text in ("Supported.", "“7”      50 samples", "strongest at K"))


def test_sweep():
    assert (
        main(
            ["sweep", "iris.csv", "-k", "3", "--schedule", "0.1", "--vary", "alpha=0.5,4", "--seeds", "2", "--out", "s"]
        )
        == 0
    )
    assert pd.read_csv("s/results.csv")[["alpha", "seed"]].to_numpy().tolist() == [[0.5, 0], [4, 0], [0.5, 1], [4, 1]]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit gone.csv --out run", "gone.csv: there is no such file"),
        ("fit iris.csv --out run --alpha 0", "alpha must be"),
        ("fit iris.csv --out run --size 5", "iris.csv: it has 5 samples, too few for 10 clusters"),
        ("fit iris.csv --out run --label-column kind", "no column 'kind'"),
        ("fit iris.csv --out iris.csv", "it is a file"),
        ("fit iris.csv", "--out"),
        ("fit iris.csv --out run --device tpu", "device must be"),
        ("predict . iris.csv --out out.csv", "not a saved run"),
        ("predict run iris.csv --out iris.csv", "exists. To replace it, pass --overwrite."),
        ("sweep iris.csv --out s --vary speed=1", "no setting 'speed'"),
        ("replay iris.csv --out r.html", "not a saved run. Data goes"),
    ],
)
def test_bad_input_exits_2_with_one_message(command, message, capsys):
    assert main(command.split()) == 2
    errors = [line for line in capsys.readouterr().err.splitlines() if line.startswith("declab: ")]
    assert len(errors) == 1
    assert message in errors[0]
    assert not Path("run").exists()


def test_a_port_in_use(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--port", str(taken.getsockname()[1])]) == 2
    assert "Choose another --port" in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    code = (
        "import sys, declab.cli; declab.cli._parser().format_help(); print({'numpy', 'torch', 'streamlit'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with Linux's resource limits")
@pytest.mark.parametrize("name", ["huge.csv", "huge.npy", "claims.npy", "bomb.zip"])
def test_oversized_input_is_refused_under_a_cap(name):
    if name == "bomb.zip":
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr("a.png", b"x")
            archive.infolist()[0].file_size = 10**12
    with Path(name).open("ab") as file:
        if name == "claims.npy":
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**5)}
            )
        elif name != "bomb.zip":
            file.truncate(3 * 10**9)  # sparse, so it takes no disk
    caps = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2**31, 2**31)); r.setrlimit(r.RLIMIT_CPU, (20, 20))"
    code = f"{caps}; import declab.cli as c; raise SystemExit(c.main(['fit', '{name}', '--out', 'run']))"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert name in result.stderr


def test_reading_options_and_what_was_read(iris, capsys):
    iris.iloc[[0, 1, 50, 100] * 5, 1:5].reset_index(drop=True).T.to_csv("t.txt", sep="!", decimal=",")
    reading = ["--separator", "!", "--decimal", ",", "--header", "1", "--transpose"]
    assert main(["fit", "t.txt", "--out", "run", "-k", "6", "--schedule", "0.1", *reading]) == 0
    printed = capsys.readouterr()
    assert "20 rows of 4 features" in printed.err
    assert "Features: 'sepal length (cm)'" in printed.err
    assert "only 4 of its 6 clusters" in printed.out
    assert main(["predict", "run", "t.txt", "--out", "out.csv", *reading]) == 0
