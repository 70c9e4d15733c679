"""A lesson is a Markdown file with TOML front matter. docs/teaching.md describes it."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from declab.data.builtin import BUILTIN
from declab.errors import InputError
from declab.figures.latent import COLOURINGS
from declab.lessons.measures import MEASURES, REFERENCE
from declab.paths import ASSETS
from declab.spec.settings import SPECS, checked

FOLDER = ASSETS / "lessons"
PANELS = (
    "map",
    "plane",
    "assignments",
    "curves",
    "clusters",
    "pathway",
    "confidence",
    "sharpening",
    "gradient",
    "sizes",
    "pull",
    "mix",
    "neighbours",
    "published",
    "changed",
)
_OUTCOME = "## What happened"
_CLAIM = re.compile(rf"{REFERENCE} ([<>]) (?:{REFERENCE} ?)?([+-]? ?\d*\.?\d+)?")


@dataclass(frozen=True)
class Arm:
    """One run of an experiment."""

    title: str
    data: dict[str, Any]  # name, and perhaps classes and size
    settings: dict[str, Any]
    panels: list[str]
    then: dict[str, Any]  # live settings to change once it has finished
    controls: list[str]  # settings that the student may change
    secret: str  # added to its title once the answer is shown
    colour: str  # of its map
    on_input: bool  # whether its panels show k-means on the input, in place of the run's clusters


@dataclass(frozen=True)
class Claim:
    """Such as `deep.acc > deep.kmeans_acc + 0.2`."""

    text: str
    left: tuple[str, str]  # a run and a measure
    greater: bool
    right: tuple[str, str] | None
    offset: float


@dataclass(frozen=True)
class Lesson:
    slug: str
    title: str
    text: str
    outcome: str
    question: str
    options: list[str]
    answer: int  # counted from 1
    arms: dict[str, Arm]
    stop_after: str
    claims: list[Claim]
    covered: list[str]  # panels that would give the answer away, and wait for Play
    asks_after: bool  # whether the question is about the finished pictures

    def with_setting(self, run: str, name: str, value: Any) -> "Lesson":
        arm = self.arms[run]
        part = {"then": arm.then | {name: value}} if name in arm.then else {"settings": arm.settings | {name: value}}
        return replace(self, arms=self.arms | {run: replace(arm, **part)})  # type: ignore[arg-type]


def lesson_files(folder: Path = FOLDER) -> dict[str, Path]:
    """By slug, in the order of the numbers that their names begin with."""
    paths = sorted(folder.glob("*.md"), key=lambda path: re.sub(r"^\d+", lambda digits: digits[0].zfill(9), path.name))
    return {re.sub(r"^\d+-", "", path.stem): path for path in paths}


def lesson_titles(folder: Path = FOLDER) -> dict[str, str]:
    """By slug. A lesson that cannot be read goes by its file's name, and opening it says what is wrong."""
    titles = {}
    for number, (slug, path) in enumerate(lesson_files(folder).items(), start=1):
        try:
            titles[slug] = f"{number}. {read_lesson(path).title}"
        except InputError:
            titles[slug] = path.name
    return titles


def read_lesson(path: Path) -> Lesson:
    return _read(path, path.stat().st_mtime_ns)  # a teacher may edit it while the server runs


@lru_cache(maxsize=100)
def _read(path: Path, changed: int) -> Lesson:
    try:
        _, front, body = path.read_text("utf-8-sig").split("+++", 2)
        text, outcome = body.split(_OUTCOME, 1)
    except ValueError as error:
        raise InputError(
            f"{path.name}: a lesson is UTF-8 text with front matter between +++ lines and a section '{_OUTCOME}'."
        ) from error
    try:
        spec = tomllib.loads(front)
        inherited = {"data": spec.get("data"), "panels": spec["panels"], **spec.get("shared", {})}
        last = {list(spec["runs"])[-1]: {"controls": spec.get("controls", [])}} if spec["runs"] else {}
        arms = {name: _arm(name, inherited | last.get(name, {}) | values) for name, values in spec["runs"].items()}
        lesson = Lesson(
            re.sub(r"^\d+-", "", path.stem),
            spec["title"],
            text.strip(),
            outcome.strip(),
            spec["question"],
            spec["options"],
            spec["answer"],
            arms,
            spec.get("stop_after", "clustering"),
            [_claim(text) for text in spec["claims"]],
            spec.get("covered", []),
            bool(spec.get("asks_after")),
        )
        _check(lesson)
    except KeyError as error:
        raise InputError(f"{path.name}: its front matter lacks {error}.") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path.name}: {error}") from error
    return lesson


def _arm(name: str, values: dict[str, Any]) -> Arm:
    title, data, panels = values.pop("title", name), values.pop("data"), values.pop("panels")
    then, controls, secret = values.pop("then", {}), values.pop("controls", []), values.pop("secret", "")
    colour, on_input = values.pop("colour", "cluster"), bool(values.pop("on_input", False))
    if not data or data.get("name") not in BUILTIN:
        raise InputError(f"run {name!r} needs data with one of the names {', '.join(BUILTIN)}.")
    if len(panels) != 2:
        raise InputError(f"run {name!r} needs two panels.")
    settings, then = ({setting: checked(setting, value) for setting, value in part.items()} for part in (values, then))
    return Arm(title, data, settings, panels, then, controls, secret, colour, on_input)


def _claim(text: str) -> Claim:
    if not (found := _CLAIM.fullmatch(" ".join(text.split()))):
        raise InputError(f"the claim {text!r} is not of the form 'a.acc > b.acc + 0.1' or 'a.acc < 0.5'.")
    run, measure, sign, other_run, other_measure, offset = found.groups()
    return Claim(
        text,
        (run, measure),
        sign == ">",
        (other_run, other_measure) if other_run else None,
        float((offset or "0").replace(" ", "")),
    )


def _check(lesson: Lesson) -> None:
    references = [side for claim in lesson.claims for side in (claim.left, claim.right) if side]
    references += re.findall(rf"\{{{REFERENCE}\}}", lesson.outcome)
    known: list[tuple[str, list[str], Any]] = [
        ("panel", [panel for arm in lesson.arms.values() for panel in arm.panels] + lesson.covered, PANELS),
        ("control", [control for arm in lesson.arms.values() for control in arm.controls], SPECS),
        ("colour", [arm.colour for arm in lesson.arms.values()], COLOURINGS),
        ("stop_after", [lesson.stop_after], ("start", "warm-up", "clustering")),
        ("run", [run for run, _ in references], lesson.arms),
        ("measure", [measure for _, measure in references], MEASURES),
    ]
    for kind, used, allowed in known:
        if unknown := [name for name in used if name not in allowed]:
            raise InputError(f"there is no {kind} {unknown[0]!r}. Choose from {', '.join(allowed)}.")
    if not (1 <= len(lesson.arms) <= 3 and 1 <= lesson.answer <= len(lesson.options)):
        raise InputError("a lesson needs one to three runs, and an answer that is one of its options.")
