"""Who and what a crowded server forgets."""

from declab import Settings
from declab.live import workspace
from declab.serving import visitors
from declab.serving.visitors import Visitors
from declab.spec.history import History


def test_those_who_left_longest_ago_are_forgotten_and_nobody_who_is_here(backend, monkeypatch):
    monkeypatch.setattr(visitors, "MOST_ABSENT", 2)
    server = Visitors(backend)
    known = {name: server.find(name) for name in ("here", "first", "second", "third")}
    known["here"].workspace.presence.note(+1)
    for age, visitor in enumerate(reversed(known.values())):
        visitor.workspace.presence.last_seen -= workspace._GRACE + 1 + age
    server.find("newcomer")
    assert [name for name in ("here", "third", "second", "first") if server.find(name) is not known[name]] == ["first"]


def test_when_memory_is_short_the_fullest_visitor_loses_their_oldest_runs(backend, blobs, monkeypatch):
    monkeypatch.setattr(History, "nbytes", 1)
    monkeypatch.setattr(visitors, "RUNS_WORTH_WEIGHING", 0)
    server, runs = Visitors(backend), {}
    for name, count in (("many", 4), ("few", 2)):
        space = server.find(name).workspace
        for seed in range(count):
            space.start(blobs, Settings(seed=seed)).step_once()
        runs[name] = list(space.runs)
    monkeypatch.setattr(visitors, "HISTORY_BYTES", 4)
    assert server.find("few").workspace.runs == runs["few"]
    assert server.find("many").workspace.runs == runs["many"][2:]
