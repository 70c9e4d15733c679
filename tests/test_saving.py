"""Finished work survives a destination that cannot take it."""

import errno
import os
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from declab import InputError, commands, open_run, save_run
from declab.cli import main

FIT = ["fit", "toy-blobs", "-k", "3", "--schedule", "0.03", "--out", "run"]
SWEEP = ["sweep", "toy-blobs", "-k", "3", "--schedule", "0.03", "--out", "sweep"]
WRITERS = [(["predict", "run", "digits"], "out.csv"), (["replay", "run"], "out.html")]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def hold_open(monkeypatch):
    """Opens a file as Excel would. Windows then refuses to move it or its folders; elsewhere that is imitated."""
    held = []

    def refusing(move):
        def checked(source, target):
            if any(file.is_relative_to(Path(path).resolve()) for file in held for path in (source, target)):
                raise PermissionError(errno.EACCES, "The file is being used by another process")
            move(source, target)

        return checked

    if sys.platform != "win32":
        monkeypatch.setattr(os, "rename", refusing(os.rename))
        monkeypatch.setattr(os, "replace", refusing(os.replace))
    with ExitStack() as files:
        yield lambda name: held.append(Path(files.enter_context(Path(name).open("rb")).name).resolve())


@pytest.fixture
def when_work_begins(monkeypatch):
    """Has something happen after a command's early checks."""

    def arrange(event):
        def load(*arguments, **options):
            event()
            return read_dataset(*arguments, **options)

        read_dataset = commands.read_dataset
        monkeypatch.setattr(commands, "read_dataset", load)

    return arrange


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("name", ["run.json", "assignments.csv", "metrics.json"])
def test_a_locked_run_stays_whole_and_each_new_one_is_kept_beside_it(record, hold_open, name):
    save_run(record, "run")
    before = contents("run")
    hold_open(f"run/{name}")
    for sibling in ("run-new", "run-new2"):
        with pytest.raises(InputError, match=f"The new run is in .*{sibling}$"):
            save_run(replace(record, names={0: sibling}), "run", overwrite=True)
    assert contents("run") == before
    assert sorted(contents(".")) == ["run", "run-new", "run-new2"]
    assert [open_run(sibling).names[0] for sibling in ("run-new", "run-new2")] == ["run-new", "run-new2"]


def test_an_open_file_of_the_users_own_is_no_obstacle(record, hold_open):
    save_run(record, "run")
    Path("run/notes.txt").write_text("mine")
    names = sorted(contents("run"))
    hold_open("run/notes.txt")
    save_run(replace(record, names={0: "new"}), "run", overwrite=True)
    assert (open_run("run").names, sorted(contents("run"))) == ({0: "new"}, names)


def test_fit_refuses_a_locked_run_before_training(record, hold_open, when_work_begins, capsys):
    save_run(record, "run")
    hold_open("run/assignments.csv")
    when_work_begins(pytest.fail)
    assert main([*FIT, "--overwrite"]) == 2
    assert "assignments.csv: it cannot be replaced" in capsys.readouterr().err


@pytest.mark.parametrize("overwrite", [False, True])
def test_fit_keeps_its_run_if_the_folder_is_taken_or_locked_meanwhile(
    record, hold_open, when_work_begins, capsys, overwrite
):
    when_work_begins(lambda: (save_run(record, "run"), overwrite and hold_open("run/assignments.csv")))
    assert main(FIT + ["--overwrite"] * overwrite) == 2
    assert str(Path("run-new").resolve()) in capsys.readouterr().err
    assert (open_run("run").dataset.name, open_run("run-new").dataset.name) == ("digits", "toy-blobs")


@pytest.mark.parametrize(("command", "out"), WRITERS)
def test_a_locked_output_is_refused_before_the_run_is_read(hold_open, capsys, command, out):
    Path(out).write_text("old")
    hold_open(out)
    assert main([*command, "--out", out, "--overwrite"]) == 2
    assert f"{out}: it cannot be replaced" in capsys.readouterr().err


def test_an_output_locked_meanwhile_is_kept_beside_the_old_one(record, hold_open, when_work_begins, capsys):
    save_run(record, "run")
    Path("out.csv").write_text("old")
    when_work_begins(lambda: hold_open("out.csv"))
    assert main(["predict", "run", "digits", "--out", "out.csv", "--overwrite"]) == 2
    assert "The new file is out-new.csv" in capsys.readouterr().err
    assert (Path("out.csv").read_text(), len(pd.read_csv("out-new.csv"))) == ("old", 1797)


def test_a_sweep_outlasts_locked_files(hold_open, capsys, monkeypatch):
    monkeypatch.setattr("declab.runs.sweep.parallel_runs", lambda: 1)
    assert main(SWEEP) == 0
    Path("sweep/runs/seed=0/metrics.json").unlink()  # so that this run is made again
    hold_open("sweep/runs/seed=0/assignments.csv")
    hold_open("sweep/results.csv")
    assert main([*SWEEP, "--seeds", "3"]) == 2
    assert "results-new.csv" in capsys.readouterr().err
    assert sorted(contents("sweep")) == ["results-new.csv", "results.csv", "runs", "sweep.json"]
    table = pd.read_csv("sweep/results-new.csv")
    assert table["seed"].tolist() == [0, 1, 2]
    assert table["error"][0].endswith("seed=0-new")
    main([*SWEEP, "--seeds", "3"])
    assert "leaves out" not in capsys.readouterr().err


def test_a_forbidden_folder_is_tried_once(when_work_begins, monkeypatch, capsys):
    tries = []

    def forbid(path, *arguments):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", forbid)
    when_work_begins(pytest.fail)
    assert (main(FIT), len(tries)) == (2, 1)
    assert "run: it cannot be used (Access is denied)" in capsys.readouterr().err


def test_a_run_is_never_built_in_a_private_folder(record, monkeypatch):
    monkeypatch.delattr(tempfile, "mkdtemp")
    save_run(record, "run")
    Path("plain").mkdir()
    assert Path("run").stat().st_mode == Path("plain").stat().st_mode
