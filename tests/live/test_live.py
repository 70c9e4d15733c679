import gc
import shutil
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from declab import Settings, fit, load_dataset, open_run, save_run
from declab.live import workspace as workspaces
from declab.live.comparison import PageSweep, differing_settings, race, score_table
from declab.live.sharing import follow_link, link_of, python_for
from declab.spec import history as histories
from declab.workers import jobs

SETTINGS = Settings(n_clusters=3, schedule=0.25, tol=0, max_steps=120)


def play(run, until=None):
    run.play(until)
    run.wait()
    assert not run.error
    return run


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def unwatched(blobs):
    return fit(blobs, SETTINGS).outcome.q


def test_pausing_and_stepping_give_the_unwatched_run(space, blobs, unwatched):
    run = play(space.start(blobs, SETTINGS), until=170)
    run.step_once()
    run.wait()
    assert run.frame.step == 171
    assert np.array_equal(play(run).record().outcome.q, unwatched)


def test_a_branch_repeats_its_parent_unless_something_changes(space, blobs, unwatched):
    parent = play(space.start(blobs, SETTINGS))
    for index in (2, len(parent.history.frames) - 3):
        space.show(parent)
        parent.scrub(parent.history.frames[index].step)
        twin = space.steerable(space.run)
        assert twin is not parent
        assert np.array_equal(play(twin).record().outcome.q, unwatched)
    space.show(parent)
    parent.scrub(parent.history.frames[-3].step)
    space.change(space.run, {"alpha": 5.0})
    branch = play(space.run)
    assert not np.array_equal(branch.record().outcome.q, unwatched)
    assert np.array_equal(parent.record().outcome.q, unwatched)
    assert differing_settings(space, [parent, branch]).index.tolist() == ["α"]


def test_another_k_reuses_the_pretraining(space, blobs):
    first = play(space.start(blobs, SETTINGS))
    space.change(space.run, {"n_clusters": 4})
    assert space.run.step >= first.end_of("autoencoder")
    assert np.array_equal(play(space.run).record().outcome.q, fit(blobs, space.run.first_settings).outcome.q)


def test_clicking_through_k_does_not_push_out_a_trained_run(space, blobs):
    trained = play(space.start(blobs, SETTINGS))
    for k in range(4, 16):
        space.change(space.run, {"n_clusters": k})
    assert space.runs == [trained, space.run]


def test_the_generated_python_repeats_a_steered_run(space, capsys):
    run = space.start(load_dataset("toy-blobs", size=200), SETTINGS)
    for step, name, value in ((40, "noise", 0.2), (170, "alpha", 3.0), (200, "refresh_interval", 7)):
        play(run, step).change(name, value)
    play(run, 230)
    names = {}
    exec(python_for(run.dataset, run.first_settings, run.changes, run.step), names)
    assert np.array_equal(names["run"].outcome.q, run.record().outcome.q)
    assert "'steps': 230" in capsys.readouterr().out


def test_a_saved_run_goes_on_in_another_process(space, blobs, unwatched, tmp_path):
    save_run(fit(blobs, SETTINGS, until=180), tmp_path / "run")
    run = play(space.open(open_run(tmp_path / "run")))
    assert np.array_equal(run.record().outcome.q, unwatched)
    assert play(run).step > fit(blobs, SETTINGS).outcome.checkpoint.step


def test_a_killed_worker_costs_nothing(space, blobs):
    settings = replace(SETTINGS, max_steps=1500)
    run = space.start(blobs, settings)
    run.set_pace(1000)
    run.play()
    wait_for(lambda: run.step > 100 and any(run in worker.line for worker in space.backend.pool.workers))
    for worker in space.backend.pool.workers:
        if worker.process:
            worker.process.kill()
    run.wait()
    assert run.stop_reason or "stopped unexpectedly" in run.error
    assert np.array_equal((run if run.stop_reason else play(run)).record().outcome.q, fit(blobs, settings).outcome.q)


def test_divergence_leaves_the_earlier_frames_to_branch_from(space, blobs):
    run = play(space.start(blobs, replace(SETTINGS, method="dec")), 200)
    run.change("centroid", (0, *[float("nan")] * 10))
    assert play(run).stop_reason == "divergence"
    run.scrub(run.history.frames[-3].step)
    assert play(space.steerable(space.run)).stop_reason == "step limit"


def test_rapid_commands_in_every_phase_leave_a_reproducible_run(space, blobs):
    space.start(blobs, SETTINGS)
    rng = np.random.default_rng(0)
    commands = [
        lambda: space.steerable(space.run).play(),
        lambda: space.steerable(space.run).play(),
        lambda: space.run.pause(),
        lambda: space.steerable(space.run).step_once(),
        lambda: space.change(space.run, {"alpha": float(rng.integers(1, 9))}),
        lambda: space.change(space.run, {"noise": rng.integers(5) / 10}),
        lambda: space.run.scrub(space.run.step - int(rng.integers(2))),
    ]
    for index in range(160):
        commands[rng.integers(len(commands))]()
        if index == 20:
            space.change(space.run, {"method": "dec"})
        time.sleep(0.01)
    run = play(space.steerable(space.run))
    assert np.array_equal(run.record().outcome.q, fit(blobs, run.first_settings, run.changes, run.step).outcome.q)


def test_other_data_mid_run_pauses_and_keeps_the_old_run(space, blobs, digits):
    old = space.start(blobs, replace(SETTINGS, max_steps=10**6))
    old.play()
    wait_for(lambda: old.step > 30)
    space.use(old, digits)
    old.wait()
    assert (old in space.runs, old.playing, space.run.settings.n_clusters) == (True, False, 4)


def test_training_pauses_when_the_visitor_leaves(space, blobs, monkeypatch):
    monkeypatch.setattr(workspaces, "_GRACE", 0)
    run = space.start(blobs, replace(SETTINGS, max_steps=10**6))
    run.play()
    wait_for(lambda: run.step > 30)
    space.presence.note(-1)
    wait_for(lambda: run.state.settled)
    assert not run.playing


def test_more_runs_than_cores_all_advance(space, blobs):
    runs = [
        workspaces.LiveRun(space.backend, blobs, replace(SETTINGS, max_steps=10**6, seed=seed)) for seed in range(9)
    ]
    for run in runs:
        space.adopt(run, show=False).play()
    wait_for(lambda: min(run.step for run in runs) > 200)
    assert max(run.place for run in runs) == 0  # a visitor never queues behind themselves


def test_forgotten_runs_free_their_memory_and_files(space, blobs):
    space.start(blobs, SETTINGS)
    paths = [waypoint.path for waypoint in play(space.run).state.past.waypoints]
    for _ in range(workspaces.MOST_RUNS + 1):
        space.reset(space.run)
        play(space.run, 3)
    gc.collect()
    assert len(space.runs) == workspaces.MOST_RUNS
    assert paths
    assert not any(path.exists() for path in paths)


def test_lost_checkpoint_files_only_make_rewinding_slower(space, blobs, unwatched):
    run = play(space.start(blobs, SETTINGS))
    for waypoint in run.state.past.waypoints:
        shutil.move(waypoint.path, waypoint.path.with_suffix(".gone"))
    run.scrub(run.history.frames[-3].step)
    assert np.array_equal(play(space.steerable(space.run)).record().outcome.q, unwatched)


def test_history_thins_out_and_keeps_its_ends(record, monkeypatch):
    frame, history = record.outcome.history.frames[-1], histories.History()
    monkeypatch.setattr(histories, "FRAME_BYTES", 20 * frame.nbytes)
    monkeypatch.setattr(histories, "MOST_ROWS", 50)
    for step in range(500):
        history = history.extended(replace(frame, step=step), [{"step": step, "KL": 1.0}], {})
    steps = [kept.step for kept in history.frames]
    assert (len(steps), steps[0], steps[-1]) == (20, 0, 499)
    assert max(np.diff(steps)) < 70
    assert len(history.log) <= 50


def test_a_race_fills_in_its_table(space, blobs):
    space.start(blobs, SETTINGS)
    runs = race(space, space.run)
    wait_for(lambda: all(run.stop_reason for run in runs) and (score_table(space, runs)["ACC / NMI"] != "").all())
    table = score_table(space, runs)
    assert [title.split()[0] for title in table["run"]] == ["DEC", "DCEC", "DEPICT", "k-means"]
    assert not any("published" in column for column in table)


def test_a_sweep_on_the_page_equals_plain_fits(space, blobs):
    space.start(blobs, SETTINGS)
    sweep = PageSweep(space, space.run, "alpha=1,4", 1)
    wait_for(lambda: not sweep.task.running)
    assert sweep.table()["confidence"][1] == fit(blobs, replace(SETTINGS, alpha=4)).metrics()["confidence"]


def test_a_link_holds_data_settings_and_seed():
    data, settings = (
        load_dataset("digits", classes=["1", "7"], size=90),
        Settings(method="dec", n_clusters=2, alpha=4, seed=5),
    )
    linked_data, linked, problems = follow_link(link_of(data, settings), None)
    assert np.array_equal(linked_data.x, data.x)
    assert (linked, problems) == (settings, [])


def test_only_a_visit_without_a_link_begins_untrained():
    assert [follow_link(query, None)[1].pretraining for query in ({}, {"method": "dec"})] == ["scratch", "bundled"]


def test_nonsense_in_a_link_falls_back_and_never_opens_a_path(tmp_path):
    np.save(tmp_path / "own.npy", np.eye(20))
    query = {"data": str(tmp_path / "own.npy"), "alpha": "-1", "n_clusters": "9e99", "method": "DEC"}
    data, settings, problems = follow_link(query, None)
    assert (data.name, settings, len(problems)) == ("mnist-test", Settings(method="dec", pretraining="bundled"), 3)
    assert "data" not in link_of(load_dataset(tmp_path / "own.npy"), settings)


def test_a_converged_run_stays_converged_until_it_is_played_or_tol_is_lowered(space, blobs):
    run = play(space.start(blobs, replace(SETTINGS, tol=0.5)))
    converged = run.step
    for name, value in (("noise", 0.3), ("alpha", 4.0), ("tol", 0.9)):
        run.change(name, value)
        run.wait()
        assert (run.stop_reason, run.step, getattr(run.settings, name)) == ("tol", converged, value)
    assert play(run).step > converged
    assert np.array_equal(run.record().outcome.q, fit(blobs, run.first_settings, run.changes).outcome.q)
    run.change("tol", 0)
    run.wait()
    assert run.stop_reason is None


def test_moving_a_centroid_moves_the_scores(space, blobs):
    run = play(space.start(blobs, replace(SETTINGS, method="dec")), 200)
    assert run.history.latest("acc") > 0.9
    run.change("centroid", (0, *[1e3] * 10))
    run.wait()
    assert run.history.latest("acc") < 0.7
    assert 0 not in run.frame.labels


def test_a_cancelled_sweep_counts_only_finished_runs_and_resumes(space, blobs, digits):
    sweep = PageSweep(space, space.start(blobs, replace(SETTINGS, max_steps=600)), "alpha=1,2,3,4,5,6", 1)
    wait_for(lambda: sweep.done)
    sweep.task.cancel()
    wait_for(lambda: not sweep.task.running)
    assert (sweep.task.error, len(sweep.table()), set(sweep.table()["error"])) == ("Cancelled.", sweep.done, {""})
    assert sweep.done < 6
    space.use(space.run, digits)
    sweep.resume()
    wait_for(lambda: not sweep.task.running)
    assert (sweep.done, sweep.title.split(" · ")[-1]) == (6, blobs.name)


def test_a_rewound_run_is_recorded_up_to_its_frame(space, blobs):
    run = play(space.start(blobs, SETTINGS), 200)
    run.change("alpha", 4.0)
    frame = next(frame for frame in play(run).history.frames if 150 < frame.step < 200)
    record = run.record(frame)
    assert (record.outcome.checkpoint.step, record.changes) == (frame.step, ())
    assert np.array_equal(record.outcome.q, fit(blobs, SETTINGS, until=frame.step).outcome.q)


def test_a_change_that_the_worker_refuses_is_not_recorded(space, blobs, unwatched):
    run = play(space.start(blobs, SETTINGS), 200)
    run.change("centroid", (0, 1.0, 2.0))  # the codes have ten dimensions
    run.wait()
    assert (bool(run.error), run.changes) == (True, ())
    assert np.array_equal(play(run).record().outcome.q, unwatched)


def test_writing_one_visitors_data_holds_up_nobody(space, blobs, monkeypatch):
    other, slow = play(space.start(blobs, SETTINGS), 10), blobs.cut(size=100)
    writing, may_finish, save = threading.Event(), threading.Event(), np.save

    def slow_save(path, array):
        writing.set()
        assert may_finish.wait(60)
        save(path, array)

    monkeypatch.setattr(np, "save", slow_save)
    run = space.start(slow, SETTINGS)
    assert writing.wait(60)
    run.change("alpha", 2.0)
    run.pause()
    assert play(other, 60).step == 60
    may_finish.set()
    assert play(run, 5).changes[0].value == 2


def test_cancelled_work_stops_in_its_worker(space, blobs):
    work = space.backend.work(jobs.train, blobs, replace(SETTINGS, max_steps=10**7), None, float("inf"))
    task = space.tasks.launch("endless", work)
    wait_for(lambda: task.progress.text == "clustering")
    task.cancel()
    wait_for(lambda: not task.running)
    assert (task.error, task.result) == ("Cancelled.", None)
    assert not space.backend.pool.leases
    assert not any(worker.line for worker in space.backend.pool.workers)
