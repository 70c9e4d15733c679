import io
import re
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from declab import Settings, fit, load_dataset
from declab.live.autosave import Autosave
from declab.live.branching import restarted
from declab.live.sharing import python_for
from declab.live.workspace import Workspace
from declab.serving.inspecting.inspect_board import InspectBoard
from tests.screen import Screen

SETTINGS = Settings(n_clusters=3, schedule=0.25)


def rested(run):
    run.wait()
    assert not run.error
    return run


def until(screen, panel, text, part="html"):
    deadline = time.monotonic() + 60
    while text not in screen.look().panels[panel][part]:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def run(space, blobs):
    plates = pd.DataFrame({"row": ["x", "y"] * 120, "plate": ["a", "b", ""] * 80}, dtype="str")
    run = space.start(replace(blobs, metadata=plates).labelled_by(None), SETTINGS)
    run.play()
    return rested(run)


@pytest.fixture
def screen(space, run):
    return Screen(InspectBoard(space))


def test_one_selection_filters_the_gallery_the_table_and_the_download(space, run):
    screen = Screen(board := InspectBoard(space))
    for name, value in (
        ("select", list(range(100))),
        ("search", "1"),
        ("column", "row"),
        ("value", "1"),
        ("name 1", " <wren> "),
    ):
        assert screen.use(name, value) == {}
    wanted = [sample for sample in range(1, 100, 2) if "1" in str(sample)]
    assert sorted(map(int, re.findall(r'data-sample="(\d+)"', screen.look().panels["side"]["html"]))) == wanted
    assert screen.use("download", "selection") == {"download": True}
    table = pd.read_csv(io.BytesIO(board.download.content))
    assert (table["id"].tolist(), set(table["name"][table["cluster"] == 1])) == (wanted, {"<wren>"})
    screen.use("tab", "Cross-table")
    figure = screen.look().panels["side"]["figure"]
    assert figure["layout"]["yaxis"]["ticktext"] == ["a", "b", "(empty)"]
    assert sum(int(cell or 0) for row in figure["data"][0]["text"] for cell in row) == len(wanted)
    assert "<wren>" not in screen.panels["controls"]["html"]


def test_every_sample_is_drawn_and_coloured_by_a_feature(space):
    run = space.start(
        load_dataset(pd.DataFrame(np.random.default_rng(0).random((3500, 3)), columns=["mass", "age", "Size"])),
        replace(SETTINGS, start="kmeans", schedule=0.02),
    )
    run.play()
    rested(run)
    until(screen := Screen(InspectBoard(space)), "map", "all 3,500 samples", "head")
    assert screen.use("feature", "size") == {}
    assert "Size" in screen.look().panels["map"]["foot"]
    assert "Try 'mass'" in screen.use("feature", "mast")["notice"]
    assert screen.feed.take({"faces": [3499, 9999]})["faces"]["captions"] == ["3499"]


def test_corrections_train_on_repeat_from_python_and_are_undone(space, run, screen):
    before = run.record().outcome.q
    for name, value in (
        ("select", [0, 3, 6]),
        ("pin", "2"),
        ("select", [9]),
        ("aside", ""),
        ("split", "1"),
        ("merge 0", "2"),
    ):
        assert screen.use(name, value) == {}
        screen.look()
    record = rested(run).record()
    assert [change.title for change in run.changes] == [
        "pinned 3 to C2",
        "set 1 aside",
        "split C1",
        "merged C0 into C2",
    ]
    assert (record.labels[[0, 3, 6, 9]].tolist(), set(record.labels)) == ([2, 2, 2, -1], {-1, 1, 2, 3})
    script = python_for(run.dataset, run.first_settings, run.changes, run.step).replace("load_dataset('data')", "DATA")
    exec(script, names := {"DATA": run.dataset})
    assert np.array_equal(names["run"].outcome.q, record.outcome.q)
    for _ in range(4):
        assert screen.look().use("undo") == {}
    assert (len(space.runs), rested(space.run).stop_reason) == (1, "tol")
    assert np.array_equal(space.run.record().outcome.q, before)


def test_review_asks_until_all_are_answered(space, run, screen):
    screen.use("tab", "Review")
    until(screen, "side", "Question <b>1</b> of 15")
    for _ in range(14):
        screen.use("answer", re.search(r'name="answer" value="([\d ]+)"', screen.look().panels["side"]["html"])[1])
    screen.use(
        "skip question", re.search(r'name="skip question" value="(\d+)"', screen.look().panels["side"]["html"])[1]
    )
    assert "All 15 are done" in screen.look().text("side")
    assert len(rested(run).guidance.pinned) == 14
    (reloaded := Screen(InspectBoard(space))).use("tab", "Review")
    until(reloaded, "side", "Question <b>1</b> of 15")


def test_after_a_merge_the_filter_goes_and_a_new_run_has_the_clusters_in_use(space, run, screen):
    for name, value in (("clusters", "0"), ("merge 0", "1")):
        assert screen.use(name, value) == {}
    assert (rested(run).state.focus.filters.get("clusters"), run.settings_anew.n_clusters) == (None, 2)
    screen.look().use("n_clusters", "3")
    assert (space.run is not run, space.run.settings.n_clusters) == (True, 3)


def test_pins_never_come_from_the_label_column(space, blobs):
    space.start(blobs, SETTINGS).play()
    rested(space.run)
    screen = Screen(InspectBoard(space))
    screen.use("column", "label")
    screen.use("value", "0")
    assert "never come from the label column" in screen.use("pin", "0")["notice"]


def test_a_persons_work_is_never_dropped_and_outlasts_the_server(space, run, screen, blobs, tmp_path):
    (autosave := Autosave(tmp_path)).watch(space)
    for name in ("w", "", "wrens"):
        screen.use("name 0", name)
        autosave.save()
    run.change("pin", (1, 0, 3))
    run.play(until=run.step + 30)
    for _ in range(12):
        space.adopt(restarted(run, SETTINGS), show=False).step_once()
    assert run in space.runs
    rested(run)
    autosave.save()
    Autosave(tmp_path).watch(later := Workspace(space.backend))
    assert (rested(later.run).state.notes.names, later.run.changes) == ({0: "wrens"}, run.changes)
    assert np.array_equal(later.run.record().outcome.q, fit(blobs, SETTINGS, run.changes, later.run.step).outcome.q)
    screen.use("discard")
    autosave.save()
    assert list(tmp_path.iterdir()) == []
