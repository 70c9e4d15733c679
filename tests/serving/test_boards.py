"""Gestures as a browser sends them, without the browser."""

import re
from dataclasses import replace

import pytest

from declab import Settings, load_dataset
from declab.live.comparison import compared
from declab.live.titles import file_stem, run_titles
from declab.serving.compare_board import CompareBoard
from declab.serving.playground_board import PlaygroundBoard
from declab.serving.run_boards import TrainBoard
from tests.screen import Screen

SETTINGS = Settings(n_clusters=3, schedule=0.25, tol=0, max_steps=120)


def play(run, until=None):
    run.play(until)
    run.wait()
    return run


@pytest.fixture
def trained(space, blobs):
    return play(space.start(blobs, SETTINGS))


def test_another_method_comes_with_its_own_defaults(space, trained):
    screen = Screen(TrainBoard(space))
    for method in ("dec", "depict", "dcec"):
        assert screen.use("method", method) == {}
        screen.look()
        assert space.run.settings == replace(SETTINGS, method=method)
    assert trained.changes == ()


def test_gestures_that_outrun_the_screen_follow_each_other(space, trained):
    screen = Screen(TrainBoard(space))
    for name, value in (("method", "dec"), ("alpha", "4"), ("n_clusters", "5"), ("noise", "0.3")):
        assert screen.use(name, value) == {}
    assert space.run.settings == replace(SETTINGS, method="dec", alpha=4, n_clusters=5, noise=0.3)
    assert (space.runs, trained.settings) == ([trained, space.run], SETTINGS)


def test_a_gesture_goes_to_the_run_on_its_own_screen(space, trained):
    here, other_tab = Screen(TrainBoard(space)), Screen(TrainBoard(space))
    other_tab.use("method", "dec")
    here.use("alpha", "4")
    assert (trained.settings.alpha, space.run.settings.alpha) == (4, 1)
    space.forget(trained)
    assert "no longer kept" in here.use("alpha", "10")["notice"]


def test_a_run_can_be_returned_to_once_the_screen_has_caught_up(space, trained):
    screen = Screen(TrainBoard(space))
    screen.use("method", "dec")
    space.show(trained)
    screen.look().use("alpha", "4")
    assert trained.settings.alpha == 4


def test_scrubbing_changes_nothing_and_a_drag_makes_one_branch(space, blobs):
    run = space.start(blobs, SETTINGS)
    for step, name, value in ((60, "alpha", 2.0), (160, "noise", 0.3), (220, "tol", 1e-4)):
        play(run, step).change(name, value)
    changes, screen = play(run).changes, Screen(TrainBoard(space))
    for frame in (*run.history.frames, run.history.frames[3]):
        screen.use("scrub", str(frame.step))
        screen.look()
    assert (space.runs, run.changes) == ([run], changes)
    for alpha in ("4", "10", "30"):
        screen.use("alpha", alpha)
    assert (space.runs, space.run.settings.alpha, run.changes, run.rewound) == ([run, space.run], 30, changes, False)


@pytest.mark.parametrize(
    ("name", "value", "notice"),
    [("n_clusters", "500", "from 1 to 100"), ("n_clusters", "", "whole number"), ("frozen", True, "Only for DEC.")],
)
def test_a_refused_gesture_is_explained_and_answered(space, trained, name, value, notice):
    screen = Screen(TrainBoard(space))
    assert notice in screen.use(name, value)["notice"]
    assert (screen.look().news["done"], space.run, trained.settings) == (1, trained, SETTINGS)


def test_only_changed_panels_are_sent(space, trained):
    screen = Screen(TrainBoard(space))
    screen.use("select", [0, 1, 2])
    assert screen.feed.has_news
    assert {name for name, panel in screen.look().news["panels"].items() if panel} == {"map", "assignments"}


def test_other_data_drops_the_zoom_and_a_branch_keeps_it(space, trained):
    screen = Screen(TrainBoard(space))
    scope = screen.news["zoomScope"]
    screen.use("scrub", "80")
    screen.use("step")
    assert (screen.look().news["zoomScope"], space.run.branched_at) == (scope, 80)
    screen.use("data", "toy-rings")
    assert screen.look().news["zoomScope"] != scope


def test_runs_are_named_by_their_data_and_what_sets_them_apart(space):
    first = play(space.start(load_dataset("toy-blobs", size=90), Settings(n_clusters=3)), 60)
    first.scrub(40)
    space.change(first, {"alpha": 0.5})
    space.change(first, {"method": "dec", "n_clusters": 4}).step_once()
    space.reset(first)
    titles = list(run_titles(space.runs).values())
    assert titles == [
        "DCEC · α 1 · toy-blobs (90)",
        "DCEC · α 0.5, from step 40 · toy-blobs (90)",
        "DEC · K 4 · toy-blobs (90)",
        "DCEC · α 1 · toy-blobs (90) · take 2",
    ]
    assert file_stem(titles[1]) == "dcec-alpha-0.5-from-step-40-toy-blobs-90"


def test_compare_keeps_its_runs_and_a_timeline_position_only_for_them(space, trained):
    others = [play(space.change(trained, {"seed": seed})) for seed in (1, 2)]
    screen = Screen(CompareBoard(space))
    screen.use("scrub", "100")
    assert screen.look().text("status").endswith("step 100")
    screen.use(f"compare {trained.id}", False)
    assert re.fullmatch(rf".*(won|level).*step {trained.step}", screen.look().text("status"))
    assert Screen(CompareBoard(space)).news["subject"] == " ".join(run.id for run in others)
    screen.use("race", space.run.id)
    assert [(run.settings.method, run.settings.seed) for run in compared(space)] == [
        ("dec", 2),
        ("dcec", 2),
        ("depict", 2),
    ]


def test_the_playground_skips_to_clustering_and_scores_a_drag(space):
    screen = Screen(PlaygroundBoard(space))
    screen.use("method", "dcec")
    space.run.wait()
    assert space.run.stage_at(space.run.step) == (space.run.recipe.stages_under(space.run.settings)[-1], 0)
    screen.look()
    screen.use("centroid", [0, 1e3, 1e3])
    space.run.wait()
    assert float(re.search(r"ACC ([\d.]+)", screen.look().text("status"))[1]) < 0.7
