import time
from dataclasses import replace

import numpy as np

from declab import Settings, fit
from declab.live.workspace import Workspace
from declab.workers import jobs, line
from declab.workers.line import Line
from declab.workers.pool import Worker

SETTINGS = Settings(n_clusters=3, schedule=0.25, tol=0, max_steps=160, start="kmeans", seed=17)


def students(backend, data, count, settings=SETTINGS):
    spaces = [Workspace(backend) for _ in range(count)]
    for space in spaces:
        space.presence.note(+1)
    return [space.start(data, settings) for space in spaces]


def finish(runs):
    for run in runs:
        run.play()
    for run in runs:
        run.wait()
        assert run.stop_reason


def test_equal_runs_are_computed_once_and_a_change_makes_a_run_of_its_own(backend, blobs, monkeypatch):
    trained, call = [], Worker.call

    def counting(worker, owner, job, *arguments):
        result = call(worker, owner, job, *arguments)
        if job is jobs.advance:
            trained.append(result.step - arguments[0].step)
        return result

    monkeypatch.setattr(Worker, "call", counting)
    *early, late, odd = students(backend, blobs, 8)
    finish(early)
    assert late.step == 0
    finish([late])
    assert sum(trained) == late.step
    assert len(late.history.frames) == len(early[0].history.frames) > 8
    odd.play(until=200)
    odd.wait()
    odd.change("alpha", 5.0)
    finish([odd])
    assert np.array_equal(odd.record().outcome.q, fit(blobs, SETTINGS, odd.changes).outcome.q)
    assert np.array_equal(late.record().outcome.q, fit(blobs, SETTINGS).outcome.q)


def test_runs_that_differ_queue_and_repeat_few_steps(backend, blobs):
    runs, places = students(backend, blobs, 24, replace(SETTINGS, max_steps=40, pretraining="none")), set()
    for number, run in enumerate(runs):
        run.change("alpha", 2.0 + number)
        run.play()
    while not all(run.state.settled for run in runs):
        places |= {run.place for run in runs}
        time.sleep(0.02)
    assert max(places) > 15
    assert sum(run.state.past.repeated for run in runs) < 0.05 * sum(run.step for run in runs)


def test_the_line_by_hand(monkeypatch):
    queue = Line(2)
    tickets = [
        ("a1", "ann", "x"),
        ("a2", "ann", "y"),
        ("b", "bo", "x"),
        ("c", "cy", "z"),
        ("d", "di", "w"),
        ("e", "ed", "z"),
    ]
    assert [queue.enter(*ticket) for ticket in tickets] == [0, 0, 0, 1, 2, 1]
    queue.leave("a2")
    assert [queue.place(run) for run in "cde"] == [0, 1, 0]
    monkeypatch.setattr(line, "TURN_SECONDS", -1)
    assert [queue.enter(*tickets[at]) for at in (3, 5)] == [1, 1]
    assert queue.place("d") == 0


def test_workers_let_go_of_a_forgotten_run(space, blobs):
    def trainers():
        return run._worker.call(None, eval, "[kept.run for kept in __import__('declab').workers.trainers._kept]")

    finish([run := space.start(blobs, replace(SETTINGS, seed=18))])
    assert run.id in trainers()
    space.forget(run)
    deadline = time.monotonic() + 60
    while run.id in trainers():
        assert time.monotonic() < deadline
