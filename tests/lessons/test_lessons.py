import time

import numpy as np
import plotly.graph_objects as go
import pytest

from declab import InputError, Settings, Trainer
from declab.engine.tracing import trace_step
from declab.lessons.experiment import Experiment
from declab.lessons.parsing import lesson_files, read_lesson
from declab.lessons.walkthrough import scenes
from declab.methods import METHODS
from declab.serving.feed import Feed
from declab.serving.lesson_board import LessonBoard

OWN = """+++
title = "Blobs"
data = { name = "toy-blobs" }
panels = ["plane", "sizes"]
question = "Will it work?"
options = ["Yes", "No"]
answer = 1
claims = ["a.acc > 0.8", "a.acc < a.start_acc - 0.5"]
[runs.a]
code_size = 2
schedule = 0.2
+++
Text.
## What happened
ACC was {a.acc}; $x^{2}$ stays.
"""


def finished(lesson, space):
    experiment = Experiment(lesson, space)
    experiment.play()
    deadline = time.monotonic() + 120
    while not experiment.finished:
        assert time.monotonic() < deadline
        assert not any(run.error for run in experiment.runs.values())
        time.sleep(0.05)
    return experiment


@pytest.mark.parametrize("path", lesson_files().values(), ids=lesson_files())
def test_each_lesson_shows_what_it_claims(path, space):
    experiment = finished(read_lesson(path), space)
    assert experiment.lesson.claims
    assert [claim.text for claim in experiment.lesson.claims if not experiment.holds(claim)] == [], (
        experiment.result().outcome
    )
    assert "nan" not in experiment.result().outcome
    assert '"head"' in Feed(LessonBoard(experiment)).news()


def test_a_teachers_own_lesson_runs_and_a_false_claim_is_caught(tmp_path, space):
    (tmp_path / "10-own.md").write_text(OWN)
    experiment = finished(read_lesson(lesson_files(tmp_path)["own"]), space)
    assert [experiment.holds(claim) for claim in experiment.lesson.claims] == [True, False]
    assert experiment.result().outcome == f"ACC was {experiment.value('a', 'acc'):.1%}; $x^{{2}}$ stays."


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plane", "pie", "no panel 'pie'"),
        ("{a.acc}", "{b.acc}", "no run 'b'"),
        ("code_size", "size", "no setting"),
        ("answer", "key", "lacks 'answer'"),
    ],
)
def test_a_mistake_in_a_lesson_is_named(tmp_path, old, new, message):
    (tmp_path / "own.md").write_text(OWN.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_lesson(tmp_path / "own.md")


@pytest.mark.parametrize("method", METHODS)
def test_slow_motion_shows_a_real_step(digits, method):
    trainer = Trainer(digits.x, Settings(method=method, n_clusters=4, schedule=0.03, alpha=2))
    list(trainer.run())
    trace = trace_step(trainer, 5)
    target = trace.q**2 / trace.frequencies
    np.testing.assert_allclose(trace.p, target / target.sum(), rtol=1e-4)
    assert trace.frequencies.sum() == pytest.approx(len(digits))
    assert not np.array_equal(trace.z, trace.z_after)
    if method != "depict":
        np.testing.assert_allclose(trace.kernel, (1 + trace.distances / 2) ** -1.5, rtol=1e-4)
        np.testing.assert_allclose(trace.q, trace.kernel / trace.kernel.sum(), rtol=1e-4)
        np.testing.assert_allclose(trace.pull_on_sample, -trace.pull_on_head.sum(axis=0), atol=1e-5)
    shown = scenes(trace)
    assert any(f"{trace.p[trace.q.argmax()]:.3f}" in scene.formula for scene in shown)
    assert all(go.Figure(scene.figure).data and "nan" not in scene.formula + scene.caption for scene in shown)
