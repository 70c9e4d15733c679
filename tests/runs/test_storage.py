import errno
import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from declab import InputError, Settings, Trainer, open_run, save_run
from declab.analysis.verdict import Evidence, KEvidence
from declab.engine.predictor import Predictor
from declab.methods import is_current, recipe_for
from declab.runs import storage
from declab.runs.export import as_csv, assignment_table
from declab.spec.recipes import Recipe

VERSION_1 = Path(__file__).with_name("version-1.zip")


def check_same(a, b):
    assert (a.settings, a.changes, a.names, a.metrics()) == (b.settings, b.changes, b.names, b.metrics())
    assert (a.dataset.preparation, a.dataset.origin) == (b.dataset.preparation, b.dataset.origin)
    assert a.dataset.ids.tolist() == b.dataset.ids.tolist()
    assert a.dataset.metadata.to_dict() == b.dataset.metadata.to_dict()
    assert a.outcome.history.log == b.outcome.history.log
    np.testing.assert_equal(
        [vars(frame) for frame in a.outcome.history.frames], [vars(frame) for frame in b.outcome.history.frames]
    )
    np.testing.assert_equal([a.dataset.x, a.outcome.checkpoint.arrays], [b.dataset.x, b.outcome.checkpoint.arrays])


@settings(max_examples=8)
@given(st.text(max_size=8), st.text(min_size=1, max_size=8), st.booleans())
def test_a_run_reopens_whole(tmp_path_factory, record, name, column, as_zip):
    metadata = record.dataset.metadata.assign(**{f"own {column}": name, "id": "x"})
    run = replace(
        record, names={1: name}, dataset=replace(record.dataset, ids=record.dataset.ids + name, metadata=metadata)
    )
    path = tmp_path_factory.mktemp("runs") / "run"
    path.write_bytes(storage.zipped(run)) if as_zip else save_run(run, path)
    check_same(run, open_run(path))


def test_a_verdict_and_a_scan_are_saved(record, tmp_path):
    verdicts, scan = {40: Evidence(300, 0.9, 0.1, 0.4, 0.2, 0.8, (1, 2))}, (KEvidence(3, 0.5, 0.1, 0.4, 0.9),)
    save_run(replace(record, verdicts=verdicts, scan=scan), tmp_path / "run")
    assert (open_run(tmp_path / "run").verdicts, open_run(tmp_path / "run").scan) == (verdicts, scan)


def test_a_version_1_run_opens_predicts_and_trains_on():
    run = open_run(VERSION_1)
    assert (run.names, [change.name for change in run.changes]) == ({0: "first"}, ["alpha"])
    q = Predictor(run.outcome.checkpoint, run.settings, run.outcome.recipe).assign(run.dataset.x)[1]
    np.testing.assert_allclose(q, run.outcome.q, atol=1e-4)
    trainer = Trainer(run.dataset.x, run.settings, recipe=run.outcome.recipe)
    trainer.restore(run.outcome.checkpoint)
    assert "KL" in trainer.step().losses


def test_a_run_keeps_its_recipe_when_the_methods_change(record, tmp_path, other_recipe, space):
    save_run(record, tmp_path / "run")
    other_recipe()
    model = storage.open_model(tmp_path / "run")
    q = Predictor(model.checkpoint, model.settings, model.recipe).assign(record.dataset.x)[1]
    np.testing.assert_array_equal(q, record.outcome.q)
    save_run(open_run(tmp_path / "run"), tmp_path / "again")
    again = open_run(tmp_path / "again")
    trainer = Trainer(again.dataset.x, again.settings, recipe=again.outcome.recipe)
    trainer.restore(again.outcome.pretrained)
    list(trainer.run())
    np.testing.assert_equal(trainer.checkpoint().arrays, record.outcome.checkpoint.arrays)
    assert not space.open(again).has_current_recipe
    space.change(space.run, {"n_clusters": 3})
    assert (space.run.step, space.run.has_current_recipe) == (0, True)


def test_a_recipe_stored_with_the_runs_own_values_is_still_the_current_one(digits):
    settings = Settings(noise=0.3, max_steps=7)
    stored = recipe_for(digits.x.shape, settings).as_json() | {"noise": 0.3}
    stored["stages"][-1]["steps"] = 7
    assert is_current(Recipe.from_json(stored), digits.x.shape, settings)
    assert not is_current(Recipe.from_json(stored), digits.x.shape, Settings(max_steps=7))


def test_a_run_never_goes_on_from_other_bundled_weights_than_its_own(digits):
    settings = Settings(pretraining="bundled")
    trainer = Trainer(digits.x, settings, recipe=replace(recipe_for(digits.x.shape, settings), bend=0.1))
    with pytest.raises(InputError, match="another release's bundled weights"):
        trainer.step()


def test_nothing_is_overwritten_unasked(record, tmp_path):
    save_run(record, tmp_path / "run")
    (tmp_path / "run/notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"already holds a run. To replace it, pass overwrite=True"):
        save_run(record, tmp_path / "run")
    with pytest.raises(InputError, match="other files"):
        save_run(record, tmp_path, overwrite=True)
    save_run(replace(record, names={0: "new"}), tmp_path / "run", overwrite=True)
    assert open_run(tmp_path / "run").names == {0: "new"}
    assert (tmp_path / "run/notes.txt").read_text() == "mine"


def test_saving_into_the_working_directory(record, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_run(record, ".")
    check_same(record, open_run(Path.cwd()))


@pytest.mark.parametrize(
    ("old", "new"),
    [('"stage": "clustering"', '"stage": "<b>"'), ('"task": "warm-up"', '"task": "<b>"'), ("[128]", "[127]")],
)
def test_markup_or_another_network_in_a_saved_run_is_refused(record, tmp_path, old, new):
    save_run(record, tmp_path / "run")
    manifest = tmp_path / "run/run.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    with pytest.raises(InputError, match="damaged"):
        open_run(tmp_path / "run")


def test_a_full_disk_leaves_the_old_run(record, tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_run(record, tmp_path / "run")
    monkeypatch.setattr(storage, "_write_arrays", full)
    with pytest.raises(InputError, match="No space left"):
        save_run(replace(record, names={0: "new"}), tmp_path / "run", overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    check_same(record, open_run(tmp_path / "run"))


@pytest.mark.parametrize("name", ["run.json", "arrays.npz", "checkpoint.safetensors", "samples.parquet"])
def test_damage_gets_a_message(record, tmp_path, name):
    save_run(record, tmp_path / "run")
    (tmp_path / "run" / name).write_bytes((tmp_path / "run" / name).read_bytes()[:-9])
    with pytest.raises(InputError, match=r"^run: it is damaged"):
        open_run(tmp_path / "run")


def test_a_newer_format_gets_a_message(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": storage.FORMAT + 1}))
    with pytest.raises(InputError, match="Upgrade declab"):
        open_run(tmp_path)


def test_exports_hold_no_formulas(record):
    ids = record.dataset.ids.copy()
    ids[:4] = ["=1+1", "@SUM(A1)", "-5", "größe"]
    data = replace(record.dataset, ids=ids, metadata=pd.DataFrame({"+cmd": "-2+3", "cluster": "theirs"}, ids.index))
    content = as_csv(assignment_table(data, record.outcome.q, dict.fromkeys(range(4), "=A1"), metadata=True))
    table = pd.read_csv(io.BytesIO(content), dtype=str)
    assert list(table) == ["id", "cluster", "confidence", "q0", "q1", "q2", "q3", "name", "'+cmd", "cluster (metadata)"]
    assert table["id"][:4].tolist() == ["'=1+1", "'@SUM(A1)", "-5", "größe"]
    assert table.loc[0, ["name", "'+cmd"]].tolist() == ["'=A1", "'-2+3"]
