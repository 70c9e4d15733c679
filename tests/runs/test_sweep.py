import ctypes
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from declab import InputError, Settings, fit, open_run
from declab.progress import finish
from declab.runs.fitting import train
from declab.runs.sweep import parse_variation, plan, sweep

BASE = Settings(n_clusters=3, schedule=0.1)
UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def counted(blobs, calls):
    """Real training, which also notes the step that each call began from."""

    def counted(settings, resume, until):
        calls.append(resume.checkpoint.step if resume else 0)
        return finish(train(blobs.x, blobs.classes[0], settings, "cpu", resume, until=until))

    return counted


def test_rows_equal_plain_fits(blobs, tmp_path):
    finish(sweep(blobs, BASE, parse_variation(["alpha=0.5,4", "k=2,3"]), 2, tmp_path))
    table = pd.read_csv(tmp_path / "results.csv")
    assert len(table) == 8
    alone = fit(blobs, replace(BASE, alpha=4, seed=1))
    assert table.set_index(["alpha", "n_clusters", "seed"]).loc[(4, 3, 1), "nmi"] == pytest.approx(
        alone.metrics()["nmi"]
    )
    assert np.array_equal(open_run(tmp_path / "runs/n_clusters=3_alpha=4_seed=1").outcome.q, alone.outcome.q)


def test_pretraining_is_shared_only_where_it_is_the_same(blobs, counted, calls):
    finish(sweep(blobs, BASE, {"alpha": [1.0, 2.0, 4.0], "noise": [0.0, 0.2]}, train=counted))
    assert (calls.count(0), len(calls)) == (2, 8)


def test_a_failed_run_does_not_stop_the_others(blobs):
    table = finish(sweep(blobs.cut(size=20), BASE, {"n_clusters": [50, 2]}))
    assert "50 clusters of 20 samples" in table["error"][0]
    assert table["acc"][1] > 0


def test_an_interrupted_sweep_resumes(blobs, counted, calls, tmp_path):
    work = sweep(blobs, BASE, {}, 3, tmp_path, train=counted)
    while not (tmp_path / "results.csv").exists():
        next(work)
    work.close()
    saved = len(list(tmp_path.glob("runs/*")))
    earlier = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*/run.json")}
    assert 0 < saved < 3
    assert finish(sweep(blobs, BASE, {}, 3, tmp_path, train=counted))["seed"].tolist() == [0, 1, 2]
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in earlier.items())
    with pytest.raises(InputError, match="leaves out"):
        finish(sweep(blobs, BASE, {}, 2, tmp_path))
    with pytest.raises(InputError, match="other data, settings or recipe"):
        finish(sweep(blobs, replace(BASE, alpha=2), {}, 3, tmp_path))


@pytest.mark.skipif(UNDER_WINE, reason="Dask waits for ever for Windows' coarse clock, and Wine's is fine-grained")
def test_on_a_dask_cluster(blobs):
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        table = finish(sweep(blobs, BASE, {"alpha": [1.0, 4.0]}, scheduler=cluster.scheduler_address))
        assert cluster.scheduler.transition_counter > 0
    assert table["confidence"][1] == fit(blobs, replace(BASE, alpha=4)).metrics()["confidence"]


def test_pointless_and_huge_sweeps_are_refused():
    with pytest.raises(InputError, match="would change nothing"):
        plan(Settings(method="depict"), {"alpha": [1, 2]}, 1)
    with pytest.raises(InputError, match="the limit is"):
        plan(BASE, {"alpha": [1, 2]}, 10**9)


def test_damaged_runs_are_made_again(blobs, counted, calls, tmp_path):
    first = finish(sweep(blobs, BASE, {}, 4, tmp_path, train=counted))
    (tmp_path / "runs/seed=0/checkpoint.safetensors").unlink()
    (tmp_path / "runs/seed=1/metrics.json").write_text('{"acc": 0.')
    (tmp_path / "runs/seed=2/run.json").unlink()
    calls.clear()
    again = finish(sweep(blobs, BASE, {}, 4, tmp_path, train=counted))
    assert (len(calls), again["confidence"].tolist()) == (3, first["confidence"].tolist())
    assert [open_run(path).settings.seed for path in sorted(tmp_path.glob("runs/*"))] == [0, 1, 2, 3]
