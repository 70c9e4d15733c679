from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits

from declab import Change, InputError, Settings, Trainer, fit, load_dataset
from declab.engine.observing import take_detail, take_snapshot
from declab.engine.tracing import trace_step
from declab.equations import kl_divergence, sharpened_target, soft_assignment
from declab.methods import METHODS
from declab.nn.randomness import batch_indices
from declab.runs.record import stop_message
from declab.spec.settings import SPECS

BRIEF = Settings(n_clusters=4, schedule=0.02, tol=0, refresh_interval=5, max_steps=16, learning_rate=3e-4)


def trained(x, settings, changes=(), until=float("inf")):
    trainer = Trainer(x, settings, "cpu")
    list(trainer.run(changes, until))
    return trainer


def at_clustering(x, settings):
    trainer = Trainer(x, settings, "cpu")
    while trainer.stage.task != "clustering":
        trainer.step()
    return trainer


def same(a, b):
    a, b = a.checkpoint(), b.checkpoint()
    return (
        a.step == b.step
        and a.arrays.keys() == b.arrays.keys()
        and all(np.array_equal(a.arrays[name], b.arrays[name]) for name in a.arrays)
    )


@pytest.mark.parametrize("method", METHODS)
def test_the_clustering_phase_improves_on_a_kmeans_start(method):
    data = load_dataset("mnist-test", size=2000)
    run = fit(data, Settings(method=method, pretraining="bundled", start="kmeans", max_steps=500, tol=0))
    at_start, after_warm_up, *_, at_end = run.outcome.history.curve("acc")[1]
    assert at_end > at_start + 0.03
    assert at_end > after_warm_up + 0.01


@pytest.mark.parametrize("method", METHODS)
def test_watching_and_other_runs_leave_a_run_alone(digits, method):
    settings = replace(BRIEF, method=method)
    watched, other = Trainer(digits.x, settings, "cpu"), Trainer(digits.x, replace(settings, seed=1), "cpu")
    for record in watched.run():
        take_snapshot(watched)
        other.step()
        torch.rand(3)
        if record.changed is not None:
            take_detail(watched)
            trace_step(watched, 0)
    assert same(watched, trained(digits.x, settings))


def test_global_generators_and_threads_are_untouched(digits):
    before = torch.get_rng_state(), np.random.get_state()[1].copy(), torch.get_num_threads()
    trained(digits.x, BRIEF)
    assert torch.equal(before[0], torch.get_rng_state())
    assert np.array_equal(before[1], np.random.get_state()[1])
    assert before[2] == torch.get_num_threads()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("share", [0.3, 0.62, 0.9])
def test_a_checkpoint_resumes_exactly(digits, method, share):
    settings, changes = replace(BRIEF, method=method), [Change(10, "noise", 0.3), Change(45, "alpha", 2.0)]
    whole = trained(digits.x, settings, changes)
    resumed = Trainer(digits.x, settings, "cpu")
    resumed.restore(trained(digits.x, settings, changes, int(share * whole.step_count)).checkpoint())
    list(resumed.run(changes))
    assert same(whole, resumed)


OTHER_VALUES = {
    "n_clusters": 3, "alpha": 4, "tol": 1, "noise": 0.4, "gamma": 5, "learning_rate": 0.02, "refresh_interval": 3,
    "max_steps": 9, "target": "neighbours", "prior": (9, 3, 1, 1), "start": "kmeans", "augment": False,
    "any_orientation": True, "frozen": True, "schedule": 0.03, "pretraining": "none", "code_size": 5, "seed": 1,
    "warm_up": False,
}  # fmt: skip


@pytest.mark.parametrize("method", METHODS)
def test_every_control_changes_the_run_exactly_where_it_applies(digits, method):
    assert set(OTHER_VALUES) == set(SPECS) - {"method", "recipe", "anchor"}  # the anchor acts only on a run that drifts
    settings = replace(BRIEF, method=method, learning_rate=1e-5, schedule=0.04)
    plain = trained(digits.x, settings)
    assert plain.stop_reason == "step limit"
    for name, value in OTHER_VALUES.items():
        assert same(plain, trained(digits.x, replace(settings, **{name: value}))) == bool(settings.why_not(name)), name
        if SPECS[name].live:
            midway = [Change(plain.step_count - 14, name, value)]
            assert same(plain, trained(digits.x, settings, midway)) == bool(settings.why_not(name)), name


def test_only_live_settings_change_mid_run(blobs):
    with pytest.raises(InputError, match="n_clusters cannot change"):
        Trainer(blobs.x, BRIEF).change("n_clusters", 2)


def test_shuffling_the_labels_changes_only_the_scores(blobs):
    shuffled = replace(blobs, metadata=blobs.metadata.sample(frac=1, random_state=0).reset_index(drop=True))
    true, false, none = (
        fit(data, Settings(n_clusters=3, schedule=0.3)) for data in (blobs, shuffled, blobs.labelled_by(None))
    )
    assert np.array_equal(true.outcome.q, false.outcome.q)
    assert np.array_equal(true.outcome.q, none.outcome.q)
    assert true.metrics()["acc"] > 0.9 > 0.5 > false.metrics()["acc"]
    assert "acc" not in none.metrics()


def test_p_comes_from_all_clean_data_and_is_held_between_refreshes(digits):
    trainer = at_clustering(digits.x, replace(BRIEF, alpha=3))
    p = trainer.p.clone()
    torch.testing.assert_close(p, sharpened_target(soft_assignment(trainer.z(), trainer.model.head.detach(), 3)))
    for _ in range(4):
        assert trainer.step().changed is None
        assert torch.equal(trainer.p, p)
    assert trainer.step().changed is not None
    assert not torch.equal(trainer.p, p)


@pytest.mark.parametrize("method", METHODS)
def test_the_clustering_curve_is_kl(blobs, method):
    trainer = at_clustering(blobs.x, replace(BRIEF, method=method, noise=0))
    batch = trainer.next_samples()
    expected = kl_divergence(trainer.p[batch], trainer.model.q(trainer.z(batch), trainer.settings))
    assert trainer.step().losses["KL"] == pytest.approx(expected.item(), rel=0.02)


def test_alpha_changes_q_and_p_at_once_but_no_label(digits):
    trainer = at_clustering(digits.x, replace(BRIEF, schedule=0.1))
    before = take_snapshot(trainer)
    trainer.change("alpha", 1000)
    after = take_snapshot(trainer)
    assert np.array_equal(before.q.argmax(1), after.q.argmax(1))
    assert not np.allclose(before.q, after.q, atol=0.01)
    assert not np.allclose(before.p, after.p, atol=0.01)


def test_the_stop_test_waits_for_training_and_zero_turns_it_off(blobs):
    eager, never = trained(blobs.x, replace(BRIEF, tol=1)), trained(blobs.x, replace(BRIEF, learning_rate=1e-6))
    assert (eager.stop_reason, eager.stage_step) == ("tol", 5)
    assert (never.stop_reason, never.stage_step) == ("step limit", 16)


def test_a_stopped_run_can_train_on(blobs):
    trainer = trained(blobs.x, BRIEF)
    trainer.change("alpha", 2)
    assert trainer.stop_reason == "step limit"
    trainer.change("max_steps", 20)
    assert len(list(trainer.run())) == 4


def test_a_collapse_is_not_convergence(blobs):
    trainer = at_clustering(blobs.x, replace(BRIEF, method="dec", tol=1, frozen=True))
    for cluster in (1, 2, 3):
        trainer.change("centroid", (cluster, *[1e4] * 10))
    list(trainer.run())
    assert trainer.stop_reason == "collapse"


@pytest.mark.parametrize("steps", [3, 12, 16])
def test_nan_is_divergence_in_every_phase(blobs, steps):
    trainer = trained(blobs.x, replace(BRIEF, tol=1), until=steps)
    trainer.model.autoencoder.down[-1].bias.data[0] = float("nan")
    list(trainer.run())
    assert trainer.stop_reason == "divergence"
    assert np.isfinite(take_snapshot(trainer).z).all()


def test_a_run_below_its_start_is_not_called_converged(record):
    history = replace(record.outcome.history, baselines={"start": {"acc": 1.1}})
    assert "below its start" in stop_message("tol", history)
    assert "onverged" not in stop_message("tol", history)


@pytest.mark.parametrize("n", [256, 130, 5])
def test_batches_are_full_and_cover_every_sample(n):
    batches = [batch_indices(0, 0, step, n, 128) for step in range(4)]
    assert {len(batch) for batch in batches} == {min(n, 128)}
    assert sorted(np.concatenate(batches)[:n]) == list(range(n))


def test_a_change_lets_a_converged_run_go_on(blobs):
    trainer = trained(blobs.x, replace(BRIEF, tol=1))
    assert list(trainer.run()) == []
    trainer.change("noise", 0.3)
    assert trainer.stop_reason == "tol"
    assert len(list(trainer.run())) == BRIEF.refresh_interval


def test_on_vectors_the_neighbours_target_improves_on_a_kmeans_start():
    data = load_dataset(load_digits(as_frame=True).frame)
    metrics = fit(data, Settings(start="kmeans", tol=0)).metrics()
    assert metrics["acc"] > metrics["baselines"]["start"]["acc"] + 0.02


def test_a_run_that_moved_no_sample_says_so():
    run = fit(load_dataset("toy-rings"), Settings(n_clusters=2))
    assert "left every sample in its first cluster" in stop_message("tol", run.outcome.history)
