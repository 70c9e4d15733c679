"""Who and what a crowded server forgets."""

from declab import Settings
from declab.lessons.experiment import Experiment
from declab.lessons.parsing import lesson_files, read_lesson
from declab.live import workspace
from declab.serving import visitors
from declab.serving.visitors import Visitors


def test_those_who_left_longest_ago_are_forgotten_and_nobody_who_is_here(backend, monkeypatch):
    monkeypatch.setattr(visitors, "MOST_ABSENT", 2)
    server = Visitors(backend)
    known = {name: server.find(name) for name in ("here", "first", "second", "third")}
    known["here"].workspace.presence.note(+1)
    for age, visitor in enumerate(reversed(known.values())):
        visitor.workspace.presence.last_seen -= workspace._GRACE + 1 + age
    server.find("newcomer")
    assert [name for name in ("here", "third", "second", "first") if server.find(name) is not known[name]] == ["first"]


def test_when_memory_is_short_data_playgrounds_and_lessons_count_and_give_way(backend, blobs, monkeypatch):
    monkeypatch.setattr(visitors, "WEIGH_EVERY", 0)
    server = Visitors(backend)
    many, few = server.find("many"), server.find("few")
    for space, count in ((many.workspace, 3), (many.playground, 2), (few.workspace, 2)):
        for size in range(count):
            space.start(blobs.cut(size=200 + size), Settings()).step_once()
    many.experiments["target"] = Experiment(read_lesson(lesson_files()["target"]), many.workspace)
    for run in many.runs + few.runs:
        run.wait()
    assert visitors.weight([many]) > 1500 * 28 * 28 * 2
    monkeypatch.setattr(visitors, "MEMORY_BYTES", 1_000_000)
    server.find("few")
    assert (len(many.workspace.runs), len(many.playground.runs), many.experiments) == (1, 1, {})
    assert len(few.workspace.runs) == 2
