from dataclasses import replace

import numpy as np
import pytest

from declab import Change, InputError, Settings, Trainer, fit, judge, load_dataset, open_run, save_run, suggest
from declab.analysis.scores import accuracy
from declab.methods import METHODS
from declab.spec.guidance import Guidance

BRIEF = Settings(n_clusters=3, schedule=0.25)


@pytest.fixture(scope="module")
def two_labs():
    """The lab parts the samples far more than their kind does."""
    kind, lab = np.arange(400) % 2, np.arange(400) // 200
    x = (
        np.random.default_rng(0).normal(size=(400, 10))
        + np.outer(lab, [9] * 6 + [0] * 4)
        + np.outer(kind, [0] * 6 + [3] * 4)
    )
    return load_dataset(x), kind


def test_guidance_by_hand():
    made = [("pin", (0, 5, 6)), ("pin", (2, 7)), ("aside", (6, 8)), ("merge", (1, 2)), ("unpin", (5,))]
    guidance = Guidance.of([Change(9, *each) for each in made])
    assert (guidance.pinned.tolist(), guidance.pins.tolist(), guidance.aside.tolist()) == ([7], [1], [6, 8])
    assert guidance.in_use(3) == [0, 1]
    assert guidance.applied_to(np.zeros(9, int))[5:].tolist() == [0, -1, 1, -1]
    assert guidance.for_scoring(np.ones(9, int))[5:].tolist() == [1, -1, -1, -1]


@pytest.mark.parametrize("method", METHODS)
def test_a_few_suggested_pins_turn_the_clusters_from_lab_to_kind(two_labs, method):
    data, kind = two_labs
    settings = replace(BRIEF, method=method, n_clusters=2)
    unaided, pins = fit(data, settings), np.full(400, -1)
    asked = suggest(unaided, 10).index
    pins[asked] = kind[asked]
    assert accuracy(kind, unaided.labels) < 0.6
    assert (fit(data, settings, pins=pins).labels == kind).mean() > 0.9


def test_mending_one_mistake_moves_few_others(blobs):
    run = fit(blobs, BRIEF)
    typical, step = int(run.outcome.q[:, 0].argmax()), run.outcome.checkpoint.step
    other = int(run.outcome.q[:, 2].argmax())
    mended = fit(blobs, BRIEF, [Change(step, "pin", (1, typical)), Change(step + 5, "pin", (2, other))])
    assert mended.labels[typical] == 1
    assert (mended.labels != run.labels).sum() < 15


@pytest.mark.parametrize("method", METHODS)
def test_corrections_hold_and_resume_exactly(digits, method, tmp_path):
    settings = Settings(method=method, n_clusters=4, schedule=0.1, tol=0)
    made = [("pin", (1, 3, 4)), ("aside", (5, 6)), ("split", (0,)), ("merge", (2, 3))]
    changes = [Change(120 + 15 * at, *each) for at, each in enumerate(made)]
    run = fit(digits, settings, changes)
    assert (run.labels[3:7].tolist(), sorted(set(run.labels))) == ([1, 1, -1, -1], [-1, 0, 1, 2, 4])
    assert (run.outcome.checkpoint.arrays["p"][3].tolist(), run.outcome.q[:, 3].max()) == ([0, 1, 0, 0, 0], 0)
    assert run.metrics()["acc"] == accuracy(
        np.delete(digits.classes[0], range(3, 7)), np.delete(run.labels, range(3, 7))
    )
    save_run(fit(digits, settings, changes, until=155), tmp_path / "run")
    saved, trainer = open_run(tmp_path / "run"), Trainer(digits.x, settings)
    trainer.restore(saved.outcome.checkpoint)
    drawn = {sample for _ in trainer.run(changes) for sample in trainer.next_samples().tolist()}
    assert np.array_equal(trainer.p.numpy(), run.outcome.checkpoint.arrays["p"])
    assert drawn == set(range(300)) - {5, 6}


def test_a_run_on_few_rows_resumes_exactly_after_a_split(blobs):
    data, changes = blobs.cut(size=120), [Change(170, "split", (0,))]
    resumed = Trainer(data.x, BRIEF)
    resumed.restore(fit(data, BRIEF, changes, until=180).outcome.checkpoint)
    list(resumed.run(changes))
    assert np.array_equal(resumed.p.numpy(), fit(data, BRIEF, changes).outcome.checkpoint.arrays["p"])


def test_a_split_parts_two_groups_and_the_verdict_says_guided(blobs):
    settings = replace(BRIEF, n_clusters=2)
    run = fit(blobs, settings)
    split = fit(blobs, settings, [Change(run.outcome.checkpoint.step, "split", (0,))])
    assert run.metrics()["acc"] < 0.7 < 0.9 < split.metrics()["acc"]
    assert "guided" in judge(split).explanation


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("pin", (3, 0), "no cluster C3"),
        ("pin", (0, 240), "numbered from 0 to 239"),
        ("pin", (0,), "cannot have the value"),
        ("merge", (1, 1), "two different"),
        ("aside", tuple(range(239)), "too few samples"),
        ("split", (0,), "no clusters to split"),
    ],
)
def test_a_senseless_correction_is_refused(blobs, name, value, message):
    with pytest.raises(InputError, match=message):
        Trainer(blobs.x, BRIEF).change(name, value)
