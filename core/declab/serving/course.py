"""The lessons and slow motion as a static site. Real runs are recorded, and the replay's script plays them."""

import time
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from declab.errors import InputError
from declab.figures.panels import Panel
from declab.figures.step import network_diagram, sample_faces
from declab.figures.thumbnails import first_sheet
from declab.lessons.experiment import Experiment
from declab.lessons.parsing import FOLDER, Lesson, lesson_files, lesson_titles, read_lesson
from declab.lessons.walkthrough import scenes
from declab.live.mapping import map_frame
from declab.live.run import LiveRun
from declab.live.shared_data import builtin_dataset
from declab.live.sharing import DEFAULT_DATA
from declab.live.workspace import Workspace, opening_settings
from declab.methods import METHODS
from declab.paths import ASSETS, PLOTLY_JS, board_script, board_style
from declab.progress import Progress, Work
from declab.runs.replay import script_json
from declab.serving.controls import other_values
from declab.serving.inputs import step_slider
from declab.serving.lesson_pictures import lesson_content
from declab.spec.settings import SPECS, as_text
from declab.workers import jobs
from declab.workers.backend import Backend

_FRAMES = 16
_SLOW_MOTION = {"slow-motion": "One step in slow motion"}
Frames = list[dict[str, Panel | None]]


def course_files(lessons: Path = FOLDER) -> Work[dict[str, bytes]]:
    """Each file of the site, by its name."""
    titles, backend = lesson_titles(lessons) | _SLOW_MOTION, Backend()
    space = Workspace(backend)
    space.presence.note(+1)
    files = {"plotly.js": PLOTLY_JS.read_bytes(), "CREDITS.md": (ASSETS / "CREDITS.md").read_bytes()}
    try:
        for done, (slug, path) in enumerate(lesson_files(lessons).items()):
            lesson, recordings = read_lesson(path), {}
            for title, experiment in _experiments(lesson, space):
                yield Progress(done / len(titles), f"{lesson.title}: {title}")
                recordings[title] = _recorded(experiment)
                if len(recordings) == 1:
                    text, faces = (
                        _lesson_text(lesson, experiment.result().outcome),
                        lesson_content(experiment).samples_of,
                    )
            data = {
                "layout": f"lesson of-{len(lesson.arms)}",
                "recordings": recordings,
                "sheet": faces and first_sheet(faces),
            }
            files[f"{slug}.html"] = _page(
                slug, titles, text, data | {"asksAfter": lesson.asks_after, "answer": lesson.answer}
            )
        yield Progress(1 - 1 / len(titles), "slow motion")
        recordings = {name.upper(): _slow_motion(space, name) for name in METHODS}
        files["slow-motion.html"] = _page("slow-motion", titles, "", {"layout": "scenes", "recordings": recordings})
    finally:
        backend.close()
    return files | {"index.html": _page("index", titles, "", None)}


def _experiments(lesson: Lesson, space: Workspace) -> Iterator[tuple[str, Experiment]]:
    """The lesson as it is written, and then with a few values of each control."""
    yield "as in the text", (first := Experiment(lesson, space))
    for name, arm in lesson.arms.items():
        for setting in arm.controls:
            for value in other_values(first.runs[name], setting):
                title = f"{SPECS[setting].label} {as_text(value)}" + f", for “{arm.title}”" * (len(lesson.arms) > 1)
                yield title, Experiment(lesson.with_setting(name, setting, value), space)


def _recorded(experiment: Experiment) -> Frames:
    """The first frame is from before Play, and the last has any secret told."""
    runs = list(experiment.runs.values())
    _wait(runs)
    _map(runs, [0])
    frames = [lesson_content(experiment).panels]
    experiment.play()
    _wait(runs)
    last = max(run.step for run in runs)
    steps = np.unique(np.linspace(0, 1, _FRAMES)[1:] ** 1.4 * last).astype(int).tolist() if last > 1 else [last]
    _map(runs, steps)
    frames += [lesson_content(experiment, step).panels for step in dict.fromkeys(steps) if step]
    if experiment.lesson.asks_after:
        experiment.revealed = True
        frames.append(lesson_content(experiment).panels)
    played = len(frames) - experiment.lesson.asks_after
    return [
        {name: None if at and frames[at - 1][name] is panel else panel for name, panel in frame.items()}
        | {"status": step_slider(range(played), min(at, played - 1))}
        for at, frame in enumerate(frames)
    ]


def _wait(runs: Sequence[LiveRun]) -> None:
    while not all(run.state.settled for run in runs):
        time.sleep(0.02)
    if error := next((run.error for run in runs if run.error), ""):
        raise InputError(error)


def _map(runs: Sequence[LiveRun], steps: Sequence[int]) -> None:
    for run in runs:
        for step in steps:
            if (frame := run.history.frames[run.history.index_at(step or None)]).xy is None:
                map_frame(run, frame)


def _slow_motion(space: Workspace, method: str) -> Frames:
    dataset = builtin_dataset(DEFAULT_DATA, (), 2000)
    run = space.start(dataset, opening_settings(dataset, {"method": method, "start": "kmeans"}))
    run.play(until=run.end_of("warm-up"), hurry=True)
    _wait([run])
    trace, frames = run.ask(jobs.trace, run.history.frames[-1], None), Frames()
    for at, scene in enumerate(shown := scenes(trace)):
        steps = "".join(
            f'<button name="scrub" value="{index}" aria-pressed="{str(index == at).lower()}">{other.name}</button>'
            for index, other in enumerate(shown)
        )
        diagram = f'<img class="network" alt="the network" src="{network_diagram(trace, scene.lit, scene.backward)}">'
        words = f"<h2>{at + 1}. {scene.name}</h2><p>{escape(scene.caption)}</p>{sample_faces(trace, dataset)}"
        frames.append(
            {
                "steps": {"head": f"<nav>{steps}</nav>", "html": diagram + convert(scene.formula, display="block")},
                "words": {"html": words},
                "picture": {"figure": scene.figure},
            }
        )
    return frames


def _lesson_text(lesson: Lesson, outcome: str) -> str:
    def maths(latex: str, options: dict[str, Any]) -> str:
        return str(convert(latex, display="block" if options["display_mode"] else "inline"))

    markdown = MarkdownIt("js-default").use(dollarmath_plugin, renderer=maths)  # which keeps raw HTML as text
    options = "".join(
        f'<label><input type="radio" name="guess" value="{number}"> {markdown.renderInline(option)}</label>'
        for number, option in enumerate(lesson.options, start=1)
    )
    return (
        f"<details open><summary>The idea</summary>{markdown.render(lesson.text)}</details>"
        f"<fieldset><legend>{markdown.renderInline(lesson.question)}</legend>{options}</fieldset>"
        f'<div class="outcome" hidden><p class="reply"></p>{markdown.render(f"**What happened.** {outcome}")}</div>'
    )


def _page(slug: str, titles: dict[str, str], text: str, data: dict[str, Any] | None) -> bytes:
    slugs = ["index", *titles]
    links = {
        "Previous": slugs[slugs.index(slug) - 1],
        "All lessons": "index",
        "Next": slugs[(slugs.index(slug) + 1) % len(slugs)],
    }
    contents = "".join(
        f'<li><a href="{escape(other)}.html">{escape(title)}</a></li>' for other, title in titles.items()
    )
    parts = {
        "title": escape(titles.get(slug, "Deep clustering, lesson by lesson")),
        "links": "".join(f'<a href="{escape(other)}.html">{name}</a>' for name, other in links.items())
        * (data is not None),
        "text": text if data else f'<ul>{contents}</ul><p>Real runs on <a href="CREDITS.md">MNIST</a>.</p>',
        "style": board_style(),
        "script": board_script(),
        "data": script_json(data),
    }
    return Template((ASSETS / "course.html").read_text("utf-8")).substitute(parts).encode()
